/** A queue. An array will not do, because `shift` moves all of a long one. */
export class Fifo<T> {
  #items: (T | undefined)[] = [];
  #head = 0;

  get length(): number {
    return this.#items.length - this.#head;
  }

  /** The item that has `index` others before it. */
  at(index: number): T {
    return this.#items[this.#head + index] as T;
  }

  push(item: T): void {
    this.#items.push(item);
  }

  /** Puts an item behind `index` others. */
  insert(index: number, item: T): void {
    this.#items.splice(this.#head + index, 0, item);
  }

  /** It must not be empty. */
  shift(): T {
    const items = this.#items;
    const first = items[this.#head] as T;
    items[this.#head++] = undefined;
    if (this.#head >= 64 && 2 * this.#head >= items.length) {
      this.#items = items.slice(this.#head);
      this.#head = 0;
    }
    return first;
  }
}
