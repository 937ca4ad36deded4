// How the emulated functions take their arguments and give their results.
import { inspect } from "node:util";
import type * as Driver from "@cuda-node/bindings-13/driver";
import type { NativeCallback } from "@cuda-node/native";
import type { Device } from "../device.ts";
import { checkInteger } from "../options.ts";
import { invalid, leftOut } from "../refusal.ts";
import type { Bindings, System } from "../system.ts";
import type { Operation } from "../work/scheduler.ts";

/** The result of a call that blocks. The plain form runs the work, and the one in `promises` sleeps. */
export class Wait<Result = void> {
  readonly operation: Operation | undefined;
  readonly conclude: () => Result;

  constructor(operation: Operation | undefined, conclude: () => Result) {
    this.operation = operation;
    this.conclude = conclude;
  }
}

/** Some of a module's functions. */
export type Api<Module = Bindings> = {
  readonly [Name in keyof Module]?: Module[Name] extends (...values: infer Values) => infer Result
    ? (...values: Values) => Result | Wait<Result>
    : never;
};

export type Size = number | bigint;

/** A `size_t`. A field that was left out is zero. */
export function size(value: Size | undefined = 0): number {
  return checkInteger(
    "A size",
    typeof value === "bigint" ? Number(value) : value,
    0,
    Number.MAX_SAFE_INTEGER,
  );
}

export function unsigned(value: number | undefined = 0): number {
  return checkInteger("An unsigned int", value, 0, 2 ** 32 - 1);
}

export function address(value: bigint | null | undefined): bigint {
  const given = value ?? 0n;
  if (typeof given !== "bigint") throw new TypeError(`An address needs a bigint, got ${inspect(given)}.`);
  return given;
}

export function checkFlags(flags: Size, known: number): void {
  if (BigInt(flags) & ~BigInt(known)) invalid(`${flags} has flags that this function does not know.`);
}

export function callback<Values extends unknown[]>(
  value: ((...values: Values) => void) | NativeCallback | undefined,
): (...values: Values) => void {
  if (typeof value === "function") return value;
  if (!value) throw new TypeError(`A callback needs a function, got ${inspect(value)}.`);
  leftOut("native callbacks");
}

/** The name of an enum's member. */
export function nameOf<Members extends Record<string, number>>(members: Members, value: number | undefined) {
  return Object.keys(members).find((name) => members[name] === (value ?? 0)) as keyof Members | undefined;
}

/** The entry of a table for an attribute. */
export function lookUp<Value>(
  members: Record<string, number>,
  attribute: number,
  table: Readonly<Record<string, Value>>,
): Value {
  const name = nameOf(members, attribute) ?? invalid(`${attribute} is not an attribute.`);
  return name in table ? table[name] : leftOut(`the attribute ${name} here`);
}

/** The device at a location, or nothing for the host. */
export function deviceAt(system: System, { type = 0, id }: Driver.CUmemLocation = {}): Device | undefined {
  const name = nameOf(system.bindings.CUmemLocationType, type);
  if (name === "DEVICE") return system.device(id);
  return name?.startsWith("HOST") ? undefined : invalid(`${name ?? type} is not a type of location.`);
}
