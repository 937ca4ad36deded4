import { describeWith, nvidiaSmi } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { covers, driver, driver12, major, nvml, outcomeOf } from "../../src/bindings.ts";
import { attribute, DEVICE, describeOnGpu, kernel, newStream, runAdd } from "../../src/gpu.ts";
import { askPython, cudaPython, inNewProcess } from "../../src/witnesses.ts";

const newContext = () => (major === 12 ? driver12.ctxCreate(0, DEVICE) : driver.ctxCreate(null, 0, DEVICE));

describeOnGpu("the driver's devices and contexts", () => {
  covers("CUDA_ERROR", "a failure carries the driver's name and status", () => {
    expect(driver.getErrorName(2)).toBe("CUDA_ERROR_OUT_OF_MEMORY");
    expect(driver.getErrorString(2)).toBe("out of memory");
    expect(() => driver.deviceGet(999)).toThrow(
      expect.objectContaining({ name: "DriverError", code: "CUDA_ERROR_INVALID_DEVICE", status: 101 }),
    );
  });

  covers("CUDA_INITIALIZE", "nothing works before init, which may be repeated", async () => {
    driver.init(0);
    const script = `
      let code; try { driver.deviceGetCount() } catch (error) { code = error.code }
      await driver.promises.init(0);
      console.log(JSON.stringify([code, driver.deviceGetCount()]))`;
    expect(await inNewProcess(script)).toEqual(["CUDA_ERROR_NOT_INITIALIZED", driver.deviceGetCount()]);
  });

  covers("CUDA_VERSION", "the version is the one that NVML reports", () => {
    nvml.init();
    expect(driver.driverGetVersion()).toBe(nvml.systemGetCudaDriverVersion());
  });

  covers("CUDA_DEVICE", "identity agrees with nvidia-smi", () => {
    const busId = driver.deviceGetPCIBusId(DEVICE);
    const smi = nvidiaSmi(busId, "name", "uuid", "compute_cap", "memory.total", "memory.reserved");
    expect(driver.deviceGetByPCIBusId(busId)).toBe(driver.deviceGet(0));
    expect(driver.deviceGetName(DEVICE)).toBe(smi.name);
    const uuid = Buffer.from(driver.deviceGetUuid(DEVICE).bytes).toString("hex");
    expect(`GPU${uuid}`).toBe(smi.uuid?.replaceAll("-", ""));
    expect(`${attribute("COMPUTE_CAPABILITY_MAJOR")}.${attribute("COMPUTE_CAPABILITY_MINOR")}`).toBe(
      smi.compute_cap,
    );
    const usable = Number(smi["memory.total"]) - Number(smi["memory.reserved"]);
    expect(driver.deviceTotalMem(DEVICE) / 2 ** 20).toBeCloseTo(usable, -1);
    expect(driver.deviceGetMemPool(DEVICE)).toBe(driver.deviceGetDefaultMemPool(DEVICE));
    const width = driver.deviceGetTexture1DLinearMaxWidth(driver.CUarray_format.FLOAT, 1, DEVICE);
    expect(width).toBeGreaterThanOrEqual(2 ** 27);
  });

  describeWith(cudaPython, "beside cuda.bindings", () => {
    test("every device attribute has the same value", () => {
      const theirs = askPython<Record<string, number>>("device_attributes");
      const ours = Object.keys(theirs).map((id) => [id, driver.deviceGetAttribute(Number(id), DEVICE)]);
      expect(ours.length).toBeGreaterThan(120);
      expect(Object.fromEntries(ours)).toEqual(theirs);
    });
  });

  covers("CUDA_DEVICE_DEPRECATED", "the old properties match the attributes", () => {
    expect(driver.deviceComputeCapability(DEVICE).major).toBe(attribute("COMPUTE_CAPABILITY_MAJOR"));
    expect(driver.deviceGetProperties(DEVICE)).toMatchObject({
      maxThreadsDim: [1024, 1024, 64],
      maxGridSize: [2 ** 31 - 1, 65535, 65535],
      SIMDWidth: 32,
      clockRate: attribute("CLOCK_RATE"),
    });
  });

  covers("CUDA_PRIMARY_CTX", "retaining again gives the same context", () => {
    expect(driver.devicePrimaryCtxRetain(DEVICE)).toBe(driver.ctxGetCurrent());
    driver.devicePrimaryCtxRelease(DEVICE);
    expect(driver.devicePrimaryCtxGetState(DEVICE).active).toBe(1);
  });

  covers("CUDA_CTX", "a context of our own keeps its settings and runs a kernel", () => {
    const primary = driver.ctxGetCurrent();
    const context = newContext();
    expect(driver.ctxGetCurrent()).toBe(context);
    expect(driver.ctxGetId(context)).not.toBe(driver.ctxGetId(primary));
    expect([driver.ctxGetDevice(), driver.ctxGetApiVersion(context)]).toEqual([DEVICE, 3020]);
    driver.ctxSetLimit(driver.CUlimit.PRINTF_FIFO_SIZE, 1 << 24);
    expect(driver.ctxGetLimit(driver.CUlimit.PRINTF_FIFO_SIZE)).toBe(1 << 24);
    driver.ctxSetCacheConfig(driver.CUfunc_cache.L1);
    expect(driver.ctxGetCacheConfig()).toBe(driver.CUfunc_cache.L1);
    driver.ctxSetFlags(driver.CUctx_flags.SCHED_YIELD);
    expect(driver.ctxGetFlags() & driver.CUctx_flags.SCHED_MASK).toBe(driver.CUctx_flags.SCHED_YIELD);
    expect(runAdd(kernel("add"))).toEqual([6, 7, 8]);
    const event = driver.eventCreate(0);
    driver.ctxRecordEvent(context, event);
    driver.ctxWaitEvent(primary, event);
    driver.ctxPushCurrent(primary);
    expect([driver.ctxPopCurrent(), driver.ctxPopCurrent()]).toEqual([primary, context]);
    driver.ctxDestroy(context);
  });

  covers("CUDA_CTX_DEPRECATED", "attaching gives the current context", () => {
    const context = newContext();
    expect(driver.ctxAttach(0)).toBe(context);
    driver.ctxDetach(context);
    driver.ctxSetSharedMemConfig(driver.CUsharedconfig.FOUR_BYTE_BANK_SIZE);
    expect(driver.ctxGetSharedMemConfig()).toBe(driver.CUsharedconfig.FOUR_BYTE_BANK_SIZE);
    driver.ctxDestroy(context);
  });

  covers("CUDA_PEER_ACCESS", "a device is not its own peer", () => {
    expect(driver.deviceCanAccessPeer(DEVICE, DEVICE)).toBe(0);
    const outcome = outcomeOf(() => driver.ctxEnablePeerAccess(driver.ctxGetCurrent(), 0));
    expect(outcome).toMatch(/PEER_ACCESS_UNSUPPORTED|INVALID_DEVICE/);
  });

  covers("CUDA_GREEN_CONTEXTS", "a share of the multiprocessors runs a kernel", () => {
    const { SM } = driver.CUdevResourceType;
    const whole = driver.deviceGetDevResource(DEVICE, SM);
    expect(whole.sm?.smCount).toBe(attribute("MULTIPROCESSOR_COUNT"));
    const { result } = driver.devSmResourceSplitByCount(2, whole, 0, 16);
    expect(result.map((part) => part.sm?.smCount)).toEqual([16, 16]);
    const description = driver.devResourceGenerateDesc(result.slice(0, 1));
    const green = driver.greenCtxCreate(description, DEVICE, driver.CUgreenCtxCreate_flags.DEFAULT_STREAM);
    expect(driver.greenCtxGetDevResource(green, SM).sm?.smCount).toBe(16);
    const stream = driver.greenCtxStreamCreate(green, driver.CUstream_flags.NON_BLOCKING, 0);
    expect([driver.streamGetGreenCtx(stream), driver.streamGetGreenCtx(newStream())]).toEqual([green, 0n]);
    driver.ctxPushCurrent(driver.ctxFromGreenCtx(green));
    expect(runAdd(kernel("add"), stream)).toEqual([6, 7, 8]);
    driver.ctxPopCurrent();
    driver.streamDestroy(stream);
    driver.greenCtxDestroy(green);
  });
});
