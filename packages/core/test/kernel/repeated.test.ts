// From its second launch on, a kernel packs and orders its usual arguments in one pass.
import { expect, test, vi } from "vitest";
import { Device } from "../../src/index.ts";
import { holdStream, staysPending } from "../support/device.ts";

const gpu = Device.get();
const ONE = { threads: 1 };
const { add } = (
  await gpu.compile(`__global__ void add(float2* to, const float* from, int by) { to->x += *from + by; }`)
).kernels;

function warmedUp() {
  const [to, from] = [gpu.zeros("f32", 4), gpu.from(Float32Array.of(1))];
  for (let i = 0; i < 3; i++) add.launch(ONE, to, from, 0);
  return { to, from };
}

function closed(buffer) {
  buffer.close();
  return buffer;
}

test.each([
  ["a closed view", ({ to, from }) => [closed(to.subarray()), from, 1], "a closed buffer"],
  ["a closed buffer", ({ to, from }) => [to, closed(from), 1], "a closed buffer"],
  ["another type", ({ to, from }) => [to, from.as("i32"), 1], "got i32"],
  ["a misaligned view", ({ to, from }) => [to.subarray(1, 3), from, 1], "a multiple of 8"],
  ["a fraction", ({ to, from }) => [to, from, 0.5], "parameter 3"],
  ["too many arguments", ({ to, from }) => [to, from, 1, 2], "needs 3 arguments"],
])("a repeated launch still refuses %s", async (_, argumentsOf, message) => {
  const buffers = warmedUp();
  expect(() => add.launch(ONE, ...argumentsOf(buffers))).toThrow(message);
  expect((await buffers.to.read())[0]).toBe(3);
});

test("a repeated launch still calls hooks, takes a proxy, and waits for another stream", async () => {
  const { to, from } = warmedUp();
  using stream = gpu.createStream();
  add.launch(ONE, to, new Proxy(from, {}), 0);
  const release = await holdStream(stream);
  from.fill(10, { stream });
  add.launch(ONE, to, from, 0);
  expect(await staysPending(to.ready())).toBe(true);
  release();
  expect((await to.read())[0]).toBe(14);
  const hook = vi.fn();
  to.beforeAccess(hook);
  add.launch(ONE, to, from, 0);
  expect(hook).toHaveBeenCalledExactlyOnceWith("write");
});
