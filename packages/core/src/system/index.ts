/**
 * What the machine's GPUs are and what they are doing, from NVML. Nothing here starts CUDA or changes a setting.
 *
 * ```ts
 * import { Gpu } from "cuda-node/system";
 *
 * for (const gpu of Gpu.list()) console.log(gpu.name, gpu.memory().used, gpu.temperature().gpu);
 * ```
 * @module
 */
export { type DriverEvent, driverEvents, type EventOptions, events, type GpuEvent } from "./events.ts";
export type { Field, FieldValue } from "./fields.ts";
export { Gpu } from "./gpu.ts";
export type { Health, Modes } from "./health.ts";
export { type GpuProperties, type Versions, versions } from "./identity.ts";
export type { Affinity, NvLink, Pci, PciThroughput, Topology } from "./links.ts";
export type { Mig, MigDevice } from "./mig.ts";
export type { ClockEventReason, EventType } from "./names.ts";
export { isAvailable } from "./nvml.ts";
export type { GpuProcess } from "./processes.ts";
export type { Clock, Clocks, Fan, Memory, Power, Temperature, Utilization } from "./readings.ts";
