import { findHeaders } from "@cuda-node/pathfinder";
import { expect, test } from "vitest";
import { compile } from "../../src/index.ts";
import { explainMajor } from "../../src/internal.ts";

const EMPTY = "__global__ void k() {}";
const including = (names) =>
  names
    .split(" ")
    .map((name) => `#include <${name}>\n`)
    .join("");

async function ptxOf(source, options = {}) {
  return Buffer.from((await compile(source, { arch: "compute_80", ...options })).bytes()).toString();
}

test("cuda.h has the toolkit's version, constants and types", async () => {
  const source = `${including("cuda.h cstdint")}
    #if CUDA_VERSION / 1000 != __CUDACC_VER_MAJOR__ || CU_TENSOR_MAP_NUM_QWORDS != 16
    #error
    #endif
    static_assert(CU_TENSOR_MAP_SWIZZLE_128B == 3 && sizeof(CUdeviceptr) == 8, "");
    __global__ void k(const __grid_constant__ CUtensorMap map) {}`;
  const code = await compile(source, { arch: "sm_90" });
  expect(code.code.images[0].kernels[0].parameters[0].type).toMatchObject({ size: 128, complete: false });
  expect(code.log).toBe("");
});

test("the limits of integers and floats are those that libcu++ gives the types", async () => {
  const integers = Object.entries({
    CHAR: "char",
    SCHAR: "signed char",
    SHRT: "short",
    INT: "int",
    LONG: "long",
    LLONG: "long long",
    INT8: "int8_t",
    INT_LEAST16: "int16_t",
    INT64: "int64_t",
    INTMAX: "long long",
    INTPTR: "intptr_t",
    PTRDIFF: "ptrdiff_t",
  }).flatMap(([name, type]) => [
    [`${name}_MIN`, type, "min()"],
    [`${name}_MAX`, type, "max()"],
  ]);
  const unsigned = Object.entries({
    UCHAR: "unsigned char",
    USHRT: "unsigned short",
    UINT: "unsigned",
    ULONG: "unsigned long",
    UINT32: "uint32_t",
    UINTPTR: "uintptr_t",
    SIZE: "size_t",
  }).map(([name, type]) => [`${name}_MAX`, type, "max()"]);
  const floats = Object.entries({
    MAX: "max()",
    MIN: "min()",
    TRUE_MIN: "denorm_min()",
    EPSILON: "epsilon()",
    MANT_DIG: "digits",
    DIG: "digits10",
    DECIMAL_DIG: "max_digits10",
    MIN_EXP: "min_exponent",
    MAX_EXP: "max_exponent",
    MIN_10_EXP: "min_exponent10",
    MAX_10_EXP: "max_exponent10",
  }).flatMap(([name, member]) => [
    [`FLT_${name}`, "float", member],
    [`DBL_${name}`, "double", member],
  ]);
  const all = [...integers, ...unsigned, ...floats];
  // The values are taken before libcu++ can define the macros again.
  const source = `${including("limits.h stdint.h float.h")}
    ${all.map(([name]) => `constexpr auto our_${name} = ${name};`).join("\n")}
    ${including("cuda/std/limits")}
    ${all.map(([name, type, member]) => `static_assert(our_${name} == cuda::std::numeric_limits<${type}>::${member}, "${name}");`).join("\n")}
    ${EMPTY}`;
  expect(await ptxOf(source)).toContain(".entry");
});

test("a macro with no value on the device is an error, and not zero", async () => {
  await expect(ptxOf(`${including("cfloat")}#if LDBL_MANT_DIG > 53\n#endif`)).rejects.toThrow(
    "LDBL_MANT_DIG",
  );
});

test("assert.h follows NDEBUG as the source defines it", async () => {
  const asserting = "#include <assert.h>\n__global__ void k(int x) { assert(x); }";
  expect(await ptxOf(asserting)).toContain("__assertfail");
  expect(await ptxOf(`#define NDEBUG\n${asserting}`)).not.toContain("__assertfail");
  expect(await ptxOf(`#undef NDEBUG\n${asserting}`, { defines: { NDEBUG: 1 } })).toContain("__assertfail");
});

test("cuRAND's header compiles where it is installed, and elsewhere the error says how to get it", async () => {
  const result = await ptxOf(`${including("curand_kernel.h")}${EMPTY}`).catch((error) => error.message);
  const isInstalled = findHeaders("curand", { major: explainMajor().major });
  expect(result).toContain(isInstalled ? ".entry" : "cuda-node install curand");
});
