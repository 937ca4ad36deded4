import { atomic, type ScalarFunction, TYPES } from "@cuda-node/kernels/internal";
import { arrayOf, checkSameDevice, NDArray } from "../../array/ndarray.ts";
import { cast, type Operand, operandNode } from "../../array/operands.ts";
import { isScalar } from "../../array/scalars.ts";
import { formatShape, sameShape, spreadsTo } from "../../array/shapes.ts";
import { storedNode } from "../../record/nodes.ts";
import { asarray, type NestedValues } from "../asarray.ts";
import { counting } from "../creation.ts";
import { add, equal, multiply, where } from "../elementwise.ts";
import { broadcastTo, moveaxis, reshape } from "../views.ts";
import { gather, slicesAt } from "./get.ts";
import { checkMask, isMask, type Mask, ranksIn } from "./masks.ts";
import { type Index, isMany, type Selection, select, sizeOf, viewFor } from "./selection.ts";

/** What can be assigned: a scalar, an array, or lists as `asarray` takes them. */
export type Assignable = NDArray | NestedValues;

function arrayFor(x: NDArray, given: unknown): NDArray {
  return given instanceof NDArray
    ? given
    : asarray(given as NestedValues, { dtype: x.dtype, device: x.device });
}

/** The value in the array's type, such that it broadcasts to the shape. */
export function fitted(subject: string, x: NDArray, given: unknown, shape: readonly number[]): Operand {
  if (isScalar(given)) return given;
  const value = arrayFor(x, given);
  checkSameDevice(subject, x.engine, value);
  const extra = Math.max(value.ndim - shape.length, 0);
  const rest = [...value.extents];
  if (rest.splice(0, extra).some((size) => size !== 1) || !spreadsTo(rest, shape))
    throw new RangeError(
      `${subject}: a value of shape ${formatShape(value.extents)} does not fit ${formatShape(shape)}.`,
    );
  return cast(subject, extra > 0 ? reshape(value, rest) : value, x.elementType);
}

/** Writes a fitted value to the selected elements, or to those of them for which a mask is true. */
export function scatter(
  subject: string,
  x: NDArray,
  selection: Selection,
  value: Operand,
  combine?: ScalarFunction,
  mask?: NDArray<"bool">,
): void {
  const cell = x.cellFor(subject);
  if (x.isReadOnly)
    throw new TypeError(
      `${subject}: the view repeats its elements, so it cannot be written. Write to a copy().`,
    );
  const { shape, positions } = selection;
  const size = sizeOf(selection);
  if (size === 0) return;
  const values = operandNode(subject, value, x.elementType, shape, size);
  const more = positions === undefined ? [] : [positions.nodeFor(subject, shape, size)];
  if (mask !== undefined) more.push(mask.nodeFor(subject, shape, size));
  cell.write(subject, viewFor(selection), combine, values, ...more);
}

/** Whether each position is the last of its equals. As in NumPy, that is the one whose value stays. */
function lastOfEach(x: NDArray, { positions, step = 1, offset }: Selection): NDArray<"bool"> {
  const { engine } = x;
  const { shape, size } = positions as NDArray;
  const count = x.cellFor("set").node.size;
  const type = size < 2 ** 31 ? TYPES.i32 : TYPES.i64;
  // The positions of a single axis are its indices, so a place for each of those is enough.
  const spacing = Math.abs(step);
  const places = add(multiply(positions as NDArray<"i64">, Math.sign(step)), Math.floor(offset / spacing));
  const length = Math.ceil(count / spacing);
  using latest = arrayOf(engine, storedNode(type, length, engine.runner.allocate(type, length)), [length]);
  const selection = { shape, strides: shape.map(() => 0), offset: 0, positions: places, step: 1 };
  const order = cast("set", counting(engine, shape), type);
  scatter("set", latest, selection, 0);
  scatter("set", latest, selection, order, atomic("maximum", type));
  return equal(gather("set", latest, selection), order);
}

function setWhere(x: NDArray, indices: readonly Index[], at: number, given: unknown): void {
  const mask = checkMask("set", x, indices[at]);
  const others = indices.toSpliced(at, 1);
  if (others.some((index) => isMany(index) || isMask(index)))
    throw new TypeError("set takes one mask, or integer arrays, but not both.");
  const selection = select("set", x, others.toSpliced(at, 0, ...Array(mask.ndim).fill(":")));
  const { shape } = selection;
  const region = x.viewAs("set", shape, selection.strides, selection.offset);
  const first = firstAxisOf(indices, at, shape.length, mask.ndim);
  if (!sameShape(shape.slice(first, first + mask.ndim), mask.shape))
    throw new RangeError(
      `set: a mask of shape ${formatShape(mask.shape)} does not fit ${formatShape(shape)} at axis ${first}.`,
    );
  const rest = shape.toSpliced(first, mask.ndim);
  const spread = (marks: NDArray): NDArray => reshape(marks, [...mask.shape, ...rest.slice(first).fill(1)]);
  if (isScalar(given)) {
    scatter("set", x, selection, where(spread(mask), given, region));
    return;
  }
  // As in NumPy, the marked elements are the first axis of the value if a slice parts the mask from an integer.
  const picks = indices.flatMap((index, place) => (place === at || isInteger(index) ? place : []));
  const axis = (picks.at(-1) as number) - picks[0] < picks.length ? first : 0;
  const value = arrayFor(x, given);
  const count = value.extents.at(axis - rest.length - 1) ?? 1;
  const wanted = rest.toSpliced(axis, 0, count);
  const values = moveaxis(broadcastTo(fitted("set", x, value, wanted) as NDArray, wanted), axis, first);
  if (count === 1) {
    const same = reshape(values, rest.toSpliced(first, 0, ...mask.shape.map(() => 1)));
    scatter("set", x, selection, where(spread(mask), same, region));
    return;
  }
  const { marks, ranks } = ranksIn(mask, count);
  const dealt = count === 0 ? region : reshape(slicesAt("set", values, first, ranks), shape);
  scatter("set", x, selection, where(spread(marks), dealt, region));
}

function isInteger(index: unknown): boolean {
  return typeof index === "number" || typeof index === "bigint";
}

/** The axis of the selection at which the index at this place begins. */
function firstAxisOf(indices: readonly Index[], at: number, ndim: number, width: number): number {
  const axesOf = (some: readonly Index[]): number => some.filter((index) => !isInteger(index)).length;
  const before = indices.slice(0, at);
  return before.includes("...") ? ndim - width - axesOf(indices.slice(at + 1)) : axesOf(before);
}

/** NumPy's `x[...] = value`: the last argument is the value. One of the indices may be a mask, and then the value may have an axis with an entry for each marked element. */
export function set(x: NDArray, ...args: readonly [...indices: (Index | Mask)[], value: Assignable]): void {
  if (args.length === 0) throw new TypeError("set needs a value.");
  const indices = args.slice(0, -1) as Index[];
  const at = indices.findIndex(isMask);
  if (at >= 0) {
    setWhere(x, indices, at, args.at(-1));
    return;
  }
  const selection = select("set", x, indices);
  const value = fitted("set", x, args.at(-1), selection.shape);
  const mayDiffer =
    value instanceof NDArray &&
    value.size > 1 &&
    (selection.positions?.size ?? 0) > 1 &&
    sizeOf(selection) > 0;
  scatter("set", x, selection, value, undefined, mayDiffer ? lastOfEach(x, selection) : undefined);
}
