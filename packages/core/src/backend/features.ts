import { UnsupportedError } from "../base/errors.ts";
import { formatVersion } from "./choice.ts";
import type { Major, Port } from "./port.ts";

/** The least bindings major and driver version of each feature that CUDA 12.0 lacks. */
const FEATURES = {
  "Batched copies": { major: 13, driver: 13000 },
  "Copy attributes": { major: 13, driver: 13020 },
  "Green contexts": { major: 12, driver: 12050 },
  "Kernel listings": { major: 12, driver: 12040 },
  "Kernel parameter queries": { major: 12, driver: 12040 },
} as const satisfies Record<string, { major: Major; driver: number }>;

export type Feature = keyof typeof FEATURES;

export function supports(port: Port, feature: Feature): boolean {
  return port.major >= FEATURES[feature].major && port.driverVersion >= FEATURES[feature].driver;
}

export function requireFeature(port: Port, feature: Feature): void {
  if (supports(port, feature)) return;
  const { major, driver } = FEATURES[feature];
  throw new UnsupportedError(
    `${feature} need bindings-${major} or later and a driver for CUDA ${formatVersion(driver)}; ` +
      `this is bindings-${port.major} on a driver for CUDA ${formatVersion(port.driverVersion)}.`,
  );
}
