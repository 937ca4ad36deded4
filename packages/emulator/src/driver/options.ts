import { inspect } from "node:util";

/** One emulated GPU. */
export interface EmulatedDeviceOptions {
  /** In bytes. The default is 4 GiB. The host's memory is taken only as it is allocated. */
  readonly memory?: number;
  /** As in `{ major: 8, minor: 6 }`. The default is 8.0. */
  readonly computeCapability?: { readonly major: number; readonly minor: number };
  /** In bytes, what a program would set with `ctxSetLimit`. The defaults are 1 KiB, 1 MiB and 8 MiB. */
  readonly limits?: {
    readonly stackSize?: number;
    readonly printfFifoSize?: number;
    readonly mallocHeapSize?: number;
  };
}

export type Limits = Required<NonNullable<EmulatedDeviceOptions["limits"]>>;

export interface DeviceSettings extends Required<EmulatedDeviceOptions> {
  readonly limits: Limits;
}

/** The machine to emulate. */
export interface EmulatorOptions {
  /** How many devices there are, or a description of each. The default is one. */
  readonly devices?: number | readonly EmulatedDeviceOptions[];
  /** Such as 12040 for CUDA 12.4. The default is the version of the bindings. */
  readonly driverVersion?: number;
  /** Decides the order in which the work of different streams runs. The default is 0. */
  readonly seed?: number;
  /** Whether a data race, or a read of shared memory that was never written, is a fault. The default is true. */
  readonly checks?: boolean;
}

export interface Settings {
  readonly devices: readonly DeviceSettings[];
  readonly driverVersion: number | undefined;
  readonly seed: number;
  readonly checks: boolean;
}

const MOST_DEVICES = 64;
const DEFAULT_MEMORY = 4 * 2 ** 30;
const DEFAULT_CAPABILITY = { major: 8, minor: 0 };

/** Checks options, and takes what they leave out from `base`. */
export function settle(options: EmulatorOptions, base?: Settings): Settings {
  checkKeys("emulator options", options, ["devices", "driverVersion", "seed", "checks"]);
  const {
    devices = base?.devices ?? 1,
    driverVersion = base?.driverVersion,
    seed = base?.seed ?? 0,
    checks = base?.checks ?? true,
  } = options;
  if (driverVersion !== undefined) checkInteger("driverVersion", driverVersion, 12000, 99990);
  checkInteger("seed", seed, 0, 2 ** 32 - 1);
  if (typeof checks !== "boolean") throw new TypeError(`checks needs a boolean, got ${inspect(checks)}.`);
  checkInteger("devices", Array.isArray(devices) ? devices.length : devices, 0, MOST_DEVICES);
  const list = typeof devices === "number" ? Array.from({ length: devices }, () => ({})) : devices;
  return { devices: Array.from(list, settleDevice), driverVersion, seed, checks };
}

function settleDevice(options: EmulatedDeviceOptions, index: number): DeviceSettings {
  const subject = `devices[${index}]`;
  checkKeys(subject, options, ["memory", "computeCapability", "limits"]);
  const { memory = DEFAULT_MEMORY, computeCapability = DEFAULT_CAPABILITY, limits = {} } = options;
  checkInteger(`${subject}.memory`, memory, 1, 2 ** 48);
  checkKeys(`${subject}.computeCapability`, computeCapability, ["major", "minor"]);
  const { major, minor } = computeCapability;
  checkInteger(`${subject}.computeCapability.major`, major, 5, 99);
  checkInteger(`${subject}.computeCapability.minor`, minor, 0, 9);
  checkKeys(`${subject}.limits`, limits, ["stackSize", "printfFifoSize", "mallocHeapSize"]);
  const { stackSize = 1024, printfFifoSize = 2 ** 20, mallocHeapSize = 2 ** 23 } = limits;
  checkInteger(`${subject}.limits.stackSize`, stackSize, 0, 2 ** 19);
  checkInteger(`${subject}.limits.printfFifoSize`, printfFifoSize, 0, 2 ** 28);
  checkInteger(`${subject}.limits.mallocHeapSize`, mallocHeapSize, 0, 2 ** 48);
  return {
    memory,
    computeCapability: { major, minor },
    limits: { stackSize, printfFifoSize, mallocHeapSize },
  };
}

function checkKeys(subject: string, value: unknown, known: readonly string[]): void {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw new TypeError(`${subject} needs an object with ${known.join(", ")}, got ${inspect(value)}.`);
  }
  const unknown = Object.keys(value).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    throw new TypeError(`${subject}: "${unknown}" is unknown. The options are ${known.join(", ")}.`);
  }
}

export function checkInteger(subject: string, value: unknown, least: number, most: number): number {
  if (Number.isInteger(value) && (value as number) >= least && (value as number) <= most)
    return value as number;
  const Kind = typeof value === "number" ? RangeError : TypeError;
  throw new Kind(`${subject} needs an integer from ${least} to ${most}, got ${inspect(value)}.`);
}
