import {
  absolute64,
  divide64,
  multiply64,
  multiplyHigh,
  multiplyHigh64,
  multiplyHighSigned,
} from "../../machine/arithmetic/integer.ts";
import { constantIn } from "../bit-casts.ts";
import type { Words } from "../js.ts";
import { type Js, js, ZERO } from "../js.ts";
import { extend, numeric, type Op, type Translators } from "../op.ts";
import { bitsIn, INTEGERS, isSigned, isWide, SIGNED } from "../types.ts";

export function sum([a0, a1]: Words, [b0, b1]: Words): Words {
  return a1 ? [js`${a0}+${b0}`, js`${a1}+${b1}+(lo>>>0<${a0}>>>0?1:0)`] : [js`${a0}+${b0}`];
}

function difference([a0, a1]: Words, [b0, b1]: Words): Words {
  return a1 ? [js`${a0}-${b0}`, js`${a1}-${b1}-(${a0}>>>0<${b0}>>>0?1:0)`] : [js`${a0}-${b0}`];
}

export function isLess([a0, a1]: Words, [b0, b1]: Words, type: string): Js {
  if (!a1) return js`(${numeric(a0, type)}<${numeric(b0, type)})`;
  return js`(${a1}===${b1}?${a0}>>>0<${b0}>>>0:${numeric(a1, type)}<${numeric(b1, type)})`;
}

export function select(condition: Js, a: Words, b: Words): Words {
  return a.map((word, at) => js`(${condition}?${word}:${b[at]})`);
}

export function clamp(value: Js, type: string): Js {
  const span = 2 ** bitsIn(type);
  const least = isSigned(type) ? -span / 2 : 0;
  return js`Math.max(${least},Math.min(${least + span - 1},${value}))`;
}

/** Adds through the carry flag. As in the hardware, subtraction adds the complement and one. */
function addWithCarry(op: Op, a: Words, b: Words, carryIn: Js, setsCarry: boolean): Words {
  let carry = carryIn;
  const result = a.map((word, at) => {
    const total = op.hold(js`(${word}>>>0)+(${b[at]}>>>0)+${carry}`);
    carry = js`(${total}>4294967295?1:0)`;
    return total;
  });
  if (setsCarry) op.emit(js`${op.carry("writes")}=${carry};`);
  return result;
}

/** Applies `compute` to the whole operands, or to each half of a pair of 16-bit integers. */
function lanewise(op: Op, compute: (a: Words, b: Words, type: string) => Words): void {
  const pair = op.option(["s16x2", "u16x2"]);
  const type = pair ? "b32" : op.choice(INTEGERS);
  const [a, b] = op.sources(type, type);
  const half = (shift: number, lane = pair?.slice(0, 3) ?? type) =>
    compute([extend(js`(${a}>>${shift})`, lane)], [extend(js`(${b}>>${shift})`, lane)], lane);
  op.write(0, type, pair ? [js`(${half(0)})&65535|(${half(16)})<<16`] : compute(a, b, type));
}

function addOrSubtract(op: Op): void {
  const subtracts = op.name.startsWith("sub");
  const [setsCarry, saturates, takesCarry] = [op.flag("cc"), op.flag("sat"), op.name.endsWith("c")];
  lanewise(op, (a, b, type) => {
    if (setsCarry || takesCarry) {
      const addend = subtracts ? b.map((word) => js`~${word}`) : b;
      return addWithCarry(
        op,
        a,
        addend,
        takesCarry ? op.carry("reads") : js`${Number(subtracts)}`,
        setsCarry,
      );
    }
    const result = (subtracts ? difference : sum)(a, b);
    return saturates ? [clamp(result[0], type)] : result;
  });
}

function product(op: Op, part: string, a: Words, b: Words, type: string): Words {
  const shift = Math.log2(constantIn(b) ?? 0);
  if (part === "wide" && bitsIn(type) === 32 && Number.isInteger(shift) && shift > 0) {
    return [js`${a}<<${shift}`, isSigned(type) ? js`${a}>>${32 - shift}` : js`${a}>>>${32 - shift}`];
  }
  if (isWide(type)) {
    return part === "lo"
      ? op.call64(multiply64, ...a, ...b)
      : op.call64(multiplyHigh64, ...a, ...b, isSigned(type));
  }
  const low = op.call(Math.imul, ...a, ...b);
  if (part === "lo") return [low];
  if (bitsIn(type) === 16) return [part === "hi" ? js`${low}>>16` : low];
  const upper = op.call(isSigned(type) ? multiplyHighSigned : multiplyHigh, ...a, ...b);
  return part === "hi" ? [upper] : [low, upper];
}

/** Bits 0 to 31, or 16 to 47, of the product of the low 24 bits. */
function product24(_op: Op, part: string, a: Words, b: Words, type: string): Words {
  const [x, y] = [a, b].map((each) => (isSigned(type) ? js`(${each}<<8>>8)` : js`(${each}&16777215)`));
  return [part === "lo" ? js`${x}*${y}` : js`Math.floor(${x}*${y}/65536)`];
}

function multiply(op: Op): void {
  const [part, type, setsCarry] = [op.choice(["lo", "hi", "wide"]), op.choice(INTEGERS), op.flag("cc")];
  const resultType = part === "wide" ? `${type[0]}${2 * bitsIn(type)}` : type;
  const [a, b, c] = op.name.startsWith("mad") ? op.sources(type, type, resultType) : op.sources(type, type);
  let result = (op.name.endsWith("24") ? product24 : product)(op, part, a, b, type);
  if (c) {
    const held = op.holdWords(result);
    const carryIn = op.name === "madc" ? op.carry("reads") : ZERO;
    result = setsCarry || op.name === "madc" ? addWithCarry(op, held, c, carryIn, setsCarry) : sum(held, c);
  }
  op.write(0, resultType, result);
}

function divide(op: Op): void {
  const type = op.choice(INTEGERS);
  const [a, b] = op.sources(type, type);
  const operator = op.name === "rem" ? js`%` : js`/`;
  const result = isWide(type)
    ? op.call64(divide64, ...a, ...b, isSigned(type), op.name === "rem")
    : [js`${b}===0?-1:${numeric(a[0], type)}${operator}${numeric(b[0], type)}`];
  op.write(0, type, result);
}

export function extreme(op: Op, name: string, a: Words, b: Words, type: string): Words {
  const less = op.hold(isLess(a, b, type));
  return name === "min" ? select(less, a, b) : select(less, b, a);
}

function minOrMax(op: Op): void {
  const relu = op.flag("relu");
  lanewise(op, (a, b, type) => {
    const result = extreme(op, op.name, a, b, type);
    return relu ? [js`Math.max(0,${result})`] : result;
  });
}

/** The dot product of four bytes with four, or of two 16-bit halves with two bytes. */
function dotProduct(op: Op): void {
  const [count, first] = op.name === "dp4a" ? [4, 0] : [2, op.pick({ lo: 0, hi: 2 })];
  const [typeA, typeB] = [op.choice(["s32", "u32"]), op.choice(["s32", "u32"])];
  const [a, b, c] = op.sources(typeA, typeB, "b32");
  let total = c[0];
  for (let at = 0; at < count; at++) {
    const x = extend(js`(${a}>>${(32 / count) * at})`, `${typeA[0]}${32 / count}`);
    total = js`${total}+${x}*${extend(js`(${b}>>${8 * (first + at)})`, `${typeB[0]}8`)}`;
  }
  op.write(0, "b32", [total]);
}

/** The distances between packed bytes or halves, packed again or with `.add` summed onto the third source. */
function packedDistance(op: Op): void {
  const [count, sums] = [Number(op.name.at(-1)), op.flag("add")];
  const [, typeA, typeB] = [op.choice(["u32"]), op.choice(["s32", "u32"]), op.choice(["s32", "u32"])];
  const [a, b, c] = op.sources(typeA, typeB, "b32");
  const bits = 32 / count;
  let total = sums ? c[0] : ZERO;
  for (let shift = 0; shift < 32; shift += bits) {
    const lane = (word: Words, type: string) => extend(js`(${word}>>${shift})`, `${type[0]}${bits}`);
    const distance = js`Math.abs(${lane(a, typeA)}-${lane(b, typeB)})`;
    total = sums ? js`${total}+${distance}` : js`${total}|${extend(distance, `u${bits}`)}<<${shift}`;
  }
  op.write(0, "b32", [total]);
}

export const INTEGER_ARITHMETIC: Translators = {
  add: addOrSubtract,
  addc: addOrSubtract,
  sub: addOrSubtract,
  subc: addOrSubtract,
  mul: multiply,
  mul24: multiply,
  mad: multiply,
  mad24: multiply,
  madc: multiply,
  div: divide,
  rem: divide,
  min: minOrMax,
  max: minOrMax,
  dp2a: dotProduct,
  dp4a: dotProduct,
  vabsdiff2: packedDistance,
  vabsdiff4: packedDistance,
  neg(op) {
    const type = op.choice(SIGNED);
    const [a] = op.sources(type);
    op.write(
      0,
      type,
      difference(
        a.map(() => ZERO),
        a,
      ),
    );
  },
  abs(op) {
    const type = op.choice(SIGNED);
    const [a] = op.sources(type);
    op.write(0, type, isWide(type) ? op.call64(absolute64, ...a) : [js`Math.abs(${a})`]);
  },
  sad(op) {
    const type = op.choice(INTEGERS);
    const [a, b, c] = op.sources(type, type, type);
    const [larger, smaller] = ["max", "min"].map((name) => extreme(op, name, a, b, type));
    op.write(0, type, sum(op.holdWords(difference(larger, smaller)), c));
  },
};
