import { byPointerMode, LOGGER, mathsLibrary, onHost } from "./maths.ts";
import { type Annotations, device, inout, out } from "./notes.ts";

const code = (name: string) => ({ as: "image", count: `${name}BufferSize` }) as const;

export const cusparse: Annotations = {
  ...mathsLibrary("cusparse"),
  file: "cusparse",
  error: "CusparseError",
  statuses: "cusparseStatus_t",
  describeStatus: "GetErrorString",
  hot: "SetStream|.*Set(Values|Pointers)",
  unusable: ".(bsrs[vm]2|[bc]sri(lu|c)02|(csr|gebsr)2gebs[rc])_bufferSizeExt|Xgebsr2csr",
  functions: {
    ...LOGGER,
    "(?!.*Get).*": {
      ".*(Row|Col)(Ptr|Ind)[A-C]?|coo(Rows|Cols)A|nnzPerRow(Col)?|P|coloring|reordering": device,
      "alpha|beta|[cs]_coeff|nnzTotalDevHostPtr|nnzC|position|threshold|tol|boost_val": byPointerMode,
      "p?BufferSize(InBytes)?|SpMMWorkspaceSize": out,
    },
    "Sp(VV|MV|SV|SM|MM|GEMM|GEAM).*|SDDMM.*": {
      "alpha|beta|result": { ...byPointerMode, type: "computeType" },
    },
    // With no buffer these report its size, and with one they are told it.
    "SpGEMM.*": { "bufferSize\\d": inout },
    SpGEMM_estimateMemory: { bufferSize2: out },
    SpGEMM_getNumProducts: { num_prods: out },
    SpMatGetAttribute: { data: { as: "attribute", direction: "out", tag: "attribute", size: "dataSize" } },
    SpMatSetAttribute: { data: { as: "attribute", direction: "in", tag: "attribute", size: "dataSize" } },
    SpMMOp_createPlan: {
      "addOperation(Nvvm|Ltoir)Buffer": code("addOperation"),
      "mulOperation(Nvvm|Ltoir)Buffer": code("mulOperation"),
      "epilogue(Nvvm|Ltoir)Buffer": code("epilogue"),
    },
    ".csrcolor": { fractionToColor: onHost, ncolors: out },
  },
  attributes: {
    ".*SpMatAttribute": {
      FILL_MODE: "cusparseFillMode_t",
      DIAG_TYPE: "cusparseDiagType_t",
      STORAGE: "cusparseSpMatStorage_t",
      SYMMETRY_TYPE: "cusparseSymmetryType_t",
    },
  },
  blocking: ["Create|Destroy|Sp(SV|SM)_analysis|DenseToSparse_analysis|SpGEMM_(workEstimation|compute)"],
};
