// The package's functions. Each that takes an array first is also a method: see scripts/write-methods.ts.

export { fromArrow } from "./files/arrow.ts";
export { fromImage } from "./files/image.ts";
export { load } from "./files/load.ts";
export { save, saveBytes } from "./files/save.ts";
export { asarray } from "./functions/asarray.ts";
export { allclose, arrayEqual, isclose } from "./functions/closeness.ts";
export { bincount } from "./functions/counting/bincount.ts";
export { groupBy } from "./functions/counting/groups.ts";
export { histogram } from "./functions/counting/histogram.ts";
export {
  arange,
  empty,
  emptyLike,
  eye,
  full,
  fullLike,
  linspace,
  meshgrid,
  ones,
  onesLike,
  tril,
  triu,
  zeros,
  zerosLike,
} from "./functions/creation.ts";
export { cumulativeProd, cumulativeSum } from "./functions/cumulative.ts";
export { reduce, scan } from "./functions/custom/folds.ts";
export { map } from "./functions/custom/map.ts";
export { astype, canCast, copy, finfo, iinfo, info, isdtype, resultType } from "./functions/data-types.ts";
export { fromDLPack } from "./functions/dlpack.ts";
export * from "./functions/elementwise.ts";
export { explain } from "./functions/explain.ts";
export { filter, nonzero } from "./functions/filtering.ts";
export { take, takeAlongAxis } from "./functions/indexing/get.ts";
export { scatterAdd } from "./functions/indexing/scatter-add.ts";
export { concat, diff, roll, stack, tile } from "./functions/joining.ts";
export {
  nanargmax,
  nanargmin,
  nanmax,
  nanmean,
  nanmin,
  nanprod,
  nanstd,
  nansum,
  nanvar,
} from "./functions/nan-reductions.ts";
export { convolve, pad } from "./functions/padding.ts";
export { tensordot } from "./functions/products/contract.ts";
export { einsum } from "./functions/products/einsum.ts";
export { matmul, vecdot } from "./functions/products/matmul.ts";
export { evaluate, evaluateSync, launch } from "./functions/reading.ts";
export {
  all,
  any,
  argmax,
  argmin,
  countNonzero,
  logsumexp,
  max,
  mean,
  min,
  prod,
  softmax,
  std,
  sum,
  variance,
  variance as var,
} from "./functions/reductions.ts";
export { repeat } from "./functions/repeat.ts";
export { round } from "./functions/rounding.ts";
export { median, nanmedian, nanquantile, quantile } from "./functions/sorting/quantiles.ts";
export { isin, searchsorted } from "./functions/sorting/search.ts";
export { argsort, sort } from "./functions/sorting/sort.ts";
export { topk } from "./functions/sorting/topk.ts";
export { uniqueAll, uniqueCounts, uniqueInverse, uniqueValues } from "./functions/sorting/unique.ts";
export {
  ascontiguousarray,
  broadcastArrays,
  broadcastShapes,
  broadcastTo,
  diagonal,
  expandDims,
  flip,
  matrixTranspose,
  moveaxis,
  permuteDims,
  ravel,
  reshape,
  slidingWindowView,
  squeeze,
  swapaxes,
  transpose,
  unstack,
} from "./functions/views.ts";
