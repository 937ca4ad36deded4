import { expect, test, vi } from "vitest";
import { outcomeOf, SEEDS, start } from "./support.ts";

const SMALL = { devices: [{ memory: 1000 }, { memory: 500 }] };
const on = (id: number) => ({ type: 1, id });

test("each device runs out of its own memory, and freeing gives it back", () => {
  const { driver } = start(SMALL);
  const first = driver.memAlloc(600);
  expect(() => driver.memAlloc(401)).toThrow(/OUT_OF_MEMORY: .*device 0 has 400 of its 1000 bytes free/);
  expect(driver.memGetInfo()).toEqual({ free: 400, total: 1000 });
  driver.memFree(first);
  driver.memAlloc(1000);
  driver.ctxSetCurrent(driver.devicePrimaryCtxRetain(1));
  expect(driver.memGetInfo()).toEqual({ free: 500, total: 500 });
});

test("a pool keeps freed memory up to its threshold, until it is trimmed", () => {
  const { driver, stream } = start(SMALL);
  const [pool, queue] = [driver.deviceGetDefaultMemPool(0), stream()];
  driver.memPoolSetAttribute(pool, driver.CUmemPool_attribute.RELEASE_THRESHOLD, 300n);
  driver.memFreeAsync(driver.memAllocAsync(900, queue), queue);
  driver.memFreeAsync(driver.memAllocAsync(900, queue), queue);
  expect(driver.memGetInfo().free).toBe(100);
  driver.streamSynchronize(queue);
  expect(driver.memGetInfo().free).toBe(700);
  driver.memPoolTrimTo(pool, 0);
  expect(driver.memGetInfo().free).toBe(1000);
});

test("a pool has a limit, and its allocations outlive it", () => {
  const { driver, launch, read } = start(SMALL);
  const pool = driver.memPoolCreate({ allocType: 1, location: on(0), maxSize: 100 });
  const kept = driver.memAllocFromPoolAsync(60, pool, null);
  expect(outcomeOf(() => driver.memAllocFromPoolAsync(60, pool, null))).toBe("OUT_OF_MEMORY");
  driver.memPoolDestroy(pool);
  launch("store", null, kept, 7);
  expect(read(kept)).toEqual([7]);
  const { free } = driver.memGetInfo();
  driver.memFree(kept);
  expect(driver.memGetInfo().free).toBe(free + 60);
});

test("fresh memory of every kind is poisoned", () => {
  const { driver, read } = start();
  const fresh = [
    driver.memAlloc(8),
    driver.memAllocHost(8),
    driver.memAllocManaged(8, 1),
    driver.memAllocAsync(8, null),
  ];
  expect(fresh.flatMap((address) => read(address, 2))).toEqual(Array(8).fill(-1));
});

test("discarded memory is poisoned", () => {
  const { driver, stream, read } = start();
  const [managed, queue] = [driver.memAllocManaged(8, 1), stream()];
  driver.memsetD32Async(managed, 7, 2, queue);
  driver.memDiscardBatchAsync([managed], [4], 0, queue);
  expect(read(managed, 2)).toEqual([-1, 7]);
});

test("a free in a stream's order comes after that stream's work", () => {
  for (const seed of SEEDS) {
    const { driver, launch, stream, upload, read } = start({ seed });
    const [queue, to] = [stream(), upload([0])];
    const scratch = driver.memAllocAsync(4, queue);
    launch("store", queue, scratch, 7);
    driver.memcpyAsync(to, scratch, 4, queue);
    driver.memFreeAsync(scratch, queue);
    expect(() => driver.memFreeAsync(scratch, queue)).toThrow("already been freed");
    expect(read(to)).toEqual([7]);
  }
});

test.each([
  ["a copy from it", ({ driver, upload }, at, queue) => driver.memcpyAsync(upload([0]), at, 4, queue)],
  ["a copy to it", ({ driver, upload }, at, queue) => driver.memcpyAsync(at, upload([0]), 4, queue)],
  ["a fill", ({ driver }, at, queue) => driver.memsetD8Async(at, 0, 4, queue)],
  ["a kernel", ({ launch }, at, queue) => launch("store", queue, at, 7)],
])("%s faults when it runs, if another stream has freed the memory", (_, use) => {
  const tools = start();
  const { driver, stream } = tools;
  const [user, freer] = [stream(), stream()];
  const address = driver.memAllocAsync(4, freer);
  use(tools, address, user);
  driver.memFreeAsync(address, freer);
  expect(() => driver.streamSynchronize(user)).toThrow(/ILLEGAL_ADDRESS: .*in freed memory/);
});

test("memory faults if it is used before its stream has allocated it", () => {
  const { driver, hold, stream } = start();
  const [held, eager] = [stream(), stream()];
  hold(held);
  driver.memsetD8Async(driver.memAllocAsync(4, held), 0, 4, eager);
  expect(() => driver.streamSynchronize(eager)).toThrow("whose stream has not allocated it");
});

test("a release in the background waits for the device", async () => {
  const { driver, services, context, hold, stream } = start();
  const [queue, address] = [stream(), driver.memAlloc(4)];
  const release = hold(queue);
  driver.memsetD8Async(address, 0, 4, queue);
  driver.ctxSetCurrent(null);
  const freed = services.releaseInBackground(context, "memFree", address);
  expect(driver.ctxGetCurrent()).toBe(0n);
  release();
  await freed;
  driver.ctxSetCurrent(context);
  expect(driver.streamQuery(queue)).toBe(true);
  expect(outcomeOf(() => driver.memGetAddressRange(address))).toBe("NOT_FOUND");
});

test("long copies and fills are whole, though they run in slices", () => {
  const { driver } = start();
  const bytes = 5_000_004;
  const source = Buffer.alloc(bytes, "seventeen letters");
  const [address, back] = [driver.memAlloc(bytes), Buffer.alloc(bytes)];
  driver.memcpyHtoD(address, source, bytes);
  driver.memsetD32(address + 4n, 0x64636261, 1_000_001);
  driver.memcpyDtoH(back, address, bytes);
  expect(back.equals(source.fill("abcd", 4, 4_000_008))).toBe(true);
});

test("copies that would corrupt memory are refused", () => {
  const { driver } = start();
  const address = driver.memAlloc(64);
  expect(() => driver.memcpyAsync(address + 4n, address, 8, null)).toThrow("overlap");
  expect(() => driver.memcpyDtoH(new Uint8Array(4), address, 8)).toThrow(RangeError);
  expect(() => driver.memcpyHtoDAsync(address, new Uint8Array(4), 4, null)).toThrow(TypeError);
  expect(() => driver.memcpyHtoDAsync(address, driver.memAlloc(4), 4, null)).toThrow("host memory is needed");
});

test.each([
  ["plain", (driver) => driver.memAlloc(4), (driver, peer) => driver.ctxEnablePeerAccess(peer, 0)],
  [
    "pool",
    (driver) => driver.memAllocAsync(4, null),
    (driver) => driver.memPoolSetAccess(driver.deviceGetDefaultMemPool(1), [{ location: on(0), flags: 3 }]),
  ],
])("a kernel reaches another device's %s memory only once it has been given access", (_, allocate, grant) => {
  const outcomes = [false, true].map((granted) => {
    const { driver, launch, read } = start({ devices: 2 });
    const peer = driver.devicePrimaryCtxRetain(1);
    driver.ctxPushCurrent(peer);
    const address = allocate(driver);
    driver.ctxPopCurrent();
    if (granted) grant(driver, peer);
    launch("store", null, address, 7);
    return outcomeOf(() => expect(read(address)).toEqual([7]));
  });
  expect(outcomes).toEqual(["ILLEGAL_ADDRESS", "SUCCESS"]);
});

test("a host view is the memory itself, and revoking it keeps the contents", () => {
  const { driver, services, launch, read } = start();
  const [address, unreachable] = [driver.memAllocHost(4), vi.fn()];
  const view = services.viewHost(address, 4, unreachable);
  const array = new Int32Array(view.buffer);
  array[0] = 5;
  launch("add", null, address, 2);
  view.revoke();
  view.revoke();
  expect([array.length, unreachable.mock.calls.length, ...read(address)]).toEqual([0, 1, 7]);
  expect(() => services.readHost(driver.memAlloc(4), new Uint8Array(4))).toThrow("is device memory");
});
