// Keeps the numbers in a factoring away from the ends of their type's range. cuSOLVER and cuBLAS multiply by a pivot's
// reciprocal, which a tiny one lacks, and any elimination overflows on the largest numbers. A power of two rounds nothing.
import { defineFunction, type NumberType, type ScalarFunction, TYPES } from "@cuda-node/kernels/internal";
import type { NDArray } from "../../array/ndarray.ts";
import { apply, type Operand } from "../../array/operands.ts";
import { ALGEBRA, safeExponents } from "../../primitives/matrices/algebra.ts";
import { add, maximum, negative, subtract } from "../elementwise.ts";
import { launch } from "../reading.ts";
import { max } from "../reductions.ts";

const { i32 } = TYPES;
const functions = new Map<string, ScalarFunction>();

function call(name: string, result: NumberType, types: NumberType[], operands: Operand[]): NDArray {
  const key = `${name} ${result.name}`;
  const code = `cn_${name}(${types.map((_, at) => `$${at}`).join(", ")})`;
  const fn = functions.get(key) ?? defineFunction(name, result, code, { cost: 4, library: ALGEBRA });
  functions.set(key, fn);
  return apply("linalg", fn, types, operands);
}

/** Those of zero, NaN and the infinities are far below all others. */
export function exponents(x: NDArray): NDArray {
  return call("exponent", i32, [x.elementType], [x]);
}

/** `x` times 2 to these powers. */
export function shifted(x: NDArray, by: NDArray): NDArray {
  return call("shift", x.elementType, [x.elementType, i32], [x, by]);
}

/** What to take off an exponent: all of it if it is below `least`, and otherwise what is above `most`. */
export function excess(given: NDArray, least: number, most: Operand): NDArray {
  return call("excess", i32, [i32, i32, i32], [given, least, most]);
}

/** The same for the largest along an axis, which is kept. */
export function excessAlong(axis: number, given: NDArray, least: number, most: Operand): NDArray {
  const shifts = excess(max(given, { axis, keepdims: true }), least, most);
  launch(shifts);
  return shifts;
}

/** A matrix is its scaled form, shifted by an exponent for each row and one for each column. */
export interface Scaling {
  readonly rows: NDArray;
  readonly columns: NDArray;
  /** The largest exponent in each row, before the shifts. */
  readonly tops: NDArray;
}

/** The shifts are 0 for ordinary numbers. */
export function balanced(a: NDArray): Scaling & { scaled: NDArray } {
  const { least, most } = safeExponents(a.elementType);
  const tops = max(exponents(a), { axis: -1, keepdims: true });
  launch(tops);
  const rows = (): NDArray => excess(tops, least, most);
  const columns = excessAlong(-2, subtract(exponents(a), rows()), least, most);
  return { scaled: shifted(a, negative(add(rows(), columns))), rows: rows(), columns, tops };
}

/** Solves a system, given what solves the one with the scaled matrix. */
export function solveScaled(
  b: NDArray,
  { rows, columns, tops }: Scaling,
  solver: (b: NDArray) => NDArray,
): NDArray {
  const { least, limit } = safeExponents(b.elementType);
  // The unknowns are about as large as `b` over its rows, and get multiplied by the largest row.
  const room = subtract(limit, maximum(max(subtract(tops, rows), { axis: -2, keepdims: true }), 0));
  const sides = excessAlong(-2, subtract(exponents(b), tops), least, room);
  using right = shifted(b, negative(add(rows, sides)));
  using x = solver(right);
  return shifted(x, subtract(sides, columns.mT));
}
