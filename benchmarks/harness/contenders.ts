import { execFile } from "node:child_process";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { findHeaders, findLibrary, loadLibrary } from "@cuda-node/pathfinder";
import type { Contender } from "./case.ts";
import type { Group } from "./groups.ts";
import type { Command } from "./worker.ts";

const workers = fileURLToPath(new URL("../workers", import.meta.url));
const binaries = fileURLToPath(new URL("../build/twins", import.meta.url));
const toolkit = { major: 13 } as const;

async function compile(source: string, name: string, flags: readonly string[]): Promise<void> {
  const headers = [findHeaders("cudart", toolkit), findHeaders("nvrtc", toolkit)];
  const includes = headers.flatMap((found) => (found ? ["-isystem", found.path] : []));
  const common = ["-std=c++17", "-O2", "-Wall", "-Wextra", "-Werror", "-I", workers, ...includes];
  await promisify(execFile)("c++", [...common, source, ...flags, "-o", join(binaries, name)]);
}

/** Each twin becomes a library whose CUDA symbols bind on first use, so host cases need no driver. */
async function buildTwins(groups: readonly Group[], fail: (message: string) => void): Promise<Command> {
  rmSync(binaries, { recursive: true, force: true });
  mkdirSync(binaries, { recursive: true });
  const twins = groups
    .filter(({ folder }) => existsSync(join(folder, "twin.cpp")))
    .map(({ name, folder }) =>
      compile(join(folder, "twin.cpp"), `${name}.so`, ["-shared", "-fPIC", "-Wl,-z,lazy"]).catch((error) =>
        fail(`${name}, C++: ${error.stderr}`),
      ),
    );
  await Promise.all([compile(join(workers, "worker.cpp"), "worker", ["-ldl"]), ...twins]);

  const nvrtc = loadLibrary("nvrtc", toolkit).path;
  const driver = findLibrary("cuda")?.path;
  return {
    program: join(binaries, "worker"),
    args: [binaries, nvrtc, ...(driver ? [driver] : [])],
    // NVRTC opens its builtins by bare name.
    env: { LD_LIBRARY_PATH: [dirname(nvrtc), process.env.LD_LIBRARY_PATH].filter(Boolean).join(":") },
  };
}

/** How to start a contender's worker. */
export async function commandFor(
  contender: Contender,
  groups: readonly Group[],
  fail: (message: string) => void,
): Promise<Command> {
  if (contender === "C++") return buildTwins(groups, fail);
  if (contender === "bindings" || contender === "core") {
    // The CommonJS half of tsx would rewrite the bindings that core requires, and so change what is timed.
    const flags = ["--expose-gc", "--import", import.meta.resolve("tsx/esm")];
    return { program: process.execPath, args: [...flags, join(workers, "worker.ts"), contender] };
  }
  return { program: "python3", args: ["-B", join(workers, "worker.py"), contender] };
}
