// Keeps the numbers in a factoring away from the ends of their type's range. cuSOLVER and cuBLAS multiply by a pivot's
// reciprocal, which a tiny one lacks, and any elimination overflows on the largest numbers. A power of two rounds nothing.
import { defineFunction, type NumberType, TYPES } from "@cuda-node/kernels/internal";
import type { NDArray } from "../../array/ndarray.ts";
import { apply, type Operand } from "../../array/operands.ts";
import { ALGEBRA, safeExponents } from "../../primitives/matrices/algebra.ts";
import type { Scaling } from "../../primitives/matrices/elimination.ts";
import { counting } from "../creation.ts";
import { add, negative, real, subtract } from "../elementwise.ts";
import { launch } from "../reading.ts";
import { max } from "../reductions.ts";
import { diagonal, expandDims } from "../views.ts";

const { i32 } = TYPES;

function call(name: string, result: NumberType, types: NumberType[], operands: Operand[]): NDArray {
  const code = `cn_${name}(${types.map((_, at) => `$${at}`).join(", ")})`;
  const fn = defineFunction(name, result, code, { cost: 4, library: ALGEBRA });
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
export function excess(given: NDArray, least: number, most: number): NDArray {
  return inIntegers("excess", given, least, most);
}

/** The same for the largest along an axis, which is kept. */
export function excessAlong(axis: number, given: NDArray, least: number, most: number): NDArray {
  const shifts = excess(max(given, { axis, keepdims: true }), least, most);
  launch(shifts);
  return shifts;
}

function inIntegers(name: string, ...operands: Operand[]): NDArray {
  return call(
    name,
    i32,
    operands.map(() => i32),
    operands,
  );
}

/** For each row of a positive definite matrix, half of the shift that makes it large enough. */
export function rootShifts(a: NDArray): NDArray {
  return expandDims(
    inIntegers("root_shift", exponents(real(diagonal(a))), safeExponents(a.elementType).least),
    -1,
  );
}

/**
 * The reflections in cuSOLVER's `eigh`, which its `svd` uses too, go wrong on a column whose squares are subnormal. So
 * each element off the diagonal that is not zero gets a fixed noise, far below the rounding of a largest element near 1,
 * and `steps` of its own rounding. Without those, equal elements cancel again and again, down to that size.
 */
export function dithered(a: NDArray, steps: 0 | 1): NDArray {
  const [m, n] = a.shape.slice(-2);
  const operands = [a, counting(a.engine, [m, 1]), counting(a.engine, [n]), steps];
  return call("dither", a.elementType, [a.elementType, i32, i32, i32], operands);
}

/** The shifts are 0 for ordinary numbers. `rows` is a column, and `columns` a row. */
export function balanced(a: NDArray): Scaling<NDArray> & { scaled: NDArray } {
  const { least, most } = safeExponents(a.elementType);
  const tops = max(exponents(a), { axis: -1, keepdims: true });
  launch(tops);
  const top = max(tops, { axis: -2, keepdims: true });
  const level = inIntegers("level", top, least, most);
  const rows = inIntegers("row_shift", tops, top, level, most);
  launch(rows, level);
  const columns = excessAlong(-2, subtract(exponents(a), rows), least, most);
  return { scaled: shifted(a, negative(add(rows, columns))), rows, columns, tops, level };
}

/** Solves a system, given what solves the one with the scaled matrix. */
export function solveScaled(
  b: NDArray,
  { rows, columns, tops, level }: Scaling<NDArray>,
  solver: (b: NDArray) => NDArray,
): NDArray {
  const { least, limit } = safeExponents(b.elementType);
  const unknowns = max(subtract(exponents(b), tops), { axis: -2, keepdims: true });
  const sides = inIntegers("side_shift", unknowns, level, least, limit);
  launch(sides);
  using right = shifted(b, negative(add(rows, sides)));
  using x = solver(right);
  return shifted(x, subtract(sides, columns.mT));
}
