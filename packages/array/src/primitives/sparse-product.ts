// Compressed rows times a dense matrix. cuSPARSE's fast routines add the parts of a long row in no fixed order.
import { loaded, type NumberType, stored } from "@cuda-node/kernels/internal";
import { accumulating, isExact } from "../array/dtypes.ts";
import { READ, WRITTEN } from "../emit/code.ts";
import { VECTOR_BYTES } from "../graph/block.ts";
import type { LibraryCall, Place } from "../libraries/call.ts";
import type { CsrPlaces } from "../libraries/cusparse.ts";
import { type KernelText, kernelSource } from "./kernel.ts";
import { ALGEBRA } from "./matrices/algebra.ts";

/**
 * A longer row is cut at each multiple of this among the stored elements. A first launch sums the piece after each
 * cut, and with a row's first cut also the piece before it.
 */
export const PIECE = 256;
const THREADS = 128;

/** `across` threads with `lanes` columns each, times `along` that take turns at the elements, share a row. */
interface Team {
  readonly lanes: number;
  readonly across: number;
  readonly along: number;
  /** How many of the row's elements each has in flight. */
  readonly depth: number;
}

function write(
  type: NumberType,
  index: NumberType,
  { lanes, across, along, depth }: Team,
  forPieces: boolean,
): KernelText {
  const product = isExact(type) ? "(T)((unsigned long long)a * b + c)" : "cn_fma(a, b, c)";
  const range = forPieces
    ? `const L row = owners[item], cut = item * PIECE;
      const I start = indptr[row], stop = indptr[row + 1];
      isWanted = stop - start > PIECE;
      if (isWanted) first = cut - start < PIECE ? start : cut, end = min(cut + PIECE, (L)stop);`
    : "first = indptr[item], end = indptr[item + 1];";
  return {
    signature: [READ, READ, READ, READ, "i64", "i64", "i64", READ, WRITTEN],
    libraries: [ALGEBRA],
    code: `typedef ${type.element} E;
typedef ${type.value} T;
typedef unsigned ${index.size === 4 ? "int" : "long long"} I;
typedef long long L;
const int V = ${lanes}, ACROSS = ${across}, ALONG = ${along}, TEAM = ACROSS * ALONG, DEPTH = ${depth}, PIECE = ${PIECE};
__device__ inline T addProduct(T a, T b, T c) { return ${product}; }
__device__ inline T add(T a, T c) { return ${isExact(type) ? "addProduct(a, 1, c)" : "a + c"}; }
// The matrix is read once, and should not push the vector out of the cache.
template <class X> __device__ X once(const X* at) { return *at; }
__device__ inline I once(const I* at) { return __ldcs(at); }
__device__ inline float once(const float* at) { return __ldcs(at); }
__device__ inline double once(const double* at) { return __ldcs(at); }

extern "C" __global__ void __launch_bounds__(${THREADS}) np_sparse_${forPieces ? "pieces" : "rows"}(
    const E* __restrict__ data, const I* __restrict__ indices, const I* __restrict__ indptr, const E* __restrict__ x,
    L offset, L width, L items, ${forPieces ? "const L* __restrict__ owners, T" : "const T* __restrict__ pieces, E"}* __restrict__ y) {
  const L item = ((L)blockIdx.x * ${THREADS} + threadIdx.x) / TEAM;
  const int turn = threadIdx.x % TEAM / ACROSS;
  bool isWanted = item < items;
  I first = 0, end = 0;
  if (isWanted) {
    ${range}
  }
  if (ACROSS * V == 1) width = 1;
#pragma unroll 1
  for (L tile = 0; tile < width; tile += ACROSS * V) {
    const L column = tile + threadIdx.x % ACROSS * V;
    const bool isInside = isWanted && column < width;
    T sums[V] = {};
    ${
      forPieces
        ? ""
        : `if (isInside && end - first > PIECE)
      for (I cut = (first + PIECE - 1) / PIECE + turn; cut <= (end - 1) / PIECE; cut += ALONG)
#pragma unroll
        for (int v = 0; v < V; v++) sums[v] = add(pieces[cut * width + column + v], sums[v]);
    else`
    }
#pragma unroll 1
    for (I at = first + turn; isInside && at < end; at += ALONG * DEPTH) {
      E weights[DEPTH];
      I places[DEPTH];
      cn_pack<E, V> met[DEPTH];
      // What lies past the row's end repeats its last element, so that no load waits behind a branch.
#pragma unroll
      for (int d = 0; d < DEPTH; d++) places[d] = once(indices + min(at + d * ALONG, end - 1)), weights[d] = once(data + min(at + d * ALONG, end - 1));
#pragma unroll
      for (int d = 0; d < DEPTH; d++) met[d] = *(const cn_pack<E, V>*)(x + offset + places[d] * width + column);
#pragma unroll
      for (int d = 0; d < DEPTH; d++)
#pragma unroll
        for (int v = 0; v < V; v++) {
          const T sum = addProduct(${loaded(type, "weights[d]")}, ${loaded(type, "met[d].at[v]")}, sums[v]);
          sums[v] = at + d * ALONG < end ? sum : sums[v];
        }
    }
#pragma unroll
    for (int v = 0; v < V; v++) sums[v] = cn_fold<ACROSS, TEAM>(sums[v], nullptr, [](T a, T b) { return add(a, b); });
#pragma unroll
    for (int v = 0; v < V; v++)
      if (isInside && turn == 0) y[item * width + column + v] = ${forPieces ? "sums[v]" : stored(type, "sums[v]")};
  }
}`,
  };
}

const powerOfTwoFrom = (count: number): number => 2 ** Math.max(Math.ceil(Math.log2(count)), 0);

/**
 * The product with `width` columns in C's order. The matrix's places have no offsets. `owners` has the row at each
 * cut, unless no row is long.
 */
export function multiplyDense(
  call: LibraryCall,
  a: CsrPlaces,
  owners: Place | undefined,
  x: Place,
  width: number,
): Place {
  const [type, index] = [x.node.type, a.indices.node.type];
  const widest = Math.min(VECTOR_BYTES / type.size, 4);
  const lanes = x.block.aligned && x.offset % widest === 0 && width % widest === 0 ? widest : 1;
  const across = Math.min(powerOfTwoFrom(width / lanes), 32);
  const depth = width === 1 ? 2 : 4;
  const launch = (
    forPieces: boolean,
    items: number,
    length: number,
    extra: Place | undefined,
    y: Place,
  ): Place => {
    const along = Math.min(powerOfTwoFrom(length / depth), 32 / across);
    const kernel = kernelSource(
      `np_sparse_${forPieces ? "pieces" : "rows"}`,
      `${type.name} ${index.name} ${lanes} ${across} ${along} ${depth}`,
      () => write(type, index, { lanes, across, along, depth }, forPieces),
    );
    const grid = Math.ceil((items * across * along) / THREADS);
    const matrix = [a.data.block, a.indices.block, a.indptr.block];
    call.engine.runner.queue.launch(kernel, { grid, block: THREADS }, [
      ...matrix,
      x.block,
      x.offset,
      width,
      items,
      extra?.block ?? null,
      y.block,
    ]);
    return y;
  };
  const cuts = owners?.node.size ?? 0;
  const pieces = owners && launch(true, cuts, PIECE, owners, call.allocate(accumulating(type), cuts * width));
  return launch(false, a.rows, a.count / a.rows, pieces, call.allocate(type, a.rows * width));
}
