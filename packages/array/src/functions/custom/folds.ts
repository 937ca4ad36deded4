// Reductions and scans with the user's operator. They keep the elements' order, so it need only be associative.
import type { ValueOf } from "@cuda-node/core";
import { checkOptions, misuse } from "@cuda-node/core/extend";
import {
  type AnyFunction,
  type NumberType,
  type ScalarFunction,
  TYPES,
  type Uses,
} from "@cuda-node/kernels/internal";
import { accumulating, checkType, type DType } from "../../array/dtypes.ts";
import { arrayOf, checkArray, type NDArray } from "../../array/ndarray.ts";
import { apply, cast } from "../../array/operands.ts";
import { isScalar, type Scalar } from "../../array/scalars.ts";
import { checkAxis, formatShape } from "../../array/shapes.ts";
import { Inputs } from "../../primitives/inputs.ts";
import { foldColumns } from "../../primitives/scanning/columns.ts";
import { scannerOf } from "../../primitives/scanning/scanners.ts";
import { castNode, storedNode } from "../../record/nodes.ts";
import { filled } from "../creation.ts";
import { scanWith } from "../cumulative.ts";
import { alongOf, gathered, type ReduceOptions } from "../reductions.ts";
import { ravel } from "../views.ts";
import { translated } from "./translated.ts";

/** Options of {@link scan}. */
export interface ScanOptions<T extends DType | undefined = undefined> {
  /** The axis. An array of several axes needs it. */
  readonly axis?: number | null;
  /** The constants and helpers that the operator names, as in `() => ({ SCALE, helper })`. */
  readonly uses?: Uses;
  /** The type that the elements are given first, and that of the result. */
  readonly dtype?: T;
}

/** Options of {@link reduce}. */
export interface FoldOptions<T extends DType | undefined = undefined>
  extends ReduceOptions,
    Omit<ScanOptions<T>, "axis"> {
  /** What comes before the first element, and is the result for none. */
  readonly initial?: Scalar;
}

/** An associative function of two values, of the type `T` or else `S`. */
export type Operator<S extends DType, T> = (
  a: ValueOf<T extends DType ? T : S>,
  b: ValueOf<T extends DType ? T : S>,
) => Readonly<ValueOf<T extends DType ? T : S>>;

/** The type of a reduction or a scan. Integers that could outgrow their type become `f64`, as JavaScript's numbers are. */
export type Folded<S extends DType, T> = T extends DType
  ? T
  : S extends "bool" | `${"i" | "u"}${8 | 16 | 32}`
    ? S | "f64"
    : S;

/** The operator on the type that values are combined in, and the result's type. */
function operatorFor(
  callee: AnyFunction,
  subject: string,
  x: NDArray,
  fn: unknown,
  options: Omit<ScanOptions<DType>, "axis"> | undefined,
): [ScalarFunction, NumberType] {
  const given = checkType(`${subject}: dtype`, options?.dtype, x.elementType);
  const isFixed =
    options?.dtype !== undefined || given.size === 8 || !(given.isInteger || given.kind === "bool");
  const on = (type: NumberType, asked: NumberType | undefined): ScalarFunction => {
    const { functions, isTuple } = translated({
      callee,
      subject,
      variant: "",
      fn,
      uses: options?.uses,
      inputs: [type, type],
      asked,
      choose: (outcome) => (outcome.fits(type) || outcome.kind === type.kind ? type : TYPES.f64),
    });
    if (isTuple) throw new TypeError(`${subject}: the operator must return one value, as it takes two.`);
    return functions[0];
  };
  if (isFixed) return [on(accumulating(given), accumulating(given)), given];
  const narrow = on(given, undefined);
  return narrow.result === given ? [narrow, given] : [on(TYPES.f64, TYPES.f64), TYPES.f64];
}

/** The elements combined by an operator, along the axes or else all of them. */
export function reduce<S extends DType, T extends DType | undefined = undefined>(
  x: NDArray<S>,
  operator: Operator<S, T>,
  options?: FoldOptions<T>,
): NDArray<Folded<S, T>> {
  const along = alongOf("reduce", x, options, ["axis", "keepdims", "uses", "dtype", "initial"]);
  const [fn, type] = operatorFor(reduce, "reduce", x, operator, options);
  const { engine } = x;
  const initial = options?.initial;
  if (initial !== undefined && !isScalar(initial))
    throw misuse("reduce: initial", "a number, a bigint or a boolean", initial);
  if (along.count === 0 && initial === undefined)
    throw new RangeError("reduce: there are no elements to combine. Give an `initial` value.");
  if (x.size === 0) return filled("reduce", engine, along.shape, initial ?? 0, type);
  const { ordered, inner } = gathered(cast("reduce", x, type), along);
  const size = x.size / along.count;
  const inputs = new Inputs(engine, [castNode(ordered.nodeFor("reduce"), fn.result)]);
  const block = foldColumns(scannerOf(fn, fn.result), inputs, [size / inner, along.count, inner]);
  const result = arrayOf(engine, storedNode(fn.result, size, block), along.shape);
  return cast(
    "reduce",
    initial === undefined ? result : apply("reduce", fn, fn.result, [initial, result]),
    type,
  );
}

/** Each element combined with those before it along an axis, by an operator. */
export function scan<S extends DType, T extends DType | undefined = undefined>(
  x: NDArray<S>,
  operator: Operator<S, T>,
  options?: ScanOptions<T>,
): NDArray<Folded<S, T>> {
  const rows = checkArray("scan", x).ndim === 0 ? ravel(x) : x;
  checkOptions("scan", options, ["axis", "uses", "dtype"]);
  const axis = options?.axis ?? undefined;
  if (axis === undefined && rows.ndim > 1)
    throw new TypeError(`scan needs an axis for an array of shape ${formatShape(x.shape)}.`);
  const along = checkAxis("scan", axis ?? 0, rows.ndim);
  const [fn, type] = operatorFor(scan, "scan", x, operator, options);
  if (x.size === 0) return filled("scan", x.engine, rows.shape, 0, type);
  return scanWith("scan", scannerOf(fn, type), cast("scan", rows, type), along, false);
}
