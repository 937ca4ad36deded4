import { reset } from "@cuda-node/emulator";
import { describeWith } from "@cuda-node/testing";
import { expect, onTestFinished, test } from "vitest";
import { Device } from "../src/index.ts";
import { commonKernels, emulator, holdStream, staysPending } from "./support/device.ts";

const ONE = { threads: 1 };

test("a pool reuses memory across streams in the ways that it was allowed", () => {
  const gpu = Device.get();
  using pool = gpu.createPool({ reuse: { opportunistic: false } });
  expect(pool.reuse).toEqual({ afterEvents: true, opportunistic: false, byWaiting: true });
  using strict = gpu.createPool({ reuse: { afterEvents: false, byWaiting: false } });
  expect(strict.reuse).toEqual({ afterEvents: false, opportunistic: true, byWaiting: false });
  expect(() => gpu.createPool({ reuse: { events: false } })).toThrow("unknown option");
});

test("access is not withdrawn from a pool's own device, or from memory that is the host's", async () => {
  const gpu = Device.get();
  using pool = gpu.createPool();
  using pinned = gpu.createPool({ kind: "pinned" });
  await expect(pool.revokeAccess(gpu)).rejects.toThrow("always has access");
  await expect(pinned.revokeAccess(gpu)).rejects.toThrow("every device can reach");
  expect([pool, pinned].map((each) => each.isAccessibleBy(gpu))).toEqual([true, true]);
});

describeWith(emulator, "a pool and another device", () => {
  async function twoDevices() {
    reset({ devices: 2 });
    onTestFinished(() => reset({ devices: 1 }));
    const [home, guest] = Device.list();
    return { home, guest, add: (await commonKernels(guest)).add };
  }

  test("every device reaches a pinned pool", async () => {
    const { home, add } = await twoDevices();
    using x = home.allocPinned("u32", 1, { memory: home.createPool({ kind: "pinned" }) });
    add.launch(ONE, x, 2, 1);
    expect(await x.read()).toEqual(Uint32Array.of(2));
  });

  test("withdrawn access lets queued work finish, and refuses new launches and old graphs", async () => {
    const { home, guest, add } = await twoDevices();
    using pool = home.createPool();
    using x = home.zeros("u32", 1, { memory: pool });
    const inDriver = () => home.context.port.bindings.memPoolGetAccess(pool.handle, { type: 1, id: 1 });
    pool.grantAccess(guest);
    using graph = guest.capture(() => add.launch(ONE, x, 10, 1));
    const release = await holdStream(guest.stream, guest);
    add.launch(ONE, x, 1, 1);
    const revoking = pool.revokeAccess(guest);
    expect(() => add.launch(ONE, x, 1, 1)).toThrow("a buffer on device 0, not 1");
    expect(() => graph.launch()).toThrow("may no longer reach");
    expect([await staysPending(revoking), pool.isAccessibleBy(guest), inDriver()]).toEqual([true, false, 3]);
    release();
    await revoking;
    expect(inDriver()).toBe(0);

    pool.grantAccess(guest);
    const overtaken = pool.revokeAccess(guest);
    pool.grantAccess(guest);
    await overtaken;
    graph.launch();
    expect(await x.read()).toEqual(Uint32Array.of(11));
    await expect(home.pool.revokeAccess(guest)).rejects.toThrow("other threads");
  });
});
