// The settings that can be changed. Most need an administrator's rights, and all reach every user of the card.
import { UnsupportedError } from "../checks/errors.ts";
import { misuse } from "../checks/misuse.ts";
import { checkBoolean, checkChoice, checkInteger, checkOptions } from "../checks/options.ts";
import { change, type Handle, library, MILLI, measure } from "./nvml.ts";
import { readPower } from "./readings.ts";

/** A range of clock rates, in megahertz. */
export interface GpuClockRange {
  /** The lowest rate. */
  readonly min: number;
  /** The highest rate. */
  readonly max: number;
}

const COMPUTE_MODES = {
  default: "DEFAULT",
  prohibited: "PROHIBITED",
  "exclusive-process": "EXCLUSIVE_PROCESS",
} as const;

/** Who may use a GPU for compute: anyone, no one, or one process at a time. */
export type GpuComputeMode = keyof typeof COMPUTE_MODES;

export function setSwitch(
  subject: string,
  handle: Handle,
  setter: "deviceSetPersistenceMode" | "deviceSetEccMode",
  enabled: boolean,
): void {
  const state = checkBoolean(subject, enabled ?? null) ? "ENABLED" : "DISABLED";
  change(subject, (nvml) => nvml[setter](handle, nvml.nvmlEnableState_t[state]));
}

export function setComputeMode(handle: Handle, mode: GpuComputeMode): void {
  const name =
    COMPUTE_MODES[checkChoice("setComputeMode", mode, Object.keys(COMPUTE_MODES) as GpuComputeMode[])];
  change("setComputeMode", (nvml) => nvml.deviceSetComputeMode(handle, nvml.nvmlComputeMode_t[name]));
}

export function setMigMode(handle: Handle, enabled: boolean): void {
  const mode = checkBoolean("setMigMode", enabled ?? null)
    ? "NVML_DEVICE_MIG_ENABLE"
    : "NVML_DEVICE_MIG_DISABLE";
  change("setMigMode", (nvml) => nvml.deviceSetMigMode(handle, nvml[mode]));
}

export function setPowerLimit(handle: Handle, watts: number | null): void {
  if (watts !== null && typeof watts !== "number") throw misuse("setPowerLimit", "watts, or null", watts);
  const { minLimit, maxLimit, defaultLimit } = readPower(handle);
  const limit = watts ?? defaultLimit;
  if (limit === null || minLimit === null || maxLimit === null)
    throw new UnsupportedError("setPowerLimit: this card or driver does not have that setting.");
  if (!(limit >= minLimit && limit <= maxLimit))
    throw misuse("setPowerLimit", `${minLimit} to ${maxLimit} watts`, watts, RangeError);
  change("setPowerLimit", (nvml) => nvml.deviceSetPowerManagementLimit(handle, Math.round(limit * MILLI)));
}

export function lockClock(handle: Handle, clock: "graphics" | "memory", range: GpuClockRange | null): void {
  const part = checkChoice("lockClock", clock, ["graphics", "memory"]) === "graphics" ? "Gpu" : "Memory";
  if (range === null) {
    change("lockClock", (nvml) => nvml[`deviceReset${part}LockedClocks`](handle));
    return;
  }
  checkOptions("lockClock", range ?? null, ["min", "max"]);
  const min = checkInteger("lockClock: min", range.min, 0, MOST_MHZ);
  const max = checkInteger("lockClock: max", range.max, min, MOST_MHZ);
  change("lockClock", (nvml) => nvml[`deviceSet${part}LockedClocks`](handle, min, max));
}

/** NVML gives the highest numbers meanings of their own. */
const MOST_MHZ = 1_000_000;

export function setFanSpeed(handle: Handle, fan: number, percent: number | null): void {
  const count = measure(() => library().deviceGetNumFans(handle)) ?? 0;
  if (count === 0) throw new UnsupportedError("setFanSpeed: this card has no fans of its own.");
  checkInteger("setFanSpeed: fan", fan, 0, count - 1);
  if (percent !== null) checkInteger("setFanSpeed: percent", percent, 0, 100);
  change("setFanSpeed", (nvml) =>
    percent === null
      ? nvml.deviceSetDefaultFanSpeedV2(handle, fan)
      : nvml.deviceSetFanSpeedV2(handle, fan, percent),
  );
}

export function setThreadAffinity(handle: Handle, near: boolean): void {
  const setter = checkBoolean("setThreadAffinity", near ?? null)
    ? "deviceSetCpuAffinity"
    : "deviceClearCpuAffinity";
  change("setThreadAffinity", (nvml) => nvml[setter](handle));
}
