// The readings that change from moment to moment.
import { readFields } from "./fields.ts";
import { bitNames, type ClockEventReason, type Name, readEach, valuesOf } from "./names.ts";
import { amount, type Handle, library, MILLI, measure, optional } from "./nvml.ts";

/** A GPU's memory, in bytes. */
export interface GpuMemory {
  /** The sum of `used`, `free` and `reserved`. */
  readonly total: number | null;
  /** Held by processes. */
  readonly used: number | null;
  /** Not held by anyone. */
  readonly free: number | null;
  /** Taken by the driver and firmware. */
  readonly reserved: number | null;
  /** The window through which the CPU and other devices reach the memory. */
  readonly bar1: {
    readonly total: number | null;
    readonly used: number | null;
    readonly free: number | null;
  };
}

/** The percentage of the driver's last sample period in which each part was busy. */
export interface GpuUtilization {
  /** Running at least one kernel. */
  readonly gpu: number | null;
  /** Reading or writing memory. For how full that is, see `gpu.memory()`. */
  readonly memory: number | null;
  /** Encoding video. */
  readonly encoder: number | null;
  /** Decoding video. */
  readonly decoder: number | null;
  /** Decoding JPEG. */
  readonly jpeg: number | null;
  /** Computing optical flow. */
  readonly opticalFlow: number | null;
}

/** A GPU's power, in watts. */
export interface GpuPower {
  /** What the board draws now. */
  readonly draw: number | null;
  /** The limit in force, whoever set it. */
  readonly limit: number | null;
  /** The limit that the board starts with. */
  readonly defaultLimit: number | null;
  /** The lowest limit that can be set. */
  readonly minLimit: number | null;
  /** The highest limit that can be set. */
  readonly maxLimit: number | null;
  /** In joules, since the driver loaded. */
  readonly energy: number | null;
}

/** A GPU's temperatures, in degrees Celsius. */
export interface GpuTemperature {
  /** Of the chip. */
  readonly gpu: number | null;
  /** Of the memory. */
  readonly memory: number | null;
  /** How far the GPU is below the temperature at which it slows down. */
  readonly margin: number | null;
  /** Where it slows down or shuts down, and the most that the chip and the memory are meant to run at. */
  readonly thresholds: Readonly<Record<Name<"nvmlTemperatureThresholds_t">, number | null>>;
}

/** One fan's speeds, as percentages of its rated speed, which it may pass. */
export interface GpuFan {
  /** The speed now. */
  readonly speed: number | null;
  /** The speed that the driver aims for. */
  readonly target: number | null;
}

/** One clock's rates, in megahertz. */
export interface GpuClock {
  /** The rate now. */
  readonly current: number | null;
  /** The highest rate. */
  readonly max: number | null;
  /** What an overclocking tool has added to the fastest performance state. */
  readonly offset: number | null;
}

/** A GPU's `graphics`, `sm`, `memory` and `video` clocks, and what governs them. */
export interface GpuClocks extends Readonly<Record<Name<"nvmlClockType_t">, GpuClock>> {
  /** From 0, the fastest, to 15. */
  readonly performanceState: number | null;
  /** What holds the clocks below their maximum. */
  readonly eventReasons: readonly ClockEventReason[] | null;
}

export function readMemory(handle: Handle): GpuMemory {
  const nvml = library();
  const memory = optional(() => nvml.deviceGetMemoryInfoV2(handle));
  const bar1 = optional(() => nvml.deviceGetBAR1MemoryInfo(handle));
  return {
    total: amount(memory?.total),
    used: amount(memory?.used),
    free: amount(memory?.free),
    reserved: amount(memory?.reserved),
    bar1: { total: amount(bar1?.bar1Total), used: amount(bar1?.bar1Used), free: amount(bar1?.bar1Free) },
  };
}

export function readUtilization(handle: Handle): GpuUtilization {
  const nvml = library();
  const rates = optional(() => nvml.deviceGetUtilizationRates(handle));
  return {
    gpu: amount(rates?.gpu),
    memory: amount(rates?.memory),
    encoder: measure(() => nvml.deviceGetEncoderUtilization(handle).utilization),
    decoder: measure(() => nvml.deviceGetDecoderUtilization(handle).utilization),
    jpeg: measure(() => nvml.deviceGetJpgUtilization(handle).utilization),
    opticalFlow: measure(() => nvml.deviceGetOfaUtilization(handle).utilization),
  };
}

export function readPower(handle: Handle): GpuPower {
  const nvml = library();
  const range = optional(() => nvml.deviceGetPowerManagementLimitConstraints(handle));
  return {
    draw: measure(() => nvml.deviceGetPowerUsage(handle), MILLI),
    limit: measure(() => nvml.deviceGetEnforcedPowerLimit(handle), MILLI),
    defaultLimit: measure(() => nvml.deviceGetPowerManagementDefaultLimit(handle), MILLI),
    minLimit: amount(range?.minLimit, MILLI),
    maxLimit: amount(range?.maxLimit, MILLI),
    energy: measure(() => nvml.deviceGetTotalEnergyConsumption(handle), MILLI),
  };
}

export function readTemperature(handle: Handle): GpuTemperature {
  const nvml = library();
  const sensorType = nvml.nvmlTemperatureSensors_t.GPU;
  return {
    // Older drivers have only the second call, which newer ones deprecate.
    gpu:
      measure(() => nvml.deviceGetTemperatureV(handle, { sensorType }).temperature) ??
      measure(() => nvml.deviceGetTemperature(handle, sensorType)),
    memory: amount(readFields(handle, ["DEV_MEMORY_TEMP"])[0]),
    margin: measure(() => nvml.deviceGetMarginTemperature(handle).marginTemperature),
    thresholds: readEach("nvmlTemperatureThresholds_t", (kind) =>
      measure(() => nvml.deviceGetTemperatureThreshold(handle, kind)),
    ),
  };
}

export function readFans(handle: Handle): GpuFan[] {
  const nvml = library();
  return Array.from({ length: measure(() => nvml.deviceGetNumFans(handle)) ?? 0 }, (_, fan) => ({
    speed: measure(() => nvml.deviceGetFanSpeedV2(handle, fan)),
    target: measure(() => nvml.deviceGetTargetFanSpeed(handle, fan)),
  }));
}

export function readClocks(handle: Handle): GpuClocks {
  const nvml = library();
  const state = measure(() => nvml.deviceGetPerformanceState(handle));
  const reasons =
    optional(() => nvml.deviceGetCurrentClocksEventReasons(handle)) ??
    optional(() => nvml.deviceGetCurrentClocksThrottleReasons(handle));
  return {
    ...readEach("nvmlClockType_t", (type) => ({
      current: measure(() => nvml.deviceGetClockInfo(handle, type)),
      max: measure(() => nvml.deviceGetMaxClockInfo(handle, type)),
      offset: measure(() => nvml.deviceGetClockOffsets(handle, { type, pstate: 0 }).clockOffsetMHz),
    })),
    performanceState: state === nvml.nvmlPstates_t.UNKNOWN ? null : state,
    eventReasons: reasons === null ? null : bitNames(valuesOf("nvmlClocks"), reasons),
  };
}
