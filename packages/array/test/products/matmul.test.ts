// Products that are small enough to fuse, and the rules that all products share.
import { describe, expect, test } from "vitest";
import * as np from "../../src/index.ts";
import { flat, kernelCount, sample } from "../support.ts";
import { expectValues, slowEinsum, slowMatmul } from "./support.ts";

const of = (shape, dtype, seed) => sample(shape, dtype, seed).x;

describe("matmul", () => {
  test.each([
    [
      [3, 40],
      [40, 5],
    ],
    [
      [2, 3, 4],
      [4, 5],
    ],
    [
      [3, 4],
      [2, 4, 1],
    ],
    [
      [2, 1, 3, 4],
      [3, 4, 2],
    ],
    [
      [2, 3, 1],
      [2, 1, 4],
    ],
  ])("of %j and %j", async (first, second) => {
    const [a, b] = [of(first), of(second, "f32", 2)];
    await expectValues(a.matmul(b), await slowMatmul(a, b));
  });

  test("a vector is a row on the left and a column on the right", async () => {
    const [v, stack] = [of([4]), of([2, 4, 4], "f32", 2)];
    await expectValues(v.matmul(stack), await slowEinsum("k,skn->sn", v, stack));
    await expectValues(stack.matmul(v), await slowEinsum("smk,k->sm", stack, v));
    await expectValues(v.matmul(v), await slowEinsum("k,k->", v, v));
  });

  test("takes flipped, transposed, sliced and broadcast views", async () => {
    const a = of([2, 9, 7]).flip().get(":", "1::2").mT;
    const b = of([6], "f32", 2).broadcastTo([4, 6]);
    await expectValues(a.matmul(b), await slowMatmul(a, b));
  });

  test("keeps a narrow integer type and wraps, promotes a mix, and is logical for booleans", async () => {
    const a = np.asarray([[100, 100]], { dtype: "i8" });
    expect(await a.matmul(a.T).read()).toEqual(Int8Array.of(32));
    expect(await a.matmul(a.T.astype("u8")).read()).toEqual(Int16Array.of(20_000));
    const marks = np.asarray([
      [true, true],
      [false, false],
    ]);
    expect(await marks.matmul(marks.T).toArray()).toEqual([
      [true, false],
      [false, false],
    ]);
  });

  test.each(["f16", "bf16", "f8e5m2"])("%s adds up in f32", async (dtype) => {
    const ones = np.ones(4096, { dtype });
    const dot = ones.matmul(ones);
    expect([dot.dtype, await dot.item()]).toEqual([dtype, 4096]);
  });

  test("conjugates nothing, while vecdot conjugates its first array", async () => {
    const z = np.asarray([np.complex(1, 2), np.complex(0, 1)]);
    expect(await z.matmul(z).item()).toEqual([-4, 4]);
    expect(await z.vecdot(z.mul(np.complex(0, 1))).item()).toEqual([0, 6]);
  });

  test("no terms give zeros, and no rows give nothing", async () => {
    expect(await flat(np.ones([2, 0]).matmul(np.ones([0, 2])))).toEqual([0, 0, 0, 0]);
    expect(np.ones([0, 5, 3]).matmul(np.ones([3, 2])).shape).toEqual([0, 5, 2]);
  });

  test("NaN times zero is NaN", async () => {
    expect(
      await flat(
        np
          .asarray([
            [Number.NaN, 1],
            [2, 1],
          ])
          .matmul(np.asarray([0, 1])),
      ),
    ).toEqual([Number.NaN, 1]);
  });

  test("a vector's product is one kernel with its bias and its activation", () => {
    expect(
      kernelCount(
        of([64])
          .matmul(of([64, 96]))
          .add(of([96]))
          .tanh(),
      ),
    ).toBe(1);
  });

  test("a later write to a factor does not show", async () => {
    const a = of([3, 3]);
    const wanted = await slowMatmul(a, a);
    a.set(a.matmul(a));
    await expectValues(a, wanted);
  });

  test("names what is wrong", () => {
    const a = np.ones([2, 3]);
    expect(() => a.matmul(a)).toThrow(
      "matmul: the shapes [2, 3] and [2, 3] cannot be multiplied, as rows of 3 meet columns of 2.",
    );
    expect(() => a.matmul(np.ones([]))).toThrow("Use mul()");
    expect(() => a.matmul([1, 2, 3])).toThrow("asarray");
    expect(() => np.ones([2, 3, 3]).matmul(np.ones([4, 3, 3]))).toThrow("cannot be broadcast");
    expect(() => a.matmul(a.T, { precision: "half" })).toThrow('"full", "tf32"');
    expect(() => a.vecdot(np.ones([2, 1]))).toThrow("vectors of 3 meet vectors of 1");
    expect(() => a.tensordot(a, { axes: 1 })).toThrow(
      "the summed axes have the sizes [3] in [2, 3], but [2] in [2, 3]",
    );
  });
});

test("vecdot broadcasts the other axes", async () => {
  const [a, b] = [of([2, 5, 3]), of([5, 1], "f32", 2)];
  await expectValues(a.vecdot(b, { axis: -2 }), await slowEinsum("ikj,kj->ij", a, b));
});

test.each([
  [undefined, [2, 3, 4], [3, 4, 5], "ijk,jkl->il"],
  [2, [3, 0, 0], [0, 0], "ijk,jk->i"],
  [0, [2, 3], [4], "ij,k->ijk"],
  [
    [
      [2, 0],
      [-3, 2],
    ],
    [2, 3, 4],
    [4, 5, 2],
    "ijk,kli->jl",
  ],
  [[1, 1], [2, 3, 4], [5, 3], "ijk,lj->ikl"],
])("tensordot over the axes %j", async (axes, first, second, subscripts) => {
  const [a, b] = [of(first), of(second, "f32", 2)];
  await expectValues(a.tensordot(b, { axes }), await slowEinsum(subscripts, a, b));
});
