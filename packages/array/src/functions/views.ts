// Other ways to see an array's elements. None copies, but for a `reshape` that must.

import { checkBoolean, checkOptions, misuse } from "@cuda-node/core/extend";
import { checkCount } from "../array/arguments.ts";
import type { DType } from "../array/dtypes.ts";
import { arrayOf, checkArray, type NDArray } from "../array/ndarray.ts";
import {
  type Axes,
  broadcastTwo,
  checkAxes,
  checkAxis,
  checkIntegers,
  checkShape,
  checkSize,
  countTo,
  formatShape,
  type ShapeLike,
  spreadsTo,
} from "../array/shapes.ts";
import { isRun, product, type View } from "../graph/view.ts";

/** Options of a function that works along one axis. */
export interface AxisOptions {
  /** The axis. Negative numbers count from the last. */
  readonly axis?: number;
}

/** Options of a function that works along any axes. */
export interface AxesOptions {
  /** The axes. The default is all of them. */
  readonly axis?: Axes | null;
}

const AXIS = ["axis"];

/** The strides that give a view's elements this shape, if any do. */
function stridesFor(view: View, shape: readonly number[]): number[] | undefined {
  const strides = [...shape];
  let run = view.shape.length;
  let taken = 1;
  let extent = 1;
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    if (taken === extent && shape[axis] > 1) {
      taken = 1;
      extent = view.shape[--run];
    }
    strides[axis] = (view.strides[run] ?? 1) * taken;
    taken *= shape[axis];
    if (extent % taken !== 0) return undefined;
  }
  return strides;
}

/** The elements, in C's order, in another shape. One size may be -1. It is a view where it can be, unless `copy` is given. */
export function reshape<T extends DType>(
  x: NDArray<T>,
  shape: ShapeLike,
  options?: { readonly copy?: boolean | null },
): NDArray<T> {
  const { size } = checkArray("reshape", x);
  checkOptions("reshape", options, ["copy"]);
  const given = checkIntegers("reshape: shape", shape, -1);
  const unknown = given.indexOf(-1);
  const sizes = unknown < 0 ? given : given.with(unknown, size / -product(given) || 0);
  if (
    !sizes.every((each) => Number.isInteger(each) && each >= 0) ||
    checkSize("reshape", sizes) !== size ||
    (unknown >= 0 && given.includes(0))
  )
    throw new RangeError(
      `reshape: the ${size} elements of ${formatShape(x.extents)} do not fit ${formatShape(given)}.`,
    );
  const copy = checkBoolean("reshape: copy", options?.copy ?? undefined);
  const strides = copy ? undefined : size === 0 ? sizes.map(() => 0) : stridesFor(x.view, sizes);
  if (strides !== undefined) return x.viewAs("reshape", sizes, strides);
  if (options?.copy === false)
    throw new RangeError(
      `reshape: no view of this array has the shape ${formatShape(sizes)}, and copy is false.`,
    );
  return arrayOf(x.engine, x.nodeFor("reshape"), sizes);
}

/** The elements along one axis, in C's order. It is a view where it can be. */
export function ravel<T extends DType>(x: NDArray<T>): NDArray<T> {
  checkCount("ravel", arguments, 1);
  return reshape(x, checkArray("ravel", x).size);
}

/** The array itself if its elements lie in C's order with no gaps, and otherwise a copy in which they do. */
export function ascontiguousarray<T extends DType>(x: NDArray<T>): NDArray<T> {
  checkCount("ascontiguousarray", arguments, 1);
  const { size, view, engine, extents } = checkArray("ascontiguousarray", x);
  return size === 0 || isRun(view) ? x : arrayOf(engine, x.nodeFor("ascontiguousarray"), extents);
}

/** A view with the axes in this order. */
export function permuteDims<T extends DType>(x: NDArray<T>, axes: readonly number[]): NDArray<T> {
  checkCount("permuteDims", arguments, 2);
  const { ndim } = checkArray("permuteDims", x);
  if (!Array.isArray(axes) || axes.length !== ndim)
    throw misuse("permuteDims", `a list of ${ndim} axes`, axes);
  return x.permuted("permuteDims", checkAxes("permuteDims", axes, ndim));
}

/** A view with the axes in this order, or else reversed. */
export function transpose<T extends DType>(x: NDArray<T>, axes?: readonly number[]): NDArray<T> {
  checkArray("transpose", x);
  return axes === undefined ? x.T : permuteDims(x, axes);
}

/** A view with the last two axes swapped. */
export function matrixTranspose<T extends DType>(x: NDArray<T>): NDArray<T> {
  checkCount("matrixTranspose", arguments, 1);
  checkArray("matrixTranspose", x);
  return x.mT;
}

/** A view with some axes in new places, and the others in their old order. */
export function moveaxis<T extends DType>(x: NDArray<T>, source: Axes, destination: Axes): NDArray<T> {
  checkCount("moveaxis", arguments, 3);
  const { ndim } = checkArray("moveaxis", x);
  const [from, to] = [source, destination].map((axes) =>
    checkAxes("moveaxis", checkIntegers("moveaxis", axes), ndim),
  );
  if (from.length !== to.length)
    throw new RangeError(`moveaxis: there are ${from.length} sources and ${to.length} destinations.`);
  const others = countTo(ndim).filter((axis) => !from.includes(axis));
  return x.permuted(
    "moveaxis",
    countTo(ndim).map((axis) => from[to.indexOf(axis)] ?? (others.shift() as number)),
  );
}

/** A view with two axes swapped. */
export function swapaxes<T extends DType>(x: NDArray<T>, a: number, b: number): NDArray<T> {
  checkCount("swapaxes", arguments, 3);
  const { ndim } = checkArray("swapaxes", x);
  const first = checkAxis("swapaxes", a, ndim);
  const second = checkAxis("swapaxes", b, ndim);
  const axes = countTo(ndim);
  axes[first] = second;
  axes[second] = first;
  return x.permuted("swapaxes", axes);
}

/** A view with new axes of size 1 at these places in the result. */
export function expandDims<T extends DType>(x: NDArray<T>, axis: Axes): NDArray<T> {
  checkCount("expandDims", arguments, 2);
  const given = checkIntegers("expandDims: axis", axis);
  const ndim = checkArray("expandDims", x).ndim + given.length;
  const [shape, strides] = [[...x.extents], [...x.strides]];
  for (const place of checkAxes("expandDims", given, ndim).sort((a, b) => a - b)) {
    shape.splice(place, 0, 1);
    strides.splice(place, 0, 0);
  }
  checkSize("expandDims", shape);
  return x.viewAs("expandDims", shape, strides);
}

/** A view without these axes of size 1, or without any. */
export function squeeze<T extends DType>(x: NDArray<T>, axis?: Axes): NDArray<T> {
  const { shape, ndim } = checkArray("squeeze", x);
  const axes = checkAxes("squeeze", axis, ndim);
  const long = axis === undefined ? undefined : axes.find((each) => shape[each] !== 1);
  if (long !== undefined)
    throw new RangeError(`squeeze: axis ${long} of ${formatShape(shape)} does not have the size 1.`);
  return x.permuted(
    "squeeze",
    countTo(ndim).filter((each) => shape[each] !== 1 || !axes.includes(each)),
  );
}

/** A view with the order along these axes reversed. */
export function flip<T extends DType>(x: NDArray<T>, options?: AxesOptions): NDArray<T> {
  checkOptions("flip", options, AXIS);
  const { shape, ndim } = checkArray("flip", x);
  const strides = [...x.strides];
  let { offset } = x;
  for (const axis of checkAxes("flip", options?.axis, ndim)) {
    offset += (shape[axis] - 1) * strides[axis];
    strides[axis] = 0 - strides[axis];
  }
  return x.viewAs("flip", shape, strides, offset);
}

/** A view that repeats the elements to fill a shape. It cannot be written. */
export function broadcastTo<T extends DType>(x: NDArray<T>, shape: ShapeLike): NDArray<T> {
  checkCount("broadcastTo", arguments, 2);
  const sizes = checkShape("broadcastTo", shape);
  if (!spreadsTo(checkArray("broadcastTo", x).shape, sizes))
    throw new RangeError(
      `broadcastTo: the shape ${formatShape(x.extents)} cannot be broadcast to ${formatShape(sizes)}.`,
    );
  return x.viewAs("broadcastTo", sizes, x.stridesIn(sizes), x.offset, product(sizes) > x.size);
}

/** The shape that these shapes broadcast to. */
export function broadcastShapes(...shapes: readonly ShapeLike[]): number[] {
  const subject = "broadcastShapes";
  return [
    ...shapes.reduce<readonly number[]>(
      (all, shape) => broadcastTwo(subject, all, checkShape(subject, shape)),
      [],
    ),
  ];
}

/** Views of the arrays that all have one shape. */
export function broadcastArrays<const A extends readonly NDArray[]>(...arrays: A): A {
  const subject = "broadcastArrays";
  const shape = arrays.reduce<readonly number[]>(
    (all, x) => broadcastTwo(subject, all, checkArray(subject, x).shape),
    [],
  );
  return arrays.map((x) => broadcastTo(x, shape)) as readonly NDArray[] as A;
}

/** A view of the indices from `start` up to `end` along one axis, which must be in range. */
export function sliceAlong<T extends DType>(
  subject: string,
  x: NDArray<T>,
  axis: number,
  start: number,
  end: number,
): NDArray<T> {
  const { strides } = x;
  return x.viewAs(subject, x.extents.with(axis, end - start), strides, x.offset + start * strides[axis]);
}

/** A view for each index along an axis. The default is the first axis. */
export function unstack<T extends DType>(x: NDArray<T>, options?: AxisOptions): NDArray<T>[] {
  checkOptions("unstack", options, AXIS);
  const axis = checkAxis("unstack", options?.axis ?? 0, checkArray("unstack", x).ndim);
  const { shape, strides } = x;
  const [restShape, restStrides] = [shape.toSpliced(axis, 1), strides.toSpliced(axis, 1)];
  return countTo(shape[axis]).map((index) =>
    x.viewAs("unstack", restShape, restStrides, x.offset + index * strides[axis]),
  );
}

/** A view of a diagonal of the last two axes. A positive `offset` is above the main one. */
export function diagonal<T extends DType>(x: NDArray<T>, options?: { readonly offset?: number }): NDArray<T> {
  checkOptions("diagonal", options, ["offset"]);
  checkAxis("diagonal", -2, checkArray("diagonal", x).ndim);
  const [offset] = checkIntegers("diagonal: offset", [options?.offset ?? 0]);
  const [[rows, columns], [down, across]] = [x.extents.slice(-2), x.strides.slice(-2)];
  const [row, column] = [Math.max(-offset, 0), Math.max(offset, 0)];
  const length = Math.max(Math.min(rows - row, columns - column), 0);
  return x.viewAs(
    "diagonal",
    [...x.extents.slice(0, -2), length],
    [...x.strides.slice(0, -2), down + across],
    x.offset + row * down + column * across,
  );
}

/** A view of every window of this shape along these axes, with the window's axes last. It cannot be written. */
export function slidingWindowView<T extends DType>(
  x: NDArray<T>,
  window: ShapeLike,
  options?: AxesOptions,
): NDArray<T> {
  const subject = "slidingWindowView";
  checkOptions(subject, options, AXIS);
  const sizes = checkIntegers(`${subject}: window`, window, 1);
  const axes = checkAxes(subject, options?.axis, checkArray(subject, x).ndim);
  if (axes.length !== sizes.length)
    throw new RangeError(
      `${subject}: the window ${formatShape(sizes)} needs one size for each of ${axes.length} axes.`,
    );
  const [shape, strides] = [[...x.extents], [...x.strides]];
  axes.forEach((axis, index) => {
    if (sizes[index] > shape[axis])
      throw new RangeError(
        `${subject}: the window ${formatShape(sizes)} does not fit in ${formatShape(x.extents)}.`,
      );
    shape[axis] -= sizes[index] - 1;
    shape.push(sizes[index]);
    strides.push(strides[axis]);
  });
  checkSize(subject, shape);
  return x.viewAs(subject, shape, strides, x.offset, true);
}
