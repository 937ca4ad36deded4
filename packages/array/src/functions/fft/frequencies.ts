import { checkInteger, checkOptions, misuse } from "@cuda-node/core/extend";
import { TYPES } from "@cuda-node/kernels/internal";
import { checkType, type DType } from "../../array/dtypes.ts";
import { engineOf } from "../../array/engines.ts";
import { checkArray, type NDArray } from "../../array/ndarray.ts";
import { cast, operate } from "../../array/operands.ts";
import { type Axes, checkAxes, checkShape } from "../../array/shapes.ts";
import { type CreationOptions, counting } from "../creation.ts";
import { copy } from "../data-types.ts";
import { less, subtract, where } from "../elementwise.ts";
import { roll } from "../joining.ts";

/** Options of {@link fftfreq} and {@link rfftfreq}. */
export interface FrequencyOptions<T extends DType> extends CreationOptions<T> {
  /** The distance between samples. The default is 1. */
  readonly d?: number;
}

function frequencies<T extends DType>(
  subject: string,
  n: number,
  options: FrequencyOptions<T> | undefined,
  isHalf: boolean,
): NDArray<T> {
  checkOptions(subject, options, ["d", "dtype", "device"]);
  checkInteger(`${subject}: n`, n, 1);
  const d = options?.d ?? 1;
  if (typeof d !== "number" || d === 0) throw misuse(`${subject}: d`, "a number other than 0", d);
  const type = checkType(`${subject}: dtype`, options?.dtype, TYPES.f64);
  if (type.kind !== "float") throw misuse(`${subject}: dtype`, "a type of float", type.name);
  const index = counting(
    engineOf(subject, options?.device),
    checkShape(subject, isHalf ? Math.floor(n / 2) + 1 : n),
  );
  const cycles = isHalf ? index : where(less(index, Math.ceil(n / 2)), index, subtract(index, n));
  return cast(subject, operate("multiply", TYPES.f64, [cycles, 1 / (n * d)]), type);
}

/** The frequency of each element of an `fft` of `n` points, in cycles for each unit of `d`. */
export function fftfreq<T extends DType = "f64">(n: number, options?: FrequencyOptions<T>): NDArray<T> {
  return frequencies("fft.fftfreq", n, options, false);
}

/** The frequency of each element of an `rfft` of `n` points. */
export function rfftfreq<T extends DType = "f64">(n: number, options?: FrequencyOptions<T>): NDArray<T> {
  return frequencies("fft.rfftfreq", n, options, true);
}

/** Options of {@link fftshift} and {@link ifftshift}. */
export interface ShiftOptions {
  /** The axes. The default is all of them. */
  readonly axes?: Axes | null;
}

function shifted<T extends DType>(
  subject: string,
  x: NDArray<T>,
  options: ShiftOptions | undefined,
  sign: number,
): NDArray<T> {
  checkOptions(subject, options, ["axes"]);
  const axis = checkAxes(subject, options?.axes, checkArray(subject, x).ndim);
  return axis.length === 0
    ? copy(x)
    : roll(
        x,
        axis.map((each) => sign * Math.floor(x.shape[each] / 2)),
        { axis },
      );
}

/** Moves frequency 0 to the middle. */
export function fftshift<T extends DType>(x: NDArray<T>, options?: ShiftOptions): NDArray<T> {
  return shifted("fft.fftshift", x, options, 1);
}

/** The inverse of `fftshift`. */
export function ifftshift<T extends DType>(x: NDArray<T>, options?: ShiftOptions): NDArray<T> {
  return shifted("fft.ifftshift", x, options, -1);
}
