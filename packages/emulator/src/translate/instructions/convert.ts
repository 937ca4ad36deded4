import { add64, addToOdd } from "../../machine/arithmetic/float.ts";
import { toInteger64 } from "../../machine/arithmetic/integer.ts";
import { Rounding, roundToInteger } from "../../machine/arithmetic/rounding.ts";
import { WORD } from "../../machine/arithmetic/scratch.ts";
import { decode, encode, FORMATS, ROUNDINGS, takeFinish } from "../floats.ts";
import type { Words } from "../js.ts";
import { type Js, js } from "../js.ts";
import { numeric, type Op, widen } from "../op.ts";
import { bitsIn, FLOATS, INTEGERS, isFloat, isSigned, isWide } from "../types.ts";
import { clamp, select } from "./integer.ts";

const TYPES = [...INTEGERS, "s8", "u8", ...FLOATS];

export function convert(op: Op): void {
  if (op.flag("tf32")) toTensorFloat(op);
  else convertNumber(op);
}

/** Rounds a single to 10 bits of fraction, with ties away from zero. */
function toTensorFloat(op: Op): void {
  op.choice(["rna"]);
  const [bits] = op.holdWords(op.sources(op.choice(["f32"]))[0]);
  op.write(0, "b32", [js`((${bits}&2147483647)<2139095040?${bits}+4096:${bits})&-8192`]);
}

function convertNumber(op: Op): void {
  const [to, from, finish] = [op.choice(TYPES), op.choice(TYPES), takeFinish(op)];
  const whole = op.option(["rni", "rzi", "rmi", "rpi"])?.slice(0, 2) as keyof typeof ROUNDINGS | undefined;
  // Of two sources, the first goes to the upper half.
  const sources = to.endsWith("x2") && from === "f32" ? op.sources(from, from).reverse() : op.sources(from);
  const numbers = () =>
    sources.flatMap((source) => {
      if (!isFloat(from)) return integerValue(op, source, from, to, finish.mode);
      const lanes = decode(op, source, from, finish.ftz && from === "f32");
      return whole ? op.call(roundToInteger, lanes[0], ROUNDINGS[whole]) : lanes;
    });
  if (from === "bf16" && to === "f32" && !finish.ftz && !finish.sat) op.write(0, to, [js`${sources[0]}<<16`]);
  else if (isFloat(to)) {
    const bits = encode(op, numbers(), to, { ...finish, ftz: finish.ftz && to === "f32" });
    const narrowsDouble = from === "f64" && to in FORMATS && !finish.sat;
    op.write(0, to, narrowsDouble ? keepingPayload(op, sources[0], to, bits) : bits);
  } else if (isFloat(from)) op.write(0, to, toInteger(op, numbers()[0], from, to));
  else if (!finish.sat) op.write(0, to, widen(sources[0], from));
  else if (isWide(to)) op.write(0, to, saturate64(widen(sources[0], from), from, to));
  else op.write(0, to, [clamp(numbers()[0], to)]);
}

/** Unlike other operations, narrowing a double keeps a NaN's sign and as much of its payload as fits. */
function keepingPayload(op: Op, source: Words, to: string, narrowed: Words): Words {
  const { fractionBits } = FORMATS[to];
  const value = op.hold(decode(op, source, "f64")[0]);
  op.passed.length = 0;
  const payload = js`(${source[1]}<<12|${source[0]}>>>20)>>>${32 - fractionBits}`;
  const quiet = 2 ** (bitsIn(to) - 1) - 2 ** (fractionBits - 1);
  return select(js`${value}===${value}`, narrowed, [
    js`${source[1]}>>>31<<${bitsIn(to) - 1}|${quiet}|${payload}`,
  ]);
}

function integerValue(op: Op, [low, upper]: Words, from: string, to: string, mode: Rounding): Js {
  if (!upper) return numeric(low, from);
  const parts = [js`${numeric(upper, from)}*${WORD}`, js`(${low}>>>0)`];
  if (to === "f64" && mode === Rounding.NEAREST) return js`${parts[0]}+${parts[1]}`;
  return op.call(to === "f64" ? add64 : addToOdd, ...parts, mode);
}

function toInteger(op: Op, value: Js, from: string, to: string): Words {
  if (isWide(to)) return op.call64(toInteger64, value, isSigned(to));
  const whenNaN = from === "f64" ? 2 ** (bitsIn(to) - 1) : 0;
  return [js`(x=${value},x===x?${clamp(js`x`, to)}:${whenNaN})`];
}

function saturate64(value: Words, from: string, to: string): Words {
  if (isSigned(from) === isSigned(to)) return value;
  return select(js`${value[1]}<0`, isSigned(to) ? [js`-1`, js`2147483647`] : [js`0`, js`0`], value);
}
