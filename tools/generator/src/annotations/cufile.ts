import { type Annotations, address, bytes, filled, input, list, optionalInput, tagged } from "./notes.ts";

export const cufile: Annotations = {
  file: "cufile",
  error: "CuFileError",
  statuses: "CUfileOpError",
  page: () => "https://docs.nvidia.com/gpudirect-storage/api-reference-guide/index.html",
  usesContext: true,
  functions: {
    ".*": { bufPtr_base: address },
    HandleRegister: { descr: input },
    // cuFile reads and writes these when the stream reaches the call.
    "(Read|Write)Async": { ".*_p": address },
    "(Read|Write)v": { iov: list("iovcnt") },
    BatchIOSubmit: { iocbp: list("nr") },
    BatchIOGetStatus: { nr: input, iocbp: filled("nr"), timeout: optionalInput },
    GetParameterString: { desc_str: filled(4096, "len") },
    "SetParameter.*SlabArray": { "(size|count)_values": list("len") },
    "GetParameter.*SlabArray": { "(size|count)_values": filled("len") },
  },
  records: {
    FileDescr: { fs_ops: address, handle: tagged("type") },
    FileRDMAInfo: { version: { as: "shown" } },
    FilePerGpuStats: { uuid: bytes },
    FileStatsLevel3: { per_gpu_stats: list("num_gpus") },
  },
  unions: {
    "FileDescr.handle": {
      tags: "FileFileHandleType",
      members: { fd: "OPAQUE_FD", handle: "(?!OPAQUE_FD).*" },
    },
  },
  returnCount: "(Read|Write)v?",
  blocking: ["(Read|Write)v?|Driver(Open|Close)|(Buf|Handle)Register|BufDeregister|BatchIOGetStatus"],
};
