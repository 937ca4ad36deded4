import { type AnyFunction, textOf } from "./parse.ts";
import { declarationOf, type Uses } from "./uses.ts";

/** Text that is the same for two functions only if they translate alike: their own, and all that they use. */
export function fingerprint(fn: AnyFunction, uses: Uses | undefined): string {
  if (uses === undefined) return textOf(fn);
  const seen = new Map<unknown, number>();
  const visit = (value: unknown): string => {
    if (typeof value === "string") return JSON.stringify(value);
    if (Object(value) !== value) return Object.is(value, -0) ? "-0" : `${typeof value} ${String(value)}`;
    if (seen.has(value)) return `#${seen.get(value)}`;
    seen.set(value, seen.size);
    if (ArrayBuffer.isView(value) || Array.isArray(value))
      return `[${Array.from(value as unknown[], visit)}]`;
    const fields = Object.entries(value as object).map(
      ([key, field]) => `${JSON.stringify(key)}:${visit(field)}`,
    );
    if (typeof value !== "function") return `{${fields}}`;
    return `${withUses(value as AnyFunction, declarationOf(value as AnyFunction)?.uses)}{${fields}}`;
  };
  const withUses = (each: AnyFunction, own: Uses | undefined): string =>
    `${textOf(each)}\0${own ? `${textOf(own)}\0${visit(own())}` : ""}`;
  return withUses(fn, uses);
}
