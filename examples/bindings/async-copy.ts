// A matrix product that copies its next tiles to shared memory while it multiplies the current ones.
import * as driver from "cuda-node/bindings-13/driver";
import { check, download, load, start, upload } from "./common.ts";

start();
const [n, tile] = [256, 16];
const module = load(`
  #include <cuda_pipeline_primitives.h>
  constexpr int N = ${n}, TILE = ${tile};

  extern "C" __global__ void multiply(const float* a, const float* b, float* product) {
    __shared__ float left[2][TILE][TILE], right[2][TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    auto fetch = [&](int step) {
      if (step < N / TILE) {
        __pipeline_memcpy_async(&left[step % 2][y][x], &a[row * N + step * TILE + x], sizeof(float));
        __pipeline_memcpy_async(&right[step % 2][y][x], &b[(step * TILE + y) * N + column], sizeof(float));
      }
      __pipeline_commit();
    };

    float sum = 0;
    fetch(0);
    for (int step = 0; step < N / TILE; step++) {
      fetch(step + 1);
      __pipeline_wait_prior(1); // All but the copies that have just begun.
      __syncthreads();
      for (int k = 0; k < TILE; k++) sum += left[step % 2][y][k] * right[step % 2][k][x];
      __syncthreads();
    }
    product[row * N + column] = sum;
  }`);

// Small integers make every sum exact.
const randomMatrix = () => Float32Array.from({ length: n * n }, () => Math.floor(Math.random() * 10));
const [hostA, hostB] = [randomMatrix(), randomMatrix()];
const [a, b, product] = [upload(hostA), upload(hostB), driver.memAlloc(n * n * 4)];
const multiply = driver.moduleGetFunction(module, "multiply");
driver.launchKernel(multiply, n / tile, n / tile, 1, tile, tile, 1, 0, null, [a, b, product]);

check(download(new Float32Array(n * n), product), (i) => {
  let sum = 0;
  for (let k = 0; k < n; k++) sum += hostA[i - (i % n) + k] * hostB[k * n + (i % n)];
  return sum;
});
console.log(`The ${n}×${n} product is right.`);

for (const address of [a, b, product]) driver.memFree(address);
driver.moduleUnload(module);
