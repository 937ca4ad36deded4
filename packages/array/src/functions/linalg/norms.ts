import { checkBoolean, checkChoice, checkOptions, misuse } from "@cuda-node/core/extend";
import { TYPES } from "@cuda-node/kernels/internal";
import { accumulating, type Divided, type DType, divided, type RealOf } from "../../array/dtypes.ts";
import { checkArray, type NDArray } from "../../array/ndarray.ts";
import { cast, operationOn } from "../../array/operands.ts";
import { checkAxes } from "../../array/shapes.ts";
import { abs, notEqual, pow, sqrt } from "../elementwise.ts";
import { type Along, alongOf, type ReduceOptions, reduce, squaredSize } from "../reductions.ts";
import { moveaxis, reshape } from "../views.ts";
import { checkMatrices } from "./matrices.ts";
import { singular } from "./spectra.ts";

/** The type of a norm of `T`. */
export type NormOf<T extends DType> = RealOf<Divided<T>>;

/** Options of {@link vectorNorm}. */
export interface VectorNormOptions extends ReduceOptions {
  /** The power, which is 2 by default. `Infinity` gives the largest size, `-Infinity` the least, and 0 counts what is not zero. */
  readonly ord?: number;
}

/** Options of {@link matrixNorm}. */
export interface MatrixNormOptions {
  /**
   * `"fro"`, the default, is Frobenius's norm, and `"nuc"` the sum of the singular values. 2 is the largest of those,
   * 1 the largest sum of a column's sizes, and `Infinity` that of a row's. Their negatives give the least.
   */
  readonly ord?: number | "fro" | "nuc";
  /** Leaves the matrices' axes in the result with the size 1. */
  readonly keepdims?: boolean;
}

/** Options of {@link norm}. */
export interface NormOptions extends ReduceOptions, MatrixNormOptions {}

const NORM = ["axis", "keepdims", "ord"];

function ofVectors(x: NDArray, ord: number, along: Along): NDArray {
  const total = (terms: NDArray): NDArray => reduce("sum", terms, TYPES[x.elementType.real], along);
  if (ord === 2) return sqrt(total(squaredSize(x)));
  if (ord === 0) return total(notEqual(x, 0));
  if (ord === 1 || (ord === Infinity && along.count === 0)) return total(abs(x));
  if (Number.isFinite(ord)) return pow(total(pow(abs(x), ord)), 1 / ord);
  return reduce(ord > 0 ? "max" : "min", abs(x), TYPES[x.elementType.real], along);
}

function ofMatrices(subject: string, x: NDArray, ord: MatrixNormOptions["ord"] = "fro"): NDArray {
  const along = (of: NDArray, axis: number | number[]): Along => alongOf(subject, of, { axis });
  if (typeof ord === "string") checkChoice(`${subject}: ord`, ord, ["fro", "nuc"]);
  else if (typeof ord !== "number" || ![1, 2, Infinity].includes(Math.abs(ord)))
    throw misuse(`${subject}: ord`, '"fro", "nuc", or 1, 2, Infinity or their negatives', ord, RangeError);
  if (ord === "fro") return ofVectors(x, 2, along(x, [-2, -1]));
  const sizes =
    ord === "nuc" || Math.abs(ord) === 2
      ? singular(subject, x, "none").S
      : ofVectors(x, 1, along(x, Math.abs(ord) === 1 ? -2 : -1));
  return ofVectors(sizes, ord === "nuc" ? 1 : ord * Infinity, along(sizes, -1));
}

/** Works a norm out in a type that is wide enough. */
function inWideType<T extends DType>(subject: string, x: NDArray, work: (x: NDArray) => NDArray): NDArray<T> {
  const type = divided(x.elementType);
  operationOn(subject, "abs", type);
  return cast(subject, work(cast(subject, x, accumulating(type))), TYPES[type.real]);
}

function vectorNormOf<T extends DType>(
  subject: string,
  x: NDArray,
  options: NormOptions | undefined,
): NDArray<T> {
  const along = alongOf(subject, x, options, NORM);
  const ord = options?.ord ?? 2;
  if (typeof ord !== "number" || Number.isNaN(ord))
    throw misuse(`${subject}: ord`, "a number for vectors", ord);
  return inWideType(subject, x, (wide) => ofVectors(wide, ord, along));
}

/** The length of the vectors along some axes. By default the whole array is one vector. */
export function vectorNorm<T extends DType>(x: NDArray<T>, options?: VectorNormOptions): NDArray<NormOf<T>> {
  return vectorNormOf("linalg.vectorNorm", x, options);
}

/** The norm of each matrix. */
export function matrixNorm<T extends DType>(x: NDArray<T>, options?: MatrixNormOptions): NDArray<NormOf<T>> {
  const subject = "linalg.matrixNorm";
  checkOptions(subject, options, ["keepdims", "ord"]);
  const keeps = checkBoolean(`${subject}: keepdims`, options?.keepdims);
  return inWideType(subject, checkMatrices(subject, x), (wide) => {
    const norms = ofMatrices(subject, wide, options?.ord ?? undefined);
    return keeps ? reshape(norms, [...norms.shape, 1, 1]) : norms;
  });
}

/** NumPy's `norm`: `vectorNorm` along one axis and `matrixNorm` along two. With no options it is the length of the whole array. */
export function norm<T extends DType>(x: NDArray<T>, options?: NormOptions): NDArray<NormOf<T>> {
  const subject = "linalg.norm";
  const { shape } = alongOf(subject, x, options, NORM);
  const axes = checkAxes(subject, options?.axis, checkArray(subject, x).ndim);
  const ord = options?.ord ?? undefined;
  if (ord === undefined || axes.length === 1) return vectorNormOf(subject, x, options);
  if (axes.length !== 2)
    throw new RangeError(`${subject}: an ord needs one axis or two, got ${axes.length}.`);
  return inWideType(subject, x, (wide) =>
    reshape(ofMatrices(subject, moveaxis(wide, axes, [-2, -1]), ord), shape),
  );
}
