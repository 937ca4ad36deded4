// Our names for NVML's enum values, keyed by the bindings' names. A test keeps these tables complete.
import { library } from "./nvml.ts";

/** Members of the bindings' enum objects. */
export const ENUMS = {
  nvmlBrandType_t: {
    QUADRO: "quadro",
    TESLA: "tesla",
    NVS: "nvs",
    GRID: "grid",
    GEFORCE: "geforce",
    TITAN: "titan",
    NVIDIA_VAPPS: "vapps",
    NVIDIA_VPC: "vpc",
    NVIDIA_VCS: "vcs",
    NVIDIA_VWS: "vws",
    NVIDIA_CLOUD_GAMING: "cloud-gaming",
    NVIDIA_VGAMEDEV: "vgamedev",
    QUADRO_RTX: "quadro-rtx",
    NVIDIA_RTX: "nvidia-rtx",
    NVIDIA: "nvidia",
    GEFORCE_RTX: "geforce-rtx",
    TITAN_RTX: "titan-rtx",
    NVIDIA_DLA: "dla",
    NVIDIA_NPU: "npu",
  },
  nvmlComputeMode_t: {
    DEFAULT: "default",
    EXCLUSIVE_THREAD: "exclusive-thread",
    PROHIBITED: "prohibited",
    EXCLUSIVE_PROCESS: "exclusive-process",
  },
  nvmlDeviceAddressingModeType_t: { NONE: "none", HMM: "hmm", ATS: "ats" },
  nvmlClockType_t: { GRAPHICS: "graphics", SM: "sm", MEM: "memory", VIDEO: "video" },
  nvmlTemperatureThresholds_t: {
    SHUTDOWN: "shutdown",
    SLOWDOWN: "slowdown",
    GPU_MAX: "gpuMax",
    MEM_MAX: "memoryMax",
  },
  nvmlGpuTopologyLevel_t: {
    INTERNAL: "board",
    SINGLE: "switch",
    MULTIPLE: "switches",
    HOSTBRIDGE: "host-bridge",
    NODE: "numa-node",
    SYSTEM: "system",
  },
  nvmlGpuP2PCapsIndex_t: { READ: "read", WRITE: "write", NVLINK: "nvlink", ATOMICS: "atomics", PCI: "pci" },
  nvmlGpuP2PStatus_t: {
    OK: "ok",
    CHIPSET_NOT_SUPPORTED: "chipset-unsupported",
    GPU_NOT_SUPPORTED: "gpu-unsupported",
    IOH_TOPOLOGY_NOT_SUPPORTED: "topology-unsupported",
    DISABLED_BY_REGKEY: "disabled",
    NOT_SUPPORTED: "unsupported",
  },
  nvmlIntNvLinkDeviceType_t: { GPU: "gpu", IBMNPU: "ibm-npu", SWITCH: "switch" },
  nvmlNvlinkVersion_t: {
    "1_0": "1.0",
    "2_0": "2.0",
    "2_2": "2.2",
    "3_0": "3.0",
    "3_1": "3.1",
    "4_0": "4.0",
    "5_0": "5.0",
    "6_0": "6.0",
  },
  nvmlNvLinkErrorCounter_t: {
    DL_REPLAY: "replay",
    DL_RECOVERY: "recovery",
    DL_CRC_FLIT: "crcFlit",
    DL_CRC_DATA: "crcData",
    DL_ECC_DATA: "eccData",
  },
  nvmlInforomObject_t: { OEM: "oem", ECC: "ecc", POWER: "power", DEN: "dramEncryption" },
  nvmlValueType_t: {
    DOUBLE: "dVal",
    UNSIGNED_INT: "uiVal",
    UNSIGNED_LONG: "ulVal",
    UNSIGNED_LONG_LONG: "ullVal",
    SIGNED_LONG_LONG: "sllVal",
    SIGNED_INT: "siVal",
    UNSIGNED_SHORT: "usVal",
  },
} as const;

/** Families of constants, by their prefix. */
export const CONSTANTS = {
  NVML_DEVICE_ARCH_: {
    KEPLER: "kepler",
    MAXWELL: "maxwell",
    PASCAL: "pascal",
    VOLTA: "volta",
    TURING: "turing",
    AMPERE: "ampere",
    ADA: "ada",
    HOPPER: "hopper",
    BLACKWELL: "blackwell",
    RUBIN: "rubin",
    DLA: "dla",
    T23X: "dla",
    DLA2: "dla2",
    NPU3: "npu3",
  },
  nvmlClocks: {
    EventReasonGpuIdle: "idle",
    EventReasonApplicationsClocksSetting: "application-clocks",
    EventReasonSwPowerCap: "power-cap",
    ThrottleReasonHwSlowdown: "hardware-slowdown",
    EventReasonSyncBoost: "sync-boost",
    EventReasonSwThermalSlowdown: "software-thermal",
    ThrottleReasonHwThermalSlowdown: "hardware-thermal",
    ThrottleReasonHwPowerBrakeSlowdown: "power-brake",
    EventReasonDisplayClockSetting: "display-clock",
    EventReasonBoardLimit: "board-limit",
    EventReasonReliability: "reliability",
  },
  nvmlEventType: {
    SingleBitEccError: "single-bit-ecc",
    DoubleBitEccError: "double-bit-ecc",
    PState: "performance-state",
    XidCriticalError: "xid",
    Clock: "clock",
    PowerSourceChange: "power-source",
    SingleBitEccErrorStorm: "single-bit-ecc-storm",
    DramRetirementEvent: "dram-retirement",
    DramRetirementFailure: "dram-retirement-failure",
    NonFatalPoisonError: "poison",
    FatalPoisonError: "fatal-poison",
    GpuUnavailableError: "unavailable",
    GpuRecoveryAction: "recovery-action",
  },
  nvmlEventMig: { ConfigChange: "mig-configuration" },
  nvmlSystemEventType: { GpuDriverUnbind: "unbind", GpuDriverBind: "bind" },
} as const;

type Tables = typeof ENUMS & typeof CONSTANTS;
export type Name<Table extends keyof Tables> = Tables[Table][keyof Tables[Table]];

/** Why the clocks are below their maximum, such as `"idle"`, `"power-cap"` or `"hardware-thermal"`. */
export type ClockEventReason = Name<"nvmlClocks"> | "unknown";
/** What {@link events} can listen for, such as `"xid"`, `"clock"` or `"double-bit-ecc"`. */
export type GpuEventType = Name<"nvmlEventType"> | Name<"nvmlEventMig">;

const TABLES: Tables = { ...ENUMS, ...CONSTANTS };

/** Each of our names that these bindings know, with NVML's value. */
export function valuesOf<Table extends keyof Tables>(table: Table): [Name<Table>, number][] {
  const nvml = library();
  return Object.entries(TABLES[table]).flatMap(([member, name]): [Name<Table>, number][] => {
    const value = table in ENUMS ? Reflect.get(nvml, table)?.[member] : Reflect.get(nvml, table + member);
    return value === undefined ? [] : [[name as Name<Table>, Number(value)]];
  });
}

/** A value that is newer than these tables is "unknown". */
export function nameOf<Table extends keyof Tables>(
  table: Table,
  value: number | null,
): Name<Table> | "unknown" | null {
  if (value === null) return null;
  return valuesOf(table).find(([, each]) => each === value)?.[0] ?? "unknown";
}

/** The names of the bits that are set, then "unknown" if any has none. */
export function bitNames<Name>(values: readonly [Name, number][], mask: bigint): (Name | "unknown")[] {
  const set = values.filter(([, bit]) => mask & BigInt(bit));
  const names = set.map(([name]) => name);
  return maskOf(set) === mask ? names : [...names, "unknown"];
}

export function maskOf(values: readonly [unknown, number][]): bigint {
  return values.reduce((mask, [, bit]) => mask | BigInt(bit), 0n);
}

/** An object with one reading for each name of a table. */
export function readEach<Table extends keyof typeof ENUMS, T>(table: Table, read: (value: number) => T) {
  const entries = valuesOf(table).map(([name, value]) => [name, read(value)]);
  return Object.fromEntries(entries) as Record<Name<Table> & string, T>;
}
