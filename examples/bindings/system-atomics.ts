// The CPU and the GPU draw tickets from one counter in managed memory at once. Each goes to only one.
import assert from "node:assert/strict";
import * as driver from "cuda-node/bindings-13/driver";
import { hostArrayBuffer } from "cuda-node/bindings-13/utils";
import { attribute, check, download, load, skip, start } from "./common.ts";

start();
if (!attribute("CONCURRENT_MANAGED_ACCESS")) skip("a GPU that shares managed memory with a running CPU");
const module = load(`
  extern "C" __global__ void draw(int* counter, int* tickets) {
    tickets[blockIdx.x * blockDim.x + threadIdx.x] = atomicAdd_system(counter, 1);
  }`);

const managed = driver.memAllocManaged(4, driver.CUmemAttach_flags.GLOBAL);
const counter = new Int32Array(hostArrayBuffer(managed, 4, driver.memFree)).fill(0);

const n = 2 ** 18;
const tickets = new Int32Array(2 * n);
const drawn = driver.memAlloc(n * 4);
const draw = driver.moduleGetFunction(module, "draw");
driver.launchKernel(draw, n / 256, 1, 1, 256, 1, 1, 0, null, [managed, drawn]);
for (let i = 0; i < n; i++) tickets[n + i] = Atomics.add(counter, 0, 1);
download(tickets.subarray(0, n), drawn);

assert.equal(counter[0], 2 * n);
check(tickets.sort(), (i) => i);
console.log(`The count is right: each of ${2 * n} tickets was drawn once.`);

driver.memFree(drawn);
driver.moduleUnload(module);
