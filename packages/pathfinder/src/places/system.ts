import { path } from "../builtins.ts";
import type { Context } from "../context.ts";

/** The folders in which the system's loader looks for a bare name, in its order. */
export function* loaderFolders(context: Context): Generator<string> {
  if (context.windows) {
    yield* system32(context);
    yield* context.folders("PATH");
  } else {
    yield* context.folders("LD_LIBRARY_PATH");
    yield* cachedFolders(context);
    yield* context.expand(context.systemRoot, ["usr/lib/{triple}", "usr/lib64", "usr/lib"]);
  }
}

/** The folders that may hold the driver's own libraries. */
export function* driverFolders(context: Context): Generator<string> {
  if (context.windows) {
    yield* loaderFolders(context);
    yield* underInstallFolder(context, ["NVIDIA Corporation/NVSMI"]);
    return;
  }
  // Under WSL only this one reaches the GPU, and a Linux driver package would hide it.
  yield* context.expand(context.systemRoot, ["usr/lib/wsl/lib"]);
  yield* loaderFolders(context);
  yield* context.expand(context.systemRoot, [
    "run/opengl-driver/lib", // NixOS
    "usr/local/nvidia/lib64", // containers
    "usr/local/nvidia/lib",
    "usr/lib/{triple}/nvidia/current", // Debian
    "usr/lib/{triple}/nvidia", // Jetson
    "usr/lib/{triple}/tegra",
  ]);
}

/** Where installers put the toolkit. */
export function usualRoots(context: Context): string[] {
  return underInstallFolder(
    context,
    context.windows
      ? ["NVIDIA GPU Computing Toolkit/CUDA/v*"]
      : ["usr/local/cuda", "usr/local/cuda-*", "opt/cuda", "usr/local", "usr", "run/current-system/sw"],
  );
}

/** What the patterns match under Program Files, or under `/`. */
export function underInstallFolder(context: Context, patterns: readonly string[]): string[] {
  const folder = context.windows
    ? (context.variable("ProgramW6432") ?? context.variable("ProgramFiles"))
    : context.systemRoot;
  return folder ? context.expand(folder, patterns) : [];
}

function system32(context: Context): string[] {
  return context.folders("SystemRoot").map((folder) => path.join(folder, "System32"));
}

const CACHE = { magic: "glibc-ld.so.cache1.1", count: 20, entries: 48, entrySize: 24, name: 4, path: 8 };

/** The folders of the NVIDIA libraries in glibc's cache. Running `ldconfig -p` would take far longer. */
function cachedFolders(context: Context): Set<string> {
  const file = context.disk.read(path.join(context.systemRoot, "etc/ld.so.cache"), 2 ** 21);
  // Before glibc 2.32 the table follows one in an older format.
  const cache = file.subarray(Math.max(file.indexOf(CACHE.magic), 0));
  const folders = new Set<string>();
  if (cache.length < CACHE.entries) return folders;
  const text = cache.toString("latin1");
  const end = Math.min(CACHE.entries + cache.readUInt32LE(CACHE.count) * CACHE.entrySize, cache.length);
  const wanted = /lib(cu[^rp]|curand|cupti|cupauli|nv|npp|nccl|mathdx)/y;
  for (let entry = CACHE.entries; entry + CACHE.entrySize <= end; entry += CACHE.entrySize) {
    wanted.lastIndex = cache.readUInt32LE(entry + CACHE.name);
    if (!wanted.test(text)) continue;
    const start = cache.readUInt32LE(entry + CACHE.path);
    const library = cache.toString("utf8", start, text.indexOf("\0", start));
    folders.add(path.join(context.systemRoot, path.dirname(library)));
  }
  return folders;
}
