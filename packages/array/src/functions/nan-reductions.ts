// Reductions that pass over NaN.
import { defineFunction, TYPES } from "@cuda-node/kernels/internal";
import {
  accumulating,
  type Divided,
  type DType,
  divided,
  isExact,
  type RealOf,
  type Summed,
} from "../array/dtypes.ts";
import type { NDArray } from "../array/ndarray.ts";
import { apply, cast } from "../array/operands.ts";
import { Complex } from "../array/scalars.ts";
import { divide, greater, isnan, logicalNot, sqrt, subtract, where } from "./elementwise.ts";
import {
  type Along,
  type ArgOptions,
  alongOf,
  alongOne,
  correctionOf,
  keeping,
  type ReduceOptions,
  reduce,
  SUM,
  type SumOptions,
  squaredSize,
  total,
  VARIANCE,
  type VarianceOptions,
} from "./reductions.ts";

function withNanAs(x: NDArray, value: number | Complex): NDArray {
  return isExact(x.elementType) ? x : where(isnan(x), value, x);
}

/** How many of the elements along the axes are numbers. */
function countOf(x: NDArray, along: Along): NDArray {
  return reduce("sum", logicalNot(isnan(x)), TYPES.i64, along);
}

/** The sum, with NaN as 0. */
export function nansum<S extends DType, T extends DType = Summed<S>>(
  x: NDArray<S>,
  options?: SumOptions<T>,
): NDArray<T> {
  const along = alongOf("nansum", x, options, SUM);
  return total("sum", withNanAs(x, 0), along, options?.dtype);
}

/** The product, with NaN as 1. */
export function nanprod<S extends DType, T extends DType = Summed<S>>(
  x: NDArray<S>,
  options?: SumOptions<T>,
): NDArray<T> {
  const along = alongOf("nanprod", x, options, SUM);
  return total("prod", withNanAs(x, 1), along, options?.dtype);
}

/** The array with what can never win in place of NaN. */
function contenders(x: NDArray, highest: boolean): NDArray {
  const loser = highest ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
  return withNanAs(x, x.elementType.kind === "complex" ? new Complex(loser, loser) : loser);
}

function extreme<T extends DType>(name: "max" | "min", x: NDArray, along: Along): NDArray<T> {
  const found = reduce<T>(name, contenders(x, name === "max"), x.elementType, along);
  if (isExact(x.elementType)) return found;
  return where(reduce("prod", isnan(x), TYPES.bool, along), Number.NaN, found) as NDArray as NDArray<T>;
}

/** The greatest element that is not NaN, or NaN if there is none. */
export function nanmax<T extends DType>(x: NDArray<T>, options?: ReduceOptions): NDArray<T> {
  return extreme("max", x, alongOf("nanmax", x, options));
}

/** The least element that is not NaN, or NaN if there is none. */
export function nanmin<T extends DType>(x: NDArray<T>, options?: ReduceOptions): NDArray<T> {
  return extreme("min", x, alongOf("nanmin", x, options));
}

function placeOfExtreme(name: "argmax" | "argmin", x: NDArray, along: Along): NDArray<"i64"> {
  const { subject } = along;
  const check = defineFunction(subject, TYPES.i64, "$1 ? ($fault.raise(0, 0), 0ll) : $0", {
    fault: `${subject}: all the elements of a slice are NaN.`,
  });
  const place = reduce(name, contenders(x, name === "argmax"), x.elementType, along);
  return apply(subject, check, [TYPES.i64, TYPES.bool], [place, reduce("prod", isnan(x), TYPES.bool, along)]);
}

/** The index of the first greatest element, with NaN as the least. A slice of only NaN is an error. */
export function nanargmax(x: NDArray, options?: ArgOptions): NDArray<"i64"> {
  return placeOfExtreme("argmax", x, alongOne("nanargmax", x, options));
}

/** The index of the first least element, with NaN as the greatest. A slice of only NaN is an error. */
export function nanargmin(x: NDArray, options?: ArgOptions): NDArray<"i64"> {
  return placeOfExtreme("argmin", x, alongOne("nanargmin", x, options));
}

function wideMean(x: NDArray, along: Along): NDArray {
  const type = accumulating(divided(x.elementType));
  return divide(
    reduce("sum", withNanAs(x, 0), type, along),
    cast(along.subject, countOf(x, along), TYPES[type.real]),
  );
}

/** The mean of the elements that are not NaN. */
export function nanmean<T extends DType>(x: NDArray<T>, options?: ReduceOptions): NDArray<Divided<T>> {
  return cast("nanmean", wideMean(x, alongOf("nanmean", x, options)), divided(x.elementType));
}

function wideVariance(subject: string, x: NDArray, options: VarianceOptions | undefined): NDArray {
  const along = alongOf(subject, x, options, VARIANCE);
  const squares = where(isnan(x), 0, squaredSize(subtract(x, wideMean(x, keeping(along)))));
  const { elementType } = squares;
  const freedom = subtract(cast(subject, countOf(x, along), elementType), correctionOf(subject, options));
  return where(greater(freedom, 0), divide(reduce("sum", squares, elementType, along), freedom), Number.NaN);
}

/** The variance of the elements that are not NaN. */
export function nanvar<T extends DType>(
  x: NDArray<T>,
  options?: VarianceOptions,
): NDArray<RealOf<Divided<T>>> {
  return cast("nanvar", wideVariance("nanvar", x, options), TYPES[divided(x.elementType).real]);
}

/** The standard deviation of the elements that are not NaN. */
export function nanstd<T extends DType>(
  x: NDArray<T>,
  options?: VarianceOptions,
): NDArray<RealOf<Divided<T>>> {
  return cast("nanstd", sqrt(wideVariance("nanstd", x, options)), TYPES[divided(x.elementType).real]);
}
