/** A sequence of pseudo-random numbers: a counter, passed through an integer hash. */
export class Random {
  #counter: number;

  /** Different `parts` of one seed give unrelated sequences. */
  constructor(seed: number, part: number) {
    this.#counter = scramble(scramble(seed) + part);
  }

  /** An integer from 0 to `limit - 1`. */
  below(limit: number): number {
    this.#counter = (this.#counter + 0x9e3779b9) | 0;
    return Math.floor((scramble(this.#counter) / 2 ** 32) * limit);
  }
}

function scramble(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return (twice ^ (twice >>> 16)) >>> 0;
}
