// Work in the queue that waits for other threads between its steps.
import type { ThreadCall } from "@cuda-node/core/extend";

/** It yields each call that it waits for. */
export type Steps<Result = void> = Generator<ThreadCall<unknown>, Result, void>;

export function* awaited<Result>(call: ThreadCall<Result>): Steps<Result> {
  yield call;
  return call.result();
}

export class Task {
  readonly #step: () => ThreadCall<unknown> | undefined;
  readonly #onward: () => void;
  #waitsFor: ThreadCall<unknown> | undefined;

  /** `step` gives what the next one must wait for, if there is a next. `onward` hears when that has ended. */
  constructor(step: () => ThreadCall<unknown> | undefined, onward: () => void) {
    this.#step = step;
    this.#onward = onward;
  }

  /** Takes a step if it can, and tells whether that was the last. */
  advance(): boolean {
    if (this.#waitsFor !== undefined) return false;
    const call = this.#step();
    this.#waitsFor = call;
    void call?.ended.then(() => {
      if (this.#waitsFor !== call) return;
      this.#waitsFor = undefined;
      this.#onward();
    });
    return call === undefined;
  }

  /** Lets the next step be taken at once. That asks for the call's result, and so blocks. */
  hurry(): void {
    this.#waitsFor = undefined;
  }
}
