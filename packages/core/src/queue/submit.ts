import type { StreamHandle } from "../backend/port.ts";
import { capturing, refuseInCapture } from "./capturing.ts";
import type { Resource, Use } from "./resource.ts";
import type { Timeline } from "./timeline.ts";

export const NOTHING: readonly Resource[] = [];

/**
 * Puts work on a stream, after all earlier work that it conflicts with, and returns its position.
 * `enqueue` runs with the context current, and must run none of the user's code. The counts let a hot
 * path reuse its arrays.
 */
export function submit(
  timeline: Timeline,
  reads: readonly Resource[],
  writes: readonly Resource[],
  enqueue: (stream: StreamHandle) => void,
  readCount = reads.length,
  writeCount = writes.length,
): number {
  const { context } = timeline;
  if (timeline.closed) throw new TypeError("The stream is closed.");
  if (capturing.recorder !== undefined) {
    capturing.recorder.submit(timeline, reads.slice(0, readCount), writes.slice(0, writeCount), enqueue);
    return timeline.submitted;
  }
  const pushed = context.enter();
  try {
    for (let i = 0; i < readCount; i++) order(timeline, reads[i], false);
    for (let i = 0; i < writeCount; i++) order(timeline, writes[i], true);
    // Noted first, because work that takes several calls may fail when some of it is already queued.
    const position = ++timeline.submitted;
    for (let i = 0; i < readCount; i++) note(timeline, reads[i], position, false);
    for (let i = 0; i < writeCount; i++) note(timeline, writes[i], position, true);
    enqueue(timeline.handle);
    return position;
  } catch (error) {
    throw context.explain(error);
  } finally {
    context.leave(pushed);
  }
}

/** Takes a place in the order for something that the host does, and returns its position. */
export function reserve(timeline: Timeline, reads = NOTHING, writes = NOTHING): number {
  refuseInCapture();
  if (reads !== NOTHING || writes !== NOTHING || timeline.closed)
    return submit(timeline, reads, writes, doNothing);
  return ++timeline.submitted;
}

/** Notes that a borrower of the timeline has put work on it that may write the resource, and will add no more. */
export function endBorrowing(timeline: Timeline, resource: Resource): void {
  timeline.borrowers--;
  const use = useBy(timeline, resource, false);
  // A closed timeline's last position stands for its borrowers' work.
  use.touchedAt = timeline.closed ? timeline.submitted : ++timeline.submitted;
  use.wroteAt = use.touchedAt;
}

function doNothing(): void {}

function order(timeline: Timeline, resource: Resource, writing: boolean): void {
  if (resource.holds === 0) throw new TypeError("Something that this work uses has been closed.");
  if (resource.busy !== undefined) throw new TypeError(`A buffer that this work uses is ${resource.busy}.`);
  if (writing && resource.hostReaders !== undefined) {
    for (const reader of resource.hostReaders) reader.beforeWrite(timeline);
  }
  const { uses, origin } = resource;
  // The caller cannot order a manual stream after the memory's last owner, whom it does not know of.
  if (timeline.manual && origin !== undefined) timeline.follow(origin.timeline, origin.position);
  if (timeline.manual || (uses.length === 1 && uses[0].timeline === timeline)) return;
  for (const use of uses) timeline.follow(use.timeline, writing ? use.touchedAt : use.wroteAt);
}

function note(timeline: Timeline, resource: Resource, position: number, writing: boolean): void {
  const { uses } = resource;
  const use =
    uses.length === 1 && uses[0].timeline === timeline ? uses[0] : useBy(timeline, resource, writing);
  use.touchedAt = position;
  if (writing) use.wroteAt = position;
}

/** Finds or adds the timeline's entry, and forgets those that no longer matter. */
function useBy(timeline: Timeline, { uses }: Resource, writing: boolean): Use {
  // An ordered write comes after all the others, so whatever waits for it waits for them.
  const supersedes = writing && !timeline.manual;
  let own: Use | undefined;
  let kept = 0;
  for (const use of uses) {
    if (use.timeline === timeline) own = use;
    else if (!supersedes && use.touchedAt > use.timeline.completed) uses[kept++] = use;
  }
  own ??= { timeline, touchedAt: 0, wroteAt: 0 };
  uses[kept++] = own;
  if (uses.length > kept) uses.length = kept;
  return own;
}
