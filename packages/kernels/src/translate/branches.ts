// Code that runs under a condition.
import { bare, scalar } from "../values/scalars.ts";
import { type Scalar, UNDEFINED, type Value } from "../values/value.ts";
import { canMerge, carriedOut, merged } from "./choices.ts";
import { assuming, meet } from "./facts.ts";
import type { Line } from "./lines.ts";
import type { Pass } from "./pass.ts";

/** What `test ? a : b` implies, where it is an `&&` or an `||`. */
function withImplications(
  pass: Pass,
  result: Scalar,
  test: Scalar,
  [a, b]: Scalar[],
  hasAssigned: boolean,
): Scalar {
  const side = b.constant === false ? 1 : a.constant === true ? 0 : undefined;
  if (result.type.kind !== "bool" || side === undefined) return result;
  const first = test.implies?.[side] ?? [];
  const both = [...(hasAssigned ? pass.lasting(first) : first), ...((side ? a : b).implies?.[side] ?? [])];
  const order = side === 1 && !hasAssigned ? (test.order ?? a.order) : undefined;
  return scalar(result.type, result.code, { implies: side ? [[], both] : [both, []], order });
}

/** Translates both sides of a test, or one if the test is a constant, and gives the value of the side that runs, or an `Either`. */
export function branch(pass: Pass, given: Scalar, sides: readonly (() => Value)[], isUsed = true): Value {
  if (given.constant !== undefined) return sides[given.constant ? 0 : 1]();
  const [before, assignments] = [pass.facts, pass.assignments.length];
  const arms = sides.map((side, index) => {
    pass.facts = assuming(before, given.implies?.[1 - index]);
    const [lines, value] = pass.capture(side);
    return { lines, value, facts: pass.facts };
  });
  pass.facts = meet(arms[0].facts, arms[1].facts);
  const values = arms.map(({ value }) => value);
  const hasLines = arms.some(({ lines }) => lines.length > 0);
  const isApart = isUsed && !canMerge(pass, values[0], values[1]);
  const test =
    isUsed && (hasLines || isApart || values[0].is !== "scalar") ? pass.stable(given, "test") : given;
  const declarations: string[] = [];
  const results = arms.map(({ lines, value }) => {
    const staysItself = isApart ? lines.length === 0 && value.is === "aggregate" && value.history : !hasLines;
    if (!isUsed || staysItself) return value;
    const [more, result] = pass.capture(() => carriedOut(pass, value, declarations, isApart));
    lines.push(...more);
    return result;
  });
  for (const declaration of declarations) pass.emit(declaration);
  const [first, second] = arms.map(({ lines }): Line[] => lines);
  if (first.length > 0) pass.emitBlock(`if (${bare(test.code)})`, first, second);
  else if (second.length > 0) pass.emitBlock(`if (!${test.code})`, second);
  if (!isUsed) return UNDEFINED;
  const either: Value = { is: "either", test, sides: results };
  const result = isApart ? either : merged(pass, either);
  if (result.is !== "scalar") return result;
  return withImplications(pass, result, given, values as Scalar[], pass.assignments.length > assignments);
}

/** Translates `use` for each side of the `Either`s among the values, or once if there is none. */
export function eachSide(
  pass: Pass,
  values: readonly Value[],
  use: (values: readonly Value[]) => Value,
  isUsed = true,
): Value {
  const at = values.findIndex((value) => value.is === "either");
  const either = values[at];
  if (either?.is !== "either") return use(values);
  const { memo, collectives } = pass;
  const [own, shared] = [pass.here.child("sides"), pass.allocated.shared.size];
  const onward = (value: Value, index: number) => (): Value => {
    pass.memo = own.child(index);
    const result = eachSide(pass, values.with(at, value), use, isUsed);
    pass.memo = memo;
    return result;
  };
  if (own.isTogether) return onward(merged(pass, either), -1)();
  const result = branch(pass, either.test, either.sides.map(onward), isUsed);
  // Threads that took different sides would not meet at a barrier, or have the same shared memory.
  own.isTogether = pass.collectives > collectives || pass.allocated.shared.size > shared;
  if (own.isTogether) pass.learn();
  return result;
}
