import type { DeviceSettings, Limits } from "./options.ts";
import { refuse } from "./refusal.ts";
import { TEXTURE_LIMITS } from "./texture-limits.ts";

const KIB = 1024;

/** What one multiprocessor holds: threads, blocks and KiB of shared memory, from each capability on. */
const MULTIPROCESSORS = [
  [50, 2048, 32, 64],
  [70, 2048, 32, 96],
  [75, 1024, 16, 64],
  [80, 2048, 32, 164],
  [86, 1536, 16, 100],
  [89, 1536, 24, 100],
  [90, 2048, 32, 228],
  [120, 1536, 24, 100],
] as const;

/** One emulated card. */
export class Device {
  readonly ordinal: number;
  readonly name = "cuda-node emulator";
  readonly totalMemory: number;
  /** Such as 86. */
  readonly capability: number;
  /** By their names in `CUdevice_attribute`. Any other is zero, which for a feature means that it is absent. */
  readonly attributes: ReturnType<typeof attributesOf>;
  /** What its contexts start with. */
  readonly limits: Limits;
  #used = 0;

  constructor(ordinal: number, { memory, computeCapability, limits }: DeviceSettings) {
    this.ordinal = ordinal;
    this.totalMemory = memory;
    this.limits = limits;
    this.capability = 10 * computeCapability.major + computeCapability.minor;
    this.attributes = attributesOf(ordinal, this.capability);
  }

  get freeMemory(): number {
    return this.totalMemory - this.#used;
  }

  get busId(): string {
    return `0000:${this.attributes.PCI_BUS_ID.toString(16).toUpperCase().padStart(2, "0")}:00.0`;
  }

  get uuid(): Uint8Array {
    return Uint8Array.of(...Buffer.from("cuda-node emul."), this.ordinal);
  }

  take(bytes: number): void {
    if (bytes > this.freeMemory) {
      const room = `${this.freeMemory} of its ${this.totalMemory} bytes free`;
      refuse("OUT_OF_MEMORY", `${bytes} more bytes are needed, and device ${this.ordinal} has ${room}.`);
    }
    this.#used += bytes;
  }

  give(bytes: number): void {
    this.#used -= bytes;
  }
}

function attributesOf(ordinal: number, capability: number) {
  const [, threads, blocks, shared] =
    MULTIPROCESSORS.findLast(([from]) => from <= capability) ?? MULTIPROCESSORS[0];
  const reserved = capability >= 80 ? KIB : 0;
  return {
    COMPUTE_CAPABILITY_MAJOR: Math.floor(capability / 10),
    COMPUTE_CAPABILITY_MINOR: capability % 10,
    // Few, so that a grid that is sized to fill the card stays small.
    MULTIPROCESSOR_COUNT: 4,
    WARP_SIZE: 32,
    MAX_THREADS_PER_BLOCK: 1024,
    MAX_BLOCK_DIM_X: 1024,
    MAX_BLOCK_DIM_Y: 1024,
    MAX_BLOCK_DIM_Z: 64,
    MAX_GRID_DIM_X: 2 ** 31 - 1,
    MAX_GRID_DIM_Y: 65535,
    MAX_GRID_DIM_Z: 65535,
    MAX_THREADS_PER_MULTIPROCESSOR: threads as number,
    MAX_BLOCKS_PER_MULTIPROCESSOR: blocks as number,
    MAX_REGISTERS_PER_BLOCK: 65536,
    MAX_REGISTERS_PER_MULTIPROCESSOR: 65536,
    MAX_SHARED_MEMORY_PER_BLOCK: 48 * KIB,
    MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: capability >= 70 ? shared * KIB - reserved : 48 * KIB,
    MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: shared * KIB,
    RESERVED_SHARED_MEMORY_PER_BLOCK: reserved,
    TOTAL_CONSTANT_MEMORY: 64 * KIB,
    MAX_PITCH: 2 ** 31 - 1,
    ...TEXTURE_LIMITS,
    SURFACE_ALIGNMENT: 512,
    TEXTURE_ALIGNMENT: 512,
    TEXTURE_PITCH_ALIGNMENT: 32,
    CLOCK_RATE: 1_000_000,
    MEMORY_CLOCK_RATE: 1_000_000,
    GLOBAL_MEMORY_BUS_WIDTH: 64,
    L2_CACHE_SIZE: 4096 * KIB,
    SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO: 1,
    PCI_BUS_ID: ordinal + 1,
    ASYNC_ENGINE_COUNT: 2,
    MEM_SYNC_DOMAIN_COUNT: 1,
    NUMA_ID: -1,
    HOST_NUMA_ID: 0,
    GPU_OVERLAP: 1,
    CONCURRENT_KERNELS: 1,
    COMPUTE_PREEMPTION_SUPPORTED: 1,
    STREAM_PRIORITIES_SUPPORTED: 1,
    GLOBAL_L1_CACHE_SUPPORTED: 1,
    LOCAL_L1_CACHE_SUPPORTED: 1,
    UNIFIED_ADDRESSING: 1,
    CAN_MAP_HOST_MEMORY: 1,
    MANAGED_MEMORY: 1,
    CONCURRENT_MANAGED_ACCESS: 1,
    MEMORY_POOLS_SUPPORTED: 1,
    HOST_MEMORY_POOLS_SUPPORTED: 1,
    HOST_NUMA_MEMORY_POOLS_SUPPORTED: 1,
  };
}
