import type { Bindings12, Driver } from "./port.ts";

/** Gives CUDA 12's driver the names and signatures that CUDA 13 has. */
export function adapt12(bindings: Bindings12): Driver {
  return {
    ...bindings,
    deviceGetUuid: bindings.deviceGetUuidV2,
    // Core only passes these records back, and reads the one field that both majors have.
    deviceGetDevResource: bindings.deviceGetDevResource as Driver["deviceGetDevResource"],
    devSmResourceSplitByCount: bindings.devSmResourceSplitByCount as Driver["devSmResourceSplitByCount"],
    // The same functions, typed over a longer list of attributes.
    memPoolGetAttribute: bindings.memPoolGetAttribute as Driver["memPoolGetAttribute"],
    memPoolSetAttribute: bindings.memPoolSetAttribute as Driver["memPoolSetAttribute"],
    memAdvise: bindings.memAdviseV2,
    memPrefetchAsync: bindings.memPrefetchAsyncV2,
  };
}
