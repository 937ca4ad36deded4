import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { addon } from "@cuda-node/native/internal";
import { describeWith, program, scratchFolder } from "@cuda-node/testing";
import { expect } from "vitest";
import { covers, driver, major, runtime } from "../../src/bindings.ts";
import { architecture, describeOnGpu, download, ints, runAdd } from "../../src/gpu.ts";

let symbols: BigUint64Array | undefined;

/** Loads kernels.cu as nvcc builds it, registered with the runtime that the bindings use. */
function registered(): { add: bigint; counter: bigint } {
  if (!symbols) {
    runtime.runtimeGetVersion();
    const cudart = addon().pathOf(addon().findLoaded(`libcudart.so.${major}`));
    const source = fileURLToPath(new URL("../../src/kernels.cu", import.meta.url));
    const path = join(scratchFolder(), "kernels.so");
    const flags = ["-shared", "-Xcompiler=-fPIC", "-cudart=none", `-arch=sm_${architecture()}`];
    execFileSync("nvcc", [...flags, source, "-Xlinker=--no-as-needed", `-Xlinker=${cudart}`, "-o", path]);
    symbols = new BigUint64Array(2);
    addon().readMemory(addon().symbol(addon().open(path, {}), "symbols"), symbols);
  }
  return { add: symbols[0], counter: symbols[1] };
}

describeOnGpu("the runtime's symbols", () => {
  describeWith({ ...program("nvcc"), required: false }, "in a library from nvcc", () => {
    covers("CUDART_DRIVER", "a host symbol gives the driver's function and kernel", () => {
      const { add } = registered();
      expect(runAdd(runtime.getFuncBySymbol(add))).toEqual([6, 7, 8]);
      expect(driver.kernelGetName(runtime.getKernel(add))).toBe("add");
    });

    covers("CUDART_EXECUTION_DEPRECATED", "a kernel still runs after choosing a bank size", () => {
      const { add } = registered();
      runtime.funcSetSharedMemConfig(add, runtime.cudaSharedMemConfig.FourByte);
      expect(runAdd(runtime.getFuncBySymbol(add))).toEqual([6, 7, 8]);
    });

    covers("CUDART_MEMORY", "a variable is read and written by its symbol", () => {
      const [{ counter }, before] = [registered(), new Int32Array(1)];
      runtime.memcpyFromSymbol(before, counter, 4, 0, runtime.cudaMemcpyKind.DeviceToHost);
      runtime.memcpyToSymbol(counter, ints(9), 4, 0, runtime.cudaMemcpyKind.HostToDevice);
      expect([before[0], runtime.getSymbolSize(counter)]).toEqual([7, 4]);
      expect(download(runtime.getSymbolAddress(counter), 1)).toEqual([9]);
    });
  });
});
