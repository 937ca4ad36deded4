// The package's types.
export type {
  ComplexOf,
  Divided,
  DType,
  Floating,
  IntegerDType,
  Promoted,
  RealOf,
  Summed,
} from "./array/dtypes.ts";
export type { Common, Operand } from "./array/operands.ts";
export type { Scalar } from "./array/scalars.ts";
export type { Axes, ShapeLike } from "./array/shapes.ts";
export type { ArrowColumn, FromArrowOptions } from "./files/arrow.ts";
export type { FileFormat } from "./files/formats.ts";
export type { FromImageOptions, RawImage, SharpImage } from "./files/image.ts";
export type { FileSource, Loaded, LoadOptions } from "./files/load.ts";
export type { Saved, SaveOptions } from "./files/save.ts";
export type { ArraySource, AsArrayOptions, DTypeOf, NestedValues, TypedArray } from "./functions/asarray.ts";
export type { CloseOptions } from "./functions/closeness.ts";
export type { BincountOptions, Counted } from "./functions/counting/bincount.ts";
export type { Groups } from "./functions/counting/groups.ts";
export type { Histogram, HistogramOptions } from "./functions/counting/histogram.ts";
export type {
  CreationOptions,
  DiagonalOptions,
  LinspaceOptions,
  MeshgridOptions,
} from "./functions/creation.ts";
export type { CumulativeOptions } from "./functions/cumulative.ts";
export type { Folded, FoldOptions, Operator, ScanOptions } from "./functions/custom/folds.ts";
export type { ElementOf, MapOptions, Mapped, MapTypes } from "./functions/custom/map.ts";
export type {
  AsTypeOptions,
  DTypeKind,
  FloatInfo,
  IntegerInfo,
  NamespaceInfo,
} from "./functions/data-types.ts";
export type { FromDLPackOptions } from "./functions/dlpack.ts";
export type { ExplainedKernel, Explanation } from "./functions/explain.ts";
export type { FrequencyOptions, ShiftOptions } from "./functions/fft/frequencies.ts";
export type { FftNorm, FftnOptions, FftOptions, ToComplex, ToReal } from "./functions/fft/transforms.ts";
export type { Mask, MaskList } from "./functions/indexing/masks.ts";
export type { Index, IndexList, Slice } from "./functions/indexing/selection.ts";
export type { Assignable } from "./functions/indexing/set.ts";
export type { DiffOptions } from "./functions/joining.ts";
export type { LuResult, QrResult, SlogdetResult } from "./functions/linalg/factoring.ts";
export type { MatrixNormOptions, NormOf, NormOptions, VectorNormOptions } from "./functions/linalg/norms.ts";
export type { TraceOptions } from "./functions/linalg/products.ts";
export type { LstsqResult, RankOptions } from "./functions/linalg/rank.ts";
export type { Solved, SolveTriangularOptions } from "./functions/linalg/solving.ts";
export type { EigenResult, SvdResult } from "./functions/linalg/spectra.ts";
export type { ConvolveOptions, PadOptions, PadWidth } from "./functions/padding.ts";
export type { TensordotOptions } from "./functions/products/contract.ts";
export type { PromotedAll } from "./functions/products/einsum.ts";
export type { ProductOptions } from "./functions/products/matmul.ts";
export type {
  DrawArguments,
  DrawOptions,
  FloatDType,
  Generator,
  Parameter,
} from "./functions/random/generator.ts";
export type { ChoiceOptions } from "./functions/random/picking.ts";
export type { Item, Lists, Nested, ReadArray, ToArrayOptions } from "./functions/reading.ts";
export type { ArgOptions, ReduceOptions, SumOptions, VarianceOptions } from "./functions/reductions.ts";
export type { RepeatOptions } from "./functions/repeat.ts";
export type { RoundOptions } from "./functions/rounding.ts";
export type {
  Fractions,
  QuantileMethod,
  QuantileOf,
  QuantileOptions,
} from "./functions/sorting/quantiles.ts";
export type { IsInOptions, SearchOptions } from "./functions/sorting/search.ts";
export type { SortOptions } from "./functions/sorting/sort.ts";
export type { TopK, TopKOptions } from "./functions/sorting/topk.ts";
export type { Unique } from "./functions/sorting/unique.ts";
export type { Coo, Csr, SparseIndices, SparseMatrix } from "./functions/sparse/matrix.ts";
export type { AxesOptions, AxisOptions } from "./functions/views.ts";
