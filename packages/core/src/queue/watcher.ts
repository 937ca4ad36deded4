import type { Sleep } from "../backend/port.ts";
import { Forecast } from "./forecast.ts";
import type { Mark, Timeline } from "./timeline.ts";
import { RESUMED_PER_TURN, startTurn } from "./turns.ts";
import { type Waiter, Waiters } from "./waiters.ts";

/** How long to poll between turns of the event loop. Waking a sleeping one costs about 3% of this. */
const POLL_MS = 5;
/** A turn that comes round this soon had nothing else to do. */
const EMPTY_TURN_MS = 0.01;
/** How long to poll in such a turn. Each turn makes garbage, which pushes the caller's data out of the caches. */
const SLICE_MS = 0.05;
/** A timer can be this late. */
const TIMER_MS = 1;

/** Serves all the waits on one timeline. Work finishes in order, so one thread is enough for them. */
export class Watcher {
  /** How many are due to poll in the next turn of the event loop. */
  static pollingCount = 0;
  static readonly #active = new WeakMap<Timeline, Watcher>();

  readonly #timeline: Timeline;
  readonly #waiters = new Waiters();
  readonly #sleeps = new Map<Mark, Sleep>();
  readonly #forecast = new Forecast();
  /** When the first waiter came to be first. */
  #since = 0;
  #pollUntil = 0;
  #polling = false;
  #yieldedAt = 0;
  #alarm: NodeJS.Timeout | undefined;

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

  /** Whether it polls in the next turn for unfinished work that ends no later than `position`. */
  pollsBefore(position: number): boolean {
    const first = this.#waiters.first?.position ?? 0;
    return this.#polling && first > this.#timeline.completed && first <= position;
  }

  /** The timeline must have a mark at or after the waiter's position. */
  add(waiter: Waiter): void {
    this.#waiters.add(waiter);
    this.#timeline.context.faultListeners.add(this.#rejectAll);
    if (this.#waiters.first !== waiter) return;
    this.#since = performance.now();
    this.#pollUntil = Math.max(this.#since + POLL_MS, this.#timeline.pollUntil);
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
    this.#yieldedAt = performance.now();
    setImmediate(this.#poll);
  }

  readonly #poll = (): void => {
    this.#polling = false;
    const isAlone = --Watcher.pollingCount === 0;
    const now = performance.now();
    this.#check(isAlone && now - this.#yieldedAt < EMPTY_TURN_MS ? now + SLICE_MS : 0);
  };

  #check(spinUntil = 0): void {
    const timeline = this.#timeline;
    try {
      const { first } = this.#waiters;
      if (first !== undefined) this.#query(first.position, spinUntil);
      const next = this.#resolveSome();
      if (next === undefined) this.#rest();
      else if (next.position <= timeline.completed) this.#pollSoon();
      else this.#goOnWaiting(next.position);
    } catch (error) {
      this.#rejectAll(error);
    }
  }

  #query(position: number, spinUntil: number): void {
    const timeline = this.#timeline;
    if (spinUntil > 0 && position > timeline.completed) {
      const { context } = timeline;
      const mark = timeline.mark(position);
      context.run(() => {
        while (!context.driver.eventQuery(mark.event)) if (performance.now() >= spinUntil) return;
        timeline.advance(mark.position);
      });
    }
    timeline.retireMarks();
  }

  /** Polls when the end is likely, and otherwise sleeps. A thread hears of an end that comes in between. */
  #goOnWaiting(position: number): void {
    const now = performance.now();
    const quiet = now < this.#pollUntil ? 0 : this.#forecast.quietFor(now - this.#since) - TIMER_MS;
    if (quiet < TIMER_MS) {
      this.#pollSoon();
      return;
    }
    this.#sleepOn(this.#timeline.mark(position));
    clearTimeout(this.#alarm);
    if (Number.isFinite(quiet)) this.#alarm = setTimeout(() => this.#pollSoon(), quiet).unref();
  }

  /** Resolves a turn's share of the waits that are over, and returns the first that is left. */
  #resolveSome(): Waiter | undefined {
    for (let count = 0; ; count++) {
      const { first } = this.#waiters;
      if (first === undefined || first.position > this.#timeline.completed || count === RESUMED_PER_TURN)
        return first;
      if (count === 0) this.#noteEnd();
      this.#waiters.delete(first);
      first.resolve();
    }
  }

  #noteEnd(): void {
    startTurn();
    const now = performance.now();
    // One that only just ended in time may not do so the next time.
    if (now - this.#since > POLL_MS - TIMER_MS) this.#forecast.note(now - this.#since);
    this.#since = now;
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
    clearTimeout(this.#alarm);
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
