// The functions of the driver and the runtime, which mirror each other.
import {
  address,
  binary,
  filled,
  inout,
  input,
  list,
  type Notes,
  optionalInput,
  optionalList,
  out,
  queried,
  sizedBy,
} from "./notes.ts";

const MOST_GPUS = 128;
const LOG_BYTES = 25600;

const edgeCount = "p?Num(Nodes|RootNodes|Edges|Dependencies|DependentNodes)";
const jitOptions = { as: "options", values: "(jitOptions|option)Values", count: "num(Jit)?Options" } as const;
const attributeIn = { as: "attribute", direction: "in", tag: "attr(ib|ibute)?" } as const;
const attributeOut = { ...attributeIn, direction: "out" } as const;
const handleType = "(sh)?handleType";

export const cudaFunctions: Notes = {
  ".*": {
    "p?Dependencies": list("numDependencies"),
    "dependencyData|edgeData": optionalList("numDependencies"),
    extSemArray: list("numExtSems"),
    "nvSciSyncAttrList|vdpGetProcAddress": address,
    "kernelParams|args": { as: "kernelArguments" },
    "failIdx|errorIndex": { as: "out", explains: "only" },
    "conn|location|nodeParams|op": input,
  },

  // Devices
  DeviceGetName: { name: filled(256, "len") },
  DeviceGetPCIBusId: { pciBusId: filled(64, "len") },
  DeviceGetLuid: { luid: binary(filled(8)) },
  "DeviceGet(Host|P2P)AtomicCapabilities": { operations: list("count"), capabilities: filled("count") },
  DeviceGetTexture1DLinearMaxWidth: { maxWidthInElements: out },
  DeviceRegisterAsyncNotification: {
    callbackFunc: { as: "callback", life: { until: "DeviceUnregisterAsyncNotification" } },
  },
  GLGetDevices: { pCudaDevices: { ...filled(MOST_GPUS, "cudaDeviceCount"), length: "pCudaDeviceCount" } },

  // Code
  "ModuleLoad(Data|DataEx|FatBinary)|LibraryLoadData": { "image|fatCubin|code": { as: "image" } },
  "ModuleLoadDataEx|LinkAdd(Data|File)|LibraryLoad(Data|FromFile)": {
    "(jit)?options": jitOptions,
    libraryOptions: { as: "options", values: "libraryOptionValues", count: "numLibraryOptions" },
  },
  LinkCreate: { options: { ...jitOptions, until: "LinkDestroy" } },
  LinkAddData: { data: { as: "image", count: "size", countsZero: true }, name: optionalInput },
  LinkComplete: { cubinOut: { as: "lent", count: "sizeOut" } },
  ModuleEnumerateFunctions: { functions: sizedBy("ModuleGetFunctionCount", "numFunctions") },
  LibraryEnumerateKernels: { kernels: sizedBy("LibraryGetKernelCount", "numKernels") },
  "Occupancy.*": { "numBlocks|dynamicSmemSize": out, blockSizeToDynamicSMemSize: { as: "sizeCallback" } },

  // Memory
  "Memcpy(Batch|WithAttributes)Async": {
    "dsts|srcs|sizes": list("count"),
    "attrs|attrsIdxs": list("numAttrs"),
    attr: input,
  },
  "(Memcpy3D|FabricCpy)BatchAsync": { opList: list("numOps") },
  "Mem(Prefetch|Discard|DiscardAndPrefetch)BatchAsync": {
    "dptrs|sizes": list("count"),
    "prefetchLocs|prefetchLocIdxs": list("numPrefetchLocs"),
  },
  MemGetLocationInfo: {
    location_out: filled("{summaryGranularity} && Math.ceil({size} / {summaryGranularity})"),
  },
  "Mem(Pool)?SetAccess": { "desc|map|descList": list("count") },
  MemPoolImportPointer: { "shareData|exportData": input },
  MemPoolExportPointer: { "shareData_out|exportData": out },
  "Mem(Pool)?ExportToShareableHandle": { "shareableHandle|handle_out": { ...attributeOut, tag: handleType } },
  "Mem(Pool)?ImportFromShareableHandle": {
    "osHandle|shareableHandle": { as: "attribute", direction: "inPlace", tag: handleType },
  },
  "MemPoolGetAttribute|PointerGetAttribute|DeviceGetGraphMemAttribute": { "value|data": attributeOut },
  "MemPoolSetAttribute|PointerSetAttribute|DeviceSetGraphMemAttribute": { value: attributeIn },
  MemRangeGetAttribute: { data: { ...attributeOut, size: "dataSize" } },
  MemRangeGetAttributes: {
    attributes: list("numAttributes"),
    data: { as: "attributes", tags: "attributes", count: "numAttributes", sizes: "dataSizes" },
  },
  "M(ipmappedArrayCreate|allocMipmappedArray)": {
    "pHandle|mipmappedArray": out,
    "pMipmappedArrayDesc|desc": input,
  },

  // Streams
  "(Stream|GraphKernelNode)GetAttribute": { value_out: { as: "out", tag: "attr" } },
  "(Stream|GraphKernelNode)SetAttribute": { value: { as: "in", tag: "attr" } },
  StreamAddCallback: { callback: { as: "callback", life: { stream: "h?Stream" } } },
  LaunchHostFunc: { fn: { as: "callback", life: { stream: "h?Stream" } } },
  StreamGetCaptureInfo: {
    "dependencies_out|edgeData_out": { as: "lent", count: "numDependencies_out" },
  },
  ThreadExchangeStreamCaptureMode: { mode: inout },
  "(Signal|Wait)ExternalSemaphoresAsync": { paramsArray: list("numExtSems") },
  LaunchCooperativeKernelMultiDevice: { launchParamsList: list("numDevices") },

  // Graphs
  "GraphGet(Nodes|RootNodes|Edges)|GraphNodeGet(Dependencies|DependentNodes)": {
    "nodes|p?RootNodes|from|to|edgeData|p?Dependencies|p?DependentNodes": queried(edgeCount),
  },
  "Graph(Add|Remove)Dependencies": { "from|to": list("numDependencies") },
  "Graph.*GetParams": { nodeParams: out },
  "GraphAdd(MemAlloc)?Node": { nodeParams: inout },
  GraphInstantiateWithParams: { instantiateParams: { as: "inout", explains: "also" } },
  GraphExecUpdate: { resultInfo: { as: "out", explains: "also" } },
  UserObjectCreate: { destroy: { as: "callback", life: "once" }, object_out: out },

  // Green contexts
  DevSmResourceSplitByCount: {
    nbGroups: inout,
    result: filled("nbGroups"),
    "remainder|remaining": { as: "out", rename: "remainder" },
    input,
  },
  DevSmResourceSplit: {
    groupParams: { as: "list", count: "nbGroups", returned: true },
    result: filled("nbGroups"),
    remainder: out,
    input,
  },
  DevResourceGenerateDesc: { resources: list("nbResources") },

  // Logs
  LogsRegisterCallback: { callbackFunc: { as: "callback", life: { until: "LogsUnregisterCallback" } } },
  "LogsDumpTo(File|Memory)": { iterator: { as: "inout", nullable: true }, buffer: filled(LOG_BYTES, "size") },

  // Graphics
  "Graphics(Map|Unmap)Resources": { resources: list("count") },
  "EGLStream(Consumer|Producer)Connect(WithFlags)?": { conn: out },
  "EGLStream.*Frame": { pStream: optionalInput },
  EGLStreamProducerReturnFrame: { eglframe: inout },
};
