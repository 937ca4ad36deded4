import type { Sleep } from "../backend/port.ts";
import type { Mark, Timeline } from "./timeline.ts";

/** How long to poll between turns of the event loop. Waking a sleeping thread costs tens of microseconds. */
const POLL_MS = 0.5;

export interface Waiter {
  readonly position: number;
  resolve(): void;
  reject(error: unknown): void;
}

/** Serves all the waits on one timeline. Work finishes in order, so one thread is enough for them. */
export class Watcher {
  /** How many are due to poll in the next turn of the event loop. */
  static pollingCount = 0;
  static readonly #active = new WeakMap<Timeline, Watcher>();

  readonly #timeline: Timeline;
  /** In the order of their positions. */
  readonly #waiters: Waiter[] = [];
  readonly #sleeps = new Map<Mark, Sleep>();
  #pollUntil = 0;
  #polling = false;

  static of(timeline: Timeline): Watcher {
    const watcher = Watcher.#active.get(timeline) ?? new Watcher(timeline);
    Watcher.#active.set(timeline, watcher);
    return watcher;
  }

  private constructor(timeline: Timeline) {
    this.#timeline = timeline;
  }

  /** The timeline must have a mark at or after the waiter's position. */
  add(waiter: Waiter): void {
    const place = this.#waiters.findLastIndex(({ position }) => position <= waiter.position) + 1;
    this.#waiters.splice(place, 0, waiter);
    this.#timeline.context.faultListeners.add(this.#rejectAll);
    if (place > 0) return;
    this.#pollUntil = Math.max(performance.now() + POLL_MS, this.#timeline.pollUntil);
    this.#pollSoon();
  }

  remove(waiter: Waiter): void {
    const place = this.#waiters.indexOf(waiter);
    if (place >= 0) this.#waiters.splice(place, 1);
    this.#pollSoon();
  }

  #pollSoon(): void {
    if (this.#polling) return;
    this.#polling = true;
    Watcher.pollingCount++;
    setImmediate(() => {
      this.#polling = false;
      Watcher.pollingCount--;
      this.#check();
    });
  }

  #check(): void {
    const timeline = this.#timeline;
    const waiters = this.#waiters;
    try {
      if (waiters.length > 0) timeline.retireMarks();
      while (waiters.length > 0 && waiters[0].position <= timeline.completed) waiters.shift()?.resolve();
      if (waiters.length === 0) this.#rest();
      else if (performance.now() < this.#pollUntil) this.#pollSoon();
      else this.#sleepOn(timeline.mark(waiters[0].position));
    } catch (error) {
      this.#rejectAll(error);
    }
  }

  #sleepOn(mark: Mark): void {
    // A thread that is left over from an aborted wait will do, if it wakes no later.
    const existing = [...this.#sleeps].find(([{ position }]) => position <= mark.position);
    existing?.[1].ref();
    if (existing !== undefined) return;
    const { context } = this.#timeline;
    const sleep = context.port.services.waitForEvent(context.handle, mark.event);
    mark.holds++;
    this.#sleeps.set(mark, sleep);
    void sleep.done.then(() => {
      this.#sleeps.delete(mark);
      this.#timeline.dropMark(mark);
      this.#check();
    });
  }

  /** A thread cannot be called back from the driver, but one that nobody needs must not hold the process. */
  #rest(): void {
    for (const sleep of this.#sleeps.values()) sleep.unref();
    this.#timeline.context.faultListeners.delete(this.#rejectAll);
  }

  readonly #rejectAll = (error: unknown): void => {
    for (const waiter of this.#waiters.splice(0)) waiter.reject(error);
    this.#rest();
  };
}
