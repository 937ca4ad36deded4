// The calls whose unions, lists and derived counts are the hardest to encode.
import { closeSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { covers, driver, driver12, major, outcomeOf } from "../../src/bindings.ts";
import * as gpu from "../../src/gpu.ts";

const { DEVICE, download, ints, kernel, newStream, sequence, upload } = gpu;
const location = { type: driver.CUmemLocationType.DEVICE, id: DEVICE };
const INTS = { Format: driver.CUarray_format.SIGNED_INT32, NumChannels: 1 };
const ONE_THREAD = { gridDimX: 1, gridDimY: 1, gridDimZ: 1, blockDimX: 1, blockDimY: 1, blockDimZ: 1 };

gpu.describeOnGpu("the driver's intricate structs", () => {
  covers("CUDA_MEM", "3D batches copy into an array and out again", () => {
    const { POINTER, ARRAY } = driver.CUmemcpy3DOperandType;
    const [array, out, stream] = [
      driver.arrayCreate({ Width: 4, Height: 2, ...INTS }),
      upload([0, 0]),
      newStream(),
    ];
    const at = (ptr: bigint) => ({ type: POINTER, op: { ptr: { ptr } } });
    const within = (x: number) => ({ type: ARRAY, op: { array: { array, offset: { x } } } });
    const copy = (width: number) => ({
      extent: { width, height: 2, depth: 1 },
      srcAccessOrder: driver.CUmemcpySrcAccessOrder.STREAM,
    });
    driver.memcpy3DBatchAsync([{ src: at(upload(sequence(8))), dst: within(0), ...copy(4) }], 0, stream);
    driver.memcpy3DBatchAsync([{ src: within(2), dst: at(out), ...copy(1) }], 0, stream);
    expect(download(out, 2)).toEqual([2, 6]);
    expect(driver.arrayGetDescriptor(array)).toEqual({ Width: 4, Height: 2, ...INTS });
  });

  covers("CUDA_VA", "a tile of a sparse array is mapped and holds data", () => {
    const array = driver.array3DCreate({
      Width: 1024,
      Height: 1024,
      ...INTS,
      Flags: driver.CUDA_ARRAY3D_SPARSE,
    });
    const { width, height } = driver.arrayGetSparseProperties(array).tileExtent;
    expect(width * height * 4).toBe(1 << 16);
    const allocFlags = { usage: driver.CU_MEM_CREATE_USAGE_TILE_POOL };
    const memHandle = driver.memCreate(
      1 << 21,
      { type: driver.CUmemAllocationType.PINNED, location, allocFlags },
      0,
    );
    const mapping = {
      resourceType: driver.CUresourcetype.ARRAY,
      resource: { array },
      subresourceType: driver.CUarraySparseSubresourceType.SPARSE_LEVEL,
      subresource: { sparseLevel: { extentWidth: width, extentHeight: height, extentDepth: 1 } },
      memOperationType: driver.CUmemOperationType.MAP,
      memHandle: { memHandle },
      deviceBitMask: 1 << DEVICE,
    };
    driver.memMapArrayAsync([mapping], null);
    const back = new Int32Array(2);
    driver.memcpyHtoA(array, 0, ints(3, 4), 8);
    driver.memcpyAtoH(back, array, 0, 8);
    expect([...back]).toEqual([3, 4]);
  });

  covers("CUDA_MALLOC_ASYNC", "an exported pool and pointer come back in", () => {
    const handleTypes = driver.CUmemAllocationHandleType.POSIX_FILE_DESCRIPTOR;
    const pool = driver.memPoolCreate({
      allocType: driver.CUmemAllocationType.PINNED,
      location,
      handleTypes,
      maxSize: 1 << 26,
    });
    const address = driver.memAllocFromPoolAsync(8, pool, null);
    driver.memcpyHtoD(address, ints(1, 2), 8);
    const fd = driver.memPoolExportToShareableHandle(pool, handleTypes, 0);
    const imported = driver.memPoolImportFromShareableHandle(fd, handleTypes, 0);
    closeSync(fd);
    driver.memPoolSetAccess(imported, [{ location, flags: driver.CUmemAccess_flags.READWRITE }]);
    expect(download(driver.memPoolImportPointer(imported, driver.memPoolExportPointer(address)), 2)).toEqual([
      1, 2,
    ]);
  });

  covers("CUDA_UNIFIED", "a batch of prefetches sends each range to its own place", ({ skip }) => {
    skip(major === 12, "only CUDA 13 has it");
    const ranges = [driver.memAllocManaged(1 << 21, 1), driver.memAllocManaged(1 << 21, 1)];
    const places = [{ type: driver.CUmemLocationType.HOST }, location];
    driver.memPrefetchBatchAsync(ranges, [1 << 21, 1 << 21], places, [0, 1], 0, newStream());
    driver.ctxSynchronize();
    const { LAST_PREFETCH_LOCATION } = driver.CUmem_range_attribute;
    expect(
      ranges.map((range) => driver.memRangeGetAttribute(LAST_PREFETCH_LOCATION, range, 1 << 21)),
    ).toEqual([-1, DEVICE]);
  });

  covers("CUDA_TENSOR_MEMORY", "an im2col map checks its corners", ({ skip }) => {
    skip(!gpu.attribute("TENSOR_MAP_ACCESS_SUPPORTED"), "needs tensor maps");
    const [type, address] = [driver.CUtensorMapDataType.INT32, driver.memAlloc(4096)];
    const encode = (lower: number[]) =>
      driver.tensorMapEncodeIm2col(
        type,
        address,
        [8, 4, 4, 2],
        [32, 128, 512],
        lower,
        [-1, -1],
        8,
        4,
        [1, 1, 1, 1],
        0,
        0,
        0,
        0,
      );
    expect(encode([0, -1]).opaque).not.toEqual(encode([-1, 0]).opaque);
    expect(outcomeOf(() => encode([0, -200]))).toBe("CUDA_ERROR_INVALID_VALUE");
  });

  test("a list of launches carries its own arguments", () => {
    const values = upload([1]);
    const launch = {
      ...ONE_THREAD,
      function: kernel("add"),
      hStream: newStream(),
      kernelParams: [values, ints(4)],
    };
    driver.launchCooperativeKernelMultiDevice([launch], 0);
    expect(download(values, 1)).toEqual([5]);
  });

  covers("CUDA_GRAPH", "edges keep their data, and nodes their attributes", () => {
    const graph = driver.graphCreate(0);
    const params = { ...ONE_THREAD, func: kernel("add"), kernelParams: [upload([0]), ints(1)] };
    const [first, second] = [
      driver.graphAddKernelNode(graph, [], params),
      driver.graphAddKernelNode(graph, [], params),
    ];
    const edge = { from_port: driver.CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, to_port: 0, type: 1 };
    (major === 12 ? driver12.graphAddDependenciesV2 : driver.graphAddDependencies)(
      graph,
      [first],
      [second],
      [edge],
    );
    const dependenciesOf =
      major === 12 ? driver12.graphNodeGetDependenciesV2 : driver.graphNodeGetDependencies;
    expect(dependenciesOf(second)).toEqual({ dependencies: [first], edgeData: [edge] });
    expect(dependenciesOf(first)).toEqual({ dependencies: [], edgeData: [] });
    const { PRIORITY } = driver.CUlaunchAttributeID;
    driver.graphKernelNodeSetAttribute(first, PRIORITY, { priority: -2 });
    driver.graphKernelNodeCopyAttributes(second, first);
    expect(driver.graphKernelNodeGetAttribute(second, PRIORITY)).toEqual({ priority: -2 });
  });

  covers("CUDA_GRAPH", "a host node's function is read back and replaced", async () => {
    const [graph, old, fn] = [driver.graphCreate(0), vi.fn(), vi.fn()];
    const node = driver.graphAddHostNode(graph, [], { fn: old });
    driver.graphAddHostNode(graph, [node], driver.graphHostNodeGetParams(node));
    const executable = driver.graphInstantiate(graph, 0);
    driver.graphExecHostNodeSetParams(executable, node, { fn });
    driver.graphLaunch(executable, null);
    await vi.waitFor(() => expect([fn.mock.calls.length, old.mock.calls.length]).toEqual([1, 1]), 10_000);
  });

  covers("CUDA_STREAM", "a capture adds to a graph, after the nodes that it is given", () => {
    const [graph, stream, values, add] = [driver.graphCreate(0), newStream(), upload([0]), kernel("add")];
    const fill = driver.graphAddMemsetNode(
      graph,
      [],
      { dst: values, value: 5, elementSize: 4, width: 1, height: 1 },
      driver.ctxGetCurrent(),
    );
    driver.streamBeginCaptureToGraph(stream, graph, [fill], null, driver.CUstreamCaptureMode.RELAXED);
    driver.launchKernel(add, 1, 1, 1, 1, 1, 1, 0, stream, [values, ints(2)]);
    expect(driver.streamEndCapture(stream)).toBe(graph);
    expect(driver.graphGetRootNodes(graph)).toEqual([fill]);
    driver.graphLaunch(driver.graphInstantiate(graph, 0), stream);
    expect(download(values, 1)).toEqual([7]);
  });

  covers("CUDA_MEM", "a notification callback is registered and removed", () => {
    const handle = driver.deviceRegisterAsyncNotification(DEVICE, () => undefined);
    expect(handle).not.toBe(0n);
    driver.deviceUnregisterAsyncNotification(DEVICE, handle);
  });
});
