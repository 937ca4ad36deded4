// cuBLAS and cuBLASLt.
import { byPointerMode, LOGGER, mathsLibrary, onHost } from "./maths.ts";
import {
  type Annotations,
  address,
  bytes,
  device,
  filled,
  hidden,
  host,
  inout,
  list,
  type Notes,
  type Numbers,
  optionalInput,
  out,
} from "./notes.ts";

const common = {
  ...mathsLibrary("cublas"),
  error: "CublasError",
  statuses: "cublasStatus_t",
  describeStatus: "GetStatusString",
  versionWeights: [10000, 100, 1],
} as const;

const typedBy = (type: string): Numbers => ({ ...byPointerMode, type });
const GEMM_SCALAR = "$.gemmScalarType({computeType}, {Ctype})";
const ROTATION_MATRIX = 5;

const vector = (step: string) => host(`Math.max(0, ({n} - 1) * {${step}} + 1) * Math.max(0, {elemSize})`);
const matrix = (step: string) =>
  host(`Math.max(0, ({cols} - 1) * {${step}} + {rows}) * Math.max(0, {elemSize})`);

export const cublas: Annotations = {
  ...common,
  file: "cublas",
  hot: "Set(Stream|Workspace|PointerMode|MathMode)",
  functions: {
    ...LOGGER,
    LoggerConfigure: { logFileName: optionalInput },
    GetLoggerCallback: { userCallback: { ...out, target: "void*" } },
    GetFixedPointEmulationMantissaBitCountPointer: { mantissaBitCount: { ...out, target: "void*" } },
    SetFixedPointEmulationMantissaBitCountPointer: { mantissaBitCount: device },

    "[GS]et(Vector|Matrix).*": { "x|y|A|B|devicePtr": device },
    SetVector: { x: vector("incx") },
    GetVector: { y: vector("incy") },
    SetMatrix: { A: matrix("lda") },
    GetMatrix: { B: matrix("ldb") },
    "[GS]etVectorAsync": { hostPtr: address },
    SetMatrixAsync: { A: address },
    GetMatrixAsync: { B: address },

    ".*": { "alpha|beta|result": byPointerMode },
    "(Nrm2|Dotc?|Asum)Ex": { result: typedBy("resultType") },
    "(Scal|Axpy)Ex": { alpha: typedBy("alphaType") },
    "Gemm.*Ex": { "alpha|beta": typedBy(GEMM_SCALAR) },
    ".{1,2}rot": { "c|s": byPointerMode },
    ".rotg": { "a|b|c|s": byPointerMode },
    ".rotmg?": { "d1|d2|x1|y1": byPointerMode, param: { ...byPointerMode, length: ROTATION_MATRIX } },
    "Rotg?Ex": { "a|b": typedBy("abType"), "c|s": typedBy("csType") },
    "Rotmg?Ex": {
      ...Object.fromEntries(["d1", "d2", "x1", "y1"].map((name) => [name, typedBy(`${name}Type`)])),
      param: { ...typedBy("paramType"), length: ROTATION_MATRIX },
    },

    ".*GroupedBatched.*": { ".*_array|group_size": list("group_count") },
    GemmGroupedBatchedEx: { "(alpha|beta)_array": { ...onHost, type: GEMM_SCALAR, length: "group_count" } },
    // Some report on each matrix, in device memory. The others report only on their arguments.
    ".(getrf|getri|matinv)Batched": { "P|info": device },
    ".(geqrf|gels|getrs)Batched": { info: out, devInfoArray: device },
  },
  blocking: ["Create|Destroy|[GS]et(Vector|Matrix)"],
};

const DEVICE_VECTOR = 2;

/** `alpha` and `beta` of the operation that a descriptor describes. */
function scaledAs(about: string, ask: string, prefix: string): Notes[string] {
  const mode = { ask, about, attribute: `${prefix}_POINTER_MODE` };
  const type = { ask, about, attribute: `${prefix}_SCALE_TYPE` };
  return {
    alpha: { as: "numbers", type, side: mode },
    // The later modes have only alpha on the device.
    beta: { as: "numbers", type, side: { ...mode, meaning: `(answer > ${DEVICE_VECTOR} ? 0 : answer)` } },
  };
}

export const cublaslt: Annotations = {
  ...common,
  file: "cublasLt",
  hot: "",
  unusable: "DisableCpuInstructionsSetMask",
  enumPrefixes: { cublasLtMatrixLayoutAttribute_t: "CUBLASLT_MATRIX_LAYOUT_" },
  opaque: ".*Opaque_t",
  functions: {
    ...LOGGER,
    Matmul: {
      ...scaledAs("computeDesc", "MatmulDescGetAttribute", "CUBLASLT_MATMUL_DESC"),
      algo: optionalInput,
    },
    MatrixTransform: scaledAs(
      "transformDesc",
      "MatrixTransformDescGetAttribute",
      "CUBLASLT_MATRIX_TRANSFORM_DESC",
    ),
    ".*SetAttribute": { buf: { as: "attribute", direction: "in", tag: "attr", size: "sizeInBytes" } },
    ".*GetAttribute": {
      buf: { as: "attribute", direction: "out", tag: "attr", size: "sizeInBytes" },
      sizeWritten: hidden,
    },
    MatmulAlgoCapGetAttribute: { buf: { as: "attributeOrList", tag: "attr", lists: ".*_IDS" } },
    MatmulAlgoConfigSetAttribute: { algo: inout },
    MatmulAlgoInit: { algo: out },
    "MatmulAlgoCheck.*": { result: out },
    "MatmulAlgoGet(Heuristic.*|Ids)": {
      "heuristicResultsArray|algoIdsArray": { ...filled("requestedAlgoCount"), length: "returnAlgoCount" },
    },
  },
  records: { ".*MatmulAlgo": { data: bytes } },
  attributes: {
    ".*MatrixLayoutAttribute": {
      "TYPE|BATCH_MODE": "uint32_t",
      "ORDER|BATCH_COUNT|.*_INTEGER_WIDTH": "int32_t",
      "ROWS|COLS": "uint64_t",
      "LD|STRIDED_BATCH_OFFSET|PLANE_OFFSET": "int64_t",
      ".*_ARRAY": "void*",
    },
    ".*(Matmul|MatrixTransform)DescAttributes": {
      ".*_TYPE|.*_MODE|SM_COUNT_TARGET|ATOMIC_SYNC_NUM_CHUNKS_.*": "int32_t",
      "TRANS[ABC]": "cublasOperation_t",
      FILL_MODE: "cublasFillMode_t",
      "EPILOGUE|BATCH_INVARIANCE_FLAGS": "uint32_t",
      FAST_ACCUM: "int8_t",
      ".*_STRIDE|EPILOGUE_AUX_LD": "int64_t",
      ".*_POINTER|EMULATION_DESCRIPTOR": "void*",
    },
    ".*EmulationDescAttributes": {
      "STRATEGY|SPECIAL_VALUES_SUPPORT|FIXEDPOINT_.*(CONTROL|COUNT|OFFSET)": "int32_t",
      ".*_POINTER": "void*",
    },
    ".*MatmulPreferenceAttributes": {
      "SEARCH_MODE|REDUCTION_SCHEME_MASK|MIN_ALIGNMENT_.*": "uint32_t",
      // The header says 32 bits, which the library refuses.
      "GROUPED_.*AVERAGE_.*": "int64_t",
      MAX_WORKSPACE_BYTES: "size_t",
      IMPL_MASK: "uint64_t",
      MAX_WAVES_COUNT: "float",
      A_EQUALS_B: "int32_t",
    },
    ".*AlgoCapAttributes": {
      ".*_SUPPORT|CUSTOM_OPTION_MAX|CUSTOM_MEMORY_ORDER|LD_NEGATIVE|ATOMIC_SYNC": "int32_t",
      ".*_MASK|MIN_ALIGNMENT_.*|CTA_SWIZZLING_SUPPORT": "uint32_t",
      NUMERICAL_IMPL_FLAGS: "uint64_t",
      ".*_IDS": null,
    },
    ".*AlgoConfigAttributes": {
      "ID|SPLITK_NUM": "int32_t",
      "TILE_ID|STAGES_ID|REDUCTION_SCHEME|CTA_SWIZZLING|CUSTOM_OPTION": "uint32_t",
      ".*_SHAPE_ID": "uint16_t",
    },
  },
  blocking: ["Create|Destroy|MatmulAlgoGetHeuristic"],
};
