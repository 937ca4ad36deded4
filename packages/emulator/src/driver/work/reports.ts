// Tells a profiler of each kernel, copy and fill, as CUPTI would on a GPU.
import { channel } from "node:diagnostics_channel";
import type { Context } from "../context.ts";
import type { Task } from "../graph/graph.ts";
import type { Memory } from "../memory/allocation.ts";
import type { Rows } from "../memory/transfer.ts";
import type { Slice } from "./scheduler.ts";

/** A message of the diagnostics channel `cuda-node:emulate`, published when work is queued. */
interface Report {
  readonly kind: "kernel" | "copy" | "fill";
  /** A kernel's symbol. */
  readonly name?: string;
  readonly grid?: readonly number[];
  readonly block?: readonly number[];
  readonly byteLength?: number;
  readonly fromHost?: boolean;
  readonly toHost?: boolean;
  readonly device: number;
  /** A subscriber sets this. Work takes turns with other work, so `duration` is the sum of its turns. */
  onEnd?: (start: number, duration: number) => void;
}

const reports = channel("cuda-node:emulate");

export type Job = Extract<Task, { kind: "KERNEL" | "MEMCPY" | "MEMSET" }>;

export function reported(memory: Memory, context: Context, job: Job, slice: Slice): Slice {
  return reports.hasSubscribers ? timed(describe(memory, context.device.ordinal, job), slice) : slice;
}

/** Makes a copy that does not go through a stream. */
export function copyReported(device: number, toHost: boolean, byteLength: number, copy: () => void): void {
  timed({ kind: "copy", device, byteLength, fromHost: !toHost, toHost }, () => {
    copy();
    return true;
  })(0);
}

function timed(report: Report, slice: Slice): Slice {
  reports.publish(report);
  let start: number | undefined;
  let duration = 0;
  return (work) => {
    const before = performance.now();
    start ??= before;
    const hasEnded = slice(work);
    duration += performance.now() - before;
    if (hasEnded) report.onEnd?.(start, duration);
    return hasEnded;
  };
}

function describe(memory: Memory, device: number, job: Job): Report {
  if (job.kind === "KERNEL") {
    const { entry, grid, block } = job.call;
    return { kind: "kernel", device, name: entry.kernel.name, grid, block };
  }
  const [width, height, depth] = job.kind === "MEMSET" ? job.fill.extent : job.copy.extent;
  const byteLength = width * height * depth;
  if (job.kind === "MEMSET") return { kind: "fill", device, byteLength };
  const isHost = ({ start }: Rows): boolean =>
    typeof start !== "bigint" || memory.space.find(start)?.kind === "pinned";
  return { kind: "copy", device, byteLength, fromHost: isHost(job.copy.from), toHost: isHost(job.copy.to) };
}
