import * as float from "../../machine/arithmetic/float.ts";
import { Rounding } from "../../machine/arithmetic/rounding.ts";
import { decode, encode, smallestNormal, takeFinish } from "../floats.ts";
import { type Js, js } from "../js.ts";
import type { Op, Translator, Translators } from "../op.ts";
import { FLOATS } from "../types.ts";
import { Unsupported } from "../unsupported.ts";

interface Context {
  readonly op: Op;
  readonly type: string;
  readonly mode: Rounding;
  readonly ftz: boolean;
  /** The variant that was named, out of those that the instruction has. */
  readonly variant: string | undefined;
}

/** Gives a double that is correctly rounded, or for a narrower type one that will round correctly. */
type Compute = (context: Context, ...sources: Js[]) => Js;

function arithmetic(arity: number, compute: Compute, variants: readonly string[] = []): Translator {
  return (op) => {
    const [type, finish, variant] = [op.choice(FLOATS), takeFinish(op), op.option(variants)];
    if (op.instruction.operands.length === 4 && /min|max/.test(op.name)) throw new Unsupported();
    const sources = op.sources(...Array(arity).fill(type)).map((each) => decode(op, each, type, finish.ftz));
    const context = { op, type, variant, ...finish };
    const lanes = sources[0].map((_, lane) => compute(context, ...sources.map((each) => each[lane])));
    op.write(0, type, encode(op, lanes, type, finish));
  };
}

function isDirectedDouble({ type, mode }: Context): boolean {
  return type === "f64" && mode !== Rounding.NEAREST;
}

const add: Compute = ({ op, type, mode }, a, b) => {
  // A double has more than twice the bits of the other types, so rounding to nearest twice is harmless.
  if (mode === Rounding.NEAREST) return js`${a}+${b}`;
  return op.call(type === "f64" ? float.add64 : float.addToOdd, a, b, mode);
};

const fma: Compute = ({ op, type, mode, ftz }, ...sources) => {
  const [a, b, c] = sources.map((each) => (/^\w+$/.test(each) ? each : op.hold(each)));
  if (type === "f64") {
    if (mode !== Rounding.NEAREST) return op.call(float.fma64, a, b, c, mode);
    const held = op.builder.constant(float.operands);
    return js`(${held}[0]=${a},${held}[1]=${b},${held}[2]=${c},${op.call(float.fuseOperands)},${held}[0])`;
  }
  const toOdd = op.call(float.addToOdd, js`${a}*${b}`, c, mode);
  if (type !== "f32" || mode !== Rounding.NEAREST || ftz) return toOdd;
  // The product is exact. Rounding the sum twice can go wrong only if it is inexact, and comes to lie
  // midway between two singles. Then `y` is a single.
  const round = op.builder.constant(Math.fround);
  const product = op.hold(js`${a}*${b}`);
  const isExact = js`x-${product}===${c}&&x-${c}===${product}`;
  return js`(x=${product}+${c},y=x+x-${round}(x),${round}(y)!==y||${isExact}?x:${toOdd})`;
};

const divide: Compute = (context, a, b) =>
  isDirectedDouble(context) ? context.op.call(float.divide64, a, b, context.mode) : js`${a}/${b}`;

/** With `.approx.ftz.f64`, an instruction is only a first guess for Newton's method. */
function coarsely({ op, type, ftz }: Context, a: Js, compute: (a: Js) => Js): Js {
  return type === "f64" && ftz ? op.call(float.upperWord, compute(op.call(float.upperWord, a))) : compute(a);
}

function approximate(compute: (a: Js) => Js): Translator {
  return arithmetic(1, (context, a) => coarsely(context, a, compute), ["approx"]);
}

function extreme(ignoringNaN: typeof float.minimum, keepingNaN: typeof Math.min): Translator {
  return arithmetic(2, ({ op, variant }, a, b) => op.call(variant ? keepingNaN : ignoringNaN, a, b), ["NaN"]);
}

const CLASSES: Readonly<Record<string, (size: Js, smallest: number) => Js>> = {
  finite: (size) => js`${size}<Infinity`,
  infinite: (size) => js`${size}===Infinity`,
  number: (size) => js`${size}===${size}`,
  notanumber: (size) => js`${size}!==${size}`,
  // PTX counts zero as normal.
  normal: (size, smallest) => js`${size}===0||${size}>=${smallest}&&${size}<Infinity`,
  subnormal: (size, smallest) => js`${size}>0&&${size}<${smallest}`,
};

export const FLOAT_ARITHMETIC: Translators = {
  add: arithmetic(2, add),
  sub: arithmetic(2, (context, a, b) => add(context, a, js`(-${b})`)),
  mul: arithmetic(2, (context, a, b) =>
    isDirectedDouble(context) ? context.op.call(float.multiply64, a, b, context.mode) : js`${a}*${b}`,
  ),
  fma: arithmetic(3, fma),
  mad: arithmetic(3, fma),
  div: arithmetic(
    2,
    (context, a, b) =>
      context.variant === "approx" ? context.op.call(float.divideFast, a, b) : divide(context, a, b),
    ["approx", "full"],
  ),
  rcp: arithmetic(1, (context, a) => coarsely(context, a, (b) => divide(context, js`1`, b)), ["approx"]),
  sqrt: arithmetic(
    1,
    (context, a) =>
      isDirectedDouble(context) ? context.op.call(float.sqrt64, a, context.mode) : js`Math.sqrt(${a})`,
    ["approx"],
  ),
  rsqrt: approximate((a) => js`1/Math.sqrt(${a})`),
  sin: approximate((a) => js`Math.sin(${a})`),
  cos: approximate((a) => js`Math.cos(${a})`),
  lg2: approximate((a) => js`Math.log2(${a})`),
  ex2: approximate((a) => js`Math.exp(${a}*${Math.LN2})`),
  tanh: approximate((a) => js`Math.tanh(${a})`),
  neg: arithmetic(1, (_, a) => js`-${a}`),
  abs: arithmetic(1, (_, a) => js`Math.abs(${a})`),
  min: extreme(float.minimum, Math.min),
  max: extreme(float.maximum, Math.max),
  copysign(op) {
    const type = op.choice(["f32", "f64"]);
    const [sign, size] = op.sources(type, type);
    const top = size.length - 1;
    op.write(0, type, size.with(top, js`${sign[top]}&-2147483648|${size[top]}&2147483647`));
  },
  testp(op) {
    const [test, type] = [op.pick(CLASSES), op.choice(["f32", "f64"])];
    const size = op.hold(js`Math.abs(${decode(op, op.sources(type)[0], type)})`);
    op.write(0, "pred", [test(size, smallestNormal(type))]);
  },
};
