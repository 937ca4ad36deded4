// Complex matrices on the host, as lists of rows of [re, im], to check results against.
import { describeWith, gpu } from "@cuda-node/testing";
import { describe, expect } from "vitest";
import * as np from "../../src/index.ts";

export const TYPES = ["f32", "f64", "c64", "c128"];

/** A stored array of numbers from -1 to 1. */
export function noise(shape, dtype = "f64", seed = 1) {
  const isComplex = dtype[0] === "c";
  let state = seed * 7919;
  const next = () => {
    state = (state * 48271 + 11) % 2147483647;
    return state / 2 ** 30 - 1;
  };
  const values = Array.from({ length: shape.reduce((a, b) => a * b, 1) }, () =>
    isComplex ? np.complex(next(), next()) : next(),
  );
  return np.asarray(values, { dtype }).reshape(shape);
}

/** The elements in C's order. */
export async function pairs(x) {
  const flat = await x.read();
  return Array.from({ length: x.size }, (_, i) =>
    x.dtype[0] === "c" ? [flat[2 * i], flat[2 * i + 1]] : [Number(flat[i]), 0],
  );
}

function chunks(list, count) {
  const size = list.length / count;
  return Array.from({ length: count }, (_, i) => list.slice(i * size, (i + 1) * size));
}

/** Each matrix of a stack. */
export async function matrices(x) {
  const [m, n] = x.shape.slice(-2);
  return chunks(await pairs(x), x.size / m / n).map((all) => chunks(all, m));
}

export function times(...factors) {
  return factors.reduce((a, b) =>
    a.map((row) =>
      b[0].map((_, j) => {
        let [re, im] = [0, 0];
        for (let k = 0; k < row.length; k++) {
          re += row[k][0] * b[k][j][0] - row[k][1] * b[k][j][1];
          im += row[k][0] * b[k][j][1] + row[k][1] * b[k][j][0];
        }
        return [re, im];
      }),
    ),
  );
}

export const adjoint = (a) => a[0].map((_, j) => a.map((row) => [row[j][0], -row[j][1]]));

export function diagonalOf(values, m = values.length, n = m) {
  return Array.from({ length: m }, (_, i) =>
    Array.from({ length: n }, (_, j) => (i === j ? values[i] : [0, 0])),
  );
}

export const identity = (n) => diagonalOf(Array(n).fill([1, 0]));

/** The two may differ by so many of the type's `eps`, relative to the largest expected number. */
export function expectNear(actual, expected, dtype, steps) {
  const [a, b] = [actual.flat(3), expected.flat(3)];
  expect(a.length).toBe(b.length);
  const largest = b.reduce((most, x) => Math.max(most, Math.abs(x)), Number.MIN_VALUE);
  const error = a.reduce((most, x, i) => Math.max(most, Math.abs(x - b[i])), 0);
  expect(error / largest / np.finfo(dtype).eps).toBeLessThan(steps);
}

/**
 * Runs the same tests on each way of working. `size` is a side of the matrices, and `stack` their outer shape.
 * The emulator has only the first, and tries fewer types.
 */
export function describeEachWay(title, body) {
  describe(`${title}, of small matrices`, () => body({ size: 7, stack: [2], types: ["f32", "c128"] }));
  for (const [way, size, stack] of [
    ["of the largest small matrices", 61, []],
    ["in a library", 131, []],
    ["of a stack in a library", 131, [2]],
    ["of a long stack", 125, [2, 3]],
  ])
    describeWith(gpu, `${title}, ${way}`, () => body({ size, stack, types: TYPES }));
}
