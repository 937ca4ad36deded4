// What is known of variables at one point of a function. At a point that cannot be reached it is `undefined`.
import { overlap } from "../values/range.ts";
import { isRanged, join, type ScalarType } from "../values/types.ts";
import type { Bounds } from "../values/value.ts";

/** The fact that a variable may not have been assigned. */
export const UNSET = "unset";

export type Facts = Map<string, ScalarType | typeof UNSET>;

/** A copy, for the code that runs under a condition. */
export function assuming(facts: Facts | undefined, bounds: Bounds = []): Facts | undefined {
  const copy = facts && new Map(facts);
  for (const [name, type] of bounds) {
    const old = copy?.get(name);
    const isKnown = typeof old === "object" && isRanged(old) && isRanged(type);
    copy?.set(name, isKnown ? { ...type, ...overlap(type, old) } : type);
  }
  return copy;
}

/** What holds where two ways meet. */
export function meet(a: Facts | undefined, b: Facts | undefined): Facts | undefined {
  if (a === undefined || b === undefined) return a ?? b;
  const common: Facts = new Map();
  for (const [name, one] of a) {
    const other = b.get(name);
    if (one === UNSET || one === other) common.set(name, one);
    else if (typeof other === "object") common.set(name, join(one, other));
  }
  for (const [name, other] of b) if (other === UNSET) common.set(name, other);
  return common;
}
