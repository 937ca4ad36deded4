// Results whose sizes depend on data. Each queues or records all that it reads before it first waits.

import { checkOptions } from "@cuda-node/core/extend";
import { type NumberType, TYPES } from "@cuda-node/kernels/internal";
import { checkCount } from "../array/arguments.ts";
import type { DType } from "../array/dtypes.ts";
import { arrayOf, checkArray, type NDArray } from "../array/ndarray.ts";
import { cast } from "../array/operands.ts";
import { checkAxis, formatShape, sameShape } from "../array/shapes.ts";
import type { Block } from "../graph/block.ts";
import { denseStrides } from "../graph/view.ts";
import { compact } from "../primitives/compaction.ts";
import { Inputs } from "../primitives/inputs.ts";
import type { Engine } from "../record/engine.ts";
import { storedNode } from "../record/nodes.ts";
import { counting, filled } from "./creation.ts";
import { copy } from "./data-types.ts";
import { floorDivide, remainder } from "./elementwise.ts";
import { slicesAt } from "./indexing/get.ts";
import { checkMask, type Mask } from "./indexing/masks.ts";
import { item, launch } from "./reading.ts";
import { countNonzero } from "./reductions.ts";
import { type AxisOptions, reshape } from "./views.ts";

/** A result that fills less than this share of its block moves to a smaller one. */
const LEAST_FILLED = 1 / 4;
const SMALL_BLOCK_BYTES = 1 << 16;

export function refuseInCapture(subject: string, x: NDArray): void {
  if (x.engine.capture !== undefined)
    throw new TypeError(`${subject} cannot be captured, since the size of its result depends on data.`);
}

/** The elements as they are now, to gather from later. Unlike a copy of a view, it is never stored for that. */
export function snapshot<T extends DType>(subject: string, x: NDArray<T>): NDArray<T> {
  const contents = x.cellFor(subject).read(subject);
  if (contents.kind !== "stored" || contents.volatile) return copy(x);
  using whole = arrayOf<T>(x.engine, contents, [contents.size]);
  return whole.viewAs(subject, x.shape, x.strides, x.offset);
}

/** An array of the first elements of a block, which it takes over. */
export function frontOf<T extends DType>(
  engine: Engine,
  type: NumberType,
  block: Block,
  length: number,
): NDArray<T> {
  const front = arrayOf<T>(engine, storedNode(type, length, block), [length]);
  const bytes = block.buffer.length * type.size;
  if (length === 0 || bytes <= SMALL_BLOCK_BYTES || length * type.size >= bytes * LEAST_FILLED) return front;
  const tight = copy(front);
  front.close();
  launch(tight);
  return tight;
}

/** The marked elements, given room for `most`. The mask has the size of `x`. */
async function markedWithin<T extends DType>(
  subject: string,
  x: NDArray<T>,
  mask: NDArray<"bool">,
  most: number,
): Promise<NDArray<T>> {
  const { engine, elementType: type } = x;
  const inputs = new Inputs(engine, [mask.nodeFor(subject), x.nodeFor(subject)]);
  const [out, total] = [engine.runner.allocate(type, most), engine.runner.allocate(TYPES.i64, 1)];
  compact(inputs, type, x.size, out, total);
  inputs.release();
  using count = arrayOf<"i64">(engine, storedNode(TYPES.i64, 1, total), []);
  return frontOf(engine, type, out, await item(count));
}

/** The marked elements, in C's order. */
async function marked<T extends DType>(
  subject: string,
  x: NDArray<T>,
  mask: NDArray<"bool">,
): Promise<NDArray<T>> {
  const { engine, elementType: type, size } = x;
  refuseInCapture(subject, x);
  if (size === 0) return filled(subject, engine, [0], false, type);
  // Room for them all saves a pass to count them, where the device can spare it.
  if (size * type.size <= engine.runner.slack) return markedWithin(subject, x, mask, size);
  using values = copy(x);
  using marks = copy(mask);
  return await markedWithin(subject, values, marks, await item(countNonzero(marks)));
}

/** The indices of the marked elements, as if the mask were flat. */
export function placesOf(subject: string, mask: NDArray<"bool">): Promise<NDArray<"i64">> {
  return marked(subject, counting(mask.engine, [mask.size]), mask);
}

/** The elements that a mask marks: NumPy's `x[mask]`. The mask covers the axes from `axis` on, which become one. By default those are the first. */
export async function filter<T extends DType>(
  x: NDArray<T>,
  mask: Mask,
  options?: AxisOptions,
): Promise<NDArray<T>> {
  const subject = "filter";
  const { shape, ndim } = checkArray(subject, x);
  checkOptions(subject, options, ["axis"]);
  const marks = checkMask(subject, x, mask);
  const axis = options?.axis === undefined ? 0 : checkAxis(subject, options.axis, ndim);
  const end = axis + marks.ndim;
  if (!sameShape(shape.slice(axis, end), marks.shape))
    throw new RangeError(
      `${subject}: a mask of shape ${formatShape(marks.shape)} does not fit ${formatShape(shape)} at axis ${axis}.`,
    );
  x.cellFor(subject);
  if (marks.ndim === ndim) return marked(subject, x, marks);
  using kept = snapshot(subject, x);
  using rows = reshape(kept, shape.toSpliced(axis, marks.ndim, marks.size));
  using places = await placesOf(subject, marks);
  return slicesAt(subject, rows, axis, places);
}

/** The indices of the elements that are not zero, in C's order: one array for each axis. */
export async function nonzero(x: NDArray): Promise<NDArray<"i64">[]> {
  checkCount("nonzero", arguments, 1);
  const { shape, ndim } = checkArray("nonzero", x);
  if (ndim === 0) throw new RangeError("nonzero needs an array of at least one axis.");
  const places = await placesOf("nonzero", cast("nonzero", x, TYPES.bool));
  return denseStrides(shape).map((stride, axis) => {
    const passed = stride === 1 ? places : floorDivide(places, stride);
    return axis === 0 ? passed : remainder(passed, shape[axis]);
  });
}
