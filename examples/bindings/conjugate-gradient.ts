// Solves A·x = b in one cooperative launch, whose blocks all meet between the steps of each iteration.
// A has 3 on its diagonal and -1 beside it.
import * as driver from "cuda-node/bindings-13/driver";
import { attribute, check, download, load, skip, start, upload } from "./common.ts";

start();
if (!attribute("COOPERATIVE_LAUNCH")) skip("a GPU with cooperative launch");
const module = load(`
  #include <cooperative_groups.h>

  // The sum of every thread's value, in a slot that is still zero.
  __device__ double total(double value, double* slot) {
    for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(0xffffffff, value, step);
    if (threadIdx.x % 32 == 0) atomicAdd(slot, value);
    cooperative_groups::this_grid().sync();
    return *slot;
  }

  // One thread for each unknown. The search direction p starts as b.
  extern "C" __global__ void solve(double* p, double* solution, double* slots, int limit) {
    auto grid = cooperative_groups::this_grid();
    int i = grid.thread_rank(), n = grid.size();
    double x = 0, r = p[i], error = total(r * r, slots++);
    for (int iteration = 0; iteration < limit && error > 1e-20; iteration++) {
      double ap = 3 * p[i] - (i > 0 ? p[i - 1] : 0) - (i < n - 1 ? p[i + 1] : 0);
      double alpha = error / total(p[i] * ap, slots++);
      x += alpha * p[i];
      r -= alpha * ap;
      double previous = error;
      error = total(r * r, slots++);
      p[i] = r + error / previous * p[i];
      grid.sync();
    }
    solution[i] = x;
  }`);
const solve = driver.moduleGetFunction(module, "solve");

// All blocks must be on the GPU at once.
const blocks =
  attribute("MULTIPROCESSOR_COUNT") * driver.occupancyMaxActiveBlocksPerMultiprocessor(solve, 256, 0);
const [n, limit] = [blocks * 256, 100];
const x = Float64Array.from({ length: n }, Math.random);
const b = upload(x.map((value, i) => 3 * value - (x[i - 1] ?? 0) - (x[i + 1] ?? 0)));
const [solution, slots] = [driver.memAlloc(n * 8), upload(new Float64Array(2 * limit + 1))];
driver.launchCooperativeKernel(solve, blocks, 1, 1, 256, 1, 1, 0, null, [
  b,
  solution,
  slots,
  Int32Array.of(limit),
]);

check(download(new Float64Array(n), solution), (i) => x[i], 1e-9);
console.log(`All ${n} unknowns are right, from one launch of ${blocks} blocks.`);

for (const address of [b, solution, slots]) driver.memFree(address);
driver.moduleUnload(module);
