// Bigints are exact up to 128 bits. Of one that may be larger only the low 64 are kept, and what needs more is refused.
import { Refusal } from "../text/refusal.ts";
import type { Pass } from "../translate/pass.ts";
import {
  type BitSign,
  bitRange,
  corners,
  fits,
  greatest,
  has,
  hull,
  I64,
  least,
  quotientRange,
  type Range,
  type RingSign,
  remainderRange,
  ringRange,
  SAFE,
  signed,
  span,
  UNBOUNDED,
  unsigned,
} from "../values/range.ts";
import {
  asNumber,
  asScalar,
  cast,
  codeAs,
  constant,
  integerOf,
  isWholeValue,
  lowBits,
  scalar,
  type Typed,
} from "../values/scalars.ts";
import { type BigintType, big, cppOf, exactCpp, float, integerCpp, whole } from "../values/types.ts";
import { misfit, type Scalar, type Value } from "../values/value.ts";

export type Big = Typed<BigintType>;

const LOW = "unsigned long long";
const WIDE = "cn_uint128";

export function isBig(value: Value): value is Big {
  return value.is === "scalar" && value.type.kind === "bigint";
}

export function asBig(value: Value): Big {
  if (!isBig(value)) throw misfit("a bigint, as from BigInt(x)", value);
  return value;
}

/** The C++ type that holds all of each. */
export function commonCpp(...ranges: Range[]): string {
  const cpp = exactCpp(hull(...ranges));
  if (cpp !== undefined) return cpp;
  throw new Refusal(
    "This needs all of a bigint that may have more than 128 bits. Cut it down first, with BigInt.asUintN(64, x) or BigInt.asIntN(64, x).",
  );
}

/** The result of an operation whose low bits depend only on its operands' low bits. */
function modular(
  range: Range,
  operands: readonly Big[],
  apply: (codes: string[], bits: number) => string,
): Big {
  const low = apply(operands.map(lowBits), 64);
  const cpp = exactCpp(range);
  if (cpp?.includes("long")) return scalar(big(range), cast(low, LOW, cpp), { rough: low });
  if (cpp === undefined || operands.some(({ type }) => exactCpp(type) === undefined))
    return scalar(big(UNBOUNDED), low);
  const wide = apply(
    operands.map((operand) => integerOf(operand, WIDE)),
    128,
  );
  return scalar(big(range), cast(wide, WIDE, cpp), { rough: low });
}

export function bigRing(sign: RingSign | BitSign, a: Big, b: Big): Big {
  const range = /[&|^]/.test(sign)
    ? bitRange(sign as BitSign, a.type, b.type)
    : ringRange(sign as RingSign, a.type, b.type);
  return modular(range, [a, b], ([x, y]) => `(${x} ${sign} ${y})`);
}

/** A test that fails the launch with a message where JavaScript would throw. */
function required(pass: Pass, test: string, message: string): string {
  return pass.settings.checks ? pass.check(test, pass.message(message)) : test;
}

export function bigDivide(pass: Pass, sign: "/" | "%", left: Big, right: Big): Big {
  const [a, b] = [pass.stable(left), pass.stable(right)];
  const type = big((sign === "/" ? quotientRange : remainderRange)(a.type, b.type));
  const [cpp, result] = [commonCpp(a.type, b.type), commonCpp(type)];
  let code = cast(`(${integerOf(a, cpp)} ${sign} ${integerOf(b, cpp)})`, cpp, result);
  // The least integer over -1 does not fit its own type.
  if (has(b.type, -1n) && a.type.lo < 0n)
    code = `(${b.code} == -1 ? ${sign === "/" ? `-${integerOf(a, result)}` : "0"} : ${code})`;
  if (!has(b.type, 0n)) return scalar(type, code);
  return pass.stable(
    scalar(type, `(${required(pass, `${b.code} != 0`, "A bigint is divided by zero")} ? ${code} : 0)`),
  );
}

export function bigShift(pass: Pass, sign: "<<" | ">>", a: Big, given: Big): Big {
  if (typeof given.constant === "bigint" && given.constant < 0n)
    return bigShift(pass, sign === "<<" ? ">>" : "<<", a, constant(-given.constant) as Big);
  commonCpp(given.type);
  let by = pass.stable(given);
  if (by.type.lo < 0n) {
    const allowed = required(pass, `${by.code} >= 0`, "A bigint is shifted by a negative count");
    const type = big(span(0n, greatest(by.type.hi, 0n)));
    by = pass.stable(scalar(type, `(${allowed} ? ${integerOf(by, commonCpp(type))} : 0)`));
  }
  const counts = span(...[by.type.lo, by.type.hi].map((count) => least(count, 131n)));
  const shifted = (code: string, bits: number, beyond: string): string =>
    fits(by.type, span(0n, BigInt(bits - 1)))
      ? `(${code} ${sign} ${integerOf(by, "int")})`
      : `(${by.code} < ${bits} ? ${code} ${sign} ${integerOf(by, "int")} : ${beyond})`;
  const range = corners(a.type, counts, (x, count) => (sign === "<<" ? x << count : x >> count));
  if (sign === "<<") return modular(range, [a], ([x], bits) => shifted(x, bits, "0"));
  const cpp = commonCpp(a.type);
  const { code } = pass.stable(a);
  const beyond = a.type.lo < 0n ? `-(${code} < 0)` : "0";
  return scalar(
    big(range),
    cast(shifted(code, cpp.includes("long") ? 64 : 128, beyond), cpp, commonCpp(range)),
  );
}

/** `BigInt.asIntN` and `BigInt.asUintN`. */
export function wrapBig(isSigned: boolean, bits: number, value: Big): Big {
  const range = (isSigned ? signed : unsigned)(bits);
  if (fits(value.type, range)) return value;
  if (bits > 64) commonCpp(value.type);
  const [cpp, width] = bits > 64 ? [WIDE, 128] : [LOW, 64];
  const moved = bits > 64 ? integerOf(value, WIDE) : lowBits(value);
  const as = isSigned ? commonCpp(signed(width)) : cpp;
  const code =
    bits === width ? cast(moved, cpp, as) : `((${as})(${moved} << ${width - bits}) >> ${width - bits})`;
  return scalar(big(range), cast(code, as, commonCpp(range)));
}

/** `BigInt(x)`. */
export function toBig(pass: Pass, given: Value): Big {
  if (isBig(given)) return given;
  const number = asNumber(given);
  if (isWholeValue(number) && !number.type.nonFinite)
    return scalar(big(number.type), integerOf(number, "long long"));
  const { code } = pass.stable(scalar(float("plain"), codeAs(number, float("plain"))));
  const test = `trunc(${code}) == ${code} && ${code} >= -0x1p63 && ${code} < 0x1p63`;
  const allowed = required(pass, test, "BigInt() needs a whole number that fits 64 bits");
  return pass.stable(
    scalar(
      big(isWholeValue(number) ? hull(number.type, span(0n)) : I64),
      `(${allowed} ? (long long)${code} : 0)`,
    ),
  );
}

/** `Number(x)`. */
export function toNumber(given: Value): Scalar {
  if (!isBig(given)) return asNumber(asScalar(given));
  commonCpp(given.type);
  if (fits(given.type, SAFE)) return scalar(whole(given.type), integerOf(given, integerCpp(given.type)));
  return scalar(float("plain", true), cast(given.code, cppOf(given.type), "double"));
}
