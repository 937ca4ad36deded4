// Batches and hints change only the speed, so none may fail where the driver has no use for it.
import { reset } from "@cuda-node/emulator";
import { describeWith } from "@cuda-node/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { Device } from "../src/index.ts";
import { emulator, holdStream, staysPending } from "./support/device.ts";

test.each([0n, 1n, 2n])("batches and hints work on the driver's own stream %i", async (handle) => {
  const gpu = Device.get();
  using stream = gpu.wrapStream(handle);
  using from = gpu.from(Int32Array.of(1, 2));
  using to = gpu.allocManaged("i32", 3);
  to.discard({ stream });
  gpu.copyBatch(
    [0, 1].map((i) => ({ to: to.subarray(i, i + 1), from: from.subarray(1 - i, 2 - i) })),
    { stream },
  );
  to.subarray(2).copyFrom(from.subarray(1), { stream, overlapWithCompute: true });
  expect(await to.read()).toEqual(Int32Array.of(2, 1, 2));
});

test("a batch of prefetches moves each buffer to its own place, and a discard keeps the order", async () => {
  const gpu = Device.get();
  // Smaller buffers can share a page, which has one last prefetch.
  const [x, y, empty] = [1 << 20, 1 << 20, 0].map((length) => gpu.allocManaged("i32", length));
  const places = () => [x, y].map((buffer) => buffer.advice().lastPrefetchLocation);
  x.fill(1);
  gpu.prefetchBatch([
    { buffer: x, to: "host" },
    { buffer: empty, to: gpu },
    { buffer: y, to: gpu },
  ]);
  await gpu.synchronize();
  expect([places(), x.array[9]]).toEqual([["host", 0], 1]);
  gpu.prefetchBatch([{ buffer: x, to: gpu }], { discard: true });
  y.prefetch("host", { discard: true });
  await gpu.synchronize();
  expect(places()).toEqual([0, "host"]);
  using stream = gpu.createStream();
  gpu.discardBatch([x, empty, y], { stream });
  y.fill(2);
  expect((await y.read())[9]).toBe(2);
  expect(() => gpu.discardBatch([x, gpu.zeros("i32", 1)])).toThrow("buffers[1] needs a managed buffer");
  expect(() => gpu.prefetchBatch([{ buffer: x }])).toThrow("prefetches[0].to needs a Device");
});

test.each(["copyFrom", "copyBatch"])(
  "%s can take its source before it returns, ahead of a busy stream",
  async (method) => {
    const gpu = Device.get();
    using from = gpu.allocPinned("i32", 1);
    using to = gpu.zeros("i32", 1);
    using stream = gpu.createStream();
    const copy = (options) =>
      method === "copyFrom" ? to.copyFrom(from, options) : gpu.copyBatch([{ to, from }], options);
    copy({ sourceAccess: "call" });
    await to.ready();
    from.array[0] = 5;
    const release = await holdStream(stream);
    copy({ stream, sourceAccess: "call" });
    from.array[0] = 6;
    expect(await staysPending(to.ready())).toBe(true);
    release();
    expect(await to.read()).toEqual(Int32Array.of(5));
    expect(() => gpu.capture(() => copy({ sourceAccess: "call" }))).toThrow("cannot be captured");
  },
);

test("a source that may be read at any time is still read after its own writes", async () => {
  const gpu = Device.get();
  const [from, idle, to, other] = [0, 3, 0, 0].map((value) => gpu.from(Int32Array.of(value)));
  await gpu.synchronize();
  const release = await holdStream(gpu.stream);
  from.fill(2);
  gpu.copyBatch([{ to, from }], { sourceAccess: "any" });
  gpu.copyBatch([{ to: other, from: idle }], { sourceAccess: "any" });
  idle.fill(4);
  release();
  expect([...(await to.read()), ...(await other.read())]).toEqual([2, 3]);
});

test("a discard can be captured", async () => {
  const gpu = Device.get();
  using x = gpu.allocManaged("i32", 2);
  using graph = gpu.capture(() => {
    x.discard();
    x.fill(3);
  });
  graph.launch();
  expect(await x.read()).toEqual(Int32Array.of(3, 3));
});

describeWith(emulator, "hints about managed memory", () => {
  /** Two devices, of which those in `lacking` have no concurrent managed access. */
  function devicesLacking(lacking) {
    const { driver } = Device.get().context;
    reset({ devices: 2 });
    const { deviceGetAttribute, CUdevice_attribute } = driver;
    const spy = vi
      .spyOn(driver, "deviceGetAttribute")
      .mockImplementation((attribute, device) =>
        attribute === CUdevice_attribute.CONCURRENT_MANAGED_ACCESS && lacking.includes(device)
          ? 0
          : deviceGetAttribute(attribute, device),
      );
    onTestFinished(() => {
      spy.mockRestore();
      reset();
    });
    return Device.list();
  }

  test("do not reach the driver without concurrent managed access", async () => {
    const [gpu] = devicesLacking([0, 1]);
    const spies = ["memAdvise", "memPrefetchAsync", "memRangeGetAttribute"].map((name) =>
      vi.spyOn(gpu.context.driver, name),
    );
    using x = gpu.allocManaged("i32", 2);
    x.fill(5);
    x.advise({ readMostly: true, preferredLocation: gpu, accessedBy: ["host"] });
    x.prefetch(gpu);
    x.prefetch("host");
    x.discard();
    expect(x.advice()).toMatchObject({ readMostly: false, lastPrefetchLocation: null });
    expect(spies.flatMap((spy) => spy.mock.calls)).toEqual([]);
    expect(await x.read()).toEqual(Int32Array.of(5, 5));
    expect(() => x.prefetch("gpu")).toThrow(TypeError);
  });

  test("leave out only the device that lacks it", () => {
    const [gpu, other] = devicesLacking([1]);
    using x = gpu.allocManaged("i32", 2);
    x.advise({ accessedBy: [gpu, other] });
    x.prefetch("host");
    x.prefetch(other);
    expect(x.advice()).toMatchObject({ accessedBy: [0], lastPrefetchLocation: "host" });
  });
});
