// Whole numbers as sums and products, and the bounds of those that are not.
import { fits, type Range, type RingSign, ringRange, span, UNBOUNDED, WIDEST } from "./range.ts";
import type { Capped, Form, Leaf } from "./value.ts";

const MOST_BOUNDS = 8;

export function rangeOf(form: Form): Range {
  if ("code" in form) return form.range;
  if ("caps" in form) return UNBOUNDED;
  const [a, b] = [rangeOf(form.a), rangeOf(form.b)];
  return fits(a, WIDEST) && fits(b, WIDEST)
    ? ringRange(form.sign, a, b)
    : span(WIDEST.lo - 1n, WIDEST.hi + 1n);
}

export function codeOf(form: Form): string {
  const { lo, hi } = rangeOf(form);
  if (lo === hi) return `${lo}ll`;
  return "sign" in form
    ? `(${codeOf(form.a)} ${form.sign} ${codeOf(form.b)})`
    : `(long long)${(form as Leaf).code}`;
}

export function replaced(form: Form, leaf: Leaf, by: Form): Form {
  if (form === leaf) return by;
  return "sign" in form ? { ...form, a: replaced(form.a, leaf, by), b: replaced(form.b, leaf, by) } : form;
}

export function constantForm(value: bigint): Form {
  return { code: `${value}`, range: span(value) };
}

/** A number is no less than the least of `lows`, and no more than the greatest of `highs`. If they are one list, it is that form. */
export interface Spread {
  readonly lows: readonly Form[] | undefined;
  readonly highs: readonly Form[] | undefined;
  /** Whether they depend on the counter. */
  readonly varies: boolean;
  /** `lows` hold only if none of these is negative. */
  readonly dividends: readonly Form[];
}

export const UNKNOWN: Spread = { lows: undefined, highs: undefined, varies: false, dividends: [] };

export function exactly(form: Form, varies: boolean): Spread {
  const only = [form];
  return { lows: only, highs: only, varies, dividends: [] };
}

export function combined(sign: RingSign, a: Spread, b: Spread): Spread {
  if (sign === "*" && a.varies && b.varies) return UNKNOWN;
  const pairs = (left: Spread["lows"], right: Spread["lows"]): Spread["lows"] =>
    left && right && left.length * right.length <= MOST_BOUNDS
      ? left.flatMap((x) => right.map((y) => ({ sign, a: x, b: y })))
      : undefined;
  const rest = { varies: a.varies || b.varies, dividends: [...a.dividends, ...b.dividends] };
  const isExact = a.lows === a.highs && b.lows === b.highs;
  const rises = sign === "+" || [a, b].every(({ lows }) => lows?.every((low) => rangeOf(low).lo >= 0n));
  if (isExact || (sign === "*" && !rises)) {
    const ends = ({ lows, highs }: Spread) => lows && highs && [...new Set([...lows, ...highs])];
    const corners = pairs(ends(a), ends(b));
    return { lows: corners, highs: isExact ? corners : corners?.slice(), ...rest };
  }
  const [lows, highs] = sign === "-" ? [b.highs, b.lows] : [b.lows, b.highs];
  return { lows: pairs(a.lows, lows), highs: pairs(a.highs, highs), ...rest };
}

export function capped(
  { least, isEach }: Capped,
  caps: readonly Spread[],
  dividend: Spread | undefined,
): Spread {
  const known = caps.filter(({ highs }) => highs !== undefined);
  // Of an index and the limit that it is clamped to, the limit is the one that is in range.
  const used = isEach ? [known.find(({ varies }) => !varies) ?? known[0] ?? UNKNOWN] : caps;
  return {
    lows: least >= 0n && (dividend === undefined || dividend.lows) ? [constantForm(least)] : undefined,
    highs: used.every(({ highs }) => highs) ? used.flatMap(({ highs }) => highs ?? []) : undefined,
    varies: used.some(({ varies }) => varies),
    dividends: [...used, dividend ?? UNKNOWN]
      .flatMap(({ dividends }) => dividends)
      .concat(dividend?.lows ?? []),
  };
}
