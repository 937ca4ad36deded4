import type { EventHandle } from "../backend/port.ts";
import { misuse } from "../checks/misuse.ts";
import { checkBoolean, checkOptions } from "../checks/options.ts";
import { refuseInCapture } from "../queue/capturing.ts";
import type { Context } from "../queue/context.ts";
import { checkDevice } from "../queue/device-checks.ts";
import { type Device, deviceOf } from "../queue/device-of.ts";
import { runHostCalls } from "../queue/host-calls.ts";
import { activeRecorder } from "../queue/recorder.ts";
import { Resource } from "../queue/resource.ts";
import { NOTHING, reserve, submit } from "../queue/submit.ts";
import type { Timeline } from "../queue/timeline.ts";
import { defaultTimelineOf } from "../queue/timeline.ts";
import { signalOf, type WaitOptions, waitFor, waitForSync } from "../queue/wait.ts";
import { Recordings } from "./recordings.ts";

/** Options of `gpu.createEvent`. */
export interface EventOptions {
  /** Lets `elapsedSince` use the event, which makes recording it a little slower. */
  readonly timing?: boolean;
  /** Makes `synchronizeSync` put the thread to sleep. That frees its core, and notices the end a little later. */
  readonly blockingSync?: boolean;
}

/**
 * A point in a stream's work. One that was never recorded counts as done.
 *
 * ```ts
 * using loaded = first.record();
 * second.wait(loaded);
 * ```
 */
export class Event {
  /** Whether `elapsedSince` can use it. */
  readonly timing: boolean;
  /** Whether `synchronizeSync` puts the thread to sleep. */
  readonly blockingSync: boolean;
  readonly #recordings: Recordings;
  readonly #resource: Resource;
  #timeline: Timeline;
  #position = 0;
  /** Whether a graph records it, so that it may be done before the work at its position is. */
  #withinGraph = false;

  /** @internal */
  constructor(context: Context, options?: EventOptions, handle?: EventHandle) {
    checkOptions("createEvent", options, ["timing", "blockingSync"]);
    this.timing = checkBoolean("createEvent: timing", options?.timing);
    this.blockingSync = checkBoolean("createEvent: blockingSync", options?.blockingSync);
    const { DISABLE_TIMING, BLOCKING_SYNC } = context.driver.CUevent_flags;
    const flags = (this.timing ? 0 : DISABLE_TIMING) | (this.blockingSync ? BLOCKING_SYNC : 0);
    const recordings = new Recordings(context, flags, handle);
    this.#recordings = recordings;
    this.#resource = new Resource(context, recordings.release.bind(recordings)).closeWith(this);
    this.#timeline = defaultTimelineOf(context);
  }

  /** The device that it belongs to. */
  get device(): Device {
    return deviceOf(this.#resource.context);
  }

  /** The driver's `CUevent`. */
  get handle(): EventHandle {
    return this.#open().publish(this.#timeline, this.#position);
  }

  /** Whether it has been closed. */
  get closed(): boolean {
    return this.#resource.closed;
  }

  /** Whether the work before the last recording has finished. */
  get done(): boolean {
    refuseInCapture();
    const { current } = this.#open();
    const { context } = this.#resource;
    const done = context.run(() => context.driver.eventQuery(current));
    if (done && !this.#withinGraph) this.#timeline.advance(this.#position);
    return done;
  }

  /** Resolves when the work before the last recording has finished. */
  async synchronize(options?: WaitOptions): Promise<void> {
    const signal = signalOf("synchronize", options);
    this.#mark();
    await waitFor(this.#timeline, this.#position, signal);
    runHostCalls();
  }

  /** Like `synchronize`, but it blocks. */
  synchronizeSync(): void {
    if (this.blockingSync) this.#sleep();
    this.#mark();
    waitForSync(this.#timeline, this.#position);
    runHostCalls();
  }

  /** The milliseconds of GPU time from `start` to this event. Both need `timing`, and must be done. */
  elapsedSince(start: Event): number {
    if (!(start instanceof Event)) throw misuse("elapsedSince", "an Event", start);
    for (const event of [start, this]) {
      if (!event.timing) throw new TypeError("elapsedSince needs events made with `{ timing: true }`.");
      if (event.#position === 0) throw new TypeError("elapsedSince needs events that have been recorded.");
      if (!event.done) throw new TypeError("elapsedSince needs events that are done: await synchronize().");
    }
    const { context } = this.#resource;
    return context.run(() =>
      context.driver.eventElapsedTime(start.#recordings.timed, this.#recordings.timed),
    );
  }

  /** Releases it. Streams that already wait for it still do. */
  close(): void {
    this.#resource.close();
  }

  /** Closes it at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  recordOn(timeline: Timeline): void {
    const recordings = this.#open();
    const { context } = this.#resource;
    checkDevice(timeline.context, "record", "an event", context);
    const recorder = activeRecorder();
    if (recorder !== undefined) {
      recorder.record(timeline, this);
      return;
    }
    context.throwIfLost();
    const position = reserve(timeline);
    try {
      // Asking which context is current would add a quarter to the time, and only a default stream minds.
      recordings.record(timeline);
    } catch {
      context.run(() => recordings.record(timeline));
    }
    this.#withinGraph = false;
    this.#position = position;
    this.#timeline = timeline;
  }

  /** @internal */
  awaitOn(timeline: Timeline): void {
    const { current } = this.#open();
    const { driver } = timeline.context;
    const recorder = activeRecorder();
    if (recorder !== undefined) recorder.wait(timeline, this);
    else submit(timeline, [this.#resource], NOTHING, (stream) => driver.streamWaitEvent(stream, current, 0));
  }

  /** @internal */
  recordedWithin(timeline: Timeline, position: number): void {
    this.#recordings.turnToPublic();
    this.#withinGraph = true;
    this.#timeline = timeline;
    this.#position = position;
    timeline.mark(position);
  }

  /** @internal */
  get resource(): Resource {
    return this.#resource;
  }

  #open(): Recordings {
    if (this.closed) throw new TypeError("The event is closed.");
    return this.#recordings;
  }

  #mark(): void {
    this.#open().mark(this.#timeline, this.#position);
  }

  #sleep(): void {
    const { context } = this.#resource;
    if (!this.done) context.run(() => context.driver.eventSynchronize(this.#recordings.current));
  }
}
