import type { AddressSpace, MemoryBlock } from "./address-space.ts";
import type { Dim3 } from "./errors.ts";
import type { Heap } from "./heap.ts";
import type { Layout } from "./layout.ts";
import type { LaunchWatch } from "./races/watch.ts";
import type { TextureObjects } from "./textures/texture.ts";

export type Print = (text: string, stream: "stdout" | "stderr") => void;

/** A launch, as its threads see it. */
export interface Surroundings {
  readonly memory: AddressSpace;
  readonly device: number;
  readonly heap: Heap;
  readonly grid: Dim3;
  readonly block: Dim3;
  readonly parameters: Uint8Array;
  readonly shared: Layout;
  readonly dynamicSharedBytes: number;
  /** How far the calls of one thread may go, in the bytes that their frames would take on a GPU. */
  readonly stackBytes: number;
  readonly canAccess: ((block: MemoryBlock) => boolean) | undefined;
  readonly objects: TextureObjects | undefined;
  readonly print: Print | undefined;
  readonly watch: LaunchWatch | undefined;
  /** The work done so far, which the kernel reads as its clock. */
  clock: number;
}
