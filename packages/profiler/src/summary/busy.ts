/** What the host was doing while a device had nothing to run. */
export type Pause = "wait" | "launch" | "other";

/** Records come roughly in order, so the older half of this many can be added up and forgotten. */
const MOST_KEPT = 1 << 17;
/** A longer gap before a tiny kernel is not the cost of launching it. */
const LONGEST_LAUNCH_MS = 0.1;

interface Interval {
  readonly start: number;
  readonly end: number;
  readonly after: Pause;
}

/** How long a device had any work running, and why it had none in between. */
export class BusyTime {
  busy = 0;
  readonly idle: Record<Pause, number> = { wait: 0, launch: 0, other: 0 };
  #intervals: Interval[] = [];
  #reached: number | undefined;

  add(start: number, end: number, after: Pause): void {
    if (this.#intervals.push({ start, end, after }) >= MOST_KEPT) this.#fold(MOST_KEPT / 2);
  }

  finish(): void {
    this.#fold(this.#intervals.length);
  }

  #fold(count: number): void {
    const sorted = this.#intervals.sort((a, b) => a.start - b.start);
    this.#intervals = sorted.slice(count);
    for (let i = 0; i < count; i++) {
      const { start, end, after } = sorted[i];
      const reached: number = this.#reached ?? start;
      const gap = Math.max(0, start - reached);
      this.idle[after === "launch" && gap > LONGEST_LAUNCH_MS ? "other" : after] += gap;
      this.busy += Math.max(0, end - Math.max(start, reached));
      this.#reached = Math.max(reached, end);
    }
  }
}
