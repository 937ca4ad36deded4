import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { covers, driver, driver12, major } from "../../src/bindings.ts";
import {
  compiledKernels,
  DEVICE,
  describeOnGpu,
  download,
  hold,
  hostInts,
  ints,
  kernel,
  newStream,
  pinned,
  runAdd,
  upload,
} from "../../src/gpu.ts";
import { inNewProcess } from "../../src/witnesses.ts";

describeOnGpu("the driver's streams and events", () => {
  covers("CUDA_STREAM", "a stream describes itself", () => {
    const { greatestPriority } = driver.ctxGetStreamPriorityRange();
    const [stream, other] = [driver.streamCreateWithPriority(1, greatestPriority), newStream()];
    expect(greatestPriority).toBeLessThan(0);
    expect([driver.streamGetPriority(stream), driver.streamGetFlags(stream)]).toEqual([greatestPriority, 1]);
    expect([driver.streamGetDevice(stream), driver.streamGetCtx(stream)]).toEqual([
      DEVICE,
      driver.ctxGetCurrent(),
    ]);
    expect(driver.streamGetId(stream)).not.toBe(driver.streamGetId(other));
    const { SYNCHRONIZATION_POLICY } = driver.CUlaunchAttributeID;
    const syncPolicy = driver.CUsynchronizationPolicy.YIELD;
    driver.streamSetAttribute(stream, SYNCHRONIZATION_POLICY, { syncPolicy });
    driver.streamCopyAttributes(other, stream);
    expect(driver.streamGetAttribute(other, SYNCHRONIZATION_POLICY)).toMatchObject({ syncPolicy });
    driver.streamDestroy(stream);
  });

  covers("CUDA_STREAM", "captured work runs only when its graph does", () => {
    const [stream, add, values] = [newStream(), kernel("add"), upload([1])];
    driver.streamBeginCapture(stream, driver.CUstreamCaptureMode.THREAD_LOCAL);
    driver.launchKernel(add, 1, 1, 1, 1, 1, 1, 0, stream, [values, ints(2)]);
    expect(driver.streamIsCapturing(stream)).toBe(driver.CUstreamCaptureStatus.ACTIVE);
    const info = (major === 12 ? driver12.streamGetCaptureInfoV3 : driver.streamGetCaptureInfo)(stream);
    const graph = driver.streamEndCapture(stream);
    expect(info).toMatchObject({ graph, dependencies: driver.graphGetNodes(graph) });
    expect(download(values, 1)).toEqual([1]);
    driver.graphLaunch(driver.graphInstantiate(graph, 0), stream);
    expect(download(values, 1)).toEqual([3]);
  });

  covers("CUDA_EVENT", "unfinished work is false, and an event times the wait", async () => {
    const [stream, follower] = [newStream(), newStream()];
    const [start, end] = [driver.eventCreate(0), driver.eventCreate(0)];
    driver.eventRecord(start, stream);
    driver.eventSynchronize(start);
    const release = hold(stream);
    driver.eventRecordWithFlags(end, stream, 0);
    driver.streamWaitEvent(follower, end, 0);
    await sleep(30);
    expect([driver.eventQuery(end), driver.streamQuery(stream)]).toEqual([false, false]);
    release();
    driver.eventSynchronize(end);
    expect([driver.eventQuery(end), driver.streamQuery(stream)]).toEqual([true, true]);
    expect(driver.eventElapsedTime(start, end)).toBeGreaterThan(25);
    driver.eventDestroy(end);
  });

  covers("CUDA_MEMOP", "a stream writes and waits for values", () => {
    const [stream, values] = [newStream(), upload([0, 0, 0, 0])];
    const { WRITE_VALUE_32, WAIT_VALUE_32 } = driver.CUstreamBatchMemOpType;
    driver.streamWriteValue64(stream, values, (2n << 32n) | 1n, 0);
    driver.streamWaitValue64(stream, values, 2n << 32n, 0);
    driver.streamWriteValue32(stream, values + 8n, 3, 0);
    const operations = [
      { waitValue: { operation: WAIT_VALUE_32, address: values + 8n, value: 3 } },
      { writeValue: { operation: WRITE_VALUE_32, address: values + 12n, value: 4 } },
    ];
    driver.streamBatchMemOp(stream, operations, 0);
    expect(download(values, 4)).toEqual([1, 2, 3, 4]);
  });

  test("callbacks arrive in order, after the work before them, even across a blocking wait", async () => {
    const stream = newStream();
    const heard: unknown[] = [];
    const release = hold(stream);
    driver.launchHostFunc(stream, () => heard.push("host"));
    driver.streamAddCallback(stream, (...args) => heard.push(args), 0);
    globalThis.gc?.();
    await sleep(20);
    expect(heard).toEqual([]);
    release();
    driver.streamSynchronize(stream);
    await vi.waitFor(() => expect(heard).toEqual(["host", [stream, 0]]), 10_000);
  });

  test("timers run while promises wait, and one wait does not delay another", async () => {
    const stream = newStream();
    const release = hold(stream);
    const settled = vi.fn();
    const waits = Array.from({ length: 6 }, () => driver.promises.streamSynchronize(stream).then(settled));
    await sleep(20);
    await driver.promises.streamSynchronize(newStream());
    expect(settled).not.toHaveBeenCalled();
    release();
    await Promise.all(waits);
  });

  test("promise forms work in the caller's context, and reject with the driver's error", async () => {
    const { promises } = driver;
    const module = await promises.moduleLoadData(compiledKernels().ptx);
    expect(runAdd(kernel("add", module))).toEqual([6, 7, 8]);
    const [address, target] = [await promises.memAlloc(8), await promises.memAllocHost(8)];
    expect(driver.pointerGetAttribute(driver.CUpointer_attribute.CONTEXT, address)).toBe(
      driver.ctxGetCurrent(),
    );
    await promises.memcpyHtoD(address, pinned([3, 4]), 8);
    await promises.memcpyDtoH(target, address, 8);
    await promises.ctxSynchronize();
    expect(hostInts(target, 2)).toEqual([3, 4]);
    await promises.memFree(address);
    await expect(promises.memAlloc(2 ** 50)).rejects.toMatchObject({ code: "CUDA_ERROR_OUT_OF_MEMORY" });
  });

  test.each([
    ["", [true, false]],
    ["1", [false, true]],
  ])("with CUDA_NODE_PER_THREAD_DEFAULT_STREAM=%j, null is the right stream", async (setting, expected) => {
    const script = `
      runtime.setDevice(0);
      const named = [driver.CU_STREAM_LEGACY, driver.CU_STREAM_PER_THREAD];
      const isNull = (api) => named.map((stream) => api.streamGetId(stream) === api.streamGetId(null));
      console.log(JSON.stringify([isNull(driver), isNull(runtime)]))`;
    expect(await inNewProcess(script, { CUDA_NODE_PER_THREAD_DEFAULT_STREAM: setting })).toEqual([
      expected,
      expected,
    ]);
  });

  test("a promise waits for the caller's per-thread stream, not its background thread's", async () => {
    const script = `
      runtime.setDevice(0);
      const results = [];
      for (const api of [driver, runtime]) {
        const [flag, other] = [driver.memAlloc(4), driver.streamCreate(1)];
        driver.memsetD32(flag, 0, 1); driver.ctxSynchronize();
        driver.streamWaitValue32(null, flag, 1, 1);
        setTimeout(() => driver.streamWriteValue32(other, flag, 1, 0), 100);
        await api.promises.streamSynchronize(null);
        results.push(driver.streamQuery(null));
        await new Promise((resolve) => setTimeout(resolve, 150));
      }
      console.log(JSON.stringify(results))`;
    expect(await inNewProcess(script, { CUDA_NODE_PER_THREAD_DEFAULT_STREAM: "1" })).toEqual([true, true]);
  });
});
