import { type Check, type Line, type Rendered, STOP, type Statement } from "./lines.ts";
import { withRuns } from "./runs.ts";

/** The text without the checks that this copy does not need, and with the others written out. */
function withChecks(text: string, checks: readonly Check[], skipped: ReadonlySet<number>): string {
  if (!text.includes("@")) return text;
  return text
    .replace(/@(\d+)@/g, (mark, number) => (skipped.has(Number(number)) ? "#" : mark))
    .replace(/# && | && #/g, "")
    .replace(/^if \(#\) |(?<= = )# \? (.*) : [^;]*/, "$1")
    .replaceAll("#", "true")
    .replace(/@(\d+)@/g, (_, number) => checks[number].report);
}

export function render(lines: readonly Line[], checks: readonly Check[]): Rendered[] {
  const out: Rendered[] = [];
  const visit = (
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
        // Unrolled, this copy would take registers from the other. But an array stays in registers only in such a loop.
        if (
          "body" in line.copied[0] &&
          !out.slice(first).some(({ text }) => /\b(local|table)_\d*\[/.test(text))
        )
          put("#pragma unroll 1");
        visit(line.copied, depth + 1, skipped, true);
        put("}");
      } else if ("body" in line) {
        put(`${line.text} {`.trim(), line);
        visit(line.body, depth + 1, skipped, isCold);
        if (line.otherwise?.length) put("} else {");
        visit(line.otherwise ?? [], depth + 1, skipped, isCold);
        put("}");
      } else if (checks.length > 0 || !line.text.startsWith(STOP))
        put(withChecks(line.text, checks, skipped), line);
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
