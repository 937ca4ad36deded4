import { inspect } from "node:util";
import { expect, test } from "vitest";
import * as np from "../src/index.ts";

const { NaN: nan } = Number;

test.each([
  ["constant", [0, 0, 0, 0, 1, 2, 3, 0]],
  ["edge", [1, 1, 1, 1, 1, 2, 3, 3]],
  ["reflect", [1, 2, 3, 2, 1, 2, 3, 2]],
  ["symmetric", [3, 3, 2, 1, 1, 2, 3, 3]],
  ["wrap", [3, 1, 2, 3, 1, 2, 3, 1]],
])("pad in the mode %s, past the array's own length", async (mode, wanted) => {
  expect(await np.asarray([3, 2, 1]).flip().pad([4, 1], { mode }).toArray()).toEqual(wanted);
});

test("pad takes a width for each axis", async () => {
  const x = np.asarray([
    [1, 2],
    [3, 4],
  ]);
  expect(
    await x
      .pad(
        [
          [1, 0],
          [0, 1],
        ],
        { constantValues: 9 },
      )
      .toArray(),
  ).toEqual([
    [9, 9, 9],
    [1, 2, 9],
    [3, 4, 9],
  ]);
  expect(
    await x.T.pad(
      [
        [1, 0],
        [0, 1],
      ],
      { mode: "wrap" },
    ).toArray(),
  ).toEqual([
    [2, 4, 2],
    [1, 3, 1],
    [2, 4, 2],
  ]);
});

test("a tap that is not finite reaches only the outputs that it is a term of", async () => {
  const a = np.asarray([1, 2, 3]);
  expect(await a.convolve(np.asarray([NaN, 1, 1])).toArray()).toEqual([NaN, NaN, NaN, 5, 3]);
  expect(await a.convolve(np.asarray([Infinity, 1])).toArray()).toEqual([Infinity, Infinity, Infinity, 3]);
});

test("round keeps as many decimals as it is asked to", async () => {
  const x = np.asarray([2.675, 1.25, -1250, 1e308, NaN]);
  expect(await x.round({ decimals: 2 }).toArray()).toEqual([2.68, 1.25, -1250, 1e308, NaN]);
  expect(await x.round({ decimals: -2 }).toArray()).toEqual([0, 0, -1200, 1e308, NaN]);
  expect(await np.asarray([1000.5], { dtype: "f16" }).round({ decimals: 3 }).toArray()).toEqual([1000.5]);
  expect(await np.arange(3).round({ decimals: 1 }).toArray()).toEqual([0, 1, 2]);
  expect(() => np.arange(3).round({ decimals: -1 })).toThrow("real floats");
});

test("scatterAdd keeps subnormal numbers", async () => {
  const tiny = 2 ** -140;
  const x = np.asarray([0, tiny, 2 ** -126], { dtype: "f32" });
  const values = np.asarray([tiny, tiny, 0, -(2 ** -127)], { dtype: "f32" });
  expect(await x.scatterAdd([0, 0, 1, 2], values).toArray()).toEqual([2 * tiny, tiny, 2 ** -127]);
});

test.for(["f32", "c64"])("scatterAdd loses none of many tiny numbers for one place, in %s", async (dtype) => {
  const [count, tiny] = [5000, 2 ** -149];
  const places = np.arange(count).remainder(2);
  const sums = np.zeros(2, { dtype }).scatterAdd(places, np.full(count, tiny, { dtype }));
  expect(await sums.real().toArray()).toEqual([2500 * tiny, 2500 * tiny]);
});

test("uniform refuses a range that its type cannot hold", () => {
  const generator = np.random.generator(1);
  expect(() => generator.uniform(-1e308, 1e308, 2)).toThrow("high - low");
  expect(() => generator.uniform(-3e38, 3e38, 2, { dtype: "f32" })).toThrow("high - low");
});

test("convolve gives NumPy's three lengths, whichever is longer", async () => {
  const [a, v] = [np.asarray([1, 2, 3, 4, 5]), np.asarray([1, 10])];
  expect(await a.convolve(v).toArray()).toEqual([1, 12, 23, 34, 45, 50]);
  expect(await v.convolve(a, { mode: "same" }).toArray()).toEqual([1, 12, 23, 34, 45]);
  expect(await a.convolve(v, { mode: "valid" }).toArray()).toEqual([12, 23, 34, 45]);
});

test("the nan reductions pass over NaN", async () => {
  const x = np.asarray([
    [1, nan, 5],
    [nan, nan, nan],
  ]);
  const wanted = {
    nansum: [6, 0],
    nanprod: [5, 1],
    nanmax: [5, nan],
    nanmin: [1, nan],
    nanmean: [3, nan],
    nanvar: [4, nan],
    nanstd: [2, nan],
  };
  for (const [name, values] of Object.entries(wanted))
    expect(await x[name]({ axis: 1 }).toArray(), name).toEqual(values);
  expect([await x.nanargmax().item(), await x.nanargmin().item()]).toEqual([2, 0]);
  await expect(x.nanargmax({ axis: 1 }).read()).rejects.toThrow(
    "nanargmax: all the elements of a slice are NaN.",
  );
});

test("closeness is NumPy's, and resolves to a boolean", async () => {
  const a = np.asarray([1, 1, Infinity, 0, nan]);
  const b = np.asarray([1 + 1e-6, 1.001, Infinity, Infinity, nan]);
  expect(await a.isclose(b).toArray()).toEqual([true, false, true, false, false]);
  expect([await a.allclose(a), await a.allclose(a, { equalNan: true })]).toEqual([false, true]);
  expect([await np.ones(2).arrayEqual(np.ones([1, 2])), await np.ones(2).arrayEqual(np.ones(2))]).toEqual([
    false,
    true,
  ]);
});

test.each(["u8", "i16", "i64", "f16", "f64", "c64"])(
  "scatterAdd of %s counts every repeat, and leaves its input",
  async (dtype) => {
    const x = np.ones([3, 2], { dtype });
    const added = x.scatterAdd(np.arange(100).remainder(2).mul(-1), np.asarray([1n, 2n]));
    expect(await added.real().toArray()).toEqual([
      [51, 101],
      [1, 1],
      [51, 101],
    ]);
    expect(await x.real().sum().item()).toBe(6);
  },
);

test("an array prints its type, shape and values", () => {
  expect(inspect(np.asarray(Float32Array.of(0.1, -0, nan)))).toBe("NDArray<f32> [3] [0.1,  -0, NaN]");
  expect(`${np.asarray(np.complex(1, -2))}`).toBe("NDArray<c128> [] 1-2i");
  expect(inspect(np.arange(8).reshape([2, 2, 2]))).toBe(
    "NDArray<i64> [2, 2, 2]\n[[[0, 1],\n  [2, 3]],\n\n [[4, 5],\n  [6, 7]]]",
  );
});

test("a large array prints its corners, and only those are worked out", () => {
  expect(inspect(np.arange(2 ** 40))).toBe(
    `NDArray<i64> [${2 ** 40}] [${"0".padStart(13)}, ${"1".padStart(13)}, ${"2".padStart(13)}, ..., ${2 ** 40 - 3}, ${2 ** 40 - 2},\n ${2 ** 40 - 1}]`,
  );
});

test("printing a failed or closed array says so", () => {
  const x = np.ones(2).take(np.asarray([5n]));
  expect(inspect(x)).toMatch(/^NDArray<f64> \[1\] cannot be read: .*index 5 is out of range/);
  x.close();
  expect(inspect(x)).toBe("NDArray<f64> [1] closed");
});

test("an array used as a number names the methods", () => {
  const x = np.ones(1);
  expect(() => x + x).toThrow(/a\.add\(b\)/);
  expect(() => x > 0).toThrow(/a\.gt\(b\)/);
});

test("the least 16-bit integer is its own negative, for whatever is fused after it", async () => {
  const least = np.asarray(new Int16Array(4096).fill(-32768));
  const middle = np.asarray(new Uint16Array(4096).fill(32768));
  const negatives = [
    least.negative(),
    least.abs(),
    least.floorDivide(-1),
    least.astype("i32").negative().astype("i16"),
    middle.negative().astype("i16"),
  ];
  for (const x of negatives) expect(new Set(await x.sign().read())).toEqual(new Set([-1]));
  expect(new Set(await middle.negative().eq(middle).read())).toEqual(new Set([1]));
});

test("toArray checks the number of axes that its type promises", async () => {
  const x = np.arange(4).reshape([1, 4]);
  expect(await x.toArray({ ndim: 2 })).toEqual([[0, 1, 2, 3]]);
  expect(x.get(0).toArraySync({ ndim: 1 })).toEqual([0, 1, 2, 3]);
  await expect(x.toArray({ ndim: 1 })).rejects.toThrow("toArray: ndim is 1, but the array has the shape");
  expect(() => x.toArraySync({ ndim: 3 })).toThrow(RangeError);
});

test("JSON.stringify says how to get an array's values", () => {
  expect(() => JSON.stringify({ x: np.ones(2) })).toThrow("await a.toArray()");
});
