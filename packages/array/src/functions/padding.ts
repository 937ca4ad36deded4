import { checkChoice, checkOptions, misuse } from "@cuda-node/core/extend";
import { TYPES } from "@cuda-node/kernels/internal";
import { accumulating, type DType, isExact, type Promoted, promote } from "../array/dtypes.ts";
import { arrayOf, checkArray, type NDArray } from "../array/ndarray.ts";
import { cast, operate } from "../array/operands.ts";
import { isScalar, type Scalar, valueIn } from "../array/scalars.ts";
import { checkIntegers, checkSize, formatShape } from "../array/shapes.ts";
import { constantNode } from "../record/nodes.ts";
import { counting, onesLike } from "./creation.ts";
import { copy } from "./data-types.ts";
import { clip, minimum, remainder, subtract, where } from "./elementwise.ts";
import { gather } from "./indexing/get.ts";
import { positionsOf } from "./indexing/selection.ts";
import { withPatch } from "./joining.ts";
import { alongOf, reduce } from "./reductions.ts";
import { flip, reshape, slidingWindowView } from "./views.ts";

/** How many elements to add: one number for both ends of every axis, one `[before, after]` for all, or one for each axis. */
export type PadWidth = number | readonly number[] | readonly (readonly number[])[];

/** Options of {@link pad}. */
export interface PadOptions {
  /** What the new elements are. `"reflect"` mirrors about the edge's element, and `"symmetric"` repeats it. */
  readonly mode?: "constant" | "edge" | "reflect" | "symmetric" | "wrap";
  /** The value for `"constant"`. The default is 0. */
  readonly constantValues?: Scalar;
}

const MODES = ["constant", "edge", "reflect", "symmetric", "wrap"] as const;

function widthsOf(width: PadWidth, ndim: number): [before: number, after: number][] {
  const given: readonly unknown[] = Array.isArray(width) && Array.isArray(width[0]) ? width : [width];
  if (given.length !== 1 && given.length !== ndim)
    throw misuse("pad: width", `1 or ${ndim} pairs`, given.length, RangeError);
  return Array.from({ length: ndim }, (_, axis) => {
    const pair = checkIntegers("pad: width", given[axis] ?? given[0], 0);
    if (pair.length !== 1 && pair.length !== 2)
      throw misuse("pad: width", "[before, after]", pair, RangeError);
    return [pair[0], pair[1] ?? pair[0]];
  });
}

/** The index that each place along a padded axis repeats. */
function sourcesOf(places: NDArray, extent: number, mode: PadOptions["mode"]): NDArray {
  if (mode === "edge" || extent === 1) return clip(places, 0, extent - 1);
  if (mode === "wrap") return remainder(places, extent);
  const period = mode === "reflect" ? 2 * extent - 2 : 2 * extent;
  const turn = remainder(places, period);
  return minimum(turn, subtract(mode === "reflect" ? period : period - 1, turn));
}

/** The array with more elements at the ends of its axes. */
export function pad<T extends DType>(x: NDArray<T>, width: PadWidth, options?: PadOptions): NDArray<T> {
  checkOptions("pad", options, ["mode", "constantValues"]);
  const { engine, elementType, ndim } = checkArray("pad", x);
  const mode = checkChoice("pad: mode", options?.mode ?? "constant", MODES);
  const value = options?.constantValues ?? 0;
  if (!isScalar(value)) throw misuse("pad: constantValues", "a scalar", value);
  if (mode !== "constant" && options?.constantValues !== undefined)
    throw new TypeError(`pad: the mode "${mode}" takes no constantValues.`);
  const widths = widthsOf(width, ndim);
  const shape = x.shape.map((extent, axis) => widths[axis][0] + extent + widths[axis][1]);
  const size = checkSize("pad", shape);
  if (mode === "constant") {
    const background = constantNode(elementType, size, valueIn("pad", value, elementType));
    return arrayOf(
      engine,
      withPatch(
        "pad",
        background,
        shape,
        x,
        widths.map(([before]) => before),
      ),
      shape,
    );
  }
  const strides = [...x.strides];
  const picks = shape.flatMap((padded, axis): [NDArray<"i64">, number][] => {
    const extent = x.shape[axis];
    if (padded === extent) return [];
    if (extent === 0)
      throw new RangeError(`pad: axis ${axis} of ${formatShape(x.shape)} has no elements to repeat.`);
    const index = counting(engine, [padded, ...shape.slice(axis + 1).map(() => 1)]);
    // A remainder of 64 bits takes several times as long.
    const places = subtract(padded < 2 ** 30 ? cast("pad", index, TYPES.i32) : index, widths[axis][0]);
    return [[cast("pad", sourcesOf(places, extent, mode), TYPES.i64), strides.splice(axis, 1, 0)[0]]];
  });
  return picks.length === 0
    ? copy(x)
    : gather("pad", x, { shape, strides, offset: x.offset, ...positionsOf(picks) });
}

/** Options of {@link convolve}. */
export interface ConvolveOptions {
  /** `"full"`, the default, has every overlap, `"same"` the longer length, and `"valid"` only whole overlaps. */
  readonly mode?: "full" | "same" | "valid";
}

/** The convolution of two arrays of one axis, worked out directly. */
export function convolve<A extends DType, B extends DType>(
  a: NDArray<A>,
  v: NDArray<B>,
  options?: ConvolveOptions,
): NDArray<Promoted<A, B>> {
  checkOptions("convolve", options, ["mode"]);
  const mode = checkChoice("convolve: mode", options?.mode ?? "full", ["full", "same", "valid"]);
  const [signal, taps] = [a, v]
    .map((x) => {
      if (checkArray("convolve", x).ndim <= 1 && x.size > 0) return reshape(x as NDArray, x.size);
      throw new RangeError(
        `convolve needs arrays of one axis that are not empty, got ${formatShape(x.shape)}.`,
      );
    })
    .sort((x, y) => y.size - x.size);
  const type = promote(a.elementType, v.elementType);
  const { size } = taps;
  const before = { full: size - 1, same: Math.floor(size / 2), valid: 0 }[mode];
  const windowsOf = (x: NDArray): NDArray =>
    slidingWindowView(pad(x, [before, mode === "same" ? size - 1 - before : before]), size);
  let products: NDArray = operate(
    "multiply",
    accumulating(type),
    [windowsOf(signal), flip(taps)],
    "convolve",
  );
  // The padding times an infinite tap would be NaN.
  if (mode !== "valid" && !isExact(taps.elementType))
    products = where(windowsOf(onesLike(signal, { dtype: "bool" })), products, 0);
  return cast(
    "convolve",
    reduce("sum", products, accumulating(type), alongOf("convolve", products, { axis: 1 })),
    type,
  );
}
