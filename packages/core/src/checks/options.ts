import { describe, misuse, suggest } from "./misuse.ts";

/**
 * Refuses anything but `undefined` or an object whose keys are all in `known`. It allocates nothing,
 * so keep `known` in a constant.
 */
export function checkOptions(subject: string, options: unknown, known: readonly string[]): void {
  if (options === undefined) return;
  if (typeof options !== "object" || options === null || !isPlain(options)) {
    throw misuse(subject, "an object of options", options);
  }
  for (const key in options) {
    if (!known.includes(key)) throw unknownOption(subject, key, known);
  }
}

// A stream or a signal given in place of `{ stream }` has no enumerable keys, and would be ignored.
export function isPlain(options: object): boolean {
  const maker = options.constructor;
  return maker === Object || maker === undefined || maker.name === "Object";
}

export function unknownOption(subject: string, key: string, known: readonly string[]): TypeError {
  return new TypeError(`${subject}: unknown option ${describe(key)}.${suggest(key, known)}`);
}

/** Returns an integer from `min` to `max`. Another number is a `RangeError`, and anything else a `TypeError`. */
export function checkInteger(
  subject: string,
  value: unknown,
  min = 0,
  max = Number.MAX_SAFE_INTEGER,
): number {
  if (Number.isInteger(value) && (value as number) >= min && (value as number) <= max) return value as number;
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  throw misuse(subject, `an integer ${range}`, value, typeof value === "number" ? RangeError : TypeError);
}

/** An absent option is `fallback`. */
export function checkBoolean(subject: string, value: unknown, fallback = false): boolean {
  if (typeof value === "boolean") return value;
  if (value === undefined) return fallback;
  throw misuse(subject, "true or false", value);
}

/** Returns a string, and refuses anything else. */
export function checkString(subject: string, value: unknown): string {
  if (typeof value === "string") return value;
  throw misuse(subject, "a string", value);
}

/** Returns one of `choices`, and lists them for anything else. */
export function checkChoice<const T>(subject: string, value: unknown, choices: readonly T[]): T {
  if (choices.includes(value as T)) return value as T;
  throw misuse(subject, `one of ${choices.map(describe).join(", ")}`, value);
}

/** Checks each item of an array. */
export function checkList<T>(
  subject: string,
  value: unknown,
  check: (subject: string, item: unknown) => T,
): T[] {
  if (!Array.isArray(value)) throw misuse(subject, "an array", value);
  // Spreading fills holes as `Array.from` does, and is much quicker.
  return [...value].map((item, index) => check(`${subject}[${index}]`, item));
}
