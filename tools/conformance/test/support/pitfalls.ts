// Faults that other bindings have shipped. A process can hold only one driver, so each major has a file.
import { readFileSync } from "node:fs";
import { Worker } from "node:worker_threads";
import { addon } from "@cuda-node/native/internal";
import { describeWith } from "@cuda-node/testing";
import { beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { buildStandIn, type StandIn, standInNeeds } from "../../src/stand-in.ts";
import { bindings, withSettings } from "./bindings.ts";

/** Collects garbage until the target is gone, and says whether it went. */
async function isCollected(reference) {
  for (let round = 0; round < 10; round++) {
    await new Promise((resolve) => setTimeout(resolve, 1));
    gc();
    if (reference.deref() === undefined) return true;
  }
  return false;
}

/** Gives `use` a function that only the bindings hold. */
function lendFunction(use, calls = []) {
  const callback = (...values) => calls.push(values);
  use(callback);
  return new WeakRef(callback);
}

function thrownBy(action) {
  try {
    action();
  } catch (error) {
    return error;
  }
}

/** Loads the stand-in whose source is `test/stand-ins/<library>.c` for the suite around this call. */
function useStandIn(major, library) {
  let standIn: StandIn;
  beforeAll(() => {
    standIn = buildStandIn(
      major,
      library,
      readFileSync(new URL(`../stand-ins/${library}.c`, import.meta.url), "utf8"),
    );
    standIn.load();
  });
  beforeEach(() => void standIn.takeLog());
  return () => standIn.takeLog();
}

function testCallbacks(major, driver, takeLog) {
  test.each([null, undefined, 0n])("a callback of %s is refused", (callback) => {
    expect(() => driver.launchHostFunc(null, callback)).toThrow("launchHostFunc: fn");
    expect(() => driver.logsRegisterCallback(callback)).toThrow("logsRegisterCallback: callbackFunc");
    expect(() => driver.graphAddHostNode(1n, [], { fn: callback })).toThrow(
      "graphAddHostNode: nodeParams.fn",
    );
    expect(takeLog()).toEqual([]);
  });

  test("a callback is held while it is registered, and not after a failed registration", async () => {
    const refused = await withSettings({ FAIL: 1 }, () =>
      lendFunction((callback) =>
        expect(() => driver.logsRegisterCallback(callback)).toThrow(driver.DriverError),
      ),
    );
    expect(await isCollected(refused)).toBe(true);

    const handles = [];
    const held = lendFunction((callback) => handles.push(driver.logsRegisterCallback(callback)));
    expect(await isCollected(held)).toBe(false);
    driver.logsUnregisterCallback(handles[0]);
    expect(await isCollected(held)).toBe(true);
  });

  test("threads that register at once each get their own callbacks", async () => {
    const source = `
      const { parentPort, workerData } = require("node:worker_threads");
      const driver = require("node:module").createRequire(workerData)("@cuda-node/bindings-${major}/driver");
      const heard = Array.from({ length: 200 }, () => new Promise((resolve) => {
        const handle = driver.logsRegisterCallback((level, text) => resolve(text === "for " + handle));
      }));
      parentPort.on("message", () => {});
      Promise.all(heard).then((matches) => parentPort.postMessage(matches));`;
    const workers = [1, 2, 3].map(() => new Worker(source, { eval: true, workerData: import.meta.url }));
    const reports = workers.map(
      (worker) => new Promise((resolve, reject) => worker.on("message", resolve).on("error", reject)),
    );
    expect((await Promise.all(reports)).flat()).toEqual(Array(600).fill(true));
    await Promise.all(workers.map((worker) => worker.terminate()));
  });

  test.each([
    ["added as a node", (fn) => driver.graphAddHostNode(1n, [], { fn })],
    ["captured", (fn) => withSettings({ CAPTURING: 1 }, () => driver.launchHostFunc(5n, fn))],
  ])("a host function that was %s runs at every replay", async (_how, add) => {
    const calls = [];
    const reference = lendFunction(add, calls);
    for (const replay of [1, 2, 3]) {
      driver.graphLaunch(1n, null);
      await vi.waitFor(() => expect(calls).toHaveLength(replay));
      expect(await isCollected(reference)).toBe(false);
    }
  });
}

function testStructs(driver, takeLog) {
  test("an array in a result outlives its struct, and a shallow copy can be passed back", () => {
    const copy = { ...driver.graphMemAllocNodeGetParams(1n) };
    // The stand-in overwrites its own array here.
    driver.graphDestroyNode(1n);
    gc();
    expect(copy.accessDescs.map(({ location }) => location.id)).toEqual([10, 11]);
    driver.graphAddMemAllocNode(1n, [], copy);
    expect(takeLog()).toEqual(["2 descriptors, the last for 11"]);
  });

  test("a count cannot be set apart from its array", () => {
    expect(() => driver.graphAddMemAllocNode(1n, [], { accessDescs: [{}], accessDescCount: 9 })).toThrow(
      /unknown field "accessDescCount"/,
    );
    expect(() => driver.graphAddDependencies(1n, [1n, 2n], [3n], null)).toThrow("to needs 2 items, got 1");
    expect(() => driver.graphAddExternalSemaphoresWaitNode(1n, [], { extSemArray: [1n] })).toThrow(
      "nodeParams.paramsArray",
    );
    expect(takeLog()).toEqual([]);
  });

  test("a null member is refused where C needs a struct, and is empty where it needs an array", () => {
    expect(() => driver.graphAddMemAllocNode(1n, [], { poolProps: null })).toThrow("nodeParams.poolProps");
    expect(() => driver.graphAddMemAllocNode(1n, [], { accessDescs: [null] })).toThrow(
      "nodeParams.accessDescs",
    );
    driver.graphAddMemAllocNode(1n, [], { accessDescs: null });
    expect(takeLog()).toEqual(["0 descriptors, the last for -1"]);
  });

  test("a tensor map is aligned, even in a call that a getter makes inside another", () => {
    const encode = () => driver.tensorMapEncodeTiled(0, 1n, [8], [], [8], [1], 0, 0, 0, 0);
    for (let length = 0; length < 16; length++) {
      driver.graphAddMemAllocNode(1n, Array(length).fill(1n), {
        get poolProps() {
          return {
            get location() {
              driver.tensorMapReplaceAddress(encode(), 2n);
              return {};
            },
          };
        },
        accessDescs: [
          {
            get flags() {
              driver.tensorMapReplaceAddress(encode(), 2n);
              return 0;
            },
          },
        ],
      });
    }
    expect(takeLog().filter((line) => line.startsWith("misaligned"))).toEqual(
      Array(64).fill("misaligned by 0"),
    );
  });

  test("tensor maps keep their own bytes, and outlive the detaching of another's buffer", () => {
    const encode = (address) => driver.tensorMapEncodeTiled(0, address, [8], [], [8], [1], 0, 0, 0, 0).opaque;
    const addresses = Array.from({ length: 600 }, (_, index) => BigInt(index + 1));
    addon().detach(encode(1n).buffer);
    const stored = addresses.map(encode).map((map) => Buffer.from(map).readBigUInt64LE(120));
    expect(stored).toEqual(addresses);
  });

  test("a name of any length and script arrives whole", () => {
    const ascii = [1000, 342, 341, 29, 28, 1].map((length) => "x".repeat(length));
    for (const name of [...ascii, "€".repeat(341), "xé", "x😀"]) {
      driver.moduleGetFunction(1n, name);
      expect(takeLog()).toEqual([name]);
    }
  });

  test("a fixed-size field takes only its own length, and keeps zero bytes", () => {
    const { reserved } = driver.ipcGetMemHandle(1n);
    expect([...reserved]).toEqual(Array.from({ length: 64 }, (_, index) => index % 3));
    driver.ipcOpenMemHandle({ reserved }, 0);
    for (const length of [0, 63, 65]) {
      expect(() => driver.ipcOpenMemHandle({ reserved: new Uint8Array(length) }, 0)).toThrow(
        /handle.reserved needs 64/,
      );
    }
    expect(takeLog()).toEqual(["sum 63"]);
  });
}

function testResults(driver, takeLog) {
  test("a failure is reported without reading its outputs, which point nowhere", () => {
    const failure = { name: "DriverError", code: "CUDA_ERROR_INVALID_HANDLE", status: 400 };
    expect(thrownBy(() => driver.funcGetName(1n))).toMatchObject(failure);
    expect(thrownBy(() => driver.linkComplete(1n))).toMatchObject(failure);
  });

  test("a status or enum value newer than the bindings passes as a number", async () => {
    const error = await withSettings({ STATUS: 12345 }, () => thrownBy(() => driver.streamQuery(null)));
    expect(error).toMatchObject({ name: "DriverError", status: 12345, call: "cuStreamQuery" });
    expect(driver.graphNodeGetType(1n)).toBe(4321);
    driver.ctxSetLimit(4321, 1);
    expect(takeLog()).toContain("limit 4321 to 1");
  });

  test("a query that is not ready is false", async () => {
    expect(await withSettings({ STATUS: 600 }, () => driver.streamQuery(null))).toBe(false);
    expect(driver.streamQuery(null)).toBe(true);
  });

  test.each([2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1, 2 ** 32, 2 ** 32 + 1, 2 ** 53 - 1])(
    "a size of %d goes both ways",
    async (size) => {
      driver.ctxSetLimit(0, size);
      expect(driver.ctxGetLimit(0)).toBe(size);
      driver.ctxSetLimit(0, BigInt(size));
      expect(takeLog()).toEqual(Array(2).fill(`limit 0 to ${size}`));
      expect(await driver.promises.memAlloc(size)).toBe(BigInt(size));
      expect(() => driver.memcpyHtoD(1n, new Uint8Array(8), size)).toThrow(
        `srcHost needs at least ${size} bytes`,
      );
    },
  );
}

function testNvml(nvml, takeLog) {
  test("the not-available marker equals its constant", () => {
    const [{ gpuInstanceId, usedGpuMemory }] = nvml.deviceGetComputeRunningProcesses(1n);
    expect([gpuInstanceId, usedGpuMemory]).toEqual([
      nvml.NVML_VALUE_NOT_AVAILABLE_UINT,
      nvml.NVML_VALUE_NOT_AVAILABLE_ULONGLONG,
    ]);
    expect(gpuInstanceId).toBe(4294967295);
  });

  test("process records come from the symbol that has their layout", () => {
    // The older symbols, whose records are shorter, would note that they were called.
    expect(nvml.deviceGetComputeRunningProcesses(1n).map(({ pid }) => pid)).toEqual([100, 101]);
    expect(takeLog()).toEqual([]);
  });

  test("field queries carry their requests", () => {
    const values = nvml.deviceGetFieldValues(1n, [{ fieldId: 7, scopeId: 2 }, { fieldId: 9 }]);
    expect(values.map(({ fieldId, value }) => [fieldId, value])).toEqual([
      [7, { uiVal: 702 }],
      [9, { uiVal: 900 }],
    ]);
  });

  test("a count that exceeds its array is cut to the array", () => {
    expect(nvml.deviceGetThermalSettings(1n, 0).sensor).toHaveLength(nvml.NVML_MAX_THERMAL_SENSORS_PER_GPU);
  });
}

export function testPitfalls(major) {
  describeWith(standInNeeds, `CUDA ${major}`, () => {
    describe("driver", () => {
      const takeLog = useStandIn(major, "driver");
      const driver = bindings(major, "driver");
      testCallbacks(major, driver, takeLog);
      testStructs(driver, takeLog);
      testResults(driver, takeLog);
    });

    describe("nvml", () => testNvml(bindings(major, "nvml"), useStandIn(major, "nvml")));

    describe("cufile", () => {
      useStandIn(major, "cufile");
      const cufile = bindings(major, "cufile");

      test("the second field of a status counts only beside the code for a driver error", async () => {
        const failure = (status) =>
          withSettings({ STATUS: status }, () => thrownBy(() => cufile.bufDeregister(1n)));
        expect(await failure(0)).toBeUndefined();
        expect(await failure(5011)).toMatchObject({
          code: "CU_FILE_CUDA_DRIVER_ERROR",
          details: { cu_err: 201 },
        });
        const other = await failure(5022);
        expect([other.code, other.details]).toEqual(["CU_FILE_INVALID_VALUE", undefined]);
      });
    });
  });
}
