import { refuseInCapture } from "../../queue/capturing.ts";
import type { Timeline } from "../../queue/timeline.ts";
import { labelOf, submitWork } from "../../queue/work.ts";
import { allocateScratch } from "../allocation/allocators.ts";
import { runAside } from "../allocation/clear.ts";
import type { Place } from "../allocation/extent.ts";
import { quietTimeline } from "../allocation/pool-allocator.ts";
import { attributesOf, batchDriver, type CopyHints } from "./copy-hints.ts";

/** Queues a copy between any two places, which may overlap, and returns its position. */
export function copyBytes(
  timeline: Timeline,
  to: Place,
  from: Place,
  byteLength: number,
  hints?: CopyHints,
): number {
  if (hints?.access === "call") return copyFromSnapshot(timeline, to, from, byteLength);
  const distance = to.address > from.address ? to.address - from.address : from.address - to.address;
  if (!needsDetour(to, from, distance < byteLength))
    return copyDirectly(timeline, to, from, byteLength, hints);
  return detour(timeline, to, from, byteLength, (target, source) =>
    copyDirectly(timeline, target, source, byteLength),
  );
}

/** The driver would block for all of the stream's work, and only CUDA 13 can be asked. */
function copyFromSnapshot(timeline: Timeline, to: Place, from: Place, byteLength: number): number {
  refuseInCapture();
  const snapshot = allocateScratch(byteLength, quietTimeline(timeline.context));
  try {
    runAside(timeline.context, (aside) => copyDirectly(aside, snapshot, from, byteLength));
    return copyDirectly(timeline, to, snapshot, byteLength);
  } finally {
    snapshot.close();
  }
}

/**
 * The driver's copies may not overlap. And it copies from host to host on the calling thread, after waiting for
 * the stream.
 */
export function needsDetour(to: Place, from: Place, overlapping: boolean): boolean {
  return overlapping || (to.kind === "pinned" && from.kind === "pinned");
}

/** Makes a copy in two legs, by way of scratch memory, and returns the position of the second. */
export function detour(
  timeline: Timeline,
  to: Place,
  from: Place,
  byteLength: number,
  copy: (target: Place, source: Place) => number,
): number {
  const scratch = allocateScratch(byteLength, timeline);
  try {
    copy(scratch, from);
    return copy(to, scratch);
  } finally {
    scratch.close();
  }
}

function copyDirectly(
  timeline: Timeline,
  to: Place,
  from: Place,
  byteLength: number,
  hints?: CopyHints,
): number {
  const { driver } = timeline.context;
  // Hints change only the speed, so a driver that takes none gives the same result.
  const newer = hints && batchDriver(timeline, "Copy attributes");
  const attributes = newer && attributesOf(newer, hints, [from.resource]);
  const [target, source] = [to.resource.context, from.resource.context];
  const betweenDevices = target !== source && to.kind === "device" && from.kind === "device";
  return submitWork(labelOf("copy", byteLength), timeline, [from.resource], [to.resource], (stream) => {
    if (betweenDevices)
      driver.memcpyPeerAsync(to.address, target.handle, from.address, source.handle, byteLength, stream);
    else if (newer && attributes)
      newer.memcpyWithAttributesAsync(to.address, from.address, byteLength, attributes, stream);
    else if (from.kind === "pinned" && to.kind === "device")
      driver.memcpyHtoDAsync(to.address, from.address, byteLength, stream);
    else if (from.kind === "device" && to.kind === "pinned")
      driver.memcpyDtoHAsync(to.address, from.address, byteLength, stream);
    else driver.memcpyAsync(to.address, from.address, byteLength, stream);
  });
}

/** A slow estimate for PCIe, and the longest that is worth a busy event loop to save a thread's wake-up. */
const BUS_BYTES_PER_MS = 25e6;
const LONGEST_POLL_MS = 12;

/** Lets waits, `ready()` and `array` learn promptly of the end of a copy, whatever is queued behind it. */
export function watchPinnedCopy(timeline: Timeline, position: number, byteLength: number): void {
  timeline.mark(position);
  const expected = byteLength / BUS_BYTES_PER_MS;
  if (expected <= LONGEST_POLL_MS) timeline.pollUntil = performance.now() + expected;
}
