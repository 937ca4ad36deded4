// Tells a profiler which call is behind work that is launched later. docs/extending.md describes the channels.
import { channel } from "node:diagnostics_channel";
import type { Deferral, Resumption } from "@cuda-node/core/extend";

const deferrals = channel("cuda-node:defer");
const resumptions = channel("cuda-node:resume");

export function isProfiled(): boolean {
  return deferrals.hasSubscribers;
}

/** What the profiler wants to keep of the call in progress. */
export function originOf(name: string, earlier?: unknown): unknown {
  const deferral: Deferral = { name, origin: earlier };
  deferrals.publish(deferral);
  return deferral.origin;
}

/** The cause of work that the call in progress asks for, while anyone listens. */
export function causeOf(name: string, earlier?: unknown): Resumption | undefined {
  return isProfiled() ? { origin: originOf(name, earlier) } : undefined;
}

let current: Resumption = { origin: undefined };

/** Makes what `action` submits the work of `cause`, whenever it is called. */
export function because(cause: Resumption | undefined, action: () => void): () => void {
  if (cause === undefined) return action;
  return () => {
    const outer = current;
    current = cause;
    resumptions.publish(cause);
    try {
      action();
    } finally {
      current = outer;
      resumptions.publish(outer);
    }
  };
}
