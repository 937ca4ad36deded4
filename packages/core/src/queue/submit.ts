import type { StreamHandle } from "../backend/port.ts";
import { isCapturing, refuseInCapture } from "./capturing.ts";
import type { Doubt } from "./doubt.ts";
import { passOn, replaceDoubt } from "./failures.ts";
import { activeRecorder } from "./recorder.ts";
import type { Resource } from "./resource.ts";
import { hasDoubts } from "./status-pages.ts";
import type { Timeline } from "./timeline.ts";
import { conflictWith, noteUse, settledUse, touch } from "./uses.ts";

export const NOTHING: readonly Resource[] = [];

/**
 * Puts work on a stream, after all earlier work that it conflicts with, and returns its position.
 * `enqueue` runs with the context current, and must run none of the user's code, unless it ends with
 * `noteAfterForeignWork`. The counts let a hot path reuse its arrays. `own` is for work that has a status.
 */
export function submit(
  timeline: Timeline,
  reads: readonly Resource[],
  writes: readonly Resource[],
  enqueue: (stream: StreamHandle) => void,
  readCount = reads.length,
  writeCount = writes.length,
  own?: Doubt,
): number {
  const { context } = timeline;
  if (timeline.closed) throw new TypeError("The stream is closed.");
  const recorder = activeRecorder();
  if (recorder !== undefined) {
    recorder.submit(timeline, reads.slice(0, readCount), writes.slice(0, writeCount), enqueue);
    return timeline.submitted;
  }
  const pushed = context.enter();
  try {
    for (let i = 0; i < readCount; i++) order(timeline, reads[i], false);
    for (let i = 0; i < writeCount; i++) order(timeline, writes[i], true);
    if (hasDoubts()) passOn(timeline, reads, writes, readCount, writeCount, own);
    // Noted first, because work that takes several calls may fail when some of it is already queued.
    const position = ++timeline.submitted;
    for (let i = 0; i < readCount; i++) noteUse(reads[i].uses, timeline, position, false);
    for (let i = 0; i < writeCount; i++) noteUse(writes[i].uses, timeline, position, true);
    enqueue(timeline.handle);
    return position;
  } catch (error) {
    throw context.explain(error);
  } finally {
    context.leave(pushed);
  }
}

/** What work reads and writes, in lists that are reused and so may be longer than their counts. */
export interface Used {
  readonly reads: readonly Resource[];
  readonly writes: readonly Resource[];
  readonly readCount: number;
  readonly writeCount: number;
}

/**
 * Takes the next position for work that needs none of what `submit` asks of the driver, so that the caller can
 * queue it directly, and then `passOn` its doubts. `false` means that more is needed. Some resources may then
 * have been noted, which only makes later work wait for a position that holds nothing.
 */
export function takePositionAtOnce(
  timeline: Timeline,
  { reads, writes, readCount, writeCount }: Used,
  hooksHaveRun: boolean,
): boolean {
  if (timeline.context.fault !== undefined || isCapturing()) return false;
  const position = ++timeline.submitted;
  for (let i = 0; i < readCount + writeCount; i++) {
    const writing = i >= readCount;
    const resource = writing ? writes[i - readCount] : reads[i];
    if ((resource.hooks !== undefined && !hooksHaveRun) || !useAtOnce(resource, timeline, position, writing))
      return false;
  }
  return true;
}

/** Notes a use at a position that has just been taken, unless it must wait for something or be refused. */
export function useAtOnce(
  resource: Resource,
  timeline: Timeline,
  position: number,
  writing: boolean,
): boolean {
  if (resource.closed || resource.busy !== undefined || resource.hostReaders?.size) return false;
  const use = settledUse(resource.uses, timeline, writing);
  if (use === undefined) return false;
  touch(use, position, writing);
  return true;
}

/** Takes a place in the order for something that the host does, and returns its position. */
export function reserve(timeline: Timeline, reads = NOTHING, writes = NOTHING): number {
  refuseInCapture();
  if (reads !== NOTHING || writes !== NOTHING || timeline.closed)
    return submit(timeline, reads, writes, doNothing);
  return ++timeline.submitted;
}

/** Makes later work on `timeline` wait for all that is in `other` now. */
export function join(timeline: Timeline, other: Timeline): void {
  const recorder = activeRecorder();
  if (recorder !== undefined) {
    recorder.follow(timeline, other);
    return;
  }
  const position = reserve(other);
  submit(timeline, NOTHING, NOTHING, () => timeline.follow(other, position));
}

/** The driver's stream for work that core will not hear of. */
export function lendHandle(timeline: Timeline): StreamHandle {
  return activeRecorder()?.lend(timeline) ?? timeline.handle;
}

/** Notes that a borrower of the timeline has put work on it that may write the resource, and will add no more. */
export function endBorrowing(timeline: Timeline, resource: Resource): void {
  timeline.borrowers--;
  // A closed timeline's last position stands for its borrowers' work.
  noteUse(resource.uses, timeline, timeline.closed ? timeline.submitted : ++timeline.submitted, true, false);
}

/** Gives work that ran the user's code a position after all that the code itself submitted. */
export function noteAfterForeignWork(
  timeline: Timeline,
  reads: readonly Resource[],
  writes: readonly Resource[],
): void {
  if (isCapturing()) return;
  if (hasDoubts()) passOn(timeline, reads, writes, reads.length, writes.length);
  const position = ++timeline.submitted;
  for (const { uses } of reads) noteUse(uses, timeline, position, false);
  for (const { uses } of writes) noteUse(uses, timeline, position, true, false);
}

/** Notes that earlier failures no longer concern `to`: it holds what `from` does, or something sound. */
export function noteReplaced(to: Resource, from?: Resource): void {
  const recorder = activeRecorder();
  if (recorder === undefined) replaceDoubt(to, from);
  else recorder.replace(to, from);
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
  for (const use of uses) timeline.follow(use.timeline, conflictWith(use, writing));
}
