/**
 * What the machine's GPUs are and what they are doing, from NVML. Nothing here starts CUDA.
 *
 * ```ts
 * import { Gpu } from "cuda-node/system";
 *
 * for (const gpu of Gpu.list()) console.log(gpu.name, gpu.memory().used, gpu.temperature().gpu);
 * ```
 * @module
 */
export { type DriverEvent, driverEvents, events, type GpuEvent, type GpuEventOptions } from "./events.ts";
export type { GpuField, GpuFieldValue } from "./fields.ts";
export { Gpu } from "./gpu.ts";
export type { GpuHealth, GpuModes } from "./health.ts";
export { type DriverVersions, type GpuProperties, versions } from "./identity.ts";
export type { GpuAffinity, GpuNvLink, GpuPci, GpuPciThroughput, GpuTopology } from "./links.ts";
export type { GpuMig, MigDevice } from "./mig.ts";
export type { ClockEventReason, GpuEventType } from "./names.ts";
export { isAvailable } from "./nvml.ts";
export type { GpuProcess } from "./processes.ts";
export type {
  GpuClock,
  GpuClocks,
  GpuFan,
  GpuMemory,
  GpuPower,
  GpuTemperature,
  GpuThresholds,
  GpuUtilization,
} from "./readings.ts";
export type { GpuClockRange, GpuComputeMode } from "./settings.ts";
