import type * as Driver12 from "@cuda-node/bindings-12/driver";
import type { Driver } from "./port.ts";

export type Bindings12 = typeof Driver12;

/** Gives CUDA 12's driver the names and signatures that CUDA 13 has. */
export function adapt12(bindings: Bindings12): Driver {
  return { ...bindings };
}
