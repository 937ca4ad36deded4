import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { expect, onTestFinished, test } from "vitest";
import { Device } from "../src/index.ts";
import { commonKernels } from "./support/device.ts";

const gpu = Device.get();
const { add } = await commonKernels();

function listen(note = (message) => message, channel = "cuda-node:submit") {
  const heard = [];
  const listener = (message) => heard.push(note(message));
  subscribe(channel, listener);
  onTestFinished(() => void unsubscribe(channel, listener));
  return heard;
}

test("each kind of work is published once, with its name, size and stream", () => {
  using x = gpu.zeros("u32", 4);
  using y = gpu.zeros("u32", 4);
  using stream = gpu.createStream();
  const heard = listen();
  add.launch({ threads: 4 }, x, 1, 4);
  add.launch({ threads: 4 }, x, 1, 4);
  y.copyFrom(x, { stream });
  using graph = gpu.capture(() => x.subarray(1).fill(2));
  graph.launch();
  stream.enqueue({ name: "gemm" }, () => {});
  stream.record().close();
  gpu.allocUnsafe("u8", 4 << 20).close();
  const usual = { device: gpu, stream: gpu.stream.handle, captured: false, startedAt: expect.any(Number) };
  expect(heard).toEqual([
    { ...usual, kind: "kernel", name: "add" },
    { ...usual, kind: "kernel", name: "add" },
    { ...usual, kind: "copy", name: "copy", byteLength: 16, stream: stream.handle },
    { ...usual, kind: "fill", name: "fill", byteLength: 12, captured: true },
    { ...usual, kind: "graph", name: "graph" },
    { ...usual, kind: "enqueue", name: "gemm", stream: stream.handle },
  ]);
});

test.each([64, 1 << 20])("the copies of an ordinary array of %i bytes add up to its size", async (size) => {
  using x = gpu.zeros("u8", size);
  await x.ready();
  const heard = listen();
  x.write(new Uint8Array(size));
  await x.read();
  expect(heard.reduce((sum, { byteLength }) => sum + byteLength, 0)).toBe(2 * size);
});

test("a subscriber finds the caller on its stack", () => {
  using x = gpu.zeros("u32", 4);
  const heard = listen(() => new Error().stack);
  const stepTheModel = () => add.launch({ threads: 4 }, x, 1, 4);
  stepTheModel();
  expect(heard).toEqual([expect.stringContaining("stepTheModel")]);
});

test("a submission starts before the function of an enqueue runs", () => {
  const heard = listen();
  const before = performance.now();
  const inside = gpu.stream.enqueue({ name: "gemm" }, () => performance.now());
  expect(heard[0].startedAt).toBeGreaterThanOrEqual(before);
  expect(heard[0].startedAt).toBeLessThanOrEqual(inside);
});

test("a wait is published within its call, whether it blocks or not", async () => {
  using x = gpu.zeros("u32", 4);
  const heard = listen(({ device }) => [device, new Error().stack], "cuda-node:wait");
  const readLater = () => x.read();
  const readNow = () => x.readSync();
  await readLater();
  readNow();
  expect(heard[0]).toEqual([gpu, expect.stringContaining("readLater")]);
  expect(heard.at(-1)).toEqual([gpu, expect.stringContaining("readNow")]);
});
