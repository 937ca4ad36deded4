// Triangular factors, and the determinants that follow from them.

import { checkBoolean, checkChoice, checkOptions } from "@cuda-node/core/extend";
import { TYPES } from "@cuda-node/kernels/internal";
import { checkCount } from "../../array/arguments.ts";
import { type Divided, type DType, promote, type RealOf } from "../../array/dtypes.ts";
import type { NDArray } from "../../array/ndarray.ts";
import { cast } from "../../array/operands.ts";
import { safeExponents } from "../../primitives/matrices/algebra.ts";
import { counting, triu } from "../creation.ts";
import { copy } from "../data-types.ts";
import {
  abs,
  add,
  equal,
  exp,
  greater,
  less,
  log,
  multiply,
  negative,
  sign,
  subtract,
  where,
} from "../elementwise.ts";
import { prod, sum } from "../reductions.ts";
import { diagonal, expandDims, sliceAlong } from "../views.ts";
import { balancedLuOf, choleskyOf, type Lu, luOf, qrOf, rowOrderOf } from "./factors.ts";
import {
  checkMatrices,
  checkSquare,
  factorable,
  guarded,
  identitiesFor,
  stackOf,
  zerosFor,
} from "./matrices.ts";
import { excessAlong, exponents, shifted } from "./scaling.ts";

/**
 * The lower triangular `L` whose product with its conjugate transpose is `x`, or with `upper` that transpose. It reads
 * only the same triangle of `x`. A matrix that is not positive definite rejects the reads of the result.
 */
export function cholesky<T extends DType>(
  x: NDArray<T>,
  options?: { readonly upper?: boolean },
): NDArray<Divided<T>> {
  const subject = "linalg.cholesky";
  checkOptions(subject, options, ["upper"]);
  const upper = checkBoolean(`${subject}: upper`, options?.upper);
  const a = factorable(subject, checkSquare(subject, x));
  if (a.size === 0) return copy(a) as NDArray<Divided<T>>;
  const factors = choleskyOf(subject, upper ? a.mT : a);
  using lower = factors.lower;
  return guarded(subject, "is not positive definite", factors.info, upper ? lower.mT : lower) as NDArray<
    Divided<T>
  >;
}

/** What {@link qr} gives. */
export interface QrResult<T extends DType> {
  /** Orthonormal columns. */
  readonly Q: NDArray<T>;
  /** An upper triangle. */
  readonly R: NDArray<T>;
}

/** Factors whose product is `x`. With the mode `"complete"`, `Q` is square. */
export function qr<T extends DType>(
  x: NDArray<T>,
  options?: { readonly mode?: "reduced" | "complete" },
): QrResult<Divided<T>> {
  const subject = "linalg.qr";
  checkOptions(subject, options, ["mode"]);
  const mode = checkChoice(`${subject}: mode`, options?.mode ?? "reduced", ["reduced", "complete"]);
  const a = factorable(subject, checkMatrices(subject, x));
  const { outer, m, n } = stackOf(a);
  const width = mode === "complete" ? m : Math.min(m, n);
  if (a.size === 0)
    return {
      Q: identitiesFor(subject, a, m, width),
      R: zerosFor(subject, a, [...outer, width, n]),
    } as QrResult<Divided<T>>;
  const { least, most } = safeExponents(a.elementType);
  const columns = excessAlong(-2, exponents(a), least, most);
  using scaled = shifted(a, negative(columns));
  const factors = qrOf(subject, scaled, width);
  using R = factors.R;
  return { Q: factors.Q, R: shifted(R, columns) } as QrResult<Divided<T>>;
}

/** What {@link lu} gives. */
export interface LuResult<T extends DType> {
  /** A permutation matrix. */
  readonly P: NDArray<T>;
  /** A lower triangle with ones on its diagonal. */
  readonly L: NDArray<T>;
  /** An upper triangle. */
  readonly U: NDArray<T>;
}

/** Columns are scaled up to 2 to this power, which lifts a subnormal pivot too. Scaling the rows would change the pivots. */
const LIFT = 56;

function liftedLu(subject: string, a: NDArray): Lu & { columns: NDArray } {
  const { limit } = safeExponents(a.elementType);
  const columns = excessAlong(-2, subtract(exponents(a), LIFT), 0, limit - LIFT);
  using scaled = shifted(a, negative(columns));
  return { ...luOf(subject, scaled), columns };
}

/** Factors whose product `P L U` is `x`, as in SciPy. A singular matrix has them too. */
export function lu<T extends DType>(x: NDArray<T>): LuResult<Divided<T>> {
  const subject = "linalg.lu";
  checkCount(subject, arguments, 1);
  const a = factorable(subject, checkMatrices(subject, x));
  const { outer, m, n } = stackOf(a);
  const k = Math.min(m, n);
  const factors = a.size === 0 ? undefined : liftedLu(subject, a);
  const both = factors?.lu ?? a;
  const rows = counting(a.engine, [m, 1]);
  const isBelow = greater(rows, counting(a.engine, [k]));
  return {
    P: factors
      ? cast(subject, equal(rows, expandDims(rowOrderOf(subject, factors), -2)), a.elementType)
      : identitiesFor(subject, a, m, m),
    L: where(isBelow, sliceAlong(subject, both, outer.length + 1, 0, k), identitiesFor(subject, a, m, k)),
    U: triu(sliceAlong(subject, factors ? shifted(both, factors.columns) : a, outer.length, 0, k)),
  } as LuResult<Divided<T>>;
}

const LAST = { axis: -1 };

/** The determinant is the product of `factors`, which have 64 bits, shifted by `shift`. */
function determinantParts(subject: string, a: NDArray): Record<"factors" | "shift", NDArray> {
  const wide = promote(a.elementType, TYPES.f64);
  const { outer, n } = stackOf(a);
  if (a.size === 0)
    return { factors: cast(subject, diagonal(a), wide), shift: zerosFor(subject, a, outer, TYPES.i32) };
  const { lu, pivots, rows, columns } = balancedLuOf(subject, a);
  const values = cast(subject, diagonal(lu), wide);
  return {
    factors: where(equal(pivots, add(counting(a.engine, [n]), 1)), values, negative(values)),
    shift: sum(add(rows, columns.mT), { axis: [-2, -1] }),
  };
}

function logarithmOf(logarithms: NDArray, shift: NDArray): NDArray {
  return add(sum(logarithms, LAST), multiply(cast("linalg", shift, TYPES.f64), Math.LN2));
}

/** Numbers whose logarithms are together no larger than this have no partial product that `f64` lacks. */
const SAFE_LOGARITHM = 700;

/** The determinant. */
export function det<T extends DType>(x: NDArray<T>): NDArray<Divided<T>> {
  const subject = "linalg.det";
  checkCount(subject, arguments, 1);
  const a = factorable(subject, checkSquare(subject, x));
  const { factors, shift } = determinantParts(subject, a);
  const logarithms = log(abs(factors));
  const roundabout = multiply(prod(sign(factors), LAST), exp(logarithmOf(logarithms, shift)));
  const value = where(
    less(sum(abs(logarithms), LAST), SAFE_LOGARITHM),
    shifted(prod(factors, LAST), shift),
    roundabout,
  );
  // Adding zero leaves no -0.
  return cast(subject, add(value, 0), a.elementType);
}

/** What {@link slogdet} gives. */
export interface SlogdetResult<T extends DType> {
  /** The determinant over its size, or 0. */
  readonly sign: NDArray<T>;
  /** The natural logarithm of its size. */
  readonly logabsdet: NDArray<RealOf<T>>;
}

/** The determinant, in a form that cannot overflow. */
export function slogdet<T extends DType>(x: NDArray<T>): SlogdetResult<Divided<T>> {
  const subject = "linalg.slogdet";
  checkCount(subject, arguments, 1);
  const a = factorable(subject, checkSquare(subject, x));
  const { factors, shift } = determinantParts(subject, a);
  return {
    sign: cast(subject, add(prod(sign(factors), LAST), 0), a.elementType),
    logabsdet: cast(subject, logarithmOf(log(abs(factors)), shift), TYPES[a.elementType.real]),
  };
}
