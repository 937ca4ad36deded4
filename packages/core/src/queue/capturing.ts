import type { EventHandle, StreamHandle } from "../backend/port.ts";
import type { Resource } from "./resource.ts";
import type { Timeline } from "./timeline.ts";

/** An event, as a graph sees it. */
export interface GraphEvent {
  readonly handle: EventHandle;
  readonly timing: boolean;
  readonly resource: Resource;
  recordOn(timeline: Timeline): void;
  /** Hears that the graph which was launched at `position` records it. */
  recordedWithin(timeline: Timeline, position: number): void;
}

/** Takes the work of every stream into a graph. The streams themselves never see it. */
export interface Recorder {
  submit(
    timeline: Timeline,
    reads: readonly Resource[],
    writes: readonly Resource[],
    enqueue: (stream: StreamHandle) => void,
  ): void;
  follow(timeline: Timeline, other: Timeline): void;
  record(timeline: Timeline, event: GraphEvent): void;
  wait(timeline: Timeline, event: GraphEvent): void;
  /** The driver's stream that is capturing, for another library's work. */
  lend(timeline: Timeline): StreamHandle;
}

/** This thread's capture. A capture is synchronous, so no other caller can meet it. */
export const capturing: {
  recorder: Recorder | undefined;
  /** The releases that wait for the capture to end. */
  releases: (() => void)[] | undefined;
} = { recorder: undefined, releases: undefined };

export function refuseInCapture(): void {
  if (capturing.recorder === undefined) return;
  throw new TypeError(
    "Waits and copies of ordinary arrays cannot be captured. Make them before the capture or after " +
      "the graph's launch, or copy through a pinned buffer.",
  );
}

/** Runs what must happen once and now, such as an allocation, and not at each launch of a graph. */
export function outsideCapture<T>(action: () => T): T {
  const { recorder } = capturing;
  if (recorder === undefined) return action();
  capturing.recorder = undefined;
  try {
    return action();
  } finally {
    capturing.recorder = recorder;
  }
}
