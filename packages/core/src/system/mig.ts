import { type Handle, library, measure, optional } from "./nvml.ts";
import { type GpuProcess, readProcesses } from "./processes.ts";
import { type GpuMemory, readMemory } from "./readings.ts";

/** How a GPU is divided by Multi-Instance GPU. */
export interface GpuMig {
  /** Whether MIG is on. */
  readonly enabled: boolean;
  /** What `enabled` will be after the next reset. */
  readonly pending: boolean;
  /** The parts that it is divided into. */
  readonly devices: readonly MigDevice[];
}

/** One part of a divided GPU, as it was when asked for. */
export interface MigDevice {
  /** Its slot on the GPU. */
  readonly index: number;
  /** What `CUDA_VISIBLE_DEVICES` takes: "MIG-...". */
  readonly uuid: string | null;
  /** The product's name, with the part's profile. */
  readonly name: string | null;
  /** Its GPU instance. */
  readonly gpuInstanceId: number | null;
  /** Its compute instance within that. */
  readonly computeInstanceId: number | null;
  /** How many multiprocessors it has. */
  readonly multiprocessors: number | null;
  /** Its share of the memory. */
  readonly memory: GpuMemory;
  /** The processes on it, or `null` where NVML will not list them. */
  readonly processes: readonly GpuProcess[] | null;
}

export function readMig(handle: Handle): GpuMig | null {
  const nvml = library();
  const mode = optional(() => nvml.deviceGetMigMode(handle));
  if (mode === null) return null;
  const devices = migHandles(handle).map(([index, part]) => ({
    index,
    uuid: optional(() => nvml.deviceGetUUID(part)),
    name: optional(() => nvml.deviceGetName(part)),
    gpuInstanceId: measure(() => nvml.deviceGetGpuInstanceId(part)),
    computeInstanceId: measure(() => nvml.deviceGetComputeInstanceId(part)),
    multiprocessors: measure(() => nvml.deviceGetAttributes(part).multiprocessorCount),
    memory: readMemory(part),
    processes: readProcesses(part),
  }));
  const { NVML_DEVICE_MIG_ENABLE: on } = nvml;
  return { enabled: mode.currentMode === on, pending: mode.pendingMode === on, devices };
}

/** The slots that are filled. Destroying an instance leaves a gap. */
export function migHandles(handle: Handle): [index: number, part: Handle][] {
  const nvml = library();
  const slots = measure(() => nvml.deviceGetMaxMigDeviceCount(handle)) ?? 0;
  return Array.from({ length: slots }).flatMap((_, index): [number, Handle][] => {
    const part = optional(() => nvml.deviceGetMigDeviceHandleByIndex(handle, index));
    return part === null ? [] : [[index, part]];
  });
}
