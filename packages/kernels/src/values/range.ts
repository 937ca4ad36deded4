/** The least and the greatest that a whole number or a bigint can be. */
export interface Range {
  readonly lo: bigint;
  readonly hi: bigint;
}

/** Stands for any bound past 128 bits, so that the bounds themselves stay small. */
const FAR = 1n << 130n;
const PAST = 1n << 128n;

export function span(...values: bigint[]): Range {
  const [lo, hi] = [values.reduce(least), values.reduce(greatest)];
  // A range that lies wholly out there stays wide, or the difference of two would seem to be 0.
  return { lo: least(greatest(lo, -FAR), PAST), hi: greatest(least(hi, FAR), -PAST) };
}

export function signed(bits: number): Range {
  return span(-(1n << BigInt(bits - 1)), (1n << BigInt(bits - 1)) - 1n);
}

export function unsigned(bits: number): Range {
  return span(0n, (1n << BigInt(bits)) - 1n);
}

export function around(size: bigint): Range {
  return span(-size, size);
}

export const I32 = signed(32);
export const U32 = unsigned(32);
export const I64 = signed(64);
export const U64 = unsigned(64);
export const UNBOUNDED = around(FAR);
/** Where JavaScript's whole numbers have no gaps. */
export const SAFE = around(1n << 53n);
/** What a `long long` holds, with room for rounding. */
export const WIDEST = around((1n << 63n) - (1n << 24n));
/** No memory has more elements. */
export const LENGTHS = unsigned(44);
export const ZERO = span(0n);

export function least(a: bigint, b: bigint): bigint {
  return a < b ? a : b;
}

export function greatest(a: bigint, b: bigint): bigint {
  return a > b ? a : b;
}

export function hull(...ranges: Range[]): Range {
  return span(...ranges.flatMap(({ lo, hi }) => [lo, hi]));
}

export function fits(inner: Range, outer: Range): boolean {
  return inner.lo >= outer.lo && inner.hi <= outer.hi;
}

export function has({ lo, hi }: Range, value: bigint): boolean {
  return lo <= value && value <= hi;
}

export function magnitude({ lo, hi }: Range): bigint {
  return greatest(-lo, hi);
}

/** The part of `a` that is in `b`. With none, the code cannot be reached, and any answer will do. */
export function overlap(a: Range, b: Range): Range {
  const [lo, hi] = [greatest(a.lo, b.lo), least(a.hi, b.hi)];
  return lo <= hi ? { lo, hi } : span(a.lo, a.hi);
}

/** For a function that only rises or only falls with each argument. */
export function corners(a: Range, b: Range, apply: (a: bigint, b: bigint) => bigint): Range {
  return span(apply(a.lo, b.lo), apply(a.lo, b.hi), apply(a.hi, b.lo), apply(a.hi, b.hi));
}

export type RingSign = "+" | "-" | "*";
export type BitSign = "&" | "|" | "^";

export function ringRange(sign: RingSign, a: Range, b: Range): Range {
  return corners(a, b, (x, y) => (sign === "+" ? x + y : sign === "-" ? x - y : x * y));
}

export function bitRange(sign: BitSign, a: Range, b: Range): Range {
  const masks = [a, b].filter(({ lo }) => lo >= 0n);
  if (sign === "&" && masks.length > 0) return span(0n, masks.map(({ hi }) => hi).reduce(least));
  const { lo, hi } = hull(a, b);
  const bits = greatest(hi, ~lo).toString(2).length;
  return lo >= 0n ? unsigned(bits) : signed(bits + 1);
}

export function remainderRange(a: Range, b: Range): Range {
  const most = greatest(magnitude(b) - 1n, 0n);
  return span(0n, a.lo < 0n ? greatest(a.lo, -most) : 0n, a.hi > 0n ? least(a.hi, most) : 0n);
}

/** Whichever way the quotient is rounded. */
export function quotientRange(a: Range, b: Range, roundsUp = false): Range {
  if (a.lo < 0n || b.lo < 0n) return around(magnitude(a));
  const divisor = greatest(b.lo, 1n);
  return span(0n, (roundsUp ? a.hi + divisor - 1n : a.hi) / divisor);
}

const NUMBER_STEPS = [31n, 32n, 52n, 62n];
const BIGINT_STEPS = [63n, 64n, 127n];

/** A range that keeps growing in a loop jumps to the next size that matters, so that it soon stops. */
export function widened(old: Range, now: Range, isBigint: boolean): Range {
  const sizes = (isBigint ? BIGINT_STEPS : NUMBER_STEPS).map((bits) => 1n << bits);
  const lows = [1n, 0n, ...sizes.map((size) => -size)];
  const highs = sizes.map((size) => (size === 1n << 62n ? size : size - 1n));
  return {
    lo: now.lo < old.lo ? (lows.find((low) => low <= now.lo) ?? -FAR) : now.lo,
    hi: now.hi > old.hi ? (highs.find((high) => high >= now.hi) ?? FAR) : now.hi,
  };
}
