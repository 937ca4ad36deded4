import type * as Driver from "@cuda-node/bindings-13/driver";
import { POISON } from "../../machine/index.ts";
import { RangeMap } from "../memory/range-map.ts";
import { checkedFill } from "../memory/transfer.ts";
import { hex, invalid, refuse } from "../refusal.ts";
import type { Bindings, System } from "../system.ts";
import { type Api, address, checkFlags, deviceAt, lookUp, nameOf, type Size, size } from "./shapes.ts";

/** Advice applies to whole pages. */
const PAGE = 4096;
/** Stands for the host's only node, among the ids of processors. */
const NUMA_NODE = -3;

/** Advice and prefetches move nothing here. They are checked, and remembered for the queries. */
export function managedFunctions(system: System) {
  const { CU_DEVICE_CPU, CU_DEVICE_INVALID, CUmem_advise, CUmem_range_attribute, CUmemLocationType } =
    system.bindings;
  const advice = new WeakMap<object, RangeMap>();
  const idOf = (location: Driver.CUmemLocation): number =>
    deviceAt(system, location)?.ordinal ?? CU_DEVICE_CPU;
  const placeOf = (location: Driver.CUmemLocation): number => {
    const id = idOf(location);
    return id === CU_DEVICE_CPU && location.type !== CUmemLocationType.HOST ? NUMA_NODE : id;
  };

  function rangeAt(start: bigint, bytes: Size) {
    system.current();
    const block = system.memory.containing(address(start), size(bytes));
    if (block.kind !== "managed") invalid(`${hex(start)} is not managed memory.`);
    if (size(bytes) === 0) invalid("the range is empty.");
    const map = advice.get(block) ?? new RangeMap();
    advice.set(block, map);
    const offset = Number(start - block.address);
    const [from, to] = [Math.floor(offset / PAGE), Math.ceil((offset + size(bytes)) / PAGE)];
    return {
      get: (property: string) => map.get(property, from, to),
      set: (property: string, value: number | undefined) => map.set(property, from, to, value),
    };
  }

  function prefetch(
    start: bigint,
    bytes: Size,
    location: Driver.CUmemLocation,
    stream: Driver.CUstream | null,
  ): void {
    const range = rangeAt(start, bytes);
    const id = placeOf(location);
    system.enqueue(system.target(stream));
    range.set("prefetched", id);
  }

  const prefetchAll: Bindings["memPrefetchBatchAsync"] = (
    starts,
    sizes,
    locations,
    firsts,
    flags,
    stream,
  ) => {
    checkFlags(flags, 0);
    for (const [index, start] of starts.entries()) {
      prefetch(start, sizes[index], locations[firsts.findLastIndex((first) => first <= index)], stream);
    }
  };

  /** The contents become undefined, so they are poisoned. */
  const discardAll: Bindings["memDiscardBatchAsync"] = (starts, sizes, flags, handle) => {
    checkFlags(flags, 0);
    const stream = system.target(handle);
    if (stream.capture) refuse("STREAM_CAPTURE_UNSUPPORTED", "a discard cannot be captured.");
    for (const [index, start] of starts.entries()) {
      rangeAt(start, sizes[index]);
      const fill = checkedFill(system.memory, start, 1, POISON, [size(sizes[index]), 1, 0]);
      system.submit(stream, { kind: "MEMSET", fill });
    }
  };

  function attributesOf(start: bigint, bytes: Size) {
    const range = rangeAt(start, bytes);
    const { INVALID, HOST, HOST_NUMA, DEVICE } = CUmemLocationType;
    const [preferred, prefetched] = ["preferred", "prefetched"].map((name) => {
      const id = range.get(name) ?? CU_DEVICE_INVALID;
      if (id === NUMA_NODE) return { type: HOST_NUMA, id: 0, processor: CU_DEVICE_INVALID };
      return {
        type: id === CU_DEVICE_INVALID ? INVALID : id === CU_DEVICE_CPU ? HOST : DEVICE,
        id,
        processor: id,
      };
    });
    const processors = [CU_DEVICE_CPU, ...system.devices.keys()];
    return {
      READ_MOSTLY: range.get("read mostly") === 1,
      ACCESSED_BY: processors.filter((id) => range.get(`accessed by ${id}`)),
      PREFERRED_LOCATION: preferred.processor,
      PREFERRED_LOCATION_ID: preferred.id,
      PREFERRED_LOCATION_TYPE: preferred.type,
      LAST_PREFETCH_LOCATION: prefetched.processor,
      LAST_PREFETCH_LOCATION_ID: prefetched.id,
      LAST_PREFETCH_LOCATION_TYPE: prefetched.type,
    };
  }

  return {
    memAdvise(start, bytes, given, location) {
      const range = rangeAt(start, bytes);
      const name = nameOf(CUmem_advise, given) ?? invalid(`${given} is not a kind of advice.`);
      const on = name.startsWith("SET");
      if (name.endsWith("READ_MOSTLY")) range.set("read mostly", on ? 1 : undefined);
      else if (name.endsWith("ACCESSED_BY")) range.set(`accessed by ${idOf(location)}`, on ? 1 : undefined);
      else range.set("preferred", on ? placeOf(location) : undefined);
    },
    memPrefetchAsync(start, bytes, location, flags, stream) {
      checkFlags(flags, 0);
      prefetch(start, bytes, location, stream);
    },
    memPrefetchBatchAsync: prefetchAll,
    memDiscardBatchAsync: discardAll,
    memDiscardAndPrefetchBatchAsync(starts, sizes, locations, firsts, flags, stream) {
      discardAll(starts, sizes, flags, stream);
      prefetchAll(starts, sizes, locations, firsts, flags, stream);
    },
    streamAttachMemAsync(stream, start, bytes) {
      rangeAt(start, size(bytes) || 1);
      system.enqueue(system.target(stream));
    },
    memRangeGetAttribute: (attribute, start, bytes) =>
      lookUp(CUmem_range_attribute, attribute, attributesOf(start, bytes)),
    memRangeGetAttributes: (attributes, start, bytes) =>
      attributes.map((attribute) => lookUp(CUmem_range_attribute, attribute, attributesOf(start, bytes))),
  } satisfies Api;
}
