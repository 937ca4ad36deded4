import { describeWith, gpu as realGpu } from "@cuda-node/testing";
import { expect, test, vi } from "vitest";
import { Device, UnsupportedError } from "../../src/index.ts";
import { commonKernels, spyOnDriver } from "../support/device.ts";

const gpu = Device.get();
const { add } = await commonKernels();
const ONE = { threads: 1 };

test("kept memory is there after a launch, starts afresh at the next, and is freed with its last holder", async () => {
  await gpu.synchronize();
  const definition = gpu.createGraphDefinition();
  const { buffer } = definition.alloc("u32", 1 << 20, { keep: true });
  const step = definition.launch(add, ONE, buffer, 3, 1);
  const graph = definition.instantiate();
  expect(() => buffer.fill(0)).toThrow("has not been launched yet");
  expect(() => definition.free(buffer)).toThrow("free needs");
  graph.launch();
  add.launch(ONE, buffer, 10, 1);
  const reading = buffer.read();
  graph.setKernel(step, add, ONE, buffer, 4, 1);
  graph.launch();
  expect((await reading)[0]).toBe(13);
  graph.close();
  definition.close();
  await gpu.synchronize();
  gpu.graphMemory.trim();
  expect((await buffer.read()).subarray(0, 2)).toEqual(Uint32Array.of(4, 0));
  expect(gpu.graphMemory.statistics().reserved).toBeGreaterThanOrEqual(buffer.byteLength);
  buffer.close();
  await vi.waitFor(async () => {
    await gpu.synchronize();
    gpu.graphMemory.trim();
    expect(gpu.graphMemory.statistics()).toMatchObject({ used: 0, reserved: 0 });
  });
  expect(gpu.graphMemory.statistics().usedPeak).toBeGreaterThanOrEqual(4 << 20);
});

test("kept memory can be given only to the nodes that come after its allocation", async () => {
  using other = gpu.zeros("u32", 1);
  using definition = gpu.createGraphDefinition();
  const early = definition.fill(other, 1);
  const allocation = definition.alloc("u32", 1, { keep: true, after: [early] });
  const late = definition.fill(other, 2, { after: [allocation] });
  using buffer = allocation.buffer;
  using graph = definition.instantiate();
  graph.launch();
  for (const each of [graph, definition])
    expect(() => each.setFill(early, buffer, 5)).toThrow("node 0 comes before node 1, which allocates");
  graph.setFill(late, buffer, 6);
  graph.launch();
  expect(await buffer.read()).toEqual(Uint32Array.of(6));
});

test("a second graph of a definition takes over its kept memory", async () => {
  using definition = gpu.createGraphDefinition();
  using buffer = definition.alloc("u32", 1, { keep: true }).buffer;
  for (const total of [1, 2]) {
    definition.launch(add, ONE, buffer, 1, 1);
    using graph = definition.instantiate();
    graph.launch();
    expect(await buffer.read()).toEqual(Uint32Array.of(total));
  }
});

test.each(["pinned", "managed"])(
  "a graph has %s memory of its own, or says that the driver has none",
  async (kind) => {
    const { major, driverVersion } = gpu.context.port;
    using result = gpu.zeros("u32", 1);
    using definition = gpu.createGraphDefinition();
    let buffer = null;
    try {
      buffer = definition.alloc("u32", 1, { kind }).buffer;
    } catch (error) {
      expect(error).toBeInstanceOf(UnsupportedError);
      expect(kind === "managed" && major >= 13 && driverVersion >= 13000).toBe(false);
      expect(definition.nodes).toEqual([]);
      return;
    }
    definition.launch(add, ONE, buffer, 3, 1);
    definition.copy(result, buffer);
    using graph = definition.instantiate();
    graph.launch();
    graph.launch();
    expect(await result.read()).toEqual(Uint32Array.of(3));
  },
);

test("nodePriorities overrides what the kernels imply", () => {
  using x = gpu.zeros("u32", 1);
  const instantiate = spyOnDriver("graphInstantiateWithFlags");
  for (const [priority, nodePriorities] of [
    [undefined, true],
    [-1, false],
    [-1, undefined],
  ])
    gpu.capture(() => add.launch({ ...ONE, priority }, x, 1, 1), { nodePriorities }).close();
  expect(instantiate.mock.calls.map(([, flags]) => flags)).toEqual([8, 0, 8]);
  instantiate.mockRestore();
  expect(() => gpu.capture(() => {}, { priorities: true })).toThrow("unknown option");
});

describeWith(realGpu, "a graph that a kernel launches", () => {
  const SOURCE = `
    extern "C" __device__ cudaError_t cudaGraphLaunch(cudaGraphExec_t, cudaStream_t);
    __global__ void start(cudaGraphExec_t graph, const unsigned* go) {
      if (*go) cudaGraphLaunch(graph, (cudaStream_t)(1ull << 56));
    }`;

  test("is ordered and kept alive by the graph of that kernel", async () => {
    using module = await gpu.compile(SOURCE);
    const { start } = module.kernels;
    using x = gpu.zeros("u32", 1);
    using go = gpu.zeros("u32", 1);
    using stream = gpu.createStream();
    const inner = gpu.capture(() => add.launch(ONE, x, 5, 1), { deviceLaunch: true });
    using plain = gpu.capture(() => add.launch(ONE, x, 5, 1));
    expect(() => start.launch(ONE, inner, go)).toThrow("itself in a graph");
    expect(() => gpu.capture(() => start.launch(ONE, plain, go))).toThrow("without { deviceLaunch: true }");
    expect(() => inner.update(() => add.launch(ONE, x, 6, 1))).toThrow("Make a new one");
    using outer = gpu.capture(() => start.launch(ONE, inner, go));
    inner.close();
    outer.launch({ stream });
    go.fill(1);
    for (let i = 0; i < 3; i++) outer.launch({ stream });
    expect(await x.read()).toEqual(Uint32Array.of(15));
  });

  test("has no host nodes", () => {
    const work = () => gpu.stream.host(() => {});
    expect(() => gpu.capture(work, { deviceLaunch: true })).toThrow("only kernels, copies");
  });
});
