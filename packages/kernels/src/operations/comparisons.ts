import { Refusal } from "../text/refusal.ts";
import { around, fits, hull, overlap, type Range } from "../values/range.ts";
import {
  asNumber,
  asScalar,
  codeAs,
  constant,
  integerOf,
  isWholeValue,
  scalar,
  type Typed,
  unrounded,
  withFlaws,
} from "../values/scalars.ts";
import {
  type BigintType,
  BOOL,
  flawedCpp,
  float,
  integerCpp,
  isNumber,
  isRanged,
  type NumberKind,
  precisionOf,
  type WholeType,
} from "../values/types.ts";
import { type Bounds, describeValue, type Scalar, type Value } from "../values/value.ts";
import { commonCpp } from "./bigints.ts";
import { SMALL } from "./wholes.ts";

type Ranged = Typed<WholeType | BigintType>;

const EXACT_IN_F32 = around(1n << 24n);

function isAlwaysFinite({ type }: Ranged): boolean {
  return type.kind === "bigint" || !type.nonFinite;
}

function bound(value: Ranged, range: Range): Bounds {
  return value.name === undefined ? [] : [[value.name, { ...value.type, ...overlap(value.type, range) }]];
}

/** What holds if `a + gap <= b`. NaN fails both this and its opposite, so it tells nothing of the other side. */
function ordered(a: Ranged, b: Ranged, gap: bigint): Bounds {
  return [
    ...(isAlwaysFinite(b) ? bound(a, { lo: a.type.lo, hi: b.type.hi - gap }) : []),
    ...(isAlwaysFinite(a) ? bound(b, { lo: a.type.lo + gap, hi: b.type.hi }) : []),
  ];
}

function unequal(a: Ranged, { constant: other }: Ranged): Bounds {
  if (other === undefined) return [];
  const { lo, hi } = a.type;
  return bound(a, { lo: lo === BigInt(other) ? lo + 1n : lo, hi: hi === BigInt(other) ? hi - 1n : hi });
}

function compareRanged(sign: "<" | "<=" | "==", a: Ranged, b: Ranged): Scalar {
  const range = hull(a.type, b.type);
  const areWhole = isWholeValue(a) && isWholeValue(b);
  let code: string;
  if (isAlwaysFinite(a) && isAlwaysFinite(b)) {
    const cpp = areWhole ? integerCpp(range) : commonCpp(range);
    const isRough = areWhole && (fits(a.type, SMALL) || fits(b.type, SMALL));
    code = `(${integerOf(a, cpp, isRough)} ${sign} ${integerOf(b, cpp, isRough)})`;
  } else code = `(${withFlaws(a, flawedCpp(range))} ${sign} ${withFlaws(b, flawedCpp(range))})`;
  if (sign === "==") {
    const implies = [
      [...unequal(a, b), ...unequal(b, a)],
      [...ordered(a, b, 0n), ...ordered(b, a, 0n)],
    ] as const;
    return scalar(BOOL, code, { implies });
  }
  const gap = sign === "<" ? 1n : 0n;
  const order = areWhole ? { low: a, high: b, isStrict: sign === "<" } : undefined;
  return scalar(BOOL, code, { implies: [ordered(b, a, 1n - gap), ordered(a, b, gap)], order });
}

/** A literal takes the other side's precision. Anything else is compared as it is. */
function compareFloats(sign: string, a: Typed<NumberKind>, b: Typed<NumberKind>): Scalar {
  const isSingle = ({ type, constant: value, choice }: Typed<NumberKind>): boolean =>
    (value !== undefined && precisionOf(type) === "plain") ||
    (type.kind === "whole" ? fits(type, EXACT_IN_F32) : type.precision === "f32" && choice === undefined);
  const type = float(precisionOf(a.type, b.type) === "f32" && isSingle(a) && isSingle(b) ? "f32" : "plain");
  return scalar(BOOL, `(${codeAs(a, type)} ${sign} ${codeAs(b, type)})`);
}

export function compare(sign: "<" | "<=" | "==", left: Value, right: Value): Scalar {
  const [a, b] = [left, right].map((side) =>
    asScalar(side).type.kind === "bool" ? asNumber(side) : asScalar(side),
  );
  if (isNumber(a.type) && isNumber(b.type) && (a.type.kind === "float" || b.type.kind === "float"))
    return compareFloats(sign, a as Typed<NumberKind>, b as Typed<NumberKind>);
  const isComparable = (side: Scalar): boolean => isRanged(side.type) && isAlwaysFinite(side as Ranged);
  if (a.type.kind !== b.type.kind && !(isComparable(a) && isComparable(b)))
    throw new Refusal(
      "This compares a bigint with a number that may not be whole. Convert one, with Number(x) or BigInt(x).",
    );
  return compareRanged(sign, a as Ranged, b as Ranged);
}

export function not(test: Scalar): Scalar {
  if (test.constant !== undefined) return constant(!test.constant);
  const implies = test.implies && ([test.implies[1], test.implies[0]] as const);
  return scalar(BOOL, `(!${test.code})`, { implies });
}

export function equals(a: Value, b: Value, isStrict: boolean): Scalar {
  if (a.is === "host" && b.is === "host")
    return constant(a.value === b.value || (!isStrict && (a.value ?? b.value ?? null) === null));
  if ([a, b].some((side) => side.is === "host" && (side.value ?? null) === null)) return constant(false);
  if (a.is !== "scalar" || b.is !== "scalar")
    throw new Refusal(
      `This compares ${describeValue(a)} with ${describeValue(b)}. Compare their fields or elements instead.`,
    );
  if (isStrict && describeValue(a) !== describeValue(b)) return constant(false);
  return compare("==", a, b);
}

/** As `Boolean(x)`. */
export function truthOf(value: Value): Scalar {
  if (value.is !== "scalar") return constant(value.is !== "host" || Boolean(value.value));
  if (value.constant !== undefined) return constant(Boolean(value.constant));
  const { type } = asScalar(value);
  if (type.kind === "bool") return value;
  if (isRanged(type) && isAlwaysFinite(value as Ranged))
    return not(compare("==", value, constant(type.kind === "whole" ? 0 : 0n)));
  return scalar(BOOL, `cn_is_true(${unrounded(value)})`);
}
