// The functions of `Math`, `Number` and `BigInt` that a kernel can call.
import { type OperationName, operation } from "../scalar/operations.ts";
import { TYPES } from "../scalar/types.ts";
import { Refusal } from "../text/refusal.ts";
import type { Pass } from "../translate/pass.ts";
import { around } from "../values/range.ts";
import { asNumber, asScalar, codeAs, constant, isWholeValue, scalar, unrounded } from "../values/scalars.ts";
import { BOOL, float, isNumber, precisionOf, whole } from "../values/types.ts";
import { type Scalar, UNDEFINED, type Value } from "../values/value.ts";
import { asBig, toBig, toNumber, wrapBig } from "./bigints.ts";
import { leadingZeros, multiply32 } from "./bits.ts";
import { equals, truthOf } from "./comparisons.ts";
import { floating, folded, power } from "./operators.ts";
import { absolute, extreme, quotient, type Rounding, type Whole } from "./wholes.ts";

type Builtin = (pass: Pass, ...args: Value[]) => Scalar;

/** An operation of the table that arrays use, on floats. */
export function fromTable(name: OperationName, operands: readonly Value[], keepsWhole = false): Scalar {
  const write = (codes: string[], isSingle: boolean): string =>
    operation(name, isSingle ? TYPES.f32 : TYPES.f64).code.replace(/\$(\d)/g, (_, index) => codes[index]);
  return floating(operands, write, keepsWhole);
}

/** The result is a plain number even for an `f32`, since it is likely to go into an index, which must not be rounded. */
function rounded(pass: Pass, name: Rounding | "round", given: Value): Scalar {
  const value = asNumber(given);
  if (isWholeValue(value)) return value;
  const exact = name !== "round" && value.quotient && quotient(name, ...(value.quotient as [Whole, Whole]));
  if (exact) return exact;
  const precision = precisionOf(value.type);
  const call = (code: string): string => `${name === "round" ? "cn_round_half_up" : name}(${code})`;
  const code = call(unrounded(value));
  if (precision === "f64") return scalar(float(precision, true), code);
  const isSingle = precision === "f32" && value.choice === undefined;
  const general = scalar(float("plain", true), isSingle ? `(double)${code}` : code, {
    rough: isSingle ? code : undefined,
  });
  const retreat = pass.guess?.retreat();
  if (retreat === undefined) {
    pass.roundings++;
    return general;
  }
  const { code: real } = pass.stable(scalar(float(isSingle ? "f32" : "plain"), unrounded(value)));
  const bits = isSingle ? 24 : 30;
  const convert = `__${isSingle ? "float" : "double"}2int_${{ floor: "rd", ceil: "ru", trunc: "rz", round: "rz" }[name]}`;
  const result = pass.stable(
    scalar(whole(around(1n << BigInt(bits))), `${convert}(${name === "round" ? call(real) : real})`),
    name,
  );
  pass.emit(`if (cn_is_misguessed<${bits}>(${real}, ${result.code})) ${retreat}`);
  return result;
}

function pick(name: "min" | "max", ...operands: Value[]): Scalar {
  const numbers: Scalar[] = operands.map(asNumber);
  return numbers.reduce((a, b) =>
    isWholeValue(a) && isWholeValue(b) ? extreme(name, a, b) : fromTable(`${name}imum`, [a, b], true),
  );
}

function sign(given: Value): Scalar {
  const value = asNumber(given);
  if (isWholeValue(value))
    return extreme("max", extreme("min", value, constant(1) as Whole), constant(-1) as Whole);
  const result = floating([value], ([x]) => `cn_sign(${x})`);
  return scalar({ ...float(precisionOf(value.type)), isWhole: true }, result.code);
}

/** Rounds to an `f32`'s bits, and unlike `t.f32` leaves later arithmetic in the precision that it had. */
function fround(given: Value): Scalar {
  const value = asNumber(given);
  const precision = precisionOf(value.type);
  return scalar(float(precision), `${precision === "f32" ? "" : "(double)"}${codeAs(value, float("f32"))}`);
}

function test(given: Value, write: (code: string) => string): Scalar {
  const value = asScalar(given);
  if (!isNumber(value.type)) return constant(false);
  return scalar(BOOL, write(isWholeValue(value) ? codeAs(value, float("plain")) : unrounded(value)));
}

function sameValue(a: Value, b: Value): Scalar {
  if (![a, b].every((side) => side.is === "scalar" && isNumber(side.type))) return equals(a, b, true);
  const [x, y] = [a, b].map((side) => codeAs(asNumber(side), float("plain")));
  return scalar(BOOL, `cn_is_same(${x}, ${y})`);
}

function cut(isSigned: boolean, bits: Value, value: Value): Scalar {
  const count = asNumber(bits).constant as number;
  if (!(Number.isInteger(count) && count >= 1 && count <= 128))
    throw new Refusal("The number of bits must be a constant from 1 to 128.");
  return wrapBig(isSigned, count, asBig(value));
}

const PLAIN =
  "sqrt exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh".split(
    " ",
  );

function createTable(): Map<unknown, Builtin> {
  const isNan: Builtin = (_, x) => test(x, (code) => `isnan(${code})`);
  const isBounded: Builtin = (_, x) => test(x, (code) => `isfinite(${code})`);
  return new Map<unknown, Builtin>([
    ...PLAIN.map((name): [unknown, Builtin] => [
      Math[name as "sin"],
      (_, x) => fromTable(name as "sin", [x]),
    ]),
    ...(["floor", "ceil", "trunc", "round"] as const).map((name): [unknown, Builtin] => [
      Math[name],
      (pass, x) => rounded(pass, name, x),
    ]),
    [
      Math.abs,
      (_, x) => (isWholeValue(asNumber(x)) ? absolute(asNumber(x) as Whole) : fromTable("abs", [x], true)),
    ],
    [Math.min, (_, ...all) => pick("min", ...all)],
    [Math.max, (_, ...all) => pick("max", ...all)],
    [Math.sign, (_, x) => sign(x)],
    [Math.cbrt, (_, x) => floating([x], ([code]) => `cbrt(${code})`)],
    [Math.atan2, (_, y, x) => fromTable("atan2", [y, x])],
    [
      Math.hypot,
      (_, ...all) =>
        floating(all, (codes) => codes.slice(1).reduce((a, b) => `hypot(${a}, ${b})`, `fabs(${codes[0]})`)),
    ],
    [Math.pow, (pass, x, y) => power(pass, asNumber(x), asNumber(y))],
    [Math.fround, (_, x) => fround(x)],
    [Math.imul, (_, a, b) => multiply32(a, b)],
    [Math.clz32, (_, x) => leadingZeros(x)],
    [Number, (_, x) => toNumber(x)],
    [Boolean, (_, x) => truthOf(x)],
    [BigInt, (pass, x) => toBig(pass, x)],
    [BigInt.asIntN, (_, bits, x) => cut(true, bits, x)],
    [BigInt.asUintN, (_, bits, x) => cut(false, bits, x)],
    [Number.isNaN, isNan],
    [Number.isFinite, isBounded],
    // biome-ignore lint/suspicious/noGlobalIsNan: a kernel may call it.
    [globalThis.isNaN, (pass, x) => isNan(pass, asNumber(x))],
    // biome-ignore lint/suspicious/noGlobalIsFinite: likewise.
    [globalThis.isFinite, (pass, x) => isBounded(pass, asNumber(x))],
    [Number.isInteger, (_, x) => test(x, (code) => `cn_is_integer(${code}, __uint_as_float(0x7f800000))`)],
    [Number.isSafeInteger, (_, x) => test(x, (code) => `cn_is_integer(${code}, 0x1p53)`)],
    [Object.is, (_, a, b) => sameValue(a, b)],
  ]);
}

let table: Map<unknown, Builtin> | undefined;

/** The names that need no `uses`. */
export const GLOBALS = [
  "Math",
  "Number",
  "BigInt",
  "Boolean",
  "Object",
  "NaN",
  "Infinity",
  "undefined",
  "isNaN",
  "isFinite",
];

/** The result of one of JavaScript's own functions, or nothing if it is not one that a kernel has. */
export function callStandard(pass: Pass, fn: unknown, args: readonly Value[]): Scalar | undefined {
  if (fn === Math.random)
    throw new Refusal(
      "A kernel has no Math.random. Pass it an array from np.random, or hash the thread's index with Math.imul.",
    );
  table ??= createTable();
  const builtin = table.get(fn);
  if (builtin === undefined) return undefined;
  const missing = Array<Value>(Math.max(builtin.length - 1 - args.length, 0)).fill(UNDEFINED);
  return folded(fn as () => unknown, args) ?? builtin(pass, ...args, ...missing);
}
