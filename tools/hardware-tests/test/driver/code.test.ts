import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "@cuda-node/testing";
import { expect } from "vitest";
import { covers, driver, outcomeOf } from "../../src/bindings.ts";
import {
  architecture,
  attribute,
  compiledKernels,
  DEVICE,
  describeOnGpu,
  download,
  ints,
  KERNEL_NAMES,
  kernel,
  newStream,
  runAdd,
  upload,
} from "../../src/gpu.ts";

const { CUfunction_attribute: Attribute, CUjit_option: Option } = driver;

function savedCubin(): string {
  const path = join(scratchFolder(), "kérnels 1.cubin");
  writeFileSync(path, compiledKernels().cubin);
  return path;
}

const cluster = (x: number) => ({
  id: driver.CUlaunchAttributeID.CLUSTER_DIMENSION,
  value: { clusterDim: { x, y: 1, z: 1 } },
});
const GRID = { gridDimX: 4, gridDimY: 3, gridDimZ: 2, blockDimX: 7, blockDimY: 6, blockDimZ: 5 };

describeOnGpu("the driver's modules and launches", () => {
  covers("CUDA_MODULE", "PTX, a cubin and a file all run", () => {
    const { ptx, cubin } = compiledKernels();
    for (const module of [
      driver.moduleLoadData(ptx),
      driver.moduleLoadData(cubin),
      driver.moduleLoad(savedCubin()),
    ]) {
      expect(runAdd(kernel("add", module))).toEqual([6, 7, 8]);
      expect(driver.moduleGetFunctionCount(module)).toBe(KERNEL_NAMES.length);
      expect(
        driver
          .moduleEnumerateFunctions(module)
          .map((f) => driver.funcGetName(f))
          .sort(),
      ).toEqual(KERNEL_NAMES);
      const { dptr, bytes } = driver.moduleGetGlobal(module, "counter");
      expect([bytes, ...download(dptr, 1)]).toEqual([4, 7]);
      driver.moduleUnload(module);
    }
  });

  covers("CUDA_MODULE", "the linker makes a cubin from PTX", () => {
    const state = driver.linkCreate({ [Option.OPTIMIZATION_LEVEL]: 3 });
    driver.linkAddData(state, driver.CUjitInputType.PTX, compiledKernels().ptx, "kernels.ptx", null);
    const cubin = driver.linkComplete(state);
    driver.linkDestroy(state);
    expect(runAdd(kernel("add", driver.moduleLoadDataEx(cubin, null)))).toEqual([6, 7, 8]);
  });

  covers("CUDA_MODULE", "bad PTX fills the error log", () => {
    const log = new Uint8Array(4096);
    const broken = compiledKernels().ptx.replace("ret;", "nonsense;");
    expect(outcomeOf(() => driver.moduleLoadDataEx(broken, { [Option.ERROR_LOG_BUFFER]: log }))).toBe(
      "CUDA_ERROR_INVALID_PTX",
    );
    expect(Buffer.from(log).toString()).toContain("nonsense");
    expect(Object.values(driver.CUmoduleLoadingMode)).toContain(driver.moduleGetLoadingMode());
  });

  covers("CUDA_LIBRARY", "a library's kernels describe themselves and run", () => {
    const fromData = driver.libraryLoadData(compiledKernels().cubin, null, null);
    for (const library of [fromData, driver.libraryLoadFromFile(savedCubin(), null, null)]) {
      const add = driver.libraryGetKernel(library, "add");
      expect(driver.kernelGetLibrary(add)).toBe(library);
      expect(driver.libraryGetKernelCount(library)).toBe(KERNEL_NAMES.length);
      expect(
        driver
          .libraryEnumerateKernels(library)
          .map((k) => driver.kernelGetName(k))
          .sort(),
      ).toEqual(KERNEL_NAMES);
      expect(driver.kernelGetParamInfo(add, 1)).toEqual({ paramOffset: 8, paramSize: 4 });
      driver.kernelSetAttribute(Attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES, 4096, add, DEVICE);
      expect(driver.kernelGetAttribute(Attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES, add, DEVICE)).toBe(4096);
      expect(runAdd(driver.kernelGetFunction(add))).toEqual([6, 7, 8]);
      expect(runAdd(kernel("add", driver.libraryGetModule(library)))).toEqual([6, 7, 8]);
      expect(download(driver.libraryGetGlobal(library, "counter").dptr, 1)).toEqual([7]);
      driver.libraryUnload(library);
    }
  });

  covers("CUDA_EXEC", "each launch argument reaches its place", () => {
    const [shape, out, stream] = [kernel("shape"), driver.memAlloc(32), newStream()];
    driver.launchKernel(shape, 2, 3, 4, 5, 6, 7, 256, stream, [out]);
    expect(download(out, 8)).toEqual([2, 3, 4, 5, 6, 7, 256, 1]);
    driver.launchKernel(shape, 1, 2, 3, 4, 5, 6, 0, null, BigUint64Array.of(out));
    expect(download(out, 8)).toEqual([1, 2, 3, 4, 5, 6, 0, 1]);
    driver.launchCooperativeKernel(shape, 3, 2, 1, 8, 4, 2, 64, stream, [out]);
    expect(download(out, 8)).toEqual([3, 2, 1, 8, 4, 2, 64, 1]);
  });

  covers("CUDA_EXEC", "a launch attribute makes clusters", ({ skip }) => {
    skip(!attribute("CLUSTER_LAUNCH"), "needs clusters");
    const out = driver.memAlloc(32);
    for (const args of [[out], BigUint64Array.of(out)]) {
      driver.memsetD32(out, 0, 8);
      driver.launchKernelEx({ ...GRID, sharedMemBytes: 128, attrs: [cluster(2)] }, kernel("shape"), args);
      expect(download(out, 8)).toEqual([4, 3, 2, 7, 6, 5, 128, 2]);
    }
  });

  covers("CUDA_EXEC", "a function describes itself", () => {
    const module = driver.moduleLoadData(compiledKernels().cubin);
    const add = kernel("add", module);
    driver.funcLoad(add);
    expect(driver.funcIsLoaded(add)).toBe(driver.CUfunctionLoadingState.LOADED);
    expect(driver.funcGetModule(add)).toBe(module);
    expect(driver.funcGetParamInfo(add, 1)).toEqual({ paramOffset: 8, paramSize: 4 });
    expect(driver.funcGetAttribute(Attribute.BINARY_VERSION, add)).toBe(architecture());
    driver.funcSetAttribute(add, Attribute.PREFERRED_SHARED_MEMORY_CARVEOUT, 50);
    expect(driver.funcGetAttribute(Attribute.PREFERRED_SHARED_MEMORY_CARVEOUT, add)).toBe(50);
  });

  covers("CUDA_EXEC_DEPRECATED", "parameters set one by one launch a grid", () => {
    const [add, values] = [kernel("add"), upload([1, 2, 3, 4])];
    driver.funcSetBlockShape(add, 2, 1, 1);
    driver.funcSetSharedSize(add, 0);
    driver.paramSetv(add, 0, BigUint64Array.of(values), 8);
    driver.paramSeti(add, 8, 10);
    driver.paramSetSize(add, 12);
    driver.launchGrid(add, 2, 1);
    driver.paramSetv(add, 8, ints(100), 4);
    driver.launch(add);
    expect(download(values, 4)).toEqual([111, 112, 13, 14]);
  });

  covers("CUDA_OCCUPANCY", "results follow from the device's limits", () => {
    const add = kernel("add");
    const threads = attribute("MAX_THREADS_PER_MULTIPROCESSOR");
    expect(driver.occupancyMaxActiveBlocksPerMultiprocessor(add, 256, 0)).toBe(threads / 256);
    expect(driver.occupancyMaxActiveBlocksPerMultiprocessorWithFlags(add, 512, 0, 0)).toBe(threads / 512);
    expect(driver.occupancyMaxPotentialBlockSize(add, null, 0, 256)).toEqual({
      blockSize: 256,
      minGridSize: (threads / 256) * attribute("MULTIPROCESSOR_COUNT"),
    });
    expect(driver.occupancyAvailableDynamicSMemPerBlock(add, 1, 256)).toBe(48 * 1024);
  });

  covers("CUDA_OCCUPANCY", "the driver asks a JavaScript function for shared memory sizes", () => {
    const tooMuchAbove128 = (blockSize: number): number => (blockSize > 128 ? 1 << 20 : 0);
    expect(driver.occupancyMaxPotentialBlockSize(kernel("add"), tooMuchAbove128, 0, 0).blockSize).toBe(128);
  });

  covers("CUDA_OCCUPANCY", "clusters have an occupancy", ({ skip }) => {
    skip(!attribute("CLUSTER_LAUNCH"), "needs clusters");
    expect(driver.occupancyMaxPotentialClusterSize(kernel("add"), GRID)).toBe(8);
    expect(
      driver.occupancyMaxActiveClusters(kernel("add"), { ...GRID, attrs: [cluster(2)] }),
    ).toBeGreaterThan(0);
  });
});
