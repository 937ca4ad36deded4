// The operators that take numbers as 32 bits.
import { type BitSign, bitRange, corners, fits, hull, I32, type Range, span, U32 } from "../values/range.ts";
import { asNumber, cast, constant, integerOf, isWholeValue, scalar, unrounded } from "../values/scalars.ts";
import { integerCpp, whole } from "../values/types.ts";
import type { Value } from "../values/value.ts";
import { quotient, type Whole } from "./wholes.ts";

const COUNTS = span(0n, 31n);

/** A result that is in `range`, or else anywhere in `all`. `code` has the type `cpp`. */
function within(range: Range, all: Range, code: string, cpp: string): Whole {
  const type = whole(fits(range, all) ? range : all);
  return scalar(type, cast(code, cpp, integerCpp(type)));
}

/** As `x | 0`, or with `U32` as `x >>> 0`. */
export function wrap32(given: Value, all = I32): Whole {
  const number = asNumber(given);
  if (typeof number.constant === "number")
    return constant(all === I32 ? number.constant | 0 : number.constant >>> 0) as Whole;
  const value = (number.quotient && quotient("trunc", ...(number.quotient as [Whole, Whole]))) ?? number;
  if (!isWholeValue(value)) return within(all, all, `cn_wrap_32(${value.rough ?? unrounded(value)})`, "int");
  const { type } = value;
  const cpp = integerCpp(all);
  if (type.nonFinite) return within(hull(type, span(0n)), all, `(${cpp})cn_finite(${value.code})`, cpp);
  if (!fits(type, all)) return within(all, all, integerOf(value, cpp), cpp);
  return type.minusZero
    ? scalar(whole(type), integerOf(value, integerCpp(type)), { form: value.form })
    : value;
}

export function bitwise(sign: BitSign, left: Value, right: Value): Whole {
  const [a, b] = [wrap32(left), wrap32(right)];
  if (sign !== "&" && (a.constant === 0 || b.constant === 0)) return a.constant === 0 ? b : a;
  const result = within(bitRange(sign, a.type, b.type), I32, `(${a.code} ${sign} ${b.code})`, "int");
  const caps = [b, a].flatMap(({ type, form }) => (sign === "&" && type.lo >= 0n && form ? [form] : []));
  return caps.length === 0 ? result : { ...result, form: { least: 0n, caps, isEach: true } };
}

export function shift(sign: "<<" | ">>" | ">>>", left: Value, right: Value): Whole {
  const all = sign === ">>>" ? U32 : I32;
  const [a, given] = [wrap32(left, all), wrap32(right)];
  if (given.constant === 0) return a;
  const count = fits(given.type, COUNTS) ? given : bitwise("&", given, constant(31));
  const range = corners(a.type, count.type, (x, by) => (sign === "<<" ? x << by : x >> by));
  const cpp = sign === ">>" ? "int" : "unsigned";
  return within(range, all, `(${integerOf(a, cpp)} ${sign.slice(0, 2)} ${count.code})`, cpp);
}

export function invert(value: Value): Whole {
  const { type, code } = wrap32(value);
  return within(span(~type.lo, ~type.hi), I32, `(~${code})`, "int");
}

export function multiply32(left: Value, right: Value): Whole {
  const [a, b] = [wrap32(left), wrap32(right)];
  const range = corners(a.type, b.type, (x, y) => x * y);
  return within(range, I32, `(${integerOf(a, "unsigned")} * ${integerOf(b, "unsigned")})`, "unsigned");
}

export function leadingZeros(value: Value): Whole {
  return scalar(whole(span(0n, 32n)), `__clz(${wrap32(value).code})`);
}
