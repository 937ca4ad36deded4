import * as np from "@cuda-node/array";
import { profile, range } from "@cuda-node/profiler";
import { describeWith, gpu } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { kernelsOf, lineBelow, rowsNamed } from "./support.ts";

const a = np.arange(4096, { dtype: "f32" }).reshape([64, 64]);
const b = np.ones([64, 64], { dtype: "f32" });
await np.evaluate(a, b);

test("a fused kernel has its operations, its bytes and the line that recorded it, though it runs later", async () => {
  const [line, reading] = [lineBelow(2), lineBelow(4)];
  const trace = await profile(async () => {
    const c = a.mul(b).add(a);
    await new Promise(setImmediate);
    await c.read();
  });
  expect(rowsNamed(trace, "np_multiply_add")).toMatchObject([
    { count: 1, lines: [line], byteLength: 3 * 4 * 4096 },
  ]);
  expect(rowsNamed(trace, "copy to host")).toMatchObject([{ lines: [reading] }]);
  expect(trace.compiles).toMatchObject([{ name: "np_multiply_add.cu", count: 1, line }]);
});

test("the arrays in the function's result are worked out inside the profile", async () => {
  const trace = await profile(async () => ({ sums: [a.sub(b).sum()] }));
  expect(kernelsOf(trace).map(({ name }) => name)).toEqual(["np_subtract_sum"]);
  expect(np.explain(trace.result.sums[0]).kernels).toEqual([]);
});

test.each([
  ["a slice", () => a.get("0:2").abs(), 2 * 128],
  ["a broadcast row", () => b.add(a.get(0)), 2 * 4096 + 64],
  ["overlapping views", () => a.get("1:").sub(a.get(":-1")), 4096 + 4032],
  ["a reduction", () => a.max({ axis: 1 }), 4096 + 64],
])("the bytes of %s are those that it touches", async (_, record, elements) => {
  expect(kernelsOf(await profile(record))).toMatchObject([{ byteLength: 4 * elements }]);
});

test("a hand-written kernel that waits for its compile keeps its line", async () => {
  const line = lineBelow(1);
  const trace = await profile(() => np.cumulativeSum(a, { axis: 1 }));
  expect(new Set(kernelsOf(trace).map((event) => event.line))).toEqual(new Set([line]));
});

test("a matrix product keeps the line and the range that recorded it", async () => {
  const line = lineBelow(2);
  const trace = await profile(async () => {
    const c = range("product", () => a.matmul(b));
    await np.evaluate(c);
  });
  expect(new Set(kernelsOf(trace).map((event) => `${event.line} ${event.range}`))).toEqual(
    new Set([`${line} product`]),
  );
});

test("array work belongs to the range that recorded it, and not to the one that ran it", async () => {
  const trace = await profile(async () => {
    const c = range("record", () => a.sqrt());
    await range("read", () => c.read());
  });
  expect(kernelsOf(trace)).toMatchObject([{ name: "np_sqrt", range: "record" }]);
  expect(trace.events.find(({ kind }) => kind === "copy").range).toBe("read");
});

describeWith(gpu, "with cuSOLVER", () => {
  test("the kernels of a routine that runs on a thread have its name and its line", async () => {
    const matrix = np
      .eye(300, { dtype: "f32" })
      .mul(np.arange(300, { dtype: "f32" }))
      .add(1);
    await np.evaluate(matrix);
    const line = lineBelow(1);
    const trace = await profile(() => np.linalg.eigh(matrix));
    const theirs = kernelsOf(trace).filter(({ call }) => call.thread !== 0);
    expect(new Set(theirs.map((event) => `${event.via} ${event.line}`))).toEqual(
      new Set([`linalg.eigh ${line}`]),
    );
  });
});
