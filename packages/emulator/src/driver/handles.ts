import { inspect } from "node:util";
import { hex, refuse } from "./refusal.ts";

// No number is given twice, even after a reset, so a stale handle is always an error.
let next = 0x1000n;

/** The live objects of one kind, by their handles. */
export class Handles<Handle extends bigint, Item extends object> {
  readonly #kind: string;
  readonly #status: string;
  readonly #items = new Map<bigint, Item>();
  readonly #handles = new WeakMap<Item, Handle>();

  constructor(kind: string, status = "INVALID_HANDLE") {
    this.#kind = kind;
    this.#status = status;
  }

  /** The item's handle, which is made on first asking. */
  of(item: Item): Handle {
    const known = this.#handles.get(item);
    if (known !== undefined) return known;
    next += 0x10n;
    this.#items.set(next, item);
    this.#handles.set(item, next as Handle);
    return next as Handle;
  }

  get(handle: bigint | null | undefined): Item {
    const given = handle ?? 0n;
    if (typeof given !== "bigint")
      throw new TypeError(`A ${this.#kind} needs a bigint, got ${inspect(given)}.`);
    return (
      this.#items.get(given) ??
      refuse(this.#status, `${hex(given)} is not a ${this.#kind}, or is one that has been destroyed.`)
    );
  }

  delete(item: Item): void {
    this.#items.delete(this.#handles.get(item) ?? 0n);
  }

  values(): Item[] {
    return [...this.#items.values()];
  }
}
