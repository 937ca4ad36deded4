import { expect, test } from "vitest";
import { outcomeOf, SEEDS, start } from "./support.ts";

function capture({ driver, stream }, work: (origin) => void) {
  const origin = stream();
  driver.streamBeginCapture(origin, driver.CUstreamCaptureMode.GLOBAL);
  work(origin);
  return driver.streamEndCapture(origin);
}

test("a capture runs nothing, and its branches race between the fork and the join", () => {
  const orders = SEEDS.map((seed) => {
    const tools = start({ seed });
    const { driver, launch, follow, stream, upload, read } = tools;
    const [side, log] = [stream(), upload([0, 0, 0, 0, 0])];
    const graph = capture(tools, (origin) => {
      launch("append", origin, log, 1);
      follow(side, origin);
      launch("append", origin, log, 2);
      launch("append", side, log, 3);
      follow(origin, side);
      launch("append", origin, log, 4);
    });
    expect([driver.graphGetEdges(graph).from.length, driver.streamIsCapturing(side), ...read(log)]).toEqual([
      4, 0, 0,
    ]);
    driver.graphLaunch(driver.graphInstantiate(graph, 0), side);
    return read(log, 5).slice(1).join("");
  });
  expect(new Set(orders)).toEqual(new Set(["1234", "1324"]));
});

test("a graph that is built node by node runs each kind, on every launch", async () => {
  const { driver, call, upload, read, stream } = start();
  const [x, sum, event, queue] = [upload([0]), upload([0]), driver.eventCreate(0), stream()];
  const [graph, child] = [driver.graphCreate(0), driver.graphCreate(0)];
  let calls = 0;
  driver.graphAddKernelNode(child, [], call("add", x, 10));
  const copy = {
    srcMemoryType: 2,
    srcDevice: x,
    dstMemoryType: 2,
    dstDevice: sum,
    WidthInBytes: 4,
    Height: 1,
    Depth: 1,
  };
  [
    (after) =>
      driver.graphAddMemsetNode(
        graph,
        after,
        { dst: x, value: 3, elementSize: 4, width: 1, height: 1 },
        null,
      ),
    (after) => driver.graphAddChildGraphNode(graph, after, child),
    (after) => driver.graphAddEmptyNode(graph, after),
    (after) => driver.graphAddMemcpyNode(graph, after, copy, null),
    (after) => driver.graphAddHostNode(graph, after, { fn: () => calls++ }),
    (after) => driver.graphAddEventRecordNode(graph, after, event),
  ].reduce((after, add) => [add(after)], []);
  const executable = driver.graphInstantiate(graph, 0);
  driver.graphDestroy(child);
  driver.graphDestroy(graph);
  driver.graphLaunch(executable, queue);
  driver.graphLaunch(executable, queue);
  driver.graphExecDestroy(executable);
  driver.eventSynchronize(event);
  expect([driver.streamQuery(queue), ...read(sum)]).toEqual([true, 13]);
  await expect.poll(() => calls).toBe(2);
});

test("a node waits for the event's latest record", () => {
  const { driver, hold, stream } = start();
  const [held, queue, graph, event] = [stream(), stream(), driver.graphCreate(0), driver.eventCreate(0)];
  driver.graphAddEventWaitNode(graph, [], event);
  const executable = driver.graphInstantiate(graph, 0);
  const release = hold(held);
  driver.eventRecord(event, held);
  driver.graphLaunch(executable, queue);
  expect(driver.streamQuery(queue)).toBe(false);
  release();
  driver.streamSynchronize(queue);
  expect(driver.eventQuery(event)).toBe(true);
});

test("updates and switches reach later launches, and not those that are queued", () => {
  const tools = start();
  const { driver, call, launch, upload, read, stream } = tools;
  const log = upload([0, 0, 0, 0, 0]);
  const graph = capture(tools, (origin) => launch("append", origin, log, 1));
  const [node] = driver.graphGetNodes(graph);
  const executable = driver.graphInstantiate(graph, 0);
  const changes = [
    () => driver.graphKernelNodeSetParams(node, call("append", log, 9)),
    () => driver.graphExecKernelNodeSetParams(executable, node, call("append", log, 2)),
    () =>
      driver.graphExecUpdate(
        executable,
        capture(tools, (origin) => launch("append", origin, log, 3)),
      ),
    () => driver.graphNodeSetEnabled(executable, node, 0),
  ];
  for (const change of changes) {
    change();
    driver.graphLaunch(executable, stream());
  }
  expect(read(log, 5)).toEqual([3, 1, 2, 3, 0]);
});

test("memory that a graph allocates has one address, and exists only between its nodes", () => {
  const tools = start({ devices: [{ memory: 1000 }] });
  const { driver, launch, upload, read } = tools;
  const to = upload([0]);
  let scratch: bigint;
  const graph = capture(tools, (origin) => {
    scratch = driver.memAllocAsync(600, origin);
    launch("store", origin, scratch, 7);
    driver.memcpyAsync(to, scratch, 4, origin);
    driver.memFreeAsync(scratch, origin);
  });
  const executable = driver.graphInstantiate(graph, 0);
  const { free } = driver.memGetInfo();
  for (let count = 0; count < 3; count++) driver.graphLaunch(executable, null);
  expect([driver.memGetInfo().free, ...read(to)]).toEqual([free, 7]);
  launch("store", null, scratch, 7);
  expect(driver.ctxSynchronize).toThrow(/ILLEGAL_ADDRESS: store: .*a graph has freed it/);
});

test("a graph's memory outlives the graph until it is freed", () => {
  const tools = start();
  const { driver, launch, read } = tools;
  let kept: bigint;
  const graph = capture(tools, (origin) => {
    kept = driver.memAllocAsync(4, origin);
    launch("store", origin, kept, 7);
  });
  const executable = driver.graphInstantiate(graph, driver.CUgraphInstantiate_flags.AUTO_FREE_ON_LAUNCH);
  driver.graphLaunch(executable, null);
  driver.graphLaunch(executable, null);
  driver.graphDestroy(graph);
  driver.graphExecDestroy(executable);
  expect(read(kept)).toEqual([7]);
  driver.memFree(kept);
  expect(outcomeOf(() => driver.memGetAddressRange(kept))).toBe("NOT_FOUND");
});

test.each([
  ["memory has been freed", ({ driver }, address) => driver.memFree(address), "in freed memory"],
  ["module has been unloaded", ({ driver, module }) => driver.moduleUnload(module()), "had been unloaded"],
])("replaying a graph whose %s faults", (_, release, message) => {
  const tools = start();
  const { driver, launch, upload } = tools;
  const to = upload([0]);
  const executable = driver.graphInstantiate(
    capture(tools, (origin) => launch("store", origin, to, 7)),
    0,
  );
  release(tools, to);
  driver.graphLaunch(executable, null);
  expect(driver.ctxSynchronize).toThrow(message);
});

test("a graph with a cycle cannot be instantiated", () => {
  const { driver } = start();
  const graph = driver.graphCreate(0);
  const first = driver.graphAddEmptyNode(graph, []);
  const second = driver.graphAddEmptyNode(graph, [first]);
  driver.graphAddDependencies(graph, [second], [first], null);
  expect(() => driver.graphInstantiate(graph, 0)).toThrow("cycle");
  driver.graphRemoveDependencies(graph, [first], [second], null);
  expect(driver.graphGetRootNodes(graph)).toEqual([second]);
});
