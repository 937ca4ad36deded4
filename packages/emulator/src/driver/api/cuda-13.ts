import type { System } from "../system.ts";
import { allocationFunctions } from "./allocations.ts";
import { captureFunctions } from "./captures.ts";
import { contextFunctions } from "./contexts.ts";
import { copyFunctions } from "./copies.ts";
import { deviceFunctions } from "./devices.ts";
import { executableFunctions } from "./executables.ts";
import { graphFunctions } from "./graphs.ts";
import { launchFunctions } from "./launches.ts";
import { managedFunctions } from "./managed.ts";
import { moduleFunctions } from "./modules.ts";
import { nodeFunctions } from "./nodes.ts";
import { poolFunctions } from "./pools.ts";
import { streamFunctions } from "./streams.ts";
import { textureFunctions } from "./textures.ts";

/** The emulated functions, as CUDA 13 spells them. */
export function cuda13(system: System) {
  return {
    ...deviceFunctions(system),
    ...contextFunctions(system),
    ...streamFunctions(system),
    ...allocationFunctions(system),
    ...poolFunctions(system),
    ...managedFunctions(system),
    ...copyFunctions(system),
    ...textureFunctions(system),
    ...moduleFunctions(system),
    ...launchFunctions(system),
    ...captureFunctions(system),
    ...graphFunctions(system),
    ...nodeFunctions(system),
    ...executableFunctions(system),
  };
}
