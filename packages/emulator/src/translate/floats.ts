// How generated code turns the bits in registers into numbers and back.

import { flush, saturate } from "../machine/arithmetic/float.ts";
import {
  BF16,
  E4M3,
  E5M2,
  F16,
  F32,
  type Format,
  pack,
  Rounding,
  roundTo,
  unpack,
} from "../machine/arithmetic/rounding.ts";
import { words } from "../machine/arithmetic/scratch.ts";
import { doubleWord, numberOf, singleBits } from "./bit-casts.ts";
import { type Js, js } from "./js.ts";
import type { Op } from "./op.ts";
import { annotated, type Value } from "./registers.ts";

export const FORMATS: Readonly<Record<string, Format>> = {
  f16: F16,
  bf16: BF16,
  f32: F32,
  e4m3: E4M3,
  e5m2: E5M2,
};

/** A result that may be flushed is first rounded as if the exponent went on downward. */
const WITHOUT_SUBNORMALS: typeof FORMATS = Object.fromEntries(
  Object.entries(FORMATS).map(([type, format]) => [type, { ...format, bias: format.bias + 1 }]),
);

export const ROUNDINGS = { rn: Rounding.NEAREST, rz: Rounding.ZERO, rm: Rounding.DOWN, rp: Rounding.UP };

/** What an instruction does to its result. */
export interface Finish {
  readonly mode?: Rounding;
  readonly ftz?: boolean;
  readonly sat?: boolean;
  readonly relu?: boolean;
  readonly satfinite?: boolean;
}

export function takeFinish(op: Op): Required<Finish> {
  const mode = ROUNDINGS[op.option(["rn", "rz", "rm", "rp"]) ?? "rn"];
  return {
    mode,
    ftz: op.flag("ftz"),
    sat: op.flag("sat"),
    relu: op.flag("relu"),
    satfinite: op.flag("satfinite"),
  };
}

/** The type of each lane: `f16` for `f16x2`, and any single type itself. */
function laneType(type: string): string {
  return type.replace("x2", "");
}

export function smallestNormal(type: string): number {
  return type === "f64" ? 2 ** -1022 : 2 ** (1 - FORMATS[type].bias);
}

/** The numbers in a value of `type`, one for each lane. */
export function decode(op: Op, value: Value, type: string, ftz = false): Js[] {
  const lane = laneType(type);
  const constant = (each: unknown) => op.builder.constant(each);
  let lanes: Js[];
  if (type === "f64" || type === "f32") {
    lanes = [numberOf(op.builder, value)];
    for (const register of value.from ?? []) {
      register.inArithmetic = true;
      op.passed.push(register);
    }
  } else {
    const halves = lane === type ? value : [value[0], js`${value}>>>${FORMATS[lane].bits}`];
    lanes = halves.map((half) => op.call(unpack, constant(FORMATS[lane]), half));
  }
  return ftz ? lanes.map((each) => js`(x=${each},${isTiny(op, lane)}?x*0:x)`) : lanes;
}

/** Whether `x` is zero or subnormal. */
function isTiny(op: Op, type: string): Js {
  return js`${op.call(Math.abs, js`x`)}<${smallestNormal(type)}`;
}

/** The bits of `type` that hold `lanes`. They are rounded here, unless they are doubles. */
export function encode(op: Op, lanes: readonly Js[], type: string, finish: Finish = {}): Value {
  const lane = laneType(type);
  const constant = (each: unknown) => op.builder.constant(each);
  const [first, second] = lanes.map((each) => finished(op, each, lane, finish));
  const computed = (words: Js[], number: Js) =>
    annotated(words, { from: [], isComputed: true, number: () => number });
  if (type === "f64")
    return computed([doubleWord(op.builder, first, 0), js`${constant(words)}[1]`], js`(${first})`);
  if (type === "f32") return computed([singleBits(op.builder, first)], op.call(Math.fround, first));
  const packed = (value: Js) => op.call(pack, constant(FORMATS[lane]), value);
  return [second ? js`(${packed(first)}|${packed(second)}<<${FORMATS[lane].bits})` : packed(first)];
}

function finished(
  op: Op,
  exact: Js,
  type: string,
  { mode = Rounding.NEAREST, ftz, sat, relu, satfinite }: Finish,
): Js {
  const rounded = (number: Js) => {
    const format = (ftz ? WITHOUT_SUBNORMALS : FORMATS)[type];
    const near = type === "f64" ? number : op.call(roundTo, op.builder.constant(format), number, mode);
    return ftz ? op.call(flush, near, smallestNormal(type)) : near;
  };
  let value = exact;
  // Its reader rounds a single to nearest.
  if (type !== "f32" || mode !== Rounding.NEAREST) value = rounded(exact);
  else if (ftz) value = js`(x=${exact},${isTiny(op, type)}?${rounded(js`x`)}:x)`;
  if (satfinite) value = js`Math.max(${-FORMATS[type].max},Math.min(${FORMATS[type].max},${value}))`;
  if (sat) value = op.call(saturate, value);
  return relu ? js`Math.max(0,${value})` : value;
}
