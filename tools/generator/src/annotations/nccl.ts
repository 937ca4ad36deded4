import {
  type Annotations,
  address,
  bytes,
  filled,
  hidden,
  input,
  list,
  optionalInput,
  optionalList,
  out,
} from "./notes.ts";

/** The size of each `ncclDataType_t`. */
const ELEMENT_BYTES = [1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1];

const ON_DEVICE = 0;

export const nccl: Annotations = {
  file: "nccl",
  error: "NcclError",
  statuses: "ncclResult_t",
  page: () => "https://docs.nvidia.com/deeplearning/nccl/user-guide/docs/api.html",
  describeStatus: "GetErrorString",
  inProgress: "ncclInProgress",
  usesContext: true,
  functions: {
    ".*": {
      "(send|recv|local)?buff|ptr|handle|scalar": { ...address, only: "void*" },
      config: optionalInput,
    },
    // In a group, or without blocking, NCCL stores these when the work is done.
    "Comm(InitRank.*|Split|Shrink|Grow|WindowRegister)": { "(new)?comm|win": { as: "out", lasting: true } },
    CommInitRankScalable: { commIds: list("nId") },
    CommInitAll: { devlist: list("ndev"), comm: filled("ndev") },
    CommShrink: { excludeRanksList: optionalList("excludeRanksCount") },
    CommGrow: { uniqueId: optionalInput },
    WaitSignal: { signalDescs: list("nDesc") },
    GroupSimulateEnd: { simInfo: out },
    RedOpCreatePreMulSum: {
      op: out,
      scalar: {
        as: "host",
        extent: `{residence} === ${ON_DEVICE} ? Infinity : ([${ELEMENT_BYTES}][{datatype}] ?? 8)`,
      },
    },
    ParamGet: { out: { ...filled(4096, "maxLen"), length: "len" } },
    ParamGetParameter: { valueLen: { as: "out" } },
    ParamGetAllParameterKeys: { table: { as: "lent", count: "tableLen" } },
  },
  records: {
    ".*Config|SimInfo": {
      "size|magic|version": hidden,
      "netName|commName|algSelection|psk": { ...input, lasting: true },
    },
    UniqueId: { internal: bytes },
    "CollConfig|ConfigExt": { "ext|next": address },
    "ConfigExt.val": { s: address },
  },
  blocking: [
    "Comm(InitRank.*|InitAll|Split|Shrink|Grow|Finalize|Destroy|Abort|WindowRegister|Suspend|Resume)",
  ],
};
