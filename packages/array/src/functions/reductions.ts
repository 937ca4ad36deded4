import { checkBoolean, checkOptions, misuse } from "@cuda-node/core/extend";
import { type NumberType, TYPES } from "@cuda-node/kernels/internal";
import {
  accumulating,
  checkType,
  type Divided,
  type DType,
  divided,
  type Floating,
  floating,
  type RealOf,
  type Summed,
  summed,
} from "../array/dtypes.ts";
import { arrayOf, checkArray, type NDArray } from "../array/ndarray.ts";
import { cast, operate, operationOn } from "../array/operands.ts";
import { checkAxes, countTo } from "../array/shapes.ts";
import { createNode } from "../graph/node.ts";
import { type ReducerName, reducer } from "../graph/reducers.ts";
import { castNode } from "../record/nodes.ts";
import { filled } from "./creation.ts";
import {
  add,
  divide,
  exp,
  imag,
  isfinite,
  log,
  maximum,
  real,
  sqrt,
  square,
  subtract,
  where,
} from "./elementwise.ts";
import { type AxesOptions, reshape } from "./views.ts";

/** Options of a reduction. */
export interface ReduceOptions extends AxesOptions {
  /** Leaves each reduced axis in the result with the size 1, so that it broadcasts against the input. */
  readonly keepdims?: boolean;
}

/** Options of {@link sum} and {@link prod}. */
export interface SumOptions<T extends DType> extends ReduceOptions {
  /** The type that the elements are given first, and that of the result. */
  readonly dtype?: T;
}

/** Options of {@link argmax} and {@link argmin}. */
export interface ArgOptions extends ReduceOptions {
  /** The axis. By default the result is an index into the flattened array. */
  readonly axis?: number | null;
}

/** Options of {@link variance} and {@link std}. */
export interface VarianceOptions extends ReduceOptions {
  /** What to take from the count before dividing by it: 1 gives a sample's variance. The default is 0. */
  readonly correction?: number;
}

/** A reduction's checked arguments. */
export interface Along {
  readonly subject: string;
  readonly axes: readonly number[];
  /** How many elements go into each result. */
  readonly count: number;
  readonly shape: readonly number[];
  /** The shape with `keepdims`. */
  readonly keptShape: readonly number[];
}

const REDUCE = ["axis", "keepdims"];
export const SUM = [...REDUCE, "dtype"];
export const VARIANCE = [...REDUCE, "correction"];

export function alongOf(
  subject: string,
  x: NDArray,
  options: ReduceOptions | undefined,
  known = REDUCE,
): Along {
  const { extents: shape } = checkArray(subject, x);
  checkOptions(subject, options, known);
  const axes = checkAxes(subject, options?.axis, shape.length);
  if (axes.length > 1) axes.sort((a, b) => a - b);
  const keptShape = [...shape];
  let count = 1;
  for (let i = 0; i < axes.length; i++) {
    count *= shape[axes[i]];
    keptShape[axes[i]] = 1;
  }
  const keeps = options?.keepdims !== undefined && checkBoolean(`${subject}: keepdims`, options.keepdims);
  const rest = keeps ? keptShape : keptShape.filter((_, axis) => !axes.includes(axis));
  return { subject, axes, count, shape: rest, keptShape };
}

export function keeping(along: Along): Along {
  return { ...along, shape: along.keptShape };
}

/** The array with the reduced axes side by side, and how many elements follow them. */
export function gathered(
  x: NDArray,
  { subject, axes, count }: Pick<Along, "subject" | "axes" | "count">,
): { ordered: NDArray; inner: number } {
  if (count === 1) return { ordered: x, inner: 1 };
  const { extents } = x;
  let inner = 1;
  let axis = extents.length - 1;
  for (; axis >= 0 && (extents[axis] === 1 || !axes.includes(axis)); axis--) inner *= extents[axis];
  let together = 1;
  for (; axis >= 0 && (extents[axis] === 1 || axes.includes(axis)); axis--) together *= extents[axis];
  if (together === count) return { ordered: x, inner };
  const others = countTo(extents.length).filter((each) => !axes.includes(each));
  return { ordered: x.permuted(subject, [...others, ...axes]), inner: 1 };
}

/** Combines the elements, in a type, along the axes. */
export function reduce<T extends DType = DType>(
  name: ReducerName,
  x: NDArray,
  type: NumberType,
  along: Along,
): NDArray<T> {
  const { subject, count, shape } = along;
  const { engine } = x;
  operationOn(subject, "equal", x.elementType);
  const combining = reducer(name, type);
  const { result } = combining;
  if (count === 0 && name !== "sum" && name !== "prod")
    throw new RangeError(`${subject}: there are no elements to choose from.`);
  if (x.size === 0 || (count === 1 && name.startsWith("arg")))
    return filled(subject, engine, shape, name === "prod", result);
  if (count === 1) return arrayOf(engine, castNode(x.nodeFor(subject), type), shape);
  const { ordered, inner } = gathered(x, along);
  const detail = { reducer: combining, outer: x.size / count / inner, length: count, inner };
  const node = createNode(
    "reduce",
    result,
    x.size / count,
    [castNode(ordered.nodeFor(subject), type)],
    detail,
  );
  if (count >= 8) engine.watch(node);
  return arrayOf(engine, node, shape);
}

export function total<T extends DType>(
  name: "sum" | "prod",
  x: NDArray,
  along: Along,
  dtype: unknown,
): NDArray<T> {
  const { subject } = along;
  const type = dtype === undefined ? summed(x.elementType) : checkType(`${subject}: dtype`, dtype);
  const values = dtype === undefined ? x : cast(subject, x, type);
  return cast(subject, reduce(name, values, accumulating(type), along), type);
}

/** The sum. Narrow integers give 64-bit ones. */
export function sum<S extends DType, T extends DType = Summed<S>>(
  x: NDArray<S>,
  options?: SumOptions<T>,
): NDArray<T> {
  return total("sum", x, alongOf("sum", x, options, SUM), options?.dtype);
}

/** The product. Narrow integers give 64-bit ones. */
export function prod<S extends DType, T extends DType = Summed<S>>(
  x: NDArray<S>,
  options?: SumOptions<T>,
): NDArray<T> {
  return total("prod", x, alongOf("prod", x, options, SUM), options?.dtype);
}

/** The greatest element, or NaN if there is one. */
export function max<T extends DType>(x: NDArray<T>, options?: ReduceOptions): NDArray<T> {
  const along = alongOf("max", x, options);
  return reduce("max", x, x.elementType, along);
}

/** The least element, or NaN if there is one. */
export function min<T extends DType>(x: NDArray<T>, options?: ReduceOptions): NDArray<T> {
  const along = alongOf("min", x, options);
  return reduce("min", x, x.elementType, along);
}

export function alongOne(subject: string, x: NDArray, options: ArgOptions | undefined): Along {
  if (Array.isArray(options?.axis)) throw misuse(`${subject}: axis`, "an integer", options.axis);
  return alongOf(subject, x, options);
}

/** The index of the first greatest element, or of the first NaN. */
export function argmax(x: NDArray, options?: ArgOptions): NDArray<"i64"> {
  const along = alongOne("argmax", x, options);
  return reduce("argmax", x, x.elementType, along);
}

/** The index of the first least element, or of the first NaN. */
export function argmin(x: NDArray, options?: ArgOptions): NDArray<"i64"> {
  const along = alongOne("argmin", x, options);
  return reduce("argmin", x, x.elementType, along);
}

/** Whether every element is non-zero. */
export function all(x: NDArray, options?: ReduceOptions): NDArray<"bool"> {
  return reduce("prod", x, TYPES.bool, alongOf("all", x, options));
}

/** Whether some element is non-zero. */
export function any(x: NDArray, options?: ReduceOptions): NDArray<"bool"> {
  return reduce("sum", x, TYPES.bool, alongOf("any", x, options));
}

/** How many elements are non-zero. */
export function countNonzero(x: NDArray, options?: ReduceOptions): NDArray<"i64"> {
  const along = alongOf("countNonzero", x, options);
  return reduce("sum", cast("countNonzero", x, TYPES.bool), TYPES.i64, along);
}

/** The mean, before it is narrowed to a half. */
function wideMean(x: NDArray, along: Along): NDArray {
  return divide(reduce("sum", x, accumulating(divided(x.elementType)), along), along.count);
}

/** The mean. Integers give `f64`. */
export function mean<T extends DType>(x: NDArray<T>, options?: ReduceOptions): NDArray<Divided<T>> {
  return cast("mean", wideMean(x, alongOf("mean", x, options)), divided(x.elementType));
}

export function squaredSize(x: NDArray): NDArray {
  return x.elementType.kind === "complex" ? add(square(real(x)), square(imag(x))) : square(x);
}

export function correctionOf(subject: string, options: VarianceOptions | undefined): number {
  const correction = options?.correction ?? 0;
  if (typeof correction !== "number") throw misuse(`${subject}: correction`, "a number", correction);
  return correction;
}

/** Rows up to this long are read from memory once even with two passes. */
const LONG_ROW = 16384;
/** With up to this many elements, `f64` has the bits to spare for the difference below. */
const MOST_IN_ONE_PASS = 2 ** 26;

/** The sum of the squared distances from the mean. */
function squaredDeviations(x: NDArray, along: Along): NDArray {
  const { elementType, shape } = x;
  const { subject, axes, count } = along;
  if (
    elementType.kind !== "float" ||
    elementType.size === 8 ||
    count <= LONG_ROW ||
    count > MOST_IN_ONE_PASS
  ) {
    const squares = squaredSize(subtract(x, wideMean(x, keeping(along))));
    return reduce("sum", squares, squares.elementType, along);
  }
  // Measured from one of the elements, the sum of squares is at most `count` times the result, so little cancels.
  const first = x.viewAs(
    subject,
    shape.map((size, axis) => (axes.includes(axis) ? 1 : size)),
    x.strides,
  );
  const distances = operate("subtract", TYPES.f64, [x, first], subject);
  const [sum, squares] = [distances, square(distances)].map((each) => reduce("sum", each, TYPES.f64, along));
  return maximum(subtract(squares, divide(square(sum), count)), 0);
}

function wideVariance(subject: string, x: NDArray, options: VarianceOptions | undefined): NDArray {
  const along = alongOf(subject, x, options, VARIANCE);
  return divide(squaredDeviations(x, along), Math.max(along.count - correctionOf(subject, options), 0));
}

/** The variance. It is also exported as `var`, the standard's name. */
export function variance<T extends DType>(
  x: NDArray<T>,
  options?: VarianceOptions,
): NDArray<RealOf<Divided<T>>> {
  return cast("var", wideVariance("var", x, options), TYPES[divided(x.elementType).real]);
}

/** The standard deviation. */
export function std<T extends DType>(x: NDArray<T>, options?: VarianceOptions): NDArray<RealOf<Divided<T>>> {
  return cast("std", sqrt(wideVariance("std", x, options)), TYPES[divided(x.elementType).real]);
}

function widened(subject: string, x: NDArray): NDArray {
  operationOn(subject, "erf", floating(x.elementType));
  return cast(subject, x, accumulating(floating(x.elementType)));
}

/** `exp(x)` over its sum, with no overflow. The default is the last axis. */
export function softmax<T extends DType>(x: NDArray<T>, options?: AxesOptions): NDArray<Floating<T>> {
  checkOptions("softmax", options, ["axis"]);
  const along = alongOf("softmax", x, {
    axis: options?.axis === undefined ? -1 : options.axis,
    keepdims: true,
  });
  const values = widened("softmax", x);
  const { elementType } = values;
  const weights = exp(x.size === 0 ? values : subtract(values, reduce("max", values, elementType, along)));
  return cast(
    "softmax",
    divide(weights, reduce("sum", weights, elementType, along)),
    floating(x.elementType),
  );
}

/** `log(sum(exp(x)))`, with no overflow. */
export function logsumexp<T extends DType>(x: NDArray<T>, options?: ReduceOptions): NDArray<Floating<T>> {
  const along = keeping(alongOf("logsumexp", x, options));
  const values = widened("logsumexp", x);
  const { elementType } = values;
  const greatest = reduce(along.count === 0 ? "sum" : "max", values, elementType, along);
  const shift = where(isfinite(greatest), greatest, 0);
  const result = add(log(reduce("sum", exp(subtract(values, shift)), elementType, along)), shift);
  return cast("logsumexp", reshape(result, alongOf("logsumexp", x, options).shape), floating(x.elementType));
}
