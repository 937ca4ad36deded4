import type { Handle } from "@cuda-node/native";
import { misuse } from "../checks/misuse.ts";
import { clearFields, type GpuField, type GpuFieldValue, readFields } from "./fields.ts";
import { type GpuHealth, type GpuModes, readHealth, readModes } from "./health.ts";
import { type GpuProperties, readProperties } from "./identity.ts";
import {
  type GpuAffinity,
  type GpuNvLink,
  type GpuPci,
  type GpuPciThroughput,
  type GpuTopology,
  readAffinity,
  readNvLinks,
  readPci,
  readPciThroughput,
  readTopology,
} from "./links.ts";
import { indexOf, visibleIndexes } from "./lookup.ts";
import { type GpuMig, readMig } from "./mig.ts";
import { library, optional } from "./nvml.ts";
import { type GpuProcess, readProcesses } from "./processes.ts";
import {
  type GpuClocks,
  type GpuFan,
  type GpuMemory,
  type GpuPower,
  type GpuTemperature,
  type GpuUtilization,
  readClocks,
  readFans,
  readMemory,
  readPower,
  readTemperature,
  readUtilization,
} from "./readings.ts";
import {
  type GpuClockRange,
  type GpuComputeMode,
  lockClock,
  setComputeMode,
  setFanSpeed,
  setMigMode,
  setPowerLimit,
  setSwitch,
  setThreadAffinity,
} from "./settings.ts";

/**
 * One card, as NVML sees it. Each reading is a fresh, plain object in which whatever the card, the driver or the
 * user's rights cannot give is `null`. Readings throw only when the card or the driver has failed. A setter throws
 * whenever it is refused.
 *
 * ```ts
 * const { draw, limit } = Gpu.get(Device.get()).power();
 * ```
 */
export class Gpu {
  static readonly #known = new Map<number, Gpu>();

  /** Every GPU that this process may open, whatever `CUDA_VISIBLE_DEVICES` says, in nvidia-smi's order. */
  static list(): Gpu[] {
    return visibleIndexes().map((index) => Gpu.#at(index));
  }

  /**
   * A GPU by nvidia-smi's index, by UUID or by PCI bus id. To find the card of a `Device`, pass the `Device`:
   * its index may differ. The UUID of a MIG device gives the card that it is part of.
   */
  static get(id: number | string | { readonly uuid: string } = 0): Gpu {
    return Gpu.#at(indexOf(id));
  }

  static #at(index: number): Gpu {
    const gpu = Gpu.#known.get(index) ?? new Gpu(index);
    Gpu.#known.set(index, gpu);
    return gpu;
  }

  /** Its index as nvidia-smi counts, which need not be that of its `Device`. */
  readonly index: number;
  #handle: Handle<"nvmlDevice_st"> | undefined;
  #uuid: string | undefined;
  #name: string | null | undefined;
  #properties: GpuProperties | undefined;

  private constructor(index: number) {
    this.index = index;
  }

  /** The `nvmlDevice_t`, for the bindings' rarer calls. */
  get handle(): Handle<"nvmlDevice_st"> {
    this.#handle ??= library().deviceGetHandleByIndex(this.index);
    return this.#handle;
  }

  /** Its UUID, `"GPU-..."`, which is the same in every process. */
  get uuid(): string {
    this.#uuid ??= library().deviceGetUUID(this.handle);
    return this.#uuid;
  }

  /** The product's name. */
  get name(): string | null {
    const { handle } = this;
    this.#name ??= optional(() => library().deviceGetName(handle));
    return this.#name;
  }

  /** Its architecture, serial number, firmware and other fixed facts. */
  get properties(): GpuProperties {
    this.#properties ??= readProperties(this.handle);
    return this.#properties;
  }

  /** How much of its memory is in use. */
  memory(): GpuMemory {
    return readMemory(this.handle);
  }

  /** How busy its parts are. */
  utilization(): GpuUtilization {
    return readUtilization(this.handle);
  }

  /** What it draws, and its limits. */
  power(): GpuPower {
    return readPower(this.handle);
  }

  /** How hot it is, and its limits. */
  temperature(): GpuTemperature {
    return readTemperature(this.handle);
  }

  /** The speed that each fan is set to. Empty for a card that its chassis cools. */
  fans(): GpuFan[] {
    return readFans(this.handle);
  }

  /** Its clock rates, and what holds them down. */
  clocks(): GpuClocks {
    return readClocks(this.handle);
  }

  /** The settings that an administrator chooses. */
  modes(): GpuModes {
    return readModes(this.handle);
  }

  /** Its memory errors and repairs. */
  health(): GpuHealth {
    return readHealth(this.handle);
  }

  /** The processes on this GPU, or `null` where NVML will not list them. */
  processes(): GpuProcess[] | null {
    return readProcesses(this.handle);
  }

  /** Its PCI address and link. */
  pci(): GpuPci {
    return readPci(this.handle);
  }

  /** Watches the PCI link for some tens of milliseconds. */
  async pciThroughput(): Promise<GpuPciThroughput> {
    return readPciThroughput(this.handle);
  }

  /** Each of its NVLinks. */
  nvlinks(): GpuNvLink[] {
    return readNvLinks(this.handle);
  }

  /** How this GPU reaches another. */
  topology(other: Gpu): GpuTopology {
    return readTopology(this.handle, checkGpu("topology: other", other).handle);
  }

  /** The CPUs and memory nodes that are nearest to it. */
  affinity(): GpuAffinity {
    return readAffinity(this.handle);
  }

  /** How it is divided by Multi-Instance GPU, or `null` for a card that cannot be. */
  mig(): GpuMig | null {
    return readMig(this.handle);
  }

  /** Any of NVML's field values, in one call: `gpu.fields(["DEV_POWER_INSTANT"])`. */
  fields(fields: readonly GpuField[]): GpuFieldValue[] {
    return readFields(this.handle, fields);
  }

  /** Sets the counters among those fields back to zero. */
  clearFields(fields: readonly GpuField[]): void {
    clearFields(this.handle, fields);
  }

  /** Keeps the driver loaded when it has no clients, or not. It lasts until the machine restarts. */
  setPersistenceMode(enabled: boolean): void {
    setSwitch("setPersistenceMode", this.handle, "deviceSetPersistenceMode", enabled);
  }

  /** Chooses who may use it for compute. */
  setComputeMode(mode: GpuComputeMode): void {
    setComputeMode(this.handle, mode);
  }

  /** Turns the correction of memory errors on or off, from the next restart. */
  setEccMode(enabled: boolean): void {
    setSwitch("setEccMode", this.handle, "deviceSetEccMode", enabled);
  }

  /** Turns Multi-Instance GPU on or off. If the card is in use, `mig()` shows the change as `pending`. */
  setMigMode(enabled: boolean): void {
    setMigMode(this.handle, enabled);
  }

  /** Limits what it draws, in watts. `null` restores the default. */
  setPowerLimit(watts: number | null): void {
    setPowerLimit(this.handle, watts);
  }

  /** Keeps a clock within a range. `null` frees it. */
  lockClock(clock: "graphics" | "memory", range: GpuClockRange | null): void {
    lockClock(this.handle, clock, range);
  }

  /** Drives a fan at a percentage, however hot the card gets. `null` gives it back to the driver. */
  setFanSpeed(fan: number, percent: number | null): void {
    setFanSpeed(this.handle, fan, percent);
  }

  /** Keeps the calling thread on the CPUs that are nearest to the card, or lets it run on any again. */
  setThreadAffinity(near: boolean): void {
    setThreadAffinity(this.handle, near);
  }
}

export function checkGpu(subject: string, value: unknown): Gpu {
  if (value instanceof Gpu) return value;
  throw misuse(subject, "a Gpu from Gpu.get()", value);
}
