import { callbacks, LoopHold, listeningAddon, type Notified, nextId } from "./listener.ts";

/** A function that notifiers can reach. It does not keep the process alive until `ref()`. */
export interface RegisteredCallback {
  /** The user data to give to C. */
  readonly token: bigint;
  ref(): void;
  unref(): void;
  /** Forgets the function. Notifications that arrive later are dropped. */
  release(): void;
}

export function registerCallback(notified: Notified): RegisteredCallback {
  const id = nextId();
  const token = listeningAddon().callbackToken(id);
  const hold = new LoopHold();
  callbacks.set(id, notified);
  return {
    token,
    ref: () => hold.ref(),
    unref: () => hold.unref(),
    release() {
      callbacks.delete(id);
      hold.end();
    },
  };
}
