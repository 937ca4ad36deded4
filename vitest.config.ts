import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  // Node 20 cannot parse `using`.
  oxc: { target: "es2022" },
  test: {
    include: ["{packages,tools}/*/test/**/*.test.ts"],
    pool: "forks",
    execArgv: ["--expose-gc"],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    // Built packages are loaded by Node itself, so that `import` and `require` share one copy.
    server: { deps: { external: [/packages\/[^/]+\/dist\//] } },
    env: { CUDA_NODE_HOME: fileURLToPath(new URL(".cache/home", import.meta.url)) },
  },
});
