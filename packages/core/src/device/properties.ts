import { describe, suggest } from "../base/misuse.ts";
import { type Context, perContext } from "../queue/context.ts";

/** The facts about a device that most programs need. Sizes are in bytes. `gpu.attribute` has the rest. */
export interface DeviceProperties {
  readonly computeCapability: { readonly major: number; readonly minor: number };
  readonly totalMemory: number;
  readonly pciBusId: string;
  readonly multiprocessors: number;
  readonly warpSize: number;
  readonly maxThreadsPerBlock: number;
  readonly maxThreadsPerMultiprocessor: number;
  readonly maxBlock: readonly [number, number, number];
  readonly maxGrid: readonly [number, number, number];
  /** With the opt-in that `launch` makes by itself. */
  readonly maxSharedMemoryPerBlock: number;
  readonly sharedMemoryPerMultiprocessor: number;
  readonly registersPerMultiprocessor: number;
  readonly constantMemory: number;
  readonly l2Cache: number;
  /** Whether it shares the host's memory, as on Jetson. */
  readonly integrated: boolean;
  readonly supports: {
    readonly clusters: boolean;
    readonly cooperativeLaunch: boolean;
    readonly managedMemory: boolean;
    readonly pools: boolean;
    readonly virtualMemory: boolean;
  };
}

export const propertiesOf = perContext((context): DeviceProperties => {
  const { driver, device } = context;
  const get = context.attribute.bind(context);
  return Object.freeze({
    computeCapability: { major: get("COMPUTE_CAPABILITY_MAJOR"), minor: get("COMPUTE_CAPABILITY_MINOR") },
    totalMemory: driver.deviceTotalMem(device),
    pciBusId: driver.deviceGetPCIBusId(device),
    multiprocessors: get("MULTIPROCESSOR_COUNT"),
    warpSize: get("WARP_SIZE"),
    maxThreadsPerBlock: get("MAX_THREADS_PER_BLOCK"),
    maxThreadsPerMultiprocessor: get("MAX_THREADS_PER_MULTIPROCESSOR"),
    maxBlock: [get("MAX_BLOCK_DIM_X"), get("MAX_BLOCK_DIM_Y"), get("MAX_BLOCK_DIM_Z")] as const,
    maxGrid: [get("MAX_GRID_DIM_X"), get("MAX_GRID_DIM_Y"), get("MAX_GRID_DIM_Z")] as const,
    maxSharedMemoryPerBlock: get("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"),
    sharedMemoryPerMultiprocessor: get("MAX_SHARED_MEMORY_PER_MULTIPROCESSOR"),
    registersPerMultiprocessor: get("MAX_REGISTERS_PER_MULTIPROCESSOR"),
    constantMemory: get("TOTAL_CONSTANT_MEMORY"),
    l2Cache: get("L2_CACHE_SIZE"),
    integrated: get("INTEGRATED") !== 0,
    supports: {
      clusters: get("CLUSTER_LAUNCH") !== 0,
      cooperativeLaunch: get("COOPERATIVE_LAUNCH") !== 0,
      managedMemory: get("MANAGED_MEMORY") !== 0,
      pools: get("MEMORY_POOLS_SUPPORTED") !== 0,
      virtualMemory: get("VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED") !== 0,
    },
  });
});

export function archOf(context: Context): `sm_${number}` {
  return `sm_${10 * context.attribute("COMPUTE_CAPABILITY_MAJOR") + context.attribute("COMPUTE_CAPABILITY_MINOR")}`;
}

/** Asks the driver each time, because a few attributes, such as the compute mode, can change. */
export function attributeOf({ driver, device }: Context, name: string): number {
  const known: Readonly<Record<string, number>> = driver.CUdevice_attribute;
  if (Object.hasOwn(known, name)) return driver.deviceGetAttribute(known[name], device);
  const near = suggest(String(name), Object.keys(known));
  throw new TypeError(
    `attribute: unknown name ${describe(name)}.${near.includes("Did you mean") ? near : ""}`,
  );
}
