// The C++ of a function, before it is text.
import type { Location } from "../text/origin.ts";

export interface Statement {
  readonly text: string;
  readonly location?: Location | undefined;
  /** The name that it declares, if it has no effect, and so can be moved or left out. */
  readonly spare?: string | undefined;
  /** What to do in its place if one of its checks fails. */
  readonly exit?: string;
}

/** A test of constants, and the call that fails the launch where it is false, and gives false. */
export interface Check {
  readonly test: string;
  readonly report: string;
  /** The same for two checks of the same values. */
  readonly name: string | undefined;
}

export interface Block extends Statement {
  readonly body: readonly Line[];
  readonly otherwise?: readonly Line[];
  /** Whether it is only a quicker way to do what follows it. */
  readonly isShortcut?: boolean;
}

/** Code that has a second copy without some of its checks, for when `tests` show that those would all pass. */
export interface Copied {
  readonly copied: readonly Line[];
  tests: readonly string[];
  checks: readonly number[];
}

export type Line = Statement | Block | Copied;

export interface Rendered extends Statement {
  readonly depth: number;
}

/** Starts a line that only a function with checks keeps. */
export const STOP = "if (checks.failed)";

/** Stands for a check in the code, until it is known whether this copy needs it. No other code has a `@`. */
export function checkMark(number: number): string {
  return `@${number}@`;
}

export function checksIn(text: string): number[] {
  return Array.from(text.matchAll(/@(\d+)@/g), ([, number]) => Number(number));
}

/** Text as a C++ string. All but the plainest bytes are escaped, so that it stays text whatever it holds. */
export function quoted(text: string): string {
  const bytes = Array.from(Buffer.from(text), (byte) => {
    const character = String.fromCharCode(byte);
    return /[\w ,.%=+*/<>[\]{}()!:-]/.test(character) ? character : `\\${byte.toString(8).padStart(3, "0")}`;
  });
  return `"${bytes.join("")}"`;
}

/** `located` tells the compiler each line's place in the user's file, for the emulator, sanitizers and profilers. */
export function textOfLines(lines: readonly Rendered[], located: boolean): string {
  const directive = (location: Location | undefined): string =>
    located && location ? `#line ${location.line} ${quoted(location.file)}\n` : "";
  return lines
    .map(({ text, depth, location }) => `${directive(location)}${"  ".repeat(depth)}${text}\n`)
    .join("");
}
