import { checkOptions, misuse } from "@cuda-node/core/extend";
import type { DType } from "../../array/dtypes.ts";
import { arrayOf, checkArray, type NDArray } from "../../array/ndarray.ts";
import { broadcastTwo, checkAxis, formatShape } from "../../array/shapes.ts";
import { viewNode } from "../../record/nodes.ts";
import { filled } from "../creation.ts";
import { type AxisOptions, ravel, reshape } from "../views.ts";
import {
  checkedIndices,
  type Index,
  type IndexList,
  isMany,
  positionsOf,
  type Selection,
  select,
  sizeOf,
  viewFor,
} from "./selection.ts";

/** A new array of the selected elements. */
export function gather<T extends DType>(subject: string, x: NDArray<T>, selection: Selection): NDArray<T> {
  const { shape, positions } = selection;
  const size = sizeOf(selection);
  const contents = x.cellFor(subject).read(subject);
  // A recipe is stored before it is gathered from, which would be wasted on a copy.
  const source = contents.kind === "apply" && contents.detail.name === "copy" ? contents.inputs[0] : contents;
  if (size === 0) return filled(subject, x.engine, shape, false, x.elementType);
  return arrayOf(
    x.engine,
    viewNode(x.engine, source, viewFor(selection), positions?.nodeFor(subject, shape, size)),
    shape,
  );
}

/** The slices at a list of indices along an axis, which are known to be in range. */
export function slicesAt<T extends DType>(
  subject: string,
  x: NDArray<T>,
  axis: number,
  indices: NDArray<"i64">,
): NDArray<T> {
  const { strides, offset } = x;
  const shape = x.extents.with(axis, indices.size);
  using spread = reshape(indices, [indices.size, ...shape.slice(axis + 1).fill(1)]);
  return gather(subject, x, {
    shape,
    strides: strides.with(axis, 0),
    offset,
    ...positionsOf([[spread, strides[axis]]]),
  });
}

/** NumPy's `x[...]`. Slices give a view. One element, or those that integer arrays choose, are a copy. */
export function get<T extends DType>(x: NDArray<T>, ...indices: readonly Index[]): NDArray<T> {
  const selection = select("get", x, indices);
  const { shape, strides, offset, positions } = selection;
  const isCopy = positions !== undefined || (shape.length === 0 && !indices.includes("..."));
  return isCopy ? gather("get", x, selection) : x.viewAs("get", shape, strides, offset);
}

/** The indices that stand for `indices` along one axis of `x`, or of `x` flattened. */
export function alongAxis(subject: string, x: NDArray, indices: unknown, axis: number | undefined): Index[] {
  if (!isMany(indices) && typeof indices !== "number")
    throw misuse(`${subject}: indices`, "an integer array or list", indices);
  return [...Array(checkAxis(subject, axis ?? 0, x.ndim)).fill(":"), indices];
}

/** The elements at these indices along an axis. With no axis, it is as if the array were flat. */
export function take<T extends DType>(
  x: NDArray<T>,
  indices: NDArray | IndexList | number,
  options?: AxisOptions,
): NDArray<T> {
  checkOptions("take", options, ["axis"]);
  checkArray("take", x);
  const source = options?.axis === undefined ? ravel(x) : x;
  return gather("take", source, select("take", source, alongAxis("take", source, indices, options?.axis)));
}

/** For each index in `indices`, the element with that index along the axis and the same ones along the others. The default is the last axis. */
export function takeAlongAxis<T extends DType>(
  x: NDArray<T>,
  indices: NDArray,
  options?: AxisOptions,
): NDArray<T> {
  const subject = "takeAlongAxis";
  checkOptions(subject, options, ["axis"]);
  const axis = checkAxis(subject, options?.axis ?? -1, checkArray(subject, x).ndim);
  if (checkArray(subject, indices).ndim !== x.ndim)
    throw new RangeError(
      `${subject}: the indices, of shape ${formatShape(indices.extents)}, need ${x.ndim} axes.`,
    );
  const shape = broadcastTwo(subject, x.extents.with(axis, 1), indices.extents);
  const picked = positionsOf([[checkedIndices(subject, x, indices, x.extents[axis]), x.strides[axis]]]);
  return gather(subject, x, {
    shape,
    strides: x.stridesIn(shape).with(axis, 0),
    offset: x.offset,
    ...picked,
  });
}
