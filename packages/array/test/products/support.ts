import { expect } from "vitest";
import { flat, indicesOf, placeOf } from "../support.ts";

/** Einstein's summation with explicit subscripts, term by term on the host. */
export async function slowEinsum(subscripts, ...arrays) {
  const [left, output] = subscripts.split("->");
  const terms = left.split(",").map((term) => [...term]);
  const sizes = {};
  terms.forEach((term, i) => {
    for (const [axis, label] of term.entries())
      if ((sizes[label] ?? 1) === 1) sizes[label] = arrays[i].shape[axis];
  });
  const labels = Object.keys(sizes);
  const values = await Promise.all(arrays.map(flat));
  const shape = [...output].map((label) => sizes[label]);
  const sums = new Array(shape.reduce((a, b) => a * b, 1)).fill(0);
  for (const index of indicesOf(Object.values(sizes))) {
    const at = (term, extents) =>
      placeOf(
        term.map((label, axis) => index[labels.indexOf(label)] % extents[axis]),
        extents,
      );
    sums[at([...output], shape)] += terms.reduce(
      (all, term, i) => all * values[i][at(term, arrays[i].shape)],
      1,
    );
  }
  return { shape, values: sums };
}

/** `a @ b` on the host, for arrays of at least two axes. */
export async function slowMatmul(a, b) {
  const [[m, k], n] = [a.shape.slice(-2), b.shape.at(-1)];
  const ndim = Math.max(a.ndim, b.ndim) - 2;
  const stacks = [a, b].map(({ shape }) => [
    ...Array(ndim + 2 - shape.length).fill(1),
    ...shape.slice(0, -2),
  ]);
  const stack = stacks[0].map((size, axis) => (size === 1 ? stacks[1][axis] : size));
  const [x, y] = await Promise.all([a, b].map(flat));
  const values = [];
  for (const index of indicesOf(stack)) {
    const [ofA, ofB] = stacks.map((own) =>
      placeOf(
        index.map((i, axis) => i % own[axis]),
        own,
      ),
    );
    for (let i = 0; i < m; i++) {
      for (let j = 0; j < n; j++) {
        let sum = 0;
        for (let p = 0; p < k; p++) sum += x[(ofA * m + i) * k + p] * y[(ofB * k + p) * n + j];
        values.push(sum);
      }
    }
  }
  return { shape: [...stack, m, n], values };
}

export async function expectValues(x, { shape, values }) {
  expect(x.shape).toEqual(shape);
  const got = await flat(x);
  const place = got.findIndex((value, i) => value !== values[i]);
  expect(got[place], `element ${place}`).toBe(values[place]);
}
