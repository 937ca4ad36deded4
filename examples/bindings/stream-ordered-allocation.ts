// Allocates and frees in a stream's order, with no wait. The pool hands the same memory out again.
import assert from "node:assert/strict";
import * as driver from "cuda-node/bindings-13/driver";
import { attribute, check, download, load, skip, start } from "./common.ts";

const { device } = start();
if (!attribute("MEMORY_POOLS_SUPPORTED")) skip("a GPU with memory pools");
const module = load(`
  extern "C" __global__ void accumulate(int* totals, const int* values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    totals[i] += values[i];
  }`);
const accumulate = driver.moduleGetFunction(module, "accumulate");

// By default, a pool gives its free memory back at every wait.
const pool = driver.deviceGetDefaultMemPool(device);
driver.memPoolSetAttribute(pool, driver.CUmemPool_attribute.RELEASE_THRESHOLD, 2 ** 28);

const [n, rounds] = [2 ** 20, 200];
const stream = driver.streamCreate(driver.CUstream_flags.NON_BLOCKING);
const totals = driver.memAllocAsync(n * 4, stream);
driver.memsetD32Async(totals, 0, n, stream);
for (let round = 1; round <= rounds; round++) {
  const scratch = driver.memAllocAsync(n * 4, stream);
  driver.memsetD32Async(scratch, round, n, stream);
  driver.launchKernel(accumulate, n / 256, 1, 1, 256, 1, 1, 0, stream, [totals, scratch]);
  driver.memFreeAsync(scratch, stream);
}
await driver.promises.streamSynchronize(stream);

check(download(new Int32Array(n), totals), () => (rounds * (rounds + 1)) / 2);
const peak = Number(driver.memPoolGetAttribute(pool, driver.CUmemPool_attribute.RESERVED_MEM_HIGH));
assert(peak < rounds * n * 4, "The pool reused nothing.");
console.log(`The totals are right. ${rounds} allocations of 4 MiB took ${peak / 2 ** 20} MiB.`);

driver.memFreeAsync(totals, stream);
driver.streamDestroy(stream);
driver.moduleUnload(module);
