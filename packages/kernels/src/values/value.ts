// What an expression stands for while its function is translated.
import { Refusal } from "../text/refusal.ts";
import type { Range, RingSign } from "./range.ts";
import { describeType, type ScalarType } from "./types.ts";

/** A whole number as sums and products, so that a loop can check an index at its two ends alone. */
export type Form = { readonly sign: RingSign; readonly a: Form; readonly b: Form } | Leaf | Capped;

export interface Leaf {
  readonly code: string;
  readonly range: Range;
  readonly name?: string;
  readonly definition?: Form;
  /** Its range everywhere, if `range` holds only where one loop starts. */
  readonly declared?: Range;
}

/** A remainder, a masked number, or the least or greatest of two: only its bounds are sums and products. */
export interface Capped {
  readonly least: bigint;
  /** It is at most the greatest of these, or with `isEach`, at most each. */
  readonly caps: readonly Form[];
  readonly isEach: boolean;
  /** `least` holds only if this is not negative. */
  readonly dividend?: Form;
}

/** The narrower ranges that names have where a condition holds. */
export type Bounds = readonly (readonly [name: string, type: ScalarType])[];

export interface Scalar {
  readonly is: "scalar";
  readonly type: ScalarType;
  /** A C++ expression with no effects, of the type that `cppOf` gives. */
  readonly code: string;
  readonly constant?: number | bigint | boolean;
  /** The variable that it reads, or the sum or product that it is, under which narrower ranges are noted. */
  readonly name?: string;
  /** Whether its code is short, and has the same value wherever it is used. */
  readonly isStable?: boolean;
  /** For a flawed whole number, its integer part. */
  readonly integer?: string;
  /** Cheaper code for some uses. For an index, it is not rounded past 2^53. For a bigint, it has the low 64 bits. For a double, it is a float of the same value. */
  readonly rough?: string;
  readonly form?: Form;
  /** For a sum, how far it is from each variable that it adds to, so that a loop can bound what it accumulates. */
  readonly offsets?: readonly (readonly [name: string, by: Range])[];
  /** The whole numbers that were divided, so that rounding the quotient can be an integer division. */
  readonly quotient?: readonly [Scalar, Scalar];
  /** The bigint that it is the negative of. */
  readonly negated?: Scalar;
  /** A `?:` whose sides differ in precision. Each is converted on its own, as if an `if` had been written. */
  readonly choice?: readonly [test: Scalar, Scalar, Scalar];
  /** For a boolean, what holds when it is false, and when it is true. */
  readonly implies?: readonly [Bounds, Bounds];
  /** For a boolean, two whole numbers that are in order when it is true. */
  readonly order?: { readonly low: Scalar; readonly high: Scalar; readonly isStrict: boolean };
}

/** A variable, a field or an element. */
export interface Place {
  read(): Value;
  write(value: Value): void;
}

/** What has become of an object. Fields are copied where JavaScript would share them, which only a change could show. */
export interface History {
  isCopied: boolean;
  isChanged: boolean;
}

/** It exists only while translating: each of its scalars is a variable of its own. */
export interface Aggregate {
  readonly is: "aggregate";
  readonly shape: "tuple" | "object" | "memory" | "ndarray";
  readonly fields: ReadonlyMap<string, Place>;
  readonly history?: History;
  /** The lines that declare the fields of an object that has a history. */
  readonly block?: { readonly isOpen: boolean };
  /** What a refusal calls it, if its shape would say too little. */
  readonly label?: string;
}

/** Something of JavaScript's own: text, `undefined`, or what `uses` gave. */
export interface Host {
  readonly is: "host";
  readonly value: unknown;
  /** Why it is `undefined`. */
  readonly reason?: string;
}

/** Text with values in it, which only `print` takes. */
export interface Text {
  readonly is: "text";
  readonly parts: readonly Value[];
}

export interface Callable {
  readonly is: "callable";
  /** Stands for the place where it is written, in one call of the function around it. */
  readonly identity?: object;
  call(args: readonly Value[], isUsed: boolean): Value;
}

/**
 * A `?:` whose sides no one value can stand for, such as two strings. Minifiers make one of `c ? f(a) : f(b)`, so what
 * uses it is translated once for each side. All its parts are stable.
 */
export interface Either {
  readonly is: "either";
  readonly test: Scalar;
  readonly sides: readonly Value[];
}

export type Value = Scalar | Aggregate | Host | Text | Callable | Either;

export const UNDEFINED: Host = { is: "host", value: undefined };

export function isUndefined(value: Value): boolean {
  return value.is === "host" && value.value === undefined;
}

export function isTextual(value: Value): boolean {
  return value.is === "text" || (value.is === "host" && typeof value.value === "string");
}

export function describeValue(value: Value): string {
  if (value.is === "scalar") return describeType(value.type);
  if (value.is === "aggregate")
    return (
      value.label ??
      { tuple: "a tuple", object: "an object", memory: "memory", ndarray: "an array" }[value.shape]
    );
  if (isTextual(value)) return "a string, which only t.print takes";
  if (value.is !== "host" || typeof value.value === "function") return "a function";
  if (value.value === undefined || value.value === null) return `${value.value}${value.reason ?? ""}`;
  return "an object from `uses`";
}

export function misfit(wanted: string, got: Value): Refusal {
  return new Refusal(`This needs ${wanted}, and gets ${describeValue(got)}.`);
}

/** A place that cannot be assigned. */
export function fixed(value: Value, reason = "This cannot be assigned. Copy it to a variable first."): Place {
  return {
    read: () => value,
    write() {
      throw new Refusal(reason);
    },
  };
}

export function aggregate(
  shape: Aggregate["shape"],
  entries: Iterable<readonly [string | number, Value]>,
  reason?: string,
): Aggregate {
  const fields = new Map(Array.from(entries, ([key, value]) => [`${key}`, fixed(value, reason)]));
  return { is: "aggregate", shape, fields };
}

export function builtin(call: (...args: Value[]) => Value): Callable {
  return {
    is: "callable",
    call: (args) => call(...args, ...Array<Value>(Math.max(call.length - args.length, 0)).fill(UNDEFINED)),
  };
}
