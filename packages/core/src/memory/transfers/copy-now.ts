// Copies that the host makes itself, outside the user's streams.

import { perContext } from "../../queue/context.ts";
import { NOTHING, submit } from "../../queue/submit.ts";
import { hasPendingWork, Timeline } from "../../queue/timeline.ts";
import { spin, waitFor } from "../../queue/wait.ts";
import { announce, labelOf, timeIfHeard } from "../../queue/work.ts";
import type { Place } from "../allocation/extent.ts";

type Direction = "toDevice" | "toHost";

const PROBE_BYTES = 4;
/** A copy engine that is never free must not starve a transfer. */
const MOST_PROBES = 4;

const channelOf = perContext((context) => {
  const { driver } = context;
  const { greatestPriority } = context.run(() => driver.ctxGetStreamPriorityRange());
  const timeline = new Timeline(context, context.createPermanentStream(greatestPriority), false);
  return {
    timeline,
    copier: context.run(() => context.port.services.createCopier(context.handle, timeline.handle)),
  };
});

const probeEndsOf = perContext((context) => {
  const host = context.run(() => context.driver.memHostAlloc(PROBE_BYTES, 0));
  context.own("memFreeHost", host);
  const device = context.run(() => context.driver.memAlloc(PROBE_BYTES));
  context.own("memFree", device);
  return { host, device };
});

/** Copies to or from memory that no queued work is using, and returns when that is done. */
export function copyNow(direction: Direction, place: Place, address: bigint, view: ArrayBufferView): void {
  const { context } = place.resource;
  const { services } = context.port;
  if (place.kind === "pinned") {
    context.throwIfLost();
    services[direction === "toDevice" ? "writeHost" : "readHost"](address, view);
    return;
  }
  const startedAt = timeIfHeard();
  const { copier, timeline } = channelOf(context);
  context.run(() => copier[direction](address, view));
  announce(labelOf("copy", view.byteLength), timeline, startedAt);
}

/**
 * Whether `copyNow` would not block for long. Streams share the copy engine's queues, so a copy can land behind
 * another stream's that is itself waiting for a kernel.
 */
export function isCopyEngineFree(direction: Direction, place: Place): boolean {
  const { context } = place.resource;
  if (place.kind === "pinned" || !hasPendingWork(context)) return true;
  const { driver } = context;
  const { timeline } = channelOf(context);
  const { host, device } = probeEndsOf(context);
  const position = submit(timeline, NOTHING, NOTHING, (stream) => {
    if (direction === "toDevice") driver.memcpyHtoDAsync(device, host, PROBE_BYTES, stream);
    else driver.memcpyDtoHAsync(host, device, PROBE_BYTES, stream);
  });
  return spin(timeline, position);
}

/** Waits for that, or gives nothing if it is now. */
export function untilCopyEngineIsFree(
  direction: Direction,
  place: Place,
  signal: AbortSignal | undefined,
  probes = MOST_PROBES,
): Promise<void> | undefined {
  if (probes === 0 || isCopyEngineFree(direction, place)) return undefined;
  const { timeline } = channelOf(place.resource.context);
  return Promise.resolve(waitFor(timeline, timeline.submitted, signal)).then(() =>
    untilCopyEngineIsFree(direction, place, signal, probes - 1),
  );
}
