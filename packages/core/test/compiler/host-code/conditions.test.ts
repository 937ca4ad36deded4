import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "@cuda-node/testing";
import { describe, expect, test } from "vitest";
import { failure, program, run } from "./support.ts";

describe("a condition after a header that is left out", () => {
  const choosing = (header, condition) =>
    program(
      `#include <${header}>\n${condition}\n#define V 1\n#else\n#define V 2\n#endif\n__global__ void k(int* x) { *x = V; }`,
    );

  test.each([
    ["config.h", "#ifdef USE_DOUBLE", "USE_DOUBLE"],
    ["config.h", "#ifdef _USE_DOUBLE_", "_USE_DOUBLE_"],
    ["config.h", "#if __PRECISION__ > 1", "__PRECISION__"],
    ["config.h", "#if 0\n#elif LEVEL > 1", "LEVEL"],
    ["cudnn.h", "#define NEW (CUDNN_MAJOR >= 8)\n#if NEW", "CUDNN_MAJOR"],
    ["torch/extension.h", "/* a\n */ #if TORCH_VERSION_MAJOR > \\\n 1", "TORCH_VERSION_MAJOR"],
    ["cudnn.h", "#if CUDA_VERSION > 5", "CUDA_VERSION"],
    ["unistd.h", "#if defined(_POSIX_VERSION)", "_POSIX_VERSION"],
    ["cerrno", "#ifdef ENOSPC", "ENOSPC"],
  ])("is an error if %s may decide %j, until the options do", async (header, condition, macro) => {
    const source = choosing(header, condition);
    expect((await failure(source)).message).toMatch(
      new RegExp(`whether ${macro} is defined.*undefines`, "s"),
    );
    expect(await run(source, "i32", 1, { undefines: [macro] })).toEqual([2]);
    expect(await run(source, "i32", 1, { defines: { [macro]: 9 } })).toEqual([1]);
  });

  test.each([
    ["a default", "#ifndef TILE\n#define TILE 16\n#endif\n__global__ void k(int* x) { *x = TILE; }"],
    ["a kernel", "#if TILE\n__global__ void tiled() {}\n#endif\n__global__ void k() {}"],
    ["a statement", "__global__ void k(int* x) {\n#ifdef TILE\n*x = 1;\n#endif\n}"],
    [
      "a macro's argument",
      "#define K(n) __global__ void k(int* x) { *x = n; }\n#if TILE\n#define N 1\n#else\n#define N 2\n#endif\nK(\nN\n)",
    ],
    [
      "within an invocation",
      "#define K(n) __global__ void k(int* x) { *x = n; }\nK\n(1\n#if TILE\n+ 1\n#endif\n)",
    ],
    [
      "code after #line",
      '#line 900 "made.cu"\n#if TILE\n#define N 1\n#else\n#define N 2\n#endif\n__global__ void k(int* x) { *x = N; }',
    ],
    [
      "another condition",
      "#if TILE\n#define FAST\n#endif\n__global__ void k(int* x) {\n#ifdef FAST\n*x = 1;\n#endif\n}",
    ],
  ])("is an error if it chooses %s", async (_, code) => {
    expect((await failure(program(`#include "config.h"\n${code}`))).message).toMatch(
      /whether TILE is defined, and config\.h/,
    );
  });

  test.each([
    ["cublas_v2.h", "#ifdef USE_DOUBLE", 2],
    ["values.h", "#if MAXINT > 65536 && !defined(USE_DOUBLE)", 1],
    ["boost/optional.hpp", "#ifdef USE_DOUBLE", 2],
    ["driver_functions.h", "#ifdef FE_ALL_EXCEPT", 2],
    ["ATen/cuda/CUDAContext.h", "#if CUDA_VERSION >= 12000", 1],
    ["arpa/inet.h", "#ifdef ENABLE_FP32", 2],
    ["config.h", "#define MINE 1\n#if MINE", 1],
    ["config.h", "#if __CUDA_ARCH__ >= 500 && !defined(__HIPCC__)", 1],
    ["vector", "#if INT_MAX > 65536 && defined(UINT32_MAX) && CUDART_VERSION >= 12000", 1],
    ["config.h", "#if defined(_DEBUG) || defined(__APPLE__) || defined(_OPENMP) || defined(__clang__)", 2],
    ["vector", "#if __has_include(<optional>) && __has_include(<unistd.h>) != __has_include(<conio.h>)", 1],
    ["vector", "#if __has_include(<nowhere.h>)", 2],
    ["type_traits", "#ifdef __cpp_lib_remove_cvref", 2],
    ["vector", "#if defined(_WIN32) || (__INT_MAX__ > 65536 && __FLT_MANT_DIG__ == 24)", 1],
    ["vector", "#if defined(__linux__) || defined(_WIN32)", 1],
    ["vector", "#if defined(_WIN32) || __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__", 1],
  ])("is right if %s cannot decide %j", async (header, condition, value) => {
    expect(await run(choosing(header, condition), "i32", 1)).toEqual([value]);
  });

  test("is an error in a folder with accents, by the file's true name", async () => {
    const file = join(scratchFolder("noyaux é 日"), "k.cu");
    writeFileSync(file, choosing("config.h", "#ifdef FAST"));
    expect((await failure({ file })).diagnostics).toMatchObject([{ file, line: 3 }]);
    writeFileSync(file, program("__global__ void k() { oops; }"));
    expect((await failure({ file })).diagnostics).toMatchObject([{ file, line: 2 }]);
  });

  test("is an error in a header that a macro names", async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, "v.h"), "#if TILE\n#define N 1\n#else\n#define N 2\n#endif\n");
    const source = program(
      '#include "config.h"\n#define NAME "v.h"\n#include NAME\n__global__ void k(int* x) { *x = N; }',
    );
    expect((await failure(source, { includePaths: [folder] })).message).toContain("whether TILE is defined");
  });

  test("is nobody's concern before the header, as a guard, or in the host's code", async () => {
    const source = `#ifndef TILE\n#define TILE 16\n#endif\n#include "config.h"
      #ifndef MINE_H\n#define MINE_H\n__global__ void k(int* x) { *x = TILE; }\n#endif
      int main() {\n#ifdef VERBOSE\nputs("");\n#endif\n}`;
    expect(await run(source, "i32", 1)).toEqual([16]);
  });
});
