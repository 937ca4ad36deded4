export { type Emulation, emulate, reset } from "./driver/emulate.ts";
export type { EmulatedDeviceOptions, EmulatorOptions } from "./driver/options.ts";
export type { Services } from "./driver/services.ts";
