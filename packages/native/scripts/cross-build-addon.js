// Usage: node scripts/cross-build-addon.js [target]...
// Builds portable addons into prebuilds/<target>/, by default all three. Runs on Linux x64, with CMake,
// micromamba for the Linux targets, and MinGW (Debian's g++-mingw-w64-x86-64-posix) for Windows.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** @type {Record<string, string[]>} The conda-forge packages that each target is built with. */
const TARGETS = {
  "linux-x64": ["gxx_impl_linux-64=14", "sysroot_linux-64=2.28", "patchelf"],
  "linux-arm64": ["gxx_impl_linux-aarch64=14", "sysroot_linux-aarch64=2.28", "patchelf"],
  "win32-x64": [],
};

const require = createRequire(import.meta.url);
const root = fileURLToPath(new URL("..", import.meta.url));
const cache = fileURLToPath(new URL("../../../.cache/cross", import.meta.url));
const headers = dirname(require.resolve("node-api-headers/package.json"));
const includes = [join(headers, "include"), dirname(require.resolve("node-addon-api/napi.h"))];

/** @param {string} prefix @param {string[]} packages */
function installToolchain(prefix, packages) {
  const done = join(prefix, "complete");
  if (packages.length === 0 || existsSync(done)) return;
  rmSync(prefix, { recursive: true, force: true });
  const create = ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge"];
  execFileSync("micromamba", [...create, ...packages], { stdio: "inherit" });
  writeFileSync(done, "");
}

/** @param {string} target */
function build(target) {
  const toolchain = join(cache, target, "toolchain");
  const out = join(cache, target, "build");
  installToolchain(toolchain, TARGETS[target]);
  const env = { ...process.env, PATH: `${join(toolchain, "bin")}:${process.env.PATH}` };
  /** @param {string} program @param {string[]} args */
  const run = (program, ...args) => execFileSync(program, args, { env, stdio: "inherit" });

  const definitions = {
    CMAKE_TOOLCHAIN_FILE: join(root, "toolchains", `${target}.cmake`),
    CMAKE_BUILD_TYPE: "Release",
    CMAKE_JS_INC: includes.join(";"),
    NODE_API_DEF: join(headers, "def/node_api.def"),
  };
  const flags = Object.entries(definitions).map(([name, value]) => `-D${name}=${value}`);
  run("cmake", "-S", root, "-B", out, "--no-warn-unused-cli", ...flags);
  run("cmake", "--build", out, "--parallel", String(availableParallelism()));

  const built = join(out, "cuda_node.node");
  // conda's GCC writes its own folder into whatever it links.
  if (target.startsWith("linux")) run("patchelf", "--remove-rpath", built);
  mkdirSync(join(root, "prebuilds", target), { recursive: true });
  copyFileSync(built, join(root, "prebuilds", target, "cuda_node.node"));
}

const known = Object.keys(TARGETS);
for (const target of process.argv.length > 2 ? process.argv.slice(2) : known) {
  if (!known.includes(target))
    throw new Error(`The target must be one of ${known.join(", ")}; got ${target}.`);
  build(target);
}
