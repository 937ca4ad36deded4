import { checkInteger, checkOptions } from "@cuda-node/core/extend";
import { TYPES } from "@cuda-node/kernels/internal";
import { type DType, isExact } from "../array/dtypes.ts";
import { checkArray, type NDArray } from "../array/ndarray.ts";
import { cast, operate } from "../array/operands.ts";
import { divide, isfinite, multiply, where } from "./elementwise.ts";

/** Options of {@link round}. */
export interface RoundOptions {
  /** How many digits to keep after the point. With -1 it rounds to tens. The default is 0. */
  readonly decimals?: number;
}

const OPTIONS = ["decimals"];

/** Rounded to the nearest whole number, or to `decimals` places. A half goes to the even one, unlike with `Math.round`. */
export function round<T extends DType>(x: NDArray<T>, options?: RoundOptions): NDArray<T> {
  checkOptions("round", options, OPTIONS);
  const type = checkArray("round", x).elementType;
  const decimals = checkInteger("round: decimals", options?.decimals ?? 0, -308, 308);
  if (decimals === 0 || (decimals > 0 && isExact(type))) return operate("round", type, [x]);
  if (isExact(type) || type.kind === "complex")
    throw new TypeError(
      `round: ${x.dtype} cannot take decimals: ${decimals}. Round an array of real floats.`,
    );
  const wide = cast("round", x, TYPES.f64);
  const factor = Number(`1e${Math.abs(decimals)}`);
  const [there, back] = decimals > 0 ? [multiply, divide] : [divide, multiply];
  const scaled = there(wide, factor);
  // A number that is too large to be scaled has no such digits.
  return cast("round", where(isfinite(scaled), back(round(scaled), factor), wide), type);
}
