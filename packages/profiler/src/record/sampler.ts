import { callingLine } from "./stack.ts";

/** Reading the stack costs several launches, so a fast loop gets one reading in this time. */
const MS_PER_READING = 1;
/** The readings that can be saved up, so that a short program has every line. */
const MOST_SAVED = 256;
/** Each name gets this many whatever they cost, so that no row lacks a line. */
const FREE_READINGS = 4;
const MOST_NAMES = 4096;

/** Decides which calls have their line read. */
export class Sampler {
  readonly #everyLine: boolean;
  readonly #readings = new Map<string, number>();
  #saved = MOST_SAVED;
  #savedAt = performance.now();

  constructor(everyLine: boolean) {
    this.#everyLine = everyLine;
  }

  /** The line of the call in progress. It is "" if there is none, and `undefined` if it was not read. */
  lineFor(name: string, now: number): string | undefined {
    const saved = Math.min(MOST_SAVED, this.#saved + (now - this.#savedAt) / MS_PER_READING);
    this.#saved = saved >= 1 ? saved - 1 : saved;
    this.#savedAt = now;
    const readings = this.#readings.get(name) ?? 0;
    if (readings < FREE_READINGS) this.#note(name, readings + 1);
    else if (saved < 1 && !this.#everyLine) return undefined;
    return callingLine();
  }

  /** For work whose line was up to an earlier call. If it was not read, a name with no line yet gets this call's. */
  lineAfter(name: string, earlier: string | undefined): string | undefined {
    if (this.#readings.has(name)) return earlier;
    this.#note(name, 1);
    return earlier ?? callingLine();
  }

  #note(name: string, readings: number): void {
    if (this.#readings.size >= MOST_NAMES) this.#readings.clear();
    this.#readings.set(name, readings);
  }
}
