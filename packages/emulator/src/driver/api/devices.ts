import { invalid, refuse } from "../refusal.ts";
import type { System } from "../system.ts";
import { type Api, checkFlags, lookUp, nameOf } from "./shapes.ts";

export function deviceFunctions(system: System) {
  const { CUdevice_attribute, CUdevice_P2PAttribute, CUresult } = system.bindings;
  const statusName = (status: number): string =>
    nameOf(CUresult, status) ?? invalid(`${status} is not a status.`);
  const arePeers = (one: number, other: number): number =>
    Number(system.device(one) !== system.device(other));
  return {
    init(flags) {
      checkFlags(flags, 0);
      if (system.devices.length === 0) refuse("NO_DEVICE", "the emulator was given no devices.");
    },
    driverGetVersion: () => system.version,
    getErrorName: (status) => `CUDA_${statusName(status)}`,
    getErrorString: (status) => statusName(status).replace("ERROR_", "").replaceAll("_", " ").toLowerCase(),
    deviceGetCount: () => system.devices.length,
    deviceGet: (ordinal) => system.device(ordinal).ordinal,
    deviceGetName: (device) => system.device(device).name,
    deviceGetUuid: (device) => ({ bytes: system.device(device).uuid }),
    deviceGetPCIBusId: (device) => system.device(device).busId,
    deviceGetByPCIBusId: (id) =>
      system.devices.find(({ busId }) => busId === id.toUpperCase())?.ordinal ??
      refuse("INVALID_DEVICE", `there is no device at ${id}.`),
    deviceTotalMem: (device) => system.device(device).totalMemory,
    deviceGetAttribute(attribute, device) {
      const values: Readonly<Record<string, number | undefined>> = system.device(device).attributes;
      if (!attribute || !nameOf(CUdevice_attribute, attribute)) invalid(`${attribute} is not an attribute.`);
      // Some have two names.
      const names = Object.entries(CUdevice_attribute).filter(([, value]) => value === attribute);
      return names.map(([name]) => values[name]).find((value) => value !== undefined) ?? 0;
    },
    deviceCanAccessPeer: arePeers,
    deviceGetP2PAttribute: (attribute, from, to) =>
      lookUp(CUdevice_P2PAttribute, attribute, {
        PERFORMANCE_RANK: 0,
        ACCESS_SUPPORTED: arePeers(from, to),
        NATIVE_ATOMIC_SUPPORTED: arePeers(from, to),
      }),
  } satisfies Api;
}
