export { emulate, reset } from "./driver/emulate.ts";
export type { EmulatedDeviceOptions, EmulatorOptions } from "./driver/options.ts";
