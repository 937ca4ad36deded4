import { describeWith } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { covers, driver, major, outcomeOf, runtime, runtime12 } from "../../src/bindings.ts";
import { attribute, DEVICE, describeOnGpu, kernel, runAdd } from "../../src/gpu.ts";
import { askPython, cudaPython } from "../../src/witnesses.ts";

describeOnGpu("the runtime's devices", () => {
  covers("CUDART__VERSION", "the runtime is of this major, over the same driver", () => {
    expect(Math.floor(runtime.runtimeGetVersion() / 1000)).toBe(major);
    expect(runtime.driverGetVersion()).toBe(driver.driverGetVersion());
  });

  covers("CUDART_DEVICE", "the runtime describes the driver's device, in its primary context", () => {
    const primary = driver.ctxGetCurrent();
    driver.ctxSetCurrent(null);
    runtime.setDevice(DEVICE);
    expect([driver.ctxGetCurrent(), runtime.getDevice()]).toEqual([primary, DEVICE]);
    expect(runtime.getDeviceCount()).toBe(driver.deviceGetCount());
    expect(runtime.deviceGetByPCIBusId(runtime.deviceGetPCIBusId(DEVICE))).toBe(DEVICE);
    expect(runtime.deviceGetAttribute(runtime.cudaDeviceAttr.L2CacheSize, DEVICE)).toBe(
      attribute("L2_CACHE_SIZE"),
    );
    expect(runtime.deviceGetStreamPriorityRange()).toEqual(driver.ctxGetStreamPriorityRange());
    expect(runtime.deviceGetDefaultMemPool(DEVICE)).toBe(driver.deviceGetDefaultMemPool(DEVICE));
    runtime.deviceSetLimit(runtime.cudaLimit.PrintfFifoSize, 1 << 24);
    expect(driver.ctxGetLimit(driver.CUlimit.PRINTF_FIFO_SIZE)).toBe(1 << 24);
    const properties = runtime.getDeviceProperties(DEVICE);
    expect(properties).toMatchObject({
      name: driver.deviceGetName(DEVICE),
      uuid: driver.deviceGetUuid(DEVICE),
      totalGlobalMem: driver.deviceTotalMem(DEVICE),
      maxThreadsDim: [1024, 1024, 64],
      clusterLaunch: attribute("CLUSTER_LAUNCH"),
    });
    expect(runtime.chooseDevice(properties)).toBe(DEVICE);
  });

  describeWith(cudaPython, "beside cuda.bindings", () => {
    test("every property that both have is the same", () => {
      const theirs = askPython<Record<string, unknown>>("device_properties");
      const { uuid: _uuid, luid: _luid, ...ours } = runtime.getDeviceProperties(DEVICE);
      const shared = Object.entries(ours).filter(([name]) => name in theirs);
      expect(shared.length).toBeGreaterThan(80);
      expect(theirs).toMatchObject(Object.fromEntries(shared));
    });
  });

  covers("CUDART_DEVICE_DEPRECATED", "shared memory banks are four bytes wide", () => {
    runtime.deviceSetSharedMemConfig(runtime.cudaSharedMemConfig.FourByte);
    expect(runtime.deviceGetSharedMemConfig()).toBe(runtime.cudaSharedMemConfig.FourByte);
  });

  covers("CUDART_THREAD_DEPRECATED", "a thread's limits are the device's", ({ skip }) => {
    skip(major !== 12, "only CUDA 12 has it");
    runtime12.threadSynchronize();
    expect(runtime12.threadGetLimit(runtime.cudaLimit.StackSize)).toBe(
      driver.ctxGetLimit(driver.CUlimit.STACK_SIZE),
    );
    expect(runtime12.threadGetCacheConfig()).toBe(runtime.deviceGetCacheConfig());
  });

  covers("CUDART_ERROR", "the last error is a value, which reading clears", () => {
    expect(() => runtime.malloc(2 ** 50)).toThrow(
      expect.objectContaining({ name: "RuntimeError", code: "cudaErrorMemoryAllocation", status: 2 }),
    );
    expect([runtime.peekAtLastError(), runtime.getLastError(), runtime.getLastError()]).toEqual([2, 2, 0]);
    expect([runtime.getErrorName(2), runtime.getErrorString(2)]).toEqual([
      "cudaErrorMemoryAllocation",
      "out of memory",
    ]);
  });

  covers("CUDART_PEER", "a device is not its own peer", () => {
    expect(runtime.deviceCanAccessPeer(DEVICE, DEVICE)).toBe(0);
    expect(outcomeOf(() => runtime.deviceEnablePeerAccess(DEVICE, 0))).toMatch(
      /InvalidDevice|PeerAccessUnsupported/,
    );
  });

  covers("CUDART_DRIVER_ENTRY_POINT", "a lookup gives the address that the driver's bindings call", () => {
    const expected = { funcPtr: driver.functionAddress("memAlloc"), driverStatus: 0 };
    expect(runtime.getDriverEntryPointByVersion("cuMemAlloc", 12000, 0)).toEqual(expected);
    expect(runtime.getDriverEntryPoint("cuMemAlloc", 0)).toEqual(expected);
  });

  covers("CUDART_LOGS", "the runtime reads the driver's log", ({ skip }) => {
    skip(major === 12, "only CUDA 13 has it");
    const start = runtime.logsCurrent(0);
    outcomeOf(() => driver.memAlloc(2 ** 50));
    expect(runtime.logsDumpToMemory(start, 0).buffer).toContain("cuMemAlloc");
  });

  covers("CUDART_PROFILER", "work runs between start and stop", () => {
    runtime.profilerStart();
    expect(runAdd(kernel("add"))).toEqual([6, 7, 8]);
    runtime.profilerStop();
  });
});
