import type * as Driver from "@cuda-node/bindings-13/driver";
import type { KernelArguments } from "@cuda-node/native";
import { checkedCall, type Shape } from "../kernel.ts";
import { invalid, leftOut, refuse } from "../refusal.ts";
import type { System } from "../system.ts";
import { type Api, nameOf, type Size, size, unsigned } from "./shapes.ts";

const WARP = 32;

/** The attributes that change how fast a launch runs, and nothing else. */
const HINTS = new Set([
  "IGNORE",
  "ACCESS_POLICY_WINDOW",
  "MEM_SYNC_DOMAIN",
  "MEM_SYNC_DOMAIN_MAP",
  "NVLINK_UTIL_CENTRIC_SCHEDULING",
  "PREFERRED_SHARED_MEMORY_CARVEOUT",
  "PRIORITY",
  "PROGRAMMATIC_STREAM_SERIALIZATION",
]);

export function shapeOf(config: Omit<Driver.CUlaunchConfig, "hStream" | "attrs">): Shape {
  return {
    grid: [unsigned(config.gridDimX), unsigned(config.gridDimY), unsigned(config.gridDimZ)],
    block: [unsigned(config.blockDimX), unsigned(config.blockDimY), unsigned(config.blockDimZ)],
    dynamicSharedBytes: unsigned(config.sharedMemBytes),
  };
}

export function checkLaunchAttribute(system: System, { id, value }: Driver.CUlaunchAttribute): void {
  const name =
    nameOf(system.bindings.CUlaunchAttributeID, id) ?? invalid(`${id} is not an attribute of a launch.`);
  if (name === "COOPERATIVE") {
    if (value?.cooperative) leftOut("cooperative launch");
  } else if (name.includes("CLUSTER")) leftOut("clusters");
  else if (!HINTS.has(name)) leftOut(`the launch attribute ${name}`);
}

export function launchFunctions(system: System) {
  function launch(config: Driver.CUlaunchConfig, handle: Driver.CUfunction, values: KernelArguments): void {
    const stream = system.target(config.hStream);
    const entry = system.entry(handle);
    if (entry.context !== stream.context)
      refuse("INVALID_HANDLE", "the kernel and the stream are of different contexts.");
    for (const attribute of config.attrs ?? []) checkLaunchAttribute(system, attribute);
    system.submit(stream, { kind: "KERNEL", call: checkedCall(entry, shapeOf(config), values) });
  }

  function activeBlocks(handle: Driver.CUfunction, threads: number, shared: Size): number {
    if (!(threads > 0)) invalid("a block needs at least one thread.");
    return system.entry(handle).occupancy(threads, size(shared));
  }

  /** The largest block that keeps the most threads busy. */
  function bestBlock(
    handle: Driver.CUfunction,
    sharedFor: ((threads: number) => number) | bigint | null,
    shared: Size,
    limit: number,
  ): { minGridSize: number; blockSize: number } {
    if (sharedFor && typeof sharedFor === "bigint") leftOut("native callbacks");
    const entry = system.entry(handle);
    const most = Math.min(entry.kernel.maxThreads, limit || Number.POSITIVE_INFINITY);
    let best = { blocks: 0, threads: 0 };
    for (let warps = Math.ceil(most / WARP); warps > 0; warps--) {
      const threads = Math.min(most, warps * WARP);
      const blocks = entry.occupancy(
        threads,
        size(typeof sharedFor === "function" ? sharedFor(threads) : shared),
      );
      if (blocks * threads > best.blocks * best.threads) best = { blocks, threads };
    }
    return {
      minGridSize: best.blocks * entry.context.device.attributes.MULTIPROCESSOR_COUNT,
      blockSize: best.threads,
    };
  }

  return {
    launchKernel: (
      entry,
      gridDimX,
      gridDimY,
      gridDimZ,
      blockDimX,
      blockDimY,
      blockDimZ,
      sharedMemBytes,
      hStream,
      values,
    ) =>
      launch(
        { gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes, hStream },
        entry,
        values,
      ),
    launchKernelEx: launch,
    occupancyMaxActiveBlocksPerMultiprocessor: activeBlocks,
    occupancyMaxActiveBlocksPerMultiprocessorWithFlags: activeBlocks,
    occupancyMaxPotentialBlockSize: bestBlock,
    occupancyMaxPotentialBlockSizeWithFlags: bestBlock,
    occupancyAvailableDynamicSMemPerBlock(handle, blocks, threads) {
      if (!(blocks > 0) || activeBlocks(handle, threads, 0) < blocks) {
        invalid(`${blocks} blocks of ${threads} threads do not fit on a multiprocessor.`);
      }
      const { kernel, context, maxDynamicShared } = system.entry(handle);
      const card = context.device.attributes;
      const share = Math.floor(card.MAX_SHARED_MEMORY_PER_MULTIPROCESSOR / blocks);
      return Math.min(
        maxDynamicShared,
        share - card.RESERVED_SHARED_MEMORY_PER_BLOCK - kernel.staticSharedBytes,
      );
    },
  } satisfies Api;
}
