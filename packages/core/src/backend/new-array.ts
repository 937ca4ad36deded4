import { addon } from "@cuda-node/native/internal";

const HUGE_PAGES_FROM = 4 << 20;
const REUSE_FROM = 64 << 10;
/** Just under the largest block that glibc learns from. */
const EXAMPLE_BYTES = 31 << 20;

let exampleIsDue = true;

/** Memory for a result that is about to be filled, made as cheap to write as it can be. */
export function allocateArray(byteLength: number): ArrayBuffer {
  if (exampleIsDue && byteLength >= REUSE_FROM) {
    // V8 frees arrays 32 MiB at a time. glibc gives that much back to the system, to be faulted in again by
    // the next arrays, until it has seen a block of this size freed. This one is never touched.
    Buffer.allocUnsafeSlow(EXAMPLE_BYTES);
    exampleIsDue = false;
  }
  // Clearing costs most for middling sizes: the largest come from the system already cleared.
  const uncleared = byteLength >= 4096 && byteLength <= 2 ** 30;
  const buffer = uncleared ? Buffer.allocUnsafeSlow(byteLength).buffer : new ArrayBuffer(byteLength);
  if (byteLength >= HUGE_PAGES_FROM) addon().adviseHugePages(new DataView(buffer));
  return buffer;
}
