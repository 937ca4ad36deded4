import type { EventHandle, StreamHandle } from "../backend/port.ts";
import { type Context, perContext } from "./context.ts";
import { Fifo } from "./fifo.ts";

/** An event that completes when a timeline reaches a position. */
export interface Mark {
  readonly position: number;
  readonly event: EventHandle;
  /** The timeline, and any thread that sleeps on the event. At zero the event is used again. */
  holds: number;
  /** Whose the event is, if not the context's. It is held for as long as the mark is. */
  readonly lender: { drop(): void } | undefined;
}

const MARKS_BEFORE_RETIRING = 32;

/**
 * A stream's work, numbered from 1. Submitting costs a counter: events are recorded only when something
 * must wait for a position.
 */
export class Timeline {
  readonly context: Context;
  readonly handle: StreamHandle;
  /** Whether the caller, not core, orders this stream after others. */
  readonly manual: boolean;
  submitted = 0;
  /** The furthest position that is known to have finished. */
  completed = 0;
  /** When a short copy that was just queued should be over. Waits poll until then, and so notice at once. */
  pollUntil = 0;
  closed = false;
  /** How many other libraries may queue work here that must end before something of core's is released. */
  borrowers = 0;
  /** Unfinished marks, in order. */
  readonly #marks = new Fifo<Mark>();
  /** How far this timeline has been made to wait for others. */
  readonly #followed = new WeakMap<Timeline, number>();

  constructor(context: Context, handle: StreamHandle, manual: boolean) {
    this.context = context;
    this.handle = handle;
    this.manual = manual;
    timelinesOf(context).add(this);
  }

  /** After this the handle is never used again: a last mark stands for all of its work. */
  close(): void {
    if (this.borrowers > 0) this.submitted++;
    if (this.completed < this.submitted) this.context.cleanUp(() => this.mark(this.submitted));
    this.closed = true;
  }

  /** Whether a mark at or after `position` is pending. */
  isMarked(position: number): boolean {
    return this.#marks.length > 0 && this.#marks.at(this.#marks.length - 1).position >= position;
  }

  hasMarkBefore(position: number): boolean {
    return this.#marks.length > 0 && this.#marks.at(0).position < position;
  }

  /** The earliest mark at or after an unfinished position, recorded now if there is none. */
  mark(position: number): Mark {
    if (!this.isMarked(position)) return this.context.run(() => this.markEnd());
    return this.#marks.at(this.#marksBefore(position));
  }

  /** Makes a mark of an event that was recorded at an unfinished position. */
  borrowMark(position: number, event: EventHandle, lender: { drop(): void }): void {
    this.#marks.insert(this.#marksBefore(position), { position, event, holds: 1, lender });
  }

  #marksBefore(position: number): number {
    const marks = this.#marks;
    let low = 0;
    for (let high = marks.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (marks.at(middle).position < position) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Marks the work that has been submitted so far. The context must be current. */
  markEnd(): Mark {
    const { context } = this;
    const marks = this.#marks;
    if (marks.length >= MARKS_BEFORE_RETIRING) {
      // On a stream that keeps up, one query answers for most of the list.
      const recent = marks.at(marks.length - MARKS_BEFORE_RETIRING / 4);
      if (context.driver.eventQuery(recent.event)) this.advance(recent.position);
      else this.retireMarks();
    }
    const event = context.takeEvent();
    context.driver.eventRecord(event, this.handle);
    const mark = { position: this.submitted, event, holds: 1, lender: undefined };
    marks.push(mark);
    return mark;
  }

  dropMark(mark: Mark): void {
    if (--mark.holds > 0) return;
    if (mark.lender === undefined) this.context.returnEvent(mark.event);
    else mark.lender.drop();
  }

  /** Notes that everything up to `position` has finished. */
  advance(position: number): void {
    if (position > this.completed) {
      this.completed = position;
      if (this.context.prints) this.context.flushPrints();
    }
    const marks = this.#marks;
    while (marks.length > 0 && marks.at(0).position <= position) this.dropMark(marks.shift());
  }

  /** Advances past the marks that have completed. */
  retireMarks(): void {
    const { context } = this;
    const marks = this.#marks;
    if (marks.length === 0) return;
    context.run(() => {
      // Marks complete in order, so a few queries answer for a long list.
      for (let step = 1; step > 0; step = Math.min(step, marks.length)) {
        const { event, position } = marks.at(step - 1);
        const done = context.driver.eventQuery(event);
        if (done) this.advance(position);
        step = done ? 2 * step : step >> 1;
      }
    });
  }

  /** Asks the driver, without waiting. After a "no" a mark is in place, so even a busy stream gets to "yes". */
  hasReached(position: number): boolean {
    if (position <= this.completed) return true;
    this.retireMarks();
    if (position <= this.completed) return true;
    if (this.isMarked(position)) return false;
    const { context } = this;
    if (context.run(() => context.driver.streamQuery(this.handle))) this.advance(this.submitted);
    else this.mark(position);
    return position <= this.completed;
  }

  /** Whether `follow` would have to add a wait. */
  mustFollow(other: Timeline, position: number): boolean {
    return other !== this && position > other.completed && position > (this.#followed.get(other) ?? 0);
  }

  /** Makes later work here wait until `other` reaches `position`. This timeline's context must be current. */
  follow(other: Timeline, position: number): void {
    if (!this.mustFollow(other, position)) return;
    const mark = other.mark(position);
    this.context.driver.streamWaitEvent(this.handle, mark.event, 0);
    this.#followed.set(other, mark.position);
  }
}

/** Every stream of a context's that is open or still has work. */
export const timelinesOf = perContext(() => new Set<Timeline>());

/** Where work goes when no stream is given. */
export const defaultTimelineOf = perContext(
  (context) => new Timeline(context, context.createPermanentStream(), false),
);

/** Whether any of a context's streams has unfinished work, after asking the driver. */
export function hasPendingWork(context: Context): boolean {
  for (const timeline of timelinesOf(context)) if (!timeline.hasReached(timeline.submitted)) return true;
  return false;
}
