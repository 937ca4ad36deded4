import { readFileSync } from "node:fs";
import { DriverError, FunctionNotFoundError } from "@cuda-node/native";
import { describe, expect, test, vi } from "vitest";
import { functionsOf } from "../../src/driver/api/index.ts";
import { SINCE } from "../../src/driver/generated/versions.ts";
import { settle } from "../../src/driver/options.ts";
import { System } from "../../src/driver/system.ts";
import { emulate, reset } from "../../src/index.ts";
import { BINDINGS, outcomeOf, PTX, start, toolsFor } from "./support.ts";

describe.each([12, 13] as const)("CUDA %i's module", (major) => {
  const bindings = BINDINGS[major];

  test("keeps its constants and none of its functions", () => {
    const { driver } = start({}, major);
    expect(Object.keys(driver).sort()).toEqual(Object.keys(bindings).sort());
    expect(Object.keys(driver.promises)).toEqual(Object.keys(bindings.promises));
    const shared = Object.keys(driver).filter(
      (name) => typeof driver[name] === "function" && driver[name] === bindings[name],
    );
    expect(shared.sort()).toEqual(["CudaError", "DriverError", "FunctionNotFoundError"]);
    expect(driver.CUresult).toBe(bindings.CUresult);
    expect(driver.driverGetVersion()).toBe(bindings.HEADER_VERSION);
  });

  test("refuses by name each function that is not emulated", async () => {
    const { driver } = start({}, major);
    const emulated = functionsOf(new System(bindings, settle({})), major);
    const absent = Object.keys(driver).filter(
      (name) => /^[a-z]/.test(name) && typeof driver[name] === "function" && !emulated[name],
    );
    expect(absent).toContain("texRefCreate");
    for (const name of absent) {
      expect(driver[name]).toThrow(
        new RegExp(`^cu${name.replace(/V\d$/, "")}\\w* failed with CUDA_ERROR_NOT_SUPPORTED`, "i"),
      );
    }
    await expect(driver.promises.libraryUnload(1n)).rejects.toThrow(DriverError);
  });

  test("has the versions that its header has", () => {
    const model = new URL(
      `../../../../tools/generator/models/${major}/driver.generated.json`,
      import.meta.url,
    );
    const functions = Object.entries<{ since: number }>(JSON.parse(readFileSync(model, "utf8")).functions);
    const newer = functions
      .filter(([, { since }]) => since > 12000)
      .map(([name, { since }]) => [name, since]);
    expect(SINCE[major]).toEqual(Object.fromEntries(newer));
  });

  test("lacks the functions that are newer than the driver", () => {
    const ask = (driverVersion: number) => () =>
      start({ driverVersion }, major).driver.funcGetParamInfo(0n, 0);
    expect(ask(12030)).toThrow(FunctionNotFoundError);
    expect(ask(12030)).toThrow(
      "cuFuncGetParamInfo needs a driver for CUDA 12.4 or later; the emulated driver supports CUDA 12.3.",
    );
    expect(ask(12040)).toThrow("CUDA_ERROR_INVALID_HANDLE");
  });
});

test("CUDA 12's own signatures work", () => {
  const { driver } = start({}, 12);
  const managed = driver.memAllocManaged(64, 1);
  driver.memPrefetchAsync(managed, 64, driver.CU_DEVICE_CPU, null);
  expect(driver.memRangeGetAttribute(driver.CUmem_range_attribute.LAST_PREFETCH_LOCATION, managed, 64)).toBe(
    -1,
  );
  const graph = driver.graphCreate(0);
  const first = driver.graphAddEmptyNode(graph, []);
  const { graphNode } = driver.graphAddNode(graph, [first], { type: driver.CUgraphNodeType.EMPTY });
  expect(driver.graphNodeGetDependencies(graphNode)).toEqual([first]);
});

test.each([
  ["cubins", ({ driver }) => driver.moduleLoadData(Buffer.from("\x7fELF"))],
  ["clusters", ({ driver, kernel }) => driver.launchKernelEx({ attrs: [{ id: 4 }] }, kernel("greet"), [])],
  [
    "cooperative launch",
    ({ driver, kernel }) =>
      driver.launchKernelEx({ attrs: [{ id: 2, value: { cooperative: 1 } }] }, kernel("greet"), []),
  ],
  ["texture and surface references", ({ driver }) => driver.texRefCreate()],
  ["IPC", ({ driver }) => driver.ipcGetMemHandle()],
  [
    "conditional graph nodes",
    ({ driver }) => driver.graphAddNode(driver.graphCreate(0), [], null, { type: 13 }),
  ],
  ["green contexts", ({ driver }) => driver.greenCtxCreate()],
  ["virtual memory", ({ driver }) => driver.memAddressReserve()],
])("%s are refused by name", (feature, use) => {
  expect(() => use(start())).toThrow(`CUDA_ERROR_NOT_SUPPORTED: the emulator does not support ${feature}`);
});

test("PTX that is too new for the driver or the device is refused, with a log", () => {
  expect(outcomeOf(start({ driverVersion: 12080 }).module)).toBe("UNSUPPORTED_PTX_VERSION");
  expect(outcomeOf(start({ driverVersion: 12090 }).module)).toBe("SUCCESS");
  const { driver } = start({ devices: [{ computeCapability: { major: 7, minor: 0 } }] });
  const log = Buffer.alloc(200);
  expect(outcomeOf(() => driver.moduleLoadDataEx(PTX, { [driver.CUjit_option.ERROR_LOG_BUFFER]: log }))).toBe(
    "INVALID_PTX",
  );
  expect(log.toString()).toContain("PTX for sm_75 does not run on this device, sm_70.");
});

test("calls need init, and the right context", () => {
  const driver = emulate(BINDINGS[13], { devices: 2 });
  expect(outcomeOf(driver.deviceGetCount)).toBe("NOT_INITIALIZED");
  const { stream, context } = toolsFor(driver);
  const [queue, address] = [stream(), driver.memAlloc(4)];
  driver.ctxPushCurrent(driver.devicePrimaryCtxRetain(1));
  expect(outcomeOf(() => driver.memsetD8Async(address, 0, 4, queue))).toBe("INVALID_CONTEXT");
  driver.ctxPopCurrent();
  expect(driver.ctxPopCurrent()).toBe(context);
  expect([() => driver.memAlloc(4), driver.ctxPopCurrent].map(outcomeOf)).toEqual([
    "INVALID_CONTEXT",
    "INVALID_CONTEXT",
  ]);
});

test("destroyed handles, and those of another kind, are errors", () => {
  const { driver, stream, record, kernel, module } = start();
  const [queue, event, store] = [stream(), record(null), kernel("store")];
  expect(outcomeOf(() => driver.streamQuery(event))).toBe("INVALID_HANDLE");
  driver.streamDestroy(queue);
  driver.eventDestroy(event);
  driver.moduleUnload(module());
  const uses = [
    () => driver.streamDestroy(queue),
    () => driver.eventQuery(event),
    () => driver.funcGetName(store),
  ];
  expect(uses.map(outcomeOf)).toEqual(Array(3).fill("INVALID_HANDLE"));
});

test("a fault names its place, ends every wait, and stays until a reset", async () => {
  const { driver, services, launch, hold, stream, upload, record, context } = start({ devices: 2 });
  const [held, faulty, heard] = [stream(), stream(), vi.fn()];
  services.onReset(heard);
  hold(held);
  const sleeping = services.waitForEvent(context, record(held)).done;
  launch("store", faulty, upload([0]) + 4n, 7);
  const place =
    /ILLEGAL_ADDRESS: store: block \(0, 0, 0\), thread \(0, 0, 0\), at .*test.cu:3: .*out of bounds/;
  await expect(driver.promises.streamSynchronize(faulty)).rejects.toThrow(place);
  await sleeping;
  expect(() => driver.memAlloc(4)).toThrow(expect.objectContaining({ status: 700, call: "cuMemAlloc" }));
  driver.ctxSetCurrent(driver.devicePrimaryCtxRetain(1));
  expect(outcomeOf(() => driver.memAlloc(4))).toBe("SUCCESS");

  reset();
  expect(heard).toHaveBeenCalledOnce();
  expect(outcomeOf(() => driver.ctxSetCurrent(context))).toBe("INVALID_CONTEXT");
  const fresh = toolsFor(driver);
  expect(fresh.read(fresh.upload([7]))).toEqual([7]);
});

test("work on another device that waited for a faulted kernel does not go on", () => {
  const { driver, launch, record } = start({ devices: 2 });
  launch("store", null, 0n, 7);
  const event = record(null);
  driver.ctxSetCurrent(driver.devicePrimaryCtxRetain(1));
  driver.streamWaitEvent(null, event, 0);
  expect(outcomeOf(driver.ctxSynchronize)).toBe("ILLEGAL_ADDRESS");
});

test("a reset abandons a kernel that never ends, and its options last until the next", async () => {
  const { driver, hold } = start({ devices: 2 });
  hold(null);
  const waiting = driver.promises.ctxSynchronize();
  reset({ devices: [{ memory: 100 }] });
  await expect(waiting).rejects.toThrow("the emulator was reset");
  expect([driver.deviceGetCount(), driver.deviceTotalMem(0)]).toEqual([1, 100]);
  expect(() => reset({ seed: -1 })).toThrow(RangeError);
  expect(driver.deviceGetCount()).toBe(1);
  reset();
  expect(driver.deviceGetCount()).toBe(2);
});

test.each([
  [{ seeds: 1 }, '"seeds" is unknown'],
  [{ devices: 1e9 }, "devices needs an integer from 0 to 64, got 1000000000"],
  [{ devices: [{ memory: "1GB" }] }, "devices[0].memory needs an integer"],
  [
    { devices: [{ computeCapability: 8.6 }] },
    "devices[0].computeCapability needs an object with major, minor",
  ],
  [{ driverVersion: 12.4 }, "driverVersion needs an integer from 12000"],
])("the options %j are refused", (options, message) => {
  expect(() => emulate(BINDINGS[13], options)).toThrow(message);
});

test("the bindings decide the major, and only a driver's are taken", () => {
  expect(emulate(BINDINGS[12]).driverGetVersion()).toBe(BINDINGS[12].HEADER_VERSION);
  expect(emulate(BINDINGS[13]).driverGetVersion()).toBe(BINDINGS[13].HEADER_VERSION);
  for (const wrong of [undefined, {}, { HEADER_VERSION: 13000 }]) {
    expect(() => emulate(wrong)).toThrow("emulate needs the module");
  }
});

test("reset reaches the drivers of another copy of the module", async () => {
  vi.resetModules();
  const copy = await import("../../src/index.ts");
  expect(copy.reset).not.toBe(reset);
  const { driver } = start();
  copy.reset({ devices: 3 });
  expect([driver.deviceGetCount(), start().driver.deviceGetCount()]).toEqual([3, 3]);
});
