import type { DeviceRow, Findings, WorkRow } from "../types.ts";
import { bandwidthText, bytesText, countText, shareText, timeText } from "../units.ts";

const MOST_ROWS = 20;
const LONGEST_NAME = 60;

/** A name must not move the cursor or colour the terminal. */
function plain(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

function shortened(name: string): string {
  const letters = [...name];
  return letters.length > LONGEST_NAME ? `${letters.slice(0, LONGEST_NAME - 1).join("")}…` : name;
}

/** The first `numeric` columns are aligned on the right. */
function grid(header: readonly string[], numeric: number, rows: readonly string[][]): string[] {
  if (rows.length === 0) return [];
  const shown = [header, ...rows.slice(0, MOST_ROWS)];
  const widths = header.map((_, column) => Math.max(...shown.map((cells) => cells[column].length)));
  const lines = shown.map((cells) =>
    cells
      .map((cell, column) => (column < numeric ? cell.padStart(widths[column]) : cell.padEnd(widths[column])))
      .join("  ")
      .trimEnd(),
  );
  return rows.length > MOST_ROWS ? [...lines, `and ${countText(rows.length - MOST_ROWS)} more`] : lines;
}

function deviceLines({ index, name, busy, idle, peakMemory }: DeviceRow): string[] {
  const idleShare = shareText(idle / (busy + idle) || 0);
  return [
    `Device ${index} (${name}) held at most ${bytesText(peakMemory)}.`,
    `From its first work to its last, it was busy for ${timeText(busy)} and idle for ${timeText(idle)} (${idleShare}).`,
  ];
}

function workCells({ name, via, lines, sampled, count, time, share, bandwidth }: WorkRow): string[] {
  const others = lines.length > 1 ? ` and ${lines.length - 1} more` : "";
  return [
    timeText(time),
    shareText(share),
    countText(count),
    timeText(time / count),
    bandwidth === undefined ? "" : bandwidthText(bandwidth),
    shortened(via === undefined ? name : `${via}: ${name}`),
    lines.length === 0 ? "" : `${lines[0]}${others}${sampled ? " *" : ""}`,
  ];
}

function notes({ devices, work, dropped }: Findings): string[] {
  return [
    work.slice(0, MOST_ROWS).some(({ sampled, lines }) => sampled && lines.length > 0) &&
      "* Lines were sampled here, to keep a fast loop fast. The everyLine option (--every-line) reads them all.",
    devices.some(({ emulated }) => emulated) && "These times are the emulator's, and say nothing of a GPU's.",
    dropped.events > 0 &&
      `The timeline was full, and lacks ${countText(dropped.events)} later events. The totals include them.`,
    dropped.work > 0 &&
      `The totals lack ${countText(dropped.work)} of the kernels, copies and fills, which had not ended or whose records were lost.`,
  ].filter((note) => note !== false);
}

export function tableOf(findings: Findings): string {
  const { duration, devices, work, ranges, compiles, culprits } = findings;
  const sections = [
    [
      `The profile lasted ${timeText(duration)}.${work.length === 0 ? " No work ran on a GPU." : ""}`,
      ...devices.flatMap(deviceLines),
    ],
    grid(["time", "share", "count", "each", "bandwidth", "work", "line"], 5, work.map(workCells)),
    grid(
      ["time", "on GPU", "count", "range"],
      3,
      ranges.map(({ name, count, time, gpuTime }) => [
        timeText(time),
        timeText(gpuTime),
        countText(count),
        shortened(name),
      ]),
    ),
    grid(
      ["time", "count", "cached", "compile", "line"],
      3,
      compiles.map(({ name, line = "", count, cached, time }) => [
        timeText(time),
        countText(count),
        countText(cached),
        shortened(name),
        line,
      ]),
    ),
    ...culprits.map(({ message }) => message.split(/(?<=\.) /)),
    notes(findings),
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(plain).join("\n"))
    .join("\n\n");
}
