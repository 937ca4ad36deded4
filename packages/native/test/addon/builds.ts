import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const root = join(import.meta.dirname, "../..");

export const linux = { name: "Linux", required: false, present: process.platform === "linux" };

/** The variables that harness.cjs needs. `name` keeps test files that run at once out of each other's way. */
export function harnessEnvironment(name) {
  const folder = join(root, "build/tests");
  mkdirSync(folder, { recursive: true });
  const LIBRARY = join(folder, `${name}.so`);
  const flags = ["-shared", "-fPIC", "-pthread", "-Wall", "-Wextra", "-Werror"];
  execFileSync("cc", [...flags, join(import.meta.dirname, "library.c"), "-o", LIBRARY]);
  return { LIBRARY, ADDON: join(root, `build/linux-${process.arch}/cuda_node.node`) };
}

/** The variables that swap in an addon built with a sanitizer. */
export function sanitizedEnvironment(sanitizer) {
  const out = `build/${sanitizer}`;
  const cmakeJs = createRequire(import.meta.url).resolve("cmake-js/bin/cmake-js");
  execFileSync(process.execPath, [cmakeJs, "build", "--out", out, `--CDSANITIZE=${sanitizer}`], {
    cwd: root,
    stdio: "pipe",
  });
  const locate = (file) => execFileSync("c++", [`-print-file-name=${file}`], { encoding: "utf8" }).trim();
  return {
    ADDON: join(root, out, "cuda_node.node"),
    // Node is not built with the sanitizer, whose runtime must come first and find the C++ library.
    LD_PRELOAD: `${locate(`lib${sanitizer[0]}san.so`)} ${locate("libstdc++.so")}`,
    ASAN_OPTIONS: "detect_leaks=0",
    TSAN_OPTIONS: "ignore_noninstrumented_modules=1",
  };
}
