/* Just enough of a driver to show each pitfall. */

CUresult cuLogsRegisterCallback(CUlogsCallback callback, void* data, CUlogsCallbackHandle* handle) {
  static _Atomic uintptr_t last;
  if (setting("FAIL", 0)) return CUDA_ERROR_INVALID_VALUE;
  const uintptr_t id = ++last;
  *handle = (CUlogsCallbackHandle)id;
  char text[32];
  const int length = sprintf(text, "for %zu", id);
  call_from_thread(callback, (uintptr_t[6]){(uintptr_t)data, CU_LOG_LEVEL_ERROR, (uintptr_t)text, length});
  return CUDA_SUCCESS;
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle) { return CUDA_SUCCESS; }

/* The one node of the one graph. */
static CUDA_HOST_NODE_PARAMS host_node;

CUresult cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                            const CUDA_HOST_NODE_PARAMS* parameters) {
  host_node = *parameters;
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  *status = setting("CAPTURING", 0);
  return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  host_node = (CUDA_HOST_NODE_PARAMS){function, data};
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
  call_from_thread(host_node.fn, (uintptr_t[6]){(uintptr_t)host_node.userData});
  return CUDA_SUCCESS;
}

static CUmemAccessDesc descriptors[2];

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  for (int i = 0; i < 2; i++) descriptors[i].location = (CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, 10 + i};
  parameters->accessDescs = descriptors;
  parameters->accessDescCount = 2;
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroyNode(CUgraphNode node) {
  memset(descriptors, 0xa5, sizeof descriptors);
  return CUDA_SUCCESS;
}

CUresult cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  const size_t used = parameters->accessDescCount;
  note("%zu descriptors, the last for %d", used, used ? parameters->accessDescs[used - 1].location.id : -1);
  return CUDA_SUCCESS;
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* map, void* address) {
  const volatile uintptr_t place = (uintptr_t)map;
  note("misaligned by %zu", place % _Alignof(CUtensorMap));
  map->opaque[15] = (uintptr_t)address;
  return CUDA_SUCCESS;
}

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                CUtensorMapFloatOOBfill fill) {
  return cuTensorMapReplaceAddress(map, address);
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  note("%s", name);
  return CUDA_SUCCESS;
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  for (size_t i = 0; i < sizeof handle->reserved; i++) handle->reserved[i] = i % 3;
  return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle(CUdeviceptr* address, CUipcMemHandle handle, unsigned flags) {
  int sum = 0;
  for (size_t i = 0; i < sizeof handle.reserved; i++) sum += handle.reserved[i];
  note("sum %d", sum);
  return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  *name = (const char*)8;
  return CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuLinkComplete(CUlinkState state, void** cubin, size_t* size) {
  *cubin = (void*)8;
  *size = SIZE_MAX;
  return CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuStreamQuery(CUstream stream) { return setting("STATUS", 0); }

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  *type = 4321;
  return CUDA_SUCCESS;
}

static size_t limit_value;

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  note("limit %d to %zu", limit, limit_value = value);
  return CUDA_SUCCESS;
}

CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  *value = limit_value;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  *address = size;
  return CUDA_SUCCESS;
}
