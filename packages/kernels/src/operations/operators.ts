// JavaScript's unary and binary operators.
import type { BinaryOperator } from "acorn";
import { Refusal } from "../text/refusal.ts";
import type { Pass } from "../translate/pass.ts";
import { fits, magnitude, type RingSign, SAFE, UNBOUNDED } from "../values/range.ts";
import { asNumber, codeAs, constant, isWholeValue, scalar, type Typed } from "../values/scalars.ts";
import { float, hasNoFraction, type NumberKind, precisionOf } from "../values/types.ts";
import { isTextual, type Scalar, type Value } from "../values/value.ts";
import { asBig, type Big, bigDivide, bigRing, bigShift, isBig } from "./bigints.ts";
import { bitwise, invert, shift } from "./bits.ts";
import { compare, equals, not } from "./comparisons.ts";
import { negate, remainder, ring } from "./wholes.ts";

type Constant = number | bigint | boolean;

// The casts are only for the checker: each line also serves bigints.
const FOLDS: Readonly<Record<string, (a: number, b: number) => Constant>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
  "**": (a, b) => a ** b,
  "&": (a, b) => a & b,
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
  "<<": (a, b) => a << b,
  ">>": (a, b) => a >> b,
  ">>>": (a, b) => a >>> b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "===": (a, b) => a === b,
  "!==": (a, b) => a !== b,
  "==": (a, b) => a <= b && a >= b,
  "!=": (a, b) => !(a <= b && a >= b),
};

/** The result of a function for constants, or nothing if it throws or an operand is not one. */
export function folded(
  apply: ((...args: number[]) => unknown) | undefined,
  operands: readonly Value[],
): Scalar | undefined {
  const constants = operands.map((operand) => (operand.is === "scalar" ? operand.constant : undefined));
  if (apply === undefined || constants.includes(undefined)) return undefined;
  try {
    return constant(apply(...(constants as number[])) as Constant);
  } catch {
    return undefined;
  }
}

/** A function of floats, in the precision that its operands agree on. */
export function floating(
  operands: readonly Value[],
  write: (codes: string[], isSingle: boolean) => string,
  keepsWhole = false,
): Scalar {
  const numbers = operands.map(asNumber);
  const types = numbers.map(({ type }) => type);
  const type = float(precisionOf(...types), keepsWhole && types.every(hasNoFraction));
  return scalar(
    type,
    write(
      numbers.map((number) => codeAs(number, type)),
      type.precision === "f32",
    ),
  );
}

const MOST_MULTIPLIED = 8;

export function power(pass: Pass, left: Value, right: Value): Scalar {
  const times = right.is === "scalar" ? Number(right.constant) : Number.NaN;
  const isFew = Number.isInteger(times) && times >= 1 && times <= MOST_MULTIPLIED;
  if (isBig(left) && !(isBig(right) && isFew))
    throw new Refusal(
      `A bigint's exponent must be a constant from 1n to ${MOST_MULTIPLIED}n. Use << or a loop.`,
    );
  const base = isBig(left) ? left : asNumber(left);
  // Only a square, or a product of whole numbers that is exact, is rounded as a power is.
  const isExact =
    isFew &&
    (isBig(base) ||
      (isWholeValue(base) &&
        fits({ lo: base.type.lo ** BigInt(times), hi: base.type.hi ** BigInt(times) }, SAFE) &&
        (-base.type.lo) ** BigInt(times) <= SAFE.hi));
  if (!isExact && times !== 2) {
    const exponent = asNumber(right).type;
    return floating(
      [base, right],
      ([x, y]) => `cn_raise(${x}, ${y})`,
      exponent.kind === "whole" && exponent.lo >= 0n,
    );
  }
  const factor = pass.stable(base);
  return Array.from({ length: times - 1 }).reduce<Scalar>(
    (product) => binary(pass, "*", product, factor),
    factor,
  );
}

function onNumbers(pass: Pass, sign: BinaryOperator, a: Typed<NumberKind>, b: Typed<NumberKind>): Scalar {
  const wholes = isWholeValue(a) && isWholeValue(b) ? ([a, b] as const) : undefined;
  if (wholes && b.form && (sign === "%" || sign === "/")) pass.divisors.push(b.form);
  switch (sign) {
    case "&":
    case "|":
    case "^":
      return bitwise(sign, a, b);
    case "<<":
    case ">>":
    case ">>>":
      return shift(sign, a, b);
    case "%":
      return wholes ? remainder(...wholes) : floating([a, b], ([x, y]) => `fmod(${x}, ${y})`, true);
    case "/":
      return { ...floating([a, b], ([x, y]) => `(${x} / ${y})`), quotient: wholes };
    default: {
      const isApart = sign === "*" && pass.settings.isolatesProducts;
      const write = ([x, y]: string[], isSingle: boolean): string =>
        isApart ? `__${isSingle ? "f" : "d"}mul_rn(${x}, ${y})` : `(${x} ${sign} ${y})`;
      const result = wholes && ring(sign as RingSign, ...wholes);
      return result ? { ...result, name: pass.nameOf(a, sign, b) } : floating([a, b], write, true);
    }
  }
}

function onBigints(pass: Pass, sign: BinaryOperator, a: Big, b: Big): Scalar {
  if (sign === ">>>") throw new Refusal("Bigints have no >>>. Write BigInt.asUintN(64, x) >> n.");
  // Terser writes -(a * b % m) as -a * b % m, whose product may need one more bit.
  if (a.negated !== undefined && (sign === "*" || sign === "/" || sign === "%"))
    return unary(pass, "-", binary(pass, sign, a.negated, b));
  if (sign === "<<" || sign === ">>") return bigShift(pass, sign, a, b);
  return sign === "/" || sign === "%" ? bigDivide(pass, sign, a, b) : bigRing(sign as RingSign, a, b);
}

export function binary(pass: Pass, sign: BinaryOperator, a: Value, b: Value): Scalar {
  // A huge shift or power of a bigint would take the translator's time and memory.
  const isHuge =
    isBig(b) && (sign === "<<" || sign === ">>" || sign === "**") && !fits(b.type, { lo: -256n, hi: 256n });
  const known =
    isHuge || (isBig(a) && magnitude(a.type) >= UNBOUNDED.hi) ? undefined : folded(FOLDS[sign], [a, b]);
  if (known !== undefined) return known;
  switch (sign) {
    case "in":
    case "instanceof":
      throw new Refusal(
        `A kernel has no \`${sign}\`. Every value's type and fields are fixed when it is translated.`,
      );
    case "===":
    case "==":
      return equals(a, b, sign === "===");
    case "!==":
    case "!=":
      return not(equals(a, b, sign === "!=="));
    case "<":
    case "<=":
      return compare(sign, a, b);
    case ">":
    case ">=":
      return compare(sign === ">" ? "<" : "<=", b, a);
    case "**":
      return power(pass, a, b);
    default:
      return isBig(a) ? onBigints(pass, sign, a, asBig(b)) : onNumbers(pass, sign, asNumber(a), asNumber(b));
  }
}

/** `binary`, and the joining of text for `print`. */
export function operate(pass: Pass, sign: BinaryOperator, a: Value, b: Value): Value {
  return sign === "+" && (isTextual(a) || isTextual(b))
    ? { is: "text", parts: [a, b] }
    : binary(pass, sign, a, b);
}

export function unary(pass: Pass, sign: "-" | "+" | "~", value: Value): Scalar {
  const known = folded((x) => (sign === "-" ? -x : sign === "+" ? +x : ~x), [value]);
  if (known !== undefined) return known;
  if (isBig(value) && sign === "-") return { ...binary(pass, "-", constant(0n), value), negated: value };
  if (isBig(value) && sign === "~") return binary(pass, "-", constant(-1n), value);
  const number = asNumber(value);
  if (sign !== "-") return sign === "+" ? number : invert(number);
  return isWholeValue(number) ? negate(number) : floating([number], ([x]) => `(-${x})`, true);
}
