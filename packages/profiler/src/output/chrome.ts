// The Trace Event Format, which Perfetto and Chrome's tools read.
import type { Findings, HostCall, Span, WorkEvent } from "../types.ts";

/** How a saved trace starts. */
export const OPENING = '{"producer":"cuda-node",';

const HOST = 1;
const CHUNK_LENGTH = 1 << 20;
/** Beyond this many overlapping spans, a track has no more lines to offer. */
const MOST_LANES = 256;

/** Times are whole nanoseconds, so that rounding cannot make a span stick out of the one around it. */
interface Slice {
  readonly name: string;
  readonly category: string;
  readonly start: number;
  readonly end: number;
  readonly args: object | undefined;
  readonly pid: number;
  tid: number;
}

interface Track {
  readonly pid: number;
  readonly name: string;
  readonly slices: Slice[];
}

function argumentsOf({ via, line, range, byteLength, grid, block, duration }: WorkEvent): object {
  const speed = byteLength && duration > 0 ? Number((byteLength / duration / 1e6).toPrecision(4)) : undefined;
  return {
    line,
    via,
    range,
    bytes: byteLength,
    "GB/s": speed,
    grid: grid?.join("×"),
    block: block?.join("×"),
  };
}

/** Viewers need a line's slices to nest, so those that would not are moved to further lines. Returns how many there are. */
function assignLanes({ pid, slices }: Track, firstTid: number): number {
  const lanes: number[][] = [];
  for (const slice of slices.sort((a, b) => a.start - b.start || b.end - a.end)) {
    let index = lanes.findIndex((ends) => {
      while (ends.length > 0 && ends[ends.length - 1] <= slice.start) ends.pop();
      return ends.length === 0 || (pid === HOST && slice.end <= ends[ends.length - 1]);
    });
    if (index < 0) index = lanes.length < MOST_LANES ? lanes.push([]) - 1 : MOST_LANES - 1;
    lanes[index].push(slice.end);
    slice.tid = firstTid + index;
  }
  return lanes.length;
}

function layOut({ events }: Findings): { tracks: Track[]; arrows: [from: Slice, to: Slice][] } {
  const tracks = new Map<string, Track>();
  const add = (
    pid: number,
    line: string,
    category: string,
    name: string,
    span: Span,
    args?: object,
  ): Slice => {
    const key = `${pid} ${line}`;
    const track = tracks.get(key) ?? { pid, name: line, slices: [] };
    tracks.set(key, track);
    const start = Math.max(0, Math.round(span.start * 1e6));
    const end = Math.max(start + 1, Math.round((span.start + span.duration) * 1e6));
    const slice = { name, category, start, end, args, pid, tid: 0 };
    track.slices.push(slice);
    return slice;
  };
  const calls = new Map<number, Slice>();
  const sliceOf = (call: HostCall, line: string | undefined): Slice => {
    const thread = call.thread === 0 ? "JavaScript" : `thread ${call.thread}`;
    const slice = calls.get(call.start) ?? add(HOST, thread, "call", call.name, call, { line });
    calls.set(call.start, slice);
    return slice;
  };
  const arrows: [Slice, Slice][] = [];
  for (const event of events) {
    if (event.kind === "memory") continue;
    if ("device" in event) {
      const { device, stream, kind, name, call, line } = event;
      const slice = add(pidOf(device), `stream ${stream}`, kind, name, event, argumentsOf(event));
      if (call !== undefined) arrows.push([sliceOf(call, line), slice]);
    } else {
      const { kind, name, line } = event;
      add(HOST, kind === "compile" ? "compiles" : "JavaScript", kind, name, event, { line });
    }
  }
  return { tracks: [...tracks.values()], arrows };
}

function pidOf(device: number): number {
  return HOST + 1 + device;
}

function* eventsOf(findings: Findings): Generator<object> {
  yield { ph: "M", name: "process_name", pid: HOST, args: { name: "Host" } };
  for (const { index, name } of findings.devices)
    yield { ph: "M", name: "process_name", pid: pidOf(index), args: { name: `Device ${index} (${name})` } };
  const { tracks, arrows } = layOut(findings);
  // Perfetto takes a thread whose number is its process's for the main one.
  let nextTid = 1000;
  for (const track of tracks) {
    const lanes = assignLanes(track, nextTid);
    for (let lane = 0; lane < lanes; lane++)
      yield { ph: "M", name: "thread_name", pid: track.pid, tid: nextTid++, args: { name: track.name } };
    for (const { name, category, start, end, args, pid, tid } of track.slices)
      yield { ph: "X", name, cat: category, pid, tid, ts: start / 1000, dur: (end - start) / 1000, args };
  }
  for (const [id, [from, to]] of arrows.entries()) {
    // The GPU's clock is matched to the host's only to some microseconds, and an arrow cannot point back in time.
    const arrival = Math.max(to.start, from.start + 1);
    if (arrival >= to.end) continue;
    const arrow = { name: "launch", cat: "launch", id };
    yield { ph: "s", ...arrow, pid: from.pid, tid: from.tid, ts: from.start / 1000 };
    yield { ph: "f", bp: "e", ...arrow, pid: to.pid, tid: to.tid, ts: arrival / 1000 };
  }
  for (const event of findings.events) {
    if (event.kind !== "memory") continue;
    const ts = Math.round(event.start * 1e6) / 1000;
    yield { ph: "C", name: "memory", pid: pidOf(event.device), ts, args: { bytes: event.byteLength } };
  }
}

/** The file's text, in pieces, since the whole may be longer than a string can be. */
export function* chromeTrace(findings: Findings): Generator<string> {
  let text = `${OPENING}"displayTimeUnit":"ns","otherData":${JSON.stringify({ dropped: findings.dropped })},"traceEvents":[`;
  let separator = "\n";
  for (const event of eventsOf(findings)) {
    // Perfetto misses the end of a string whose last character is an escaped backslash.
    text += separator + JSON.stringify(event).replaceAll("\\\\", "\\u005c");
    separator = ",\n";
    if (text.length < CHUNK_LENGTH) continue;
    yield text;
    text = "";
  }
  yield `${text}\n]}\n`;
}
