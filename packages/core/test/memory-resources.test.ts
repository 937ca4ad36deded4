import { reset } from "@cuda-node/emulator";
import { describeWith, gpu as realGpu, runNode } from "@cuda-node/testing";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Device, OutOfMemoryError, UnsupportedError } from "../src/index.ts";
import { explainMajor } from "../src/internal.ts";
import { commonKernels, emulator, holdStream, pattern, sameBytes, spyOnDriver } from "./support/device.ts";

const MIB = 1 << 20;
const CAP = { maxSize: 64 * MIB };
const { major } = explainMajor();

afterEach(() => vi.restoreAllMocks());

describe("a pool", () => {
  test("counts, keeps to its limit, and gives memory back when trimmed", async () => {
    const gpu = Device.get();
    using memory = gpu.createPool(CAP);
    const x = gpu.zeros("u8", 8 * MIB, { memory });
    expect(memory.statistics().used).toBe(8 * MIB);
    expect(() => gpu.alloc("u8", 1024 * MIB, { memory })).toThrow(OutOfMemoryError);
    expect(() => gpu.alloc("u8", 1024 * MIB, { memory })).toThrow(/1 GiB; the pool's maxSize of/);
    x.close();
    await gpu.synchronize();
    expect(memory.statistics()).toMatchObject({ used: 0, usedPeak: 8 * MIB });
    expect(memory.statistics().reserved).toBeGreaterThanOrEqual(8 * MIB);
    memory.trim();
    expect(memory.statistics().reserved).toBe(0);
  });

  test("of managed memory keeps to its limit too", ({ skip }) => {
    skip(major === 12);
    const gpu = Device.get();
    using memory = gpu.createPool({ kind: "managed", maxSize: 8 * MIB });
    const first = gpu.allocManaged("u8", 5 * MIB, { memory });
    expect(() => gpu.allocManaged("u8", 5 * MIB, { memory })).toThrow(/the pool's maxSize of 8 MiB/);
    first.close();
    using second = gpu.allocManaged("u8", 8 * MIB, { memory });
    expect(second.length).toBe(8 * MIB);
  });

  test("outlives its close for as long as its buffers do", async () => {
    const gpu = Device.get();
    const memory = gpu.createPool(CAP);
    using x = gpu.from(pattern(100), { memory });
    memory.close();
    expect(() => gpu.alloc("u8", 1, { memory })).toThrow(/pool is closed/);
    expect(await x.read()).toEqual(pattern(100));
  });

  test.each([
    ["pinned", "allocPinned", CAP],
    ["managed", "allocManaged", {}],
  ])("of %s memory serves kernels and the host", async (kind, method, options) => {
    const gpu = Device.get();
    if (kind === "managed" && major === 12) {
      expect(() => gpu.createPool({ kind })).toThrow(UnsupportedError);
      return;
    }
    using memory = gpu.createPool({ kind, ...options });
    expect(() => gpu.alloc("u32", 2, { memory })).toThrow(
      `needs a device memory resource, got a ${kind} one`,
    );
    using x = gpu[method]("u32", 2, { memory });
    await x.ready();
    x.array.set([1, 2]);
    (await commonKernels()).add.launch({ threads: 2 }, x, 5, 2);
    await x.ready();
    expect(x.array).toEqual(Uint32Array.of(6, 7));
  });
});

test("core allocates from a pool of its own, and leaves the driver's default pool as it was", () => {
  const gpu = Device.get();
  const { driver, device } = gpu.context;
  using _x = gpu.alloc("u8", 4 * MIB);
  const standard = driver.deviceGetDefaultMemPool(device);
  const { RELEASE_THRESHOLD, USED_MEM_HIGH } = driver.CUmemPool_attribute;
  expect(
    [RELEASE_THRESHOLD, USED_MEM_HIGH].map((name) => driver.memPoolGetAttribute(standard, name)),
  ).toEqual([0n, 0n]);
  expect(gpu.pool.statistics().used).toBeGreaterThanOrEqual(4 * MIB);
});

describeWith(realGpu, "core's pool", () => {
  test("is one for all threads, even those that start at once, and outlives the one that made it", async () => {
    const source = `(async () => {
      const { Device } = await import("@cuda-node/core");
      require("node:worker_threads").parentPort.postMessage(Device.get().pool.handle);
    })()`;
    const outcome = await runNode(`
      import { once } from "node:events";
      import { Worker } from "node:worker_threads";
      import { Device } from "@cuda-node/core";
      const handles = await Promise.all([1, 2, 3].map(async () => {
        const worker = new Worker(${JSON.stringify(source)}, { eval: true, execArgv: [] });
        const [[handle]] = await Promise.all([once(worker, "message"), once(worker, "exit")]);
        return handle;
      }));
      await new Promise((resolve) => setTimeout(resolve, 300));
      const gpu = Device.get();
      console.log(new Set([...handles, gpu.pool.handle]).size, (await gpu.alloc("u8", 1).read())[0]);`);
    expect(outcome).toMatchObject({ code: 0, stdout: "1 0\n" });
  });
});

test("an integrated GPU is asked for memory that it does not count as free", () => {
  const gpu = Device.get();
  const { context } = gpu;
  const attribute = context.attribute.bind(context);
  vi.spyOn(context, "attribute").mockImplementation((name) => (name === "INTEGRATED" ? 1 : attribute(name)));
  spyOnDriver("memGetInfo").mockReturnValue({ free: MIB, total: gpu.properties.totalMemory });
  using memory = gpu.createPool();
  using x = gpu.allocUnsafe("u8", 1024 * MIB, { memory });
  expect(x.length).toBe(1024 * MIB);
});

test("a user's resource is asked to release only after the work on its memory", async () => {
  const gpu = Device.get();
  using arena = gpu.alloc("u8", 1024);
  const memory = { allocate: vi.fn(() => arena.address + 256n), release: vi.fn() };
  const resume = await holdStream(gpu.stream);
  gpu.from(pattern(4), { memory }).close();
  await new Promise((resolve) => setTimeout(resolve, 20));
  expect(memory.allocate).toHaveBeenCalledWith(16, gpu.stream.handle);
  expect(memory.release).not.toHaveBeenCalled();
  resume();
  await vi.waitFor(() => expect(memory.release.mock.calls).toEqual([[arena.address + 256n, 16]]));
  expect(await arena.subarray(256, 272).as("u32").read()).toEqual(pattern(4));
  expect(() => gpu.alloc("u8", 1, { memory: { ...memory, allocate: () => 5 } })).toThrow(
    /to return an address/,
  );
});

test("managed memory takes advice and prefetches, and keeps its contents", async () => {
  const gpu = Device.get();
  using x = gpu.allocManaged("u32", MIB);
  x.array.set(pattern(MIB));
  x.advise({ readMostly: true, preferredLocation: "host", accessedBy: [gpu] });
  x.prefetch(gpu);
  await x.ready();
  expect(x.advice()).toEqual({
    readMostly: true,
    preferredLocation: "host",
    accessedBy: [0],
    lastPrefetchLocation: 0,
  });
  x.advise({ readMostly: false, preferredLocation: null, notAccessedBy: [gpu] });
  expect(x.advice()).toMatchObject({ readMostly: false, preferredLocation: null, accessedBy: [] });
  expect(sameBytes(await x.read(), pattern(MIB))).toBe(true);
  x.discard();
  x.fill(4);
  expect(await x.subarray(-1).read()).toEqual(Uint32Array.of(4));
  expect(x.subarray(0, 0).advice().accessedBy).toEqual([]);
  expect(() => x.prefetch("gpu")).toThrow(/a Device, "host" or \{ numaNode \}/);
});

test("managed memory tells the NUMA node that it was advised and prefetched to", async () => {
  using x = Device.get().allocManaged("u32", MIB);
  const node = { numaNode: 0 };
  x.advise({ preferredLocation: node });
  x.prefetch(node);
  await x.ready();
  expect(x.advice().lastPrefetchLocation).toEqual(node);
  // A real driver may keep no preference for a node.
  if (x.device.emulated) expect(x.advice().preferredLocation).toEqual(node);
  expect(() => x.advise({ accessedBy: [node] })).toThrow(/accessedBy\[0\].*a Device or "host"/);
});

async function expectBatchInOrder(gpu) {
  using source = gpu.from(pattern(90));
  using target = gpu.zeros("u32", 90);
  const part = (buffer, index) => buffer.subarray(30 * index, 30 * index + 30);
  const hints = { overlapWithCompute: true };
  gpu.copyBatch(
    [0, 1, 2].map((index) => ({ to: part(target, 2 - index), from: part(source, index) })),
    hints,
  );
  const [a, b, c] = [0, 1, 2].map((index) => [...pattern(90).subarray(30 * index, 30 * index + 30)]);
  expect([...(await target.read())]).toEqual([...c, ...b, ...a]);
  gpu.copyBatch([0, 1].map((index) => ({ to: part(target, index + 1), from: part(target, index) })));
  source.copyFrom(target, hints);
  expect([...(await source.read())]).toEqual([...c, ...c, ...c]);
}

test("a batch gives the result of its copies in order", () => expectBatchInOrder(Device.get()));

describeWith(emulator, "version gates", () => {
  const versions = major === 13 ? [13000, 13020] : [12000, 12090];

  test.each(versions)(
    "on driver %i copies use what is there, with the same result",
    async (driverVersion) => {
      Device.get();
      reset({ driverVersion });
      const gpu = Device.get();
      const { driver } = gpu.context;
      const spies =
        major === 13
          ? [vi.spyOn(driver, "memcpyBatchAsync"), vi.spyOn(driver, "memcpyWithAttributesAsync")]
          : [];
      await expectBatchInOrder(gpu);
      expect(spies.map((spy) => spy.mock.calls.length)).toEqual(
        major === 13 ? [1, driverVersion >= 13020 ? 1 : 0] : [],
      );
      if (driverVersion === 12000) {
        expect(() => gpu.createPartitions([1])).toThrow(
          /Green contexts need .* CUDA 12.5; this is .* CUDA 12.0/,
        );
      }
    },
  );
});

describeWith(realGpu, "a growable buffer", () => {
  test("keeps its address, contents and views as it grows", async () => {
    const gpu = Device.get();
    using x = gpu.allocGrowable("u32", 1000, { maxLength: 2 ** 36 });
    x.write(pattern(1000));
    const { address } = x;
    const head = x.subarray(0, 10);
    for (const length of [1001, 3 * MIB, 9 * MIB]) x.grow(length);
    x.subarray(1000).write(pattern(9 * MIB).subarray(1000));
    expect([x.address, x.length]).toEqual([address, 9 * MIB]);
    expect(await head.read()).toEqual(pattern(10));
    expect(() => x.grow(5)).toThrow(RangeError);
    expect(() => x.grow(2 ** 36)).toThrow(OutOfMemoryError);
    expect(sameBytes(await x.read(), pattern(9 * MIB))).toBe(true);
  });
});
