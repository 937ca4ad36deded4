// NVIDIA's real headers, and the C compilers that read them.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { LIBRARIES, type Library, type Major } from "@cuda-node/generator/src/libraries.ts";
import { ROOT, readModel } from "@cuda-node/generator/src/store.ts";
import { cached } from "./cache.ts";

export const GCC = "gcc";
export const GXX = "g++";
export const MINGW = "x86_64-w64-mingw32-gcc-posix";
/** CUPTI packs and aligns its records in MSVC's words. */
const MSVC_PACKING = ["-D__pragma(text)=_Pragma(#text)", "-Dalign(bytes)=aligned(bytes)"];

/** One library's headers in one major, ready for a compiler. */
export interface Headers {
  readonly major: Major;
  readonly library: Library;
  /** The wheels that they came from, which a cached result depends on. */
  readonly releases: string;
  readonly folders: readonly string[];
  readonly flags: readonly string[];
  /** The C text that includes them. */
  readonly source: string;
}

function includeFolders(root: string): string[] {
  const parts = readdirSync(join(root, "nvidia")).map((part) => join(root, "nvidia", part));
  return parts.flatMap((part) => [join(part, "include"), join(part, "nvvm/include")]).filter(existsSync);
}

/** What pip must fetch for a library, beyond what `cuda-node install` brings. */
function missingWheel(major: Major, { name, wheel, large }: Library): string[] {
  const { release } = readModel(major, name);
  const own = `${wheel[major]}==${release}`;
  if (name === "driver" || name === "runtime") {
    return [`nvidia-cuda-profiler-api${major === 12 ? "-cu12" : ""}==${release.replace(/\d+$/, "*")}`];
  }
  if (name === "cudla") return ["--platform=manylinux2014_aarch64", own];
  return large || ["cufile", "nccl", "nvml", "cupti", "nvtx"].includes(name) ? [own] : [];
}

function fetchHeaders(request: readonly string[]): string {
  return cached("headers", request, (folder) => {
    const flags = ["--quiet", "--no-deps", "--only-binary=:all:", "--target", folder];
    execFileSync("pip", ["install", ...flags, ...request], { stdio: "pipe" });
    for (const lib of includeFolders(folder)
      .map((include) => join(include, "../lib"))
      .filter(existsSync)) {
      for (const file of readdirSync(lib).filter((name) => name.includes(".so"))) {
        const symbols = spawnSync("nm", ["-Dj", "--defined-only", join(lib, file)], {
          maxBuffer: 1 << 28,
        }).stdout;
        writeFileSync(join(folder, `${file.split(".")[0].toLowerCase()}.symbols`), symbols);
      }
      rmSync(lib, { recursive: true });
    }
  });
}

/** What the library in the wheel of a large one's headers exports. */
export function exportedSymbols({ major, library }: Headers): Set<string> {
  const path = join(fetchHeaders(missingWheel(major, library)), `lib${library.name}.symbols`);
  return new Set(readFileSync(path, "utf8").match(/^\w+/gm));
}

export function headersOf(major: Major, name: string): Headers {
  const library = LIBRARIES.find((candidate) => candidate.name === name && major in candidate.wheel);
  if (!library) throw new Error(`CUDA ${major} has no library called ${name}.`);
  const roots = [join(ROOT, `.cache/home/cuda-${major}`)];
  const missing = missingWheel(major, library);
  if (missing.length > 0) roots.push(fetchHeaders(missing));
  const folders = roots.flatMap(includeFolders);
  if (name === "cusolver") folders.push(...headersOf(major, "cublas").folders);
  return {
    major,
    library,
    releases: roots.flatMap((root) => readdirSync(root)).join(),
    folders,
    flags: [
      ...[join(ROOT, "tools/generator/shims"), ...folders].map((folder) => `-I${folder}`),
      ...(library.defines ?? []).map((macro) => `-D${macro}`),
    ],
    source: ["vdpau/vdpau.h", ...library.headers].map((header) => `#include <${header}>\n`).join(""),
  };
}

export function readHeader({ folders }: Headers, name: string): string {
  const path = folders.map((folder) => join(folder, name)).find(existsSync);
  if (!path) throw new Error(`${name} is in none of ${folders.join(", ")}.`);
  return readFileSync(path, "utf8");
}

/** Whether a file is one of those that declare this library. */
export function owns({ library }: Headers, path: string): boolean {
  return [...library.headers, ...(library.alsoOwns ?? [])].some((own) => basename(own) === basename(path));
}

/** Feeds the headers, and `source` after them, to a compiler. */
export function tryCompile(headers: Headers, flags: readonly string[], source = "", compiler = GCC) {
  const dialect = compiler === MINGW ? MSVC_PACKING : [];
  const language = compiler === GXX ? "c++" : "c";
  const result = spawnSync(
    compiler,
    [...headers.flags, ...dialect, "-x", language, "-", "-x", "none", ...flags],
    {
      input: headers.source + source,
      encoding: "utf8",
      maxBuffer: 1 << 28,
    },
  );
  if (result.error) throw result.error;
  return result;
}

export function compile(headers: Headers, flags: readonly string[], source = "", compiler = GCC): string {
  const { status, stdout, stderr } = tryCompile(headers, flags, source, compiler);
  if (status !== 0)
    throw new Error(`${compiler} failed for ${headers.library.name}:\n${stderr.slice(0, 8000)}`);
  return stdout;
}
