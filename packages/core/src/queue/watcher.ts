import type { Sleep } from "../backend/port.ts";
import type { Mark, Timeline } from "./timeline.ts";
import { RESUMED_PER_TURN, startTurn } from "./turns.ts";
import { type Waiter, Waiters } from "./waiters.ts";

/** How long to poll between turns of the event loop. Waking a sleeping one costs about 3% of this. */
const POLL_MS = 5;

/** Serves all the waits on one timeline. Work finishes in order, so one thread is enough for them. */
export class Watcher {
  /** How many are due to poll in the next turn of the event loop. */
  static pollingCount = 0;
  static readonly #active = new WeakMap<Timeline, Watcher>();

  readonly #timeline: Timeline;
  readonly #waiters = new Waiters();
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

  get isIdle(): boolean {
    return this.#waiters.first === undefined;
  }

  /** The timeline must have a mark at or after the waiter's position. */
  add(waiter: Waiter): void {
    this.#waiters.add(waiter);
    this.#timeline.context.faultListeners.add(this.#rejectAll);
    if (this.#waiters.first !== waiter) return;
    this.#pollUntil = Math.max(performance.now() + POLL_MS, this.#timeline.pollUntil);
    this.#pollSoon();
  }

  remove(waiter: Waiter): void {
    this.#waiters.delete(waiter);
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
    try {
      if (this.#waiters.first !== undefined) timeline.retireMarks();
      const next = this.#resolveSome();
      if (next === undefined) this.#rest();
      else if (next.position <= timeline.completed || performance.now() < this.#pollUntil) this.#pollSoon();
      else this.#sleepOn(timeline.mark(next.position));
    } catch (error) {
      this.#rejectAll(error);
    }
  }

  /** Resolves a turn's share of the waits that are over, and returns the first that is left. */
  #resolveSome(): Waiter | undefined {
    for (let count = 0; ; count++) {
      const { first } = this.#waiters;
      if (first === undefined || first.position > this.#timeline.completed || count === RESUMED_PER_TURN)
        return first;
      if (count === 0) startTurn();
      this.#waiters.delete(first);
      first.resolve();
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
    for (let waiter = this.#waiters.first; waiter !== undefined; waiter = this.#waiters.first) {
      this.#waiters.delete(waiter);
      waiter.reject(error);
    }
    this.#rest();
  };
}
