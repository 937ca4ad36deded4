// Products that are too large to fuse. Integers take the same layouts to a kernel of ours, which the emulator runs too.
import { Device, decodeFloats, encodeFloats } from "@cuda-node/core";
import { describeWith, gpu } from "@cuda-node/testing";
import { describe, expect, test } from "vitest";
import * as np from "../../src/index.ts";
import { emulated, flat, kernelCount, sample } from "../support.ts";
import { expectValues, slowMatmul } from "./support.ts";

/** A stored array of -1, 0 and 1. */
function of(shape, dtype, seed = 1) {
  const { x } = sample(shape, "i32", seed);
  const values = x.remainder(3).sub(1).astype(dtype);
  np.evaluateSync(values);
  return values;
}

/** Each gives two factors of a type. Their sums have about `k` or `2 * k` terms. */
const LAYOUTS = {
  plain: (t, k) => [of([130, 2 * k - 1], t), of([2 * k - 1, 129], t, 2)],
  transposed: (t, k) => [of([2 * k, 136], t).T, of([144, 2 * k], t, 2).T],
  "slices at odd offsets": (t, k) => [
    of([131, 2 * k + 12], t).get("1:", "3:-9"),
    of([133, 2 * k + 3], t, 2).get("2:", "1:-2").T,
  ],
  "flipped and strided": (t, k) => [of([130, 2 * k], t).flip(), of([2 * k, 260], t, 2).get(":", "::2")],
  "broadcast rows": (t, k) => [of([2 * k], t).broadcastTo([130, 2 * k]), of([2 * k, 130], t, 2)],
  stacked: (t, k) => [of([9, 64, k - 4], t), of([9, 64, k - 4], t, 2).mT],
  "a stack times one matrix": (t, k) => [of([9, 64, k - 3], t).get(":", ":60"), of([k - 3, 64], t, 2)],
  "one matrix times a flipped stack": (t, k) => [
    of([64, k - 3], t),
    of([9, k - 3, 64], t, 2).flip({ axis: 0 }),
  ],
  "one matrix times a stack of columns": (t, k) => [of([130, 2 * k], t), of([130, 2 * k, 1], t, 2)],
  "heads of attention": (t, k) => [
    of([3, 64, 3, k], t).permuteDims([0, 2, 1, 3]),
    of([3, 64, 3, k], t, 2).permuteDims([0, 2, 3, 1]),
  ],
  "stacks that broadcast each other": (t, k) => [of([3, 1, 64, k], t), of([3, k, 64], t, 2)],
  "mixed types": (t, k) => [of([130, 2 * k], "i8"), of([2 * k, 130], t, 2)],
};

/** Factors that are just too large to fuse. */
const factors = (layout, dtype) => LAYOUTS[layout](dtype, dtype[0] === "i" ? 64 : 552);

async function check(layout, dtype) {
  const [a, b] = factors(layout, dtype);
  const product = a.matmul(b);
  expect(np.explain(product).kernels).toMatchObject([{ name: "matmul", source: "" }]);
  const real = (x) => (x.dtype[0] === "c" ? x.real() : x);
  const { shape, values } = await slowMatmul(real(a), real(b));
  // The sums are exact in every type but bf16, which rounds them once.
  await expectValues(real(product), {
    shape,
    values: dtype === "bf16" ? decodeFloats(dtype, encodeFloats(dtype, values)) : values,
  });
}

describe("integers", () => {
  test.each(Object.keys(LAYOUTS))("%s", (layout) => check(layout, "i32"));
  test.each(["i8", "i64"])("of %s", (dtype) => check("plain", dtype));

  test("of booleans", async () => {
    const marks = np.eye(130, 130, { dtype: "bool" }).flip({ axis: 0 });
    expect(await marks.matmul(marks).arrayEqual(np.eye(130, 130, { dtype: "bool" }))).toBe(true);
  });

  test("a write to a factor before the product has run does not show", async () => {
    const [a, b] = factors("plain", "i32");
    const wanted = await slowMatmul(a, b);
    const product = a.matmul(b);
    a.set(0, 9);
    b.buffer.fill(9);
    await expectValues(product, wanted);
  });

  test("a fault in a factor rejects the product", async () => {
    const [a, b] = factors("plain", "i32");
    await expect(a.take(np.arange(1, 131), { axis: 0 }).matmul(b).read()).rejects.toThrow("out of range");
  });
});

test("a graph works a product out anew at each launch", async () => {
  const [a, b] = factors("plain", emulated ? "i32" : "f32");
  const results = [];
  using graph = Device.get().capture(() => {
    results.push(a.matmul(b).add(1));
    return results;
  });
  a.set(a.negative());
  graph.launch();
  await expectValues(results[0].sub(1), await slowMatmul(a, b));
});

describeWith(gpu, "cuBLASLt", () => {
  describe.each(["f32", "f16", "bf16", "f64", "c64", "c128"])("%s", (dtype) => {
    test.each(Object.keys(LAYOUTS))("%s", (layout) => check(layout, dtype));
  });

  test("complex parts", async () => {
    const [a, b] = factors("transposed", "f32");
    const product = a.mul(np.complex(1, 2)).matmul(b.mul(np.complex(3, 1)));
    expect(await product.arrayEqual(a.matmul(b).mul(np.complex(1, 7)))).toBe(true);
  });

  test("8-bit floats", async () => {
    const [a, b] = factors("plain", "f8e4m3");
    const wanted = a.astype("f64").matmul(b.astype("f64")).astype("f8e4m3");
    expect(await flat(a.matmul(b))).toEqual(await flat(wanted));
  });

  test("f32 keeps all of its bits unless TF32 is asked for", async () => {
    const [a, unit] = [np.full([512, 512], 1024.25, { dtype: "f32" }), np.eye(512, 512, { dtype: "f32" })];
    expect(await a.matmul(unit).get(5, 5).item()).toBe(1024.25);
    const hasTf32 = a.device.properties.computeCapability.major >= 8;
    expect(await a.matmul(unit, { precision: "tf32" }).get(5, 5).item()).toBe(hasTf32 ? 1024 : 1024.25);
  });

  test("a long sum of halves is not rounded in parts", async () => {
    const a = np.concat(
      [60, -60].map((value) => np.full([32, 2 ** 17], value, { dtype: "f16" })),
      { axis: 1 },
    );
    expect(
      await a
        .matmul(np.ones([2 ** 18, 16], { dtype: "f16" }))
        .abs()
        .max()
        .item(),
    ).toBe(0);
  });

  test.each(["f32", "f64"])(
    "a bias of %s is added by the library, and the product can still be read",
    async (dtype) => {
      const [a, b] = factors("plain", dtype);
      const [product, bias] = [a.matmul(b), of([129], dtype, 3)];
      const sum = product.add(bias);
      expect(kernelCount(sum)).toBe(1);
      const { shape, values } = await slowMatmul(a, b);
      const row = await flat(bias);
      await expectValues(sum, { shape, values: values.map((value, i) => value + row[i % 129]) });
      await expectValues(product, { shape, values });
    },
  );

  test("a product of halves is rounded before its bias is added", async () => {
    const [a, bias] = [np.full([1024, 1024], 8, { dtype: "f16" }), np.full(1024, -1000, { dtype: "f16" })];
    await np.evaluate(bias);
    expect(
      await a
        .matmul(a)
        .add(bias)
        .read()
        .then((values) => values[0]),
    ).toBe(Number.POSITIVE_INFINITY);
  });

  test("graphs on several streams share one workspace, which outlasts each of them", async () => {
    const device = Device.get();
    // So long a sum is split, and its parts go through the workspace.
    const inputs = [1, 2, 3].map((seed) =>
      np.random.generator(seed).normal(0, 1, [32, 2 ** 17], { dtype: "f32" }),
    );
    const wanted = await Promise.all(inputs.map((x) => x.matmul(x.T).read()));
    const before = device.memoryInfo().unclosed;
    const results = [];
    const graphs = inputs.map((x, i) => device.capture(() => (results[i] = x.matmul(x.T))));
    expect(device.memoryInfo().unclosed - before).toBeLessThan(1 << 20);
    graphs.pop().close();
    const streams = graphs.map(() => device.createStream());
    for (let turn = 0; turn < 20; turn++)
      for (const [i, graph] of graphs.entries()) graph.launch({ stream: streams[i] });
    for (const i of graphs.keys()) expect(await results[i].read()).toEqual(wanted[i]);
  });

  test("regular views are not copied", () => {
    for (const layout of [
      "transposed",
      "slices at odd offsets",
      "stacked",
      "one matrix times a stack of columns",
    ]) {
      const [a, b] = factors(layout, "f32");
      const before = a.engine.runner.allocated;
      a.matmul(b);
      expect(a.engine.runner.allocated, layout).toBe(before);
    }
  });

  test("large heads of attention take no copy", async () => {
    const [q, k] = [1, 2].map((seed) =>
      np.random.generator(seed).integers(-2, 3, [128, 128, 3, 64]).astype("f32"),
    );
    await np.evaluate(q, k);
    const [a, b] = [q.permuteDims([0, 2, 1, 3]), k.permuteDims([0, 2, 3, 1])];
    const before = q.engine.runner.allocated;
    const scores = a.matmul(b);
    expect(q.engine.runner.allocated).toBe(before);
    expect(await scores.arrayEqual(a.expandDims(-1).mul(b.expandDims(2)).sum({ axis: 3 }))).toBe(true);
    expect(await a.astype("i32").matmul(b.astype("i32")).arrayEqual(scores)).toBe(true);
  });

  describe.each(["f32", "f16", "f64", "c64"])("large stacks of %s with several axes", (dtype) => {
    const sameAsTerms = (a, b) =>
      a.matmul(b).arrayEqual(a.expandDims(-1).mul(b.expandDims(-3)).sum({ axis: -2 }));
    const heads = (shape, seed) => {
      const x = np.random.generator(seed).integers(-1, 2, shape).astype(dtype);
      np.evaluateSync(x);
      return x.swapaxes(-2, -3);
    };

    test.each([
      ["aligned", "8:72", 80],
      ["at an odd offset", "1:65", 80],
      ["with odd strides", ":64", 67],
    ])("%s", async (_, slice, width) => {
      const [q, k] = [1, 2].map((seed) => heads([2, 100, 96, 3, width], seed).get("...", slice));
      expect(await sameAsTerms(q, k.mT)).toBe(true);
      expect(await sameAsTerms(q.get(":", ":", ":2"), k.get(0, ":", "1:").mT)).toBe(true);
    });

    test("in a graph", async () => {
      const [q, k] = [1, 2].map((seed) => heads([200, 128, 3, 64], seed));
      const wanted = q.matmul(k.mT).negative();
      let scores = wanted;
      using graph = Device.get().capture(() => (scores = q.matmul(k.mT)));
      q.set(q.negative());
      graph.launch();
      expect(await scores.arrayEqual(wanted)).toBe(true);
    });
  });

  test("a stack of more than 65,535", async () => {
    const a = np
      .arange(100_000)
      .remainder(7)
      .astype("f32")
      .reshape([-1, 1, 1])
      .broadcastTo([100_000, 16, 16]);
    expect(await a.matmul(a).arrayEqual(a.square().mul(16))).toBe(true);
  });

  test("large tiles of integers", async () => {
    const a = np.random.generator(1).integers(-9, 9, [1100, 1030]).astype("i32");
    expect(await a.matmul(a.T).arrayEqual(a.astype("f64").matmul(a.T))).toBe(true);
  });

  test.each(["f16", "i8"])("more than 2^31 results of %s", async (dtype) => {
    const column = np.arange(50_000).remainder(3).astype(dtype).reshape([-1, 1]);
    const a = column.broadcastTo([50_000, 8]);
    using product = a.matmul(a.T);
    expect(await product.arrayEqual(column.mul(column.T).mul(8))).toBe(true);
  });

  test("a factor of more than 2^31 elements", async () => {
    const column = np
      .arange(2 ** 22 + 8)
      .remainder(3)
      .astype("f16")
      .reshape([-1, 1]);
    using a = column.broadcastTo([column.size, 512]).copy();
    const product = a.matmul(np.ones([512, 8], { dtype: "f16" }));
    expect(await product.eq(column.mul(512)).all().item()).toBe(true);
  });

  test("a sum of more than 2^32 terms", async () => {
    const ones = np.ones(1).broadcastTo([2, 2 ** 32 + 8]);
    expect(await flat(ones.matmul(ones.T))).toEqual(Array(4).fill(2 ** 32 + 8));
  });
});
