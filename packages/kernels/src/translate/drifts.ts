// A variable that a loop only adds to can get no further than the loop's turns take it. So a count stays an `int`.
import { hull, type Range, ringRange, span, UNBOUNDED, ZERO } from "../values/range.ts";
import { isRanged, type ScalarType, type WholeType } from "../values/types.ts";
import type { Scalar } from "../values/value.ts";
import type { Memo } from "./memo.ts";
import type { Assignment, OpenLoop } from "./pass.ts";

/** At a turn in each nanosecond, more would take seven weeks. */
export const MOST_TURNS = 1n << 52n;

/** Notes that a turn may move a variable by so much, or with no range, anywhere. */
export function drift(loop: OpenLoop | undefined, memo: Memo, by: Range = UNBOUNDED): void {
  loop?.drifts.set(memo, ringRange("+", loop.drifts.get(memo) ?? ZERO, hull(by, ZERO)));
}

/** How far all of a loop's turns can move a variable. */
export function driftOver(turns: bigint, { drifts }: OpenLoop, memo: Memo): Range {
  return ringRange("*", drifts.get(memo) ?? ZERO, span(0n, turns));
}

/** The most turns of a loop with this test, each of which ends in a step that is its variable's only assignment. */
export function turnsOf(
  order: Scalar["order"],
  { memo: { name }, value }: Assignment,
  first: ScalarType | undefined,
): bigint {
  const step = value.offsets?.find(([from]) => from === name)?.[1];
  if (order === undefined || step === undefined || first === undefined || !isRanged(first)) return MOST_TURNS;
  const [low, high] = [order.low.type, order.high.type] as WholeType[];
  if (low.nonFinite || high.nonFinite) return MOST_TURNS;
  const count = (distance: bigint, least: bigint): bigint =>
    distance < 0n ? 1n : (distance - BigInt(order.isStrict)) / least + 1n;
  if (order.low.name === name && step.lo > 0n) return count(high.hi - first.lo, step.lo);
  return order.high.name === name && step.hi < 0n ? count(first.hi - low.lo, -step.hi) : MOST_TURNS;
}
