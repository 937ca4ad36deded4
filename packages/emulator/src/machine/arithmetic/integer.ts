// 64-bit arithmetic on pairs of 32-bit words, low word first. See `high` for how results come back.
import { high, WORD } from "./scratch.ts";

/** The upper word of the product of two unsigned words. */
export function multiplyHigh(a: number, b: number): number {
  const middle = Math.imul(a >>> 16, b & 0xffff) + (Math.imul(a & 0xffff, b & 0xffff) >>> 16);
  const other = Math.imul(a & 0xffff, b >>> 16) + (middle & 0xffff);
  return (Math.imul(a >>> 16, b >>> 16) + (middle >>> 16) + (other >>> 16)) | 0;
}

export function multiplyHighSigned(a: number, b: number): number {
  return (multiplyHigh(a, b) - ((a >> 31) & b) - ((b >> 31) & a)) | 0;
}

export function multiply64(a0: number, a1: number, b0: number, b1: number): number {
  high[0] = multiplyHigh(a0, b0) + Math.imul(a0, b1) + Math.imul(a1, b0);
  return Math.imul(a0, b0);
}

/** The upper half of the 128-bit product. */
export function multiplyHigh64(a0: number, a1: number, b0: number, b1: number, signed: number): number {
  const lower = (a: number, b: number) => Math.imul(a, b) >>> 0;
  const upper = (a: number, b: number) => multiplyHigh(a, b) >>> 0;
  const carry = Math.floor((upper(a0, b0) + lower(a0, b1) + lower(a1, b0)) / WORD);
  let third = carry + upper(a0, b1) + upper(a1, b0) + lower(a1, b1);
  let fourth = upper(a1, b1);
  if (signed && a1 < 0) {
    third -= b0 >>> 0;
    fourth -= b1;
  }
  if (signed && b1 < 0) {
    third -= a0 >>> 0;
    fourth -= a1;
  }
  high[0] = fourth + Math.floor(third / WORD);
  return third | 0;
}

function negateIf(negative: boolean, low: number, upper: number): number {
  high[0] = negative ? ~upper + (low === 0 ? 1 : 0) : upper;
  return negative ? -low | 0 : low;
}

export function absolute64(low: number, upper: number): number {
  return negateIf(upper < 0, low, upper);
}

/** Takes away multiples of the divisor that are estimated, a little low, in doubles. Three steps or so do it. */
function divideUnsigned(a0: number, a1: number, b0: number, b1: number, remainder: number): number {
  const divisor = (b1 >>> 0) * WORD + (b0 >>> 0);
  let r0 = a0 >>> 0;
  let r1 = a1 >>> 0;
  let q0 = 0;
  let q1 = 0;
  while (r1 > b1 >>> 0 || (r1 === b1 >>> 0 && r0 >= b0 >>> 0)) {
    const estimate = Math.max(1, Math.floor(((r1 * WORD + r0) / divisor) * (1 - 2 ** -50)));
    const upper = Math.floor(estimate / WORD);
    const left = r0 - (multiply64(estimate | 0, upper | 0, b0, b1) >>> 0);
    r1 = (r1 - high[0] - (left < 0 ? 1 : 0)) >>> 0;
    r0 = left >>> 0;
    q0 += estimate >>> 0;
    q1 += upper;
  }
  high[0] = remainder ? r1 : q1 + Math.floor(q0 / WORD);
  return (remainder ? r0 : q0) | 0;
}

/** The quotient or the remainder. Dividing by zero gives all ones. */
export function divide64(
  a0: number,
  a1: number,
  b0: number,
  b1: number,
  signed: number,
  remainder: number,
): number {
  if ((b0 | b1) === 0) {
    high[0] = -1;
    return -1;
  }
  if ((a1 | b1) === 0) {
    high[0] = 0;
    return (remainder ? (a0 >>> 0) % (b0 >>> 0) : (a0 >>> 0) / (b0 >>> 0)) | 0;
  }
  if (!signed) return divideUnsigned(a0, a1, b0, b1, remainder);
  const dividend = absolute64(a0, a1);
  const upper = high[0];
  const low = divideUnsigned(dividend, upper, absolute64(b0, b1), high[0], remainder);
  return negateIf((remainder ? a1 : a1 ^ b1) < 0, low, high[0]);
}

export function shiftLeft64(low: number, upper: number, by: number): number {
  if (by >>> 0 >= 32) {
    high[0] = by >>> 0 >= 64 ? 0 : low << by;
    return 0;
  }
  high[0] = (upper << by) | ((low >>> 1) >>> (31 - by));
  return low << by;
}

export function shiftRight64(low: number, upper: number, by: number, signed: number): number {
  const fill = signed ? upper >> 31 : 0;
  const shifted = signed ? upper >> by : (upper >>> by) | 0;
  if (by >>> 0 >= 32) {
    high[0] = fill;
    return by >>> 0 >= 64 ? fill : shifted;
  }
  high[0] = shifted;
  return (low >>> by) | ((upper << 1) << (31 - by));
}

/** The words of a whole number, clamped to the range of a 64-bit type. NaN gives the top bit alone. */
export function toInteger64(value: number, signed: number): number {
  const limit = signed ? 2 ** 63 : 2 ** 64;
  if (value >= limit) {
    high[0] = signed ? 0x7fffffff : -1;
    return -1;
  }
  const clamped = Number.isNaN(value) ? -(2 ** 63) : Math.max(value, signed ? -limit : 0);
  high[0] = Math.floor(clamped / WORD);
  return clamped | 0;
}
