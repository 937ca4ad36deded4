// Short Fourier transforms, with a block for each signal. Planning one in cuFFT takes longer than thousands of these.
import type { LibraryCall, Place } from "../libraries/call.ts";
import { launchOnMatrices, type MatrixKernel } from "./matrices/launch.ts";

const MOST_POINTS = 2048;
/** Past this, cuFFT's better kernels make up for its slower calls. */
const MOST_IN_ALL = 1 << 15;

export function isShort(n: number, count: number): boolean {
  return n <= MOST_POINTS && (n & (n - 1)) === 0 && n * count <= MOST_IN_ALL;
}

/** Stockham's form of radix 2: each stage goes from one half of `work` to the other, and leaves the results in order. */
function kernelOf(name: string, input: string, output: string): MatrixKernel {
  return {
    name,
    definitions: `
__device__ inline void turn(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }
__device__ inline void turn(double x, double* sine, double* cosine) { sincospi(x, sine, cosine); }`,
    body: `
    T *from = work, *to = work + n, *const roots = work + 2 * n;
    for (int i = me; i < n / 2; i += threads) turn(R(2 * sign * i) / n, &roots[i].im, &roots[i].re);
    for (int i = me; i < n; i += threads) from[i] = ${input};
    __syncthreads();
    for (int span = 1, step = n / 2; span < n; span *= 2, step /= 2) {
#pragma unroll 1
      for (int i = me; i < n / 2; i += threads) {
        const int k = i & span - 1;
        const T even = from[i], odd = k == 0 ? from[i + n / 2] : from[i + n / 2] * roots[k * step];
        to[2 * i - k] = even + odd;
        to[2 * i - k + span] = even - odd;
      }
      T* const done = to;
      to = from, from = done;
      __syncthreads();
    }
    for (int i = me; i < kept; i += threads) y[item * kept + i] = ${output};`,
  };
}

const COMPLEX = kernelOf("np_fft", "x[item * n + i]", "from[i]");
const FROM_REAL = kernelOf("np_rfft", "cn_as<T>(x[item * n + i])", "from[i]");
const TO_REAL = kernelOf(
  "np_irfft",
  "2 * i % n == 0 ? cn_as<T>(x[item * (n / 2 + 1) + i].re) : 2 * i < n ? x[item * (n / 2 + 1) + i] : cn_conj(x[item * (n / 2 + 1) + n - i])",
  "from[i].re",
);

/** It does not scale. Where one side is real, the other has the first half of the frequencies. */
export function transformShort(
  call: LibraryCall,
  n: number,
  count: number,
  x: Place,
  y: Place,
  isInverse: boolean,
): void {
  const [from, to] = [x.node.type, y.node.type];
  launchOnMatrices(call, from === to ? COMPLEX : isInverse ? TO_REAL : FROM_REAL, {
    type: from.kind === "complex" ? from : to,
    count,
    threads: n / 2,
    workSize: Math.ceil(2.5 * n),
    reads: { x },
    writes: { y },
    sizes: { n, kept: y.node.size / count, sign: isInverse ? 1 : -1 },
  });
}
