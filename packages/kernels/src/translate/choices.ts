// The value of a `?:`, from the values of its two sides.
import { bare, codeAs, named, scalar } from "../values/scalars.ts";
import { canJoin, cppOf, isSameType, join } from "../values/types.ts";
import type { Scalar, Value } from "../values/value.ts";
import { asAggregate, isSameStatic, zip } from "./aggregates.ts";
import type { Pass } from "./pass.ts";

/** `test ? a : b` for scalars. */
function choose(test: Scalar, a: Scalar, b: Scalar): Scalar {
  const type = join(a.type, b.type);
  if (type.kind === "bool" && b.constant === false) return scalar(type, `(${test.code} && ${a.code})`);
  if (type.kind === "bool" && a.constant === true) return scalar(type, `(${test.code} || ${b.code})`);
  const code = `(${test.code} ? ${codeAs(a, type)} : ${codeAs(b, type)})`;
  const isRounded = (side: Scalar): boolean =>
    side.constant === undefined
      ? side.choice !== undefined || (cppOf(side.type) !== "float" && !isSameType(side.type, type))
      : !Object.is(Math.fround(Number(side.constant)), side.constant);
  if (cppOf(type) === "float" && (isRounded(a) || isRounded(b)))
    return scalar(type, code, { choice: [test, a, b] });
  return scalar(type, code);
}

/** Whether one value can stand for both. It would be a copy, which an object that changes cannot have. */
export function canMerge(pass: Pass, a: Value, b: Value): boolean {
  pass.step();
  if (a.is === "scalar" && b.is === "scalar") return canJoin(a.type, b.type);
  const [first, second] = [a, b].map((side) => asAggregate(pass, side));
  if (first === undefined || second === undefined) return isSameStatic(a, b);
  if (first.history || second.history) {
    // Only a whole pass tells whether an object changes.
    pass.here.firstPass ??= pass;
    if (pass.here.firstPass === pass) pass.learn();
    if (pass.here.firstPass === pass || first.history?.isChanged || second.history?.isChanged) return false;
  }
  return (
    first.shape === second.shape &&
    first.fields.size === second.fields.size &&
    [...first.fields].every(([key, field]) => {
      const other = second.fields.get(key);
      return other !== undefined && canMerge(pass, field.read(), other.read());
    })
  );
}

/** One value in place of an `Either`, or else the refusal that says why there is none. */
export function merged(pass: Pass, value: Value): Value {
  if (value.is !== "either") return value;
  const sides = value.sides.map((side) => merged(pass, side));
  return zip(pass, sides, ([a, b]) => choose(value.test, a, b));
}

/**
 * Carries a value out of the block that is being written. `declarations` gets the lines that must precede the block.
 * With `isShared`, an object from outside the block stays that object.
 */
export function carriedOut(pass: Pass, value: Value, declarations: string[], isShared: boolean): Value {
  const carry = <T extends Value>(part: T): T => carriedOut(pass, part, declarations, isShared) as T;
  if (value.is === "text") return { ...value, parts: value.parts.map(carry) };
  if (value.is === "either") return { ...value, test: carry(value.test), sides: value.sides.map(carry) };
  if (isShared && (value.is === "host" || (value.is === "aggregate" && value.block?.isOpen))) return value;
  return zip(pass, [value], ([part], key) => {
    if (part.constant !== undefined) return part;
    const name = pass.name(key);
    declarations.push(`${cppOf(part.type)} ${name}{};`);
    pass.emit(`${name} = ${bare(part.code)};`);
    return named(part.type, name);
  });
}
