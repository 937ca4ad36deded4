import { onAbort } from "../base/abort.ts";
import { hostMemoryOf } from "../base/host-arrays.ts";
import { NOTHING, reserve } from "../queue/submit.ts";
import type { Timeline } from "../queue/timeline.ts";
import { nextSlice } from "../queue/turns.ts";
import { waitFor } from "../queue/wait.ts";
import { copyNow, untilCopyEngineIsFree } from "./copy-now.ts";
import { type Extent, offsetBy } from "./extent.ts";
import { HostRange, Slicer } from "./host-range.ts";

/** Fills a buffer from one array or many chunks, in slices, while no other work may touch it. */
export async function upload(
  timeline: Timeline,
  extent: Extent,
  source: HostRange | AsyncIterable<unknown>,
  signal: AbortSignal | undefined,
): Promise<void> {
  const { resource } = extent;
  const position = reserve(timeline, NOTHING, [resource]);
  resource.hold();
  resource.busy = "still being uploaded (await the upload first)";
  const slicer = new Slicer();
  let copied = 0;
  try {
    for await (const chunk of source instanceof HostRange ? [source] : rangesOf(source, extent, signal)) {
      if (copied + chunk.byteLength > extent.byteLength) {
        throw new RangeError(`upload needs ${extent.byteLength} bytes, got more.`);
      }
      // Not before the first chunk: a file stream that fails with nobody reading it would end the process.
      await waitFor(timeline, position, signal);
      for (let offset = 0; offset < chunk.byteLength; ) {
        await nextSlice();
        await untilCopyEngineIsFree("toDevice", extent, signal);
        signal?.throwIfAborted();
        if (resource.closed) throw new TypeError("upload: the buffer was closed.");
        const address = offsetBy(extent.address, copied + offset);
        offset += slicer.next(chunk.byteLength - offset, (bytes) => {
          copyNow("toDevice", extent, address, chunk.view(offset, bytes));
        });
      }
      copied += chunk.byteLength;
    }
    if (copied < extent.byteLength)
      throw new RangeError(`upload needs ${extent.byteLength} bytes, got ${copied}.`);
  } finally {
    resource.busy = undefined;
    resource.drop();
  }
}

/** Bytes may split elements anywhere. Any other chunk must hold whole elements of the buffer's type. */
async function* rangesOf(
  source: AsyncIterable<unknown>,
  { layout }: Extent,
  signal: AbortSignal | undefined,
): AsyncGenerator<HostRange> {
  const iterator = source[Symbol.asyncIterator]();
  let ended = false;
  try {
    for (;;) {
      const { done, value } = await unlessAborted(iterator.next(), signal);
      ended = done === true;
      if (ended) return;
      yield new HostRange(
        value instanceof Uint8Array ? value : hostMemoryOf(layout, value, "upload: a chunk"),
        "upload",
      );
    }
  } finally {
    // Not awaited: a source that has stalled would never answer, and the first error is the one to report.
    if (!ended) Promise.resolve(iterator.return?.()).catch(() => {});
  }
}

function unlessAborted<T>(next: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (signal === undefined) return next;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    Promise.resolve(next).then(resolve, reject).finally(onAbort(signal, abort));
  });
}
