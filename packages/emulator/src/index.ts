// The declarations of this file reach only the options, so that users need neither major's bindings to read them.
import type { EmulatorOptions } from "./driver/options.ts";
import { emulateWithServices, resetAll } from "./driver/running.ts";

export type { EmulatedDeviceOptions, EmulatorOptions } from "./driver/options.ts";

/**
 * Makes a driver that needs no GPU: the constants of `bindings`, with every function replaced. It is for
 * testing code that is written against the bindings. For core, use `configure({ emulate })`.
 *
 * ```ts
 * import * as bindings from "@cuda-node/bindings-13/driver";
 * const driver = emulate(bindings, { devices: 2 });
 * ```
 */
export function emulate<Driver extends { readonly HEADER_VERSION: number }>(
  bindings: Driver,
  options: EmulatorOptions = {},
): Driver {
  return emulateWithServices(bindings, options).driver;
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
  resetAll(options);
}
