import { expect, test } from "vitest";
import { compile, Device, lengthOf, ObjectCode, pointer, StridedView, status } from "../../src/index.ts";

const gpu = Device.get();
const ONE = { threads: 1 };
const OUT = pointer("i64");
const MANY = Array.from({ length: 30 }, (_, index) => index);

const SOURCE = `
  __global__ void floats(long long n, long long* out, const float* x) { *out = n; }
  __global__ void quads(long long* out, const float4* x, long long n) { *out = n; }
  __global__ void anything(long long* out, const void* x, long long n) { *out = n; }
  __global__ void many(long long* out, ${MANY.map((i) => `float* x${i}`)}, long long n, int extra) { *out = n + extra; }`;

const signatures = {
  floats: [lengthOf(2), OUT, pointer("f32", { const: true })],
  quads: [OUT, pointer("f32x4", { const: true }), lengthOf(1)],
  anything: [OUT, pointer("void", { const: true }), lengthOf(1)],
  many: [OUT, ...MANY.map(() => pointer("f32")), lengthOf(27), "i32"],
};
const module = await gpu.compile(SOURCE, { signatures });

/** Twice, since a kernel's second launch with a type of buffer takes a quicker path. */
function lengthSeen(kernel, ...args) {
  using out = gpu.zeros("i64", 2);
  kernel.launch(ONE, out, ...args);
  kernel.launch(ONE, out.subarray(1), ...args);
  const [first, second] = out.readSync();
  expect(second).toBe(first);
  return Number(first);
}

test("a kernel is given the length of whatever stands for its buffer", () => {
  using x = gpu.zeros("f32", 12);
  const view = new StridedView(x, [3, 4]).slice([1, 3], [0, 2]);
  const given = [x, x.subarray(5), x.subarray(0, 0), view, null];
  expect(given.map((each) => lengthSeen(module.kernels.floats, each))).toEqual([12, 7, 0, 6, 0]);
});

test("the length counts what the pointer points to", () => {
  using x = gpu.zeros("f32", 12);
  const { floats, quads, anything } = module.kernels;
  expect(lengthSeen(quads, x.subarray(0, 11))).toBe(2);
  expect(lengthSeen(floats, x.as("f32x4"))).toBe(12);
  expect(lengthSeen(anything, x.as("u16"))).toBe(24);
});

test("a length past 2^32 arrives whole", () => {
  using x = gpu.zeros("u8", 1);
  using huge = gpu.wrap(x.address, "u8", 2 ** 32 + 5, { owner: x });
  expect(lengthSeen(module.kernels.anything, huge)).toBe(2 ** 32 + 5);
});

test("one buffer in a long list has its length taken", () => {
  using x = gpu.zeros("f32", 30);
  expect(lengthSeen(module.kernels.many, ...MANY.map((i) => x.subarray(i)), 100)).toBe(104);
});

test("a signature that is given later decides which parameters are implicit", async () => {
  using x = gpu.zeros("f32", 12);
  using plain = await gpu.compile(SOURCE);
  expect(lengthSeen(plain.kernel("floats", signatures.floats), x)).toBe(12);
  expect(lengthSeen(module.kernel("quads", [OUT, pointer("f32x4"), "i64"]), x, 77)).toBe(77);
  expect(module.kernels.floats.parameters.map(({ implicit }) => implicit)).toEqual([
    "length",
    undefined,
    undefined,
  ]);
});

test("lengths are kept by saved code, and work in graphs", async () => {
  const saved = (await compile(SOURCE, { signatures, arch: "compute_75" })).serialize();
  using opened = await gpu.load(ObjectCode.from(saved));
  using x = gpu.zeros("f32", 12);
  using out = gpu.zeros("i64", 1);
  using graph = gpu.capture(() => opened.kernels.floats.launch({ ...ONE, priority: 0 }, out, x));
  graph.launch();
  expect(await out.read()).toEqual(BigInt64Array.of(12n));
});

test("a bare address, and an argument for an implicit parameter, are refused", () => {
  using x = gpu.zeros("i64", 1);
  module.kernels.anything.launch(ONE, x, x);
  expect(() => module.kernels.anything.launch(ONE, x, x.address)).toThrow(
    "since the kernel takes its length",
  );
  expect(() => module.kernels.anything.launch(ONE, x, x, 1)).toThrow("needs 2 arguments");
});

test.each([
  [[lengthOf(0), OUT, OUT], "lengthOf(0) needs a pointer()"],
  [[lengthOf(3), OUT, OUT], "lengthOf(3) needs a pointer()"],
  [[lengthOf(1), "i64", OUT], "lengthOf(1) needs a pointer()"],
  [[lengthOf(1), status(["a"]), OUT], "lengthOf(1) needs a pointer()"],
  [["i64", status(["a"]), status(["b"])], "one status() at most"],
  [["i64", OUT, lengthOf(1)], "is declared differently"],
  [["i64", OUT, status(["a"])], "is declared differently"],
])("a wrong use of an implicit parameter is refused (%#)", (signature, message) => {
  expect(() => module.kernel("floats", signature)).toThrow(message);
});

test("the arguments of lengthOf and status are checked", () => {
  expect(() => lengthOf(-1)).toThrow(RangeError);
  expect(() => status([])).toThrow("at least one message");
  expect(() => status(["a", 2])).toThrow("messages[1] needs a string");
});
