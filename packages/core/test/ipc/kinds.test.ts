import { openSync } from "node:fs";
import { describeWith, gpu as realGpu } from "@cuda-node/testing";
import { expect, onTestFinished, test } from "vitest";
import { Device } from "../../src/index.ts";
import { startPeer } from "../support/peer.ts";

function peerWith(fds) {
  const peer = startPeer({ fds });
  onTestFinished(() => peer.kill());
  return peer;
}

describeWith(realGpu, "other kinds of memory between processes", () => {
  const gpu = Device.get();

  test("a pinned pool's buffer has one array in both processes, which kernels reach", async () => {
    using pool = gpu.createIpcPool({ kind: "pinned" });
    using x = gpu.allocPinned("i32", 2, { memory: pool });
    x.fill(4);
    const use = async ({ gpu }, poolHandle, handle) => {
      const x = await gpu.importBuffer(handle, { pool: gpu.importPool(poolHandle, 4) });
      x.array[0] += 1;
      (await gpu.compile("__global__ void twice(int* x) { x[1] *= 2; }")).kernels.twice.launch(
        { threads: 1 },
        x,
      );
      await x.ready();
    };
    await peerWith([pool.fd]).run(use, pool.export(), await x.export());
    expect(x.array).toEqual(Int32Array.of(5, 8));
  });

  test("a growable buffer is shared across all of its pieces, and outlives its exporter's", async () => {
    const x = gpu.allocGrowable("i32", 0, { maxLength: 1 << 26, ipc: "fd" });
    for (const length of [3, 1 << 20, 1 << 21]) x.grow(length);
    x.fill(2);
    const peer = peerWith(x.fds);
    const open = async (scope, handle) => {
      scope.x = await scope.gpu.importBuffer(handle, { fd: 4 });
      const sum = (await scope.x.read()).reduce((a, b) => a + b);
      scope.x.fill(3);
      await scope.x.ready();
      return sum;
    };
    expect(await peer.run(open, await x.subarray(1).export())).toBe(2 * (x.length - 1));
    const values = await x.read();
    expect([values[0], values[1], values.at(-1)]).toEqual([2, 3, 3]);
    x.close();
    expect(await peer.run(({ x }) => x.subarray(-1).read())).toEqual([3]);
  });

  test("descriptors that are not the buffer's are refused", async () => {
    const options = { maxLength: 16, ipc: "fd" };
    using x = gpu.allocGrowable("u8", 16, options);
    using other = gpu.allocGrowable("u8", 16, options);
    const peer = peerWith([...other.fds, openSync("/dev/null")]);
    const open = ({ gpu }, handle, fd) => gpu.importBuffer(handle, { fd });
    const handle = await x.export();
    for (const fd of [4, 5])
      await expect(peer.run(open, handle, fd)).rejects.toMatchObject({ code: "ERR_INVALID_HANDLE" });
    await expect(peer.run(({ gpu }, handle) => gpu.importBuffer(handle), handle)).rejects.toThrow(
      "fd needs an integer",
    );
  });

  test("a growable buffer is shared only when asked, and in ways that the system has", async () => {
    using x = gpu.allocGrowable("u8", 1, { maxLength: 1 });
    await expect(x.export()).rejects.toThrow("a growable one with `ipc`");
    expect(() => x.fds).toThrow('{ ipc: "fd" }');
    expect(() => gpu.allocGrowable("u8", 1, { maxLength: 1, ipc: "win32" })).toThrow(
      'no handles of the type "win32"',
    );
    x.grantAccess(gpu);
    expect(await x.read()).toEqual(Uint8Array.of(0));
  });
});
