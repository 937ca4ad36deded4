// IEEE operations that JavaScript lacks. Narrow formats compute in doubles and round once afterwards:
// their products are exact there, and their quotients and roots cannot land on a rounding boundary.
import { exactFma, exactQuotient, roundExact } from "./exact.ts";
import { neighbour, Rounding, redirect } from "./rounding.ts";
import { doubles, words } from "./scratch.ts";

/** What `sum`, the rounded `a + b`, lost (Knuth's two-sum). */
function sumError(a: number, b: number, sum: number): number {
  const part = sum - a;
  return a - (sum - part) + (b - part);
}

/** `a + b`, with its last bit set if it is inexact, so that rounding it to a narrower format is correct. */
export function addToOdd(a: number, b: number, mode: Rounding): number {
  const sum = a + b;
  if (sum === 0) return mode === Rounding.DOWN ? -(-a - b) : sum;
  const lost = sumError(a, b, sum);
  if (lost === 0 || !Number.isFinite(sum)) return sum;
  doubles[0] = sum;
  return words[0] & 1 ? sum : neighbour(sum, lost > 0 === sum > 0);
}

/** Veltkamp's split: the upper 26 bits. */
function upperHalf(value: number): number {
  const spread = value * 134217729;
  return spread - (spread - value);
}

/** What `product`, the rounded `a × b`, lost (Dekker's product). */
function productError(a: number, b: number, product: number): number {
  const a1 = upperHalf(a);
  const b1 = upperHalf(b);
  return a1 * b1 - product + a1 * (b - b1) + (a - a1) * b1 + (a - a1) * (b - b1);
}

/** Between these, splitting cannot overflow and no error term underflows. */
const HUGE = 2 ** 990;
const TINY = 2 ** -900;

function isRegular(value: number): boolean {
  return value !== 0 && Number.isFinite(value);
}

/** `a × b + c` with one rounding, by the method of Boldo and Melquiond where it holds. */
export function fma64(a: number, b: number, c: number, mode: Rounding): number {
  const product = a * b;
  if (!isRegular(a) || !isRegular(b)) return addToOdd(product, c, mode);
  if (!Number.isFinite(c)) return c;
  const largest = Math.max(Math.abs(a), Math.abs(b), Math.abs(c), Math.abs(product));
  if (mode === Rounding.NEAREST && largest < HUGE && Math.abs(product) > TINY) {
    const sum = product + c;
    return sum + addToOdd(sumError(product, c, sum), productError(a, b, product), mode);
  }
  const exact = exactFma(a, b, c);
  if (exact[0] === 0n) return mode === Rounding.DOWN ? -0 : 0;
  return roundExact(exact, mode);
}

/** Doubles would be boxed on their way into a call and out of it. */
export const operands = new Float64Array(3);

/** `fma64` of the operands, to nearest. The result replaces the first. */
export function fuseOperands(): void {
  const a = operands[0];
  const b = operands[1];
  const c = operands[2];
  const product = a * b;
  const sum = product + c;
  const lost = sumError(product, c, sum) + productError(a, b, product);
  // Only a correction of a few bits can make a tie. One that overflowed is NaN.
  const isSafe = Math.abs(product) > TINY && (lost === 0 || Math.abs(upperHalf(lost) - lost) > 0);
  operands[0] = isSafe ? sum + lost : fma64(a, b, c, Rounding.NEAREST);
}

export function add64(a: number, b: number, mode: Rounding): number {
  const sum = a + b;
  if (sum === 0) return addToOdd(a, b, mode);
  return Math.abs(a) + Math.abs(b) < HUGE ? redirect(sum, sumError(a, b, sum), mode) : fma64(a, 1, b, mode);
}

export function multiply64(a: number, b: number, mode: Rounding): number {
  return isRegular(a) && isRegular(b) ? fma64(a, b, 0, mode) : a * b;
}

export function divide64(a: number, b: number, mode: Rounding): number {
  return isRegular(a) && isRegular(b) ? roundExact(exactQuotient(a, b), mode) : a / b;
}

export function sqrt64(a: number, mode: Rounding): number {
  const root = Math.sqrt(a);
  return isRegular(root) ? redirect(root, Number(exactFma(root, -root, a)[0]), mode) : root;
}

/** The fast division multiplies by a reciprocal, which is flushed to zero for a very large divisor. */
export function divideFast(a: number, b: number): number {
  return Math.abs(b) > 2 ** 126 ? a * (Math.sign(b) * 0) : a / b;
}

/** Keeps the upper word, which is all that the coarse 64-bit approximations read or write. */
export function upperWord(value: number): number {
  doubles[0] = value;
  words[0] = 0;
  return doubles[0];
}

/** A NaN gives way to the other operand. */
export function minimum(a: number, b: number): number {
  return Number.isNaN(a) ? b : Number.isNaN(b) ? a : Math.min(a, b);
}

export function maximum(a: number, b: number): number {
  return Number.isNaN(a) ? b : Number.isNaN(b) ? a : Math.max(a, b);
}

export function flush(value: number, smallest: number): number {
  return Math.abs(value) < smallest ? value * 0 : value;
}

export function saturate(value: number): number {
  return value > 0 ? Math.min(value, 1) : 0;
}
