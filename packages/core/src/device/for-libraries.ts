import { type Claim, claiming } from "@cuda-node/native/internal";
import { checkFunction } from "../checks/callback.ts";
import { misuse } from "../checks/misuse.ts";
import { difference } from "../elements/compatibility.ts";
import { elementLayout } from "../elements/element-types.ts";
import type { ElementType } from "../elements/types.ts";
import { contextOf } from "../memory/allocation/location.ts";
import { createOrReclaim } from "../memory/allocation/out-of-memory.ts";
import { type Stream, timelineOf } from "../stream/stream.ts";
import type { Device } from "./device.ts";

/** Makes the device's context current for calls that queue no work, such as those that create a library's handle. */
export function withContext<Result>(device: Device, calls: () => Result): Result {
  checkFunction("withContext", calls);
  return contextOf("withContext", device).run(calls);
}

/**
 * Like `withContext`, outside any capture, for a call that allocates device memory itself. While it throws an error for
 * which `isShort` is true, core frees what it would free for its own allocations, and calls it again.
 */
export function withRoom<Result>(
  device: Device,
  create: () => Result,
  isShort: (error: unknown) => boolean,
): Result {
  checkFunction("withRoom", create);
  checkFunction("withRoom: isShort", isShort);
  return createOrReclaim(contextOf("withRoom", device), create, isShort);
}

/** A call on another thread, which can be waited for in either way. */
export interface ThreadCall<Result> {
  /** Resolves when the call has ended, even if it failed. */
  readonly ended: Promise<unknown>;
  /** Gives its result, or throws its error. Before the end, it blocks. */
  result(): Result;
}

/**
 * Starts the one promise form of the bindings that `start` calls, with the device's context current. Unlike that
 * promise, the call can be blocked for, and the exit of the process and the clean-up after a worker wait for it.
 */
export function startOnThread<Result>(device: Device, start: () => Promise<Result>): ThreadCall<Result> {
  const subject = "startOnThread";
  checkFunction(subject, start);
  const claim: Claim = {};
  const ended = Promise.allSettled([contextOf(subject, device).run(() => claiming(claim, start))]);
  if (claim.result === undefined)
    throw new TypeError(
      `${subject}: the function must call a promise form of the bindings, with valid arguments.`,
    );
  return { ended, result: claim.result as () => Result };
}

/**
 * If this thread is a worker, the C function at `destructor` is called with the handle once the worker has ended and its
 * streams are idle, between other threads' captures. Call the result before you destroy the handle yourself.
 */
export function destroyAfterWorker(device: Device, destructor: bigint, handle: bigint): () => void {
  const subject = "destroyAfterWorker";
  if (typeof destructor !== "bigint" || destructor <= 0n)
    throw misuse(`${subject}: destructor`, "the address of a C function", destructor);
  if (typeof handle !== "bigint") throw misuse(`${subject}: handle`, "a bigint", handle);
  const context = contextOf(subject, device);
  const ticket = context.own(destructor, handle);
  return () => void context.disown(ticket);
}

/** Returns the stream that a `stream` option asks for, which must be open and of this device. */
export function checkStream(subject: string, device: Device, stream: unknown): Stream {
  timelineOf(contextOf(subject, device), stream, subject);
  return (stream as Stream | undefined) ?? device.stream;
}

/** Whether core would copy between buffers of these types. Structs are compared by their layouts. */
export function isSameType(a: ElementType, b: ElementType): boolean {
  return difference(elementLayout(a, "isSameType"), elementLayout(b, "isSameType")) === undefined;
}
