import type { EventHandle } from "../backend/port.ts";
import type { Context } from "../queue/context.ts";
import type { Timeline } from "../queue/timeline.ts";

/** One of the driver's events. Its holders are an `Event`, and the mark that a wait has made of it. */
class DriverEvent {
  readonly handle: EventHandle;
  holds = 1;
  readonly #context: Context;
  readonly #ticket: number;

  constructor(context: Context, handle: EventHandle) {
    this.handle = handle;
    this.#context = context;
    this.#ticket = context.own("eventDestroy", handle);
  }

  drop(): void {
    const context = this.#context;
    if (--this.holds === 0 && context.disown(this.#ticket))
      context.cleanUp(() => context.driver.eventDestroy(this.handle));
  }
}

/**
 * The driver's events behind an `Event`. A later recording must not move what a wait is for. So a wait borrows the
 * driver's event, and a recording that finds it borrowed takes a new one. That ends once other code knows a handle.
 */
export class Recordings {
  readonly #context: Context;
  readonly #flags: number;
  #last: DriverEvent;
  #public: DriverEvent | undefined = undefined;

  constructor(context: Context, flags: number, given: EventHandle | undefined) {
    this.#context = context;
    this.#flags = flags;
    this.#last = given === undefined ? this.#create() : new DriverEvent(context, given);
    if (given !== undefined) this.#public = this.#last;
  }

  /** An event that completes with the last recording. */
  get current(): EventHandle {
    return (this.#public ?? this.#last).handle;
  }

  /** The event that has the last recording's own time. */
  get timed(): EventHandle {
    return this.#last.handle;
  }

  /** An event that completes with the last recording, which was at `position`, and takes every later one. */
  publish(timeline: Timeline, position: number): EventHandle {
    if (this.#public !== undefined) return this.#public.handle;
    const context = this.#context;
    if (position > timeline.completed) {
      if (context.run(() => context.driver.eventQuery(this.current))) timeline.advance(position);
      else if (position === timeline.submitted) timeline.mark(position);
      else this.mark(timeline, position);
    }
    this.#public = this.#last.holds > 1 ? this.#twin() : this.#last;
    return this.#public.handle;
  }

  /** Records at the timeline's last position. */
  record(timeline: Timeline): void {
    if (this.#public !== undefined) this.turnToPublic();
    else if (this.#last.holds > 1) this.#turnTo(this.#create());
    this.#context.driver.eventRecord(this.#last.handle, timeline.handle);
    // Other code may record this one at any time, so waits cannot borrow it.
    if (this.#public !== undefined) this.#context.run(() => timeline.markEnd());
  }

  /** Notes that the last recording is in the published event. */
  turnToPublic(): void {
    if (this.#public !== undefined && this.#public !== this.#last) this.#turnTo(this.#public);
  }

  /** Sees to it that a wait for the last recording, at `position`, covers no later work. */
  mark(timeline: Timeline, position: number): void {
    const last = this.#last;
    if (last === this.#public || last.holds > 1 || position <= timeline.completed) return;
    last.holds++;
    timeline.borrowMark(position, last.handle, last);
  }

  release(): void {
    this.turnToPublic();
    this.#last.drop();
  }

  #turnTo(next: DriverEvent): void {
    this.#last.drop();
    this.#last = next;
  }

  #create(): DriverEvent {
    const context = this.#context;
    return new DriverEvent(
      context,
      context.run(() => context.driver.eventCreate(this.#flags)),
    );
  }

  /** A new event that completes with the last recording. */
  #twin(): DriverEvent {
    const { driver } = this.#context;
    const twin = this.#create();
    this.#context.run(() => {
      const stream = driver.streamCreateWithPriority(driver.CUstream_flags.NON_BLOCKING, 0);
      driver.streamWaitEvent(stream, this.current, 0);
      driver.eventRecord(twin.handle, stream);
      driver.streamDestroy(stream);
    });
    return twin;
  }
}
