import { clearTimeout, setImmediate, setTimeout } from "node:timers";
import type { Operation, Scheduler } from "./scheduler.ts";

/** A wait that does not block. It keeps the process alive until `unref()`. */
export interface Sleep {
  readonly done: Promise<unknown>;
  ref(): void;
  unref(): void;
}

interface Sleeper {
  readonly operation: Operation;
  readonly wake: () => void;
  referenced: boolean;
}

/** The longest that one turn of the event loop is held. */
const TURN_MS = 2;
/** How long work that nobody waits for lies untouched. */
const LATENESS_MS = 20;
/** More polls than fit in a spin of some microseconds. Only a loop that will not give up gets this far. */
const INSISTENT_POLLS = 4096;
const MOST_BACKLOG = 1024;

/**
 * Decides when the scheduler runs: as late as it can, and never past the operation that the host awaits.
 * What has run by the host's next call then depends on the seed, and not on the speed of the machine.
 */
export class Pacer {
  readonly #scheduler: Scheduler;
  readonly #sleepers = new Set<Sleeper>();
  /** The scheduler's `added` when the first of the counted polls came. */
  #polledAt = 0;
  #polls = 0;
  #immediate: NodeJS.Immediate | undefined;
  #timer: NodeJS.Timeout | undefined;
  #delay = 0;
  #stopped = false;

  constructor(scheduler: Scheduler) {
    this.#scheduler = scheduler;
  }

  /** Hears that work was added. */
  added(): void {
    // A full queue would block the real driver. This one only catches up, since it may be behind a spin.
    if (this.#scheduler.backlog > MOST_BACKLOG) this.hurry(4, () => false);
    this.#runAfter(LATENESS_MS);
  }

  /** Whether an operation has ended. */
  poll(operation: Operation | undefined): boolean {
    if (operation === undefined || operation.settled) return true;
    const scheduler = this.#scheduler;
    operation.watched = true;
    let steps = 0;
    if (this.#polledAt !== scheduler.added) {
      this.#polledAt = scheduler.added;
      this.#polls = 0;
      steps = Math.max(0, scheduler.draw(6) - 3);
    } else if (++this.#polls > INSISTENT_POLLS) steps = 1;
    if (steps > 0) this.hurry(steps, () => operation.settled);
    if (!operation.settled) this.#runNextTurn();
    return operation.settled;
  }

  /** Blocks until an operation has ended. */
  finish(operation: Operation | undefined): void {
    if (operation !== undefined) this.hurry(Number.POSITIVE_INFINITY, () => operation.settled);
  }

  /** Runs some slices now, or fewer if that is `enough`. */
  hurry(steps: number, enough: () => boolean): void {
    for (let step = 0; step < steps && !this.#scheduler.idle && !enough(); step++) this.#scheduler.step();
    this.#wakeSleepers();
  }

  sleep(operation: Operation | undefined, referenced = true): Sleep {
    if (operation === undefined || operation.settled)
      return { done: Promise.resolve(), ref() {}, unref() {} };
    operation.watched = true;
    let sleeper: Sleeper;
    const done = new Promise<void>((wake) => {
      sleeper = { operation, wake, referenced };
      this.#sleepers.add(sleeper);
    });
    const setReferenced = (value: boolean): void => {
      sleeper.referenced = value;
      if (value) this.#runNextTurn();
    };
    setReferenced(referenced);
    return { done, ref: () => setReferenced(true), unref: () => setReferenced(false) };
  }

  /** Abandons the work, and ends every sleep. */
  stop(): void {
    this.#stopped = true;
    for (const { wake } of this.#sleepers) wake();
    this.#sleepers.clear();
  }

  #wakeSleepers(): void {
    for (const sleeper of this.#sleepers) {
      if (!sleeper.operation.settled) continue;
      this.#sleepers.delete(sleeper);
      sleeper.wake();
    }
  }

  #isAwaited(): boolean {
    for (const { referenced } of this.#sleepers) if (referenced) return true;
    return false;
  }

  /** An unreferenced immediate would not wake a sleeping event loop, and a timer does. */
  #runAfter(milliseconds: number): void {
    if (milliseconds === this.#delay) {
      this.#timer?.refresh();
      return;
    }
    clearTimeout(this.#timer);
    this.#delay = milliseconds;
    this.#timer = setTimeout(() => this.#turn(), milliseconds).unref();
  }

  #runNextTurn(): void {
    this.#immediate ??= setImmediate(() => {
      this.#immediate = undefined;
      this.#turn();
    }).unref();
    if (this.#isAwaited()) this.#immediate.ref();
  }

  #turn(): void {
    const scheduler = this.#scheduler;
    if (this.#stopped) return;
    const { arrivals } = scheduler;
    const deadline = performance.now() + TURN_MS;
    this.hurry(Number.POSITIVE_INFINITY, () => scheduler.arrivals > arrivals || performance.now() > deadline);
    if (scheduler.idle) return;
    if (this.#isAwaited()) this.#runNextTurn();
    this.#runAfter(scheduler.arrivals > arrivals ? LATENESS_MS : 1);
  }
}
