// Doubles as integers times powers of two. This is slow, and serves only the rare cases.
import { powerOfTwo, Rounding, roundsOutward } from "./rounding.ts";
import { doubles, words } from "./scratch.ts";

export type Exact = readonly [mantissa: bigint, exponent: number];

export function decompose(value: number): Exact {
  doubles[0] = value;
  const exponent = Math.max(1, (words[1] >>> 20) & 0x7ff) - 1075;
  return [BigInt(value / powerOfTwo(exponent)), exponent];
}

/** `a × b + c`, of finite doubles. */
export function exactFma(a: number, b: number, c: number): Exact {
  const [[ma, ea], [mb, eb], [mc, ec]] = [a, b, c].map(decompose);
  const exponent = Math.min(ea + eb, ec);
  return [((ma * mb) << BigInt(ea + eb - exponent)) + (mc << BigInt(ec - exponent)), exponent];
}

/** `a / b`, near enough to round as the true quotient does. */
export function exactQuotient(a: number, b: number): Exact {
  const [[ma, ea], [mb, eb]] = [a, b].map(decompose);
  const quotient = (ma << 128n) / mb;
  const sticky = (ma << 128n) % mb === 0n ? 0n : quotient < 0n ? -1n : 1n;
  return [2n * quotient + sticky, ea - eb - 129];
}

/** Rounds a value other than zero to a double. */
export function roundExact([mantissa, exponent]: Exact, mode: Rounding): number {
  const negative = mantissa < 0n;
  const size = negative ? -mantissa : mantissa;
  const dropped = Math.max(0, size.toString(2).length - 53, -1074 - exponent);
  const unit = 1n << BigInt(dropped);
  const [kept, lost] = [size / unit, size % unit];
  const outward = roundsOutward(mode, negative);
  const up = mode === Rounding.NEAREST ? 2n * lost + (kept & 1n) > unit : outward && lost > 0n;
  let result = Number(up ? kept + 1n : kept) * powerOfTwo(Math.min(1023, exponent + dropped));
  if (mode !== Rounding.NEAREST && !outward) result = Math.min(result, Number.MAX_VALUE);
  return negative ? -result : result;
}
