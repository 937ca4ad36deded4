import { reserve } from "../../queue/submit.ts";
import type { Timeline } from "../../queue/timeline.ts";
import { isTurnOver, nextSlice } from "../../queue/turns.ts";
import { waitFor, waitForSync } from "../../queue/wait.ts";
import { type Extent, offsetBy, type Place } from "../allocation/extent.ts";
import { copyBytes } from "./copy.ts";
import { copyNow, untilCopyEngineIsFree } from "./copy-now.ts";
import { type HostRange, Slicer } from "./host-range.ts";
import { type PendingRead, PendingReads } from "./pending-reads.ts";
import { stagingOf } from "./staging.ts";

/** A copy this small is over before a turn of the event loop would matter. */
const UNSLICED = 1 << 20;

/**
 * A copy of a buffer, as it is at one point of a stream, into an ordinary array. A small one sits in the stream.
 * A large one is made from the host in slices, so it is one of the buffer's `PendingReads`.
 */
export class Download implements PendingRead {
  /** It holds the resource. */
  source: Place;
  timeline: Timeline;
  position: number;
  failure: unknown = undefined;
  readonly #into: HostRange;
  readonly #others: PendingReads | undefined;
  #copied = 0;

  /** `into` is called once the copy is under way, so that making a new array overlaps it. */
  constructor(timeline: Timeline, extent: Extent, into: () => HostRange) {
    this.timeline = timeline;
    const staged = extent.kind === "pinned" ? undefined : stagingOf(timeline.context).take(extent.byteLength);
    this.source = staged ?? extent;
    if (staged === undefined) {
      this.#into = into();
      this.position = reserve(timeline, [extent.resource]);
      extent.resource.hold();
      this.#others = PendingReads.of(extent.resource);
      this.#others.add(this);
      return;
    }
    try {
      this.position = copyBytes(timeline, staged, extent, extent.byteLength);
      this.#into = into();
    } catch (error) {
      this.#release();
      throw error;
    }
  }

  get remaining(): number {
    return this.#into.byteLength - this.#copied;
  }

  get isQuick(): boolean {
    return this.remaining <= UNSLICED && this.timeline.completed >= this.position && !this.#into.canShrink;
  }

  async finish(signal: AbortSignal | undefined): Promise<void> {
    let slicer: Slicer | undefined;
    try {
      while (this.remaining > 0) {
        const waiting = waitFor(this.timeline, this.position, signal);
        if (waiting !== undefined) await waiting;
        if (this.remaining > UNSLICED || (waiting !== undefined && isTurnOver())) await nextSlice();
        const queued = untilCopyEngineIsFree("toHost", this.source, signal);
        if (queued !== undefined) await queued;
        signal?.throwIfAborted();
        if (this.failure !== undefined) throw this.failure;
        // The rest may have been set aside during the wait, by a copy that has yet to run.
        if (this.timeline.completed < this.position) continue;
        if (this.remaining <= UNSLICED || this.#into.canShrink) this.#copy(this.remaining);
        else {
          slicer ??= new Slicer();
          slicer.next(this.remaining, (bytes) => this.#copy(bytes));
        }
      }
    } finally {
      this.#release();
    }
  }

  finishSync(): void {
    try {
      this.copyRest();
    } finally {
      this.#release();
    }
  }

  copyRest(): void {
    waitForSync(this.timeline, this.position);
    this.#copy(this.remaining);
  }

  #copy(byteLength: number): void {
    if (byteLength === 0) return;
    const { resource, kind, address } = this.source;
    copyNow("toHost", this.source, address, this.#into.view(this.#copied, byteLength));
    this.#copied += byteLength;
    if (this.remaining > 0) this.source = { resource, kind, address: offsetBy(address, byteLength) };
  }

  #release(): void {
    this.#others?.delete(this);
    this.source.resource.drop();
  }
}
