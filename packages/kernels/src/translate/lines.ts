// The C++ of a function, before it is text.
import type { Location } from "../text/origin.ts";

export interface Statement {
  readonly text: string;
  readonly location?: Location | undefined;
}

export interface Block extends Statement {
  readonly body: readonly Line[];
  readonly otherwise?: readonly Line[];
}

/** A loop that has a second copy without some of its checks, for when `tests` show that those would all pass. */
export interface CheckedLoop {
  readonly loop: Block;
  tests: readonly string[];
  checks: readonly number[];
}

export type Line = Statement | Block | CheckedLoop;

export interface Rendered extends Statement {
  readonly depth: number;
}

/** Stands for a check in the code, until it is known whether this copy needs it. No other code has a `@`. */
export function checkMark(number: number): string {
  return `@${number}@`;
}

function withChecks(text: string, checks: readonly string[], skipped: ReadonlySet<number>): string {
  const kept = text.replace(/@(\d+)@/g, (mark, number) => (skipped.has(Number(number)) ? "#" : mark));
  return (
    kept === text
      ? text
      : kept
          .replace(/# && | && #/g, "")
          .replace(/^if \(#\) |# \? (.*) : [^;]*/, "$1")
          .replaceAll("#", "true")
  )
    .replace(/^if \((@\d+@)\)/, "if $1")
    .replace(/@(\d+)@/g, (_, number) => checks[number]);
}

export function render(lines: readonly Line[], checks: readonly string[]): Rendered[] {
  const out: Rendered[] = [];
  const visit = (all: readonly Line[], depth: number, skipped: ReadonlySet<number>): void => {
    const put = (text: string, location?: Location): void => void out.push({ text, depth, location });
    for (const line of all) {
      if ("loop" in line && line.tests.length === 0) visit([line.loop], depth, skipped);
      else if ("loop" in line) {
        put(`if (${line.tests.join(" && ")}) {`, line.loop.location);
        const first = out.length;
        visit([line.loop], depth + 1, new Set(line.checks));
        relabel(out, first);
        put("} else {");
        visit([line.loop], depth + 1, skipped);
        put("}");
      } else if ("body" in line) {
        put(`${line.text} {`.trim(), line.location);
        visit(line.body, depth + 1, skipped);
        if (line.otherwise?.length) put("} else {");
        visit(line.otherwise ?? [], depth + 1, skipped);
        put("}");
      } else put(withChecks(line.text, checks, skipped), line.location);
    }
  };
  visit(lines, 1, new Set());
  return out;
}

/** Gives a copy's labels names of their own. */
function relabel(out: Rendered[], first: number): void {
  const labels = new Set(out.slice(first).flatMap(({ text }) => /^(\w+):;$/.exec(text)?.[1] ?? []));
  for (let at = first; at < out.length; at++) {
    const text = out[at].text.replace(/\w+(?=:?;$)/, (name) => (labels.has(name) ? `${name}_fast` : name));
    out[at] = { ...out[at], text };
  }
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
