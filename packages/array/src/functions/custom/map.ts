import type { ComplexType, ValueOf } from "@cuda-node/core";
import { checkOptions, misuse } from "@cuda-node/core/extend";
import { type NumberType, type Outcome, TYPES, type Uses } from "@cuda-node/kernels/internal";
import { accumulating, checkType, type DType, isExact, promoteAll } from "../../array/dtypes.ts";
import { checkArray, NDArray } from "../../array/ndarray.ts";
import { apply, type Operand } from "../../array/operands.ts";
import { type Complex, isScalar, type Scalar } from "../../array/scalars.ts";
import { translated } from "./translated.ts";

/** Options of {@link map}. */
export interface MapOptions<D extends DType | readonly DType[] | undefined = undefined> {
  /** The constants and helpers that the function names, as in `() => ({ SCALE, helper })`. */
  readonly uses?: Uses;
  /** The result's type, or a list with one for each of a tuple's items. With a complex type, `[re, im]` is one result. */
  readonly dtype?: D;
}

/** What a function gets for an operand. */
export type ElementOf<A> = A extends { readonly dtype: infer T }
  ? ValueOf<T>
  : A extends Complex
    ? [number, number]
    : A extends number
      ? number
      : A extends bigint
        ? bigint
        : boolean;

type FloatsOf<A> = A extends { readonly dtype: infer T extends `${"f" | "bf"}${string}` & DType } ? T : never;
type Chosen<R, A> = R extends boolean
  ? "bool"
  : R extends bigint
    ? "i64" | "u64"
    : [FloatsOf<A>] extends [never]
      ? DType
      : FloatsOf<A>;
type One<R, A, D> = NDArray<D extends DType ? D : Chosen<R, A>>;

/** What {@link map} gives for a function that returns `R`, the operands `A` and the `dtype` `D`. */
export type Mapped<R, A, D> = [R] extends [readonly unknown[]]
  ? D extends ComplexType
    ? NDArray<D>
    : { -readonly [K in keyof R]: One<R[K], A, D extends readonly DType[] ? D[K & keyof D] : D> }
  : One<R, A, D>;

/** What {@link map} takes as its `dtype`. */
export type MapTypes = DType | readonly DType[] | undefined;

function realPartsOf(types: readonly NumberType[]): NumberType[] {
  return types.filter((type) => !isExact(type)).map(({ real }) => TYPES[real]);
}

/** The type of a result, which follows the arrays' as an operator's does. */
function choose({ kind }: Outcome, arrays: readonly NumberType[]): NumberType {
  if (kind === "bool") return TYPES.bool;
  if (kind === "bigint")
    return arrays.includes(TYPES.u64) && !arrays.includes(TYPES.i64) ? TYPES.u64 : TYPES.i64;
  const floats = realPartsOf(arrays);
  if (floats.length > 0) return promoteAll(floats);
  if (kind !== "whole" || arrays.length === 0) return TYPES.f64;
  const common = promoteAll(arrays);
  return common.kind === "bool" ? TYPES.i32 : common.size === 8 ? TYPES.f64 : common;
}

/** A number is not rounded where it may be compared with an integer. */
function typeOfScalar(value: Scalar, arrays: readonly NumberType[]): NumberType | "plain" {
  if (typeof value === "boolean") return TYPES.bool;
  if (typeof value === "bigint") return value < 2n ** 63n ? TYPES.i64 : TYPES.u64;
  const isSingle = arrays.length > 0 && arrays.every((type) => accumulating(TYPES[type.real]) === TYPES.f32);
  if (typeof value === "object") return isSingle ? TYPES.c64 : TYPES.c128;
  return isSingle ? TYPES.f32 : "plain";
}

/** A function of each element, which is translated as a kernel is and fuses like any elementwise call. */
export function map<A extends Operand, const R, const D extends MapTypes = undefined>(
  x: A,
  fn: (x: ElementOf<A>) => R,
  options?: MapOptions<D>,
): Mapped<R, A, D>;
/** A function of the elements of operands that broadcast. A number among them is an argument, so changing it compiles nothing. */
export function map<A extends Operand, B extends Operand, const R, const D extends MapTypes = undefined>(
  x: A,
  y: B,
  fn: (x: ElementOf<A>, y: ElementOf<B>) => R,
  options?: MapOptions<D>,
): Mapped<R, A | B, D>;
/** A function of the elements of three operands. */
export function map<
  A extends Operand,
  B extends Operand,
  C extends Operand,
  const R,
  const D extends MapTypes = undefined,
>(
  x: A,
  y: B,
  z: C,
  fn: (x: ElementOf<A>, y: ElementOf<B>, z: ElementOf<C>) => R,
  options?: MapOptions<D>,
): Mapped<R, A | B | C, D>;
/** A function of the elements of any number of operands. */
export function map<const A extends readonly Operand[], const R>(
  ...args: [...A, (...values: ElementOf<A[number]>[]) => R]
): Mapped<R, A[number], undefined>;
/** The same, with options. */
export function map<const A extends readonly Operand[], const R, const D extends MapTypes = undefined>(
  ...args: [...A, (...values: ElementOf<A[number]>[]) => R, MapOptions<D>]
): Mapped<R, A[number], D>;
export function map(...args: unknown[]): unknown {
  const count = args.findIndex((arg) => typeof arg === "function");
  if (count < 1 || args.slice(count + 2).some((extra) => extra !== undefined))
    throw misuse("map", "arrays, then a function, and then its options", args[Math.max(count, 0)]);
  const options = args[count + 1] as MapOptions<MapTypes> | undefined;
  checkOptions("map", options, ["uses", "dtype"]);
  const operands = args.slice(0, count).map((arg) => (isScalar(arg) ? arg : checkArray("map", arg)));
  const arrays = operands.flatMap((each) => (each instanceof NDArray ? [each.elementType] : []));
  const inputs = operands.map((each) =>
    each instanceof NDArray ? each.elementType : typeOfScalar(each, arrays),
  );
  const dtype = options?.dtype;
  const typeNamed = (name: unknown): NumberType => checkType("map: dtype", name);
  const { functions, isTuple } = translated({
    callee: map,
    subject: "map",
    variant: operands.map((each) => Number(each instanceof NDArray)).join(""),
    fn: args[count],
    uses: options?.uses,
    inputs,
    asked: Array.isArray(dtype) ? dtype.map(typeNamed) : dtype === undefined ? undefined : typeNamed(dtype),
    choose: (outcome) => choose(outcome, arrays),
  });
  const types = inputs.map((type) => (type === "plain" ? TYPES.f64 : type));
  const results = functions.map((fn) => apply("map", fn, types, operands));
  return isTuple ? results : results[0];
}
