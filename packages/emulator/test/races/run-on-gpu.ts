// Runs the kernels whose names match a pattern, for compute-sanitizer to watch.
import * as driver from "@cuda-node/bindings-13/driver";
import { compileKernels, KERNELS, LAUNCH } from "./kernels.ts";

driver.init(0);
driver.ctxSetCurrent(driver.devicePrimaryCtxRetain(driver.deviceGet(0)));
const module = driver.moduleLoadData(compileKernels(13));
// What an unwritten index points to is in bounds too.
const out = driver.memAlloc(4 << 16);
for (const { name } of KERNELS.filter((each) => new RegExp(process.argv[2]).test(each.name))) {
  driver.memsetD32(out, 0, 1 << 16);
  driver.launchKernel(
    driver.moduleGetFunction(module, name),
    LAUNCH.blocks,
    1,
    1,
    LAUNCH.threads,
    1,
    1,
    0,
    null,
    [out],
  );
  driver.ctxSynchronize();
}
console.log("All have run.");
