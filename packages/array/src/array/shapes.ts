import { checkInteger, misuse } from "@cuda-node/core/extend";
import { product } from "../graph/view.ts";

/** The size of each axis, or of the one axis. */
export type ShapeLike = number | readonly number[];
/** One axis or several. Negative numbers count from the last. */
export type Axes = number | readonly number[];

const MOST_AXES = 64;
/** Sizes in bytes must be exact as numbers. */
const MOST_ELEMENTS = 2 ** 48;

export function formatShape(shape: readonly number[]): string {
  return `[${shape.join(", ")}]`;
}

export function checkSize(subject: string, shape: readonly number[]): number {
  if (shape.length > MOST_AXES) throw misuse(subject, `at most ${MOST_AXES} axes`, shape.length, RangeError);
  const size = product(shape);
  if (size <= MOST_ELEMENTS) return size;
  throw new RangeError(`${subject}: the shape ${formatShape(shape)} has more than 2^48 elements.`);
}

/** A number or a list of them, as a list of integers from `least` up. */
export function checkIntegers(subject: string, given: unknown, least = Number.MIN_SAFE_INTEGER): number[] {
  if (typeof given !== "number" && !Array.isArray(given))
    throw misuse(subject, "an integer or a list of them", given);
  return (Array.isArray(given) ? [...given] : [given]).map((each) => checkInteger(subject, each, least) || 0);
}

export function checkShape(subject: string, given: unknown): number[] {
  const shape = checkIntegers(`${subject}: shape`, given, 0);
  checkSize(subject, shape);
  return shape;
}

export function checkAxis(subject: string, axis: unknown, ndim: number): number {
  if (!Number.isInteger(axis)) throw misuse(`${subject}: axis`, "an integer", axis);
  const index = axis as number;
  if (index >= -ndim && index < ndim) return index < 0 ? index + ndim : index || 0;
  throw new RangeError(
    `${subject}: an array of ${ndim} ${ndim === 1 ? "axis" : "axes"} has no axis ${index}.`,
  );
}

/** The axes in the order given. With none given, they are all. */
export function checkAxes(subject: string, given: unknown, ndim: number): number[] {
  if (given === undefined || given === null) return countTo(ndim);
  if (!Array.isArray(given)) return [checkAxis(subject, given, ndim)];
  const axes = [...given].map((axis) => checkAxis(subject, axis, ndim));
  if (axes.length > 1 && new Set(axes).size < axes.length)
    throw new RangeError(`${subject}: an axis is named twice in ${formatShape(given as number[])}.`);
  return axes;
}

export function countTo(length: number): number[] {
  const numbers: number[] = [];
  for (let i = 0; i < length; i++) numbers.push(i);
  return numbers;
}

export function sameShape(a: readonly number[], b: readonly number[]): boolean {
  if (a === b) return true;
  if (a.length !== b.length) return false;
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return true;
}

/** Whether the first shape can be broadcast to the second. */
export function spreadsTo(from: readonly number[], to: readonly number[]): boolean {
  const extra = to.length - from.length;
  if (extra < 0) return false;
  for (let axis = 0; axis < from.length; axis++)
    if (from[axis] !== 1 && from[axis] !== to[axis + extra]) return false;
  return true;
}

export function broadcastTwo(subject: string, a: readonly number[], b: readonly number[]): readonly number[] {
  if (a === b || spreadsTo(b, a)) return a;
  if (spreadsTo(a, b)) return b;
  const ndim = Math.max(a.length, b.length);
  const shape = countTo(ndim).map((axis) => {
    const [x, y] = [a[axis - ndim + a.length] ?? 1, b[axis - ndim + b.length] ?? 1];
    if (x === y || x === 1 || y === 1) return x === 1 ? y : x;
    throw new RangeError(
      `${subject}: the shapes ${formatShape(a)} and ${formatShape(b)} cannot be broadcast together.`,
    );
  });
  checkSize(subject, shape);
  return shape;
}
