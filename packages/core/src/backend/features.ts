import { FunctionNotFoundError } from "@cuda-node/native/internal";
import { UnsupportedError } from "../checks/errors.ts";
import { formatVersion } from "./choice.ts";
import type { Major, NewerDriver, Port } from "./port.ts";

/** The least bindings major and driver version of each feature that CUDA 12.0 lacks. */
const FEATURES = {
  "Batched copies": { major: 13, driver: 13000 },
  "Copy attributes": { major: 13, driver: 13020 },
  "Batched hints": { major: 13, driver: 13000 },
  "Managed pools": { major: 13, driver: 13000 },
  "Memory locations": { major: 12, driver: 12020 },
  "Pinned pools": { major: 12, driver: 12020 },
  "Pool size limits": { major: 12, driver: 12020 },
  "Graph nodes": { major: 12, driver: 12030 },
  "Switch and else nodes": { major: 12, driver: 12080 },
  "Green contexts": { major: 12, driver: 12050 },
  "Partition options": { major: 13, driver: 13010 },
  Checkpoints: { major: 12, driver: 12080 },
  "Restores onto other GPUs": { major: 13, driver: 13000 },
  "Kernel listings": { major: 12, driver: 12040 },
  "Kernels from handles": { major: 12, driver: 12040 },
  "Kernel parameter queries": { major: 12, driver: 12040 },
} as const satisfies Record<string, { major: Major; driver: number }>;

export type Feature = keyof typeof FEATURES;

export function supports(port: Port, feature: Feature): boolean {
  return port.major >= FEATURES[feature].major && port.driverVersion >= FEATURES[feature].driver;
}

/** The functions of CUDA 13, if a feature that needs them is there. */
export function newerDriver(port: Port, feature: Feature): NewerDriver | undefined {
  return supports(port, feature) ? (port.driver as unknown as NewerDriver) : undefined;
}

/** The same, for a feature that has no fallback. */
export function requireNewerDriver(port: Port, feature: Feature): NewerDriver {
  requireFeature(port, feature);
  return port.driver as unknown as NewerDriver;
}

export function requireFeature(port: Port, feature: Feature): void {
  if (supports(port, feature)) return;
  const { major, driver } = FEATURES[feature];
  throw new UnsupportedError(
    `${feature} need bindings-${major} or later and a driver for CUDA ${formatVersion(driver)}; ` +
      `this is bindings-${port.major} on a driver for CUDA ${formatVersion(port.driverVersion)}.`,
  );
}

/** The bindings' word for a function that is too new for what is installed, as core says it. Other errors pass. */
export function asUnsupported(error: unknown): unknown {
  if (!(error instanceof FunctionNotFoundError)) return error;
  return new UnsupportedError(error.message, { cause: error, call: error.call });
}
