import type { Contender } from "../harness/case.ts";
import { digits, formatFigure } from "../harness/report.ts";
import { type Row, TABLES, type Table } from "./layout.ts";
import type { Run } from "./run.ts";

/** It stops at any other comment, so that a lost end marker cannot swallow the prose after it. */
const MARKED_TABLE = /<!-- table: (\S+) -->(\r?\n)(?:(?!<!--).)*(<!-- end -->)?/gs;

/** Replaces what stands between each `<!-- table: name -->` of a page and its `<!-- end -->`. */
export function rewriteTables(page: string, run: Run): string {
  return page.replace(MARKED_TABLE, (_, name: string, newline: string, end: string | undefined) => {
    if (!end) throw new Error(`The table ${name} has no <!-- end -->.`);
    if (name !== "missed" && !TABLES[name]) throw new Error(`There is no table named ${name}.`);
    const lines = name === "missed" ? missedTargets(run) : figures(TABLES[name], run);
    return [`<!-- table: ${name} -->`, ...lines, end].join(newline);
  });
}

function line(cells: readonly string[]): string {
  return `| ${cells.join(" | ")} |`;
}

function figures({ heading, columns, rows }: Table, run: Run): string[] {
  const cells = Object.entries(columns).map(([title, contenders]) => {
    const column = rows.map((row) => cell(row, contenders, run));
    if (!column.some(Boolean)) throw new Error(`The run lacks ${title}.`);
    return column;
  });
  return [
    line([heading, ...Object.keys(columns)]),
    `|---${"|--:".repeat(cells.length)}|`,
    ...rows.map(([label], row) => line([label, ...cells.map((column) => column[row])])),
  ];
}

function cell([, name, unit]: Row, contenders: readonly Contender[], run: Run): string {
  const { measurements, bytes } = run.result(name);
  const seconds = contenders.map((contender) => measurements[contender]).find(Boolean)?.median;
  if (seconds === undefined) return "";
  return unit === "per second" ? `${digits(1 / seconds)}/s` : formatFigure(seconds, bytes);
}

function missedTargets(run: Run): string[] {
  const missed = run.verdicts.filter(({ outcome }) => outcome === "missed");
  return [
    line(["Case", "Figure", "Target, at most", "Measured"]),
    "|---|---|--:|--:|",
    ...missed.map(({ name, text, limit, figure }) =>
      line([`\`${name}\``, text, digits(limit), digits(figure)]),
    ),
  ];
}
