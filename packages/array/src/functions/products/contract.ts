// Products over any axes, as stacks of matrix products.
import { checkInteger, checkOptions, misuse } from "@cuda-node/core/extend";
import type { DType, Promoted } from "../../array/dtypes.ts";
import { arrayOf, type NDArray } from "../../array/ndarray.ts";
import { type Axes, checkAxes, checkIntegers, countTo, formatShape, sameShape } from "../../array/shapes.ts";
import { product, viewOf } from "../../graph/view.ts";
import type { Factor } from "./factors.ts";
import { allowsTf32, checkPair, multiplied, PRECISION, type ProductOptions } from "./matmul.ts";

/** The parts that an array's axes have in a product. The stack's and the summed ones pair up in order. */
export interface Roles {
  readonly array: NDArray;
  readonly stack: readonly number[];
  readonly kept: readonly number[];
  readonly summed: readonly number[];
}

function pick(values: readonly number[], axes: readonly number[]): number[] {
  return axes.map((axis) => values[axis]);
}

/** The factor, if one stride leads through the kept axes and one through the summed ones. */
function asFactor({ array, stack, kept, summed }: Roles): Factor | undefined {
  const strides = array.stridesIn(array.extents);
  const [along, deep] = [kept, summed].map(
    (axes) => viewOf(pick(array.extents, axes), pick(strides, axes), 0).strides,
  );
  if (array.size > 0 && (along.length > 1 || deep.length > 1)) return undefined;
  return { array, strides: pick(strides, stack), along: along[0] ?? 0, deep: deep[0] ?? 0 };
}

/** A copy with the axes of each role together. In a fused product it is never stored. */
function regrouped(subject: string, { array, stack, kept, summed }: Roles): Factor {
  using ordered = array.permuted(subject, [...stack, ...kept, ...summed]);
  const axes = countTo(array.ndim);
  return asFactor({
    array: arrayOf(array.engine, ordered.nodeFor(subject), ordered.extents),
    stack: axes.splice(0, stack.length),
    kept: axes.splice(0, kept.length),
    summed: axes,
  }) as Factor;
}

/** The result has the stack's axes, then those that `a` keeps, then those that `b` keeps. */
export function contract<T extends DType = DType>(
  subject: string,
  a: Roles,
  b: Roles,
  tf32: boolean,
): NDArray<T> {
  // Any order of the summed axes will do, so they take the one in which the larger array lies.
  const larger = a.array.size >= b.array.size ? a : b;
  const spacings = pick(larger.array.strides, larger.summed).map(Math.abs);
  const order = countTo(spacings.length).sort((x, y) => spacings[y] - spacings[x]);
  const [first, second] = [a, b].map((given) => {
    const roles = { ...given, summed: pick(given.summed, order) };
    return asFactor(roles) ?? regrouped(subject, roles);
  });
  const [stack, rows, summed] = [a.stack, a.kept, a.summed].map((axes) => pick(a.array.extents, axes));
  const columns = pick(b.array.extents, b.kept);
  const factors = { stack, m: product(rows), k: product(summed), n: product(columns), a: first, b: second };
  const result = multiplied<T>(subject, factors, [...stack, ...rows, ...columns], tf32);
  if (first.array !== a.array) first.array.close();
  if (second.array !== b.array) second.array.close();
  return result;
}

/** Options of {@link tensordot}. */
export interface TensordotOptions extends ProductOptions {
  /** The axes to sum over in each array, or how many: the last of `a` with the first of `b`. The default is 2. */
  readonly axes?: number | readonly [Axes, Axes];
}

function summedAxes(a: NDArray, b: NDArray, given: unknown): number[][] {
  const subject = "tensordot: axes";
  if (typeof given === "number") {
    const axes = countTo(checkInteger(subject, given, 0, Math.min(a.ndim, b.ndim)));
    return [axes.map((axis) => a.ndim - given + axis), axes];
  }
  if (!Array.isArray(given) || given.length !== 2)
    throw misuse(subject, "a count, or a list for each array", given);
  return [a, b].map(({ ndim }, index) => checkAxes("tensordot", checkIntegers(subject, given[index]), ndim));
}

/** The sums of products over some axes of each array. The result has the other axes of `a`, and then those of `b`. */
export function tensordot<A extends DType, B extends DType>(
  a: NDArray<A>,
  b: NDArray<B>,
  options?: TensordotOptions,
): NDArray<Promoted<A, B>> {
  checkPair("tensordot", a, b);
  checkOptions("tensordot", options, ["axes", ...PRECISION]);
  const summed = summedAxes(a, b, options?.axes ?? 2);
  const [ofA, ofB] = [a, b].map(({ shape }, index) => pick(shape, summed[index]));
  if (!sameShape(ofA, ofB))
    throw new RangeError(
      `tensordot: the summed axes have the sizes ${formatShape(ofA)} in ${formatShape(a.shape)}, but ${formatShape(ofB)} in ${formatShape(b.shape)}.`,
    );
  const [first, second] = [a, b].map((array, index): Roles => {
    const kept = countTo(array.ndim).filter((axis) => !summed[index].includes(axis));
    return { array, stack: [], kept, summed: summed[index] };
  });
  return contract("tensordot", first, second, allowsTf32("tensordot", options));
}
