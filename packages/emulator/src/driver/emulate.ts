import { Imitation } from "./imitation.ts";
import { checkInteger, type EmulatorOptions, type Settings, settle } from "./options.ts";
import { createServices, type Services } from "./services.ts";
import type { Bindings } from "./system.ts";

export interface Emulation<Driver> {
  /** The constants of the bindings, with every function replaced. */
  readonly driver: Driver;
  readonly services: Services;
}

const running = new Map<Imitation, Settings>();
let overrides: EmulatorOptions = {};

/**
 * Makes a driver that needs no GPU. Core calls this for `configure({ emulate })`; call it yourself to test
 * code that is written against the bindings.
 *
 * ```ts
 * import * as bindings from "@cuda-node/bindings-13/driver";
 * const { driver } = emulate(bindings, { major: 13, devices: 2 });
 * ```
 */
export function emulate<Driver extends { readonly HEADER_VERSION: number }>(
  bindings: Driver,
  { major, ...options }: EmulatorOptions & { readonly major: 12 | 13 },
): Emulation<Driver> {
  checkInteger("major", major, 12, 13);
  if (Math.floor(bindings?.HEADER_VERSION / 1000) !== major || !("CUresult" in bindings)) {
    throw new TypeError(`emulate needs the module @cuda-node/bindings-${major}/driver.`);
  }
  const settings = settle(options);
  const imitation = new Imitation(bindings as unknown as Bindings, major, settle(overrides, settings));
  running.set(imitation, settings);
  return { driver: imitation.driver as unknown as Driver, services: createServices(imitation) };
}

/**
 * Drops all memory, modules, streams, queued work and faults. Everything that was made before is then lost,
 * and `Device.get()` gives a fresh device. Until the next reset, `options` replace those that were configured.
 *
 * ```ts
 * beforeEach(() => reset());
 * ```
 */
export function reset(options: EmulatorOptions = {}): void {
  // Checked first, so that a mistake loses nothing.
  settle(options);
  overrides = structuredClone(options);
  for (const [imitation, settings] of running) imitation.reset(settle(overrides, settings));
}
