import type { EventHandle, StreamHandle } from "../backend/port.ts";
import { isCapturing, whileCapturing } from "./capturing.ts";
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
  /** Has each launch note that all of `to` holds what `from` does, or without one, something sound. */
  replace(to: Resource, from: Resource | undefined): void;
  /** Hears that a kernel has a priority of its own. */
  prioritize(): void;
  afterEachLaunch(effect: () => void): void;
  follow(timeline: Timeline, other: Timeline): void;
  record(timeline: Timeline, event: GraphEvent): void;
  wait(timeline: Timeline, event: GraphEvent): void;
  /** The driver's stream that is capturing, for another library's work. */
  lend(timeline: Timeline): StreamHandle;
}

let current: Recorder | undefined;

/** Gives `recorder` all the work that `action` asks for. */
export function recordWith<T>(recorder: Recorder, action: () => T): T {
  current = recorder;
  try {
    return whileCapturing(action);
  } finally {
    current = undefined;
  }
}

/** What takes the work that is asked for now, in place of its stream. */
export function activeRecorder(): Recorder | undefined {
  return isCapturing() ? current : undefined;
}
