// Arrays made of others' elements, moved about.

import { checkInteger, checkOptions, misuse } from "@cuda-node/core/extend";
import { checkCount } from "../array/arguments.ts";
import { type DType, promote } from "../array/dtypes.ts";
import { arrayOf, checkArray, checkSameDevice, NDArray } from "../array/ndarray.ts";
import { type Operand, operate } from "../array/operands.ts";
import { isScalar, typeWith, valueIn } from "../array/scalars.ts";
import { type Axes, checkAxis, checkIntegers, checkSize, formatShape, sameShape } from "../array/shapes.ts";
import { createNode, type Node } from "../graph/node.ts";
import { boxOf, denseStrides, viewOf } from "../graph/view.ts";
import { castNode, constantNode, storedNode, viewNode } from "../record/nodes.ts";
import { filled } from "./creation.ts";
import { copy } from "./data-types.ts";
import {
  type AxesOptions,
  type AxisOptions,
  broadcastTo,
  expandDims,
  ravel,
  reshape,
  sliceAlong,
} from "./views.ts";

/** More parts than this are written one by one, since a fused kernel tests each element against every part. */
const MOST_FUSED_PARTS = 8;

/** The background, of this shape, with the patch's elements from `corner` on. */
export function withPatch(
  subject: string,
  background: Node,
  shape: readonly number[],
  patch: NDArray,
  corner: readonly number[],
): Node {
  if (patch.size === 0) return background;
  const { type, size } = background;
  const values = castNode(patch.nodeFor(subject), type);
  if (patch.size === size) return values;
  const strides = denseStrides(shape);
  const offset = corner.reduce((sum, index, axis) => sum + index * strides[axis], 0);
  const box = boxOf(viewOf(patch.shape, strides, offset), size) ?? {
    extents: shape,
    starts: corner,
    sizes: patch.shape,
  };
  return createNode("embed", type, size, [background, values], box);
}

function checkArrays(subject: string, arrays: unknown): NDArray[] {
  if (!Array.isArray(arrays) || arrays.length === 0)
    throw misuse(subject, "a list of at least one array", arrays);
  const checked = Array.from(arrays, (x) => checkArray(subject, x));
  for (const x of checked) checkSameDevice(subject, checked[0].engine, x);
  return checked;
}

export function join<T extends DType>(subject: string, arrays: readonly NDArray[], axis: number): NDArray<T> {
  const [first] = arrays;
  const { engine } = first;
  let type = first.elementType;
  let length = 0;
  for (const x of arrays) {
    if (x.ndim !== first.ndim || !sameShape(x.extents.with(axis, 0), first.shape.with(axis, 0)))
      throw new RangeError(
        `${subject}: the shapes ${formatShape(first.shape)} and ${formatShape(x.extents)} differ outside axis ${axis}.`,
      );
    type = promote(type, x.elementType);
    length += x.extents[axis];
  }
  const shape = first.shape.with(axis, length);
  const size = checkSize(subject, shape);
  const corner = shape.map(() => 0);
  if (arrays.length <= MOST_FUSED_PARTS) {
    let node = constantNode(type, size, valueIn(subject, false, type));
    for (const x of arrays) {
      node = withPatch(subject, node, shape, x, [...corner]);
      corner[axis] += x.extents[axis];
    }
    return arrayOf(engine, node, shape);
  }
  const result = arrayOf<T>(engine, storedNode(type, size, engine.runner.allocate(type, size)), shape);
  for (const x of arrays) {
    const { view } = sliceAlong(subject, result, axis, corner[axis], corner[axis] + x.extents[axis]);
    if (x.size > 0)
      result.cellFor(subject).write(subject, view, undefined, castNode(x.nodeFor(subject), type));
    corner[axis] += x.extents[axis];
  }
  return result;
}

/** The arrays one after another along an axis, which is the first by default. With `null` they are flattened. */
export function concat<T extends DType>(
  arrays: readonly NDArray<T>[],
  options?: { readonly axis?: number | null },
): NDArray<T> {
  checkOptions("concat", options, ["axis"]);
  const parts = checkArrays("concat", arrays).map((x) => (options?.axis === null ? ravel(x) : x));
  return join("concat", parts, checkAxis("concat", options?.axis ?? 0, parts[0].ndim));
}

/** Arrays of one shape along a new axis, which is the first by default. */
export function stack<T extends DType>(arrays: readonly NDArray<T>[], options?: AxisOptions): NDArray<T> {
  checkOptions("stack", options, ["axis"]);
  const parts = checkArrays("stack", arrays);
  const odd = parts.find((x) => !sameShape(x.extents, parts[0].shape));
  if (odd)
    throw new RangeError(
      `stack: the shapes ${formatShape(parts[0].shape)} and ${formatShape(odd.shape)} differ.`,
    );
  const axis = checkAxis("stack", options?.axis ?? 0, parts[0].ndim + 1);
  return join(
    "stack",
    parts.map((x) => expandDims(x, axis)),
    axis,
  );
}

/** The elements moved along axes, with those that fall off the end coming back at the start. With no axis, it is as if flat. */
export function roll<T extends DType>(x: NDArray<T>, shift: Axes, options?: AxesOptions): NDArray<T> {
  checkOptions("roll", options, ["axis"]);
  const shifts = checkIntegers("roll: shift", shift);
  const axis = options?.axis ?? undefined;
  const source = checkArray("roll", x).ndim !== 1 && axis === undefined ? ravel(x) : x;
  const { extents: shape, ndim, engine } = source;
  const axes = checkIntegers("roll: axis", axis ?? 0).map((each) => checkAxis("roll", each, ndim));
  if (shifts.length !== axes.length && shifts.length !== 1 && axes.length !== 1)
    throw new RangeError(`roll: there are ${shifts.length} shifts and ${axes.length} axes.`);
  if (x.size === 0 || shifts.length === 0 || axes.length === 0) return copy(x);
  const turns = shape.map(() => 0);
  for (let i = 0; i < Math.max(shifts.length, axes.length); i++) {
    const each = axes[i] ?? axes[0];
    turns[each] = (turns[each] + shape[each] - ((shifts[i] ?? shifts[0]) % shape[each])) % shape[each];
  }
  const view = viewOf(shape, source.strides, source.offset, 0, turns);
  return arrayOf(engine, viewNode(engine, source.cellFor("roll").read("roll"), view), x.extents);
}

/** The whole array, repeated so many times along each axis. */
export function tile<T extends DType>(x: NDArray<T>, repetitions: Axes): NDArray<T> {
  checkCount("tile", arguments, 2);
  const given = checkIntegers("tile: repetitions", repetitions, 0);
  const ndim = Math.max(checkArray("tile", x).ndim, given.length);
  const [counts, sizes] = [given, x.extents].map((list) => [...Array(ndim - list.length).fill(1), ...list]);
  const shape = sizes.map((size, axis) => size * counts[axis]);
  checkSize("tile", shape);
  const { strides } = reshape(x, sizes);
  const view = viewOf(
    sizes.flatMap((size, axis) => [counts[axis], size]),
    strides.flatMap((stride) => [0, stride]),
    x.offset,
  );
  return arrayOf(x.engine, viewNode(x.engine, x.cellFor("tile").read("tile"), view), shape);
}

/** Options of {@link diff}. */
export interface DiffOptions extends AxisOptions {
  /** How many times to take differences. The default is 1. */
  readonly n?: number;
  /** What to put before the array along the axis first. */
  readonly prepend?: Operand;
  /** What to put after it. */
  readonly append?: Operand;
}

/** Each element less the one before it along an axis, which is the last by default. */
export function diff<T extends DType>(x: NDArray<T>, options?: DiffOptions): NDArray<T> {
  checkOptions("diff", options, ["axis", "n", "prepend", "append"]);
  const axis = checkAxis("diff", options?.axis ?? -1, checkArray("diff", x).ndim);
  const n = checkInteger("diff: n", options?.n ?? 1);
  const edge = x.extents.with(axis, 1);
  const parts = [options?.prepend, x, options?.append].flatMap((part) => {
    if (isScalar(part)) return filled("diff", x.engine, edge, part, typeWith(x.elementType, part));
    return part === undefined
      ? []
      : part instanceof NDArray && part.ndim === 0
        ? broadcastTo(part, edge)
        : part;
  });
  let result = n > 0 && parts.length === 1 ? x : join<T>("diff", checkArrays("diff", parts), axis);
  for (let i = 0; i < n && result.shape[axis] > 0; i++) {
    const length = result.shape[axis];
    const pair = [
      sliceAlong("diff", result, axis, 1, length),
      sliceAlong("diff", result, axis, 0, length - 1),
    ];
    result = operate(result.dtype === "bool" ? "notEqual" : "subtract", result.elementType, pair, "diff");
  }
  return result;
}
