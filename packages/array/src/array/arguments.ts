import { describe } from "@cuda-node/core/extend";

/**
 * Refuses an argument after a function's last, which NumPy may take as an option that would be lost here.
 * What a list's `map` or `reduce` adds, an index and then the list, is no such thing.
 */
export function checkNoMore(subject: string, extra: unknown, next: unknown): void {
  if (extra === undefined || (typeof extra === "number" && Array.isArray(next))) return;
  throw new TypeError(`${subject} takes no further argument or option, got ${describe(extra)}.`);
}

/** The same, for all that a function was given. */
export function checkCount(subject: string, given: IArguments, count: number): void {
  if (given.length > count) checkNoMore(subject, given[count], given[count + 1]);
}
