import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Device } from "../../src/index.ts";
import { commonKernels, holdStream, staysPending } from "../support/device.ts";

const gpu = Device.get();
const { add, mix } = await commonKernels();
const ONE = { threads: 1 };
const cell = (value = 0) => gpu.from(Uint32Array.of(value));
const first = async (buffer) => (await buffer.read())[0];

function run(definition) {
  using graph = definition.instantiate();
  graph.launch();
}

/** The driver's own edges, as pairs of places in `nodes`. */
function driverEdges(definition) {
  const { from, to } = gpu.context.run(() => gpu.context.port.bindings.graphGetEdges(definition.handle));
  const handles = definition.nodes.map(({ handle }) => handle);
  return from.map((start, i) => `${handles.indexOf(start)}>${handles.indexOf(to[i])}`).sort();
}

test("a node gives back what it was given, and its neighbours", () => {
  const [x, y, event, callback] = [cell(), cell(), gpu.createEvent(), () => {}];
  using inner = gpu.createGraphDefinition();
  inner.fill(y, 2);
  using definition = gpu.createGraphDefinition();
  const fill = definition.fill(x, 1);
  const launch = definition.launch(add, { threads: 100, block: 32, sharedMemory: 8 }, x, 5, 1);
  const copy = definition.copy(y, x);
  definition.child(inner);
  definition.record(event);
  definition.host(callback);
  definition.launch(add, { threads: 0 }, x, 5, 1);
  expect(definition.nodes.map(({ parameters }) => parameters)).toEqual([
    { kind: "fill", buffer: x, value: 1 },
    { kind: "kernel", kernel: add, grid: [4, 1, 1], block: [32, 1, 1], sharedMemory: 8, args: [x, 5, 1] },
    { kind: "copy", to: y, from: x },
    { kind: "child", nodes: [{ kind: "fill", buffer: y, value: 2 }] },
    { kind: "record", event },
    { kind: "host", callback },
    { kind: "empty" },
  ]);
  expect(copy.parameters.to).toBe(y);
  expect(launch.after[0]).toBe(fill);
  expect(launch.before[0]).toBe(copy);
});

test("removing a node keeps the order of those around it, and leaves earlier graphs as they were", async () => {
  const [x, other] = [cell(), cell()];
  using definition = gpu.createGraphDefinition();
  const fill = definition.fill(x, 1);
  const middle = definition.launch(add, ONE, x, 10, 1);
  const last = definition.launch(add, ONE, x, 100, 1);
  const named = definition.fill(other, 1, { after: [middle] });
  using before = definition.instantiate();
  definition.remove(middle);
  expect([middle.removed, last.after[0] === fill, named.after[0] === fill]).toEqual([true, true, true]);
  expect(driverEdges(definition)).toEqual(["0>1", "0>2"]);
  run(definition);
  expect(await first(x)).toBe(101);
  before.setKernel(last, add, ONE, x, 200, 1);
  before.launch();
  expect(await first(x)).toBe(211);
  expect(() => before.setEnabled(middle, false)).toThrow("has been removed");
  expect(() => definition.remove(middle)).toThrow("has been removed");
  expect(() => definition.join({ after: [middle] })).toThrow("a node of the same definition");
  expect(() => middle.handle).toThrow("has been removed");
});

test("a definition lets go of what no node uses any more", async () => {
  const release = vi.fn();
  const owner = cell();
  const x = gpu.wrap(owner.address, "u32", 1, { release });
  using definition = gpu.createGraphDefinition();
  const nodes = [definition.fill(x, 1), definition.fill(x, 2)];
  x.close();
  definition.remove(nodes[0]);
  expect(await staysPending(vi.waitUntil(() => release.mock.calls.length > 0))).toBe(true);
  definition.setFill(nodes[1], cell(), 3);
  await vi.waitFor(() => expect(release).toHaveBeenCalledOnce());
  owner.close();
});

test("setAfter adds and drops edges, but none that memory needs, and no loop", () => {
  const [x, y, z] = [cell(), cell(), cell()];
  using definition = gpu.createGraphDefinition();
  const a = definition.fill(x, 1);
  const b = definition.fill(y, 1, { after: [a] });
  const c = definition.copy(z, y);
  definition.setAfter(b, []);
  definition.setAfter(c, []);
  expect(driverEdges(definition)).toEqual(["1>2"]);
  definition.setAfter(a, [c]);
  expect(definition.nodes.map((node) => [a, b, c].indexOf(node))).toEqual([1, 2, 0]);
  expect(driverEdges(definition)).toEqual(["0>1", "1>2"]);
  expect(() => definition.setAfter(b, [a])).toThrow("a loop");
  expect(() => definition.setAfter(b, [b])).toThrow("a loop");
  expect(() => definition.moveBefore(a, b)).toThrow("in its `after`");
  expect(driverEdges(definition)).toEqual(["0>1", "1>2"]);
});

test("after any edits, a graph gives what its nodes would one at a time", async () => {
  const index = fc.nat(40);
  const step = fc.tuple(
    fc.constantFrom("add", "add", "remove", "set", "move", "after", "look"),
    index,
    index,
    index,
  );
  const property = fc.asyncProperty(fc.array(step, { maxLength: 30, size: "max" }), async (steps) => {
    const values = [1, 2, 3, 4];
    const cells = values.map(cell);
    using definition = gpu.createGraphDefinition();
    for (const [edit, i, j, k] of steps) {
      const { nodes } = definition;
      const [node, other] = [nodes[i % nodes.length], nodes[j % nodes.length]];
      const args = [mix, ONE, cells[j % 4], cells[k % 4], 1];
      try {
        if (edit === "add" || node === undefined) definition.launch(...args);
        else if (edit === "remove") definition.remove(node);
        else if (edit === "set") definition.setKernel(node, ...args);
        else if (edit === "move") definition.moveBefore(node, other);
        else if (edit === "after") definition.setAfter(node, [other]);
        else void node.after;
      } catch (error) {
        expect(error.message).toMatch(/a loop|in its `after`/);
      }
    }
    const { nodes } = definition;
    const edges = nodes.flatMap((node, to) => node.after.map((from) => `${nodes.indexOf(from)}>${to}`));
    expect(driverEdges(definition)).toEqual(edges.sort());
    const ancestors = new Map();
    for (const [place, node] of nodes.entries()) {
      ancestors.set(node, new Set(node.after.flatMap((each) => [each, ...ancestors.get(each)])));
      const [to, from] = node.parameters.args;
      for (const earlier of nodes.slice(0, place)) {
        const [written, read] = earlier.parameters.args;
        if (written === to || written === from || read === to)
          expect(ancestors.get(node).has(earlier)).toBe(true);
      }
      values[cells.indexOf(to)] = (values[cells.indexOf(to)] * 3 + values[cells.indexOf(from)]) >>> 0;
    }
    run(definition);
    expect(await Promise.all(cells.map(first))).toEqual(values);
  });
  await fc.assert(property, { seed: 20, numRuns: 60 });
});

test("a graph takes its definition's changes through update", async () => {
  const [x, y] = [cell(), cell()];
  using definition = gpu.createGraphDefinition();
  const fill = definition.fill(x, 1);
  const copy = definition.copy(y, x);
  using graph = definition.instantiate();
  const [z, w] = [cell(), cell()];
  definition.setFill(fill, z, 7);
  definition.setCopy(copy, w, z);
  graph.launch();
  graph.update(definition);
  graph.launch();
  expect(await Promise.all([y, w].map(first))).toEqual([1, 7]);
  graph.setFill(fill, z, 8);
  graph.launch();
  expect(await first(w)).toBe(8);
});

test("a definition with allocations can change its nodes' memory, and refuses to lose any", async () => {
  const [x, y] = [cell(5), cell()];
  using definition = gpu.createGraphDefinition();
  const { buffer } = definition.alloc("u32", 1);
  const fill = definition.fill(x, 6);
  definition.copy(buffer, x);
  const out = definition.copy(cell(), buffer);
  definition.setCopy(out, y, buffer);
  definition.setFill(fill, y, 9);
  expect(() => definition.remove(fill)).toThrow("with allocations");
  run(definition);
  expect(await Promise.all([x, y].map(first))).toEqual([5, 5]);
});

test.each(["graph", "definition"])("a %s takes another child, host function and events", async (which) => {
  const [x, y] = [cell(), cell()];
  const [oldCall, newCall] = [vi.fn(), vi.fn()];
  const [oldEnd, newEnd] = [gpu.createEvent(), gpu.createEvent()];
  using definition = gpu.createGraphDefinition();
  const wait = definition.wait(gpu.createEvent());
  const child = definition.capture(() => add.launch(ONE, x, 1, 1));
  const host = definition.host(oldCall);
  const record = definition.record(oldEnd);
  using held = gpu.createStream();
  const start = gpu.createEvent();
  const target = which === "graph" ? definition.instantiate() : definition;
  target.setChild(child, () => add.launch(ONE, y, 2, 1));
  target.setHost(host, newCall);
  target.setEvent(wait, start);
  target.setEvent(record, newEnd);
  using graph = which === "graph" ? target : definition.instantiate();
  graph.upload();
  await gpu.synchronize();
  const release = await holdStream(held);
  held.record(start);
  graph.launch();
  const ended = newEnd.synchronize();
  expect([await staysPending(ended), oldEnd.done]).toEqual([true, true]);
  release();
  await ended;
  expect(await Promise.all([x, y].map(first))).toEqual([0, 2]);
  expect([oldCall, newCall].map(({ mock }) => mock.calls.length)).toEqual([0, 1]);
});

test("a graph refuses a child of another shape, and stays as it was", async () => {
  const x = cell();
  using definition = gpu.createGraphDefinition();
  const child = definition.capture(() => add.launch(ONE, x, 1, 1));
  using graph = definition.instantiate();
  const twice = () => [1, 2].map((amount) => add.launch(ONE, x, amount, 1));
  expect(() => graph.setChild(child, twice)).toThrow("setChild needs the same kinds of node");
  expect(() => definition.setChild(child, definition)).toThrow("its own child");
  expect(() => graph.setHost(child, () => {})).toThrow("a node of kind host");
  graph.launch();
  definition.setChild(child, twice);
  run(definition);
  expect(await first(x)).toBe(4);
});
