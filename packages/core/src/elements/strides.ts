import { checkInteger, checkList } from "../checks/options.ts";

const MAX_RANK = 32;

export function checkShape(subject: string, shape: unknown): number[] {
  const sizes = checkList(`${subject}: shape`, shape, (name, size) => checkInteger(name, size));
  if (sizes.length > MAX_RANK)
    throw new RangeError(`${subject}: a shape has at most ${MAX_RANK} sizes, got ${sizes.length}.`);
  return sizes;
}

export function countOf(shape: readonly number[]): number {
  return shape.reduce((product, size) => product * size, 1);
}

/** The strides of C's order, with no gaps. */
export function denseStrides(shape: readonly number[]): number[] {
  return shape.map((_, axis) => countOf(shape.slice(axis + 1)));
}

/** The elements that a view touches, from `start` up to `end`, counted from its first element. */
export function reachOf(
  shape: readonly number[],
  strides: readonly number[],
): { start: number; end: number } {
  if (shape.includes(0)) return { start: 0, end: 0 };
  const steps = shape.map((size, axis) => (size - 1) * strides[axis]);
  const sum = (pick: (a: number, b: number) => number): number =>
    steps.reduce((total, step) => total + pick(step, 0), 0);
  return { start: sum(Math.min), end: sum(Math.max) + 1 };
}

/** Whether no two indices can lead to one element. Interleaved axes count as if they could. */
export function isDistinct(shape: readonly number[], strides: readonly number[]): boolean {
  const axes = shape
    .map((size, axis) => ({ size, stride: Math.abs(strides[axis]) }))
    .filter(({ size }) => size > 1);
  let reach = 0;
  for (const { size, stride } of axes.sort((a, b) => a.stride - b.stride)) {
    if (stride <= reach) return false;
    reach += (size - 1) * stride;
  }
  return true;
}
