import type { KernelFunction } from "./function.ts";

/** What the driver reports of a kernel. Sizes are in bytes. */
export interface KernelAttributes {
  /** The largest block that it can run with, given its registers and `__launch_bounds__`. */
  readonly maxThreadsPerBlock: number;
  /** The registers that each thread uses. */
  readonly registers: number;
  /** The size of its `__shared__` variables. */
  readonly staticSharedMemory: number;
  /** The most that `sharedMemory` can be on this device. */
  readonly maxDynamicSharedMemory: number;
  /** The size of the `__constant__` variables that it uses. */
  readonly constantMemory: number;
  /** The stack and spilled registers of each thread. */
  readonly localMemory: number;
  /** The architecture of its PTX, such as 90. */
  readonly ptxVersion: number;
  /** The architecture of its machine code. */
  readonly binaryVersion: number;
  /** Whether it was assembled to cache global loads in L1. */
  readonly cachesGlobalLoads: boolean;
  /** The percentage of L1 that it prefers as shared memory, or `null` for the driver's choice. */
  readonly sharedMemoryCarveout: number | null;
  /** The cluster that its source fixes, if any. */
  readonly requiredCluster: readonly [number, number, number] | null;
  /** Whether it can be launched only in clusters. */
  readonly needsCluster: boolean;
}

export function attributesOf(kernel: KernelFunction): KernelAttributes {
  const carveout = kernel.attribute("PREFERRED_SHARED_MEMORY_CARVEOUT");
  return {
    maxThreadsPerBlock: kernel.mostThreads,
    registers: kernel.attribute("NUM_REGS"),
    staticSharedMemory: kernel.attribute("SHARED_SIZE_BYTES"),
    maxDynamicSharedMemory: kernel.mostSharedMemory,
    constantMemory: kernel.attribute("CONST_SIZE_BYTES"),
    localMemory: kernel.attribute("LOCAL_SIZE_BYTES"),
    ptxVersion: kernel.attribute("PTX_VERSION"),
    binaryVersion: kernel.attribute("BINARY_VERSION"),
    cachesGlobalLoads: kernel.attribute("CACHE_MODE_CA") !== 0,
    sharedMemoryCarveout: carveout < 0 ? null : carveout,
    requiredCluster: requiredClusterOf(kernel),
    needsCluster: hasClusters(kernel) && kernel.attribute("CLUSTER_SIZE_MUST_BE_SET") !== 0,
  };
}

export function hasClusters({ context }: KernelFunction): boolean {
  return context.attribute("CLUSTER_LAUNCH") !== 0;
}

export function requiredClusterOf(kernel: KernelFunction): [number, number, number] | null {
  const width = hasClusters(kernel) ? kernel.attribute("REQUIRED_CLUSTER_WIDTH") : 0;
  if (width === 0) return null;
  return [width, kernel.attribute("REQUIRED_CLUSTER_HEIGHT"), kernel.attribute("REQUIRED_CLUSTER_DEPTH")];
}
