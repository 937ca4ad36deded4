import { misuse } from "@cuda-node/core/extend";
import { defineFunction, type ScalarFunction, TYPES } from "@cuda-node/kernels/internal";
import { type Divided, type DType, divided, isExact, promote } from "../../array/dtypes.ts";
import { checkSameDevice, NDArray } from "../../array/ndarray.ts";
import { apply, cast } from "../../array/operands.ts";
import { complex } from "../../array/scalars.ts";
import { countTo } from "../../array/shapes.ts";
import { asarray } from "../asarray.ts";
import { filled } from "../creation.ts";
import { equal, isnan, where } from "../elementwise.ts";
import { type Along, alongOf, countNonzero, type ReduceOptions } from "../reductions.ts";
import { reshape, sliceAlong } from "../views.ts";
import { checkOrdered } from "./rows.ts";
import { pick, sortRows } from "./sort.ts";

/** What a quantile is when it falls between two elements. */
export type QuantileMethod = "linear" | "midpoint" | "lower" | "higher" | "nearest";

/** Options of {@link quantile}. */
export interface QuantileOptions<M extends QuantileMethod> extends ReduceOptions {
  /** The default is `"linear"`. */
  readonly method?: M;
}

/** Fractions from 0 to 1. */
export type Fractions = number | readonly number[] | Float32Array | Float64Array | NDArray;

/** The type of a quantile of `T`. */
export type QuantileOf<T extends DType, M extends QuantileMethod> = M extends "linear" | "midpoint"
  ? Divided<T>
  : T;

/** How each method rounds a place, unless it uses the elements on both sides. */
const ROUNDINGS: Readonly<Record<QuantileMethod, string | undefined>> = {
  linear: undefined,
  midpoint: undefined,
  lower: "floor",
  higher: "ceil",
  nearest: "rint",
};

const PARTS = {
  cn_place: `
__device__ inline double cn_place(double fraction, long long count) { return fraction * max(count - 1, 0ll); }`,

  cn_checked_fraction: `
__device__ inline double cn_checked_fraction(double fraction, cn_fault fault) {
  if (fraction >= 0 && fraction <= 1) return fraction;
  fault.raise(0, 0);
  return 0;
}`,

  // It measures from the nearer end, as NumPy does, unless the distance is infinite.
  cn_between: `
__device__ inline double cn_between(double low, double high, double place) {
  const double share = place - floor(place), distance = high - low;
  if (low == high) return low;
  if (!isfinite(distance)) return low * (1 - share) + high * share;
  return share < 0.5 ? low + distance * share : high - distance * (1 - share);
}`,

  cn_halfway: `
__device__ inline double cn_halfway(double a, double b) { return isfinite(a + b) ? (a + b) / 2 : a / 2 + b / 2; }
__device__ inline cn_complex<double> cn_halfway(cn_complex<double> a, cn_complex<double> b) {
  return {cn_halfway(a.re, b.re), cn_halfway(a.im, b.im)};
}`,
};

function scalarFunction(result: DType, code: string, fault?: string): ScalarFunction {
  return defineFunction("quantile", TYPES[result], code, { cost: 6, library: PARTS, fault });
}

function checkFractions(subject: string, x: NDArray, q: unknown): number | NDArray {
  const wanted = "fractions from 0 to 1";
  if (q instanceof NDArray) {
    checkSameDevice(subject, x.engine, q);
    const check = scalarFunction("f64", "cn_checked_fraction($0, $fault)", `${subject}: q needs ${wanted}.`);
    return apply(subject, check, TYPES.f64, [cast(subject, q, TYPES.f64)]);
  }
  const isList = Array.isArray(q) || q instanceof Float32Array || q instanceof Float64Array;
  for (const each of isList ? q : [q]) {
    if (typeof each !== "number") throw misuse(`${subject}: q`, wanted, each);
    if (!(each >= 0 && each <= 1)) throw misuse(`${subject}: q`, wanted, each, RangeError);
  }
  return isList ? asarray(Float64Array.from(q), { device: x.device }) : (q as number);
}

/** The elements of each result, sorted along a last axis. */
function sortedRows(x: NDArray, { subject, axes, count, shape }: Along): NDArray {
  using ordered = x.permuted(subject, [...countTo(x.ndim).filter((axis) => !axes.includes(axis)), ...axes]);
  using rows = reshape(ordered, [...shape, count]);
  return sortRows(subject, rows);
}

function countNumbers(rows: NDArray): NDArray<"i64"> {
  using isNumber = equal(rows, rows);
  return countNonzero(isNumber, { axis: -1, keepdims: true });
}

function quantiles<T extends DType>(
  x: NDArray,
  q: number | NDArray,
  along: Along,
  method: QuantileMethod,
  skipsNaN: boolean,
): NDArray<T> {
  const { subject, count } = along;
  const { engine, elementType } = checkOrdered(subject, x);
  const rounding = ROUNDINGS[method];
  const type = rounding === undefined ? divided(elementType) : elementType;
  const front = typeof q === "number" ? [] : q.shape;
  const shape = [...front, ...along.shape];
  if (count === 0 && isExact(type)) throw new RangeError(`${subject}: there are no elements to choose from.`);
  const nothing = type.kind === "complex" ? complex(Number.NaN, Number.NaN) : Number.NaN;
  if (x.size === 0) return filled(subject, engine, shape, isExact(type) ? 0 : nothing, type);

  using sorted = sortedRows(x, along);
  const mayHaveNaN = !isExact(elementType);
  using counts =
    skipsNaN && mayHaveNaN ? countNumbers(sorted) : filled(subject, engine, [], count, TYPES.i64);
  const fractions = typeof q === "number" ? q : reshape(q, [...front, ...sorted.shape.map(() => 1)]);
  const placeTypes = [TYPES.f64, TYPES.i64];
  const elementAt = (rounding: string): NDArray => {
    const index = scalarFunction("i64", `(long long)${rounding}(cn_place($0, $1))`);
    using indices = apply<"i64">(subject, index, placeTypes, [fractions, counts]);
    return pick(subject, sorted, indices, [...shape, 1]);
  };
  const neighbour = (side: "floor" | "ceil"): NDArray => {
    if (typeof q !== "number" || counts.ndim > 0) return elementAt(side);
    // A place that is the same in every row needs only a view.
    const place = Math[side](q * (count - 1));
    return sliceAlong(subject, sorted, sorted.ndim - 1, place, place + 1);
  };
  const between = (): NDArray => {
    const wide = promote(type, TYPES.f64);
    const code = method === "linear" ? "cn_between($0, $1, cn_place($2, $3))" : "cn_halfway($0, $1)";
    using low = neighbour("floor");
    using high = neighbour("ceil");
    return apply(
      subject,
      scalarFunction(wide.name, code),
      [wide, wide, ...placeTypes],
      [low, high, fractions, counts],
    );
  };
  // Every step is closed, so that the sorted rows are freed as soon as the result has been stored.
  using found = rounding === undefined ? between() : elementAt(rounding);
  using result = cast<T>(subject, found, type);
  if (!mayHaveNaN || skipsNaN) return reshape(result, shape);
  using last = sliceAlong(subject, sorted, sorted.ndim - 1, count - 1, count);
  using hasNaN = isnan(last);
  using spread = where(hasNaN, last, result);
  return reshape(spread, shape) as NDArray<T>;
}

function quantileOf<T extends DType>(
  subject: string,
  x: NDArray,
  q: Fractions,
  options: QuantileOptions<QuantileMethod> | undefined,
): NDArray<T> {
  const along = alongOf(subject, x, options, ["axis", "keepdims", "method"]);
  const method = options?.method ?? "linear";
  if (typeof method !== "string" || !Object.hasOwn(ROUNDINGS, method))
    throw misuse(`${subject}: method`, '"linear", "midpoint", "lower", "higher" or "nearest"', method);
  if (x.elementType.kind === "complex")
    throw new TypeError(`${subject} does not take ${x.dtype}. Take real() or abs() first.`);
  return quantiles(x, checkFractions(subject, x, q), along, method, subject === "nanquantile");
}

/** The middle element, or the mean of the two, or NaN if there is one. Integers give `f64`. */
export function median<T extends DType>(x: NDArray<T>, options?: ReduceOptions): NDArray<Divided<T>> {
  return quantiles(x, 0.5, alongOf("median", x, options), "midpoint", false);
}

/** The median of the elements that are not NaN. */
export function nanmedian<T extends DType>(x: NDArray<T>, options?: ReduceOptions): NDArray<Divided<T>> {
  return quantiles(x, 0.5, alongOf("nanmedian", x, options), "midpoint", true);
}

/** The value below which the fraction `q` of the elements lie, or NaN if there is one. The axes of `q` come first in the result. */
export function quantile<T extends DType, M extends QuantileMethod = "linear">(
  x: NDArray<T>,
  q: Fractions,
  options?: QuantileOptions<M>,
): NDArray<QuantileOf<T, M>> {
  return quantileOf("quantile", x, q, options);
}

/** The quantiles of the elements that are not NaN. */
export function nanquantile<T extends DType, M extends QuantileMethod = "linear">(
  x: NDArray<T>,
  q: Fractions,
  options?: QuantileOptions<M>,
): NDArray<QuantileOf<T, M>> {
  return quantileOf("nanquantile", x, q, options);
}
