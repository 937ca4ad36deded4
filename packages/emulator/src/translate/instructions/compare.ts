import { numberOf } from "../bit-casts.ts";
import { decode, encode } from "../floats.ts";
import type { Words } from "../js.ts";
import { type Js, js } from "../js.ts";
import type { Op, Translators } from "../op.ts";
import { annotated } from "../registers.ts";
import { BITS, FLOATS, HALVES, INTEGERS, isFloat, PLAIN } from "../types.ts";
import { LOGIC } from "./bitwise.ts";
import { isLess, select } from "./integer.ts";

export function isEqual(a: Words, b: Words): Js {
  return js`(${a.map((word, at) => js`${word}===${b[at]}`).reduce((x, y) => js`${x}&&${y}`)})`;
}

const ORDERS: Readonly<Record<string, typeof isLess>> = {
  lt: isLess,
  gt: (a, b, type) => isLess(b, a, type),
  le: (a, b, type) => js`!${isLess(b, a, type)}`,
  ge: (a, b, type) => js`!${isLess(a, b, type)}`,
};

const INTEGER_TESTS: typeof ORDERS = {
  ...ORDERS,
  ...{ lo: ORDERS.lt, hi: ORDERS.gt, ls: ORDERS.le, hs: ORDERS.ge },
  eq: isEqual,
  ne: (a, b) => js`!${isEqual(a, b)}`,
};

const FLOAT_TESTS: Readonly<Record<string, (a: Js, b: Js) => Js>> = {
  eq: (a, b) => js`${a}===${b}`,
  ne: (a, b) => js`${a}<${b}||${a}>${b}`,
  lt: (a, b) => js`${a}<${b}`,
  le: (a, b) => js`${a}<=${b}`,
  gt: (a, b) => js`${a}>${b}`,
  ge: (a, b) => js`${a}>=${b}`,
  equ: (a, b) => js`!(${a}<${b}||${a}>${b})`,
  neu: (a, b) => js`${a}!==${b}`,
  ltu: (a, b) => js`!(${a}>=${b})`,
  leu: (a, b) => js`!(${a}>${b})`,
  gtu: (a, b) => js`!(${a}<=${b})`,
  geu: (a, b) => js`!(${a}<${b})`,
  num: (a, b) => js`${a}===${a}&&${b}===${b}`,
  nan: (a, b) => js`${a}!==${a}||${b}!==${b}`,
};

/** Compares the sources lane by lane. `combine` applies the optional third source to an outcome. */
function compare(op: Op): { outcomes: Js[]; combine: (outcome: Js) => Js } {
  const [type, ftz, logic] = [
    op.choice([...BITS, ...INTEGERS, ...FLOATS]),
    op.flag("ftz"),
    op.option(Object.keys(LOGIC)),
  ];
  const test = op.choice(Object.keys(isFloat(type) ? FLOAT_TESTS : INTEGER_TESTS));
  const [a, b, c] = logic ? op.sources(type, type, "pred") : op.sources(type, type);
  const third = c && op.holdWords(c);
  const combine = (outcome: Js) => (logic ? js`(${LOGIC[logic]([js`+${outcome}`], third)})` : outcome);
  if (!isFloat(type)) return { outcomes: [op.hold(INTEGER_TESTS[test](a, b, type))], combine };
  const [left, right] = [a, b].map((each) => decode(op, each, type, ftz).map((lane) => op.hold(lane)));
  return { outcomes: left.map((lane, at) => op.hold(FLOAT_TESTS[test](lane, right[at]))), combine };
}

export const COMPARISONS: Translators = {
  setp(op) {
    const { outcomes, combine } = compare(op);
    const [first, second = js`!${first}`] = outcomes;
    for (const [at, target] of op.items(0).entries())
      op.write(target, "pred", [combine(at ? second : first)]);
  },
  set(op) {
    const type = op.choice(["s16", "u16", "s32", "u32", "f32", ...HALVES]);
    const { outcomes, combine } = compare(op);
    const [first, second] = outcomes.map(combine);
    if (isFloat(type)) {
      op.write(
        0,
        type,
        encode(
          op,
          outcomes.map((each) => js`+${combine(each)}`),
          type,
        ),
      );
    } else {
      op.write(0, type, [second ? js`(${first}?65535:0)|(${second}?-65536:0)` : js`${first}?-1:0`]);
    }
  },
  selp(op) {
    const type = op.choice(PLAIN);
    const [a, b, [condition]] = op.sources(type, type, "pred");
    const number = () => js`(${condition}?${numberOf(op.builder, a)}:${numberOf(op.builder, b)})`;
    const from = a.from && b.from && [...a.from, ...b.from];
    op.write(0, type, annotated(select(condition, a, b), { from, number }));
  },
};
