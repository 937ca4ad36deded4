// What follows from leaving out the singular values that are as good as zero.
import { checkOptions, misuse } from "@cuda-node/core/extend";
import { TYPES } from "@cuda-node/kernels/internal";
import type { Divided, DType, RealOf } from "../../array/dtypes.ts";
import { checkSameDevice, NDArray } from "../../array/ndarray.ts";
import { cast } from "../../array/operands.ts";
import { broadcastTwo } from "../../array/shapes.ts";
import { finfo } from "../data-types.ts";
import { divide, greater, multiply, negative, subtract, where } from "../elementwise.ts";
import { matmul } from "../products/matmul.ts";
import { countNonzero, squaredSize, sum } from "../reductions.ts";
import { expandDims, sliceAlong, squeeze } from "../views.ts";
import { adjoint, checkMatrices, stackOf, zerosFor } from "./matrices.ts";
import { shifted, solveScaled } from "./scaling.ts";
import { checkSystem, type Solved } from "./solving.ts";
import { scaledSingular } from "./spectra.ts";

/** Options of the functions that leave out small singular values. */
export interface RankOptions {
  /**
   * Those up to this share of the largest count as zero. An array has one for each matrix. The default is the
   * longer side's length times the type's `eps`.
   */
  readonly rtol?: number | NDArray | null;
}

/** The scaled matrix's decomposition, and which of its values count. */
function truncated(
  subject: string,
  x: NDArray,
  options: RankOptions | undefined,
  vectors: "none" | "reduced",
) {
  checkOptions(subject, options, ["rtol"]);
  const { outer, m, n } = stackOf(checkMatrices(subject, x));
  const given = options?.rtol ?? undefined;
  if (given instanceof NDArray) {
    checkSameDevice(subject, x.engine, given);
    broadcastTwo(`${subject}: rtol`, outer, given.shape);
  } else if (given !== undefined && (typeof given !== "number" || Number.isNaN(given)))
    throw misuse(`${subject}: rtol`, "a number or an array", given);
  const { U, S, Vh, shifts } = scaledSingular(subject, x, vectors);
  const rtol =
    given instanceof NDArray
      ? expandDims(cast(subject, given, S.elementType), -1)
      : (given ?? Math.max(m, n) * finfo(S).eps);
  const largest = sliceAlong(subject, S, outer.length, 0, Math.min(m, n, 1));
  return { U, S, Vh, shifts, counts: greater(S, multiply(largest, rtol)) };
}

/** How many singular values count. */
export function matrixRank(x: NDArray, options?: RankOptions): NDArray<"i64"> {
  return countNonzero(truncated("linalg.matrixRank", x, options, "none").counts, { axis: -1 });
}

/** The scaled pseudo-inverse's product with the matrix whose coordinates in the columns of U are given. */
function undone({ S, Vh, counts }: ReturnType<typeof truncated>, coordinates: NDArray): NDArray {
  return matmul(adjoint(Vh), where(expandDims(counts, -1), divide(coordinates, expandDims(S, -1)), 0));
}

/** The pseudo-inverse. */
export function pinv<T extends DType>(x: NDArray<T>, options?: RankOptions): NDArray<Divided<T>> {
  const parts = truncated("linalg.pinv", x, options, "reduced");
  return shifted(undone(parts, adjoint(parts.U)), negative(expandDims(parts.shifts, -1))) as NDArray<
    Divided<T>
  >;
}

/** What {@link lstsq} gives. */
export interface LstsqResult<T extends DType> {
  /** The shortest of the best solutions. */
  readonly solution: NDArray<T>;
  /** For each right-hand side, the sum of the squares of what is left of it. */
  readonly residuals: NDArray<RealOf<T>>;
  /** How many singular values counted. */
  readonly rank: NDArray<"i64">;
  /** Those of `a`, in falling order. */
  readonly singularValues: NDArray<RealOf<T>>;
}

/** The `x` that brings `matmul(a, x)` nearest to `b`, for a matrix of any shape and rank. `b` is as for `solve`. */
export function lstsq<A extends DType, B extends DType>(
  a: NDArray<A>,
  b: NDArray<B>,
  options?: RankOptions,
): LstsqResult<Solved<A, B>> {
  const subject = "linalg.lstsq";
  const [left, right] = checkSystem(subject, checkMatrices(subject, a), b);
  broadcastTwo(subject, stackOf(left).outer, stackOf(right).outer);
  // NumPy reads -1 as `eps`.
  if (typeof options?.rtol === "number" && options.rtol < 0)
    throw misuse(`${subject}: rtol`, "0 or more", options.rtol, RangeError);
  const parts = truncated(subject, left, options, "reduced");
  const solver = (sides: NDArray): NDArray => undone(parts, matmul(adjoint(parts.U), sides));
  const none = zerosFor(subject, left, [1, 1], TYPES.i32);
  const scaling = { rows: none, tops: none, level: none, columns: expandDims(parts.shifts, -1) };
  const x = right.size === 0 ? solver(right) : solveScaled(right, scaling, solver);
  const residuals = sum(squaredSize(subtract(right, matmul(left, x))), { axis: -2 });
  return {
    solution: b.ndim === 1 ? squeeze(x, -1) : x,
    residuals: b.ndim === 1 ? squeeze(residuals, -1) : residuals,
    rank: countNonzero(parts.counts, { axis: -1 }),
    singularValues: shifted(parts.S, parts.shifts),
  } as LstsqResult<Solved<A, B>>;
}
