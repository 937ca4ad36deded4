import { readFile } from "node:fs/promises";
import { describeWith, unsanitized } from "@cuda-node/testing";
import { describe, expect, test, vi } from "vitest";
import { Device } from "../src/index.ts";
import { commonKernels, emulator, holdStream, pattern, sameBytes, staysPending } from "./support/device.ts";

const gpu = Device.get();
const { driver } = gpu.context;
const { add, mix } = await commonKernels();

describe("order", () => {
  test("a read on another stream waits for the write, and a later write waits for the read", async () => {
    using first = gpu.createStream();
    using second = gpu.createStream();
    using third = gpu.createStream();
    using x = gpu.zeros("u32", 4);
    using y = gpu.zeros("u32", 4);
    const release = await holdStream(first);
    add.launch({ threads: 4, stream: first }, x, 7, 4);
    mix.launch({ threads: 4, stream: second }, y, x, 4);
    x.fill(1, { stream: third });
    expect(await staysPending(third.synchronize())).toBe(true);
    release();
    expect([await x.read(), await y.read()]).toEqual([
      Uint32Array.of(1, 1, 1, 1),
      Uint32Array.of(7, 7, 7, 7),
    ]);
  });

  describeWith(unsanitized, "beside a held stream", () => {
    test("readers do not wait for each other", async () => {
      using slow = gpu.createStream();
      using x = gpu.from(Uint32Array.of(4));
      using y = gpu.zeros("u32", 1);
      using z = gpu.zeros("u32", 1);
      await holdStream(slow);
      mix.launch({ threads: 1, stream: slow }, y, x, 1);
      mix.launch({ threads: 1 }, z, x, 1);
      expect(await z.read()).toEqual(Uint32Array.of(4));
      expect(slow.done).toBe(false);
    });
  });

  test("a manual stream waits only when told to, and others still wait for it", async () => {
    using held = gpu.createStream();
    using manual = gpu.createStream({ ordering: "manual" });
    using x = gpu.from(Uint32Array.of(1));
    await x.ready();
    const release = await holdStream(held);
    x.fill(2, { stream: held });
    expect(await x.read({ stream: manual })).toEqual(Uint32Array.of(1));
    using filled = held.record();
    manual.wait(filled);
    add.launch({ threads: 1, stream: manual }, x, 10, 1);
    const result = x.read();
    release();
    expect(await result).toEqual(Uint32Array.of(12));
  });

  test("a manual stream does not write reused memory under its last owner's work", async () => {
    using manual = gpu.createStream({ ordering: "manual" });
    using copy = gpu.zeros("u32", 1);
    const closed = gpu.from(Uint32Array.of(7));
    const release = await holdStream(gpu.stream);
    copy.copyFrom(closed);
    closed.close();
    using reused = gpu.alloc("u32", 1);
    reused.fill(1, { stream: manual });
    await staysPending(manual.synchronize());
    release();
    expect([...(await copy.read()), ...(await reused.read())]).toEqual([7, 1]);
  });

  test("work on a stream that is then closed still runs, in order", async () => {
    const stream = gpu.createStream();
    using x = gpu.zeros("u32", 1);
    const release = await holdStream(stream);
    x.fill(3, { stream });
    stream.close();
    expect(() => x.fill(4, { stream })).toThrow(/the stream is closed/);
    const result = x.read();
    release();
    expect(await result).toEqual(Uint32Array.of(3));
  });

  test("another library's stream and memory are ordered and released like core's own", async () => {
    const handle = driver.streamCreateWithPriority(1, 0);
    const address = driver.memAlloc(8);
    const release = vi.fn();
    const stream = gpu.wrapStream(handle);
    const resume = await holdStream(stream);
    driver.memsetD32Async(address, 5, 2, handle);
    const x = gpu.wrap(address, "u32", 2, { stream, release });
    const result = x.read();
    x.close();
    stream.close();
    expect(await staysPending(result)).toBe(true);
    expect(release).not.toHaveBeenCalled();
    resume();
    expect(await result).toEqual(Uint32Array.of(5, 5));
    await vi.waitFor(() => expect(release).toHaveBeenCalledOnce());
    driver.streamDestroy(handle);
    driver.memFree(address);
  });

  test("core works when the thread has no current context", async () => {
    using x = gpu.zeros("u32", 1);
    driver.ctxSetCurrent(null);
    add.launch({ threads: 1 }, x, 2, 1);
    driver.ctxSetCurrent(null);
    expect(await x.read()).toEqual(Uint32Array.of(2));
  });
});

describe("waiting", () => {
  test("an event is a point: later work and later recordings do not move a wait", async () => {
    using stream = gpu.createStream();
    using event = gpu.createEvent();
    expect(event.done).toBe(true);
    const first = await holdStream(stream);
    const waiting = stream.record(event).synchronize();
    await holdStream(stream);
    stream.record(event);
    expect(await staysPending(waiting)).toBe(true);
    first();
    await waiting;
    expect(event.done).toBe(false);
  });

  test("time measures the work that it is given", async () => {
    using stream = gpu.createStream({ priority: "high" });
    using flag = gpu.allocPinned("i32", 1);
    const { hold } = await commonKernels();
    const { array } = flag;
    array[0] = 0;
    setTimeout(() => array.fill(1), 100);
    expect(await stream.time(() => hold.launch({ threads: 1, stream }, flag))).toBeGreaterThan(20);
    expect(stream.priority).toBeLessThan(0);
    await expect(stream.time(async () => {})).rejects.toThrow(/synchronous function/);
  });

  test("aborting ends the wait with the signal's reason, and not the work", async () => {
    using x = gpu.zeros("u32", 1);
    const release = await holdStream(gpu.stream);
    add.launch({ threads: 1 }, x, 1, 1);
    const controller = new AbortController();
    const { signal } = controller;
    const waits = [x.read({ signal }), x.ready({ signal }), gpu.synchronize({ signal })];
    const patient = x.read();
    setTimeout(() => controller.abort("enough"), 5);
    expect((await Promise.allSettled(waits)).map(({ reason }) => reason)).toEqual(Array(3).fill("enough"));
    await expect(x.read({ signal })).rejects.toBe("enough");
    release();
    expect(await patient).toEqual(Uint32Array.of(1));
  });

  test("waits that time out on a stuck stream leave one thread, and many can share a signal", async () => {
    const sleeps = vi.spyOn(gpu.context.port.services, "waitForEvent");
    const warnings = vi.spyOn(process, "emitWarning");
    await holdStream(gpu.stream);
    for (let round = 0; round < 5; round++) {
      const signal = AbortSignal.timeout(30);
      await Promise.allSettled(Array.from({ length: 20 }, () => gpu.stream.synchronize({ signal })));
    }
    expect([sleeps.mock.calls.length, warnings.mock.calls.length]).toEqual([1, 0]);
    vi.restoreAllMocks();
  });

  test("a wait behind one that is being polled for asks the driver nothing", async () => {
    using stream = gpu.createStream();
    const release = await holdStream(stream);
    const first = stream.synchronize();
    const queries = vi.spyOn(stream.timeline, "retireMarks");
    const others = Promise.all(Array.from({ length: 10 }, () => stream.synchronize()));
    expect(queries).not.toHaveBeenCalled();
    expect(await staysPending(others)).toBe(true);
    release();
    await Promise.all([first, others]);
  });

  test("timers run during a tight await loop", async () => {
    let fired = false;
    setTimeout(() => {
      fired = true;
    }, 1);
    let turns = 0;
    while (!fired && turns++ < 1e6) await gpu.stream.synchronize();
    expect(fired).toBe(true);
  });

  describeWith(unsanitized, "beside held streams", () => {
    test("1,000 waits on 64 streams all resolve, and hold up neither a short wait nor a file read", async () => {
      const streams = Array.from({ length: 64 }, () => gpu.createStream());
      using quick = gpu.createStream({ priority: "high" });
      using x = gpu.zeros("u32", 1, { stream: quick });
      const releases = [];
      for (const stream of streams) releases.push(await holdStream(stream));
      let resolved = 0;
      const waits = Array.from({ length: 1000 }, (_, i) =>
        streams[i % 64].synchronize().then(() => resolved++),
      );
      await staysPending(waits[0]);
      add.launch({ threads: 1, stream: quick }, x, 9, 1);
      expect(await x.read({ stream: quick })).toEqual(Uint32Array.of(9));
      expect(await readFile(import.meta.filename, "utf8")).toContain("1,000 waits");
      expect(resolved).toBe(0);
      for (const release of releases) release();
      await Promise.all(waits);
      expect(resolved).toBe(1000);
      for (const stream of streams) stream.close();
    });
  });
});

describeWith(emulator, "two devices", () => {
  test("each keeps to its own context, and gives the other's back", async () => {
    const other = Device.get(1);
    using here = gpu.from(pattern(1000));
    using there = other.alloc("u32", 1000);
    driver.ctxSetCurrent(gpu.contextHandle);
    there.copyFrom(here);
    (await commonKernels(other)).add.launch({ threads: 1000 }, there, 1, 1000);
    expect(driver.ctxGetCurrent()).toBe(gpu.contextHandle);
    here.copyFrom(there);
    expect(
      sameBytes(
        await here.read(),
        pattern(1000).map((word) => word + 1),
      ),
    ).toBe(true);
    expect(() => here.fill(0, { stream: other.stream })).toThrow(/a stream of device 0, got one of device 1/);
  });

  test("a kernel takes a peer's buffer only once access is enabled", async () => {
    const other = Device.get(1);
    using there = other.from(Uint32Array.of(1));
    expect(() => add.launch({ threads: 1 }, there, 1, 1)).toThrow(/on device 1, not 0/);
    expect(gpu.canAccessPeer(other)).toBe(true);
    gpu.enablePeerAccess(other);
    add.launch({ threads: 1 }, there, 1, 1);
    expect(await there.read()).toEqual(Uint32Array.of(2));
  });
});
