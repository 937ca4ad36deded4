import type { BackgroundRequest } from "./addon.ts";
import { calls, LoopHold, listeningAddon, nextId } from "./listener.ts";

/** A C call running on one of the addon's threads. It keeps the process alive until `unref()`. */
export interface BackgroundCall {
  readonly done: Promise<{ status: number; block: Uint8Array }>;
  ref(): void;
  unref(): void;
}

export function callInBackground(request: BackgroundRequest): BackgroundCall {
  const id = nextId();
  listeningAddon().callInBackground(id, request);
  const hold = new LoopHold();
  hold.ref();
  const done: BackgroundCall["done"] = new Promise((resolve) => {
    calls.set(id, (status, block) => {
      calls.delete(id);
      hold.end();
      resolve({ status, block });
    });
  });
  return { done, ref: () => hold.ref(), unref: () => hold.unref() };
}
