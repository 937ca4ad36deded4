import { expect, test } from "vitest";
import { Device } from "../src/index.ts";
import { holdStream, spyOnDriver, staysPending } from "./support/device.ts";

const gpu = Device.get();
const { bindings } = gpu.context.port;

test("recording an event is one recording in the driver", () => {
  using event = gpu.createEvent();
  const record = spyOnDriver("eventRecord");
  for (let i = 0; i < 5; i++) gpu.stream.record(event);
  expect(record).toHaveBeenCalledTimes(5);
  record.mockRestore();
});

test.each(["never", "first", "after recording", "behind later work", "during the wait"])(
  "a wait is for its own recording and no later work, when the handle is read: %s",
  async (when) => {
    using stream = gpu.createStream();
    const event = gpu.createEvent();
    const handles = new Set();
    const at = (now) => now === when && handles.add(event.handle);
    at("first");
    const releaseFirst = await holdStream(stream);
    stream.record(event);
    at("after recording");
    await holdStream(stream);
    at("behind later work");
    const waiting = event.synchronize();
    at("during the wait");
    for (const handle of handles) expect(gpu.context.run(() => bindings.eventQuery(handle))).toBe(false);
    stream.record(event);
    expect(await staysPending(waiting)).toBe(true);
    expect(handles.add(event.handle).size).toBe(1);
    const later = event.synchronize();
    event.close();
    releaseFirst();
    await waiting;
    expect(await staysPending(later)).toBe(true);
  },
);

test("events that are awaited in any order each resolve when their own work has finished", async () => {
  using stream = gpu.createStream();
  const stages = [];
  for (let i = 0; i < 3; i++) stages.push({ release: await holdStream(stream), event: stream.record() });
  const waits = stages
    .toReversed()
    .map(({ event }) => event.synchronize())
    .reverse();
  for (const [index, { release }] of stages.entries()) {
    expect(await staysPending(waits[index])).toBe(true);
    release();
    await waits[index];
  }
});

test("every event that stood behind one is destroyed with it", async () => {
  using stream = gpu.createStream();
  const release = await holdStream(stream);
  const [create, destroy] = [spyOnDriver("eventCreate"), spyOnDriver("eventDestroy")];
  const event = gpu.createEvent({ timing: true });
  const waits = [0, 1, 2].map(() => stream.record(event).synchronize());
  event.close();
  release();
  await Promise.all(waits);
  const timed = create.mock.results.filter((_, i) => create.mock.calls[i][0] === 0).map(({ value }) => value);
  await expect.poll(() => destroy.mock.calls.flat()).toEqual(expect.arrayContaining(timed));
  expect(timed).toHaveLength(3);
  for (const spy of [create, destroy]) spy.mockRestore();
});

test("a blockingSync event is made with that flag, and waited for in the driver", () => {
  using x = gpu.alloc("u8", 1 << 20);
  const create = spyOnDriver("eventCreate");
  using event = gpu.createEvent({ blockingSync: true });
  expect(create.mock.lastCall[0] & bindings.CUevent_flags.BLOCKING_SYNC).not.toBe(0);
  create.mockRestore();
  x.fill(1);
  gpu.stream.record(event).synchronizeSync();
  expect([event.blockingSync, event.done]).toEqual([true, true]);
});

test("only a blocking stream takes turns with the legacy default stream", async () => {
  using legacy = gpu.wrapStream("legacy");
  using blocking = gpu.createStream({ blocking: true });
  using ordinary = gpu.createStream();
  using x = gpu.alloc("u8", 1, { stream: blocking });
  await x.ready();
  expect([blocking.blocking, ordinary.blocking]).toEqual([true, false]);
  const release = await holdStream(legacy);
  x.fill(1, { stream: blocking });
  await ordinary.record().synchronize();
  expect(await staysPending(x.ready())).toBe(true);
  release();
  await x.ready();
});

test.each(["legacy", "per-thread"])(
  "the %s stream is ordered like any other, whatever context is current",
  async (name) => {
    using stream = gpu.wrapStream(name);
    using x = gpu.zeros("u8", 1);
    x.fill(7, { stream });
    using event = gpu.createEvent();
    bindings.ctxSetCurrent(null);
    await stream.record(event).synchronize();
    expect(await x.read()).toEqual(Uint8Array.of(7));
    expect(() => gpu.wrapStream("default")).toThrow('"legacy" or "per-thread"');
  },
);
