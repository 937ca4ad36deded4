// Reads NumPy's indices, and works out which elements of an array they select.
import { checkOptions, describe, misuse } from "@cuda-node/core/extend";
import { defineFunction, TYPES } from "@cuda-node/kernels/internal";
import { checkSameDevice, NDArray } from "../../array/ndarray.ts";
import { apply } from "../../array/operands.ts";
import { broadcastTwo, checkSize, formatShape } from "../../array/shapes.ts";
import { product, type View, viewOf } from "../../graph/view.ts";
import { asarray, type TypedArray } from "../asarray.ts";
import { add, multiply } from "../elementwise.ts";
import { reshape } from "../views.ts";

/** A slice as Python has them: negative numbers count from the end, and what is past the end is left out. */
export interface Slice {
  /** The first index. */
  readonly start?: number | null;
  /** The index to stop before. */
  readonly stop?: number | null;
  /** The distance between indices, which may be negative. The default is 1. */
  readonly step?: number | null;
}

/** Integers, or lists of them within lists. */
export type IndexList = TypedArray | readonly (number | bigint | IndexList)[];

/** An integer, a slice such as `"1:-1"` or `"::-1"`, `"..."` for all other axes, `null` for a new axis, or many integers. */
export type Index = number | bigint | string | Slice | null | NDArray | IndexList;

/** Elements of an array's contents. */
export interface Selection {
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  readonly offset: number;
  /** What each element adds to its place, in units of `step`. It broadcasts to `shape`. */
  readonly positions?: NDArray<"i64">;
  readonly step?: number;
}

export function viewFor({ shape, strides, offset, step }: Selection): View {
  return viewOf(shape, strides, offset, step);
}

const SLICE = /^\s*(-?\d+)?\s*:\s*(-?\d+)?\s*(?::\s*(-?\d+)?\s*)?$/;
const WANTED = 'an integer, a slice such as "1:-1", "...", null, or an integer array';

interface Bounds {
  readonly start: number | undefined;
  readonly stop: number | undefined;
  readonly step: number;
}

const MOST_PARSED = 256;
const parsed = new Map<string, Bounds>();

function parse(subject: string, text: string): Bounds {
  const parts = SLICE.exec(text);
  if (parts === null) {
    const error = misuse(`${subject}: an index`, WANTED, text);
    if (text.includes(",")) error.message += " Give each axis an argument of its own.";
    throw error;
  }
  const [, start, stop, step = 1] = parts.map((part) => (part === undefined ? part : Number(part)));
  const bounds = { start, stop, step };
  if (parsed.size >= MOST_PARSED) parsed.clear();
  parsed.set(text, bounds);
  return bounds;
}

const SLICE_KEYS = ["start", "stop", "step"];

function checkBound(subject: string, part: number | null | undefined): number | undefined {
  if (part === undefined || part === null || Number.isInteger(part)) return part ?? undefined;
  throw misuse(`${subject}: a slice`, "integers", part);
}

function boundsOf(subject: string, index: unknown): Bounds {
  if (typeof index === "string") return parsed.get(index) ?? parse(subject, index);
  if (typeof index !== "object") throw misuse(`${subject}: an index`, WANTED, index);
  checkOptions(`${subject}: a slice`, index, SLICE_KEYS);
  const { start, stop, step } = index as Slice;
  return {
    start: checkBound(subject, start),
    stop: checkBound(subject, stop),
    step: checkBound(subject, step) ?? 1,
  };
}

/** A bound on an axis. Going down, the places are from `low`, which is then -1. */
function within(bound: number, extent: number, low: number): number {
  return Math.max(low, Math.min(bound < 0 ? bound + extent : bound, extent + low));
}

function rangeIn(
  subject: string,
  index: unknown,
  extent: number,
): { first: number; count: number; step: number } {
  const { start, stop, step } = boundsOf(subject, index);
  if (step === 0) throw new RangeError(`${subject}: a slice's step is zero.`);
  const low = step > 0 ? 0 : -1;
  const first = start === undefined ? (step > 0 ? 0 : extent - 1) : within(start, extent, low);
  const end = stop === undefined ? (step > 0 ? extent : -1) : within(stop, extent, low);
  const count = Math.max(Math.ceil((end - first) / step), 0);
  return { first: count === 0 ? 0 : first, count, step: count > 1 ? step : 1 };
}

function outOfRange(subject: string, index: unknown, extent: unknown): string {
  return `${subject}: index ${index} is out of range for an axis of ${extent}.`;
}

function checkIndex(subject: string, index: unknown, extent: number): number {
  if (typeof index !== "bigint" && !Number.isInteger(index))
    throw misuse(`${subject}: an index`, "an integer", index);
  const value = Number(index);
  if (value < -extent || value >= extent) throw new RangeError(outOfRange(subject, describe(index), extent));
  return value < 0 ? value + extent : value;
}

const CHECKS = {
  cn_checked_index: `
template <class T> __device__ long long cn_checked_index(T index, long long extent, cn_fault fault) {
  unsigned long long place = index < 0 ? index + extent : index;
  if (place < extent) return place;
  fault.raise(index, extent);
  return 0;
}`,
};

/** Indices along an axis, with negative ones counted from its end. One out of range rejects what depends on it. */
export function checkedIndices(subject: string, x: NDArray, given: unknown, extent: number): NDArray<"i64"> {
  if (!(given instanceof NDArray)) {
    const checked = (list: unknown): unknown =>
      Array.isArray(list)
        ? Array.from(list, checked)
        : ArrayBuffer.isView(list)
          ? Array.from(list as Int32Array, checked)
          : checkIndex(subject, list, extent);
    const isIntegers =
      ArrayBuffer.isView(given) && !/Float/.test(`${(given as TypedArray)[Symbol.toStringTag]}`);
    if (!isIntegers) return asarray(checked(given) as number[], { dtype: "i64", device: x.device });
    for (const index of given as Int32Array) checkIndex(subject, index, extent);
    return checkedIndices(subject, x, asarray(given as Int32Array, { device: x.device }), extent);
  }
  checkSameDevice(subject, x.engine, given);
  if (!given.elementType.isInteger) {
    const advice = given.dtype === "bool" ? "To select by a mask, await filter(mask)." : 'Use astype("i64").';
    throw new TypeError(`${subject} needs indices of an integer type, got ${given.dtype}. ${advice}`);
  }
  if (extent === 0 && given.size > 0)
    throw new RangeError(`${subject}: an axis of 0 has no elements to index.`);
  const check = defineFunction(subject, TYPES.i64, "cn_checked_index($0, $1, $fault)", {
    cost: 4,
    library: CHECKS,
    fault: outOfRange(subject, "{1}", "{2}"),
  });
  return apply(subject, check, [given.elementType, TYPES.i64], [given, extent]);
}

export function isMany(index: unknown): index is NDArray | IndexList {
  return index instanceof NDArray || Array.isArray(index) || ArrayBuffer.isView(index);
}

/** The positions and step for indices along axes with these strides. */
export function positionsOf(picks: readonly (readonly [indices: NDArray<"i64">, stride: number])[]): {
  positions: NDArray<"i64">;
  step: number;
} {
  const [[first, stride]] = picks;
  if (picks.length === 1 && stride !== 0) return { positions: first, step: stride };
  return {
    positions: picks.map(([indices, each]) => multiply(indices, each)).reduce((a, b) => add(a, b)),
    step: 1,
  };
}

export function select(subject: string, x: NDArray, indices: readonly Index[]): Selection {
  const { extents } = x;
  let used = 0;
  let ellipses = 0;
  for (let at = 0; at < indices.length; at++) {
    if (indices[at] === "...") ellipses++;
    else if (indices[at] !== null) used++;
  }
  if (used > extents.length)
    throw new RangeError(`${subject}: ${used} indices are too many for the shape ${formatShape(extents)}.`);
  if (ellipses > 1) throw new RangeError(`${subject}: "..." may be given only once.`);
  const from = x.strides;
  const shape: number[] = [];
  const strides: number[] = [];
  const picks: [NDArray<"i64">, number][] = [];
  let { offset } = x;
  let axis = 0;
  // As in NumPy, the axes of integer arrays go where those stood if they stood together, and otherwise first.
  let place = -1;
  let lastPick = -1;
  for (let at = 0; at <= indices.length - ellipses; at++) {
    const index = at < indices.length ? indices[at] : "...";
    if (index === null) {
      shape.push(1);
      strides.push(0);
    } else if (index === "...") {
      for (const end = axis + extents.length - used; axis < end; axis++) {
        shape.push(extents[axis]);
        strides.push(from[axis]);
      }
    } else if (typeof index === "number" || typeof index === "bigint" || isMany(index)) {
      if (isMany(index)) picks.push([checkedIndices(subject, x, index, extents[axis]), from[axis]]);
      else offset += checkIndex(subject, index, extents[axis]) * from[axis];
      place = place < 0 ? shape.length : lastPick === at - 1 ? place : 0;
      lastPick = at;
      axis++;
    } else {
      const { first, count, step } = rangeIn(subject, index, extents[axis]);
      offset += first * from[axis];
      shape.push(count);
      strides.push(step * from[axis++]);
    }
  }
  if (picks.length === 0) {
    checkSize(subject, shape);
    return { shape, strides, offset };
  }
  const picked = picks.reduce<readonly number[]>((all, [each]) => broadcastTwo(subject, all, each.shape), []);
  const { positions, step } = positionsOf(picks);
  const trailing = Array(shape.length - place).fill(1);
  shape.splice(place, 0, ...picked);
  strides.splice(place, 0, ...picked.map(() => 0));
  checkSize(subject, shape);
  return { shape, strides, offset, positions: reshape(positions, [...picked, ...trailing]), step };
}

export function sizeOf({ shape }: Selection): number {
  return product(shape);
}
