// The expected values are NumPy's.
import { expect, test } from "vitest";
import * as np from "../../src/index.ts";

const { linalg } = np;
const square = () => np.arange(-4, 5).reshape([3, 3]);

test.each([
  [undefined, Math.sqrt(26)],
  [1, 8],
  [0, 3],
  [3, 92 ** (1 / 3)],
  [-1, 0],
  [Infinity, 4],
  [-Infinity, 0],
])("the vector norm of order %s", async (ord, expected) => {
  expect(await linalg.vectorNorm(np.asarray([3, -4, 0, 1]), { ord }).item()).toBeCloseTo(expected, 13);
});

test.each([
  ["fro", Math.sqrt(60)],
  ["nuc", Math.sqrt(54) + Math.sqrt(6)],
  [1, 7],
  [-1, 6],
  [2, Math.sqrt(54)],
  [-2, 0],
  [Infinity, 9],
  [-Infinity, 2],
])("the matrix norm of order %s", async (ord, expected) => {
  expect(await linalg.matrixNorm(square(), { ord }).item()).toBeCloseTo(expected, 13);
});

test("norm goes by the number of axes", async () => {
  expect(await linalg.norm(square(), { ord: 1 }).item()).toBe(7);
  expect(await linalg.norm(square(), { ord: 1, axis: [1, 0], keepdims: true }).toArray()).toEqual([[9]]);
  expect(await linalg.norm(square(), { ord: 1, axis: 1 }).toArray()).toEqual([9, 2, 9]);
  expect(await linalg.norm(np.full([2, 2, 4], np.complex(3, 4))).item()).toBe(20);
  expect(() => linalg.norm(np.ones([1, 1, 1]), { ord: 2 })).toThrow(
    "linalg.norm: an ord needs one axis or two",
  );
  expect(() => linalg.matrixNorm(square(), { ord: 3 })).toThrow("linalg.matrixNorm: ord needs");
});

test("the squares of halves do not overflow, and nothing has the length 0", async () => {
  const length = linalg.vectorNorm(np.asarray([3000, 4000], { dtype: "f16" }));
  expect([length.dtype, await length.item()]).toEqual(["f16", 5000]);
  expect(await linalg.vectorNorm(np.zeros(0), { ord: Infinity }).item()).toBe(0);
});

test("cross, outer and trace keep integers exact", async () => {
  const [a, b] = [
    np.asarray(
      [
        [1, 2, 3],
        [4, 5, 6],
      ],
      { dtype: "i8" },
    ),
    np.asarray([4, 5, 7], { dtype: "i16" }),
  ];
  expect(await linalg.cross(a, b).read()).toEqual(Int16Array.of(-1, 5, -3, 5, -4, 0));
  expect(await linalg.cross(a.T, b.expandDims(1), { axis: -2 }).toArray()).toEqual([
    [-1, 5],
    [5, -4],
    [-3, 0],
  ]);
  expect(await linalg.outer(a.get(":", 0), b).toArray()).toEqual([
    [4, 5, 7],
    [16, 20, 28],
  ]);
  expect(await linalg.trace(a, { offset: 1 }).read()).toEqual(BigInt64Array.of(8n));
  expect(() => linalg.cross(a.T, b)).toThrow("linalg.cross needs 3 elements along axis -1");
});

test("matrixPower takes any integer", async () => {
  const step = np.asarray(
    [
      [1, 1],
      [1, 0],
    ],
    { dtype: "i32" },
  );
  expect(await linalg.matrixPower(step, 11).read()).toEqual(Int32Array.of(144, 89, 89, 55));
  expect(await linalg.matrixPower(step, 0).read()).toEqual(Int32Array.of(1, 0, 0, 1));
  expect(await linalg.matrixPower(step, -2).toArray()).toEqual([
    [1, -1],
    [-1, 2],
  ]);
  expect(() => linalg.matrixPower(step, 0.5)).toThrow("linalg.matrixPower: n needs an integer");
});

test("the power 0 of a stack of booleans can be written", async () => {
  const x = np.linalg.matrixPower(np.ones([2, 1, 1], { dtype: "bool" }), 0);
  x.set(0, false);
  expect(await x.toArray()).toEqual([[[false]], [[true]]]);
});

test("lstsq refuses a negative rtol, which would divide by a singular value of 0", () => {
  expect(() => np.linalg.lstsq(np.ones([2, 2]), np.ones(2), { rtol: -1 })).toThrow("rtol needs 0 or more");
});
