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
    graphAddNode: bindings.graphAddNodeV2 as Driver["graphAddNode"],
    graphExecNodeSetParams: bindings.graphExecNodeSetParams as Driver["graphExecNodeSetParams"],
    graphKernelNodeSetAttribute:
      bindings.graphKernelNodeSetAttribute as Driver["graphKernelNodeSetAttribute"],
    graphAddDependencies: bindings.graphAddDependenciesV2,
    graphRemoveDependencies: bindings.graphRemoveDependenciesV2,
    graphNodeSetParams: bindings.graphNodeSetParams as Driver["graphNodeSetParams"],
    // Core's edges carry no data, so a capture can use the forms that CUDA 12.0 has.
    streamGetCaptureInfo: (stream) => ({ ...bindings.streamGetCaptureInfo(stream), edgeData: [] }),
    streamUpdateCaptureDependencies: (stream, nodes, _edges, flags) =>
      bindings.streamUpdateCaptureDependencies(stream, nodes, flags),
    memAdvise: bindings.memAdviseV2,
    memPrefetchAsync: bindings.memPrefetchAsyncV2,
  };
}
