import { type Check, checksIn, type Line, type Rendered, STOP, type Statement } from "./lines.ts";
import { withRuns } from "./runs.ts";

/** The checks that every way to a line has made. A repeat of one need not note its failure, which would not be the first. */
class Made {
  readonly #names = new Set<string>();
  readonly #order: string[] = [];

  isRepeat({ name }: Check): boolean {
    if (name === undefined) return false;
    if (this.#names.has(name)) return true;
    this.#names.add(name);
    this.#order.push(name);
    return false;
  }

  inBlock(write: () => void): void {
    const { length } = this.#order;
    write();
    for (const name of this.#order.splice(length)) this.#names.delete(name);
  }
}

/** The text without the checks that this copy does not need, and with the others written out. */
function withChecks(
  text: string,
  checks: readonly Check[],
  skipped: ReadonlySet<number>,
  made: Made,
): string {
  if (!text.includes("@")) return text;
  return text
    .replace(/@(\d+)@/g, (mark, number) => (skipped.has(Number(number)) ? "#" : mark))
    .replace(/# && | && #/g, "")
    .replace(/^if \(#\) |(?<= = )# \? (.*) : [^;]*/, "$1")
    .replaceAll("#", "true")
    .replace(/@(\d+)@/g, (_, number) =>
      made.isRepeat(checks[number]) ? `(${checks[number].test})` : checks[number].report,
    );
}

const ROLLED = "#pragma unroll 1";

/**
 * A copy that seldom runs. Unrolled, it would take the compiler's time, and registers from the other copy. But an array
 * stays in registers only in an unrolled loop.
 */
export function rolled(lines: readonly Rendered[]): readonly Rendered[] {
  if (lines.some(({ text }) => /\b(local|table)_\d*\[/.test(text))) return lines;
  return lines.flatMap((line) =>
    line.text === ROLLED
      ? []
      : line.text.startsWith("while (")
        ? [{ text: ROLLED, depth: line.depth }, line]
        : [line],
  );
}

export function render(lines: readonly Line[], checks: readonly Check[]): Rendered[] {
  const out: Rendered[] = [];
  const made = new Made();
  const visit = (...args: Parameters<typeof write>): void => made.inBlock(() => write(...args));
  const write = (
    all: readonly Line[],
    depth: number,
    skipped: ReadonlySet<number>,
    isCold: boolean,
  ): void => {
    const put = (text: string, { location, spare }: Partial<Statement> = {}): void =>
      void out.push({ text, depth, location, spare });
    for (const line of isCold ? all : withRuns(all, checks, skipped)) {
      if ("copied" in line && line.tests.length === 0) visit(line.copied, depth, skipped, isCold);
      else if ("copied" in line) {
        put(`if (${line.tests.join(" && ")}) {`);
        const first = out.length;
        visit(line.copied, depth + 1, new Set([...skipped, ...line.checks]), isCold);
        relabel(out, first);
        put("} else {");
        const second = out.length;
        visit(line.copied, depth + 1, skipped, true);
        for (const each of rolled(out.splice(second))) out.push(each);
        put("}");
      } else if ("body" in line) {
        if (isCold && line.isShortcut) continue;
        put(`${line.text} {`.trim(), line);
        visit(line.body, depth + 1, skipped, isCold);
        if (line.otherwise?.length) put("} else {");
        visit(line.otherwise ?? [], depth + 1, skipped, isCold);
        put("}");
      } else if (line.exit !== undefined && line.text.includes("@")) {
        const own = checksIn(line.text);
        for (const { test, report } of own.filter((each) => !skipped.has(each)).map((each) => checks[each]))
          put(`if (!(${test})) { ${report}; ${line.exit} }`, { location: line.location });
        put(withChecks(line.text, checks, new Set(own), made), line);
      } else if (checks.length > 0 || !line.text.startsWith(STOP))
        put(withChecks(line.text, checks, skipped, made), line);
    }
  };
  visit(lines, 1, new Set(), false);
  return withoutSpares(out);
}

function withoutSpares(lines: readonly Rendered[]): Rendered[] {
  const used = new Set<string>();
  const kept = lines.toReversed().filter(({ text, spare }) => {
    if (spare !== undefined && !used.has(spare)) return false;
    for (const word of text.match(/\w+/g) ?? []) used.add(word);
    return true;
  });
  return kept.reverse();
}

/** Gives a copy's labels names of their own. */
export function relabel(out: Rendered[], first: number): void {
  const labels = new Set(out.slice(first).flatMap(({ text }) => /^(\w+):;$/.exec(text)?.[1] ?? []));
  const renamed = (name: string): string => (labels.has(name) ? `${name}fast${first}` : name);
  for (let at = first; at < out.length; at++) {
    const text = out[at].text.replace(/\b\w+(?=:?;$)/, renamed);
    out[at] = { ...out[at], text };
  }
}
