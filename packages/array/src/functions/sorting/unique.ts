// The distinct elements of an array, in order. The two zeros count as one, and each NaN is distinct.

import { TYPES } from "@cuda-node/kernels/internal";
import { checkCount } from "../../array/arguments.ts";
import type { DType } from "../../array/dtypes.ts";
import type { NDArray } from "../../array/ndarray.ts";
import { filled } from "../creation.ts";
import { cumulativeSum } from "../cumulative.ts";
import { add, notEqual } from "../elementwise.ts";
import { filter, placesOf, refuseInCapture } from "../filtering.ts";
import { scatter } from "../indexing/set.ts";
import { diff, join } from "../joining.ts";
import { launch } from "../reading.ts";
import { ravel, sliceAlong } from "../views.ts";
import { checkOrdered, storedArray } from "./rows.ts";
import { argsortRows, pick, sortRows } from "./sort.ts";

/** What {@link uniqueAll} gives. */
export interface Unique<T extends DType> {
  /** The distinct elements, in order. */
  readonly values: NDArray<T>;
  /** Where each is first in the flattened array. */
  readonly indices: NDArray<"i64">;
  /** For each element of the array, its index in `values`. */
  readonly inverseIndices: NDArray<"i64">;
  /** How often each occurs. */
  readonly counts: NDArray<"i64">;
}

function flattened<T extends DType>(subject: string, x: NDArray<T>): NDArray<T> {
  refuseInCapture(subject, checkOrdered(subject, x));
  return ravel(x);
}

/** Whether each element but the first differs from the one before it. */
function changesIn(subject: string, sorted: NDArray): NDArray<"bool"> {
  const { size } = sorted;
  using later = sliceAlong(subject, sorted, 0, Math.min(size, 1), size);
  using earlier = sliceAlong(subject, sorted, 0, 0, later.size);
  return notEqual(later, earlier);
}

/** Where each run of equal elements starts. */
async function startsOfRuns(subject: string, sorted: NDArray): Promise<NDArray<"i64">> {
  using changes = changesIn(subject, sorted);
  using ends = await placesOf(subject, changes);
  using later = add(ends, 1);
  return join(subject, [filled(subject, sorted.engine, [Math.min(sorted.size, 1)], 0, TYPES.i64), later], 0);
}

/** Starts the work for results, so that they need not keep the whole sorted array alive. */
function launched<R extends Record<string, NDArray>>(results: R): R {
  launch(...Object.values(results));
  return results;
}

/** Gives `choose` the runs of the sorted array, and adds the inverse indices to its result. */
async function withInverse<T extends DType, R extends Record<string, NDArray>>(
  subject: string,
  x: NDArray<T>,
  choose: (sorted: NDArray<T>, order: NDArray<"i64">, starts: NDArray<"i64">) => R,
): Promise<R & Pick<Unique<T>, "inverseIndices">> {
  using flat = flattened(subject, x);
  const { engine, size } = flat;
  using order = argsortRows(subject, flat, false);
  using sorted = pick(subject, flat, order);
  launch(sorted);
  using changes = changesIn(subject, sorted);
  using runs = cumulativeSum(changes, { includeInitial: true });
  const inverseIndices = storedArray<"i64">(x, TYPES.i64, engine.runner.allocate(TYPES.i64, size));
  scatter(
    subject,
    inverseIndices,
    { shape: [size], strides: [0], offset: 0, positions: order, step: 1 },
    runs,
  );
  using starts = await startsOfRuns(subject, sorted);
  return launched({ ...choose(sorted, order, starts), inverseIndices });
}

/** The distinct elements, in order. Each NaN is distinct. */
export async function uniqueValues<T extends DType>(x: NDArray<T>): Promise<NDArray<T>> {
  const subject = "uniqueValues";
  checkCount(subject, arguments, 1);
  using flat = flattened(subject, x);
  using sorted = sortRows(subject, flat);
  using changes = changesIn(subject, sorted);
  using first = sliceAlong(subject, sorted, 0, 0, sorted.size - changes.size);
  using later = sliceAlong(subject, sorted, 0, first.size, sorted.size);
  using others = await filter(later, changes);
  return launched({ values: join<T>(subject, [first, others], 0) }).values;
}

/** The distinct elements, and how often each occurs. */
export async function uniqueCounts<T extends DType>(
  x: NDArray<T>,
): Promise<Pick<Unique<T>, "values" | "counts">> {
  const subject = "uniqueCounts";
  checkCount(subject, arguments, 1);
  using flat = flattened(subject, x);
  using sorted = sortRows(subject, flat);
  using starts = await startsOfRuns(subject, sorted);
  return launched({ values: pick(subject, sorted, starts), counts: diff(starts, { append: sorted.size }) });
}

/** The distinct elements, and the indices into them that make up the array. */
export function uniqueInverse<T extends DType>(
  x: NDArray<T>,
): Promise<Pick<Unique<T>, "values" | "inverseIndices">> {
  checkCount("uniqueInverse", arguments, 1);
  return withInverse("uniqueInverse", x, (sorted, _, starts) => ({
    values: pick("uniqueInverse", sorted, starts),
  }));
}

/** The distinct elements, where each is first, the indices into them that make up the array, and how often each occurs. */
export function uniqueAll<T extends DType>(x: NDArray<T>): Promise<Unique<T>> {
  checkCount("uniqueAll", arguments, 1);
  return withInverse("uniqueAll", x, (sorted, order, starts) => ({
    values: pick("uniqueAll", sorted, starts),
    indices: pick("uniqueAll", order, starts),
    counts: diff(starts, { append: sorted.size }),
  }));
}
