import { cudaFunctions } from "./cuda-functions.ts";
import { cudaAttributes, cudaHandles, cudaRecords, cudaUnions } from "./cuda-types.ts";
import { type Annotations, bytes, groupPages, host, inout, list, optionalInput, out } from "./notes.ts";

const rows = (pitch: string) => host(`$.reach([0, 0, 0], [{width}, {height}, 1], {${pitch}}, 0)`);

export const runtime: Annotations = {
  file: "cudart",
  error: "RuntimeError",
  statuses: "cudaError_t",
  page: groupPages("cuda/cuda-runtime-api"),
  nameStatus: "GetErrorName",
  describeStatus: "GetErrorString",
  usesContext: true,

  functions: {
    ...cudaFunctions,
    // The runtime has no type of its own for device addresses, kernels or symbols.
    "(?!UserObjectCreate).*": {
      "devPtr|dptr|ptr|pHost|dst|src|func|symbol(Ptr)?|entryFuncAddr": { as: "address", only: "void*" },
    },
    "Memcpy(ToSymbol|FromSymbol|ToArray|FromArray)?": { "dst|src": { ...host("count"), only: "void*" } },
    "Memcpy2D(ToArray|FromArray)?": {
      dst: { ...rows("dpitch"), only: "void*" },
      src: { ...rows("spitch"), only: "void*" },
    },
    SetValidDevices: { device_arr: list("len") },
    "SetDoubleFor(Device|Host)": { d: inout },
    Malloc3D: { pitchedDevPtr: out },
    CreateTextureObject: { pResViewDesc: optionalInput },
    StreamBeginRecaptureToGraph: { callbackData: { ...optionalInput, lasting: true } },
    GraphMemFreeNodeGetParams: { dptr_out: { as: "out", target: "void*" } },
  },

  records: {
    ...cudaRecords,
    DeviceProp: { luid: bytes },
    LaunchParams: { args: { as: "kernelArguments" } },
    GraphRecaptureCallbackData: { callbackFunc: { as: "nativeCallback" } },
  },
  unions: cudaUnions,
  handles: cudaHandles,
  attributes: cudaAttributes("enum cudaMem"),

  queries: { functions: "(Stream|Event)Query", notReady: "cudaErrorNotReady" },
  returnStatus: "(Get|PeekAt)LastError",
  blocking: [
    "(Device|Thread|Stream|Event|ExecutionCtx)Synchronize|InitDevice|DeviceFlushGPUDirectRDMAWrites",
    "Memcpy(?!.*Async).*|Malloc(Managed|Host|Pitch|3D)?|HostAlloc|Free(Host|Array|MipmappedArray)?",
    "Host(Register|Unregister)|MemPoolTrimTo|DeviceGraphMemTrim|Ipc(Open|Close)MemHandle",
    "Library(Load.*|Unload)|GraphInstantiate.*|EGLStream(ConsumerAcquire|ProducerReturn)Frame",
  ],
};
