import { misuse } from "../../checks/misuse.ts";
import { checkBoolean, checkList, checkOptions } from "../../checks/options.ts";
import type { ElementType } from "../../elements/types.ts";
import { beforeWork } from "../../queue/access.ts";
import type { Context } from "../../queue/context.ts";
import { NOTHING } from "../../queue/submit.ts";
import { type EnqueueOptions, timelineOf } from "../../stream/stream.ts";
import type { Extent } from "../allocation/extent.ts";
import { checkLocation, locationOf, type ManagedLocation } from "../allocation/location.ts";
import { discard, noteHint, prefetch, takesHints } from "../transfers/migrate.ts";
import { HostBuffer } from "./host-buffer.ts";

/** Options of a prefetch. */
export interface PrefetchOptions extends EnqueueOptions {
  /** Moves the memory without its contents, which become undefined. */
  readonly discard?: boolean;
}

/** One prefetch of `gpu.prefetchBatch`. */
export interface BufferPrefetch {
  /** The memory to move. */
  readonly buffer: ManagedBuffer;
  /** Where to. */
  readonly to: ManagedLocation;
}

/** Hints for the driver. They change speed, never results. What is left out stays as it is. */
export interface ManagedAdvice {
  /** Each processor that reads the memory gets its own copy. */
  readonly readMostly?: boolean;
  /** Where the memory should stay. `null` withdraws the hint. */
  readonly preferredLocation?: ManagedLocation | null;
  /** Processors that should always have the memory mapped, wherever it is. */
  readonly accessedBy?: readonly ManagedLocation[];
  /** Processors to withdraw that hint for. */
  readonly notAccessedBy?: readonly ManagedLocation[];
}

const STREAM = ["stream"];
const PREFETCH = ["stream", "discard"];

/** Memory that the driver moves between the host and the devices as they touch it. */
export class ManagedBuffer<T extends ElementType = ElementType> extends HostBuffer<T> {
  /** A view of some of the elements, with an `array` of its own. */
  override subarray(start?: number, end?: number): ManagedBuffer<T> {
    return super.subarray(start, end) as ManagedBuffer<T>;
  }

  /** A view of the same bytes as another type, with an `array` of its own. */
  override as<U extends ElementType>(type: U): ManagedBuffer<U> {
    return super.as(type) as ManagedBuffer<U>;
  }

  /** Tells the driver how the memory will be used. */
  advise(advice: ManagedAdvice): void {
    checkOptions("advise", advice, ["readMostly", "preferredLocation", "accessedBy", "notAccessedBy"]);
    const { readMostly, preferredLocation, accessedBy = [], notAccessedBy = [] } = advice ?? {};
    const { context } = this.open("advise").resource;
    const { driver } = context;
    const kinds = driver.CUmem_advise;
    const place = (subject: string, location: unknown) =>
      checkLocation(subject, context, location as ManagedLocation);
    const processor = (subject: string, location: unknown) => {
      const at = place(subject, location);
      if (at.type === driver.CUmemLocationType.HOST_NUMA)
        throw misuse(subject, 'a Device or "host"', location);
      return at;
    };
    const calls = [
      ...checkList("advise: accessedBy", accessedBy, processor).map((at) => ({
        kind: kinds.SET_ACCESSED_BY as number,
        at,
      })),
      ...checkList("advise: notAccessedBy", notAccessedBy, processor).map((at) => ({
        kind: kinds.UNSET_ACCESSED_BY,
        at,
      })),
    ];
    if (readMostly !== undefined) {
      const kind = checkBoolean("advise: readMostly", readMostly)
        ? kinds.SET_READ_MOSTLY
        : kinds.UNSET_READ_MOSTLY;
      calls.push({ kind, at: locationOf(context) });
    }
    if (preferredLocation === null)
      calls.push({ kind: kinds.UNSET_PREFERRED_LOCATION, at: locationOf(context) });
    else if (preferredLocation !== undefined) {
      calls.push({
        kind: kinds.SET_PREFERRED_LOCATION,
        at: place("advise: preferredLocation", preferredLocation),
      });
    }
    const extent = this.open("advise");
    const { address, byteLength } = extent;
    if (byteLength === 0) return;
    noteHint(extent);
    for (const { kind, at } of calls) {
      if (takesHints(context, at)) context.run(() => driver.memAdvise(address, byteLength, kind, at));
    }
  }

  /** The advice that holds for the whole buffer, and its last prefetch. A location is a device's index, `"host"` or `{ numaNode }`. Some drivers keep no preference for a node. */
  advice(): {
    readMostly: boolean;
    preferredLocation: number | "host" | { numaNode: number } | null;
    accessedBy: (number | "host")[];
    lastPrefetchLocation: number | "host" | { numaNode: number } | null;
  } {
    const { resource, address, byteLength } = this.open("advice");
    if (byteLength === 0 || !takesHints(resource.context))
      return { readMostly: false, preferredLocation: null, accessedBy: [], lastPrefetchLocation: null };
    const { context } = resource;
    const { memRangeGetAttribute: get, CUmem_range_attribute: names } = context.driver;
    const { DEVICE, HOST, HOST_NUMA } = context.driver.CUmemLocationType;
    const place = (of: "PREFERRED" | "LAST_PREFETCH"): number | "host" | { numaNode: number } | null => {
      const type = get(names[`${of}_LOCATION_TYPE`], address, byteLength);
      if (type !== DEVICE && type !== HOST_NUMA) return type === HOST ? "host" : null;
      const id = get(names[`${of}_LOCATION_ID`], address, byteLength);
      return type === DEVICE ? id : { numaNode: id };
    };
    return context.run(() => ({
      readMostly: get(names.READ_MOSTLY, address, byteLength),
      preferredLocation: place("PREFERRED"),
      // The driver's -1 is the host.
      accessedBy: get(names.ACCESSED_BY, address, byteLength).flatMap((id) =>
        id >= 0 ? id : id === -1 ? "host" : [],
      ),
      lastPrefetchLocation: place("LAST_PREFETCH"),
    }));
  }

  /** Moves the memory ahead of its use. */
  prefetch(location: ManagedLocation, options?: PrefetchOptions): void {
    const timeline = this.timelineFor("prefetch", options, PREFETCH);
    const to = checkLocation("prefetch", timeline.context, location);
    const discards = checkBoolean("prefetch: discard", options?.discard);
    prefetch(timeline, [{ extent: this.usable("prefetch", discards ? "write" : "read"), to }], discards);
  }

  /** Says that the contents are no longer needed, so the driver need not move them. They become undefined. */
  discard(options?: EnqueueOptions): void {
    discard(this.timelineFor("discard", options, STREAM), [this.usable("discard", "write")]);
  }
}

export function prefetchBatch(
  context: Context,
  list: readonly BufferPrefetch[],
  options?: PrefetchOptions,
): void {
  checkOptions("prefetchBatch", options, PREFETCH);
  const timeline = timelineOf(context, options?.stream, "prefetchBatch");
  const discards = checkBoolean("prefetchBatch: discard", options?.discard);
  const moves = checkList("prefetchBatch: prefetches", list, (subject, item) => {
    if (item === undefined) throw misuse(subject, "{ buffer, to }", item);
    checkOptions(subject, item, ["buffer", "to"]);
    const { buffer, to } = item as BufferPrefetch;
    return {
      buffer: checkManaged(`${subject}.buffer`, buffer),
      to: checkLocation(`${subject}.to`, context, to),
    };
  });
  const extents = usableExtents(
    "prefetchBatch",
    moves.map(({ buffer }) => buffer),
    discards,
  );
  prefetch(
    timeline,
    moves.map(({ to }, index) => ({ extent: extents[index], to })),
    discards,
  );
}

export function discardBatch(
  context: Context,
  list: readonly ManagedBuffer[],
  options?: EnqueueOptions,
): void {
  checkOptions("discardBatch", options, STREAM);
  const timeline = timelineOf(context, options?.stream, "discardBatch");
  discard(
    timeline,
    usableExtents("discardBatch", checkList("discardBatch: buffers", list, checkManaged), true),
  );
}

function checkManaged(subject: string, value: unknown): ManagedBuffer {
  if (value instanceof ManagedBuffer) return value;
  throw misuse(subject, "a managed buffer", value);
}

function usableExtents(subject: string, buffers: readonly ManagedBuffer[], writes: boolean): Extent[] {
  const resources = buffers.map((buffer) => buffer.usable(subject).resource);
  beforeWork(writes ? NOTHING : resources, writes ? resources : NOTHING);
  return buffers.map((buffer) => buffer.usable(subject));
}
