// Bit manipulation. A function that takes `width` also serves 32-bit values, extended to two words.
import { shiftLeft64, shiftRight64 } from "./integer.ts";
import { high } from "./scratch.ts";

export function countOnes(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

export function reverse(word: number): number {
  let bits = ((word >>> 1) & 0x55555555) | ((word & 0x55555555) << 1);
  bits = ((bits >>> 2) & 0x33333333) | ((bits & 0x33333333) << 2);
  bits = ((bits >>> 4) & 0x0f0f0f0f) | ((bits & 0x0f0f0f0f) << 4);
  return (bits >>> 24) | ((bits >>> 8) & 0xff00) | ((bits & 0xff00) << 8) | (bits << 24);
}

/** The position of the highest one, or -1. */
export function highestOne(low: number, upper: number): number {
  return upper ? 63 - Math.clz32(upper) : 31 - Math.clz32(low);
}

/** The highest bit that is not a sign bit, or with `width` the shift that moves it to the top. */
export function findBit(low: number, upper: number, signed: number, width: number): number {
  const sign = signed ? upper >> 31 : 0;
  const position = highestOne(low ^ sign, upper ^ sign);
  return width && position >= 0 ? width - 1 - position : position;
}

/** A word whose lowest `count` bits are set. */
function ones(count: number): number {
  return count >= 32 ? -1 : count <= 0 ? 0 : ~(-1 << count);
}

export function extractField(
  low: number,
  upper: number,
  start: number,
  length: number,
  signed: number,
): number {
  const field = shiftRight64(low, upper, start, signed);
  const spare = 64 - Math.min(length, 64);
  const raised = shiftLeft64(field, high[0], spare);
  return shiftRight64(raised, high[0], spare, signed);
}

export function insertField(
  a0: number,
  a1: number,
  b0: number,
  b1: number,
  start: number,
  length: number,
): number {
  const mask0 = ones(start + length) & ~ones(start);
  const mask1 = ones(start + length - 32) & ~ones(start - 32);
  const low = shiftLeft64(a0, a1, start);
  high[0] = (high[0] & mask1) | (b1 & ~mask1);
  return (low & mask0) | (b0 & ~mask0);
}

/** Each nibble of `selector` picks one of eight bytes, or with its top bit that byte's sign. */
export function permute(a: number, b: number, selector: number): number {
  let result = 0;
  for (let at = 0; at < 4; at++) {
    const pick = selector >> (4 * at);
    const byte = ((pick & 4 ? b : a) << (24 - 8 * (pick & 3))) >> 24;
    result |= ((pick & 8 ? byte >> 7 : byte) & 0xff) << (8 * at);
  }
  return result;
}

export function lookUpLogic(a: number, b: number, c: number, table: number): number {
  let result = 0;
  for (let row = 0; row < 8; row++) {
    if ((table >> row) & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  }
  return result;
}

/** The position of the `nth` one, counting from `base` upward, or downward if it is negative. */
export function findNthOne(mask: number, base: number, nth: number): number {
  if (nth === 0) return (mask >>> base) & 1 ? base : -1;
  let left = Math.abs(nth);
  for (let at = base; at >= 0 && at < 32; at += Math.sign(nth)) {
    if ((mask >>> at) & 1 && --left === 0) return at;
  }
  return -1;
}

export function bitMask(start: number, length: number): number {
  return ones(start + length) & ~ones(start);
}
