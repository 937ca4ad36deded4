import { createHash } from "node:crypto";

/** Seeded inputs. They use only exact operations, so that every machine makes the ones that were recorded. */
export class Random {
  readonly #seed: string;
  #draws = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  bytes(length: number): Uint8Array<ArrayBuffer> {
    const hash = createHash("shake128", { outputLength: length });
    return new Uint8Array(hash.update(`${this.#seed} ${this.#draws++}`).digest());
  }

  words(length: number): Uint32Array<ArrayBuffer> {
    return new Uint32Array(this.bytes(4 * length).buffer);
  }

  /** Integers from -1000 to 1000. */
  small(length: number): Int32Array {
    return Int32Array.from(this.words(length), (word) => (word % 2001) - 1000);
  }

  /** Between -1 and 1. */
  doubles(length: number): Float64Array {
    return Float64Array.from(this.words(length), (word) => word / 2147483659 - 1);
  }

  floats(length: number): Float32Array {
    return Float32Array.from(this.doubles(length));
  }

  below(limit: number): number {
    return this.words(1)[0] % limit;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }
}
