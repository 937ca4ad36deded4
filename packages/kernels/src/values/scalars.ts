// Constants, and the code that gives a scalar another C++ type.
import { fits, I32, overlap, SAFE, span } from "./range.ts";
import {
  BOOL,
  big,
  cppOf,
  exactCpp,
  flawedCpp,
  float,
  integerCpp,
  isFlawed,
  isRanged,
  type NumberKind,
  type ScalarType,
  type WholeType,
  whole,
} from "./types.ts";
import { misfit, type Scalar, type Value } from "./value.ts";

export type Typed<T extends ScalarType> = Scalar & { readonly type: T };

export function scalar<T extends ScalarType>(type: T, code: string, more?: Partial<Scalar>): Typed<T> {
  return { is: "scalar", ...more, type, code };
}

function integerPart(type: WholeType, code: string): string {
  return isFlawed(type)
    ? cast(`${code}.value`, fits(type, I32) ? "int" : "long long", integerCpp(type))
    : code;
}

/** A C++ variable, or something as short. */
export function named<T extends ScalarType>(type: T, name: string, isStable = true): Typed<T> {
  if (type.kind !== "whole") return scalar(type, name, { name, isStable });
  const integer = integerPart(type, name);
  const form = type.nonFinite ? undefined : { code: integer, range: type as WholeType, name };
  return scalar(type, name, { name, isStable, integer, form });
}

function integerLiteral(value: bigint, cpp: string): string {
  if (cpp.endsWith("128"))
    return `${cpp}(${[value, value >> 64n].map((half) => `${BigInt.asUintN(64, half)}ull`).join(", ")})`;
  const suffix = { int: "", unsigned: "u", "long long": "ll" }[cpp] ?? "ull";
  if (cpp.startsWith("unsigned")) return `${BigInt.asUintN(suffix === "u" ? 32 : 64, value)}${suffix}`;
  // C++ has no negative literals, and the least integer's magnitude does not fit its type.
  if (value === -(2n ** (suffix ? 63n : 31n))) return `(${value + 1n}${suffix} - 1)`;
  return value < 0n ? `(${value}${suffix})` : `${value}${suffix}`;
}

function floatLiteral(given: number, cpp: string): string {
  const value = cpp === "float" ? Math.fround(given) : given;
  const size = Math.abs(value);
  let text = `${size}`;
  if (cpp === "float") {
    const short = Number(size.toPrecision(7));
    text = `${Math.fround(short) === size ? short : Number(size.toPrecision(9))}`;
  }
  text = Number.isFinite(value)
    ? `${text}${/[.e]/.test(text) ? "" : ".0"}${cpp === "float" ? "f" : ""}`
    : `(${cpp})__uint_as_float(${Number.isNaN(value) ? "0x7fc00000" : "0x7f800000"})`;
  return value < 0 || Object.is(value, -0) ? `(-${text})` : text;
}

function literal(value: number | bigint | boolean, cpp: string): string {
  if (typeof value === "boolean") return `${value}`;
  if (cpp === "float" || cpp === "double") return floatLiteral(Number(value), cpp);
  return integerLiteral(BigInt(value), cpp);
}

function typeOfConstant(value: number | bigint | boolean): ScalarType {
  if (typeof value === "boolean") return BOOL;
  if (typeof value === "bigint") return big(span(value));
  const isWhole = Number.isInteger(value);
  return isWhole && !Object.is(value, -0) && fits(span(BigInt(value)), SAFE)
    ? whole(span(BigInt(value)))
    : float("plain", isWhole);
}

export function constant(value: number | bigint | boolean): Scalar {
  const type = typeOfConstant(value);
  const code = literal(value, cppOf(type));
  const form = type.kind === "whole" ? { code, range: type } : undefined;
  return scalar(type, code, { constant: value, isStable: true, form });
}

/** A value of JavaScript's as the translator sees it. */
export function fromHost(value: unknown): Value {
  const isScalar = typeof value === "number" || typeof value === "bigint" || typeof value === "boolean";
  return isScalar ? constant(value) : { is: "host", value };
}

export function cast(code: string, from: string, to: string): string {
  return from === to ? code : `(${to})${code}`;
}

/** The integer part of a whole number, or a bigint, in a C++ type. */
export function integerOf(value: Scalar, cpp: string, isRough = false): string {
  const { type } = value;
  if (value.constant !== undefined) return literal(value.constant, cpp);
  if (type.kind !== "whole") return cast(value.code, cppOf(type), cpp);
  const code = (isRough ? value.rough : undefined) ?? value.integer ?? integerPart(type, value.code);
  const from = integerCpp(type);
  // The GPU widens a number with no sign for nothing, and then finds the one instruction for a product of two.
  const isUnsigned = from === "int" && cpp === "long long" && type.lo >= 0n;
  return isUnsigned ? `(long long)(unsigned)${code}` : cast(code, from, cpp);
}

export function lowBits(value: Scalar): string {
  return value.rough ?? integerOf(value, "unsigned long long");
}

/** A whole number as a `cn_whole`. */
export function withFlaws(value: Scalar, cpp: string): string {
  return cppOf(value.type) === cpp ? value.code : `${cpp}(${value.code})`;
}

/** A whole number from a `cn_whole` expression, whose flaws may be known to be absent. */
export function fromFlawed(type: WholeType, code: string, cpp: string): Typed<WholeType> {
  const integer = cast(`${code}.value`, cpp.slice("cn_whole<".length, -1), integerCpp(type));
  if (!isFlawed(type)) return scalar(type, integer);
  return scalar(type, cpp === flawedCpp(type) ? code : `${flawedCpp(type)}(${code})`, { integer });
}

/** The code for a scalar in a type that holds its value, or for a number, the nearest. */
export function codeAs(value: Scalar, type: ScalarType): string {
  const cpp = cppOf(type);
  if (value.choice !== undefined && type.kind === "float") {
    const [test, a, b] = value.choice;
    return `(${test.code} ? ${codeAs(a, type)} : ${codeAs(b, type)})`;
  }
  if (isFlawed(type)) return withFlaws(value, cpp);
  if (value.constant !== undefined) return literal(value.constant, cpp);
  if (type.kind === "bigint" && value.rough !== undefined && !cpp.endsWith("128"))
    return cast(value.rough, "unsigned long long", cpp);
  if (isRanged(type)) return integerOf(value, cpp);
  return isFlawed(value.type) ? `cn_real<${cpp}>(${value.code})` : cast(value.code, cppOf(value.type), cpp);
}

/** A float's code, in which neither side of a choice is rounded. */
export function unrounded(value: Scalar): string {
  return value.choice ? codeAs(value, float("plain")) : value.code;
}

/** A variable's value, where more is known of it than its own type tells. */
export function narrowed(value: Scalar, known: ScalarType): Scalar {
  const { type, name, isStable, form, offsets } = value;
  if (!isRanged(type) || !isRanged(known)) return value;
  const range = overlap(type, known);
  let narrow: ScalarType = big(range);
  if (type.kind === "whole" && known.kind === "whole")
    narrow = whole(range, type.minusZero && known.minusZero, type.nonFinite && known.nonFinite);
  else if (exactCpp(type) === undefined && exactCpp(range)?.endsWith("128") !== false) return value;
  const integer = narrow.kind === "whole" ? integerOf(value, integerCpp(range)) : undefined;
  const rough = narrow.kind === "whole" && !fits(range, SAFE) ? value.rough : undefined;
  return scalar(narrow, codeAs(value, narrow), { name, isStable, form, offsets, integer, rough });
}

export function asScalar(value: Value, wanted = "a number"): Scalar {
  if (value.is !== "scalar" || value.type.kind === "address") throw misfit(wanted, value);
  return value;
}

/** A number, or a boolean as 0 or 1. */
export function asNumber(given: Value): Typed<NumberKind> {
  const value = asScalar(given);
  if (value.type.kind === "bigint") throw misfit("a number, as from Number(x)", value);
  if (value.type.kind !== "bool") return value as Typed<NumberKind>;
  if (value.constant !== undefined) return constant(Number(value.constant)) as Typed<NumberKind>;
  return scalar(whole(span(0n, 1n)), `(int)${value.code}`);
}

export function isWholeValue(value: Scalar): value is Typed<WholeType> {
  return value.type.kind === "whole";
}

/** An expression without the brackets that it would need inside another. */
export function bare(code: string): string {
  if (code[0] !== "(") return code;
  for (let at = 0, depth = 0; at < code.length - 1; at++) {
    depth += code[at] === "(" ? 1 : code[at] === ")" ? -1 : 0;
    if (depth === 0) return code;
  }
  return code.slice(1, -1);
}
