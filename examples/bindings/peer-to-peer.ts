// A kernel on one GPU reads another's memory, and the result is copied back without passing the host.
import * as driver from "cuda-node/bindings-13/driver";
import { check, download, load, skip, start, upload } from "./common.ts";

const first = start(0);
if (driver.deviceGetCount() < 2) skip("two GPUs");
const n = 2 ** 20;
const values = upload(Int32Array.from({ length: n }, (_, i) => i));
driver.ctxSynchronize();

const second = start(1);
if (!driver.deviceCanAccessPeer(second.device, first.device)) skip("two GPUs with peer access");
driver.ctxEnablePeerAccess(first.context, 0);
const module = load(`
  extern "C" __global__ void reverse(const int* from, int* to) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[gridDim.x * blockDim.x - 1 - i];
  }`);
const reversed = driver.memAlloc(n * 4);
const reverse = driver.moduleGetFunction(module, "reverse");
driver.launchKernel(reverse, n / 256, 1, 1, 256, 1, 1, 0, null, [values, reversed]);
driver.memcpyPeer(values, first.context, reversed, second.context, n * 4);
driver.ctxSynchronize();
driver.memFree(reversed);
driver.moduleUnload(module);

driver.ctxSetCurrent(first.context);
check(download(new Int32Array(n), values), (i) => n - 1 - i);
console.log("The second GPU put the first one's array in the right order.");
driver.memFree(values);
