// Tuples and objects, which are taken apart into their scalars.
import { Refusal } from "../text/refusal.ts";
import { fromHost } from "../values/scalars.ts";
import {
  type Aggregate,
  aggregate,
  describeValue,
  misfit,
  type Place,
  type Scalar,
  type Value,
} from "../values/value.ts";
import type { Pass } from "./pass.ts";

const COPY =
  "This object is a copy, so changing its field would not change what it was copied from. Make a new one instead, as in p = { ...p, x }.";

/** Whether it is of a class, whose getters and private fields could change unseen. */
export function isInstance(value: unknown): boolean {
  if (typeof value !== "object" || Array.isArray(value) || ArrayBuffer.isView(value)) return false;
  const prototype = value && Object.getPrototypeOf(value);
  return prototype !== null && Object.getPrototypeOf(prototype) !== null;
}

/** A tuple or an object, whether it is the function's own or came from `uses`. */
export function asAggregate(pass: Pass, value: Value): Aggregate | undefined {
  if (value.is === "aggregate") return value;
  if (value.is !== "host" || typeof value.value !== "object" || value.value === null) return undefined;
  const isList = Array.isArray(value.value) || ArrayBuffer.isView(value.value);
  if (isInstance(value.value)) return undefined;
  if (isList) pass.step(10 * (value.value as unknown[]).length);
  const entries = Object.entries(isList ? Array.from(value.value as unknown[]) : value.value);
  return aggregate(
    isList ? "tuple" : "object",
    Array.from(entries, ([key, item]) => [key, fromHost(item)] as const),
  );
}

export function entriesOf({ fields }: Aggregate): [string, Value][] {
  return Array.from(fields, ([key, place]) => [key, place.read()]);
}

export function placesOf(pass: Pass, value: Value): Place[] {
  const tuple = asAggregate(pass, value);
  if (tuple?.shape !== "tuple") throw misfit("a tuple", value);
  pass.step(tuple.fields.size);
  return [...tuple.fields.values()];
}

export function itemsOf(pass: Pass, value: Value): Value[] {
  return placesOf(pass, value).map((item) => item.read());
}

export function noteCopy({ history }: Aggregate): void {
  if (history === undefined) return;
  history.isCopied = true;
  if (history.isChanged) {
    throw new Refusal(
      "This copies an object whose fields are also assigned, and the copy would not see those changes. Copy it yourself, as in { ...p } or [...p], or make a new one in place of each change.",
    );
  }
}

export function copyOf(shape: Aggregate["shape"], entries: Iterable<readonly [string, Value]>): Aggregate {
  return aggregate(shape, entries, COPY);
}

export function checkAlike(
  a: { shape: string; keys: readonly string[] },
  { shape, fields }: Aggregate,
): void {
  if (a.shape === shape && a.keys.length === fields.size && a.keys.every((key) => fields.has(key))) return;
  const list = (keys: Iterable<string>): string => [...keys].slice(0, 12).join(", ").trim();
  throw new Refusal(
    `This has the fields ${list(a.keys)} at one time, and ${list(fields.keys())} at another. Give both the same.`,
  );
}

export function mismatch(a: Value, b: Value): Refusal {
  return new Refusal(
    `This is ${describeValue(a)} at one time and ${describeValue(b)} at another. It can vary only among scalars, tuples, objects or memory of one kind.`,
  );
}

export function isSameStatic(a: Value, b: Value): boolean {
  if (a.is === "callable" && b.is === "callable")
    return a === b || (a.identity !== undefined && a.identity === b.identity);
  return a.is === "host" && b.is === "host" && a.value === b.value;
}

/** Values of one shape, made into one by a function of the scalars that they have in each place. */
export function zip(
  pass: Pass,
  values: readonly Value[],
  combine: (scalars: Scalar[], key: string) => Value,
  key = "v",
): Value {
  pass.step(values.length);
  const [first] = values;
  if (values.every((value) => value.is === "scalar")) return combine(values as Scalar[], key);
  const all = values.map((value) => asAggregate(pass, value));
  const odd = values.find((value, index) => (all[0] ? !all[index] : !isSameStatic(first, value)));
  if (odd !== undefined)
    throw mismatch(first, odd === first ? (values.find(({ is }) => is !== "scalar") as Value) : odd);
  if (all[0] === undefined) return first;
  const layout = { shape: all[0].shape, keys: [...all[0].fields.keys()] };
  for (const each of all as Aggregate[]) {
    checkAlike(layout, each);
    noteCopy(each);
  }
  const partsAt = (name: string): Value[] => all.map((each) => each?.fields.get(name)?.read() as Value);
  return copyOf(
    layout.shape,
    layout.keys.map((name) => [name, zip(pass, partsAt(name), combine, name)]),
  );
}

/** The value as it is now. An object stays the same object. */
export function stabilise(pass: Pass, value: Value, hint?: string): Value {
  if (value.is === "scalar") return pass.stable(value, hint);
  pass.step();
  if (value.is === "text") return { is: "text", parts: value.parts.map((part) => stabilise(pass, part)) };
  if (value.is !== "aggregate" || value.history !== undefined) return value;
  const entries = entriesOf(value);
  const parts = entries.map(([key, part]) => [key, stabilise(pass, part, `${hint ?? ""}${key}`)] as const);
  return parts.every(([, part], index) => part === entries[index][1]) ? value : copyOf(value.shape, parts);
}

/** Works out values from left to right. One that a later assignment could change is saved first. */
export function inOrder(pass: Pass, steps: readonly (() => Value)[]): Value[] {
  const values: Value[] = [];
  let saved = 0;
  for (const step of steps) {
    const before = pass.assignments.length;
    const [lines, value] = pass.capture(step, true);
    if (pass.assignments.length > before)
      for (; saved < values.length; saved++) values[saved] = stabilise(pass, values[saved]);
    pass.emitAll(lines);
    values.push(value);
  }
  return values;
}
