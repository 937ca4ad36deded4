// A kernel works on host memory in place, with no copy either way.
import { Device } from "cuda-node";
import * as driver from "cuda-node/bindings-13/driver";
import { check, load, start } from "./common.ts";

start();
const module = load(`
  extern "C" __global__ void square(double* values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] *= values[i];
  }`);

// `memHostAlloc` gives only an address. Core's pinned buffer, in the same context, has a typed array too.
const n = 2 ** 16;
using pinned = Device.get().allocPinned("f64", n);
await pinned.ready();
const values = pinned.array;
for (let i = 0; i < n; i++) values[i] = i;

const mapped = driver.memHostGetDevicePointer(pinned.address, 0);
driver.launchKernel(driver.moduleGetFunction(module, "square"), n / 256, 1, 1, 256, 1, 1, 0, null, [mapped]);
// Core does not know of this launch, so the wait is ours.
await driver.promises.streamSynchronize(null);

check(values, (i) => i * i);
console.log(`All ${n} squares are right, and none was copied.`);
driver.moduleUnload(module);
