import type { Addon } from "@cuda-node/native/internal";
import { optionalAddon } from "./optional-addon.ts";

type WeakSlots = Addon["weak"];

/** Weak references that a minor collection clears, even inside a synchronous loop, each with a value to go by. */
export class WeakTable<Value> {
  readonly #slots: WeakSlots;
  readonly #values: (Value | undefined)[] = [];
  readonly #unused: number[] = [];

  constructor(slots: WeakSlots) {
    this.#slots = slots;
  }

  /** `value` must not lead to `target`. Returns the slot, which is taken until `delete`. */
  add(target: object, value: Value | undefined): number {
    const slot = this.#unused.pop() ?? this.#values.length;
    this.#slots.watch(slot, target);
    this.#values[slot] = value;
    return slot;
  }

  targetOf(slot: number): object | undefined {
    return this.#slots.target(slot);
  }

  delete(slot: number): void {
    this.#slots.unwatch(slot);
    this.#vacate(slot);
  }

  /** Deletes those of `slots` whose targets have been collected, and adds their values to `values`. */
  sweep(slots: Uint32Array, values: Value[]): void {
    for (let i = this.#slots.sweep(slots) - 1; i >= 0; i--) {
      values.push(this.#values[slots[i]] as Value);
      this.#vacate(slots[i]);
    }
  }

  #vacate(slot: number): void {
    this.#values[slot] = undefined;
    this.#unused.push(slot);
  }
}

/** A thread has one set of slots, so call this once. */
export function openWeakTable<Value>(): WeakTable<Value> | undefined {
  const addon = optionalAddon();
  return addon && new WeakTable(addon.weak);
}
