import * as bits from "../../machine/arithmetic/bits.ts";
import { shiftLeft64, shiftRight64 } from "../../machine/arithmetic/integer.ts";
import { constantIn } from "../bit-casts.ts";
import type { Words } from "../js.ts";
import { type Js, js } from "../js.ts";
import { type Op, type Translator, type Translators, widen } from "../op.ts";
import { BITS, bitsIn, INTEGERS, isSigned, isWide } from "../types.ts";

export const LOGIC: Readonly<Record<string, (a: Words, b: Words) => Words>> = {
  and: (a, b) => a.map((word, at) => js`${word}&${b[at]}`),
  or: (a, b) => a.map((word, at) => js`${word}|${b[at]}`),
  xor: (a, b) => a.map((word, at) => js`${word}^${b[at]}`),
};

const WHOLE_BITS = ["b32", "b64"];
const WHOLE_INTEGERS = ["s32", "u32", "s64", "u64"];
/** In a signature, the type that the instruction names. */
const OWN = "";

/** An instruction with one type out of `types`. `signature` has the types of its result and its sources. */
function typed(
  types: readonly string[],
  signature: readonly string[],
  compute: (op: Op, type: string, ...sources: Words[]) => Words,
): Translator {
  return (op) => {
    const type = op.choice(types);
    const [result, ...sources] = signature.map((each) => each || type);
    op.write(0, result, compute(op, type, ...op.sources(...sources)));
  };
}

const logic = typed(["pred", ...BITS], [OWN, OWN, OWN], (op, _, a, b) => LOGIC[op.name](a, b));

/** Takes `.clamp` or `.wrap`, and gives what brings a count of bits into range. */
function limiter(op: Op): (count: Words) => Js {
  return op.pick({
    clamp: (count: Words) => js`Math.min(${count}>>>0,32)`,
    wrap: (count: Words) => js`(${count}&31)`,
  });
}

/** The start and length of a bit field. The 64-bit forms take the whole word, the others its low byte. */
function field(type: string, ...counts: Words[]): Js[] {
  return counts.map((count) => (isWide(type) ? js`Math.min(${count}>>>0,255)` : js`${count}&255`));
}

/** Whether a shift is by a constant that JavaScript's operators take as it is. */
function isShort(by: Words): boolean {
  const count = constantIn(by) ?? 0;
  return count > 0 && count < 32;
}

export const BITWISE: Translators = {
  and: logic,
  or: logic,
  xor: logic,
  not: typed(["pred", ...BITS], [OWN, OWN], (_, type, a) =>
    a.map((word) => (type === "pred" ? js`!${word}` : js`~${word}`)),
  ),
  shl: typed(BITS, [OWN, OWN, "u32"], (op, type, a, by) => {
    const [low, upper] = a;
    if (isShort(by))
      return upper ? [js`${low}<<${by}`, js`${upper}<<${by}|${low}>>>32-${by}`] : [js`${low}<<${by}`];
    return isWide(type) ? op.call64(shiftLeft64, ...a, ...by) : [js`${by}>>>0>31?0:${a}<<${by}`];
  }),
  shr: typed([...BITS, ...INTEGERS], [OWN, OWN, "u32"], (op, type, a, by) => {
    const [low, upper] = a;
    if (isShort(by)) {
      const top = isSigned(type) ? js`${upper ?? low}>>${by}` : js`${upper ?? low}>>>${by}`;
      return upper ? [js`${low}>>>${by}|${upper}<<32-${by}`, top] : [top];
    }
    if (isWide(type)) return op.call64(shiftRight64, ...a, ...by, isSigned(type));
    return [isSigned(type) ? js`${a}>>(${by}>>>0>31?31:${by})` : js`${by}>>>0>31?0:${a}>>>${by}`];
  }),
  popc: typed(WHOLE_BITS, ["u32", OWN], (op, _, a) => [
    a.map((word) => op.call(bits.countOnes, word)).reduce((x, y) => js`${x}+${y}`),
  ]),
  clz: typed(WHOLE_BITS, ["u32", OWN], (op, type, a) => [
    js`${bitsIn(type) - 1}-${op.call(bits.highestOne, ...widen(a, type))}`,
  ]),
  brev: typed(WHOLE_BITS, [OWN, OWN], (op, _, a) => a.map((word) => op.call(bits.reverse, word)).reverse()),
  bfe: typed(WHOLE_INTEGERS, [OWN, OWN, "u32", "u32"], (op, type, a, start, length) =>
    op.call64(bits.extractField, ...widen(a, type), ...field(type, start, length), isSigned(type)),
  ),
  bfi: typed(WHOLE_BITS, [OWN, OWN, OWN, "u32", "u32"], (op, type, a, b, start, length) =>
    op.call64(bits.insertField, ...widen(a, type), ...widen(b, type), ...field(type, start, length)),
  ),
  prmt: typed(["b32"], [OWN, OWN, OWN, OWN], (op, _, ...all) => [op.call(bits.permute, ...all.flat())]),
  lop3: typed(["b32"], [OWN, OWN, OWN, OWN, OWN], (op, _, ...all) => [
    op.call(bits.lookUpLogic, ...all.flat()),
  ]),
  fns: typed(["b32"], [OWN, OWN, OWN, OWN], (op, _, ...all) => [op.call(bits.findNthOne, ...all.flat())]),
  bfind(op) {
    const [asShift, type] = [op.flag("shiftamt"), op.choice(WHOLE_INTEGERS)];
    const [a] = op.sources(type);
    op.write(0, "u32", [
      op.call(bits.findBit, ...widen(a, type), isSigned(type), asShift ? bitsIn(type) : 0),
    ]);
  },
  shf(op) {
    const [direction, limit, type] = [op.choice(["l", "r"]), limiter(op), op.choice(["b32"])];
    const [low, upper, by] = op.sources(type, type, type);
    const right = direction === "r" ? limit(by) : js`32-${limit(by)}`;
    op.write(0, type, [op.call(shiftRight64, ...low, ...upper, right, false)]);
  },
  bmsk(op) {
    const [limit, type] = [limiter(op), op.choice(["b32"])];
    op.write(0, type, [op.call(bits.bitMask, ...op.sources(type, type).map(limit))]);
  },
  szext(op) {
    const [limit, type] = [limiter(op), op.choice(["s32", "u32"])];
    const [a, length] = op.sources(type, type);
    op.write(0, type, [op.call(bits.extractField, ...widen(a, type), 0, limit(length), isSigned(type))]);
  },
};
