// Runs the named kernels of a file, for compute-sanitizer to watch.
import * as driver from "@cuda-node/bindings-13/driver";
import { toPtx } from "../corpus/compile.ts";
import { COUNT, LAUNCH, sourceOf, VARIED } from "./kernels.ts";

const [file, ...names] = process.argv.slice(2);
driver.init(0);
driver.ctxSetCurrent(driver.devicePrimaryCtxRetain(driver.deviceGet(0)));
// With line information, a report would name an inlined function in place of its kernel.
const module = driver.moduleLoadData(toPtx(sourceOf(file), 13));
// What an unwritten index points to is in bounds too.
const out = driver.memAlloc(4 << 16);
const varied = driver.memAlloc(VARIED.byteLength);
driver.memcpyHtoD(varied, VARIED, VARIED.byteLength);
const values = file === "everyday.cu" ? [varied, out, COUNT] : [out];
for (const name of names) {
  const kernel = driver.moduleGetFunction(module, name);
  driver.memsetD32(out, 0, 1 << 16);
  driver.launchKernel(kernel, LAUNCH.blocks, 1, 1, LAUNCH.threads, 1, 1, 0, null, values);
  driver.ctxSynchronize();
}
console.log("All have run.");
