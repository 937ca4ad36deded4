import type { NodeHandle, StreamHandle } from "../backend/port.ts";
import { checkSynchronous } from "../checks/callback.ts";
import { CudaError } from "../checks/errors.ts";
import { betweenBoundaries } from "../queue/boundary.ts";
import { isCaptureOpen } from "../queue/capturing.ts";
import { type Context, perContext } from "../queue/context.ts";
import { checkDevice } from "../queue/device-checks.ts";
import { type GraphEvent, type Recorder, recordWith } from "../queue/recorder.ts";
import type { Resource } from "../queue/resource.ts";
import type { Timeline } from "../queue/timeline.ts";
import { type Access, type Effect, replacing } from "./access.ts";
import { Blueprint, checkUsable } from "./blueprint.ts";
import { eventWork, recordAtEnd } from "./signals.ts";
import { handlesOf, latest, type Step } from "./step.ts";
import { NO_WORK } from "./work.ts";

/** Only this stream ever captures, so the user's streams and their pending work are left as they are. */
const captureStream = perContext((context) => context.createPermanentStream());

/** Runs `enqueue`, and returns the work that it asked of any stream. The caller closes the result. */
export function captureWork(context: Context, subject: string, enqueue: () => unknown): Blueprint {
  checkSynchronous(subject, enqueue);
  if (isCaptureOpen()) throw new TypeError(`${subject}: a capture is already under way.`);
  return betweenBoundaries(context, "capture", subject, enqueue, (run) => {
    const { custody } = context.port.services;
    custody?.capturing(true);
    try {
      return record(new Capture(context), run);
    } finally {
      custody?.capturing(false);
    }
  });
}

function record(capture: Capture, run: () => void): Blueprint {
  return recordWith(capture, () => {
    try {
      run();
      return capture.finish();
    } catch (error) {
      capture.abandon();
      throw error;
    }
  });
}

/** Puts each piece of work behind its stream's last, and behind what it conflicts with. */
class Capture implements Recorder {
  readonly #context: Context;
  readonly #stream: StreamHandle;
  readonly #blueprint: Blueprint;
  /** What the next work on a stream comes after. */
  readonly #places = new Map<Timeline, Set<Step>>();
  /** The same for a wait for an event. */
  readonly #records = new Map<GraphEvent, readonly Step[]>();
  /** Another library's work may arrive at any time and touch anything, so all else falls in line with it. */
  #lent = false;
  #ended = false;
  /** The work that is being queued. If it is another library's, it may call core meanwhile. */
  #current: { readonly access: Access; readonly after: readonly Step[] } | undefined;

  constructor(context: Context) {
    const { driver } = context;
    this.#context = context;
    this.#stream = captureStream(context);
    // Any other mode would forbid allocations, and the work of other threads.
    context.run(() => driver.streamBeginCapture(this.#stream, driver.CUstreamCaptureMode.RELAXED));
    this.#blueprint = new Blueprint(
      context,
      context.run(() => driver.streamGetCaptureInfo(this.#stream)).graph,
    );
  }

  submit(
    timeline: Timeline,
    reads: readonly Resource[],
    writes: readonly Resource[],
    enqueue: (stream: StreamHandle) => void,
  ): void {
    const access = { reads, writes };
    checkUsable(access);
    const own = this.#placeOf(timeline);
    const after = latest(timeline.manual ? own : [...own, ...this.#blueprint.order.conflicts(access)]);
    this.#moveTo(after);
    this.#current = { access, after };
    try {
      this.#context.run(() => enqueue(this.#stream));
    } finally {
      const before = this.#current?.after ?? [...this.#blueprint.order.ends];
      this.#current = undefined;
      // Work that takes several calls may fail when some of it is already in the graph.
      this.#advance(timeline, this.#blueprint.note(this.#tail(), access, before, !timeline.manual));
    }
  }

  replace(to: Resource, from: Resource | undefined): void {
    this.#blueprint.noteFlow(replacing(to, from));
  }

  follow(timeline: Timeline, other: Timeline): void {
    const own = this.#placeOf(timeline);
    for (const step of latest(this.#placeOf(other))) own.add(step);
  }

  afterEachLaunch(effect: Effect): void {
    this.#blueprint.looseEffects.push(effect);
  }

  prioritize(): void {
    this.#blueprint.hasPriorities = true;
  }

  record(timeline: Timeline, event: GraphEvent): void {
    // A node would slow the graph, and only a time needs one.
    if (event.timing)
      this.#advance(timeline, this.#blueprint.add(eventWork("record", event), this.#placeOf(timeline)));
    else if (!this.#records.has(event)) this.afterEachLaunch(recordAtEnd(event));
    this.#records.set(event, latest(this.#placeOf(timeline)));
  }

  wait(timeline: Timeline, event: GraphEvent): void {
    const own = this.#placeOf(timeline);
    const recorded = this.#records.get(event);
    if (recorded) for (const step of recorded) own.add(step);
    else this.#advance(timeline, this.#blueprint.add(eventWork("wait", event), own));
  }

  lend(timeline: Timeline): StreamHandle {
    this.#placeOf(timeline);
    this.#lent = true;
    this.#moveTo(this.#blueprint.order.ends);
    return this.#stream;
  }

  finish(): Blueprint {
    this.#checkAlive();
    this.#noteForeignWork();
    this.#moveTo(this.#blueprint.order.ends);
    this.#end();
    return this.#blueprint;
  }

  abandon(): void {
    try {
      if (!this.#ended) this.#end();
    } catch {
      // The driver ends a spoiled capture with an error, and the caller already has its cause.
    }
    this.#blueprint.close();
  }

  #end(): void {
    this.#ended = true;
    this.#context.run(() => this.#context.driver.streamEndCapture(this.#stream));
    this.#blueprint.takeHandle();
  }

  #placeOf(timeline: Timeline): Set<Step> {
    checkDevice(this.#context, "A capture", "a stream", timeline.context);
    this.#checkAlive();
    this.#interruptCurrent();
    this.#noteForeignWork();
    if (this.#lent) return new Set(this.#blueprint.order.ends);
    const place = this.#places.get(timeline) ?? new Set();
    this.#places.set(timeline, place);
    return place;
  }

  /** The rest of that work may arrive at any time, as if the stream had been lent. */
  #interruptCurrent(): void {
    if (this.#current === undefined) return;
    const { access, after } = this.#current;
    this.#current = undefined;
    this.#blueprint.note(this.#tail(), access, after, false);
    this.#lent = true;
    this.#moveTo(this.#blueprint.order.ends);
  }

  /** The nodes of a spoiled capture must not be named again. */
  #checkAlive(): void {
    const { driver } = this.#context;
    if (
      this.#context.run(() => driver.streamIsCapturing(this.#stream)) === driver.CUstreamCaptureStatus.ACTIVE
    )
      return;
    throw new CudaError(
      "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED",
      "The capture was spoiled by an earlier call that the driver cannot capture.",
    );
  }

  #advance(timeline: Timeline, step: Step): void {
    this.#places.set(timeline, new Set([step]));
    if (this.#lent) this.#moveTo([step]);
  }

  #noteForeignWork(): void {
    if (!this.#lent) return;
    const ends = [...this.#blueprint.order.ends];
    const known = new Set(handlesOf(ends));
    const tail = this.#tail();
    if (tail.some((handle) => !known.has(handle))) this.#blueprint.note(tail, NO_WORK, ends);
  }

  #tail(): NodeHandle[] {
    return this.#context.run(() => this.#context.driver.streamGetCaptureInfo(this.#stream)).dependencies;
  }

  #moveTo(steps: Iterable<Step>): void {
    const { driver } = this.#context;
    const replace = driver.CUstreamUpdateCaptureDependencies_flags.SET_CAPTURE_DEPENDENCIES;
    this.#context.run(() =>
      driver.streamUpdateCaptureDependencies(this.#stream, handlesOf(steps), null, replace),
    );
  }
}
