import { type Feature, newerDriver } from "../../backend/features.ts";
import type { MemoryLocation, NewerDriver } from "../../backend/port.ts";
import { checkBoolean, checkChoice } from "../../checks/options.ts";
import { isCapturing } from "../../queue/capturing.ts";
import type { Context } from "../../queue/context.ts";
import type { Resource } from "../../queue/resource.ts";
import type { Timeline } from "../../queue/timeline.ts";
import type { EnqueueOptions } from "../../stream/stream.ts";
import { checkLocation, type ManagedLocation } from "../allocation/location.ts";

/** Options of a copy between buffers. The hints change speed, never results, and an old driver ignores them. */
export interface CopyOptions extends EnqueueOptions {
  /** Favour running beside kernels over the copy's own speed. */
  readonly overlapWithCompute?: boolean;
  /** Where a managed source is likely to be. */
  readonly sourceLocation?: ManagedLocation;
  /** Where a managed destination is likely to be. */
  readonly destinationLocation?: ManagedLocation;
  /**
   * When the source is read. With `"any"` it may be before the stream's other work has finished. With `"call"` it is
   * before the call returns, which blocks for the source's earlier work. The default is `"stream"`.
   */
  readonly sourceAccess?: "stream" | "any" | "call";
}

export const COPY_OPTIONS = [
  "stream",
  "sourceAccess",
  "overlapWithCompute",
  "sourceLocation",
  "destinationLocation",
];

export interface CopyHints {
  readonly access: NonNullable<CopyOptions["sourceAccess"]>;
  readonly overlap: boolean;
  readonly source: MemoryLocation | undefined;
  readonly destination: MemoryLocation | undefined;
}

/** Nothing when the options hold no hint. */
export function hintsOf(
  subject: string,
  context: Context,
  options: CopyOptions | undefined,
): CopyHints | undefined {
  if (options === undefined) return undefined;
  const { overlapWithCompute, sourceLocation, destinationLocation, sourceAccess } = options;
  if ((overlapWithCompute ?? sourceLocation ?? destinationLocation ?? sourceAccess) === undefined)
    return undefined;
  const locate = (name: string, location: ManagedLocation | undefined): MemoryLocation | undefined =>
    location === undefined ? undefined : checkLocation(`${subject}: ${name}`, context, location);
  return {
    access: checkChoice(`${subject}: sourceAccess`, sourceAccess ?? "stream", ["stream", "any", "call"]),
    overlap: checkBoolean(`${subject}: overlapWithCompute`, overlapWithCompute),
    source: locate("sourceLocation", sourceLocation),
    destination: locate("destinationLocation", destinationLocation),
  };
}

/** The null stream, and `CU_STREAM_LEGACY`. */
const LEGACY_STREAMS: readonly bigint[] = [0n, 1n];

/** The driver, if it has one of CUDA 13's batch functions. None of them works in a capture or on the legacy stream. */
export function batchDriver({ context, handle }: Timeline, feature: Feature): NewerDriver | undefined {
  if (isCapturing() || LEGACY_STREAMS.includes(handle)) return undefined;
  return newerDriver(context.port, feature);
}

/** The most items in one call of the driver, whose arguments must fit the bindings' frame. */
const BATCH_LIMIT = 65536;

export function* batchesOf<T>(items: readonly T[]): Generator<T[]> {
  for (let start = 0; start < items.length; start += BATCH_LIMIT)
    yield items.slice(start, start + BATCH_LIMIT);
}

/** Call it before the copy takes its place in the order. */
export function attributesOf(
  driver: NewerDriver,
  hints: CopyHints | undefined,
  sources: readonly Resource[],
): Parameters<NewerDriver["memcpyWithAttributesAsync"]>[3] {
  // The driver takes the caller's word that no earlier work touches the source.
  const isFree = hints?.access === "any" && sources.every((source) => !source.exposed && source.isIdle());
  return {
    srcAccessOrder: driver.CUmemcpySrcAccessOrder[isFree ? "ANY" : "STREAM"],
    srcLocHint: hints?.source,
    dstLocHint: hints?.destination,
    flags: hints?.overlap ? driver.CUmemcpyFlags.PREFER_OVERLAP_WITH_COMPUTE : 0,
  };
}
