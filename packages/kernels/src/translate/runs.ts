// Several checks in a row become one branch, to a copy of their statements with no checks. That takes a third of the
// instructions, and lets the loads overlap as they do in C++.
import { type Check, checksIn, type Line, type Statement } from "./lines.ts";

const LEAST_TESTS = 3;
const MOST_STATEMENTS = 64;
const CONSTANT = /^const (.+?) (\w+) = (.*)$/;
const ASSIGNMENT = /^(\w+) = /;
/** Barriers and warp operations, which all threads must meet in one copy. */
const TOGETHER = /__|cn_move|cn_block/;

class Run {
  /** The indices, which are worked out before the branch. */
  readonly #before: Statement[] = [];
  readonly #statements: Statement[] = [];
  readonly #numbers = new Set<number>();
  /** The names that its statements give values to. */
  readonly #written = new Set<string>();
  readonly #checks: readonly Check[];
  readonly #skipped: ReadonlySet<number>;

  constructor(checks: readonly Check[], skipped: ReadonlySet<number>) {
    this.#checks = checks;
    this.#skipped = skipped;
  }

  #isLate(text: string): boolean {
    return text.match(/\w+/g)?.some((word) => this.#written.has(word)) ?? false;
  }

  /** Takes the line, if it can be part of the run. */
  add(line: Line): boolean {
    if (
      "copied" in line ||
      "body" in line ||
      TOGETHER.test(line.text) ||
      this.#statements.length >= MOST_STATEMENTS
    )
      return false;
    const { text } = line;
    const numbers = checksIn(text).filter((number) => !this.#skipped.has(number));
    if (numbers.some((number) => this.#isLate(this.#checks[number].test))) return false;
    if (line.spare !== undefined && !this.#isLate(text)) return this.#before.push(line) > 0;
    const name = CONSTANT.exec(text)?.[2] ?? ASSIGNMENT.exec(text)?.[1];
    if (name === undefined && !(text.startsWith("if (@") && numbers.length > 0)) return false;
    if (name !== undefined) this.#written.add(name);
    for (const number of numbers) this.#numbers.add(number);
    return this.#statements.push(line) > 0;
  }

  get lines(): Line[] {
    const tests = new Set(Array.from(this.#numbers, (number) => this.#checks[number].test));
    if (tests.size < LEAST_TESTS) return [...this.#before, ...this.#statements];
    const declarations = this.#statements.flatMap(({ text }) => {
      const found = CONSTANT.exec(text);
      return found ? [{ text: `${found[1]} ${found[2]};` }] : [];
    });
    const body = this.#statements.map(({ text, location }) => ({
      text: text.replace(CONSTANT, "$2 = $3"),
      location,
    }));
    return [
      ...this.#before,
      ...declarations,
      { copied: body, tests: [...tests], checks: [...this.#numbers] },
    ];
  }
}

/** The lines, with their runs of checks put together. */
export function withRuns(
  lines: readonly Line[],
  checks: readonly Check[],
  skipped: ReadonlySet<number>,
): Line[] {
  const out: Line[] = [];
  let run = new Run(checks, skipped);
  for (const line of lines) {
    if (run.add(line)) continue;
    out.push(...run.lines);
    run = new Run(checks, skipped);
    if (!run.add(line)) out.push(line);
  }
  return [...out, ...run.lines];
}
