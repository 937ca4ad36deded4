import type { Contender } from "../harness/case.ts";
import { digits, type Tables, table } from "../harness/markdown.ts";
import { formatFigure } from "../harness/report.ts";
import { type Row, TABLES, type Table } from "./layout.ts";
import type { Run } from "./run.ts";

/** The tables of docs/performance.md. */
export function coreTables(run: Run): Tables {
  const tables = Object.entries(TABLES).map(([name, layout]) => [name, figures(layout, run)]);
  return { ...Object.fromEntries(tables), missed: missedTargets(run) };
}

function figures({ heading, columns, rows }: Table, run: Run): string[] {
  const cells = Object.entries(columns).map(([title, contenders]) => {
    const column = rows.map((row) => cell(row, contenders, run));
    if (!column.some(Boolean)) throw new Error(`The run lacks ${title}.`);
    return column;
  });
  return table(
    [heading, ...Object.keys(columns)],
    rows.map(([label], row) => [label, ...cells.map((column) => column[row])]),
  );
}

function cell([, name, unit]: Row, contenders: readonly Contender[], run: Run): string {
  const { measurements, bytes } = run.result(name);
  const seconds = contenders.map((contender) => measurements[contender]).find(Boolean)?.median;
  if (seconds === undefined) return "";
  return unit === "per second" ? `${digits(1 / seconds)}/s` : formatFigure(seconds, bytes);
}

function missedTargets(run: Run): string[] {
  const missed = run.verdicts.filter(({ outcome }) => outcome === "missed");
  return table(
    ["Case", "Figure", "Target, at most", "Measured"],
    missed.map(({ name, text, limit, figure }) => [`\`${name}\``, text, digits(limit), digits(figure)]),
    2,
  );
}
