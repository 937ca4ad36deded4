// The work that the user asked for, as against core's own housekeeping: it is timed, and it is published.

import type { StreamHandle } from "../backend/port.ts";
import { Channel } from "../platform/channel.ts";
import { isCapturing } from "./capturing.ts";
import { type Device, deviceOf } from "./device-of.ts";
import type { Doubt } from "./doubt.ts";
import type { Resource } from "./resource.ts";
import { hasDoubts } from "./status-pages.ts";
import { submit } from "./submit.ts";
import type { Timeline } from "./timeline.ts";
import { timers } from "./timers.ts";

/** A message of the diagnostics channel `cuda-node:submit`, published within the call that asked for the work. */
export interface Submission {
  /** Which kind of work it is. */
  readonly kind: "kernel" | "copy" | "fill" | "graph" | "enqueue";
  /** The kernel's name, or the one given to `enqueue`. Others are named for their kind, or `"prefetch"`. */
  readonly name: string;
  /** The size of a copy or a fill. */
  readonly byteLength?: number;
  /** The device of its stream. */
  readonly device: Device;
  /** The driver's `CUstream`. */
  readonly stream: StreamHandle;
  /** Whether it went into a graph, and so does not run yet. */
  readonly captured: boolean;
  /** When core began to queue it, by `performance.now()`. */
  readonly startedAt: number;
}

export type Label = Pick<Submission, "kind" | "name" | "byteLength">;

const submissions = new Channel<Submission>("cuda-node:submit");

export function labelOf(kind: "copy" | "fill", byteLength: number): Label {
  return { kind, name: kind, byteLength };
}

/** Whether work must be timed, published or have its doubts passed on. */
export function isWorkWatched(): boolean {
  return hasDoubts() || timers.length > 0 || submissions.isHeard;
}

/** Like `submit`. */
export function submitWork(
  label: Label,
  timeline: Timeline,
  reads: readonly Resource[],
  writes: readonly Resource[],
  enqueue: (stream: StreamHandle) => void,
  readCount = reads.length,
  writeCount = writes.length,
  own?: Doubt,
): number {
  if (timers.length > 0 && !isCapturing()) {
    for (const timer of timers) timer.admit(timeline, reads.slice(0, readCount), writes.slice(0, writeCount));
  }
  const startedAt = timeIfHeard();
  const position = submit(timeline, reads, writes, enqueue, readCount, writeCount, own);
  announce(label, timeline, startedAt);
  return position;
}

export function timeIfHeard(): number {
  return submissions.isHeard ? performance.now() : 0;
}

/** Publishes work that did not go through `submitWork`. */
export function announce({ kind, name, byteLength }: Label, timeline: Timeline, startedAt: number): void {
  if (!submissions.isHeard) return;
  const device = deviceOf(timeline.context);
  const stream = timeline.handle;
  submissions.publish({ kind, name, byteLength, device, stream, captured: isCapturing(), startedAt });
}
