// Moves an encoded call to a background thread, which must not touch JavaScript's memory.

import { callInBackground, takeClaim } from "@cuda-node/native/internal";
import type { BackgroundRequest, FinishedCall } from "../addon.ts";
import { bytes, bytesOf, putPointer, setStackTop, stackTop, targetOf } from "./frame.ts";
import type { Scope } from "./scope.ts";

type Destination = Omit<BackgroundRequest, "block" | "relocations">;

const padded = (size: number): number => Math.ceil(size / 16) * 16;

/** The scope's memory followed by its typed arrays, with offsets in place of pointers. */
function pack({ start, attachments, pointers = [] }: Scope, end: number) {
  const block = Buffer.alloc(attachments.reduce((total, { size }) => total + padded(size), end - start));
  block.set(bytes.subarray(start, end));
  for (const at of pointers) block.writeBigUInt64LE(BigInt(targetOf(at) - start), at - start);
  let next = end - start;
  const offsets = attachments.map(({ at, view, size }) => {
    const content = bytesOf(view);
    if (content.length < size)
      throw new RangeError("An array was detached or resized while a call was prepared.");
    const offset = next;
    block.set(content.subarray(0, size), offset);
    block.writeBigUInt64LE(BigInt(offset), at - start);
    next += padded(size);
    return offset;
  });
  const relocations = Uint32Array.from([...pointers, ...attachments.map(({ at }) => at)], (at) => at - start);
  return { block, relocations, offsets };
}

function unpack(
  { start, attachments, pointers = [] }: Scope,
  end: number,
  block: Uint8Array,
  offsets: number[],
): void {
  bytes.set(block.subarray(0, end - start), start);
  const fields = new DataView(block.buffer, block.byteOffset);
  for (const at of pointers) {
    const offset = fields.getBigUint64(at - start, true);
    if (offset <= end - start) putPointer(at, start + Number(offset));
  }
  for (const [index, { view, size, writable }] of attachments.entries()) {
    if (!writable) continue;
    if (view.byteLength < size)
      throw new RangeError("An array was detached or resized before its call finished.");
    bytesOf(view).set(block.subarray(offsets[index], offsets[index] + size));
  }
}

/** Starts an encoded call, and closes its scope at once. The finished call is back in the frame while `decode` runs. */
export async function startInBackground(
  scope: Scope,
  destination: Destination,
  decode: (status: number) => unknown,
): Promise<unknown> {
  const end = stackTop();
  scope.close();
  const { block, relocations, offsets } = pack(scope, end);
  const resume = (finished: FinishedCall): unknown => {
    // No other call is under way when a promise continues or is joined, so the scope's old place is free.
    const top = stackTop();
    setStackTop(end);
    try {
      unpack(scope, end, finished.block, offsets);
      return decode(finished.status);
    } finally {
      setStackTop(top);
    }
  };
  const claim = takeClaim();
  if (claim === undefined) return resume(await callInBackground({ ...destination, block, relocations }).done);
  const { done, join } = callInBackground({
    ...destination,
    block,
    relocations,
    drain: true,
    joinable: true,
  });
  claim.result = () => resume((join as () => FinishedCall)());
  return done;
}

const PER_THREAD_STREAM = 2n;
const EVENT_DISABLE_TIMING = 2;

/** Whether a stream means something else on another thread. */
export function isPerThread(stream: unknown, nullIsPerThread: boolean): boolean {
  return stream === PER_THREAD_STREAM || (nullIsPerThread && (stream === null || stream === 0n));
}

/** Waits for the caller's per-thread stream, which a background thread can reach only through an event. */
export async function waitThroughEvent<Event>(
  create: (flags: number) => Event,
  record: (event: Event) => void,
  wait: (event: Event) => Promise<void>,
  destroy: (event: Event) => void,
): Promise<void> {
  const event = create(EVENT_DISABLE_TIMING);
  try {
    record(event);
    await wait(event);
  } catch (error) {
    // After a fault the event cannot be destroyed either, and the first error is the one that matters.
    await Promise.allSettled([Promise.resolve(event).then(destroy)]);
    throw error;
  }
  destroy(event);
}
