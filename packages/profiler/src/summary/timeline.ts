import type { TraceEvent } from "../types.ts";

/** How far past its limit the list may grow before it is sorted and cut. */
const SLACK = 1.25;

/** The earliest events. Those of the GPU arrive long after the host's, so arrival cannot decide which are kept. */
export class Timeline {
  dropped = 0;
  readonly #most: number;
  readonly #events: TraceEvent[] = [];
  #cutAt = Number.POSITIVE_INFINITY;

  constructor(most: number) {
    this.#most = most;
  }

  add(event: TraceEvent): void {
    if (event.start >= this.#cutAt) this.dropped++;
    else if (this.#events.push(event) > SLACK * this.#most) this.list();
  }

  list(): TraceEvent[] {
    const late = this.#events.sort((a, b) => a.start - b.start).splice(this.#most);
    this.dropped += late.length;
    this.#cutAt = late[0]?.start ?? this.#cutAt;
    return this.#events;
  }
}
