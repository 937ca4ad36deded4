// Products of matrices of integers or booleans, which cuBLAS lacks. A block makes a tile of the result.
import { loaded, type NumberType } from "@cuda-node/kernels/internal";
import { READ, WRITTEN } from "../emit/code.ts";
import type { KernelSource } from "../emit/kernel.ts";
import { type Gemm, startsOf } from "../graph/gemm.ts";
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

// A thread's part of a factor's tile. Neighbouring threads go along whichever axis is contiguous.
struct Panel {
  const E* next;
  L between, onward;
  int line, depth, lineStep, depthStep, length;
  V held[LOADS];
  __device__ Panel(const E* first, L along, L deep, L lines) {
    const bool isDeep = deep == 1;
    line = isDeep ? threadIdx.x / DEPTH : threadIdx.x % SIDE;
    depth = isDeep ? threadIdx.x % DEPTH : threadIdx.x / SIDE;
    lineStep = isDeep ? ${THREADS} / DEPTH : 0;
    depthStep = isDeep ? 0 : ${THREADS} / SIDE;
    length = lines < SIDE ? lines : SIDE;
    next = first + line * along + depth * deep;
    between = lineStep * along + depthStep * deep;
    onward = DEPTH * deep - LOADS * between;
  }
  __device__ void fetch(int depths) {
#pragma unroll
    for (int i = 0; i < LOADS; i++, next += between)
      held[i] = line + i * lineStep < length && depth + i * depthStep < depths ? (V)(${loaded(type, "*next")}) : 0;
    next += onward;
  }
  __device__ void share(V (*tile)[SIDE + 4]) const {
#pragma unroll
    for (int i = 0; i < LOADS; i++) tile[depth + i * depthStep][line + i * lineStep] = held[i];
  }
};

// A thread has runs of four lines, so that it reads shared memory in vectors.
__device__ inline int lineAt(int thread, int i) { return i / 4 * 64 + thread * 4 + i % 4; }

extern "C" __global__ void __launch_bounds__(${THREADS}, 2) np_matmul(
    const E* __restrict__ a, const E* __restrict__ b, E* __restrict__ c, L m, L k, L n, L tiles,
    L aStart, L aDown, L aAcross, L aNext, L bStart, L bDown, L bAcross, L bNext, L cStart, L cNext) {
  __shared__ __align__(16) V ofA[2][DEPTH][SIDE + 4], ofB[2][DEPTH][SIDE + 4];
  const L wide = (n + SIDE - 1) / SIDE, high = (m + SIDE - 1) / SIDE;
  const int y = threadIdx.x / 16, x = threadIdx.x % 16;
  // The tiles of one step are written while other threads may still read those of the last.
  int turn = 0;
  for (L tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    const L matrix = tile / wide / high, top = tile / wide % high * SIDE, left = tile % wide * SIDE;
    Panel rows(a + aStart + matrix * aNext + top * aDown, aDown, aAcross, m - top);
    Panel columns(b + bStart + matrix * bNext + left * bAcross, bAcross, bDown, n - left);
    V sums[EACH][EACH] = {};
    rows.fetch(k < DEPTH ? k : DEPTH);
    columns.fetch(k < DEPTH ? k : DEPTH);
    for (L rest = k - DEPTH; rest > -DEPTH; rest -= DEPTH, turn ^= 1) {
      rows.share(ofA[turn]);
      columns.share(ofB[turn]);
      __syncthreads();
      rows.fetch(rest < DEPTH ? rest : DEPTH);
      columns.fetch(rest < DEPTH ? rest : DEPTH);
#pragma unroll
      for (int depth = 0; depth < DEPTH; depth++)
#pragma unroll
        for (int i = 0; i < EACH; i++)
#pragma unroll
          for (int j = 0; j < EACH; j++)
            sums[i][j] ${type.kind === "bool" ? "|=" : "+="} ofA[turn][depth][lineAt(y, i)] ${type.kind === "bool" ? "&" : "*"} ofB[turn][depth][lineAt(x, j)];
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
      for (const start of startsOf(gemm)) {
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
