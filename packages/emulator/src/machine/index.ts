// What the driver sees of the machine that runs PTX.
export { PtxError } from "../ptx/error.ts";
export { AddressSpace, type AllocateOptions, type MemoryBlock, type MemoryKind } from "./address-space.ts";
export { type Dim3, KernelFault, type Location, MachineError, type SourcePlace, Status } from "./errors.ts";
export { Heap } from "./heap.ts";
export type { Kernel, Parameter } from "./kernel.ts";
export { Launch, type LaunchOptions } from "./launch.ts";
export { MAX_LOCAL_BYTES, POISON } from "./layout.ts";
export { PtxModule } from "./module.ts";
export type { AddressMode, Channel, Sampling, Texels, TextureObjects } from "./textures/texture.ts";
