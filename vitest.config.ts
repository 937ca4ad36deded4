import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { configDefaults, defineConfig, type TestProjectInlineConfiguration } from "vitest/config";

// A run that demands a GPU must fail without one, so it never falls back on the emulator.
const onGpu = process.env.CUDA_NODE_TEST_GPU === "1" || spawnSync("nvidia-smi", ["-L"]).status === 0;

/** These need the network or the build tools, and no GPU, so a GPU bundle leaves them out. */
const OF_REPOSITORY = [
  "{scripts,tools/conformance}/test/**/*.test.ts",
  "packages/python-meta/test/platforms/*.test.ts",
  "packages/kernels/test/static-types.test.ts",
];

/** On a GPU each of these takes up to most of its memory, so they run one at a time, after all the others. */
const LARGE = ["packages/array/test/{counting,cumulative,filtering,huge,memory,sorting-long}.test.ts"];

function project(
  name: string,
  /** Folders that have a `test` folder, or files that the other projects leave out. */
  tests: string | string[],
  env: Record<string, string> = {},
): TestProjectInlineConfiguration {
  const isFolders = typeof tests === "string";
  return {
    // Node 20 cannot parse `using`.
    oxc: { target: "es2022" },
    test: {
      name,
      include: isFolders ? [`${tests}/test/**/*.test.ts`] : tests,
      exclude: [...configDefaults.exclude, ...(isFolders ? [...OF_REPOSITORY, ...LARGE] : [])],
      ...(onGpu && tests === LARGE ? { maxWorkers: 1, sequence: { groupOrder: 1 } } : {}),
      pool: "forks",
      execArgv: ["--expose-gc"],
      testTimeout: 60_000,
      hookTimeout: 120_000,
      // Built packages are loaded by Node itself, so that `import` and `require` share one copy.
      server: { deps: { external: [/packages\/[^/]+\/dist\//] } },
      env: { CUDA_NODE_HOME: fileURLToPath(new URL(".cache/home", import.meta.url)), ...env },
    },
  };
}

const device: Record<string, string> = onGpu ? {} : { CUDA_NODE_EMULATE: "2" };

export default defineConfig({
  test: {
    globalSetup: "scripts/lib/scratch-cache.ts",
    // The default leaves one core idle, which is half of a small CI machine.
    maxWorkers: "100%",
    projects: [
      project(
        "packages",
        "{packages/!(core|array|kernels|profiler),tools/!(array-witness|conformance|hardware-tests|outsider),benchmarks}",
      ),
      project("core-12", "packages/core", { ...device, CUDA_NODE_MAJOR: "12" }),
      project("core-13", "packages/core", { ...device, CUDA_NODE_MAJOR: "13" }),
      project("kernels", "packages/kernels", device),
      project("array", "packages/array", device),
      project("array-large", LARGE, device),
      project("profiler", "packages/profiler", device),
      project("array-witness", "tools/array-witness", device),
      project("outsider-12", "tools/outsider", { ...device, CUDA_NODE_MAJOR: "12" }),
      project("outsider-13", "tools/outsider", { ...device, CUDA_NODE_MAJOR: "13" }),
      project("hardware-12", "tools/hardware-tests", { CUDA_NODE_MAJOR: "12" }),
      project("hardware-13", "tools/hardware-tests", { CUDA_NODE_MAJOR: "13" }),
      project("examples", "examples", device),
      project("repository", OF_REPOSITORY),
    ],
  },
});
