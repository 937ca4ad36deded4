import { checkSignal, onAbort } from "../checks/abort.ts";
import { checkOptions } from "../checks/options.ts";
import { Channel } from "../platform/channel.ts";
import { refuseInCapture } from "./capturing.ts";
import { type Device, deviceOf } from "./device-of.ts";
import { restate } from "./fault.ts";
import type { Timeline } from "./timeline.ts";
import { isTurnOver, nextTurn } from "./turns.ts";
import type { Waiter } from "./waiters.ts";
import { Watcher } from "./watcher.ts";

/** Most short kernels end within this, and the caller then pays for no event and no turn of the loop. */
const SPIN_MS = 0.03;

/** Reading the clock takes a third as long as a poll, and would delay the one that sees the end. */
const POLLS_PER_CLOCK = 8;

/** The options that every wait takes. */
export interface WaitOptions {
  /** Ends the wait, rejecting with the signal's reason. The GPU's work goes on. */
  readonly signal?: AbortSignal;
}

/** A message of the diagnostics channel `cuda-node:wait`, published within the call that waits for a device. */
export interface Wait {
  /** The device that is waited for. */
  readonly device: Device;
  /** When the wait began, by `performance.now()`. */
  readonly startedAt: number;
  /** Settles when the wait ends, unless it has ended already. */
  readonly pending: Promise<void> | undefined;
}

const waits = new Channel<Wait>("cuda-node:wait");

const WAIT_OPTIONS = ["signal"];

/** The signal of a method whose only option it is. */
export function signalOf(subject: string, options: WaitOptions | undefined): AbortSignal | undefined {
  checkOptions(subject, options, WAIT_OPTIONS);
  return checkSignal(subject, options?.signal);
}

/** Waits for a position. Returns nothing when it has been reached and the event loop is not owed a turn. */
export function waitFor(
  timeline: Timeline,
  position: number,
  signal?: AbortSignal,
): Promise<void> | undefined {
  if (!waits.isHeard) return beginWait(timeline, position, signal);
  const startedAt = performance.now();
  const pending = beginWait(timeline, position, signal);
  waits.publish({ device: deviceOf(timeline.context), startedAt, pending });
  return pending;
}

function beginWait(timeline: Timeline, position: number, signal?: AbortSignal): Promise<void> | undefined {
  if (Watcher.pollingCount > 0 && Watcher.of(timeline).pollsBefore(position)) {
    // The watcher is about to ask the driver, once for all who wait.
    refuseInCapture();
    timeline.mark(position);
    return watch(timeline, position, signal);
  }
  // The clock is read first, while the GPU is still at work.
  const mustYield = isTurnOver();
  if (!spin(timeline, position, isAlone() ? SPIN_MS : 0)) return watch(timeline, position, signal);
  return mustYield ? nextTurn() : undefined;
}

const RESOLVED = Promise.resolve();
let justWaited = false;

function forgetWait(): void {
  justWaited = false;
}

/**
 * Whether no other caller has work to queue meanwhile. Callers that each spun until their own work was done
 * would never have two pieces on the GPU at once. One caller cannot wait twice in the same microtask.
 */
function isAlone(): boolean {
  if (justWaited || Watcher.pollingCount > 0) return false;
  justWaited = true;
  void RESOLVED.then(forgetWait);
  return true;
}

/** Waits for positions on several timelines. */
export async function waitForAll(places: Iterable<[Timeline, number]>, signal?: AbortSignal): Promise<void> {
  refuseInCapture();
  const each = Array.from(places, async ([timeline, position]) => waitFor(timeline, position, signal));
  await (each.length === 0 && isTurnOver() ? nextTurn() : Promise.all(each));
}

/** Blocks until a position has been reached. */
export function waitForSync(timeline: Timeline, position: number): void {
  const { context } = timeline;
  const startedAt = waits.isHeard ? performance.now() : undefined;
  if (!spin(timeline, position)) {
    const mark = timeline.mark(position);
    context.run(() => context.driver.eventSynchronize(mark.event));
    timeline.advance(mark.position);
  }
  if (startedAt !== undefined) waits.publish({ device: deviceOf(context), startedAt, pending: undefined });
}

/** Polls for some microseconds. After a "no", the position is marked. */
export function spin(timeline: Timeline, position: number, milliseconds = SPIN_MS): boolean {
  refuseInCapture();
  const { context } = timeline;
  const pushed = context.enter();
  try {
    if (position <= timeline.completed) return true;
    timeline.retireMarks();
    if (position <= timeline.completed) return true;
    const mark = timeline.isMarked(position) ? timeline.mark(position) : undefined;
    const { driver } = context;
    let deadline = 0;
    for (let polls = 0; ; polls++) {
      if (mark === undefined ? driver.streamQuery(timeline.handle) : driver.eventQuery(mark.event)) {
        timeline.advance(mark === undefined ? timeline.submitted : mark.position);
        return true;
      }
      // Behind an earlier mark that is still pending, a burst of waits would each spin in vain.
      if (polls === 0 && (milliseconds === 0 || timeline.hasMarkBefore(position))) break;
      if (polls % POLLS_PER_CLOCK !== 0) continue;
      const now = performance.now();
      if (polls === 0) deadline = now + milliseconds;
      else if (now >= deadline) break;
    }
    timeline.mark(position);
    return position <= timeline.completed;
  } catch (error) {
    throw context.explain(error);
  } finally {
    context.leave(pushed);
  }
}

function watch(timeline: Timeline, position: number, signal: AbortSignal | undefined): Promise<void> {
  const watcher = Watcher.of(timeline);
  // A stack takes as long as a launch. Behind other waits there is no time to spare, and an error that is made
  // in the handler below still shows the callers who await it.
  const origin = watcher.isIdle && Watcher.pollingCount === 0 ? new Error() : undefined;
  const ended = new Promise<void>((resolve, reject) => {
    signal?.throwIfAborted();
    const stopListening = onAbort(signal, () => {
      watcher.remove(waiter);
      reject(signal?.reason);
    });
    const waiter: Waiter = {
      position,
      resolve() {
        stopListening();
        resolve();
      },
      reject(error) {
        stopListening();
        reject(error);
      },
    };
    watcher.add(waiter);
  });
  return ended.catch((error) => {
    const { fault } = timeline.context;
    throw fault === undefined || error === signal?.reason ? error : restate(fault, origin);
  });
}
