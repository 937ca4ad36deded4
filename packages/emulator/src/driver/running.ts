import { Imitation } from "./imitation.ts";
import { type EmulatorOptions, type Settings, settle } from "./options.ts";
import { createServices, type Services } from "./services.ts";
import type { Bindings } from "./system.ts";

const running = new Map<Imitation, Settings>();
let overrides: EmulatorOptions = {};

/** A driver, with what core otherwise gets from the addon. */
export function emulateWithServices<Driver extends { readonly HEADER_VERSION: number }>(
  bindings: Driver,
  options: EmulatorOptions,
): { readonly driver: Driver; readonly services: Services } {
  const major = Math.floor(bindings?.HEADER_VERSION / 1000);
  if ((major !== 12 && major !== 13) || !("CUresult" in bindings)) {
    throw new TypeError(
      "emulate needs the module @cuda-node/bindings-12/driver or @cuda-node/bindings-13/driver.",
    );
  }
  const settings = settle(options);
  const imitation = new Imitation(bindings as unknown as Bindings, major, settle(overrides, settings));
  running.set(imitation, settings);
  return { driver: imitation.driver as unknown as Driver, services: createServices(imitation) };
}

export function resetAll(options: EmulatorOptions): void {
  // Checked first, so that a mistake loses nothing.
  settle(options);
  overrides = structuredClone(options);
  for (const [imitation, settings] of running) imitation.reset(settle(overrides, settings));
}
