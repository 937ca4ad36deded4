// What is known of a scalar before it runs, and the C++ type that follows from that.
import type { FieldType } from "@cuda-node/core";
import { Refusal } from "../text/refusal.ts";
import { fits, hull, I32, I64, type Range, signed, U32, U64, unsigned, WIDEST, widened } from "./range.ts";

/** A JavaScript number that an integer can stand for. */
export interface WholeType extends Range {
  readonly kind: "whole";
  /** Whether it can be -0. */
  readonly minusZero: boolean;
  /** Whether it can be NaN or infinite, after a division by zero. */
  readonly nonFinite: boolean;
}

export interface BigintType extends Range {
  readonly kind: "bigint";
}

/** A plain number is a `double` that comes from no `f32` or `f64` value, and gives way to either. */
export type Precision = "plain" | "f32" | "f64";

export interface FloatType {
  readonly kind: "float";
  readonly precision: Precision;
  /** Whether it has no fraction. */
  readonly isWhole: boolean;
}

export interface AddressType {
  readonly kind: "address";
  readonly element: FieldType;
  /** The element in C++. */
  readonly cpp: string;
  readonly isConst: boolean;
  /** Whether it may be a thread's own memory. */
  readonly isLocal: boolean;
  /** How many loops are around the place that made it. Each turn of those has the same memory. */
  readonly loops?: number;
}

export type NumberKind = WholeType | FloatType;
export type ScalarType = NumberKind | BigintType | AddressType | { readonly kind: "bool" };

export const BOOL = { kind: "bool" } as const;

export function whole({ lo, hi }: Range, minusZero = false, nonFinite = false): WholeType {
  return { kind: "whole", lo, hi, minusZero, nonFinite };
}

export function big({ lo, hi }: Range): BigintType {
  return { kind: "bigint", lo, hi };
}

export function float(precision: Precision, isWhole = false): FloatType {
  return { kind: "float", precision, isWhole };
}

export function isNumber(type: ScalarType): type is NumberKind {
  return type.kind === "whole" || type.kind === "float";
}

export function isRanged(type: ScalarType): type is WholeType | BigintType {
  return type.kind === "whole" || type.kind === "bigint";
}

/** Whether an integer alone would lose something of it. */
export function isFlawed(type: ScalarType): boolean {
  return type.kind === "whole" && (type.minusZero || type.nonFinite);
}

export function hasNoFraction(type: NumberKind): boolean {
  return type.kind === "whole" || type.isWhole;
}

export function precisionOf(...types: NumberKind[]): Precision {
  const all = types.map((type) => (type.kind === "float" ? type.precision : "plain"));
  return all.includes("f64") ? "f64" : all.includes("f32") ? "f32" : "plain";
}

export function integerCpp(range: Range): string {
  return fits(range, I32) ? "int" : fits(range, U32) ? "unsigned" : "long long";
}

/** The narrowest C++ type that holds all of a bigint, if any does. */
export function exactCpp(range: Range): string | undefined {
  if (fits(range, I64)) return "long long";
  if (fits(range, U64)) return "unsigned long long";
  return fits(range, signed(128)) ? "cn_int128" : fits(range, unsigned(128)) ? "cn_uint128" : undefined;
}

export function flawedCpp(range: Range): string {
  return `cn_whole<${fits(range, I32) ? "int" : "long long"}>`;
}

export function cppOf(type: ScalarType): string {
  switch (type.kind) {
    case "whole":
      return isFlawed(type) ? flawedCpp(type) : integerCpp(type);
    case "bigint":
      // Of a larger one only the low bits are kept.
      return exactCpp(type) ?? "unsigned long long";
    case "float":
      return type.precision === "f32" ? "float" : "double";
    case "address":
      return `${type.cpp}${type.isConst ? " const" : ""}*`;
    case "bool":
      return "bool";
  }
}

export function describeType({ kind }: ScalarType): string {
  return { whole: "a number", float: "a number", bigint: "a bigint", bool: "a boolean", address: "memory" }[
    kind
  ];
}

/** A whole number's type, or a plain number's if no integer holds the range. */
function wholeOrPlain(range: Range, minusZero: boolean, nonFinite: boolean): NumberKind {
  return fits(range, WIDEST) ? whole(range, minusZero, nonFinite) : float("plain", true);
}

export function canJoin(a: ScalarType, b: ScalarType): boolean {
  if (a.kind === "address" && b.kind === "address") return a.element === b.element;
  return describeType(a) === describeType(b);
}

/** The type of what may be either. */
export function join(a: ScalarType, b: ScalarType): ScalarType {
  if (a.kind === "whole" && b.kind === "whole")
    return whole(hull(a, b), a.minusZero || b.minusZero, a.nonFinite || b.nonFinite);
  if (isNumber(a) && isNumber(b)) return float(precisionOf(a, b), hasNoFraction(a) && hasNoFraction(b));
  if (a.kind === "bigint" && b.kind === "bigint") return big(hull(a, b));
  if (a.kind === "bool" && b.kind === "bool") return a;
  if (a.kind !== "address" || b.kind !== "address") {
    throw new Refusal(
      `This is ${describeType(a)} at one time and ${describeType(b)} at another. Convert one, as with Number(x) or BigInt(x), or use two variables.`,
    );
  }
  if (a.element !== b.element)
    throw new Refusal(
      "This is memory of one element type at one time, and of another later. Use two variables.",
    );
  const loops = Math.max(a.loops ?? 0, b.loops ?? 0);
  return { ...a, isConst: a.isConst || b.isConst, isLocal: a.isLocal || b.isLocal, loops };
}

/** Like `join`, for a type that may keep growing. */
export function grown(old: ScalarType, given: ScalarType): ScalarType {
  const type = join(old, given);
  if (!isRanged(old) || !isRanged(type)) return type;
  const range = widened(old, type, type.kind === "bigint");
  return type.kind === "bigint" ? big(range) : wholeOrPlain(range, type.minusZero, type.nonFinite);
}

export function isSameType(a: ScalarType, b: ScalarType): boolean {
  return a === b || Object.entries(a).every(([key, value]) => b[key as keyof ScalarType] === value);
}
