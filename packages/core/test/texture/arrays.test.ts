import { describe, expect, test } from "vitest";
import { Device, StridedView } from "../../src/index.ts";
import { TEXELS } from "../../src/texture/formats.ts";
import { arrayOf, counting, fetched, kernelsOf } from "./support.ts";

const gpu = Device.get();

const KINDS = [
  { paint: "paintLine", shape: [7], options: {} },
  { paint: "paintPlane", shape: [3, 7], options: {} },
  { paint: "paintVolume", shape: [2, 3, 7], options: {} },
  { paint: "paintLines", shape: [3, 7], options: { layered: true } },
  { paint: "paintPlanes", shape: [2, 3, 7], options: { layered: true } },
  { paint: "paintCube", shape: [6, 3, 3], options: { cubemap: true } },
  { paint: "paintCubes", shape: [2, 6, 3, 3], options: { cubemap: true, layered: true } },
];

describe("arrays", () => {
  test.each(TEXELS)("$type comes back as it was written", async ({ type, channel, channels }) => {
    using source = gpu.from(counting([3, 5, channels]), { type: channel });
    const values = await source.read();
    using array = arrayOf(type, [3, 5], values);
    expect(array.byteLength).toBe(values.byteLength);
    expect(await array.read()).toEqual(values);
    expect(array.readSync()).toEqual(values);
  });

  test.each(KINDS)("$paint reads and writes a surface of $shape", async ({ paint, shape, options }) => {
    using array = arrayOf("f32", shape, counting(shape), { ...options, surface: true });
    using surface = gpu.createSurface(array);
    const [x, y = 1, z = 1, w = 1] = shape.toReversed();
    (await kernelsOf())[paint].launch({ grid: [x, y, z * w], block: 1 }, surface);
    expect(await array.read()).toEqual(counting(shape).map((index) => 2 * index));
  });

  test.each(KINDS)(
    "$shape $options is copied between arrays and padded views",
    async ({ shape, options }) => {
      using padded =
        shape.length > 1 ? gpu.allocPitched("f32", shape) : new StridedView(gpu.alloc("f32", 7), shape);
      using first = gpu.allocArray("f32", shape, options);
      using second = gpu.allocArray("f32", shape, options);
      padded.write(counting(shape));
      first.copyFrom(padded);
      second.copyFrom(first);
      second.copyFrom(second);
      padded.buffer.fill(-1);
      second.copyTo(padded);
      expect(await second.read()).toEqual(counting(shape));
      expect(await padded.read()).toEqual(counting(shape));
    },
  );

  test.each([
    { shape: [3, 4], strides: [1, 3], offset: 0 },
    { shape: [3, 4], strides: [-4, 1], offset: 8 },
    { shape: [3, 4], strides: [7, 1], offset: 5 },
    { shape: [2, 2, 3], strides: [20, 5, 1], offset: 1 },
  ])("a view with the strides $strides is copied both ways", async ({ shape, ...layout }) => {
    using buffer = gpu.from(counting([40]));
    using array = gpu.allocArray("f32", shape);
    const view = new StridedView(buffer, shape, layout);
    const expected = await view.read();
    array.copyFrom(view);
    expect(await array.read()).toEqual(expected);
    buffer.fill(0);
    array.copyTo(view);
    expect(await view.read()).toEqual(expected);
    expect((await buffer.read()).filter(Boolean)).toHaveLength(expected.filter(Boolean).length);
  });

  test("pinned and managed buffers are copied both ways", async () => {
    using pinned = gpu.allocPinned("u8x4", 6);
    using managed = gpu.allocManaged("u8", 24);
    using array = gpu.allocArray("u8x4", [2, 3]);
    pinned.array.set(counting([24]));
    array.copyFrom(pinned);
    array.copyTo(managed);
    await managed.ready();
    expect([...managed.array]).toEqual([...counting([24])]);
  });

  test("a row of a million bytes is copied whole", async () => {
    const values = counting([65536, 4]);
    using array = arrayOf("f32x4", [65536], values);
    expect(Buffer.from((await array.read()).buffer).equals(Buffer.from(values.buffer))).toBe(true);
  });

  test("a copy that does not fit says why", () => {
    using array = gpu.allocArray("u8x4", [2, 3]);
    using layers = gpu.allocArray("u8x4", [2, 3], { layered: true });
    using turned = gpu.allocArray("u8x4", [3, 2]);
    using floats = gpu.allocArray("f32", [2, 3]);
    expect(() => array.write(new Uint8Array(6))).toThrow(
      "write needs 24 elements for [2, 3] of u8x4, got 6.",
    );
    expect(() => array.write(new Float32Array(6))).toThrow(/needs a Uint8Array, got a Float32Array/);
    expect(() => array.copyFrom(gpu.alloc("f32", 6))).toThrow("needs a buffer of u8x4, got an f32 buffer");
    expect(() => array.copyTo(gpu.alloc("u8x4", 5))).toThrow(/needs 6 elements .* got 5/);
    expect(() => array.copyFrom(turned)).toThrow("needs the shape [2, 3], got [3, 2]");
    expect(() => array.copyFrom(floats)).toThrow('needs texels of type u8x4, got "f32"');
    expect(() => array.copyFrom(layers)).toThrow("between rows and layers");
    expect(() => array.copyTo(layers)).toThrow("use copyFrom");
    expect(() => gpu.createSurface(array)).toThrow("{ surface: true }");
    array.close();
    expect(() => array.readSync()).toThrow("readSync: the array is closed.");
    expect(() => gpu.createTexture(array)).toThrow("createTexture: the array is closed.");
  });

  test.each([
    [[2 ** 24], {}, "TEXTURE1D_WIDTH"],
    [[2 ** 20, 1], {}, "TEXTURE2D_HEIGHT"],
    [[2 ** 16, 1, 1], { surface: true }, "SURFACE3D_DEPTH"],
    [[2 ** 13, 1], { layered: true }, "TEXTURE1D_LAYERED_LAYERS"],
    [[6, 2 ** 16, 2 ** 16], { cubemap: true }, "TEXTURECUBEMAP_WIDTH"],
    [[1, 2 ** 16], { gather: true }, "TEXTURE2D_GATHER_WIDTH"],
  ])("%j %j names the limit that it passes", (shape, options, limit) => {
    expect(() => gpu.allocArray("u8", shape, options)).toThrow(`past the device's MAXIMUM_${limit}, `);
  });
});

describe("mipmapped arrays", () => {
  /** Each texel holds ten times its level. */
  function pyramid(shape, options) {
    const mipmaps = gpu.allocMipmappedArray("f32", shape, options);
    for (let index = 0; index < mipmaps.levels; index++) {
      using level = mipmaps.level(index);
      level.write(counting(level.shape).fill(10 * index));
    }
    return mipmaps;
  }
  const atLevels = (...levels) => levels.map((level) => [0.5, 0.5, 0, level]);

  test.each(KINDS)("the last level of $shape $options holds its own texels", async ({ shape, options }) => {
    using mipmaps = pyramid(shape, options);
    const last = mipmaps.level(mipmaps.levels - 1);
    const { Width } = gpu.context.driver.array3DGetDescriptor(last.handle);
    expect([Width, last.shape.at(-1)]).toEqual([1, 1]);
    expect(await last.read()).toEqual(counting(last.shape).fill(10 * (mipmaps.levels - 1)));
  });

  test("levels halve, and close with the whole", () => {
    using mipmaps = gpu.allocMipmappedArray("f32", [3, 5, 12], { layered: true });
    const levels = [0, 1, 2, 3].map((index) => mipmaps.level(index));
    expect(levels.map(({ shape }) => `${shape}`)).toEqual(["3,5,12", "3,2,6", "3,1,3", "3,1,1"]);
    expect(() => mipmaps.level(4)).toThrow("level needs an integer from 0 to 3, got 4.");
    levels[0].close();
    expect(levels[1].closed).toBe(false);
    mipmaps.close();
    expect(levels[1].closed).toBe(true);
  });

  test.each([
    [{}, [0, 10, 30], [0, 1.25, 9]],
    [{ mipmapFilter: "linear", trilinearOptimization: false }, [5, 12.5], [0.5, 1.25]],
    [{ mipmapRange: [1, 2] }, [10, 20], [0, 3]],
  ])("%j picks levels", async (options, expected, levels) => {
    using mipmaps = pyramid([8, 8]);
    using texture = gpu.createTexture(mipmaps, options);
    expect(await fetched("atLevel", texture, atLevels(...levels))).toEqual(expected);
  });

  test.each([
    [{}, 20],
    [{ mipmapBias: 1 }, 30],
    [{ maxAnisotropy: 4, filter: "linear" }, 0],
  ])("with %j, a slope of four texels by one reads %d", async (options, expected) => {
    using mipmaps = pyramid([16, 16]);
    using texture = gpu.createTexture(mipmaps, options);
    expect(await fetched("bySlope", texture, [[0.5, 0.5, 4 / 16, 1 / 16]])).toEqual([expected]);
  });

  test("a cubemap has levels", async () => {
    using mipmaps = pyramid([6, 4, 4], { cubemap: true });
    using texture = gpu.createTexture(mipmaps);
    expect(await fetched("cubeAtLevel", texture, [[1, 0, 0, 2]])).toEqual([20]);
  });

  test("a surface writes a level, and a texture reads it", async () => {
    using mipmaps = pyramid([4, 4], { surface: true });
    using surface = gpu.createSurface(mipmaps.level(1));
    using texture = gpu.createTexture(mipmaps);
    (await kernelsOf()).paintPlane.launch({ grid: [2, 2], block: 1 }, surface);
    expect(await fetched("atLevel", texture, [[0.75, 0.75, 0, 1]])).toEqual([13]);
  });
});
