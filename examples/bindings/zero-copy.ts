// A kernel works on host memory in place, with no copy either way.
import * as driver from "cuda-node/bindings-13/driver";
import { hostArrayBuffer } from "cuda-node/bindings-13/utils";
import { check, load, start } from "./common.ts";

start();
const module = load(`
  extern "C" __global__ void square(double* values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] *= values[i];
  }`);

// The memory is freed once the array has been collected.
const n = 2 ** 16;
const pinned = driver.memHostAlloc(n * 8, driver.CU_MEMHOSTALLOC_DEVICEMAP);
const values = new Float64Array(hostArrayBuffer(pinned, n * 8, driver.memFreeHost));
for (let i = 0; i < n; i++) values[i] = i;

const mapped = driver.memHostGetDevicePointer(pinned, 0);
driver.launchKernel(driver.moduleGetFunction(module, "square"), n / 256, 1, 1, 256, 1, 1, 0, null, [mapped]);
await driver.promises.streamSynchronize(null);

check(values, (i) => i * i);
console.log(`All ${n} squares are right, and none was copied.`);
driver.moduleUnload(module);
