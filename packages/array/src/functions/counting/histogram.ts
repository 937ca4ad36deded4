import { checkBoolean, checkInteger, checkOptions, misuse } from "@cuda-node/core/extend";
import { defineFunction, type NumberType, type ScalarFunction, TYPES } from "@cuda-node/kernels/internal";
import { accumulating, type Divided, type DType, divided, promote } from "../../array/dtypes.ts";
import { checkArray, checkSameDevice, NDArray } from "../../array/ndarray.ts";
import { apply, cast, operationOn } from "../../array/operands.ts";
import { formatShape } from "../../array/shapes.ts";
import { asarray, type TypedArray } from "../asarray.ts";
import { counting, filled } from "../creation.ts";
import { add, divide, equal, multiply, subtract, where } from "../elementwise.ts";
import { isMany } from "../indexing/selection.ts";
import { diff, roll } from "../joining.ts";
import { denseBlock } from "../reading.ts";
import { max, min, sum } from "../reductions.ts";
import { addedIn, binned, checkWeights } from "./bins.ts";

/** Options of {@link histogram}. */
export interface HistogramOptions {
  /** The number of equal bins, which is 10 by default, or their edges in rising order. */
  readonly bins?: number | NDArray | TypedArray | readonly number[];
  /** Where equal bins start and end. The default is the least and the greatest element. */
  readonly range?: readonly [low: number, high: number];
  /** What each element adds to its bin, in place of 1. */
  readonly weights?: NDArray;
  /** Divides the result by the bins' widths and by its sum, so that its integral is 1. */
  readonly density?: boolean;
}

/** The result of {@link histogram} for elements of `T` and these options. */
export type Histogram<T extends DType, O> = [
  counts: NDArray<Extract<keyof O, "weights" | "density"> extends never ? "i64" : DType>,
  edges: NDArray<O extends { readonly bins: object } ? DType : Divided<T>>,
];

const SUBJECT = "histogram";
const MOST_BINS = 2 ** 31;

const UNORDERED = "histogram: the edges must rise, and the one after index {1} does not.";
const CHECKS = {
  finite: [
    "isfinite($0) ? $0 : ($fault.raise(0, 0), $0)",
    "histogram: an element is not finite. Give a range.",
  ],
  rising: ["$0 <= $1 || $2 == $3 ? $0 : ($fault.raise($2, 0), $0)", UNORDERED],
  apart: [
    "$0 < $1 || $2 == $3 ? $0 : ($fault.raise($3, 0), $0)",
    "histogram: the range cannot be divided into {1} bins in the type of the elements.",
  ],
};

function check(name: keyof typeof CHECKS, type: NumberType): ScalarFunction {
  const [code, fault] = CHECKS[name];
  return defineFunction(SUBJECT, type, code, { fault });
}

function inOrder(name: "rising" | "apart", edges: NDArray): NDArray {
  const { elementType: type, engine, shape, size } = edges;
  const operands = [edges, roll(edges, -1), counting(engine, shape), size - 1];
  return apply(SUBJECT, check(name, type), [type, type, TYPES.i64, TYPES.i64], operands);
}

function checkReal(x: NDArray): void {
  operationOn(SUBJECT, "floor", x.elementType);
  if (x.elementType.kind === "complex") throw new TypeError(`histogram does not take ${x.dtype}.`);
}

function givenEdges(x: NDArray, bins: NDArray | TypedArray | readonly number[]): NDArray {
  const edges = bins instanceof NDArray ? bins : asarray(bins as number[], { device: x.device });
  checkSameDevice(SUBJECT, x.engine, edges);
  checkReal(edges);
  if (edges.ndim !== 1 || edges.size < 2 || edges.size > MOST_BINS)
    throw new RangeError(
      `histogram needs a list of 2 to 2^31 edges, got the shape ${formatShape(edges.shape)}.`,
    );
  if (bins instanceof NDArray) return inOrder("rising", edges);
  const fall = (bins as number[]).findIndex((edge, index) => index > 0 && !(bins[index - 1] <= edge));
  if (fall < 0) return edges;
  throw new RangeError(UNORDERED.replace("{1}", `${fall - 1}`));
}

/** In the type in which NumPy works out the edges, so that each element falls on the same side of them. */
function endsOf(x: NDArray, range: unknown): NDArray[] {
  if (range === undefined && x.size > 0) {
    const type = divided(x.elementType);
    return [min(x), max(x)].map((end) => apply(SUBJECT, check("finite", type), type, [end]));
  }
  const ends = range ?? [0, 1];
  if (!Array.isArray(ends) || ends.length !== 2 || !ends.every(Number.isFinite) || !(ends[0] <= ends[1]))
    throw misuse("histogram: range", "two finite numbers in rising order", range, RangeError);
  return ends.map((end) => filled(SUBJECT, x.engine, [], end, TYPES.f64));
}

function evenEdges(x: NDArray, count: number, range: unknown): NDArray {
  const [least, greatest] = endsOf(x, range);
  const isPoint = equal(least, greatest);
  const low = where(isPoint, subtract(least, 0.5), least);
  const high = where(isPoint, add(greatest, 0.5), greatest);
  const index = counting(x.engine, [count + 1]);
  const steps = multiply(cast(SUBJECT, index, low.elementType), divide(subtract(high, low), count));
  const edges = where(equal(index, count), high, add(steps, low));
  return inOrder("apart", cast(SUBJECT, edges, divided(x.elementType)));
}

/** How many elements are in each bin, and the bins' edges. A bin includes its lower edge, and the last its upper one too. */
export function histogram<T extends DType, O extends HistogramOptions = { bins: 10 }>(
  x: NDArray<T>,
  options?: O,
): Histogram<T, O> {
  checkReal(checkArray(SUBJECT, x));
  checkOptions(SUBJECT, options, ["bins", "range", "weights", "density"]);
  const { bins = 10, range, weights } = options ?? {};
  const isDensity = checkBoolean("histogram: density", options?.density);
  if (weights !== undefined) checkWeights(SUBJECT, x, weights);
  if (isMany(bins) && range !== undefined)
    throw new TypeError("histogram takes edges or a range, but not both.");
  const edges = isMany(bins)
    ? givenEdges(x, bins)
    : evenEdges(x, checkInteger("histogram: bins", bins, 1, MOST_BINS - 1), range);
  const type = accumulating(promote(promote(x.elementType, edges.elementType), TYPES.u8));
  const { block, done } = denseBlock(SUBJECT, cast(SUBJECT, edges, type));
  const contents = weights && { name: "sum" as const, values: weights, type: addedIn(weights.elementType) };
  let counts = binned(SUBJECT, cast(SUBJECT, x, type), { length: edges.size - 1, edges: block }, contents);
  done();
  if (isDensity) counts = divide(divide(counts, cast(SUBJECT, diff(edges), TYPES.f64)), sum(counts));
  else if (weights && weights.dtype !== "bool") counts = cast(SUBJECT, counts, weights.elementType);
  return [counts, edges] as Histogram<T, O>;
}
