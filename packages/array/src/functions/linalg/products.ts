import { checkInteger, checkOptions } from "@cuda-node/core/extend";
import { checkCount } from "../../array/arguments.ts";
import type { Divided, DType, Promoted, Summed } from "../../array/dtypes.ts";
import { checkArray, type NDArray } from "../../array/ndarray.ts";
import { commonType, operate } from "../../array/operands.ts";
import { broadcastTwo, checkAxis, checkIntegers, formatShape } from "../../array/shapes.ts";
import { copy } from "../data-types.ts";
import { roll } from "../joining.ts";
import { matmul } from "../products/matmul.ts";
import { alongOf, total } from "../reductions.ts";
import { ascontiguousarray, diagonal, expandDims, moveaxis } from "../views.ts";
import { checkMatrices, checkSquare, identitiesFor, stackOf } from "./matrices.ts";
import { inverseOf } from "./solving.ts";

/** The cross products of the vectors of three elements along an axis, which is the last by default. */
export function cross<A extends DType, B extends DType>(
  a: NDArray<A>,
  b: NDArray<B>,
  options?: { readonly axis?: number },
): NDArray<Promoted<A, B>> {
  const subject = "linalg.cross";
  checkOptions(subject, options, ["axis"]);
  const axis = options?.axis ?? -1;
  const [u, v] = [a, b].map((x): NDArray => {
    if (x.shape[checkAxis(subject, axis, checkArray(subject, x).ndim)] === 3)
      return moveaxis<DType>(x, axis, -1);
    throw new RangeError(
      `${subject} needs 3 elements along axis ${axis}, got the shape ${formatShape(x.shape)}.`,
    );
  });
  broadcastTwo(subject, u.shape, v.shape);
  const type = commonType(subject, [u, v]);
  const term = (shift: number): NDArray =>
    operate("multiply", type, [roll(u, -shift, { axis: -1 }), roll(v, shift, { axis: -1 })], subject);
  const result = operate<Promoted<A, B>>("subtract", type, [term(1), term(2)], subject);
  return ascontiguousarray(moveaxis(result, -1, axis));
}

/** The matrix of the products of each element of one vector with each of another. */
export function outer<A extends DType, B extends DType>(
  a: NDArray<A>,
  b: NDArray<B>,
): NDArray<Promoted<A, B>> {
  const subject = "linalg.outer";
  checkCount(subject, arguments, 2);
  for (const x of [a, b])
    if (checkArray(subject, x).ndim !== 1)
      throw new RangeError(`${subject} needs arrays of one axis, got the shape ${formatShape(x.shape)}.`);
  return operate("multiply", commonType(subject, [a, b]), [expandDims(a, 1), b], subject);
}

/** Options of {@link trace}. */
export interface TraceOptions<T extends DType> {
  /** Which diagonal: 0 is the main one, and positive ones are above it. */
  readonly offset?: number;
  /** The type that the elements are given first, and that of the result. */
  readonly dtype?: T;
}

/** The sum of each matrix's diagonal. Narrow integers give 64-bit ones. */
export function trace<S extends DType, T extends DType = Summed<S>>(
  x: NDArray<S>,
  options?: TraceOptions<T>,
): NDArray<T> {
  const subject = "linalg.trace";
  checkOptions(subject, options, ["offset", "dtype"]);
  const [offset] = checkIntegers(`${subject}: offset`, [options?.offset ?? 0]);
  const values = diagonal(checkMatrices(subject, x), { offset });
  return total("sum", values, alongOf(subject, values, { axis: -1 }), options?.dtype ?? undefined);
}

/** The product of `n` of the matrix, or of its inverse if `n` is negative. Integers then give `f64`. */
export function matrixPower<T extends DType>(x: NDArray<T>, n: number): NDArray<T | Divided<T>> {
  const subject = "linalg.matrixPower";
  checkCount(subject, arguments, 2);
  const size = stackOf(checkSquare(subject, x)).n;
  checkInteger(`${subject}: n`, n, Number.MIN_SAFE_INTEGER);
  let power = n < 0 ? inverseOf(subject, x) : copy(x);
  let result: NDArray | undefined;
  for (let left = Math.abs(n); left > 0; left = Math.floor(left / 2)) {
    if (left % 2 === 1) result = result === undefined ? power : matmul(result, power);
    if (left > 1) power = matmul(power, power);
  }
  return (result ?? identitiesFor(subject, x, size, size)) as NDArray<T | Divided<T>>;
}
