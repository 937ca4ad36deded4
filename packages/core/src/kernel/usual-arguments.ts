// Numbers and plain buffers are packed and ordered in one pass. The driver's launch leaves little of core in the
// processor's caches, so what counts is how much code and data the next one touches, new objects above all.
import type { PointerLayout } from "../elements/pointer-layout.ts";
import { DeviceBuffer } from "../memory/buffers/device-buffer.ts";
import { useAtOnce } from "../queue/submit.ts";
import type { Timeline } from "../queue/timeline.ts";

function takeAddress(address: bigint, layout: PointerLayout, words: Int32Array, word: number): boolean {
  const exact = Number(address);
  if (exact < 0 || exact > Number.MAX_SAFE_INTEGER || (exact & layout.alignmentMask) !== 0) return false;
  words[word] = exact;
  words[word + 1] = exact / 2 ** 32;
  return true;
}

/** Stores a buffer's address, and notes its use at the timeline's last position. `false` leaves it to the full checks. */
export function takeBuffer(
  value: unknown,
  layout: PointerLayout,
  words: Int32Array,
  word: number,
  timeline: Timeline,
): boolean {
  const extent = DeviceBuffer.extentOf(value);
  if (extent === undefined) return typeof value === "bigint" && takeAddress(value, layout, words, word);
  if (extent.viewClosed) return false;
  if (extent.layout !== layout.accepted) {
    if (layout.target !== undefined) return false;
    layout.accept(extent.layout);
  }
  const { resource, addressLow } = extent;
  if (resource.context !== timeline.context || resource.hooks !== undefined) return false;
  if ((addressLow & layout.alignmentMask) !== 0) return false;
  words[word] = addressLow;
  words[word + 1] = extent.addressHigh;
  return useAtOnce(resource, timeline, timeline.submitted, layout.writesAccepted);
}
