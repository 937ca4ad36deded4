import { setTimeout as sleep } from "node:timers/promises";
import { reset } from "@cuda-node/emulator";
import { describeWith, gpu as realGpu, runNode } from "@cuda-node/testing";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { Device, OutOfMemoryError, UnsupportedError } from "../src/index.ts";
import { reaperOf } from "../src/queue/reaper.ts";
import { timelinesOf } from "../src/queue/timeline.ts";
import {
  collectGarbage,
  commonKernels,
  emulator,
  holdStream,
  pattern,
  sameBytes,
  spyOnDriver,
} from "./support/device.ts";

const MIB = 1 << 20;

afterEach(() => vi.restoreAllMocks());

test.each([100, MIB])(
  "a buffer of %i elements that is closed mid-kernel is freed after the kernel",
  async (length) => {
    const gpu = Device.get();
    const { mix } = await commonKernels();
    using stream = gpu.createStream();
    using result = gpu.zeros("u32", 100);
    const source = gpu.from(pattern(length));
    const release = await holdStream(stream);
    mix.launch({ threads: 100, stream }, result, source, 100);
    source.close();
    using next = gpu.zeros("u32", length);
    await next.ready();
    release();
    expect(await result.read()).toEqual(pattern(100));
  },
);

test("a pinned source that is collected while its copy waits is still copied", async () => {
  const gpu = Device.get();
  using target = gpu.alloc("u32", 1000);
  const release = await holdStream(gpu.stream);
  (() => {
    const source = gpu.allocPinned("u32", 1000);
    source.array.set(pattern(1000));
    target.copyFrom(source);
  })();
  await collectGarbage();
  using next = gpu.allocPinned("u32", 1000);
  next.array.fill(0);
  release();
  expect(sameBytes(await target.read(), pattern(1000))).toBe(true);
});

test.each(["allocPinned", "allocManaged"] as const)(
  "the collector closes a buffer from %s once its array is forgotten too",
  async (allocate) => {
    const gpu = Device.get();
    await collectGarbage();
    const before = gpu.memoryInfo().unclosed;
    const arrays = [gpu[allocate]("u32", 10).array.fill(7)];
    await collectGarbage();
    expect([gpu.memoryInfo().unclosed - before, arrays[0][9]]).toEqual([40, 7]);
    arrays.length = 0;
    await collectGarbage();
    expect(gpu.memoryInfo().unclosed).toBe(before);
  },
);

test("an emulated pinned buffer has an array where there is no addon", async () => {
  const program = `
    import { Device, configure } from "@cuda-node/core";
    configure({ emulate: 1 });
    const pinned = Device.get().allocPinned("u8", 2);
    const array = pinned.array.fill(7);
    console.log(...(await pinned.read()));
    pinned.close();
    console.log(array.length);`;
  expect(await runNode(program, { flags: ["--no-addons"] })).toMatchObject({
    stderr: "",
    stdout: "7 7\n0\n",
  });
});

test("transferring a pinned buffer's array leaves the buffer its contents", async () => {
  using pinned = Device.get().allocPinned("u32", 10);
  const { array } = pinned;
  array.set(pattern(10));
  const moved = structuredClone(array, { transfer: [array.buffer] });
  expect([moved, await pinned.read()]).toEqual([pattern(10), pattern(10)]);
});

test("the collector closes forgotten buffers, but not one that a view still uses", async () => {
  const gpu = Device.get();
  await collectGarbage();
  const before = gpu.memoryInfo().unclosed;
  const view = gpu.from(pattern(10)).subarray(8);
  for (let i = 0; i < 10; i++) gpu.alloc("u8", MIB);
  expect(gpu.memoryInfo().unclosed).toBe(before + 40 + 10 * MIB);
  await collectGarbage();
  expect(gpu.memoryInfo().unclosed).toBe(before + 40);
  expect(await view.read()).toEqual(pattern(10).slice(8));
});

test("the collector is told of the bytes that only it can find, and of their end", async () => {
  const gpu = Device.get();
  await collectGarbage();
  const report = vi.spyOn(gpu.context.port.services, "reportMemory");
  const reported = () => report.mock.calls.reduce((sum, [change]) => sum + change, 0);
  const kept = [];
  const keep = async (bytes) => {
    kept.push(gpu.allocUnsafe("u8", bytes));
    expect(kept.at(-1).address).not.toBe(0n);
    await collectGarbage();
    return reported();
  };
  // Each report starts a major collection, so a little is not worth one.
  expect(await keep(128 * MIB)).toBeLessThanOrEqual(0);
  const large = Math.min(gpu.properties.totalMemory / 4, 3072 * MIB);
  const whileKept = await keep(large);
  expect(whileKept).toBeGreaterThan(large / 2);
  kept.length = 0;
  await collectGarbage();
  expect(reported()).toBe(whileKept - large - 128 * MIB);
});

test("out of memory gives the sizes, points to `using`, and leaves the device working", async () => {
  const gpu = Device.get();
  await collectGarbage();
  using kept = gpu.from(pattern(1000));
  const requested = 2 * gpu.properties.totalMemory;
  const error = await Promise.resolve()
    .then(() => gpu.alloc("u8", requested))
    .catch((caught) => caught);
  expect(error).toBeInstanceOf(OutOfMemoryError);
  expect(error).toMatchObject({
    requested,
    unclosed: gpu.memoryInfo().unclosed,
    code: "CUDA_ERROR_OUT_OF_MEMORY",
  });
  expect(error.free).toBeGreaterThan(0);
  expect(error.message).toContain("`using`");
  expect(await kept.read()).toEqual(pattern(1000));
});

test("where the runtime forbids external buffers, only `array` is refused", async () => {
  const gpu = Device.get();
  const { addon } = await import("@cuda-node/native/internal");
  vi.spyOn(addon(), "externalBuffer").mockImplementation(() => {
    throw new Error("External buffers are not allowed");
  });
  using pinned = gpu.allocPinned("u32", 3);
  pinned.write(pattern(3));
  expect(await pinned.read()).toEqual(pattern(3));
  expect(() => pinned.array).toThrow(UnsupportedError);
  expect(() => pinned.array).toThrow(/Electron/);
});

test("a release that waits for the device does not start behind a kernel launched during the last one", async () => {
  const gpu = Device.get();
  await commonKernels();
  await collectGarbage();
  const { services } = gpu.context.port;
  const release = services.releaseInBackground;
  const buffers = [gpu.allocManaged("u8", 1), gpu.allocManaged("u8", 1)];
  for (const buffer of buffers) buffer.advise({ readMostly: true });
  const [first, second] = buffers.map(({ address }) => address);
  const released = [];
  let resume: (() => void) | undefined;
  vi.spyOn(services, "releaseInBackground").mockImplementation(async (context, releaser, handle) => {
    released.push(handle);
    await release(context, releaser, handle);
    if (handle === first) resume = await holdStream(gpu.stream);
  });
  for (const buffer of buffers) buffer.close();
  await vi.waitFor(() => expect(resume).toBeDefined(), 10_000);
  await new Promise((resolve) => setTimeout(resolve, 50));
  expect(released).not.toContain(second);
  resume();
  await vi.waitFor(() => expect(released).toContain(second), 10_000);
});

describe("closed managed memory", () => {
  /** Memory that was given a hint is freed, and not kept for reuse. */
  function hinted(gpu, byteLength) {
    const x = gpu.allocManaged("u8", byteLength);
    x.advise({ readMostly: false });
    return x;
  }

  /** The most blocks that were closed and not yet freed, while `load` ran. */
  async function mostPutOff(load) {
    const gpu = Device.get();
    reaperOf(gpu.context).reclaimUrgently();
    const free = spyOnDriver("memFree");
    const closed = vi.spyOn(reaperOf(gpu.context), "releaseOffLoop");
    const offLoop = vi.spyOn(gpu.context.port.services, "releaseInBackground");
    let most = 0;
    await load(gpu, () => {
      most = Math.max(most, closed.mock.calls.length - free.mock.calls.length - offLoop.mock.calls.length);
    });
    return most;
  }

  test.each([
    [MIB, 300, 100],
    [1, 2000, 400],
  ])("in blocks of %i bytes does not pile up in a synchronous loop", async (size, count, bound) => {
    const most = await mostPutOff((gpu, look) => {
      for (let i = 0; i < count; i++) {
        hinted(gpu, size).close();
        look();
      }
    });
    expect(most).toBeLessThan(bound);
  });

  test("does not pile up under a steady load", async () => {
    const { add } = await commonKernels();
    const most = await mostPutOff((gpu, look) =>
      Promise.all(
        Array.from({ length: 8 }, async () => {
          using stream = gpu.createStream();
          for (let i = 0; i < 100; i++) {
            using x = hinted(gpu, MIB);
            add.launch({ threads: 1, stream }, x.as("u32"), 1, 1);
            await x.ready();
            look();
          }
        }),
      ),
    );
    expect(most).toBeLessThan(450);
  });

  test("serves the next request of its size, unless it was given hints", () => {
    const gpu = Device.get();
    // The driver keeps advice by the page, and packs small allocations into shared ones.
    const size = 4 * MIB;
    const freed = vi.spyOn(reaperOf(gpu.context), "releaseOffLoop");
    for (let i = 0; i < 3; i++) gpu.allocManaged("u8", size).close();
    const advised = gpu.allocManaged("u8", size);
    expect(freed.mock.calls.filter(([, , byteLength]) => byteLength === size)).toEqual([]);
    advised.subarray(0).advise({ readMostly: true });
    advised.close();
    using next = gpu.allocManaged("u8", size);
    expect(next.advice().readMostly).toBe(false);
  });

  test("makes nothing block behind a kernel that waits for the host", async () => {
    const gpu = Device.get();
    reaperOf(gpu.context).reclaimUrgently();
    await holdStream(gpu.stream);
    const free = spyOnDriver("memFree").mockImplementation(() => {});
    for (let i = 0; i < 200; i++) hinted(gpu, MIB).close();
    await sleep(20);
    expect(free).not.toHaveBeenCalled();
  });
});

describe("on a device that is never quiet", () => {
  /** A reaper whose device always has work, and whose background releases each take a turn of the loop. */
  function busyReaper() {
    const freed = [];
    const context = {
      attachments: [],
      driver: { memFree: (handle) => freed.push(handle) },
      port: {
        services: { releaseInBackground: (_, __, handle) => sleep(20).then(() => freed.push(handle)) },
      },
      cleanUp: (calls) => calls(),
      own: () => 0,
      disown: () => true,
    };
    timelinesOf(context).add({ submitted: 1, hasReached: () => false });
    const reaper = reaperOf(context);
    onTestFinished(() => reaper.reclaimUrgently());
    return { reaper, freed };
  }

  test.each([
    ["4,096 blocks", 4096, 1],
    ["an eighth of the host's memory", 8, 16 * MIB],
  ])("no more than %s wait to be freed", async (_, most, byteLength) => {
    vi.spyOn(process, "constrainedMemory").mockReturnValue(1024 * MIB);
    const { reaper, freed } = busyReaper();
    for (let i = 0; i < most; i++) reaper.releaseOffLoop("memFree", i, byteLength);
    await sleep(50);
    expect(freed).toEqual([]);
    for (let i = most; i < most + 1000; i++) reaper.releaseOffLoop("memFree", i, byteLength);
    await vi.waitFor(() => expect(freed.slice(0, 1000)).toEqual([...Array(1000).keys()]));
  });
});

describeWith(emulator, "on a device of 64 MiB", () => {
  function smallDevice() {
    Device.get();
    reset({ devices: [{ memory: 64 * MIB }] });
    return Device.get();
  }

  test("a synchronous loop that closes its buffers never runs out", async () => {
    const gpu = smallDevice();
    using total = gpu.zeros("u32", 1);
    const { mix } = await commonKernels();
    for (let i = 0; i < 5; i++) {
      using scratch = gpu.alloc("u32", 10 * MIB);
      scratch.subarray(0, 1).fill(i === 4 ? 5 : 0);
      mix.launch({ threads: 1 }, total, scratch, 1);
    }
    expect(await total.read()).toEqual(Uint32Array.of(5));
  });

  test("one that keeps them is told how many bytes it holds", () => {
    const gpu = smallDevice();
    const kept = [];
    expect(() => {
      for (let i = 0; i < 7; i++) kept.push(gpu.alloc("u8", 10 * MIB));
    }).toThrow(/not closed hold 60 MiB/);
  });

  test("running out of pinned memory is not blamed on the device", () => {
    expect(() => smallDevice().allocPinned("u8", 2 ** 45)).toThrow(/32 TiB; the host can pin no more/);
  });

  test("small blocks that are kept for reuse make way for a large one", () => {
    const gpu = smallDevice();
    for (const buffer of Array.from({ length: 30 }, () => gpu.alloc("u8", MIB))) buffer.close();
    using large = gpu.alloc("u8", 60 * MIB);
    expect(large.length).toBe(60 * MIB);
  });

  test("a write that waits on a slow stream does not make those on other streams block", async () => {
    const gpu = smallDevice();
    const [slow, brisk] = [gpu.createStream(), gpu.createStream()];
    const [x, y] = [gpu.alloc("u32", MIB), gpu.alloc("u32", MIB / 2)];
    await gpu.synchronize();
    await holdStream(slow);
    x.write(pattern(MIB), { stream: slow });
    // A blocking wait for a held stream would never return.
    vi.spyOn(gpu.context.driver, "eventSynchronize").mockImplementation(() => expect.unreachable("blocked"));
    for (let seed = 0; seed < 5; seed++) {
      const release = await holdStream(brisk);
      y.write(pattern(MIB / 2, seed), { stream: brisk });
      release();
      expect(sameBytes(await y.read({ stream: brisk }), pattern(MIB / 2, seed))).toBe(true);
    }
  });

  test("reads and writes keep their order with no room for scratch memory", async () => {
    const gpu = smallDevice();
    using x = gpu.from(pattern(12 * MIB));
    const before = x.read();
    x.fill(1);
    const middle = x.read();
    x.write(pattern(12 * MIB, 9));
    expect(sameBytes(await before, pattern(12 * MIB))).toBe(true);
    expect(sameBytes(await middle, new Uint32Array(12 * MIB).fill(1))).toBe(true);
    expect(sameBytes(await x.read(), pattern(12 * MIB, 9))).toBe(true);
  });
});

describeWith(realGpu, "at full size", () => {
  test("a buffer of more than 2^32 elements works", async () => {
    const gpu = Device.get();
    const length = 2 ** 32 + 1000;
    using module = await gpu.compile(`__global__ void count(unsigned short* x, size_t n) {
      for (size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x; i < n; i += (size_t)gridDim.x * blockDim.x) x[i] += i % 1009;
    }`);
    using x = gpu.alloc("u16", length);
    x.fill(3);
    module.kernels.count.launch({ grid: 4096, block: 256 }, x, length);
    for (const start of [0, 2 ** 31 - 2, 2 ** 32 - 2, length - 4]) {
      expect([...(await x.subarray(start, start + 4).read())]).toEqual(
        [0, 1, 2, 3].map((i) => 3 + ((start + i) % 1009)),
      );
    }
  });
});
