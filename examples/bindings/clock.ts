// A kernel times itself in clock cycles: following a chain of indices shows the latency of each cache.
import assert from "node:assert/strict";
import * as driver from "cuda-node/bindings-13/driver";
import { download, load, start, upload } from "./common.ts";

start();
const module = load(`
  extern "C" __global__ void chase(const int* next, int hops, long long* result) {
    int at = 0;
    long long begin = clock64();
    for (int hop = 0; hop < hops; hop++) at = next[at];
    result[0] = at;
    result[1] = clock64() - begin;
  }`);
const chase = driver.moduleGetFunction(module, "chase");
const result = driver.memAlloc(16);

// Each hop lands in a new cache line.
const [hops, stride] = [100_003, 33];
for (const kibibytes of [16, 4096]) {
  const length = kibibytes * 256;
  const next = upload(Int32Array.from({ length }, (_, i) => (i + stride) % length));
  driver.launchKernel(chase, 1, 1, 1, 1, 1, 1, 0, null, [next, Int32Array.of(hops), result]);
  const [end, cycles] = Array.from(download(new BigInt64Array(2), result), Number);
  driver.memFree(next);

  assert.equal(end, (hops * stride) % length);
  assert(cycles > hops, "No load takes less than a cycle.");
  console.log(
    `A chain in ${kibibytes} KiB ends at the right place: ${Math.round(cycles / hops)} cycles a load.`,
  );
}

driver.memFree(result);
driver.moduleUnload(module);
