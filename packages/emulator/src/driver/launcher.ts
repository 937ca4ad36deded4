import { DriverError } from "@cuda-node/native/internal";
import type { Imitation } from "./imitation.ts";

type Sides = Readonly<Record<"x" | "y" | "z", number>>;

/** One kernel's `launchKernel`, set up ahead of time. `launch` returns its status. */
export interface Launcher {
  configure(grid: Sides, block: Sides, sharedMemory: number, stream: bigint): void;
  readonly launch: () => number;
}

export function createLauncher({ driver }: Imitation, kernel: bigint, packed: Uint8Array): Launcher {
  const launchKernel = driver.launchKernel as (...values: unknown[]) => void;
  let settings: unknown[] = [];
  return {
    configure(grid, block, sharedMemory, stream) {
      settings = [grid.x, grid.y, grid.z, block.x, block.y, block.z, sharedMemory, stream];
    },
    launch() {
      try {
        launchKernel(kernel, ...settings, packed);
        return 0;
      } catch (error) {
        if (error instanceof DriverError && error.status) return error.status;
        throw error;
      }
    },
  };
}
