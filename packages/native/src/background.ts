import type { BackgroundRequest, FinishedCall } from "./addon.ts";
import { calls, LoopHold, listeningAddon, nextId } from "./listener.ts";

/** A C call running on one of the addon's threads. It keeps the process alive until `unref()`. */
export interface BackgroundCall {
  readonly done: Promise<FinishedCall>;
  /** Blocks until it has ended. Only for a call that is `joinable`. */
  readonly join?: () => FinishedCall;
  ref(): void;
  unref(): void;
}

export function callInBackground(request: BackgroundRequest): BackgroundCall {
  return follow((id) => listeningAddon().callInBackground(id, request));
}

/** Where a promise form leaves the function that blocks for its result. */
export interface Claim {
  result?: () => unknown;
}

// Under tsx or Jest, the bindings have a copy of this package that is not core's.
const CLAIM = Symbol.for("cuda-node.claim");
const shared = globalThis as { [CLAIM]?: Claim };

/** Has the first promise form that `start` calls fill in the claim. Its promise then only tells of the end. */
export function claiming<T>(wanted: Claim, start: () => T): T {
  shared[CLAIM] = wanted;
  try {
    return start();
  } finally {
    delete shared[CLAIM];
  }
}

export function takeClaim(): Claim | undefined {
  const taken = shared[CLAIM];
  delete shared[CLAIM];
  return taken;
}

/**
 * Has the system load a library on another thread, so that `open` finds it in place. Relocating a large one
 * would stall the event loop. If it fails, so will `open`, and say why.
 */
export async function preload(path: string): Promise<void> {
  await follow((id) => void listeningAddon().preload(id, path)).done;
}

function follow(start: (id: number) => BackgroundCall["join"]): BackgroundCall {
  const id = nextId();
  const join = start(id);
  const hold = new LoopHold();
  hold.ref();
  const done: BackgroundCall["done"] = new Promise((resolve) => {
    calls.set(id, (status, block) => {
      calls.delete(id);
      hold.end();
      resolve({ status, block });
    });
  });
  return { done, join, ref: () => hold.ref(), unref: () => hold.unref() };
}
