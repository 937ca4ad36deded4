// Which of NVML's functions only read, and what to ask each of them.
import type { nvmlDevice_t } from "@cuda-node/bindings-13/nvml";
import { major, nvml } from "./bindings.ts";
import { type Declared, declaredFunctions, plainName } from "./models.ts";

const READS = /^(get|.*?(Get|Query)[A-Z])|^(deviceIsMigDeviceHandle|deviceOnSameBoard|errorString)$/;
const CHANGES =
  /^set|Set|Clear|Reset|Create|Destroy|Remove|Discover|Modify|Freeze|Lock|Update|Activate|Unload|Write/;

/** The handles that exist only in S-class units, under MIG, or after another call. */
const OTHER_HANDLES = /^nvml(Unit|GpuInstance|ComputeInstance|EventSet|GpmSample)_t$/;

export interface Query {
  readonly name: string;
  readonly declared: Declared;
}

const declared = declaredFunctions(major, "nvml");

export const functions: Query[] = Object.keys(nvml).flatMap((name) => {
  const found = declared.get(plainName(name));
  return found ? [{ name, declared: found }] : [];
});

export const reads = ({ name }: Query): boolean => READS.test(name);
export const changes = (query: Query): boolean => !reads(query) && CHANGES.test(query.name);
const needsAnotherHandle = (query: Query): boolean =>
  query.declared.parameters.some(({ type }) => typeof type === "string" && OTHER_HANDLES.test(type));

function particularArguments(device: nvmlDevice_t): Record<string, () => unknown[]> {
  return {
    systemGetProcessName: () => [process.pid],
    deviceGetHandleBySerial: () => [nvml.deviceGetSerial(device)],
    deviceGetHandleByUUID: () => [nvml.deviceGetUUID(device)],
    deviceGetHandleByUUIDV: () => [{ type: 1, value: { str: nvml.deviceGetUUID(device) } }],
    deviceGetHandleByPciBusId: () => [nvml.deviceGetPciInfo(device).busId],
    deviceGetMemoryAffinity: () => [device, 4, 0],
    deviceGetCpuAffinityWithinScope: () => [device, 16, 0],
    deviceGetCpuAffinity: () => [device, 16],
    deviceGetSupportedGraphicsClocks: () => [device, nvml.deviceGetSupportedMemoryClocks(device)[0]],
    deviceGetFieldValues: () => [device, [{ fieldId: nvml.NVML_FI_DEV_ECC_CURRENT }]],
    deviceQueryDrainState: () => [nvml.deviceGetPciInfo(device)],
    getVgpuCompatibility: () => [new Uint8Array(1024), new Uint8Array(1024)],
  };
}

/** The device for each device parameter, an empty request for each struct, and zero for the rest. */
function argumentsFor(query: Query, device: nvmlDevice_t): unknown[] {
  const particular = particularArguments(device)[query.name];
  if (particular) return particular();
  const values = query.declared.parameters.flatMap(({ name, type }): unknown[] => {
    if (typeof type !== "string" || /^(length|size|bufferSize)$/.test(name)) return [];
    return [type === "nvmlDevice_t" ? device : 0];
  });
  return [...values, {}];
}

/** The queries that a device's handle is enough to ask. */
export const queries = functions.filter((query) => reads(query) && !needsAnotherHandle(query));

export interface Answer {
  readonly value?: unknown;
  readonly status?: number | undefined;
  readonly code?: string;
}

export function ask(query: Query, device: nvmlDevice_t): Answer {
  try {
    return { value: Reflect.apply(Reflect.get(nvml, query.name), undefined, argumentsFor(query, device)) };
  } catch (error) {
    if (error instanceof nvml.CudaError) return { status: error.status, code: error.code };
    throw error;
  }
}

/** Each query as cuda_python.py takes it: the C symbol, and the arguments that are not structs. */
export function requestsForPython(device: nvmlDevice_t): Record<string, unknown> {
  const requests = queries.map((query) => {
    const args = argumentsFor(query, device).filter((value) => typeof value !== "object");
    const { symbol, cName } = query.declared;
    return [query.name, [symbol ?? cName, args.map((value) => (value === device ? "device" : value))]];
  });
  return Object.fromEntries(requests);
}
