import { type Addon, addon } from "./addon.ts";

export type Finished = (status: number, block: Uint8Array) => void;
export type Notified = (values: (bigint | Uint8Array | null)[]) => void;

/** What to run when a thread reports, by id. */
export const calls = new Map<number, Finished>();
export const callbacks = new Map<number, Notified>();

let listening = false;
let lastId = 0;
let holds = 0;

export function nextId(): number {
  return ++lastId;
}

/** The addon, with reports from its threads routed to {@link calls} and {@link callbacks}. */
export function listeningAddon(): Addon {
  const native = addon();
  if (!listening) {
    listening = true;
    native.listen({
      finished: (id, status, block) => calls.get(id)?.(status, block),
      notified: (id, values) => callbacks.get(id)?.(values),
    });
    // `process.exit()` skips the addon's clean-up hooks.
    process.once("exit", () => native.drain());
  }
  return native;
}

/** One reason to keep the event loop alive for a report from a thread. */
export class LoopHold {
  #held = false;
  #ended = false;

  ref(): void {
    if (this.#held || this.#ended) return;
    this.#held = true;
    if (++holds === 1) addon().keepAlive(true);
  }

  unref(): void {
    if (!this.#held) return;
    this.#held = false;
    if (--holds === 0) addon().keepAlive(false);
  }

  end(): void {
    this.unref();
    this.#ended = true;
  }
}
