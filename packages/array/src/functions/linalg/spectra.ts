// Eigenvalues and singular values.

import { checkBoolean, checkOptions } from "@cuda-node/core/extend";
import { TYPES } from "@cuda-node/kernels/internal";
import { checkCount } from "../../array/arguments.ts";
import { type ComplexOf, type Divided, type DType, promote, type RealOf } from "../../array/dtypes.ts";
import type { NDArray } from "../../array/ndarray.ts";
import { cast } from "../../array/operands.ts";
import { complex } from "../../array/scalars.ts";
import { tril } from "../creation.ts";
import {
  abs,
  add,
  greater,
  imag,
  isfinite,
  less,
  logicalNot,
  maximum,
  multiply,
  negative,
  real,
  where,
} from "../elementwise.ts";
import { roll } from "../joining.ts";
import { max } from "../reductions.ts";
import { expandDims } from "../views.ts";
import { eighOf, eigOf, svdOf } from "./factors.ts";
import {
  checkMatrices,
  checkSquare,
  factorable,
  guarded,
  identitiesFor,
  stackOf,
  zerosFor,
} from "./matrices.ts";
import { excess, exponents, shifted } from "./scaling.ts";

/** Iterations would overflow on large elements, and might never end on NaN. So they get matrices that have neither. */
function tamed(subject: string, a: NDArray, most = 0) {
  const type = TYPES[a.elementType.real];
  const sizes = a.elementType === type ? abs(a) : maximum(abs(real(a)), abs(imag(a)));
  const largest = max(sizes, { axis: [-2, -1] });
  const shifts = expandDims(excess(exponents(largest), 0, most), -1);
  const isSound = isfinite(largest);
  const checked = (info: NDArray, x: NDArray): NDArray =>
    guarded(
      subject,
      "has NaN or an infinity",
      logicalNot(isSound),
      guarded(subject, "did not converge", info, x),
    );
  return {
    scaled: where(expandDims(isSound, [-2, -1]), shifted(a, negative(expandDims(shifts, -1))), 0),
    shifts,
    checked,
    unscaled: (info: NDArray, values: NDArray): NDArray => checked(info, shifted(values, shifts)),
  };
}

/** What {@link eigh} and {@link eig} give. */
export interface EigenResult<V extends DType, T extends DType> {
  /** The eigenvalues. */
  readonly eigenvalues: NDArray<V>;
  /** A column of length 1 for each. */
  readonly eigenvectors: NDArray<T>;
}

function hermitian(subject: string, x: NDArray, withVectors: boolean): EigenResult<DType, DType> {
  const a = factorable(subject, checkSquare(subject, x));
  if (a.size === 0)
    return {
      eigenvalues: zerosFor(subject, a, a.shape.slice(0, -1), TYPES[a.elementType.real]),
      eigenvectors: zerosFor(subject, a, a.shape),
    };
  const { scaled, checked, unscaled } = tamed(subject, tril(a));
  const { values, vectors, info } = eighOf(subject, scaled, withVectors);
  return { eigenvalues: unscaled(info, values), eigenvectors: checked(info, vectors) };
}

/** The eigenvalues, in rising order, and the eigenvectors of a symmetric or Hermitian matrix. It reads the lower triangle. */
export function eigh<T extends DType>(x: NDArray<T>): EigenResult<RealOf<Divided<T>>, Divided<T>> {
  checkCount("linalg.eigh", arguments, 1);
  return hermitian("linalg.eigh", x, true) as EigenResult<RealOf<Divided<T>>, Divided<T>>;
}

/** The eigenvalues that `eigh` gives. */
export function eigvalsh<T extends DType>(x: NDArray<T>): NDArray<RealOf<Divided<T>>> {
  checkCount("linalg.eigvalsh", arguments, 1);
  return hermitian("linalg.eigvalsh", x, false).eigenvalues as NDArray<RealOf<Divided<T>>>;
}

/** The first of two conjugate eigenvalues has their vectors' real part in its column, and the second the imaginary part. */
function unpaired(values: NDArray, parts: NDArray): NDArray {
  const side = expandDims(imag(values), -2);
  const [isFirst, isSecond] = [greater(side, 0), less(side, 0)];
  const re = where(isSecond, roll(parts, 1, { axis: -1 }), parts);
  const im = where(isFirst, roll(parts, -1, { axis: -1 }), where(isSecond, multiply(parts, -1), 0));
  return add(re, multiply(im, complex(0, 1)));
}

/** The largest exponent whose squares can be added up. */
const MOST_FOR_EIG = 450;

function general(subject: string, x: NDArray, withVectors: boolean): EigenResult<DType, DType> {
  const a = factorable(subject, checkSquare(subject, x));
  const type = promote(a.elementType, TYPES.c64);
  if (a.size === 0)
    return {
      eigenvalues: zerosFor(subject, a, a.shape.slice(0, -1), type),
      eigenvectors: zerosFor(subject, a, a.shape, type),
    };
  // Here a small element counts if its mirror image is large, so it must not vanish. NumPy works in 64 bits too.
  const wide = cast(subject, a, promote(a.elementType, TYPES.f64));
  const { scaled, checked, unscaled } = tamed(subject, wide, MOST_FOR_EIG);
  const { values, vectors, info } = eigOf(subject, scaled, withVectors);
  const isPaired = withVectors && type !== a.elementType;
  return {
    eigenvalues: cast(subject, unscaled(info, values), type),
    eigenvectors: cast(subject, checked(info, isPaired ? unpaired(values, vectors) : vectors), type),
  };
}

/** The eigenvalues, in no order, and the eigenvectors of any square matrix. Both are complex. */
export function eig<T extends DType>(x: NDArray<T>): EigenResult<ComplexOf<T>, ComplexOf<T>> {
  checkCount("linalg.eig", arguments, 1);
  return general("linalg.eig", x, true) as EigenResult<ComplexOf<T>, ComplexOf<T>>;
}

/** The eigenvalues of any square matrix, in no order. */
export function eigvals<T extends DType>(x: NDArray<T>): NDArray<ComplexOf<T>> {
  checkCount("linalg.eigvals", arguments, 1);
  return general("linalg.eigvals", x, false).eigenvalues as NDArray<ComplexOf<T>>;
}

/** What {@link svd} gives. */
export interface SvdResult<T extends DType> {
  /** The left singular vectors, as columns. */
  readonly U: NDArray<T>;
  /** The singular values, in falling order. */
  readonly S: NDArray<RealOf<T>>;
  /** The conjugates of the right singular vectors, as rows. */
  readonly Vh: NDArray<T>;
}

type Vectors = "none" | "reduced" | "full";

/** The singular values are `S` shifted by `shifts`, which has one for each matrix, on an axis of its own. */
export function scaledSingular(
  subject: string,
  x: NDArray,
  vectors: Vectors,
): Record<"U" | "S" | "Vh" | "shifts", NDArray> {
  const a = factorable(subject, checkMatrices(subject, x));
  const { outer, m, n } = stackOf(a);
  const widthFor = (size: number): number =>
    vectors === "none" ? 0 : vectors === "full" ? size : Math.min(m, n);
  if (a.size === 0)
    return {
      U: identitiesFor(subject, a, m, widthFor(m)),
      S: zerosFor(subject, a, [...outer, Math.min(m, n)], TYPES[a.elementType.real]),
      Vh: identitiesFor(subject, a, widthFor(n), n),
      shifts: zerosFor(subject, a, [...outer, 1], TYPES.i32),
    };
  const { scaled, checked, shifts } = tamed(subject, m < n ? a.mT : a);
  const { U, S, Vh, info } = svdOf(subject, scaled, widthFor(Math.max(m, n)));
  return {
    U: checked(info, m < n ? Vh.mT : U),
    S: checked(info, S),
    Vh: checked(info, m < n ? U.mT : Vh),
    shifts,
  };
}

export function singular(subject: string, x: NDArray, vectors: Vectors): Record<"U" | "S" | "Vh", NDArray> {
  const { U, S, Vh, shifts } = scaledSingular(subject, x, vectors);
  return { U, S: shifted(S, shifts), Vh };
}

/** The singular value decomposition. With `fullMatrices: false`, `U` and `Vh` have only as many vectors as `S` has values. */
export function svd<T extends DType>(
  x: NDArray<T>,
  options?: { readonly fullMatrices?: boolean },
): SvdResult<Divided<T>> {
  const subject = "linalg.svd";
  checkOptions(subject, options, ["fullMatrices"]);
  const isFull = checkBoolean(`${subject}: fullMatrices`, options?.fullMatrices, true);
  return singular(subject, x, isFull ? "full" : "reduced") as SvdResult<Divided<T>>;
}

/** The singular values, in falling order. */
export function svdvals<T extends DType>(x: NDArray<T>): NDArray<RealOf<Divided<T>>> {
  checkCount("linalg.svdvals", arguments, 1);
  return singular("linalg.svdvals", x, "none").S as NDArray<RealOf<Divided<T>>>;
}
