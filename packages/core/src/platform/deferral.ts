// The messages with which a library that puts work off tells a profiler where that work came from.
import { Channel } from "./channel.ts";

/** A message of the diagnostics channel `cuda-node:defer`, published within the call that records the work. */
export interface Deferral {
  /** What the work is called. */
  readonly name: string;
  /** A subscriber sets this, and the library keeps it with the work. It may start as that of an earlier call. */
  origin: unknown;
}

/** A message of `cuda-node:resume`. It applies to what is submitted until the next such message. */
export interface Resumption {
  /** That of the work's {@link Deferral}, or `undefined` once the work has been submitted. */
  readonly origin: unknown;
  /** The bytes that its kernel has to read and write. */
  readonly byteLength?: number;
}

const deferrals = new Channel<Deferral>("cuda-node:defer");

/** What a profiler wants to keep of the call in progress. */
export function originOf(name: string): unknown {
  const deferral: Deferral = { name, origin: undefined };
  deferrals.publish(deferral);
  return deferral.origin;
}
