// The one form in which sparse matrices are kept: compressed rows, with each row's columns rising and none twice.
// The products rely on that without checking it.
import { TYPES } from "@cuda-node/kernels/internal";
import type { NDArray } from "../../array/ndarray.ts";
import { cast } from "../../array/operands.ts";
import { PIECE } from "../../primitives/sparse-product.ts";
import { groupBy } from "../counting/groups.ts";
import { counting } from "../creation.ts";
import { add, floorDivide, less, multiply, remainder, subtract } from "../elementwise.ts";
import { item, launch } from "../reading.ts";
import { all, max } from "../reductions.ts";
import { searchsorted } from "../sorting/search.ts";
import { argsortRows, pick } from "../sorting/sort.ts";
import { sliceAlong } from "../views.ts";

export type Shape = readonly [rows: number, columns: number];

/** No user holds these arrays. Both kinds of index are `i32` if all of them fit. */
export interface Compressed {
  readonly shape: Shape;
  readonly data: NDArray;
  readonly indices: NDArray;
  readonly indptr: NDArray;
  /** The row of every `PIECE`th element. A matrix that is known to have no longer row does without. */
  readonly owners?: NDArray;
  /** No row has more elements than this, where that is known. */
  readonly longest?: number;
}

function withOwners(parts: Compressed): Compressed {
  const owners = rowsOf(parts.indptr, Math.ceil(parts.data.size / PIECE), PIECE);
  launch(owners);
  return { ...parts, owners };
}

/** Adds the `owners`, if they are needed. */
export async function measured(subject: string, parts: Compressed): Promise<Compressed> {
  if (parts.longest !== undefined && parts.longest <= PIECE) return parts;
  const [starts, ends] = neighbours(subject, parts.indptr);
  const longest = starts.size === 0 ? 0 : ((await item(max(subtract(ends, starts)))) as number);
  return { ...(longest <= PIECE ? parts : withOwners(parts)), longest };
}

/** From elements that are in order. */
function compressed(
  subject: string,
  shape: Shape,
  data: NDArray,
  rows: NDArray,
  columns: NDArray,
): Compressed {
  const type = Math.max(shape[0] + 1, shape[1], data.size) < 2 ** 31 ? TYPES.i32 : TYPES.i64;
  const indptr = cast(subject, searchsorted(rows, counting(data.engine, [shape[0] + 1])), type);
  const indices = cast(subject, columns, type);
  launch(data, indices, indptr);
  return { shape, data, indices, indptr };
}

/** From elements whose places in the flattened matrix rise. */
export function atPlaces(subject: string, shape: Shape, data: NDArray, places: NDArray): Promise<Compressed> {
  return measured(
    subject,
    compressed(subject, shape, data, floorDivide(places, shape[1]), remainder(places, shape[1])),
  );
}

export function placesIn(subject: string, shape: Shape, rows: NDArray, columns: NDArray): NDArray {
  return add(multiply(cast(subject, rows, TYPES.i64), shape[1]), columns);
}

/** From elements in any order, whose indices are in range. Those in one place are added. */
export async function gathered(
  subject: string,
  shape: Shape,
  data: NDArray,
  rows: NDArray,
  columns: NDArray,
): Promise<Compressed> {
  const places = placesIn(subject, shape, rows, columns);
  const [earlier, later] = neighbours(subject, places);
  if (await item(all(less(earlier, later)))) return atPlaces(subject, shape, data, places);
  const groups = await groupBy(places);
  return atPlaces(subject, shape, cast(subject, groups.sum(data), data.elementType), groups.keys);
}

/** All the elements but the last, and all but the first. */
export function neighbours(subject: string, x: NDArray): [earlier: NDArray, later: NDArray] {
  const pairs = Math.max(x.size - 1, 0);
  return [sliceAlong(subject, x, 0, 0, pairs), sliceAlong(subject, x, 0, x.size - pairs, x.size)];
}

/** The row of each of `count` elements, which are `step` apart. */
export function rowsOf(indptr: NDArray, count: number, step = 1): NDArray<"i64"> {
  return subtract(
    searchsorted(indptr, multiply(counting(indptr.engine, [count]), step), { side: "right" }),
    1,
  );
}

export function transposed(subject: string, { shape, data, indices, indptr }: Compressed): Compressed {
  const order = argsortRows(subject, indices, false);
  const [values, rows, columns] = [data, indices, rowsOf(indptr, data.size)].map((x) =>
    pick(subject, x, order),
  );
  const parts = compressed(subject, [shape[1], shape[0]], values, rows, columns);
  return Math.min(shape[0], data.size) > PIECE ? withOwners(parts) : parts;
}
