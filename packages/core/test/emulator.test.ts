// What the emulator promises to those who test with it, as they see it through core.

import { setTimeout as sleep } from "node:timers/promises";
import { reset } from "@cuda-node/emulator";
import { describeWith, runNode } from "@cuda-node/testing";
import { afterEach, expect, test } from "vitest";
import { loadBindings } from "../src/extend.ts";
import { Device, OutOfMemoryError, UnsupportedError } from "../src/index.ts";
import { emulator } from "./support/device.ts";

const SOURCE = `
  __global__ void append(int* log, int value) { log[1 + atomicAdd(log, 1)] = value; }
  __global__ void overrun(int* x) { x[threadIdx.x] = 1; }
  __global__ void forever(const volatile int* flag) { while (*flag == 0) {} }`;

const kernelsOf = async (gpu: Device) => (await gpu.compile(SOURCE)).kernels;

/** One stream fills a buffer with 7, and another copies it. */
async function handOver(seed: number, ordering: "manual" | undefined, waits: boolean): Promise<number> {
  reset({ seed });
  const gpu = Device.get();
  const [producer, consumer] = [gpu.createStream({ ordering }), gpu.createStream({ ordering })];
  const [from, to] = [gpu.zeros("i32", 1), gpu.zeros("i32", 1)];
  await gpu.synchronize();
  from.fill(7, { stream: producer });
  if (waits) consumer.wait(producer.record());
  to.copyFrom(from, { stream: consumer });
  return (await to.read())[0];
}

/** The order in which the launches of three streams ran, with a wait for one of them after every twelve. */
async function orderOf(seed: number): Promise<string> {
  reset({ seed });
  const gpu = Device.get();
  const { append } = await kernelsOf(gpu);
  const streams = [0, 1, 2].map(() => gpu.createStream({ ordering: "manual" }));
  const log = gpu.zeros("i32", 37);
  await log.ready();
  for (let value = 0; value < 36; value++) {
    append.launch({ threads: 1, stream: streams[value % 3] }, log, value);
    if (value % 12 === 11) await streams[Math.floor(value / 12)].synchronize();
  }
  await gpu.synchronize();
  return (await log.read()).join();
}

describeWith(emulator, "the emulator", () => {
  afterEach(() => reset());

  test("a missing wait between manual streams gives a wrong result", async () => {
    expect(await handOver(0, "manual", false)).toBe(0);
  });

  test("with the wait, or with core's own ordering, every seed gives the right one", async () => {
    for (let seed = 0; seed < 12; seed++) {
      expect([await handOver(seed, "manual", true), await handOver(seed, undefined, false)]).toEqual([7, 7]);
    }
  });

  test("a seed reproduces a run", async () => {
    const orders = [];
    for (const seed of [1, 2, 3, 1, 2, 3]) orders.push(await orderOf(seed));
    expect(orders.slice(3)).toEqual(orders.slice(0, 3));
    expect(new Set(orders).size).toBe(3);
  });

  test("each device has its own size and compute capability", () => {
    reset({ devices: [{ memory: 1 << 20 }, { memory: 1 << 24, computeCapability: { major: 9, minor: 0 } }] });
    const [small, large] = Device.list();
    expect([small.arch, large.arch]).toEqual(["sm_80", "sm_90"]);
    expect(() => small.alloc("u8", 1 << 23)).toThrow(OutOfMemoryError);
    expect(large.alloc("u8", 1 << 23).length).toBe(1 << 23);
  });

  test("an older driver lacks newer features", () => {
    const limit = () => Device.get().createPool({ maxSize: 1 << 25 });
    reset({ driverVersion: 12000 });
    expect(limit).toThrow(UnsupportedError);
    reset();
    expect(limit).not.toThrow();
  });

  test("a function that the driver lacks is an UnsupportedError, wherever core meets it", () => {
    reset({ driverVersion: 12000 });
    const gpu = Device.get();
    const tooNew = () => gpu.stream.enqueue({ name: "name" }, () => loadBindings("driver").funcGetName(1n));
    expect(tooNew).toThrow(UnsupportedError);
    expect(tooNew).toThrow("cuFuncGetName needs a driver for CUDA 12.3");
    expect(() => gpu.createPartitions([2])).toThrow(UnsupportedError);
    expect(() => gpu.createGraphDefinition()).toThrow(UnsupportedError);
  });

  test("a fault names the kernel, thread and line, and a reset gives a sound device", async () => {
    const gpu = Device.get();
    const x = gpu.zeros("i32", 4);
    (await kernelsOf(gpu)).overrun.launch({ threads: 5 }, x);
    await expect(x.read()).rejects.toThrow(
      /overrun.*block \(0, 0, 0\), thread \(4, 0, 0\), at .*emulator\.test\.ts:13: .*out of bounds/,
    );
    expect((await gpu.lost).code).toBe("CUDA_ERROR_ILLEGAL_ADDRESS");
    reset();
    expect(() => gpu.zeros("i32", 1)).toThrow();
    expect(await Device.get().from(Int32Array.of(7)).read()).toEqual(Int32Array.of(7));
  });

  test("a kernel that never ends lets timers run, and a reset ends the wait for it", async () => {
    const gpu = Device.get();
    (await kernelsOf(gpu)).forever.launch({ threads: 64 }, gpu.zeros("i32", 1));
    await expect(gpu.synchronize({ signal: AbortSignal.timeout(30) })).rejects.toThrow("timeout");
    const waiting = gpu.synchronize();
    await sleep(5);
    reset();
    await expect(waiting).rejects.toMatchObject({ code: "ERR_DEVICE_RESET" });
  });

  test("the process lives while it awaits work, and not for a kernel that nobody awaits", async () => {
    const outcome = await runNode(`
      import { Device } from "cuda-node";
      const gpu = Device.get();
      const { forever } = (await gpu.compile(${JSON.stringify(SOURCE)})).kernels;
      const flag = gpu.allocPinned("i32", 1);
      const { array } = flag;
      array[0] = 0;
      forever.launch({ threads: 1 }, flag);
      setTimeout(() => array.fill(1), 50).unref();
      await gpu.synchronize();
      console.log("awaited");
      forever.launch({ threads: 1 }, gpu.zeros("i32", 1));
      await gpu.synchronize({ signal: AbortSignal.timeout(20) }).catch(() => console.log("gave up"));`);
    expect(outcome).toMatchObject({ code: 0, stdout: "awaited\ngave up\n", stderr: "" });
  });
});
