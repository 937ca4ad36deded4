import type { StreamHandle } from "../backend/port.ts";
import { checkSynchronous } from "../checks/callback.ts";
import { misuse } from "../checks/misuse.ts";
import { beforeBlockingWait, beforeWait, betweenBoundaries } from "../queue/boundary.ts";
import { outsideCapture, refuseInCapture } from "../queue/capturing.ts";
import type { Context } from "../queue/context.ts";
import { checkDevice } from "../queue/device-checks.ts";
import { type Device, deviceOf } from "../queue/device-of.ts";
import { throwIfUnreported } from "../queue/failures.ts";
import { runHostCalls } from "../queue/host-calls.ts";
import type { Resource } from "../queue/resource.ts";
import { join, lendHandle } from "../queue/submit.ts";
import { endOf } from "../queue/synchronize.ts";
import type { Timeline } from "../queue/timeline.ts";
import { defaultTimelineOf } from "../queue/timeline.ts";
import { signalOf, type WaitOptions, waitFor, waitForSync } from "../queue/wait.ts";
import { enqueueForeign, type ForeignWork } from "./enqueue.ts";
import { Event } from "./event.ts";
import { type HostFunction, queueHostFunction } from "./host-function.ts";
import { Stopwatch } from "./stopwatch.ts";

/** The options of every call that queues work. */
export interface EnqueueOptions {
  /** The stream to put the work on. The default is `gpu.stream`. */
  readonly stream?: Stream;
}

/**
 * A queue of GPU work. Streams run side by side, and core makes one wait for another only where they
 * touch the same memory.
 *
 * ```ts
 * using stream = gpu.createStream();
 * x.fill(0, { stream });
 * await stream.synchronize();
 * ```
 */
export class Stream {
  /** @internal */
  readonly timeline: Timeline;
  /** Absent for `gpu.stream`, which is shared and never closed. */
  readonly #resource: Resource | undefined;

  /** @internal */
  constructor(timeline: Timeline, resource?: Resource) {
    this.timeline = timeline;
    this.#resource = resource?.closeWith(this);
  }

  /** The device that it belongs to. */
  get device(): Device {
    return deviceOf(this.timeline.context);
  }

  /** The driver's `CUstream`. During a capture, it is the one that captures. */
  get handle(): StreamHandle {
    this.#checkOpen();
    return lendHandle(this.timeline);
  }

  /** Whether it has been closed. */
  get closed(): boolean {
    // During a capture, the timeline closes later.
    return this.#resource?.closed === true;
  }

  /** Whether core makes it wait for other streams, or only `wait` does. */
  get ordering(): "automatic" | "manual" {
    return this.timeline.manual ? "manual" : "automatic";
  }

  /** Lower numbers run first. */
  get priority(): number {
    const { context } = this.timeline;
    return context.run(() => context.driver.streamGetPriority(outsideCapture(() => this.handle)));
  }

  /** Whether it takes turns with CUDA's legacy default stream. */
  get blocking(): boolean {
    const { context } = this.timeline;
    const { driver } = context;
    const flags = context.run(() => driver.streamGetFlags(outsideCapture(() => this.handle)));
    return (flags & driver.CUstream_flags.NON_BLOCKING) === 0;
  }

  /** Whether all of the stream's work has finished. */
  get done(): boolean {
    refuseInCapture();
    const { context, submitted } = this.timeline;
    const done = context.run(() => context.driver.streamQuery(this.handle));
    if (done) this.timeline.advance(submitted);
    return done;
  }

  /** Resolves when the work that is in the stream now has finished. */
  synchronize(options?: WaitOptions): Promise<void> {
    // Not an async function, whose state would be a good part of a short wait's cost.
    try {
      const signal = signalOf("synchronize", options);
      this.#checkOpen();
      const hooks = beforeWait(this.timeline.context, signal);
      const waiting = hooks === undefined ? this.#waitForEnd(signal) : this.#waitAfter(hooks, signal);
      return waiting === undefined ? Promise.resolve(this.#endWait()) : this.#endAfter(waiting);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** Like `synchronize`, but it blocks. */
  synchronizeSync(): void {
    this.#checkOpen();
    beforeBlockingWait(this.timeline.context);
    waitForSync(this.timeline, endOf(this.timeline));
    this.#endWait();
  }

  /** Records `event`, or a new one, after the work that is in the stream now. */
  record(event: Event = new Event(this.timeline.context)): Event {
    if (!(event instanceof Event)) throw misuse("record", "an Event", event);
    event.recordOn(this.timeline);
    return event;
  }

  /** Makes later work here wait for an event, or for what is in another stream now. The caller does not wait. */
  wait(target: Event | Stream): void {
    if (target instanceof Event) target.awaitOn(this.timeline);
    else if (target instanceof Stream) join(this.timeline, target.timeline);
    else throw misuse("wait", "an Event or a Stream", target);
  }

  /**
   * Queues another library's work as if it were a launch: it is ordered by what it names, keeps that alive, and can
   * be captured. The function runs at once, with the device's context current, and must queue on `handle`.
   *
   * ```ts
   * stream.enqueue({ name: "scale", reads: [x], writes: [y] }, (handle) => library.scale(x.address, y.address, handle));
   * ```
   */
  enqueue<Result>(work: ForeignWork, queue: (handle: StreamHandle) => Result): Result {
    this.#checkOpen();
    this.#resource?.hold();
    try {
      return enqueueForeign(this.timeline, work, queue);
    } finally {
      this.#resource?.drop();
    }
  }

  /**
   * Calls a function after the work that is in the stream now. The stream does not wait for a JavaScript function,
   * but a wait for later work ends only after it.
   */
  host(callback: HostFunction): void {
    this.#checkOpen();
    queueHostFunction(this.timeline, callback);
  }

  /** The milliseconds that the GPU takes over the work which `enqueue` puts on this stream or any other. */
  async time(enqueue: (stream: Stream) => unknown, options?: WaitOptions): Promise<number> {
    const signal = signalOf("time", options);
    refuseInCapture();
    checkSynchronous("time", enqueue);
    const { timeline } = this;
    using stopwatch = new Stopwatch(timeline.context);
    betweenBoundaries(
      timeline.context,
      "time",
      "time",
      () => enqueue(this),
      (run) => stopwatch.run(timeline, run),
    );
    return await stopwatch.read(signal);
  }

  /** Work that is already in the stream still runs. Closing `gpu.stream` does nothing. */
  close(): void {
    this.#resource?.close();
  }

  /** Closes it at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.close();
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return `Stream(device ${this.timeline.context.index}, ${this.ordering})${this.closed ? " closed" : ""}`;
  }

  #waitForEnd(signal: AbortSignal | undefined): Promise<void> | undefined {
    return waitFor(this.timeline, endOf(this.timeline), signal);
  }

  async #waitAfter(hooks: Promise<unknown>, signal: AbortSignal | undefined): Promise<void> {
    await hooks;
    await this.#waitForEnd(signal);
  }

  async #endAfter(waiting: Promise<void>): Promise<void> {
    await waiting;
    this.#endWait();
  }

  #endWait(): void {
    throwIfUnreported(this.timeline.context, this.timeline);
    runHostCalls();
  }

  #checkOpen(): void {
    if (this.closed) throw new TypeError("The stream is closed.");
  }
}

/** The timeline for a `stream` option. */
export function timelineOf(context: Context, stream: unknown, subject: string): Timeline {
  if (stream === undefined) return defaultTimelineOf(context);
  if (!(stream instanceof Stream)) throw misuse(`${subject}: stream`, "a Stream", stream);
  const { timeline } = stream;
  if (stream.closed) throw new TypeError(`${subject}: the stream is closed.`);
  checkDevice(context, subject, "a stream", timeline.context);
  return timeline;
}
