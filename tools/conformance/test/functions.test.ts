import { stemOf } from "@cuda-node/generator/src/libraries.ts";
import { baseName, publicName } from "@cuda-node/generator/src/model.ts";
import { describeWith, program } from "@cuda-node/testing";
import { describe, expect, test } from "vitest";
import { allPrototypes, expand, macroNames, PER_THREAD, prototypes } from "../src/declarations.ts";
import { exportedSymbols, GXX, headersOf, MINGW, tryCompile } from "../src/headers.ts";
import { buildStandIn, standInNeeds } from "../src/stand-in.ts";
import { libraryNames, MAJORS, ON_WINDOWS, runWith } from "./support/bindings.ts";

const WGL = "It is declared for Windows only, and serves the WGL_NV_gpu_affinity extension.";

/** The functions that have no binding, and why. */
const OMISSIONS = {
  cufileop_status_error: "The header defines it inline, so no library exports it.",
  cuWGLGetDevice: WGL,
  cudaWGLGetDevice: WGL,
};

/** These inline functions only pass a size to their `_internal` twins, which are bound. */
const LT_INIT = /^cublasLt\w+Init$/;

/** The library exports these, but they do nothing. */
const STUBS = /^cusolverDn.sytri/;

/** The naming rule leaves only the prefix, letter case and underscores to differ. */
const letters = (name) => name.replaceAll("_", "").toLowerCase();

/** Each name that a C programmer can call, and the symbol that it reaches. */
function callableNames(headers, flags) {
  const declared = prototypes(headers, flags);
  const macros = macroNames(headers);
  const plain = expand(headers, macros);
  // A symbol such as cuMemAlloc_v2 goes by the name that a macro gives it.
  const symbols = [...prototypes(headers).keys()].filter((symbol) => plain.get(baseName(symbol)) !== symbol);
  const expansions = expand(headers, [...macros, ...symbols.map(publicName)], flags);
  const exported = headers.library.large ? exportedSymbols(headers) : declared;
  return [...expansions].filter(
    ([name, symbol]) =>
      declared.has(symbol) && exported.has(symbol) && !isProfilingTwin(name) && !STUBS.test(name),
  );
}

/** NCCL declares each function a second time, for profilers to wrap. */
const isProfilingTwin = (name) => name.startsWith("pnccl");

/** Asks a new process which of the stand-in's symbols each exported function calls. */
function reachedSymbols(major, name, symbols, env) {
  const standIn = buildStandIn(major, name);
  return runWith(
    standIn,
    env,
    `
    import * as module from "@cuda-node/bindings-${major}/${name}";
    const symbols = new Map(${JSON.stringify(symbols)}.map((symbol) => [symbolAddress(symbol), symbol]));
    const exported = Object.keys(module).filter((key) => /^[a-z]/.test(key) && typeof module[key] === "function");
    print(exported.filter((key) => key !== "functionAddress").map((key) => [key, symbols.get(module.functionAddress(key))]));`,
  );
}

describeWith(standInNeeds, "the functions that gcc finds in the headers", () => {
  describe.each(MAJORS)("CUDA %i", (major) => {
    const modes = libraryNames(major).map((name) => [name, "legacy", []]);
    for (const name of ["driver", "runtime"]) modes.push([name, "per-thread", [PER_THREAD]]);

    test.each(modes)(
      "%s exports them all, and calls the symbols that C would with the %s stream",
      async (name, _mode, flags) => {
        const headers = headersOf(major, name);
        const wanted = callableNames(headers, flags);
        const env = { CUDA_NODE_PER_THREAD_DEFAULT_STREAM: String(flags.length) };
        const reached = await reachedSymbols(
          major,
          name,
          wanted.map(([, symbol]) => symbol),
          env,
        );
        expect(wanted.length).toBeGreaterThanOrEqual(10);
        expect(Object.fromEntries(reached.map(([key, symbol]) => [letters(key), symbol]))).toEqual(
          Object.fromEntries(
            wanted.map(([cName, symbol]) => [letters(stemOf(headers.library, cName)), symbol]),
          ),
        );
      },
      600_000,
    );

    test.runIf(libraryNames(major).includes("cublas"))(
      "cuBLAS's 16-bit functions are as C++ has them",
      () => {
        const headers = headersOf(major, "cublas");
        const differs = 'extern "C" cublasStatus_t cublasHgemm(int);';
        const inCpp = (source) => tryCompile(headers, ["-fsyntax-only"], source, GXX);
        expect([inCpp("").stderr, inCpp(differs).status]).toEqual(["", 1]);
      },
      600_000,
    );

    describeWith(program(MINGW), "with Windows' too", () => {
      test("only the stated ones are left out", () => {
        const all = libraryNames(major).map((name) => headersOf(major, name));
        const bound = new Set(
          all.flatMap((headers) =>
            [...prototypes(headers).keys()].flatMap((symbol) => [symbol, publicName(symbol)]),
          ),
        );
        const met = all.flatMap((headers) => [
          ...allPrototypes(headers),
          ...(ON_WINDOWS.includes(headers.library.name) ? allPrototypes(headers, [], MINGW) : []),
        ]);
        // C++ and device code aside, the other headers hold only inline functions that make structs or do complex arithmetic.
        const nvidia = met.filter(
          ({ file, symbol }) =>
            file.includes("/nvidia/") &&
            !symbol.startsWith("make_") &&
            !file.endsWith("cuComplex.h") &&
            !LT_INIT.test(symbol),
        );
        // CUPTI's retired APIs of events and metrics are met only because its records use their types.
        const wanted = nvidia.filter(({ file }) => !/cupti_(events|metrics)\.h$/.test(file));
        const left = new Set(wanted.map(({ symbol }) => symbol).filter((symbol) => !bound.has(symbol)));
        expect(left).toEqual(new Set(Object.keys(OMISSIONS)));
        expect(left.size).toBeLessThanOrEqual(10);
        for (const twin of [...bound].filter(isProfilingTwin)) expect(bound).toContain(twin.slice(1));
      });
    });
  });
});
