import type { CUcontext, CUmemoryPool } from "@cuda-node/bindings-13/driver";
import type { MemoryBlock, MemoryKind } from "../../machine/index.ts";
import type { Allocation } from "../memory/allocation.ts";
import { hex, invalid, refuse } from "../refusal.ts";
import type { System } from "../system.ts";
import { type Api, address, checkFlags, lookUp, type Size, size, Wait } from "./shapes.ts";

const PITCH_ALIGNMENT = 512;

export function allocationFunctions(system: System) {
  const { memory, bindings } = system;
  const HOST_FLAGS =
    bindings.CU_MEMHOSTALLOC_PORTABLE |
    bindings.CU_MEMHOSTALLOC_DEVICEMAP |
    bindings.CU_MEMHOSTALLOC_WRITECOMBINED;

  function allocate(kind: MemoryKind, bytes: Size, flags = 0): bigint {
    const context = system.current();
    system.forbidDuringCapture();
    return memory.allocate(size(bytes), { kind, context, flags });
  }

  function free(start: bigint | null, kinds: (allocation: Allocation) => boolean): Wait | undefined {
    const context = system.current();
    if (!address(start)) return undefined;
    system.forbidDuringCapture();
    const found = (): Allocation => memory.toFree(address(start), kinds);
    const { origin, present } = found();
    // The driver waits for the device first, except for stream-ordered memory, which it frees on trust.
    const waits = !present || !(origin.pool || origin.inGraph);
    return new Wait(waits ? system.barrier(origin.context) : undefined, () => {
      context.check();
      found().promiseDeparture()();
    });
  }

  function pinnedAt(start: bigint | null): MemoryBlock {
    system.current();
    const block = memory.containing(address(start), 1);
    return block.kind === "pinned" ? block : invalid(`${hex(address(start))} is not pinned memory.`);
  }

  function attributesAt(at: bigint, block: MemoryBlock | undefined) {
    const origin = block && memory.of(block)?.origin;
    const { HOST, DEVICE } = bindings.CUmemorytype;
    const context = block && (origin?.context ?? system.primary(system.device(block.device)));
    return {
      CONTEXT: context && !origin?.pool ? system.contexts.of(context) : (0n as CUcontext),
      MEMORY_TYPE: block ? (block.kind === "pinned" ? HOST : DEVICE) : 0,
      DEVICE_POINTER: block ? at : 0n,
      HOST_POINTER: block && block.kind !== "device" ? at : 0n,
      BUFFER_ID: block?.address ?? 0n,
      IS_MANAGED: block?.kind === "managed",
      DEVICE_ORDINAL: block?.device ?? bindings.CU_DEVICE_INVALID,
      RANGE_START_ADDR: block?.address ?? 0n,
      RANGE_SIZE: block?.size ?? 0,
      MAPPED: block !== undefined,
      MEMPOOL_HANDLE: origin?.pool ? system.pools.of(origin.pool) : (0n as CUmemoryPool),
      ALLOWED_HANDLE_TYPES: 0,
      IS_LEGACY_CUDA_IPC_CAPABLE: false,
      IS_GPU_DIRECT_RDMA_CAPABLE: false,
    };
  }

  return {
    memGetInfo() {
      const { freeMemory, totalMemory } = system.current().device;
      return { free: freeMemory, total: totalMemory };
    },
    memAlloc: (bytes) => allocate("device", bytes),
    memAllocPitch(width, height, elementSize) {
      if (![4, 8, 16].includes(elementSize)) invalid(`the element size is 4, 8 or 16, not ${elementSize}.`);
      const pitch = Math.ceil(size(width) / PITCH_ALIGNMENT) * PITCH_ALIGNMENT;
      return { dptr: allocate("device", pitch * size(height)), pitch };
    },
    memAllocManaged(bytes, flags) {
      const { GLOBAL, HOST } = bindings.CUmemAttach_flags;
      if (flags !== GLOBAL && flags !== HOST)
        invalid(`managed memory is attached GLOBAL or HOST, not ${flags}.`);
      return allocate("managed", bytes);
    },
    memAllocHost: (bytes) => allocate("pinned", bytes),
    memHostAlloc(bytes, flags) {
      checkFlags(flags, HOST_FLAGS);
      return allocate("pinned", bytes, flags);
    },
    memFree: (start) => free(start, ({ origin }) => origin.kind !== "pinned" || origin.pool !== undefined),
    memFreeHost: (start) =>
      free(start, ({ origin }) => origin.kind === "pinned" && origin.pool === undefined),
    memHostGetDevicePointer(start, flags) {
      checkFlags(flags, 0);
      pinnedAt(start);
      return address(start);
    },
    memHostGetFlags: (start) =>
      (memory.of(pinnedAt(start))?.origin.flags ?? 0) | bindings.CU_MEMHOSTALLOC_DEVICEMAP,
    memGetAddressRange(at) {
      system.current();
      const block = memory.space.find(address(at)) ?? refuse("NOT_FOUND", `${hex(at)} is in no allocation.`);
      return { base: block.address, size: block.size };
    },
    pointerGetAttribute: (attribute, at) =>
      lookUp(bindings.CUpointer_attribute, attribute, attributesAt(at, memory.containing(address(at), 1))),
    pointerGetAttributes(attributes, at) {
      const table = attributesAt(at, memory.space.find(address(at)));
      return attributes.map((attribute) => lookUp(bindings.CUpointer_attribute, attribute, table));
    },
  } satisfies Api;
}
