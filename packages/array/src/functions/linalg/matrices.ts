// What the functions of stacks of matrices have in common: their checks, and their faults.
import { defineFunction, type NumberType, TYPES } from "@cuda-node/kernels/internal";
import { divided } from "../../array/dtypes.ts";
import { checkArray, type NDArray } from "../../array/ndarray.ts";
import { apply, cast } from "../../array/operands.ts";
import { formatShape } from "../../array/shapes.ts";
import { product } from "../../graph/view.ts";
import { counting, filled } from "../creation.ts";
import { conj, equal } from "../elementwise.ts";
import { broadcastTo, reshape } from "../views.ts";

/** The shape of a stack of matrices. */
export interface Stack {
  /** All but the last two axes. */
  readonly outer: readonly number[];
  readonly count: number;
  readonly m: number;
  readonly n: number;
}

export function stackOf({ shape }: NDArray): Stack {
  const outer = shape.slice(0, -2);
  return { outer, count: product(outer), m: shape[shape.length - 2], n: shape[shape.length - 1] };
}

export function checkMatrices(subject: string, x: NDArray): NDArray {
  if (checkArray(subject, x).ndim >= 2) return x;
  throw new RangeError(
    `${subject} needs a matrix or a stack of them, got the shape ${formatShape(x.shape)}.`,
  );
}

export function checkSquare(subject: string, x: NDArray): NDArray {
  const { m, n } = stackOf(checkMatrices(subject, x));
  if (m === n) return x;
  throw new RangeError(`${subject} needs square matrices, got the shape ${formatShape(x.shape)}.`);
}

/** The type in which matrices of this type are factored. */
export function factoring(subject: string, type: NumberType): NumberType {
  if (!type.isSmallFloat) return divided(type);
  throw new TypeError(`${subject} does not take ${type.name}. Use astype("f32") first.`);
}

export function factorable(subject: string, x: NDArray): NDArray {
  return cast(subject, x, factoring(subject, x.elementType));
}

export function adjoint(x: NDArray): NDArray {
  return (x.elementType.kind === "complex" ? conj(x) : x).mT;
}

export function zerosFor(
  subject: string,
  x: NDArray,
  shape: readonly number[],
  type = x.elementType,
): NDArray {
  return filled(subject, x.engine, shape, false, type);
}

/** For each matrix of `x`, one of this shape with ones on its diagonal. */
export function identitiesFor(subject: string, x: NDArray, rows: number, columns: number): NDArray {
  const row = broadcastTo(counting(x.engine, [rows, 1]), [...stackOf(x).outer, rows, 1]);
  return cast(subject, equal(row, counting(x.engine, [columns])), x.elementType);
}

/**
 * The same values, which reject their readers where `failed` is not zero. That has an element for each matrix,
 * and the first axes of `x`.
 */
export function guarded(subject: string, problem: string, failed: NDArray, x: NDArray): NDArray {
  const type = x.elementType;
  const fault = `${subject}: ${failed.ndim === 0 ? "the matrix" : "matrix {1} of the stack"} ${problem}.`;
  const guard = defineFunction("checked", type, "($1 ? $fault.raise($2, 0) : (void)0, $0)", { fault });
  const shape = x.shape.map((size, axis) => (axis < failed.ndim ? size : 1));
  const operands =
    failed.ndim === 0 ? [x, failed, 0] : [x, reshape(failed, shape), counting(x.engine, shape)];
  return apply(subject, guard, [type, TYPES.i32, TYPES.i64], operands);
}
