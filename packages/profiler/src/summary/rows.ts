import type { WorkEvent, WorkRow } from "../types.ts";
import { Tally } from "./tally.ts";

interface Totals {
  count: number;
  time: number;
  byteLength: number;
  /** The time of the work whose bytes are known. */
  timeOfBytes: number;
}

interface Group extends Pick<WorkRow, "kind" | "name" | "via"> {
  readonly lines: Tally<Totals & { readonly line: string }>;
  readonly unread: Totals;
}

const NOTHING: Totals = { count: 0, time: 0, byteLength: 0, timeOfBytes: 0 };

function sum(a: Totals, b: Totals): Totals {
  return {
    count: a.count + b.count,
    time: a.time + b.time,
    byteLength: a.byteLength + b.byteLength,
    timeOfBytes: a.timeOfBytes + b.timeOfBytes,
  };
}

function rowOf({ kind, name, via, unread }: Group, lines: string[], totals: Totals): Omit<WorkRow, "share"> {
  const { count, time, byteLength, timeOfBytes } = totals;
  return {
    kind,
    name,
    via,
    lines: lines.filter((line) => line !== ""),
    sampled: unread.count > 0,
    count,
    time,
    byteLength: byteLength > 0 ? byteLength : undefined,
    bandwidth: byteLength > 0 && timeOfBytes > 0 ? (1000 * byteLength) / timeOfBytes : undefined,
  };
}

/** Totals can be split by line only if every line was read. */
function rowsOf(group: Group): Omit<WorkRow, "share">[] {
  const lines = group.lines.list().sort((a, b) => b.time - a.time);
  if (group.unread.count === 0) return lines.map((each) => rowOf(group, [each.line], each));
  const all = lines.map(({ line }) => line);
  return [rowOf(group, all, lines.reduce(sum, group.unread))];
}

/** The table's rows. */
export class Rows {
  readonly #byName = new Tally((name) => ({
    name,
    vias: new Tally((via) => ({ via, groups: [] as Group[] })),
  }));

  add({ kind, name, via, duration, byteLength }: WorkEvent, line: string | undefined): void {
    const named = this.#byName.of(name);
    const { groups, via: shown } = named.vias.of(via ?? "");
    let group = groups.find((each) => each.kind === kind);
    if (group === undefined) {
      const lines = new Tally((each) => ({ line: each, ...NOTHING }));
      group = { kind, name: named.name, via: shown || undefined, lines, unread: { ...NOTHING } };
      groups.push(group);
    }
    const totals = line === undefined ? group.unread : group.lines.of(line);
    totals.count++;
    totals.time += duration;
    if (byteLength === undefined) return;
    totals.byteLength += byteLength;
    totals.timeOfBytes += duration;
  }

  list(): WorkRow[] {
    const rows = this.#byName
      .list()
      .flatMap(({ vias }) => vias.list().flatMap(({ groups }) => groups.flatMap(rowsOf)));
    const total = rows.reduce((time, row) => time + row.time, 0);
    return rows.map((row) => ({ ...row, share: row.time / total || 0 })).sort((a, b) => b.time - a.time);
  }
}
