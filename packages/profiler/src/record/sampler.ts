import { MOST_NAMES } from "../summary/tally.ts";
import { callingLine } from "./stack.ts";

/** Reading the stack costs several launches, so a fast loop gets one reading in this time. */
const MS_PER_READING = 1;
/** Between calls this close together, a reading takes longer to earn each time that one finds no new line. */
const TIGHT_MS = 0.05;
const BACK_OFF = 1.1;
const MOST_MS_PER_READING = 8;
/** The readings that can be saved up, so that a short program has every line. */
const MOST_SAVED = 256;
/** Each name gets this many whatever they cost, so that no row lacks a line. */
const FREE_READINGS = 4;

/** Decides which calls have their line read. */
export class Sampler {
  readonly #everyLine: boolean;
  readonly #readings = new Map<string, number>();
  readonly #lines = new Set<string>();
  #tightPrice = MS_PER_READING;
  #saved = MOST_SAVED;
  #savedAt = performance.now();

  constructor(everyLine: boolean) {
    this.#everyLine = everyLine;
  }

  /** The line of the call in progress. It is "" if there is none, and `undefined` if it was not read. */
  lineFor(name: string, now: number): string | undefined {
    // A submission that encloses others began before them.
    const gap = Math.max(0, now - this.#savedAt);
    const saved = Math.min(
      MOST_SAVED,
      this.#saved + gap / (gap < TIGHT_MS ? this.#tightPrice : MS_PER_READING),
    );
    this.#saved = saved >= 1 ? saved - 1 : saved;
    this.#savedAt += gap;
    const readings = this.#readings.get(name) ?? 0;
    if (readings < FREE_READINGS) this.#note(name, readings + 1);
    else if (saved < 1 && !this.#everyLine) return undefined;
    return this.#read();
  }

  /** For work whose line was up to an earlier call. If it was not read, a name with no line yet gets this call's. */
  lineAfter(name: string, earlier: string | undefined): string | undefined {
    if (this.#readings.has(name)) return earlier;
    this.#note(name, 1);
    return earlier ?? callingLine();
  }

  #read(): string {
    const line = callingLine();
    const lines = this.#lines;
    this.#tightPrice = lines.has(line)
      ? Math.min(MOST_MS_PER_READING, BACK_OFF * this.#tightPrice)
      : MS_PER_READING;
    if (lines.size >= MOST_NAMES) lines.clear();
    lines.add(line);
    return line;
  }

  #note(name: string, readings: number): void {
    if (this.#readings.size >= MOST_NAMES) this.#readings.clear();
    this.#readings.set(name, readings);
  }
}
