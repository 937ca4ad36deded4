import { runNode } from "@cuda-node/testing";
import { beforeAll, describe, expect, test } from "vitest";
import { WRITE_ARGUMENT } from "../../src/elements/handle-argument.ts";
import { REGION } from "../../src/elements/region.ts";
import { array, Device, pointer, StructArray, struct } from "../../src/index.ts";

const range = (bits, signed) => {
  const edges = signed
    ? [-(2n ** BigInt(bits - 1)), 2n ** BigInt(bits - 1) - 1n, -1n]
    : [0n, 2n ** BigInt(bits) - 1n, 1n];
  return bits > 32 ? edges : edges.map(Number);
};
const FLOATS = [-0, Infinity, -Infinity, Number.NaN];

/** A C++ type, the type that it is read back as, and its edge values. */
const KINDS = [
  ["bool", "bool", [true, false]],
  ["char", "i8", [0, 127]],
  ["signed char", "i8", range(8, true)],
  ["unsigned char", "u8", range(8, false)],
  ["short", "i16", range(16, true)],
  ["unsigned short", "u16", range(16, false)],
  ["int", "i32", range(32, true)],
  ["unsigned", "u32", range(32, false)],
  ["long long", "i64", range(64, true)],
  ["size_t", "u64", range(64, false)],
  ["__half", "f16", [...FLOATS, 65504, 2 ** -24]],
  ["__nv_bfloat16", "bf16", [...FLOATS, 255 * 2 ** 120, 2 ** -133]],
  ["float", "f32", [...FLOATS, (2 - 2 ** -23) * 2 ** 127, 2 ** -149]],
  ["double", "f64", [...FLOATS, Number.MAX_VALUE, Number.MIN_VALUE]],
  ["Small", "u8", [0, 255]],
  ["Large", "i64", range(64, true)],
  ["char3", "i8x3", [[-128, 127, -1]]],
  ["ushort4", "u16x4", [[0, 65535, 1, 2]]],
  ["int2", "i32x2", [[-(2 ** 31), 2 ** 31 - 1]]],
  ["dim3", "u32x3", [[1, 2 ** 32 - 1, 3]]],
  ["float3", "f32x3", [[-0, 1.5, Infinity]]],
  ["float4", "f32x4", [[1, 2, 3, Number.NaN]]],
  ["double2", "f64x2", [[Number.MIN_VALUE, -Number.MAX_VALUE]]],
  ["ulonglong2", "u64x2", [[2n ** 64n - 1n, 0n]]],
  ["__half2", "f16x2", [[65504, -1]]],
  ["void*", pointer("void"), [0n, 2n ** 64n - 1n]],
  [
    "Mixed",
    struct({ c: "i8", d: "f64", m: array("i16", 3), v: "f32x4" }),
    [{ c: -1, d: 0.1, m: [1, -2, 3], v: [1, 2, 3, 4] }],
  ],
  ...(process.platform === "linux"
    ? [
        ["__int128", "i128", range(128, true)],
        ["unsigned __int128", "u128", range(128, false)],
      ]
    : []),
];

// The bytes before and after show any argument that arrives shifted.
const SOURCE = `#include <cuda_fp16.h>
  #include <cuda_bf16.h>
  enum class Small : unsigned char {};
  enum Large : long long {};
  struct Mixed { signed char c; double d; short m[3]; float4 v; };
  template<class T> struct Echo { unsigned char before; T value; unsigned char after; };
  template<class T> __global__ void echo(Echo<T>* out, unsigned char before, T value, unsigned char after) {
    out->before = before; out->value = value; out->after = after;
  }
  __global__ void saxpy(float a, const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
  }
  __global__ void pointers(const void* any, float4* quads, char* text, double** table, float (*rows)[2]) {}
  struct Point { float x, y; };
  __global__ void points(Point* p) { p->x = p->y; }
  struct Job { const float* from; float* to; int n; };
  __global__ void copy(Job job) { for (int i = 0; i < job.n; i++) job.to[i] = job.from[i]; }
  union Bits { int i; float f; };
  __global__ void bits(Bits b, float* out) { *out = b.f; }`;

const ONE = { threads: 1 };
let gpu: Device;
let module: Awaited<ReturnType<Device["load"]>>;

beforeAll(async () => {
  gpu = Device.get();
  module = await gpu.compile(SOURCE, { instantiate: KINDS.map(([type]) => `echo<${type}>`) });
  return () => module.close();
});

async function echo(cType, type, value) {
  using out = gpu.zeros(struct({ before: "u8", value: type, after: "u8" }), 1);
  module.kernels[`echo<${cType}>`].launch(ONE, out, 0xa5, value, 0x5a);
  return (await out.read()).get(0);
}

test.each(KINDS)("a %s arrives unchanged at its edges", async (cType, type, values) => {
  for (const value of values)
    expect(await echo(cType, type, value)).toEqual({ before: 0xa5, value, after: 0x5a });
});

test("numbers and bigints are converted to the parameter's type", async () => {
  for (const value of [-1, 2 ** 31, -(2 ** 31) - 1, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER]) {
    expect((await echo("long long", "i64", value)).value).toBe(BigInt(value));
  }
  expect((await echo("int", "i32", -7n)).value).toBe(-7);
  expect((await echo("float", "f32", 0.1)).value).toBe(Math.fround(0.1));
  expect((await echo("void*", pointer("void"), null)).value).toBe(0n);
});

test("the opening program gives the right values", async () => {
  const n = 10_000;
  const [xs, ys] = [3, 7].map((step) => Float32Array.from({ length: n }, (_, i) => ((i * step) % 101) / 4));
  using x = gpu.from(xs);
  using y = gpu.from(ys);
  module.kernels.saxpy.launch({ threads: n }, 2, x, y, n);
  expect(await y.read()).toEqual(ys.map((value, i) => 2 * xs[i] + value));
});

describe("a wrong argument is refused by kernel and parameter", () => {
  test.each([
    ["int", 1.5, RangeError],
    ["int", 2 ** 31, RangeError],
    ["int", Number.NaN, RangeError],
    ["int", "1", TypeError],
    ["int", true, TypeError],
    ["unsigned", -1, RangeError],
    ["signed char", 128, RangeError],
    ["unsigned char", 256, RangeError],
    ["short", -32769, RangeError],
    ["size_t", -1, RangeError],
    ["size_t", 2 ** 53, RangeError],
    ["long long", 2n ** 63n, RangeError],
    ["Small", 256, RangeError],
    ["float", 1n, TypeError],
    ["double", undefined, TypeError],
    ["bool", 1, TypeError],
    ["float4", [1, 2, 3], TypeError],
    ["void*", 4096, TypeError],
    ["void*", undefined, TypeError],
    ["void*", -1n, RangeError],
    ["Mixed", { c: 1 }, TypeError],
  ])("%s given %o", (cType, value, kind) => {
    const launch = () => module.kernels[`echo<${cType}>`].launch(ONE, null, 0, value, 0);
    expect(launch).toThrow(kind);
    expect(launch).toThrow(/^echo<.*>: parameter 3, `value` \(/);
  });

  test("the count, the element type, and a host array", () => {
    const { saxpy } = module.kernels;
    using floats = gpu.zeros("f32", 4);
    using doubles = gpu.zeros("f64", 4);
    expect(() => saxpy.launch(ONE, 2, floats, floats)).toThrow(
      "saxpy needs 4 arguments (float, const float*, float*, int), got 3.",
    );
    saxpy.launch(ONE, 2, floats, floats, 0);
    expect(() => saxpy.launch(ONE, 2, doubles, floats, 4)).toThrow(
      "saxpy: parameter 2, `x` (const float*) needs an f32 buffer, got f64.",
    );
    expect(() => saxpy.launch(ONE, 2, new Float32Array(4), floats, 4)).toThrow(
      "got a Float32Array (copy it to the device",
    );
    expect(() => saxpy.launch(ONE, floats, floats, floats, 4)).toThrow(
      "parameter 1, `a` (float) needs a number, got an f32 buffer.",
    );
    const closed = floats.subarray(1);
    closed.close();
    expect(() => saxpy.launch(ONE, 2, floats, closed, 4)).toThrow(/parameter 3, .* got a closed buffer/);
  });

  test("a buffer of another device", ({ skip }) => {
    skip(Device.list().length < 2, "needs two devices");
    using other = Device.get(1).zeros("f32", 4);
    expect(() => module.kernels.saxpy.launch(ONE, 2, other, null, 0)).toThrow(
      /parameter 2, .* a buffer on device 1, not 0/,
    );
  });

  test("pointers take what has their meaning, at their alignment", () => {
    using floats = gpu.zeros("f32", 8);
    using bytes = gpu.zeros("u8", 8);
    using addresses = gpu.zeros("u64", 1);
    const launch = (...args) => module.kernels.pointers.launch(ONE, ...args);
    launch(bytes, floats.subarray(4), bytes.as("i8"), addresses, floats);
    launch(floats, floats.as("f32x4"), bytes, null, floats.address);
    expect(() => launch(null, floats.subarray(1), null, null, null)).toThrow(
      /parameter 2, .* multiple of 16, got one that is 4 past/,
    );
    expect(() => launch(null, floats.address + 8n, null, null, null)).toThrow(RangeError);
    expect(() => launch(null, floats.as("i32"), null, null, null)).toThrow("needs an f32x4 buffer, got i32");
    expect(() => launch(null, null, floats, null, null)).toThrow("parameter 3");
  });

  test.each([
    [{ x: "f32", y: "i32" }, ".y is i32, not f32"],
    [{ y: "f32", x: "f32" }, ".x is at offset 4, not 0"],
    [{ x: "f32" }, "nothing stands for .y at offset 4"],
    [{ x: "f32", y: "f32", z: "f32" }, "it has 12 bytes, not 8"],
  ])("elements of %o for a Point", (fields, problem) => {
    using buffer = gpu.zeros(struct(fields), 1);
    expect(() => module.kernels.points.launch(ONE, buffer)).toThrow(problem);
  });
});

test("a struct carries buffers, which are checked like any others", async () => {
  using from = gpu.from(Float32Array.of(1, 2));
  using to = gpu.zeros("f32", 2);
  module.kernels.copy.launch(ONE, { n: 2, to, from });
  expect([...(await to.read())]).toEqual([1, 2]);
  expect(() => module.kernels.copy.launch(ONE, { from, to: to.as("i32"), n: 2 })).toThrow(
    "parameter 1, `job` (Job) at .to needs an f32 buffer, got i32.",
  );
});

test("a struct with hidden fields takes bytes or a declared type", async () => {
  using out = gpu.zeros("f32", 1);
  expect(() => module.kernels.bits.launch(ONE, { f: 1 }, out)).toThrow(
    "a Uint8Array of 4 bytes, or a signature",
  );
  const Bits = struct({ f: "f32" });
  module.kernel("bits", [Bits, pointer("f32")]).launch(ONE, { f: 2.5 }, out);
  expect((await out.read())[0]).toBe(2.5);
  const bits = new StructArray(Bits, 1);
  bits.set(0, { f: -8 });
  module.kernels.bits.launch(ONE, bits.bytes, out);
  expect((await out.read())[0]).toBe(-8);
});

test("a resource that writes its own handle is asked to, and is checked before the launch", async () => {
  const target = gpu.zeros("u8", 1);
  const { resource } = target[REGION];
  const handle = {
    [WRITE_ARGUMENT](view, offset, _layout, sink) {
      view.setBigUint64(offset, 77n, true);
      sink.use(resource, false);
    },
  };
  expect((await echo("size_t", "u64", handle)).value).toBe(77n);
  await expect(echo("long long", "i64", handle)).rejects.toThrow(TypeError);
  target.close();
  await expect(echo("size_t", "u64", handle)).rejects.toThrow("closed");
});

test("every one of many arguments arrives", async () => {
  const names = Array.from({ length: 50 }, (_, i) => `a${i}`);
  const parameters = names.map(
    (name, i) => `${["int", "double", "unsigned char", "long long"][i % 4]} ${name}`,
  );
  using many = await gpu.compile(
    `__global__ void k(${parameters}, double* out) { ${names.map((name, i) => `out[${i}] = ${name};`).join("")} }`,
  );
  using out = gpu.zeros("f64", 50);
  const values = names.map((_, i) => (i % 4 === 2 ? 5 * i : -i - 1));
  many.kernels.k.launch(ONE, ...values, out);
  expect([...(await out.read())]).toEqual(values);
});

test("arguments are checked where code cannot be made from text", async () => {
  const { stdout, stderr } = await runNode(
    `import { Device } from "@cuda-node/core";
     const { k } = (await Device.get().compile("__global__ void k(float* x, int n) {}")).kernels;
     globalThis.Function = function () { throw new EvalError("Code generation from strings is disallowed."); };
     try { k.launch({ threads: 0 }, null, 0.5); } catch (error) { console.log(error.message); }`,
  );
  expect(stdout + stderr).toMatch(/^k: parameter 2, `n` \(int\) needs an integer/);
});

describe("a getter in an argument", () => {
  test("may launch the same kernel", async () => {
    const { copy } = module.kernels;
    using from = gpu.from(Float32Array.of(1, 2, 3));
    using outer = gpu.zeros("f32", 3);
    using inner = gpu.zeros("f32", 3);
    copy.launch(ONE, {
      from,
      to: outer,
      get n() {
        copy.launch({ grid: 2, block: 2 }, { from: from.subarray(2), to: inner, n: 1 });
        return 3;
      },
    });
    expect([...(await outer.read()), ...(await inner.read())]).toEqual([1, 2, 3, 3, 0, 0]);
  });

  test("cannot close a buffer from under the launch", () => {
    const to = gpu.zeros("f32", 3);
    const job = {
      from: to,
      to,
      get n() {
        to.close();
        return 3;
      },
    };
    expect(() => module.kernels.copy.launch(ONE, job)).toThrow("closed");
  });
});

test("a reference takes a buffer of its type, as a pointer does", async () => {
  const gpu = Device.get();
  using module = await gpu.compile(`struct Pair { int a; float b; };
    __global__ void plain(int& to, const float& from) { to = from; }
    __global__ void field(int& to, const Pair& __restrict__ from) { to = from.a; }`);
  using to = gpu.zeros("i32", 1);
  using from = gpu.from(Float32Array.of(3));
  module.kernels.plain.launch({ threads: 1 }, to, from);
  expect(await to.read()).toEqual(Int32Array.of(3));
  expect(() => module.kernels.plain.launch({ threads: 1 }, from, from)).toThrow(/i32 buffer, got f32/);
  expect(() => module.kernels.field.launch({ threads: 1 }, to, from)).toThrow(/Pair.*got f32/);
});
