// The structs, unions and attributes of the driver and the runtime, which mirror each other.
import { type Annotations, address, bytes, list, optionalInput, tagged } from "./notes.ts";

export const cudaRecords: NonNullable<Annotations["records"]> = {
  ".*": { kernelParams: { as: "kernelArguments" }, nextResource: address },
  "uuid|Ipc(Event|Mem)Handle|MemFabricHandle|TensorMap": { "bytes|reserved|opaque": bytes },
  HostNodeParams: { fn: { as: "callback", life: "untilExit" } },
  BatchMemOpNodeParams: { paramArray: list("count") },
  "Ext(ernal)?Sem(aphore)?(Signal|Wait)NodeParams": { "extSemArray|paramsArray": list("numExtSems") },
  MemAllocNodeParams: { accessDescs: list("accessDescCount") },
  ConditionalNodeParams: { phGraph_out: { as: "lent", count: "size" } },
  MemcpyBatchNodeParams: { "dsts|srcs|sizes": list("count"), "attrs|attrsIdxs": list("numAttrs") },
  FabricCpyBatchNodeParams: { opList: list("numOps") },
  LaunchConfig: { attrs: list("numAttrs") },
  LaunchAttribute: { "value|val": tagged("id") },
  CtxCreateParams: { execAffinityParams: list("numExecAffinityParams"), cigParams: optionalInput },
  StreamCigCaptureParams: { streamCigParams: optionalInput },
  "AsyncNotificationInfo|ExecAffinityParam|(Memcpy3D|FabricCpy)Operand": { "info|param|op": tagged("type") },
  "External(Memory|Semaphore)HandleDesc": { handle: tagged("type") },
  ResourceDesc: { res: tagged("resType") },
  ArrayMapInfo: { resource: tagged("resourceType"), subresource: tagged("subresourceType") },
  EglFrame: { frame: tagged("frameType") },
  // The driver keeps its own state in these bytes, so they must come back to it.
  DevResource: { _internal_padding: { as: "shown" }, _oversize: { as: "shown" } },
};

const win32 = ".*(WIN32|D3D1|KEYED).*";

export const cudaUnions: NonNullable<Annotations["unions"]> = {
  LaunchAttributeValue: {
    tags: "LaunchAttributeID",
    members: {
      syncPolicy: "SYNCHRONIZATION_POLICY",
      clusterDim: "CLUSTER_DIMENSION",
      programmaticStreamSerializationAllowed: "PROGRAMMATIC_STREAM_SERIALIZATION",
      preferredClusterDim: "PREFERRED_CLUSTER_DIMENSION",
      sharedMemCarveout: "PREFERRED_SHARED_MEMORY_CARVEOUT",
    },
  },
  GraphNodeParams: {
    tags: "GraphNodeType",
    field: "type",
    members: {
      eventWait: "WAIT_EVENT",
      extSemSignal: "EXT_SEM.*SIGNAL",
      extSemWait: "EXT_SEM.*WAIT",
      alloc: "MEM_ALLOC",
      free: "MEM_FREE",
      memOp: "BATCH_MEM_OP",
    },
  },
  StreamBatchMemOpParams: {
    tags: "StreamBatchMemOpType",
    field: "operation",
    members: {
      operation: null,
      waitValue: "WAIT_VALUE.*",
      writeValue: "WRITE_VALUE.*",
      memoryBarrier: "BARRIER",
    },
  },
  MemLocation: {
    tags: "MemLocationType",
    field: "type",
    members: { id: "(?!DEVICE_LOCALITY).*", localized: "DEVICE_LOCALITY_DOMAIN" },
  },
  DevResource: {
    tags: "DevResourceType",
    field: "type",
    members: { wqConfig: "WORKQUEUE_CONFIG", wq: "WORKQUEUE", _oversize: null },
  },
  LogicalEndpointProp: { tags: "LogicalEndpointType", field: "type" },
  "AsyncNotificationInfo.info": { tags: "AsyncNotificationType" },
  "ExecAffinityParam.param": { tags: "ExecAffinityType" },
  "Memcpy3DOperand.op": { tags: "Memcpy3DOperandType", members: { ptr: "POINTER" } },
  "FabricCpyOperand.op": {
    tags: "FabricCpyOperandType",
    members: { ptr: "POINTER", le: "LOGICAL_ENDPOINT" },
  },
  "ResourceDesc.res|ArrayMapInfo.resource": { tags: "ResourceType", members: { mipmap: "MIPMAPPED_ARRAY" } },
  "ArrayMapInfo.subresource": { tags: "ArraySparseSubresourceType" },
  "EglFrame.frame": { tags: "EglFrameType", members: { pArray: "ARRAY", pPitch: "PITCH" } },
  "ExternalMemoryHandleDesc.handle": {
    tags: "ExternalMemoryHandleType",
    members: { fd: ".*FD", win32, nvSciBufObject: "NVSCIBUF" },
  },
  "ExternalSemaphoreHandleDesc.handle": {
    tags: "ExternalSemaphoreHandleType",
    members: { fd: ".*FD", win32, nvSciSyncObj: "NVSCISYNC" },
  },
};

/** `cu` is the prefix of the library's types. */
export function cudaAttributes(cu: "CUmem" | "enum cudaMem"): NonNullable<Annotations["attributes"]> {
  return {
    "MemPoolAttr(ibute)?": {
      "REUSE.*|(ATTR)?(LOCATION_ID|HW_DECOMPRESS_ENABLED|LOCALITY_DOMAIN_ID)": "int",
      "(ATTR)?(RELEASE_THRESHOLD|(RESERVED|USED)_MEM_(CURRENT|HIGH)|MAX_POOL_SIZE)": "uint64_t",
      "(ATTR)?ALLOCATION_TYPE": `${cu}AllocationType`,
      "(ATTR)?EXPORT_HANDLE_TYPES": `${cu}AllocationHandleType`,
      "(ATTR)?LOCATION_TYPE": `${cu}LocationType`,
    },
    "GraphMemAttribute(Type)?": { "(RESERVED|USED)_MEM_(CURRENT|HIGH)": "uint64_t" },
    MemRangeAttribute: {
      READ_MOSTLY: "bool32",
      ".*LOCATION(_ID)?": "int",
      ".*LOCATION_TYPE": `${cu}LocationType`,
      ACCESSED_BY: "deviceSet",
    },
    MemAllocationHandleType: {
      "NONE|MAX": null,
      POSIX_FILE_DESCRIPTOR: "int",
      "WIN32(_KMT)?": "void*",
      FABRIC: cu === "CUmem" ? "CUmemFabricHandle" : "cudaMemFabricHandle_t",
    },
  };
}

export const cudaHandles: NonNullable<Annotations["handles"]> = {
  "Tex(ture)?Object": "CUtexObject",
  "Surf(ace)?Object": "CUsurfObject",
  GraphConditionalHandle: "CUgraphConditionalHandle",
  MemGenericAllocationHandle: "CUmemGenericAllocationHandle",
};
