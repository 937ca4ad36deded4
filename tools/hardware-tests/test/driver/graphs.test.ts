import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { CUgraph, CUgraphNodeParams } from "@cuda-node/bindings-13/driver";
import { scratchFolder } from "@cuda-node/testing";
import { expect, vi } from "vitest";
import { covers, driver, driver12, major } from "../../src/bindings.ts";
import { DEVICE, describeOnGpu, download, ints, kernel, newStream, upload } from "../../src/gpu.ts";

const { CUgraphNodeType: Node, CUmemorytype: Memory } = driver;
const SHAPE = { gridDimX: 1, gridDimY: 1, gridDimZ: 1, blockDimX: 2, blockDimY: 1, blockDimZ: 1 };

const adding = (values: bigint, amount: number) => ({
  ...SHAPE,
  func: kernel("add"),
  kernelParams: [values, ints(amount)],
});
const copying = (dstDevice: bigint, srcDevice: bigint) => ({
  srcMemoryType: Memory.DEVICE,
  srcDevice,
  dstMemoryType: Memory.DEVICE,
  dstDevice,
  WidthInBytes: 8,
  Height: 1,
  Depth: 1,
});
const addNode = (graph: CUgraph, params: CUgraphNodeParams) =>
  (major === 12 ? driver12.graphAddNodeV2 : driver.graphAddNode)(graph, [], null, params as never);

describeOnGpu("the driver's graphs", () => {
  covers("CUDA_GRAPH", "an allocation, fill, kernel, copy and free run in order", () => {
    const [graph, context, out] = [driver.graphCreate(0), driver.ctxGetCurrent(), upload([0, 0])];
    const location = { type: driver.CUmemLocationType.DEVICE, id: DEVICE };
    const poolProps = { allocType: driver.CUmemAllocationType.PINNED, location };
    const { graphNode, nodeParams } = driver.graphAddMemAllocNode(graph, [], { poolProps, bytesize: 8 });
    const filling = { dst: nodeParams.dptr, value: 40, elementSize: 4, width: 2, height: 1 };
    const fill = driver.graphAddMemsetNode(graph, [graphNode], filling, context);
    const add = driver.graphAddKernelNode(graph, [fill], adding(nodeParams.dptr, 2));
    const copy = driver.graphAddMemcpyNode(graph, [add], copying(out, nodeParams.dptr), context);
    const free = driver.graphAddMemFreeNode(graph, [copy], nodeParams.dptr);
    driver.graphLaunch(driver.graphInstantiateWithParams(graph, {}).graphExec, null);
    expect(download(out, 2)).toEqual([42, 42]);

    expect(driver.graphMemAllocNodeGetParams(graphNode)).toMatchObject({ poolProps, bytesize: 8 });
    expect(driver.graphMemsetNodeGetParams(fill)).toMatchObject(filling);
    expect(driver.graphKernelNodeGetParams(add)).toMatchObject(SHAPE);
    expect(driver.graphMemcpyNodeGetParams(copy)).toMatchObject({ dstDevice: out, WidthInBytes: 8 });
    expect(driver.graphMemFreeNodeGetParams(free)).toBe(nodeParams.dptr);
    expect(driver.graphGetRootNodes(graph)).toEqual([graphNode]);
    expect(driver.graphGetEdges(graph)).toMatchObject({
      from: [graphNode, fill, add, copy],
      to: [fill, add, copy, free],
    });
    expect(
      driver.deviceGetGraphMemAttribute(DEVICE, driver.CUgraphMem_attribute.USED_MEM_HIGH),
    ).toBeGreaterThan(0n);
  });

  covers("CUDA_GRAPH", "an instantiated graph is updated, switched off and replaced", () => {
    const [graph, values] = [driver.graphCreate(0), upload([0, 0])];
    const node = driver.graphAddKernelNode(graph, [], adding(values, 1));
    const executable = driver.graphInstantiate(graph, 0);
    const replay = () => {
      driver.graphLaunch(executable, null);
      return download(values, 1)[0];
    };
    expect(replay()).toBe(1);
    driver.graphExecKernelNodeSetParams(executable, node, adding(values, 10));
    expect(replay()).toBe(11);
    driver.graphNodeSetEnabled(executable, node, 0);
    expect([driver.graphNodeGetEnabled(executable, node), replay()]).toEqual([0, 11]);
    driver.graphNodeSetEnabled(executable, node, 1);

    const clone = driver.graphClone(graph);
    const twin = driver.graphNodeFindInClone(node, clone);
    driver.graphKernelNodeSetParams(twin, adding(values, 100));
    driver.graphKernelNodeSetParams(twin, { ...driver.graphKernelNodeGetParams(twin), blockDimX: 1 });
    driver.graphExecUpdate(executable, clone);
    expect([replay(), download(values, 2)[1]]).toEqual([111, 11]);

    driver.graphAddEmptyNode(clone, [twin]);
    expect(() => driver.graphExecUpdate(executable, clone)).toThrow(
      expect.objectContaining({
        code: "CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE",
        details: {
          resultInfo: expect.objectContaining({
            result: driver.CUgraphExecUpdateResult.ERROR_TOPOLOGY_CHANGED,
          }),
        },
      }),
    );
    driver.graphExecDestroy(executable);
  });

  covers("CUDA_GRAPH", "a host node fires on every replay, after its graph is destroyed", async () => {
    const [graph, stream, fn] = [driver.graphCreate(0), newStream(), vi.fn()];
    driver.graphAddHostNode(graph, [], { fn });
    const executable = await driver.promises.graphInstantiate(graph, 0);
    driver.graphDestroy(graph);
    for (const count of [1, 2, 3]) {
      globalThis.gc?.();
      driver.graphLaunch(executable, stream);
      await vi.waitFor(() => expect(fn).toHaveBeenCalledTimes(count), 10_000);
    }
  });

  covers("CUDA_GRAPH", "a conditional node runs its body only when its handle is set", () => {
    const ctx = driver.ctxGetCurrent();
    const results = [0, 1].map((value) => {
      const [graph, values] = [driver.graphCreate(0), upload([0, 0])];
      const handle = driver.graphConditionalHandleCreate(
        graph,
        ctx,
        value,
        driver.CU_GRAPH_COND_ASSIGN_DEFAULT,
      );
      const conditional = { handle, type: driver.CUgraphConditionalNodeType.IF, size: 1, ctx };
      const { nodeParams } = addNode(graph, { type: Node.CONDITIONAL, conditional });
      for (const body of nodeParams.conditional?.phGraph_out ?? []) {
        addNode(body, { type: Node.KERNEL, kernel: adding(values, 7) });
      }
      driver.graphLaunch(driver.graphInstantiate(graph, 0), null);
      return download(values, 1)[0];
    });
    expect(results).toEqual([0, 7]);
  });

  covers("CUDA_GRAPH", "child, event and memory-operation nodes run, and print as DOT", () => {
    const [graph, child, values] = [driver.graphCreate(0), driver.graphCreate(0), upload([0, 0])];
    const event = driver.eventCreate(0);
    driver.graphAddKernelNode(child, [], adding(values, 1));
    const writeValue = { operation: driver.CUstreamBatchMemOpType.WRITE_VALUE_32, address: values, value: 4 };
    const write = driver.graphAddBatchMemOpNode(graph, [], {
      ctx: driver.ctxGetCurrent(),
      paramArray: [{ writeValue }],
    });
    const nested = driver.graphAddChildGraphNode(graph, [write], child);
    const record = driver.graphAddEventRecordNode(graph, [nested], event);
    driver.graphLaunch(driver.graphInstantiate(graph, 0), null);
    expect(download(values, 2)).toEqual([5, 1]);
    expect(driver.graphBatchMemOpNodeGetParams(write).paramArray).toMatchObject([{ writeValue }]);
    expect(driver.graphEventRecordNodeGetEvent(record)).toBe(event);
    expect(
      driver
        .graphGetNodes(driver.graphChildGraphNodeGetGraph(nested))
        .map((node) => driver.graphNodeGetType(node)),
    ).toEqual([Node.KERNEL]);
    const path = join(scratchFolder(), "graph.dot");
    driver.graphDebugDotPrint(graph, path, 0);
    expect(readFileSync(path, "utf8")).toMatch(/^digraph.*add/s);
  });

  covers("CUDA_GRAPH", "a user object is destroyed with the graph that holds it", async () => {
    const [graph, destroy] = [driver.graphCreate(0), vi.fn()];
    const object = driver.userObjectCreate(destroy, 1, 1);
    driver.graphRetainUserObject(graph, object, 1, 0);
    driver.userObjectRelease(object, 1);
    driver.graphDestroy(graph);
    await vi.waitFor(() => expect(destroy).toHaveBeenCalledOnce(), 10_000);
  });
});
