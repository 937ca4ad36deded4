// Prefetches and discards of managed memory. They are hints, so a system that cannot take one does nothing.
import { supports } from "../../backend/features.ts";
import type { MemoryLocation } from "../../backend/port.ts";
import { type Context, perContext } from "../../queue/context.ts";
import { NOTHING, submit } from "../../queue/submit.ts";
import type { Timeline } from "../../queue/timeline.ts";
import { labelOf, submitWork } from "../../queue/work.ts";
import { Allocation } from "../allocation/allocation.ts";
import type { Extent } from "../allocation/extent.ts";
import { locationOf } from "../allocation/location.ts";
import { batchDriver, batchesOf } from "./copy-hints.ts";

export interface Move {
  readonly extent: Extent;
  readonly to: MemoryLocation;
}

/** For each device, whether it has concurrent managed access. The driver refuses hints that involve one without. */
const concurrencyOf = perContext(({ driver }) =>
  Array.from({ length: driver.deviceGetCount() }, (_, index) =>
    Boolean(
      driver.deviceGetAttribute(driver.CUdevice_attribute.CONCURRENT_MANAGED_ACCESS, driver.deviceGet(index)),
    ),
  ),
);

export function takesHints(context: Context, about = locationOf(context)): boolean {
  const concurrent = concurrencyOf(context);
  const isConcurrent = ({ type, id }: MemoryLocation): boolean =>
    type !== context.driver.CUmemLocationType.DEVICE || concurrent[id as number];
  return supports(context.port, "Memory locations") && concurrent[context.index] && isConcurrent(about);
}

export function noteHint({ resource }: Extent): void {
  if (resource instanceof Allocation) resource.block.hinted = true;
}

function hintDriver(timeline: Timeline): ReturnType<typeof batchDriver> {
  return concurrencyOf(timeline.context).includes(false) ? undefined : batchDriver(timeline, "Batched hints");
}

function columnsOf(extents: readonly Extent[]) {
  return {
    resources: extents.map(({ resource }) => resource),
    addresses: extents.map(({ address }) => address),
    sizes: extents.map(({ byteLength }) => byteLength),
  };
}

export function prefetch(timeline: Timeline, all: readonly Move[], discards: boolean): void {
  const { context } = timeline;
  const wanted = all.filter(({ extent, to }) => extent.byteLength > 0 && takesHints(context, to));
  const newer = discards || wanted.length > 1 ? hintDriver(timeline) : undefined;
  for (const moves of batchesOf(wanted)) {
    for (const { extent } of moves) noteHint(extent);
    const { resources, addresses, sizes } = columnsOf(moves.map(({ extent }) => extent));
    const places = moves.map(({ to }) => to);
    const label = {
      ...labelOf(
        "copy",
        sizes.reduce((sum, size) => sum + size),
      ),
      name: "prefetch",
    };
    submitWork(label, timeline, discards ? NOTHING : resources, discards ? resources : NOTHING, (stream) => {
      const together = discards ? newer?.memDiscardAndPrefetchBatchAsync : newer?.memPrefetchBatchAsync;
      if (together) together(addresses, sizes, places, [...places.keys()], 0, stream);
      else
        for (const [i, to] of places.entries())
          context.driver.memPrefetchAsync(addresses[i], sizes[i], to, 0, stream);
    });
  }
}

export function discard(timeline: Timeline, all: readonly Extent[]): void {
  const newer = hintDriver(timeline);
  if (newer === undefined) return;
  for (const extents of batchesOf(all.filter(({ byteLength }) => byteLength > 0))) {
    for (const extent of extents) noteHint(extent);
    const { resources, addresses, sizes } = columnsOf(extents);
    submit(timeline, NOTHING, resources, (stream) => newer.memDiscardBatchAsync(addresses, sizes, 0, stream));
  }
}
