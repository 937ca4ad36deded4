// A library that takes the place of one of NVIDIA's. It is compiled against the real headers.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Major } from "@cuda-node/generator/src/libraries.ts";
import { addon } from "@cuda-node/native/internal";
import { type Need, program } from "@cuda-node/testing";
import { cached } from "./cache.ts";
import { PER_THREAD, type Prototype, prototypes } from "./declarations.ts";
import { entryPoints } from "./entry-points.ts";
import { compile, GCC, type Headers, headersOf, readHeader } from "./headers.ts";

export const standInNeeds: readonly Need[] = [program(GCC), program("pip")];

/** The driver functions that `c/driver.h` implements, each as `default_` and its name. */
export const DRIVER_BASICS = [
  "cuDriverGetVersion",
  "cuGetProcAddress_v2",
  "cuCtxGetCurrent",
  "cuCtxSetCurrent",
];

const C_FOLDER = fileURLToPath(new URL("../c", import.meta.url));

/** Each library's file, and the status of a function that the stand-in does not define. */
const factsOf = (major: Major): Record<string, readonly [file: string, notSupported: number]> => ({
  driver: ["libcuda.so.1", 801],
  runtime: [`libcudart.so.${major}`, 801],
  nvrtc: [`libnvrtc.so.${major}`, 11],
  nvjitlink: [`libnvJitLink.so.${major}`, 6],
  nvvm: ["libnvvm.so.4", 5],
  nvfatbin: [`libnvfatbin.so.${major}`, 1],
  nvml: ["libnvidia-ml.so.1", 3],
  cufile: ["libcufile.so.0", 5007],
  cudla: ["libcudla.so.1", 5],
  nccl: ["libnccl.so.2", 5],
  cublas: [`libcublas.so.${major}`, 15],
  cublaslt: [`libcublasLt.so.${major}`, 15],
  cufft: [`libcufft.so.${major - 1}`, 16],
  curand: ["libcurand.so.10", 999],
  cusolver: [`libcusolver.so.${major - 1}`, 9],
  cusparse: ["libcusparse.so.12", 10],
  cupti: [`libcupti.so.${major}`, 27],
  nvtx: ["libnvtx3interop.so.1", 0],
});

export interface StandIn {
  readonly path: string;
  /** The variables with which a child process finds it. */
  readonly env: Readonly<Record<string, string>>;
  /** Loads it into this process, after which the bindings use it. Call this before their first call. */
  load(): void;
  /** The address of one of its symbols, or 0n. */
  symbol(name: string): bigint;
  /** The lines that it has noted in this process since the last time. */
  takeLog(): string[];
}

function driverTable(headers: Headers, declared: ReadonlyMap<string, Prototype>): string {
  const rows = entryPoints(headers).map(
    ({ name, version, perThread, symbol }) =>
      `{"${name}", ${version}, ${Number(perThread)}, ${declared.has(symbol) ? symbol : "other_revision"}},`,
  );
  return `
    static int other_revision(void) { note("a revision that the header does not declare"); return 999; }
    const int header_version = ${/#define CUDA_VERSION (\d+)/.exec(readHeader(headers, "cuda.h"))?.[1]};
    const struct entry_point entry_points[] = {${rows.join("\n")} {0}};`;
}

/** A weak definition of every function. It includes no header, so one signature serves all. */
function defaults(headers: Headers, notSupported: number): string {
  const declared = new Map([...prototypes(headers), ...prototypes(headers, [PER_THREAD])]);
  const isDriver = headers.library.name === "driver";
  const definitions = [...declared.values()].map(({ symbol, returns }) => {
    if (DRIVER_BASICS.includes(symbol))
      return `int ${symbol}() __attribute__((weak, alias("default_${symbol}")));`;
    const result = returns.includes("char *") ? '(intptr_t)""' : notSupported;
    return `__attribute__((weak)) intptr_t ${symbol}(void) { note("default ${symbol}"); return ${result}; }`;
  });
  const header = isDriver ? "driver.h" : "stand_in.h";
  return [`#include "${header}"`, ...definitions, isDriver ? driverTable(headers, declared) : ""].join("\n");
}

/**
 * Builds a stand-in for the library that a subpath of the bindings names. `source` is C that defines some of its
 * functions, and may use `c/stand_in.h`. Every other function notes `default <symbol>` and is "not supported".
 *
 * @example
 * const nvml = buildStandIn(13, "nvml", `
 *   nvmlReturn_t nvmlDeviceGetCount(unsigned *count) { *count = setting("CARDS", 2); return NVML_SUCCESS; }`);
 * nvml.load();
 */
export function buildStandIn(major: Major, library: string, source = ""): StandIn {
  const headers = headersOf(major, library);
  const [file, notSupported] = factsOf(major)[library];
  const others = defaults(headers, notSupported);
  const support = readdirSync(C_FOLDER).map((name) => readFileSync(join(C_FOLDER, name), "utf8"));
  const root = cached(`${library}-${major}`, [headers.releases, source, others, ...support], (draft) => {
    mkdirSync(join(draft, "lib"));
    writeFileSync(join(draft, "defaults.c"), others);
    writeFileSync(join(draft, "source.c"), source);
    const files = [join(draft, "defaults.c"), join(C_FOLDER, "stand_in.c"), "-o", join(draft, "lib", file)];
    const strict = ["-Werror", "-Wno-deprecated-declarations", `-Wl,-z,defs,-Bsymbolic,-soname,${file}`];
    const flags = ["-shared", "-fPIC", "-pthread", "-pipe", `-I${C_FOLDER}`, ...strict, ...files];
    compile(headers, flags, `#include "stand_in.h"\n#line 1 "source.c"\n${source}`);
  });
  return standInAt(join(root, "lib", file), library === "driver" || library === "nvml");
}

function standInAt(path: string, fromSystem: boolean): StandIn {
  let handle: bigint | undefined;
  function symbol(name: string): bigint {
    handle ??= addon().open(path, {});
    return addon().symbol(handle, name);
  }
  return {
    path,
    env: fromSystem ? { LD_LIBRARY_PATH: dirname(path) } : { CUDA_PATH: dirname(dirname(path)) },
    load: () => void symbol("stand_in_log"),
    symbol,
    takeLog() {
      const log = symbol("stand_in_log");
      const lines = addon().readString(log).split("\n").slice(0, -1);
      addon().writeMemory(log, new Uint8Array(1));
      return lines;
    },
  };
}
