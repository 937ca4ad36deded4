const REMEMBERED = 4;
/** In milliseconds: how far a wait may be from an earlier one's length, and still count as a repeat of it. */
const MARGIN = { least: 0.5, share: 1 / 32, most: 2.5 };

function marginOf(length: number): number {
  return Math.min(MARGIN.least + length * MARGIN.share, MARGIN.most);
}

/** When a long wait is likely to end. Programs repeat themselves, so that is when one of the last few did. */
export class Forecast {
  /** Newest first, and no two alike. */
  #lengths: number[] = [];

  note(length: number): void {
    const others = this.#lengths.filter((other) => Math.abs(other - length) > marginOf(other));
    this.#lengths = [length, ...others.slice(0, REMEMBERED - 1)];
  }

  /** The milliseconds until a wait of this age is likely to end: none if it is now, and Infinity if nothing says. */
  quietFor(age: number): number {
    let quiet = Number.POSITIVE_INFINITY;
    for (const length of this.#lengths) {
      const margin = marginOf(length);
      if (age < length + margin) quiet = Math.min(quiet, Math.max(length - margin - age, 0));
    }
    return quiet;
  }
}
