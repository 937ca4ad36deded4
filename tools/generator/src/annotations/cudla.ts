import { type Annotations, address, list, optionalInput, optionalList } from "./notes.ts";

export const cudla: Annotations = {
  file: "cudla",
  error: "CudlaError",
  statuses: "cudlaStatus",
  page: () => "https://docs.nvidia.com/cuda/cudla-api/index.html",
  usesContext: true,
  functions: {
    // cuDLA types its addresses as pointers to 64-bit integers.
    "Mem(Register|Unregister)|GetNvSciSyncAttributes": { "ptr|devPtr|attrList": address },
    "MemRegister|ImportExternal.*": { devPtr: { as: "out", target: "void*" } },
    ModuleLoadFromMemory: { pModule: { as: "image", count: "moduleSize" } },
    ModuleGetAttributes: { attribute: { as: "tensorAttribute", tag: "attrType" } },
    DeviceGetAttribute: { pAttribute: { as: "out", tag: "attrib" } },
    SubmitTask: { ptrToTasks: { ...list("numTasks"), returned: true }, stream: address },
  },
  records: {
    ModuleAttribute: { "(in|out)putTensorDesc": address },
    WaitEvents: { preFences: list("numEvents") },
    SignalEvents: {
      devPtrs: { ...list("numEvents"), target: "void*" },
      eofFences: optionalList("numEvents"),
    },
    Task: {
      outputTensor: { ...list("numOutputTensors"), target: "void*" },
      inputTensor: { ...list("numInputTensors"), target: "void*" },
      "(wait|signal)Events": optionalInput,
    },
  },
  unions: {
    DevAttribute: { tags: "DevAttributeType", members: { unifiedAddressingSupported: "UNIFIED_ADDRESSING" } },
  },
  returnStatus: "GetLastError",
  blocking: ["ModuleLoadFromMemory"],
};
