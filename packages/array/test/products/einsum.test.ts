import { expect, test } from "vitest";
import * as np from "../../src/index.ts";
import { flat, sample } from "../support.ts";
import { expectValues, slowEinsum } from "./support.ts";

const arraysOf = (shapes) => shapes.map((shape, seed) => sample(shape, "f64", seed).x);

test.each([
  [
    "ij,jk",
    "ij,jk->ik",
    [
      [2, 3],
      [3, 4],
    ],
  ],
  ["ba", "ba->ab", [[2, 3]]],
  ["aB", "aB->Ba", [[2, 3]]],
  ["ii", "ii->", [[3, 3]]],
  ["iji -> ji", "iji->ji", [[3, 2, 3]]],
  [
    "ij,kl->li",
    "ij,kl->li",
    [
      [2, 3],
      [4, 5],
    ],
  ],
  [
    "...ij,...jk",
    "stij,tjk->stik",
    [
      [2, 1, 3, 4],
      [3, 4, 2],
    ],
  ],
  ["i...,i->...", "ist,i->st", [[2, 3, 4], [2]]],
  [
    "ij,ij->i",
    "ij,ij->i",
    [
      [2, 1],
      [2, 5],
    ],
  ],
  [",i", ",i->i", [[], [3]]],
  [
    "bqhd,bkhd->bhqk",
    "bqhd,bkhd->bhqk",
    [
      [2, 3, 2, 4],
      [2, 5, 2, 4],
    ],
  ],
  [
    "acb,bdc->da",
    "acb,bdc->da",
    [
      [2, 3, 4],
      [4, 5, 3],
    ],
  ],
  ["ij,kl,jk,j->il", "ij,kl,jk,j->il", [[2, 3], [4, 5], [3, 4], [3]]],
  [
    "ij,jk->ik",
    "ij,jk->ik",
    [
      [2, 0],
      [0, 3],
    ],
  ],
])("%s", async (subscripts, explicit, shapes) => {
  const arrays = arraysOf(shapes);
  await expectValues(np.einsum(subscripts, ...arrays), await slowEinsum(explicit, ...arrays));
});

test("a chain is multiplied in the order that keeps it small", async () => {
  const [column, row] = [np.ones([100_000, 2]), np.ones([2, 100_000])];
  const chain = np.einsum("ij,jk,kl->il", column, row, column, { precision: "full" });
  expect(Math.max(...np.explain(chain).kernels.map(({ elements }) => elements))).toBe(400_000);
});

test("a diagonal is a view, as in NumPy", async () => {
  const x = np.zeros([2, 2]);
  np.einsum("ii->i", x).set(7);
  expect(await flat(x)).toEqual([7, 0, 0, 7]);
});

test("a sum over an axis of size 1 is no view", async () => {
  const x = np.asarray([[1, 2]]);
  const sums = np.einsum("ij->j", x);
  x.set(0, 0, 9);
  expect(await flat(sums)).toEqual([1, 2]);
});

test("halves do not overflow between the steps", async () => {
  const [large, small] = [2 ** 15, 2 ** -10].map((value) => np.full(2, value, { dtype: "f16" }));
  const results = [np.einsum("i,j->", large, small), np.einsum("i,i,i,i->", large, large, small, small)];
  expect(results.map(({ dtype }) => dtype)).toEqual(["f16", "f16"]);
  expect(await flat(np.stack(results))).toEqual([128, 2048]);
});

test("an axis is summed in the type of the result", async () => {
  const [bytes, scale] = [np.full(3, 100, { dtype: "i8" }), np.ones([], { dtype: "i32" })];
  expect(await np.einsum("i,->", bytes, scale).read()).toEqual(Int32Array.of(300));
});

test.each([
  [
    "ij,jk",
    [
      [2, 3],
      [4, 2],
    ],
    "j has the sizes 3 and 4",
  ],
  ["ii", [[1, 3]], "i has the sizes 1 and 3"],
  ["ij", [[2]], '"ij" does not fit the shape [2]'],
  ["i,j", [[2]], "terms for 2 arrays, but 1 were given"],
  ["i->j", [[2]], "no input has the result's j"],
  ["i->ii", [[2]], "the result has i twice"],
  ["...i->i", [[2, 2]], 'the result needs "..." too'],
  ["i1", [[2, 2]], '"i1" is not letters'],
])("refuses %s", (subscripts, shapes, message) => {
  expect(() => np.einsum(subscripts, ...arraysOf(shapes))).toThrow(message);
});
