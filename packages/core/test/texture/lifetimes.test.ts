import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Device } from "../../src/index.ts";
import { collectGarbage, holdStream, staysPending } from "../support/device.ts";
import { arrayOf, counting, fetched, kernelsOf } from "./support.ts";

const gpu = Device.get();
const ONE = { grid: 1, block: 1 };

/** The handles of the arrays that have been destroyed, all of which go to another thread. */
function watchReleases() {
  const spy = vi.spyOn(gpu.context.port.services, "releaseInBackground");
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.calls.map(([, , handle]) => handle);
}

describe("the order and lifetimes of textures", () => {
  test("each knows its device", () => {
    using pyramid = gpu.allocMipmappedArray("f32", [4], { surface: true });
    using texture = gpu.createTexture(pyramid);
    using surface = gpu.createSurface(pyramid.level(0));
    for (const { device } of [pyramid, pyramid.level(1), texture, surface]) expect(device).toBe(gpu);
  });

  test("a texture waits for a surface on another stream", async () => {
    const { paintLine } = await kernelsOf();
    using stream = gpu.createStream();
    using array = arrayOf("f32", [4], counting([4]), { surface: true });
    using surface = gpu.createSurface(array);
    using texture = gpu.createTexture(array);
    const release = await holdStream(stream);
    paintLine.launch({ grid: 4, block: 1, stream }, surface);
    const result = fetched("line", texture, [3]);
    expect(await staysPending(result)).toBe(true);
    release();
    expect(await result).toEqual([6]);
  });

  test("a write waits for a texture, and another texture does not", async () => {
    const { shade } = await kernelsOf();
    using stream = gpu.createStream();
    using array = arrayOf("f32", [1], Float32Array.of(5));
    using texture = gpu.createTexture(array);
    using out = gpu.zeros("f32", 1);
    const release = await holdStream(stream);
    shade.launch({ ...ONE, stream }, { scale: 2, texture }, out);
    expect(await fetched("line", texture, [0])).toEqual([5]);
    array.write(Float32Array.of(9));
    await sleep(20);
    release();
    expect([...(await out.read()), ...(await array.read())]).toEqual([10, 9]);
  });

  test("a texture in a table is ordered when the launch names it", async () => {
    const { fromTable } = await kernelsOf();
    using stream = gpu.createStream();
    using array = arrayOf("f32", [1], Float32Array.of(1));
    using texture = gpu.createTexture(array);
    using table = gpu.from([texture.handle], { type: "u64" });
    using out = gpu.zeros("f32", 1);
    const release = await holdStream(stream);
    array.write(Float32Array.of(2), { stream });
    fromTable.launch({ ...ONE, reads: [texture] }, table, out);
    await sleep(20);
    release();
    expect([...(await out.read())]).toEqual([2]);
    texture.close();
    expect(() => fromTable.launch({ ...ONE, reads: [texture] }, table, out)).toThrow(
      "fromTable: reads[0] needs a texture that it can use, got a closed one.",
    );
  });

  test("closing returns at once, and the array goes after its texture and the queued work", async () => {
    const { shade } = await kernelsOf();
    using stream = gpu.createStream();
    using out = gpu.zeros("f32", 1);
    const array = arrayOf("f32", [1], Float32Array.of(5));
    const { handle } = array;
    const texture = gpu.createTexture(array);
    const release = await holdStream(stream);
    const released = watchReleases();
    array.close();
    shade.launch({ ...ONE, stream }, { scale: 3, texture }, out);
    texture.close();
    expect(() => shade.launch(ONE, { scale: 3, texture }, out)).toThrow(/at .texture needs .* a closed one/);
    await sleep(30);
    expect(released()).not.toContain(handle);
    release();
    expect([...(await out.read())]).toEqual([15]);
    await vi.waitFor(() => expect(released()).toContain(handle));
  });

  test("a texture keeps a closed buffer's memory from being used again", async () => {
    const buffer = gpu.from(counting([256]));
    using texture = gpu.createTexture(buffer);
    buffer.close();
    using _next = gpu.zeros("f32", 256);
    expect(await fetched("byIndex", texture, [200])).toEqual([200]);
  });

  test("a forgotten array lasts until its texture is forgotten", async () => {
    let handle = 0n;
    const textures = (() => {
      const array = arrayOf("f32", [4], counting([4]));
      handle = array.handle;
      return [gpu.createTexture(array)];
    })();
    const released = watchReleases();
    await collectGarbage();
    expect(await fetched("line", textures[0], [2])).toEqual([2]);
    expect(released()).not.toContain(handle);
    textures.length = 0;
    await collectGarbage();
    await vi.waitFor(() => expect(released()).toContain(handle));
  });

  test("a graph replays copies, surfaces and textures that have been closed", async () => {
    const { paintLine, line } = await kernelsOf();
    using input = gpu.zeros("f32", 4);
    using points = gpu.from([3, 0, 0, 0], { type: "f32x4" });
    using out = gpu.zeros("f32", 1);
    using graph = gpu.capture(() => {
      using array = gpu.allocArray("f32", [4], { surface: true });
      using surface = gpu.createSurface(array);
      using texture = gpu.createTexture(array);
      array.copyFrom(input);
      paintLine.launch({ grid: 4, block: 1 }, surface);
      line.launch(ONE, texture, points, out);
    });
    for (const value of [10, 20]) {
      await sleep(20);
      input.fill(value);
      graph.launch();
      expect([...(await out.read())]).toEqual([value + 3]);
    }
  });

  test("a texture is no pointer and no struct", async () => {
    const { shade, fromTable } = await kernelsOf();
    using array = gpu.allocArray("f32", [1]);
    using texture = gpu.createTexture(array);
    expect(() => shade.launch(ONE, texture, null)).toThrow("needs a value of Material, got a texture.");
    expect(() => fromTable.launch(ONE, texture, null)).toThrow("needs a u64 buffer, got a Texture.");
  });
});
