import type * as Driver12 from "@cuda-node/bindings-12/driver";
import type * as Driver13 from "@cuda-node/bindings-13/driver";
import type { DevicePointer, Handle } from "@cuda-node/native";

export type Major = 12 | 13;

export type Bindings12 = typeof Driver12;
export type Bindings13 = typeof Driver13;
// Spelt without the bindings, so that the public types hold with either major installed.
export type ContextHandle = Handle<"CUctx_st">;
export type StreamHandle = Handle<"CUstream_st">;
export type EventHandle = Handle<"CUevent_st">;
export type PoolHandle = Handle<"CUmemPoolHandle_st">;
export type GraphHandle = Handle<"CUgraph_st">;
export type NodeHandle = Handle<"CUgraphNode_st">;
export type ExecutableHandle = Handle<"CUgraphExec_st">;
export type DeviceAddress = DevicePointer;

/** What core uses of the driver, and both majors have. */
type Shared =
  // Devices and contexts
  | "CUdevice_attribute"
  | "ctxGetCurrent"
  | "ctxGetStreamPriorityRange"
  | "ctxPopCurrent"
  | "ctxPushCurrent"
  | "ctxSetCurrent"
  | "deviceGet"
  | "deviceGetAttribute"
  | "deviceGetCount"
  | "deviceGetName"
  | "deviceGetPCIBusId"
  | "devicePrimaryCtxRetain"
  | "deviceTotalMem"
  | "driverGetVersion"
  | "init"
  | "deviceCanAccessPeer"
  | "deviceGetUuid"
  // Green contexts
  | "CUdevResourceType"
  | "CUgreenCtxCreate_flags"
  | "deviceGetDevResource"
  | "devResourceGenerateDesc"
  | "devSmResourceSplitByCount"
  | "greenCtxCreate"
  | "greenCtxDestroy"
  | "greenCtxStreamCreate"
  // Streams and events
  | "CUevent_flags"
  | "CUstream_flags"
  | "eventCreate"
  | "eventDestroy"
  | "eventElapsedTime"
  | "eventQuery"
  | "eventRecord"
  | "eventSynchronize"
  | "streamCreateWithPriority"
  | "streamDestroy"
  | "streamGetCtx"
  | "streamGetPriority"
  | "streamQuery"
  | "streamSynchronize"
  | "streamWaitEvent"
  // Memory
  | "CU_MEMHOSTALLOC_PORTABLE"
  | "CUmemAttach_flags"
  | "CUmemPool_attribute"
  | "deviceGetDefaultMemPool"
  | "memAlloc"
  | "memAllocFromPoolAsync"
  | "memAllocManaged"
  | "memcpyAsync"
  | "memcpyDtoHAsync"
  | "memcpyHtoDAsync"
  | "memcpyPeerAsync"
  | "memFree"
  | "memFreeAsync"
  | "memFreeHost"
  | "memGetInfo"
  | "memHostAlloc"
  | "memPoolSetAttribute"
  | "memPoolTrimTo"
  | "memsetD16Async"
  | "memsetD32Async"
  | "memsetD8Async"
  // Pools, managed and virtual memory, strided copies
  | "CUmem_advise"
  | "CUmem_range_attribute"
  | "CUmemAccess_flags"
  | "CUmemAllocationGranularity_flags"
  | "CUmemAllocationType"
  | "CUmemLocationType"
  | "CUmemorytype"
  | "memAddressFree"
  | "memAddressReserve"
  | "memAdvise"
  | "memcpy2DAsync"
  | "memCreate"
  | "memGetAllocationGranularity"
  | "memMap"
  | "memPoolCreate"
  | "memPoolDestroy"
  | "memPoolGetAttribute"
  | "memPoolSetAccess"
  | "memPrefetchAsync"
  | "memRangeGetAttribute"
  | "memRelease"
  | "memSetAccess"
  | "memUnmap"
  // Arrays, textures, tensor maps and OpenGL
  | "array3DCreate"
  | "array3DGetDescriptor"
  | "arrayDestroy"
  | "CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION"
  | "CU_TRSF_NORMALIZED_COORDINATES"
  | "CU_TRSF_READ_AS_INTEGER"
  | "CU_TRSF_SEAMLESS_CUBEMAP"
  | "CU_TRSF_SRGB"
  | "CUaddress_mode"
  | "CUarray_format"
  | "CUDA_ARRAY3D_CUBEMAP"
  | "CUDA_ARRAY3D_LAYERED"
  | "CUDA_ARRAY3D_SURFACE_LDST"
  | "CUDA_ARRAY3D_TEXTURE_GATHER"
  | "CUfilter_mode"
  | "CUgraphicsRegisterFlags"
  | "CUresourcetype"
  | "CUtensorMapDataType"
  | "CUtensorMapFloatOOBfill"
  | "CUtensorMapInterleave"
  | "CUtensorMapL2promotion"
  | "CUtensorMapSwizzle"
  | "deviceGetTexture1DLinearMaxWidth"
  | "graphicsGLRegisterBuffer"
  | "graphicsGLRegisterImage"
  | "graphicsMapResources"
  | "graphicsResourceGetMappedPointer"
  | "graphicsSubResourceGetMappedArray"
  | "graphicsUnmapResources"
  | "graphicsUnregisterResource"
  | "memcpy3DAsync"
  | "mipmappedArrayCreate"
  | "mipmappedArrayDestroy"
  | "mipmappedArrayGetLevel"
  | "surfObjectCreate"
  | "surfObjectDestroy"
  | "tensorMapEncodeTiled"
  | "texObjectCreate"
  | "texObjectDestroy"
  // Graphs
  | "CU_GRAPH_COND_ASSIGN_DEFAULT"
  | "CUgraphConditionalNodeType"
  | "CUgraphDebugDot_flags"
  | "CUgraphNodeType"
  | "CUstreamCaptureMode"
  | "CUstreamCaptureStatus"
  | "CUstreamUpdateCaptureDependencies_flags"
  | "deviceGraphMemTrim"
  | "graphAddDependencies"
  | "graphAddNode"
  | "graphConditionalHandleCreate"
  | "graphCreate"
  | "graphDebugDotPrint"
  | "graphDestroy"
  | "graphDestroyNode"
  | "graphExecDestroy"
  | "graphExecNodeSetParams"
  | "graphExecUpdate"
  | "graphInstantiateWithFlags"
  | "graphKernelNodeSetAttribute"
  | "graphLaunch"
  | "graphNodeGetEnabled"
  | "graphNodeSetEnabled"
  | "graphUpload"
  | "streamBeginCapture"
  | "streamEndCapture"
  | "streamGetCaptureInfo"
  | "streamIsCapturing"
  | "streamUpdateCaptureDependencies"
  // Sharing between processes
  | "CUipcMem_flags"
  | "CUmemAllocationHandleType"
  | "ipcCloseMemHandle"
  | "ipcGetEventHandle"
  | "ipcGetMemHandle"
  | "ipcOpenEventHandle"
  | "ipcOpenMemHandle"
  | "memGetAddressRange"
  | "memPoolExportPointer"
  | "memPoolExportToShareableHandle"
  | "memPoolImportFromShareableHandle"
  | "memPoolImportPointer"
  // Modules and kernels
  | "CUclusterSchedulingPolicy"
  | "CUfunction_attribute"
  | "CUjit_option"
  | "CUjitInputType"
  | "CUlaunchAttributeID"
  | "funcGetAttribute"
  | "funcGetName"
  | "funcGetParamInfo"
  | "funcSetAttribute"
  | "launchKernel"
  | "launchKernelEx"
  | "moduleEnumerateFunctions"
  | "moduleGetFunction"
  | "moduleGetGlobal"
  | "occupancyMaxActiveBlocksPerMultiprocessor"
  | "occupancyMaxActiveClusters"
  | "occupancyMaxPotentialClusterSize"
  | "moduleUnload";

/** The driver as CUDA 13's bindings spell it. `adapt-12.ts` fits the other major to it. */
export type Driver = { readonly [Name in Shared]: Common<Bindings13[Name], Bindings12[Name]> } & {
  readonly promises: Pick<Bindings13["promises"], "funcLoad" | "moduleLoadDataEx">;
};

/** A function as it is, and of an enum the members that both majors have. */
type Common<New, Old> = New extends number | CallableFunction
  ? New
  : Pick<New, Exclude<keyof New & keyof Old, "MAX" | "NUM_OPTIONS" | "NUM_INPUT_TYPES">>;

/** What core uses where `supports` says that it may. */
export type NewerDriver = Pick<
  Bindings13,
  | "CUdevResourceType"
  | "CUdevSmResourceGroup_flags"
  | "CUdevWorkqueueConfigScope"
  | "CUmemAllocationType"
  | "CUmemcpyFlags"
  | "CUmemcpySrcAccessOrder"
  | "deviceGetDevResource"
  | "devSmResourceSplit"
  | "memcpyBatchAsync"
  | "memcpyWithAttributesAsync"
  | "memDiscardBatchAsync"
>;

export type MemoryLocation = Driver13.CUmemLocation;

/** The driver functions that release one handle. */
export type Releaser =
  | "ipcCloseMemHandle"
  | "arrayDestroy"
  | "mipmappedArrayDestroy"
  | "surfObjectDestroy"
  | "texObjectDestroy"
  | "eventDestroy"
  | "memFree"
  | "memFreeHost"
  | "memPoolDestroy"
  | "graphDestroy"
  | "graphExecDestroy"
  | "greenCtxDestroy"
  | "moduleUnload"
  | "streamDestroy";

/** A pool does not count memory as free again after a plain `memFree`. */
export type OrphanReleaser = Releaser | "memFreeAsync" | "memUnmap" | "memAddressFree";

/** A wait that goes on outside the event loop. It keeps the process alive until `unref()`. */
export interface Sleep {
  /** Resolves when the wait ends, for good or ill: query the event to learn which. */
  readonly done: Promise<unknown>;
  ref(): void;
  unref(): void;
}

/**
 * Copies between ordinary arrays and device or managed memory, in no stream's order. Each has finished
 * when it returns. The context must be current.
 */
export interface Copier {
  toDevice(address: bigint, source: ArrayBufferView): void;
  toHost(address: bigint, into: ArrayBufferView): void;
}

/** A whole pinned or managed allocation, as JavaScript memory. */
export interface HostView {
  readonly buffer: ArrayBuffer;
  /** Detaches `buffer` at once. */
  revoke(): void;
}

export interface Sides {
  readonly x: number;
  readonly y: number;
  readonly z: number;
}

/** One kernel's `launchKernel`, with all but the bytes of its arguments set ahead of time. */
export interface Launcher {
  configure(grid: Sides, block: Sides, sharedMemory: number, stream: StreamHandle): void;
  /** Returns zero, or something else when nothing was launched. */
  readonly launch: () => number;
}

/** Counts the threads that hold a driver object, and releases it if the last one dies holding it. */
export interface Custody {
  /** `size` is for a releaser that takes one. Nothing is released before the dead thread's streams are idle. */
  enter(context: ContextHandle, releaser: OrphanReleaser, handle: bigint, size?: number): number;
  /** Enters a stream that is another library's. */
  borrowStream(context: ContextHandle): number;
  offer(ticket: number): boolean;
  take(ticket: number, handle: bigint): boolean;
  leave(ticket: number): boolean;
}

/** What core needs beside the driver's own functions. */
export interface Services {
  readonly codeKinds: readonly ("cubin" | "fatbin" | "ptx")[];
  /** Absent where threads do not share one driver. */
  readonly custody?: Custody;
  waitForEvent(context: ContextHandle, event: EventHandle): Sleep;
  /** Calls a releaser that waits for the whole device, off the event loop. Never keeps the process alive. */
  releaseInBackground(context: ContextHandle, releaser: Releaser, handle: bigint): Promise<void>;
  /** `stream` is for the copier's use, and holds none of the user's work. */
  createCopier(context: ContextHandle, stream: StreamHandle): Copier;
  /** Each launch takes what `packed` then holds. */
  createLauncher(kernel: bigint, packed: Uint8Array): Launcher;
  /** Plain copies of pinned memory. */
  readHost(address: bigint, into: ArrayBufferView): void;
  writeHost(address: bigint, source: ArrayBufferView): void;
  /** `unreachable` runs once, when the buffer has been revoked or collected and no alias of it is left. */
  viewHost(address: bigint, byteLength: number, unreachable: () => void): HostView;
  /** An array that is about to be filled, holding anything until then. */
  allocateArray(byteLength: number): ArrayBuffer;
  /** Tells the garbage collector of a change in the memory that JavaScript objects keep alive. */
  reportMemory(change: number): void;
  /** Hears when every context has been destroyed, and every handle with it. */
  onReset?(listener: () => void): void;
}

/** Everything that lies below core. */
export interface Port {
  readonly major: Major;
  /** Such as 13000 for CUDA 13.0. */
  readonly driverVersion: number;
  readonly driver: Driver;
  readonly services: Services;
}
