import { checkInteger, checkOptions } from "@cuda-node/core/extend";
import { atomic, defineFunction, TYPES } from "@cuda-node/kernels/internal";
import type { DType } from "../array/dtypes.ts";
import { arrayOf, checkArray, checkSameDevice, NDArray } from "../array/ndarray.ts";
import { apply, cast } from "../array/operands.ts";
import { checkAxis, checkSize, formatShape } from "../array/shapes.ts";
import { viewOf } from "../graph/view.ts";
import { viewNode } from "../record/nodes.ts";
import { asarray } from "./asarray.ts";
import { filled } from "./creation.ts";
import { scan } from "./cumulative.ts";
import { copy } from "./data-types.ts";
import { less } from "./elementwise.ts";
import { refuseInCapture, snapshot } from "./filtering.ts";
import { slicesAt } from "./indexing/get.ts";
import { type IndexList, isMany } from "./indexing/selection.ts";
import { scatter } from "./indexing/set.ts";
import { read } from "./reading.ts";
import { max } from "./reductions.ts";
import { broadcastTo, ravel } from "./views.ts";

/** Options of {@link repeat}. */
export interface RepeatOptions {
  /** The axis. By default the array is flattened first. */
  readonly axis?: number | null;
}

const CHECKED_COUNT = defineFunction(
  "repeat",
  TYPES.i64,
  "(unsigned long long)$0 <= 1ull << 48 ? $0 : ($fault.raise($0, 0), 0)",
  { fault: "repeat: repeats must be from 0 to 2^48, got {1}." },
);

function alongOf<T extends DType>(x: NDArray<T>, options: RepeatOptions | undefined): [NDArray<T>, number] {
  checkArray("repeat", x).cellFor("repeat");
  checkOptions("repeat", options, ["axis"]);
  const axis = options?.axis ?? undefined;
  return axis === undefined ? [ravel(x), 0] : [x, checkAxis("repeat", axis, x.ndim)];
}

function repeatEvenly<T extends DType>(x: NDArray<T>, axis: number, count: number): NDArray<T> {
  const shape = x.shape.with(axis, x.shape[axis] * count);
  checkSize("repeat", shape);
  const view = viewOf(x.shape.toSpliced(axis + 1, 0, count), x.strides.toSpliced(axis + 1, 0, 0), x.offset);
  return arrayOf(x.engine, viewNode(x.engine, x.cellFor("repeat").read("repeat"), view), shape);
}

function checkCounts(x: NDArray, given: NDArray | IndexList, length: number): NDArray {
  const isList = Array.isArray(given);
  const counts = given instanceof NDArray ? given : asarray(given as number[], { device: x.device });
  checkSameDevice("repeat", x.engine, counts);
  if (isList)
    for (const count of given) if (typeof count !== "bigint") checkInteger("repeat: repeats", count);
  if (!isList && !counts.elementType.isInteger)
    throw new TypeError(`repeat needs repeats of an integer type, got ${counts.dtype}. Use astype("i64").`);
  if (counts.ndim <= 1 && (counts.size === 1 || counts.size === length)) return counts;
  throw new RangeError(
    `repeat: repeats of shape ${formatShape(counts.shape)} do not fit an axis of ${length}.`,
  );
}

async function repeatEach<T extends DType>(
  given: NDArray<T>,
  repeats: NDArray | IndexList,
  options: RepeatOptions | undefined,
): Promise<NDArray<T>> {
  const subject = "repeat";
  const [source, axis] = alongOf(given, options);
  const { engine, shape } = source;
  const length = shape[axis];
  refuseInCapture(subject, source);
  const counts = broadcastTo(checkCounts(source, repeats, length), length);
  using x = snapshot(subject, source);
  if (length === 0) return copy(x);
  using checked = apply(subject, CHECKED_COUNT, TYPES.i64, [counts]);
  using ends = scan<"i64">(subject, "sum", checked, TYPES.i64);
  checked.close();
  // The greatest and not the last, which may have wrapped.
  const total = Number((await read(max(ends)))[0]);
  const result = shape.with(axis, total);
  if (checkSize(subject, result) === 0) return filled(subject, engine, result, false, x.elementType);
  // The index of a result's source is the number of runs that have ended by then.
  const type = length < 2 ** 31 ? TYPES.i32 : TYPES.i64;
  using endings = filled(subject, engine, [total], 0, type);
  const selection = { shape: [length], strides: [0], offset: 0, positions: ends, step: 1 };
  using isInside = less(ends, total);
  scatter(subject, endings, selection, 1, atomic("add", type), isInside);
  using indices = scan(subject, "sum", endings, type);
  using wide = cast<"i64">(subject, indices, TYPES.i64);
  return slicesAt(subject, x, axis, wide);
}

/** Each element so many times in a row, along an axis. With no axis, it is as if the array were flat. */
export function repeat<T extends DType>(x: NDArray<T>, repeats: number, options?: RepeatOptions): NDArray<T>;
/** Each element its own number of times. The size then depends on data, so the result is a promise. */
export function repeat<T extends DType>(
  x: NDArray<T>,
  repeats: NDArray | IndexList,
  options?: RepeatOptions,
): Promise<NDArray<T>>;
export function repeat<T extends DType>(
  x: NDArray<T>,
  repeats: number | NDArray | IndexList,
  options?: RepeatOptions,
): NDArray<T> | Promise<NDArray<T>> {
  if (isMany(repeats)) return repeatEach(x, repeats, options);
  return repeatEvenly(...alongOf(x, options), checkInteger("repeat: repeats", repeats));
}
