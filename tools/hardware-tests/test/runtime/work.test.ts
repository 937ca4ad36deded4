import { setTimeout as sleep } from "node:timers/promises";
import { expect, vi } from "vitest";
import { covers, driver, runtime } from "../../src/bindings.ts";
import {
  architecture,
  attribute,
  compiledKernels,
  describeOnGpu,
  download,
  hold,
  ints,
  KERNEL_NAMES,
  kernel,
  newStream,
  runAdd,
  upload,
} from "../../src/gpu.ts";

const newLibrary = () => runtime.libraryLoadData(compiledKernels().cubin, null, null);
const named = (name: string) => runtime.libraryGetKernel(newLibrary(), name);
const row = (x: number) => ({ x, y: 1, z: 1 });

describeOnGpu("the runtime's kernels, streams and graphs", () => {
  covers("CUDART_LIBRARY", "the driver runs a kernel from the runtime's library", () => {
    const library = newLibrary();
    expect(runtime.libraryGetKernelCount(library)).toBe(KERNEL_NAMES.length);
    expect(
      runtime
        .libraryEnumerateKernels(library)
        .map((k) => driver.kernelGetName(k))
        .sort(),
    ).toEqual(KERNEL_NAMES);
    expect(runAdd(driver.kernelGetFunction(runtime.libraryGetKernel(library, "add")))).toEqual([6, 7, 8]);
    expect(download(runtime.libraryGetGlobal(library, "counter").dptr, 1)).toEqual([7]);
    runtime.libraryUnload(library);
  });

  covers("CUDART_EXECUTION", "dim3s passed by value reach the kernel, on the driver's stream", () => {
    const [shape, out, stream] = [named("shape"), runtime.malloc(32), newStream()];
    const [gridDim, blockDim] = [
      { x: 2, y: 3, z: 4 },
      { x: 5, y: 6, z: 7 },
    ];
    runtime.launchKernel(shape, gridDim, blockDim, [out], 256, stream);
    expect(download(out, 8)).toEqual([2, 3, 4, 5, 6, 7, 256, 1]);
    runtime.launchCooperativeKernel(shape, row(3), row(8), [out], 64, stream);
    expect(download(out, 8)).toEqual([3, 1, 1, 8, 1, 1, 64, 1]);
    const size = attribute("CLUSTER_LAUNCH") ? 2 : 1;
    const cluster = { id: runtime.cudaLaunchAttributeID.ClusterDimension, val: { clusterDim: row(size) } };
    runtime.launchKernelExC({ gridDim, blockDim, stream, attrs: size > 1 ? [cluster] : [] }, shape, [out]);
    expect(download(out, 8)).toEqual([2, 3, 4, 5, 6, 7, 0, size]);
  });

  covers("CUDART_EXECUTION", "a kernel describes itself as it does to the driver", () => {
    const add = named("add");
    runtime.funcSetAttribute(add, runtime.cudaFuncAttribute.MaxDynamicSharedMemorySize, 4096);
    expect(runtime.funcGetAttributes(add)).toMatchObject({
      binaryVersion: architecture(),
      maxDynamicSharedSizeBytes: 4096,
      numRegs: driver.funcGetAttribute(driver.CUfunction_attribute.NUM_REGS, kernel("add")),
    });
  });

  covers("CUDART_OCCUPANCY", "results follow from the device's limits", () => {
    const [add, threads] = [named("add"), attribute("MAX_THREADS_PER_MULTIPROCESSOR")];
    expect(runtime.occupancyMaxActiveBlocksPerMultiprocessor(add, 256, 0)).toBe(threads / 256);
    expect(runtime.occupancyMaxActiveBlocksPerMultiprocessorWithFlags(add, 512, 0, 0)).toBe(threads / 512);
    expect(runtime.occupancyAvailableDynamicSMemPerBlock(add, 1, 256)).toBe(48 * 1024);
  });

  covers("CUDART_STREAM", "a stream is the same to both, and calls back", async () => {
    const stream = runtime.streamCreateWithPriority(runtime.cudaStreamNonBlocking, -1);
    expect([driver.streamGetPriority(stream), runtime.streamGetFlags(stream)]).toEqual([-1, 1]);
    expect(runtime.streamGetId(stream)).toBe(driver.streamGetId(stream));
    const heard: unknown[] = [];
    const release = hold(stream);
    runtime.launchHostFunc(stream, () => heard.push("host"));
    runtime.streamAddCallback(stream, (...args) => heard.push(args), 0);
    const finished = runtime.promises.streamSynchronize(stream);
    await sleep(20);
    expect([runtime.streamQuery(stream), heard]).toEqual([false, []]);
    release();
    await finished;
    await vi.waitFor(() => expect(heard).toEqual(["host", [stream, 0]]), 10_000);
    runtime.streamDestroy(stream);
  });

  covers("CUDART_EVENT", "events of both kinds time one wait", async () => {
    const [stream, start, end] = [runtime.streamCreate(), driver.eventCreate(0), runtime.eventCreate()];
    runtime.eventRecord(start, stream);
    runtime.eventSynchronize(start);
    const release = hold(stream);
    driver.eventRecord(end, stream);
    await sleep(30);
    expect(runtime.eventQuery(end)).toBe(false);
    release();
    await runtime.promises.eventSynchronize(end);
    expect(runtime.eventElapsedTime(start, end)).toBeGreaterThan(25);
    expect(runtime.eventElapsedTime(start, end)).toBe(driver.eventElapsedTime(start, end));
    runtime.eventDestroy(end);
  });

  covers("CUDART_GRAPH", "a graph that the runtime built replays through both", async () => {
    const [graph, values, out, fn] = [runtime.graphCreate(0), runtime.malloc(8), upload([0, 0]), vi.fn()];
    const filling = { dst: values, value: 40, elementSize: 4, width: 2, height: 1 };
    const adding = { func: named("add"), gridDim: row(1), blockDim: row(2) };
    const fill = runtime.graphAddMemsetNode(graph, [], filling);
    const add = runtime.graphAddKernelNode(graph, [fill], { ...adding, kernelParams: [values, ints(2)] });
    const copy = runtime.graphAddMemcpyNode1D(graph, [add], out, values, 8, runtime.cudaMemcpyKind.Default);
    const host = runtime.graphAddHostNode(graph, [copy], { fn });
    expect(runtime.graphMemsetNodeGetParams(fill)).toMatchObject(filling);
    expect(runtime.graphGetEdges(graph)).toMatchObject({ from: [fill, add, copy], to: [add, copy, host] });
    expect(driver.graphGetNodes(graph)).toEqual(runtime.graphGetNodes(graph));
    const executable = runtime.graphInstantiate(graph, 0);
    driver.graphLaunch(executable, null);
    expect(download(out, 2)).toEqual([42, 42]);
    runtime.graphExecKernelNodeSetParams(executable, add, { ...adding, kernelParams: [values, ints(3)] });
    runtime.graphLaunch(executable, null);
    expect(download(out, 2)).toEqual([43, 43]);
    await vi.waitFor(() => expect(fn).toHaveBeenCalledTimes(2), 10_000);
    runtime.graphExecDestroy(executable);
    runtime.graphDestroy(graph);
  });

  covers("CUDART_STREAM", "a capture holds an allocation, a kernel, a copy and a free", () => {
    const [stream, add, out] = [newStream(), named("add"), upload([0, 0])];
    runtime.streamBeginCapture(stream, runtime.cudaStreamCaptureMode.Relaxed);
    const values = runtime.mallocAsync(8, stream);
    runtime.memsetAsync(values, 0, 8, stream);
    runtime.launchKernel(add, row(1), row(2), [values, ints(6)], 0, stream);
    runtime.memcpyAsync(out, values, 8, runtime.cudaMemcpyKind.Default, stream);
    runtime.freeAsync(values, stream);
    const { dependencies, graph } = runtime.streamGetCaptureInfo(stream);
    expect(runtime.streamEndCapture(stream)).toBe(graph);
    const [allocation, , launch, copy] = runtime.graphGetNodes(graph);
    expect(dependencies.map((node) => runtime.graphMemFreeNodeGetParams(node))).toEqual([values]);
    expect(runtime.graphMemAllocNodeGetParams(allocation)).toMatchObject({ bytesize: 8, dptr: values });
    // The runtime can describe only a kernel that has a host symbol.
    expect(driver.graphKernelNodeGetParams(launch)).toMatchObject({ gridDimX: 1, blockDimX: 2 });
    expect(runtime.graphMemcpyNodeGetParams(copy)).toMatchObject({
      dstPtr: { ptr: out },
      extent: { width: 8 },
    });
    runtime.graphLaunch(runtime.graphInstantiateWithParams(graph, {}).graphExec, stream);
    expect(download(out, 2)).toEqual([6, 6]);
  });
});
