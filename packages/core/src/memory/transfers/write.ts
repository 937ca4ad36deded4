import { OutOfMemoryError } from "../../checks/errors.ts";
import { refuseInCapture } from "../../queue/capturing.ts";
import { type Context, perContext } from "../../queue/context.ts";
import { NOTHING, reserve } from "../../queue/submit.ts";
import type { Timeline } from "../../queue/timeline.ts";
import { spin, waitForSync } from "../../queue/wait.ts";
import { labelOf, submitWork } from "../../queue/work.ts";
import type { Allocation } from "../allocation/allocation.ts";
import { allocateScratch } from "../allocation/allocators.ts";
import type { Extent } from "../allocation/extent.ts";
import { quietTimeline } from "../allocation/pool-allocator.ts";
import { copyBytes } from "./copy.ts";
import { copyNow } from "./copy-now.ts";
import { stagingOf } from "./staging.ts";

/** A device that walks the host's page tables could read ordinary memory after the call has returned. */
const inlineWriterOf = perContext((context) => ({
  writer: context.attribute("PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES")
    ? undefined
    : context.port.services.inlineWriter,
}));

/** The writes that wait in device memory for their streams, oldest first. */
const backlogOf = perContext((context) => ({
  limit: context.driver.deviceTotalMem(context.device) / 8,
  bytes: 0,
  writes: [] as { timeline: Timeline; position: number; byteLength: number }[],
}));

/** Copies an array into a buffer, in the stream's order. It blocks for the copy, but not for earlier work. */
export function write(timeline: Timeline, extent: Extent, source: ArrayBufferView): void {
  const { context } = timeline;
  if (extent.kind === "device" && writeInline(timeline, extent, source)) return;
  const staged = extent.kind === "pinned" ? undefined : stagingOf(context).take(extent.byteLength);
  if (staged !== undefined) {
    try {
      context.port.services.writeHost(staged.address, source);
      copyBytes(timeline, extent, staged, extent.byteLength);
    } finally {
      staged.resource.drop();
    }
    return;
  }
  const position = reserve(timeline, NOTHING, [extent.resource]);
  if (!spin(timeline, position) && writeBehind(timeline, extent, source)) return;
  waitForSync(timeline, position);
  copyNow("toDevice", extent, extent.address, source);
}

/** A few bytes can go among the stream's commands, which spares the next kernel a wait for the copy engine. */
function writeInline(
  timeline: Timeline,
  { resource, address, byteLength }: Extent,
  source: ArrayBufferView,
): boolean {
  const { writer } = inlineWriterOf(timeline.context);
  if (writer === undefined || byteLength > writer.limit) return false;
  refuseInCapture();
  submitWork(labelOf("copy", byteLength), timeline, NOTHING, [resource], (stream) =>
    writer.write(address, source, stream),
  );
  return true;
}

/** Uploads to scratch memory now, and queues a copy from there. False when there is no room. */
function writeBehind(timeline: Timeline, extent: Extent, source: ArrayBufferView): boolean {
  const { context } = timeline;
  const { byteLength } = extent;
  const scratch = takeRoom(context, byteLength);
  if (scratch === undefined) return false;
  try {
    copyNow("toDevice", scratch, scratch.address, source);
    const position = copyBytes(timeline, extent, scratch, byteLength);
    const backlog = backlogOf(context);
    backlog.writes.push({ timeline, position, byteLength });
    backlog.bytes += byteLength;
    return true;
  } finally {
    scratch.close();
  }
}

function takeRoom(context: Context, byteLength: number): Allocation | undefined {
  const backlog = backlogOf(context);
  const { writes } = backlog;
  while (writes.length > 0 && writes[0].timeline.hasReached(writes[0].position)) {
    backlog.bytes -= writes.shift()?.byteLength ?? 0;
  }
  if (backlog.bytes > backlog.limit) {
    // The oldest may be on a slow stream, with finished ones of other streams behind it.
    backlog.writes = writes.filter(({ timeline, position }) => !timeline.hasReached(position));
    backlog.bytes = backlog.writes.reduce((sum, write) => sum + write.byteLength, 0);
  }
  // Like a full launch queue, this holds back a loop that writes faster than the GPU works.
  if (backlog.bytes > backlog.limit) return undefined;
  const quiet = quietTimeline(context);
  try {
    const scratch = allocateScratch(byteLength, quiet, "optional");
    waitForSync(quiet, quiet.submitted);
    return scratch;
  } catch (error) {
    if (error instanceof OutOfMemoryError) return undefined;
    throw error;
  }
}
