import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "@cuda-node/testing";
import { expect, test, vi } from "vitest";
import { covers, driver, major, outcomeOf } from "../../src/bindings.ts";
import { describeOnGpu, kernel, runAdd } from "../../src/gpu.ts";
import { declaredFunctions, plainName } from "../../src/models.ts";

const failLoudly = () =>
  outcomeOf(() => driver.launchKernel(kernel("add"), 1, 1, 1, 5000, 1, 1, 0, null, [0n, new Int32Array(1)]));

describeOnGpu("the driver's entry points and tools", () => {
  covers("CUDA_DRIVER_ENTRY_POINT", "a lookup gives the address that the bindings call", () => {
    const { SUCCESS, SYMBOL_NOT_FOUND } = driver.CUdriverProcAddressQueryResult;
    expect(driver.getProcAddress("cuMemAlloc", 3020, 0)).toEqual({
      pfn: driver.functionAddress("memAlloc"),
      symbolStatus: SUCCESS,
    });
    expect(driver.getProcAddress("cuNothing", 12000, 0)).toEqual({ pfn: 0n, symbolStatus: SYMBOL_NOT_FOUND });
  });

  test("a function resolves exactly when the driver is as new as it is", () => {
    const [declared, installed] = [declaredFunctions(major, "driver"), driver.driverGetVersion()];
    const wrong = Object.keys(driver).flatMap((name) => {
      const found = declared.get(plainName(name));
      // The x64 driver neither exports this one nor gives it through cuGetProcAddress.
      if (!found || name === "eventCreateFromEGLSync") return [];
      const outcome = outcomeOf(() => driver.functionAddress(name as "init"));
      const expected = (found.since ?? 0) > installed ? "ERR_FUNCTION_NOT_FOUND" : "success";
      return outcome === expected ? [] : [`${name}, since ${found.since}: ${outcome}`];
    });
    expect(wrong).toEqual([]);
  });

  test("calling a newer function names both versions", ({ skip }) => {
    const installed = driver.driverGetVersion();
    skip(major === 12 || installed >= 13010, "needs bindings newer than the driver");
    const call = () => driver.graphGetId(driver.graphCreate(0));
    expect(call).toThrow(driver.FunctionNotFoundError);
    expect(call).toThrow(new RegExp(`13\\.1.*${Math.floor(installed / 1000)}\\.${(installed % 1000) / 10}`));
  });

  covers("CUDA_COREDUMP", "each setting of this context has its own type", () => {
    const { FILE, ENABLE_ON_EXCEPTION, GENERATION_FLAGS } = driver.CUcoredumpSettings;
    const path = join(scratchFolder(), "dump");
    driver.coredumpSetAttribute(FILE, path);
    expect(driver.coredumpGetAttribute(FILE)).toBe(path);
    expect(driver.coredumpGetAttribute(ENABLE_ON_EXCEPTION)).toBe(false);
    expect(driver.coredumpGetAttributeGlobal(ENABLE_ON_EXCEPTION)).toBe(false);
    expect(driver.coredumpGetAttributeGlobal(GENERATION_FLAGS)).toBeTypeOf("number");
  });

  covers("CUDA_LOGS", "a failure is explained in memory, in a file and to a callback", async () => {
    const [heard, path, start] = [vi.fn(), join(scratchFolder(), "log"), driver.logsCurrent(0)];
    const callback = driver.logsRegisterCallback(heard);
    expect(failLoudly()).toBe("CUDA_ERROR_INVALID_VALUE");
    await vi.waitFor(() => expect(heard).toHaveBeenCalled(), 10_000);
    driver.logsUnregisterCallback(callback);
    const [level, message] = heard.mock.calls[0] ?? [];
    expect([level, message]).toEqual([
      driver.CUlogLevel.ERROR,
      expect.stringMatching(/block|cuLaunchKernel/i),
    ]);
    expect(driver.logsDumpToMemory(start, 0).buffer).toContain(message.trim());
    driver.logsDumpToFile(null, path, 0);
    expect(readFileSync(path, "utf8")).toContain(message.trim());
  });

  // Core's tests take a child process through a whole checkpoint.
  covers("CUDA_CHECKPOINT", "this process is running, and has a thread that would restore it", () => {
    expect(driver.checkpointProcessGetState(process.pid)).toBe(driver.CUprocessState.RUNNING);
    const thread = driver.checkpointProcessGetRestoreThreadId(process.pid);
    expect(readdirSync("/proc/self/task")).toContain(String(thread));
  });

  covers("CUDA_PROFILER", "work runs between start and stop", () => {
    driver.profilerStart();
    expect(runAdd(kernel("add"))).toEqual([6, 7, 8]);
    driver.profilerStop();
  });
});
