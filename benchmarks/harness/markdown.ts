// Tables of figures, as the benchmarks print them and the manual shows them.

/** The lines of each table, by the name in a page's marker. */
export type Tables = Record<string, readonly string[]>;

const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;

/** The first `labels` columns are text, and the rest are figures. */
export function table(
  headings: readonly string[],
  rows: readonly (readonly string[])[],
  labels = 1,
): string[] {
  const rule = `${"|---".repeat(labels)}${"|--:".repeat(headings.length - labels)}|`;
  return [line(headings), rule, ...rows.map(line)];
}

/** Prints the tables that have rows. */
export function printTables(tables: Tables): void {
  for (const lines of Object.values(tables)) if (lines.length > 2) console.log(`${lines.join("\n")}\n`);
}

/** Three significant digits, or all of a larger whole number. A figure that was not measured is empty. */
export function digits(value: number): string {
  if (!Number.isFinite(value)) return "";
  return value >= 99.95 ? Math.round(value).toLocaleString("en") : value.toPrecision(3);
}

export function geometricMean(values: readonly number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}
