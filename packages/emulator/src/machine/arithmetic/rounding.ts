import { doubles, words } from "./scratch.ts";

export const Rounding = { NEAREST: 0, ZERO: 1, DOWN: 2, UP: 3 } as const;
export type Rounding = (typeof Rounding)[keyof typeof Rounding];

/** A binary format narrower than a double. */
export interface Format {
  readonly bits: number;
  readonly fractionBits: number;
  readonly bias: number;
  readonly max: number;
}

export const F16: Format = { bits: 16, fractionBits: 10, bias: 15, max: 65504 };
export const BF16: Format = { bits: 16, fractionBits: 7, bias: 127, max: 2 ** 128 - 2 ** 120 };
export const F32: Format = { bits: 32, fractionBits: 23, bias: 127, max: 2 ** 128 - 2 ** 104 };
export const E5M2: Format = { bits: 8, fractionBits: 2, bias: 15, max: 57344 };
/** It has no infinity: its top exponent holds numbers, and one NaN. */
export const E4M3: Format = { bits: 8, fractionBits: 3, bias: 7, max: 448 };

const POWERS = Float64Array.from({ length: 2098 }, (_, at) =>
  at < 52 ? Number.MIN_VALUE * 2 ** at : 2 ** (at - 1074),
);

export function powerOfTwo(exponent: number): number {
  return POWERS[exponent + 1074];
}

/** Whether `mode` moves an inexact value of this sign away from zero, ties and nearness aside. */
export function roundsOutward(mode: Rounding, negative: boolean): boolean {
  return mode === (negative ? Rounding.DOWN : Rounding.UP);
}

export function roundToInteger(value: number, mode: Rounding): number {
  if (mode === Rounding.ZERO) return Math.trunc(value);
  if (mode === Rounding.DOWN) return Math.floor(value);
  if (mode === Rounding.UP) return Math.ceil(value);
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}

export function exponentOf(value: number): number {
  doubles[0] = value;
  return ((words[1] >>> 20) & 0x7ff) - 1023;
}

/** The value of `format` that `value` rounds to. */
export function roundTo(format: Format, value: number, mode: Rounding): number {
  if (!Number.isFinite(value)) return value;
  const step = powerOfTwo(Math.max(exponentOf(value), 1 - format.bias) - format.fractionBits);
  const rounded = roundToInteger(value / step, mode) * step;
  if (Math.abs(rounded) <= format.max) return rounded;
  const overflows = mode === Rounding.NEAREST || roundsOutward(mode, value < 0);
  return Math.sign(value) * (overflows ? Number.POSITIVE_INFINITY : format.max);
}

/** The value of a float of 8 or 16 bits. */
export function unpack({ bits: width, fractionBits, bias, max }: Format, bits: number): number {
  const sign = 1 << (width - 1);
  const one = 1 << fractionBits;
  const exponent = (bits & (sign - 1)) >> fractionBits;
  const fraction = bits & (one - 1);
  let size = (exponent ? one + fraction : fraction) * powerOfTwo((exponent || 1) - bias - fractionBits);
  if (size > max) size = fraction ? Number.NaN : Number.POSITIVE_INFINITY;
  return bits & sign ? -size : size;
}

/** The bits of a value that a format of 8 or 16 bits holds exactly. */
export function pack({ bits, fractionBits, bias }: Format, value: number): number {
  if (Number.isNaN(value)) return (1 << (bits - 1)) - 1;
  const sign = value < 0 || 1 / value < 0 ? 1 << (bits - 1) : 0;
  if (!Number.isFinite(value)) return sign | ((2 * bias + 1) << fractionBits);
  const exponent = Math.max(exponentOf(value), 1 - bias);
  return (
    sign | (((exponent + bias - 1) << fractionBits) + Math.abs(value) / powerOfTwo(exponent - fractionBits))
  );
}

/** The next double, away from zero or toward it. */
export function neighbour(value: number, outward: boolean): number {
  doubles[0] = value;
  if (outward) words[1] += words[0]++ === -1 ? 1 : 0;
  else words[1] -= words[0]-- === 0 ? 1 : 0;
  return doubles[0];
}

/** Corrects a double that was rounded to nearest, given the sign of what was lost. */
export function redirect(nearest: number, lost: number, mode: Rounding): number {
  if (lost === 0 || mode === Rounding.NEAREST) return nearest;
  const outward = roundsOutward(mode, nearest < 0);
  return (lost > 0 === nearest > 0) === outward ? neighbour(nearest, outward) : nearest;
}
