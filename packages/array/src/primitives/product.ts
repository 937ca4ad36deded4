// Products of matrices of integers or booleans, which cuBLAS lacks. A block makes a tile of the result.
import { loaded, type NumberType } from "@cuda-node/kernels/internal";
import { READ, WRITTEN } from "../emit/code.ts";
import type { KernelSource } from "../emit/kernel.ts";
import type { Gemm } from "../graph/gemm.ts";
import type { Product } from "../graph/node.ts";
import type { Engine } from "../record/engine.ts";
import { kernelSource } from "./kernel.ts";

const THREADS = 256;
const DEPTH = 8;
const MOST_BLOCKS = 2 ** 30;

/** The side of a tile. Each thread keeps 1/256 of one in its registers. */
function sideFor(type: NumberType, { m, n }: Gemm): number {
  return type.size === 8 || Math.min(m, n) < 1024 ? 64 : 128;
}

function productKernel(type: NumberType, side: number): KernelSource {
  return kernelSource("np_matmul", `${type.name} ${side}`, () => ({
    signature: [READ, READ, WRITTEN, ...Array(14).fill("i64")],
    // Unsigned sums wrap as those of every integer type do, and a boolean's bits are only ever set.
    code: `
using E = ${type.element};
using V = unsigned${type.size === 8 ? " long long" : ""};
using L = long long;
const int SIDE = ${side}, DEPTH = ${DEPTH}, EACH = SIDE / 16, LOADS = SIDE * DEPTH / ${THREADS};

struct Panel {
  const E* first;
  L along, deep, length;
  V held[LOADS];
  __device__ int lineOf(int i) const { int at = threadIdx.x + i * ${THREADS}; return deep == 1 ? at / DEPTH : at % SIDE; }
  __device__ int depthOf(int i) const { int at = threadIdx.x + i * ${THREADS}; return deep == 1 ? at % DEPTH : at / SIDE; }
  __device__ void fetch(L done, L k) {
#pragma unroll
    for (int i = 0; i < LOADS; i++) {
      const L line = lineOf(i), depth = done + depthOf(i);
      held[i] = line < length && depth < k ? (V)(${loaded(type, "first[line * along + depth * deep]")}) : 0;
    }
  }
  __device__ void share(V (*tile)[SIDE + 4]) const {
#pragma unroll
    for (int i = 0; i < LOADS; i++) tile[depthOf(i)][lineOf(i)] = held[i];
  }
};

// A thread has runs of four lines, so that it reads shared memory in vectors.
__device__ inline int lineAt(int thread, int i) { return i / 4 * 64 + thread * 4 + i % 4; }

extern "C" __global__ void __launch_bounds__(${THREADS}) np_matmul(
    const E* __restrict__ a, const E* __restrict__ b, E* __restrict__ c, L m, L k, L n, L tiles,
    L aStart, L aDown, L aAcross, L aNext, L bStart, L bDown, L bAcross, L bNext, L cStart, L cNext) {
  __shared__ __align__(16) V ofA[DEPTH][SIDE + 4], ofB[DEPTH][SIDE + 4];
  const L wide = (n + SIDE - 1) / SIDE, high = (m + SIDE - 1) / SIDE;
  const int y = threadIdx.x / 16, x = threadIdx.x % 16;
  for (L tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    const L matrix = tile / wide / high, top = tile / wide % high * SIDE, left = tile % wide * SIDE;
    Panel rows = {a + aStart + matrix * aNext + top * aDown, aDown, aAcross, m - top};
    Panel columns = {b + bStart + matrix * bNext + left * bAcross, bAcross, bDown, n - left};
    V sums[EACH][EACH] = {};
    rows.fetch(0, k);
    columns.fetch(0, k);
    for (L done = 0; done < k; done += DEPTH) {
      __syncthreads();
      rows.share(ofA);
      columns.share(ofB);
      __syncthreads();
      rows.fetch(done + DEPTH, k);
      columns.fetch(done + DEPTH, k);
#pragma unroll
      for (int depth = 0; depth < DEPTH; depth++)
#pragma unroll
        for (int i = 0; i < EACH; i++)
#pragma unroll
          for (int j = 0; j < EACH; j++)
            sums[i][j] ${type.kind === "bool" ? "|=" : "+="} ofA[depth][lineAt(y, i)] ${type.kind === "bool" ? "&" : "*"} ofB[depth][lineAt(x, j)];
    }
#pragma unroll
    for (int i = 0; i < EACH; i++)
#pragma unroll
      for (int j = 0; j < EACH; j++) {
        const L row = top + lineAt(y, i), column = left + lineAt(x, j);
        if (row < m && column < n) c[cStart + matrix * cNext + row * n + column] = (E)sums[i][j];
      }
  }
}`,
  }));
}

export function exactProduct({ runner }: Engine, name: string, gemm: Gemm): Product {
  const { type, m, k, n, count, a, b, next } = gemm;
  const side = sideFor(type, gemm);
  const tiles = count * Math.ceil(m / side) * Math.ceil(n / side);
  const config = { grid: Math.min(tiles, MOST_BLOCKS), block: THREADS };
  return {
    name,
    length: k,
    takesBias: () => false,
    run([first, second], result) {
      for (const start of gemm.starts) {
        const places = [
          start[0],
          a.down,
          a.across,
          a.next,
          start[1],
          b.down,
          b.across,
          b.next,
          start[2],
          next,
        ];
        const args = [first.detail, second.detail, result, m, k, n, tiles, ...places];
        runner.queue.launch(productKernel(type, side), config, args);
      }
    },
  };
}
