// The whole path on the driver: load a kernel, copy in, launch, and await the copy out.
import * as driver from "cuda-node/bindings-13/driver";
import { check, load, start, upload } from "./common.ts";

start();
const module = load(`
  extern "C" __global__ void add(const float* a, const float* b, float* sum, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) sum[i] = a[i] + b[i];
  }`);

const n = 100_003;
const hostA = Float32Array.from({ length: n }, Math.random);
const hostB = Float32Array.from({ length: n }, Math.random);
const [a, b, sum] = [upload(hostA), upload(hostB), driver.memAlloc(n * 4)];

// An address is an argument as it is. Any other value goes in a typed array of the parameter's type.
const add = driver.moduleGetFunction(module, "add");
driver.launchKernel(add, Math.ceil(n / 256), 1, 1, 256, 1, 1, 0, null, [a, b, sum, Int32Array.of(n)]);

const result = new Float32Array(n);
await driver.promises.memcpyDtoH(result, sum, result.byteLength);
check(result, (i) => Math.fround(hostA[i] + hostB[i]));
console.log(`All ${n} sums are right.`);

for (const address of [a, b, sum]) driver.memFree(address);
driver.moduleUnload(module);
