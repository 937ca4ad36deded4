// Arithmetic on JavaScript's whole numbers, in the narrowest integers that their ranges allow.
import { constantForm } from "../values/forms.ts";
import {
  around,
  corners,
  fits,
  greatest,
  has,
  hull,
  I32,
  LENGTHS,
  least,
  magnitude,
  quotientRange,
  type Range,
  type RingSign,
  remainderRange,
  ringRange,
  SAFE,
  span,
  U32,
  WIDEST,
  ZERO,
} from "../values/range.ts";
import { cast, fromFlawed, integerOf, scalar, type Typed, withFlaws } from "../values/scalars.ts";
import { flawedCpp, integerCpp, isFlawed, type WholeType, whole } from "../values/types.ts";
import type { Form, Scalar } from "../values/value.ts";

export type Whole = Typed<WholeType>;
export type Rounding = "floor" | "ceil" | "trunc";

/** Beside such a number, one that JavaScript would round need not be rounded. */
export const SMALL = around(LENGTHS.hi);

function mayBeNegative({ lo, minusZero }: WholeType): boolean {
  return lo < 0n || minusZero;
}

function makesMinusZero(sign: RingSign, a: WholeType, b: WholeType): boolean {
  if (sign === "+") return a.minusZero && b.minusZero;
  if (sign === "-") return a.minusZero && has(b, 0n);
  return a.minusZero || b.minusZero || (has(a, 0n) && b.lo < 0n) || (has(b, 0n) && a.lo < 0n);
}

/** Calls a function of `cn_whole`s, with all in one size. */
function callFlawed(name: string, type: WholeType, ...operands: Whole[]): Whole {
  const cpp = flawedCpp(hull(type, ...operands.map((operand) => operand.type)));
  return fromFlawed(type, `${name}(${operands.map((operand) => withFlaws(operand, cpp)).join(", ")})`, cpp);
}

const MOST_OFFSETS = 8;

function offsetsOf(sign: "+" | "-", from: Whole, by: Whole): NonNullable<Scalar["offsets"]> {
  const own = from.offsets ?? (from.name === undefined ? [] : [[from.name, ZERO] as const]);
  return own.map(([name, range]) => [name, ringRange(sign, range, by.type)]);
}

/** A sum, difference or product, unless no integer could hold it. */
export function ring(sign: RingSign, a: Whole, b: Whole): Whole | undefined {
  const exact = ringRange(sign, a.type, b.type);
  if (!fits(exact, WIDEST)) return undefined;
  const range = span(BigInt(Number(exact.lo)), BigInt(Number(exact.hi)));
  const type = whole(range, makesMinusZero(sign, a.type, b.type), a.type.nonFinite || b.type.nonFinite);
  const cpp = integerCpp(hull(range, a.type, b.type));
  const apply = (isRough: boolean): string =>
    cast(`(${integerOf(a, cpp, isRough)} ${sign} ${integerOf(b, cpp, isRough)})`, cpp, integerCpp(range));
  const rounded = (code: string): string => (fits(exact, SAFE) ? code : `cn_round_53(${code})`);
  const integer = rounded(apply(false));
  const name = { "+": "cn_plus", "-": "cn_minus", "*": "cn_times" }[sign];
  const code = isFlawed(type) ? rounded(callFlawed(name, type, a, b).code) : integer;
  // A number that JavaScript would round is far outside any length, and only another as large could bring it back.
  const staysFar = sign === "*" || fits(a.type, SMALL) || fits(b.type, SMALL);
  const offsets =
    sign === "*" || type.nonFinite || !fits(exact, SAFE)
      ? undefined
      : [...offsetsOf(sign, a, b), ...(sign === "+" ? offsetsOf(sign, b, a) : [])].slice(0, MOST_OFFSETS);
  if (!staysFar) return scalar(type, code, { integer, offsets });
  return scalar(type, code, {
    integer,
    offsets,
    rough: apply(true),
    form: a.form && b.form && { sign, a: a.form, b: b.form },
  });
}

export function negate(a: Whole): Whole {
  const type = whole(span(-a.type.lo, -a.type.hi), has(a.type, 0n), a.type.nonFinite);
  const cpp = integerCpp(span(type.lo, type.hi, a.type.lo, a.type.hi));
  const integer = cast(`(-${integerOf(a, cpp)})`, cpp, integerCpp(type));
  const form = a.form && ({ sign: "-", a: constantForm(0n), b: a.form } as const);
  return scalar(type, isFlawed(type) ? callFlawed("cn_negated", type, a).code : integer, { integer, form });
}

/** C++'s own operator, which is right for finite numbers where the divisor is neither 0 nor -1. */
function divided(sign: "/" | "%", range: Range, a: Whole, b: Whole): string {
  const both = hull(a.type, b.type);
  // The GPU divides only unsigned numbers, and takes several more instructions to see to a sign.
  const cpp = both.lo < 0n ? integerCpp(both) : fits(both, U32) ? "unsigned" : "unsigned long long";
  return cast(`(${integerOf(a, cpp)} ${sign} ${integerOf(b, cpp)})`, cpp, integerCpp(range));
}

function remainderForm(a: Whole, b: Whole): Form | undefined {
  if (b.form === undefined || b.type.lo < 1n || (a.type.lo < 0n && a.form === undefined)) return undefined;
  const caps = [{ sign: "-", a: b.form, b: constantForm(1n) } as const];
  return { least: 0n, caps, isEach: true, dividend: a.type.lo < 0n ? a.form : undefined };
}

export function remainder(a: Whole, b: Whole): Whole {
  const range = remainderRange(a.type, b.type.nonFinite ? WIDEST : b.type);
  const type = whole(range, mayBeNegative(a.type), a.type.nonFinite || b.type.nonFinite || has(b.type, 0n));
  const general = callFlawed("cn_rest", type, a, b);
  if (type.nonFinite || has(b.type, -1n)) return general;
  const integer = divided("%", range, a, b);
  return scalar(type, type.minusZero ? general.code : integer, { integer, form: remainderForm(a, b) });
}

/** A rounded quotient, unless JavaScript's own division could round it across a whole number. */
export function quotient(rounding: Rounding, a: Whole, b: Whole): Whole | undefined {
  if (!fits(hull(a.type, b.type), SAFE)) return undefined;
  const nonFinite = a.type.nonFinite || b.type.nonFinite || has(b.type, 0n);
  const minusZero = mayBeNegative(a.type) || mayBeNegative(b.type) || b.type.nonFinite;
  const type = whole(quotientRange(a.type, b.type, rounding === "ceil"), minusZero, nonFinite);
  if (!isFlawed(type) && rounding !== "ceil") return scalar(type, divided("/", type, a, b));
  return callFlawed(`cn_quotient<${{ floor: -1, trunc: 0, ceil: 1 }[rounding]}>`, type, a, b);
}

export function extreme(name: "min" | "max", a: Whole, b: Whole): Whole {
  const nonFinite = a.type.nonFinite || b.type.nonFinite;
  // An infinity lets the other side through, however that compares with its range.
  const reached = [a.type.nonFinite ? [b.type] : [], b.type.nonFinite ? [a.type] : []].flat();
  const range = hull(corners(a.type, b.type, name === "min" ? least : greatest), ...reached);
  const type = whole(range, (a.type.minusZero || b.type.minusZero) && has(range, 0n), nonFinite);
  if (isFlawed(type)) return callFlawed(`cn_extreme<${name === "max"}>`, type, a, b);
  const cpp = integerCpp(hull(a.type, b.type));
  const code = cast(`${name}(${integerOf(a, cpp)}, ${integerOf(b, cpp)})`, cpp, integerCpp(range));
  const caps = [b.form, a.form].filter((form) => form !== undefined);
  const isEach = name === "min";
  return scalar(type, code, {
    form: isEach || caps.length === 2 ? { least: range.lo, caps, isEach } : undefined,
  });
}

export function absolute(a: Whole): Whole {
  const { lo, hi, nonFinite } = a.type;
  const type = whole(span(greatest(greatest(lo, -hi), 0n), magnitude(a.type)), false, nonFinite);
  if (nonFinite) return callFlawed("cn_absolute", type, a);
  const cpp = fits(hull(type, a.type), I32) ? "int" : "long long";
  return scalar(
    type,
    cast(`${cpp === "int" ? "abs" : "llabs"}(${integerOf(a, cpp)})`, cpp, integerCpp(type)),
  );
}
