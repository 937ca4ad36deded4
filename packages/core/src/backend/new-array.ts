// Results are ordinary arrays: one over core's own pages could not be transferred, and would be freed only by the
// event loop.
import { addon } from "@cuda-node/native/internal";

const CLEARED_UP_TO = 512 << 10;
const HUGE_PAGES_FROM = 4 << 20;
const FENCED_FROM = 64 << 10;
/** glibc maps larger blocks one by one, outside its heap. */
const FENCED_BELOW = 32 << 20;
/** About how many bytes of arrays V8 frees at a time. Fewer than that have left no pages to reuse. */
const BYTES_PER_COLLECTION = 32 << 20;
/** A fence that is further than this from a result is not in the same heap. */
const SAME_HEAP = 1n << 30n;
const IDLE_MS = 1000;

/**
 * An untouched block above the recent results. When they are collected, glibc would give the top of its heap back
 * to the system, and the next results would fault it in again. Below a block that is in use, it cannot.
 */
let fence: { readonly block: Uint8Array; readonly address: bigint } | undefined;
let bytesSinceIdle = 0;

/** Memory for a result that is about to be filled, made as cheap to write as it can be. */
export function allocateArray(byteLength: number): ArrayBuffer {
  // Clearing a small one brings it into the cache while its data crosses the bus. The largest come cleared.
  const uncleared = byteLength > CLEARED_UP_TO && byteLength <= 2 ** 30;
  const buffer = uncleared ? Buffer.allocUnsafeSlow(byteLength).buffer : new ArrayBuffer(byteLength);
  if (byteLength >= HUGE_PAGES_FROM) addon().adviseHugePages(new DataView(buffer));
  if (byteLength >= FENCED_FROM && byteLength < FENCED_BELOW && process.platform === "linux") fenceIn(buffer);
  return buffer;
}

function fenceIn(result: ArrayBuffer): void {
  if (bytesSinceIdle === 0) removeFenceWhenIdle(result.byteLength);
  bytesSinceIdle += result.byteLength;
  if (bytesSinceIdle < BYTES_PER_COLLECTION) return;
  const height = (fence?.address ?? 0n) - addon().addressOf(new DataView(result));
  if (height > 0n && height < SAME_HEAP) return;
  // A smaller block could land in a gap further down.
  const block = Buffer.allocUnsafeSlow(result.byteLength);
  fence = { block, address: addon().addressOf(block) };
}

function removeFenceWhenIdle(bytesSoFar: number): void {
  setTimeout(() => {
    if (bytesSinceIdle > bytesSoFar) removeFenceWhenIdle(bytesSinceIdle);
    else [fence, bytesSinceIdle] = [undefined, 0];
  }, IDLE_MS).unref();
}
