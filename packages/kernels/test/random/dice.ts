export class Dice {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed + 1, 0x9e3779b1);
  }

  below(count: number): number {
    this.#state = (this.#state + 0x6d2b79f5) | 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 16), 0x7feb352d);
    bits = Math.imul(bits ^ (bits >>> 15), 0x846ca68b);
    return Math.floor((((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32) * count);
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  /** Runs one of the choices. A number before one is its weight. */
  choose(...choices: (number | (() => string))[]): string {
    const weight = (at: number) => (typeof choices[at - 1] === "number" ? choices[at - 1] : 1) as number;
    const all = choices.flatMap((each, at) => (typeof each === "number" ? [] : Array(weight(at)).fill(each)));
    return this.pick(all)();
  }
}
