// How generated code turns the bits of a single or a double into a number, and back.
import { doubles, singles, words } from "../machine/arithmetic/scratch.ts";
import type { Builder } from "./builder.ts";
import { type Js, js, type Words } from "./js.ts";
import { annotated, type Value } from "./registers.ts";

export function numberOf(builder: Builder, value: Value): Js {
  if (value.number) return value.number();
  const scratch = builder.constant(words);
  return value.length === 2
    ? js`(${scratch}[0]=${value[0]},${scratch}[1]=${value[1]},${builder.constant(doubles)}[0])`
    : js`(${scratch}[0]=${value},${builder.constant(singles)}[0])`;
}

/** A GPU gives every NaN that it computes in single precision these bits. */
export const SINGLE_NAN = 0x7fffffff;

/** The word of a number rounded to a single. */
export function singleBits(builder: Builder, number: Js): Js {
  return js`(${builder.constant(singles)}[0]=x=${number},x===x?${builder.constant(words)}[0]:${SINGLE_NAN})`;
}

export function doubleWord(builder: Builder, number: Js, at: number): Js {
  return js`(${builder.constant(doubles)}[0]=${number},${builder.constant(words)}[${at}])`;
}

/** A constant of one or two words. */
export function literalValue(bits: readonly number[]): Value {
  words.set(bits);
  const number = bits.length === 2 ? doubles[0] : singles[0];
  const text: Words = bits.map((word) => js`${word}`);
  if (Number.isNaN(number)) return text;
  return annotated(text, { from: [], number: () => (Object.is(number, -0) ? js`(-0)` : js`${number}`) });
}

/** The word of an operand that is a number in the code. */
export function constantIn([word]: Words): number | undefined {
  const digits = /^\(?(-?\d+)\)?$/.exec(word);
  return digits ? Number(digits[1]) : undefined;
}
