import type { HostFunction } from "../backend/port.ts";
import type { Context } from "../queue/context.ts";
import { callAlone, dueHostCalls } from "../queue/host-calls.ts";
import { Resource } from "../queue/resource.ts";
import { defaultTimelineOf } from "../queue/timeline.ts";

const FAULT_CHECK_MS = 100;

/** A JavaScript host function. The driver leaves word when work reaches it, and goes on. */
export class HostCall extends Resource {
  readonly function: HostFunction;
  #callback: (() => void) | undefined;
  #due = 0;
  #keepAlive: NodeJS.Timeout | undefined;

  constructor(context: Context, callback: () => void) {
    super(context, () => {
      this.#callback = undefined;
      this.function.release();
    });
    this.#callback = callback;
    this.function = context.port.services.createHostFunction(() => this.#arrive());
  }

  /** Keeps the function, and the process, for one more call. */
  expect(): void {
    if (this.#due++ > 0) return;
    this.hold();
    dueHostCalls.set(this, this.context.port.services);
    this.#keepAlive = setInterval(() => this.#giveUpIfLost(), FAULT_CHECK_MS);
  }

  #arrive(): void {
    const callback = this.#callback;
    if (this.#due > 0 && --this.#due === 0) {
      this.#stopWaiting();
      this.drop();
    }
    // Some drivers call even when the work before the node has failed.
    if (!this.#giveUpIfLost() && callback) callAlone(callback);
  }

  #stopWaiting(): void {
    clearInterval(this.#keepAlive);
    dueHostCalls.delete(this);
  }

  /** After a fault the driver may call nothing, and tells of the fault only when it is asked. */
  #giveUpIfLost(): boolean {
    const { context } = this;
    context.cleanUp(() => context.driver.streamQuery(defaultTimelineOf(context).handle));
    if (context.fault !== undefined) this.#stopWaiting();
    return context.fault !== undefined;
  }
}
