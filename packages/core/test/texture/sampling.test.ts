import { describe, expect, test } from "vitest";
import { Device } from "../../src/index.ts";
import { arrayOf, counting, fetched } from "./support.ts";

const gpu = Device.get();
const near = (values) => values.map((value) => expect.closeTo(value, 2));
const FACES = [
  [1, 0, 0],
  [-1, 0, 0],
  [0, 1, 0],
  [0, -1, 0],
  [0, 0, 1],
  [0, 0, -1],
];

describe("textures", () => {
  test.each([
    ["line", [5], {}, [3], [3]],
    [
      "plane",
      [3, 5],
      {},
      [
        [4, 2],
        [1, 1],
      ],
      [14, 6],
    ],
    [
      "volume",
      [2, 3, 5],
      {},
      [
        [4, 2, 1],
        [0, 1, 1],
      ],
      [29, 20],
    ],
    ["lines", [3, 5], { layered: true }, [[1, 0, 0, 2]], [11]],
    ["planes", [2, 3, 5], { layered: true }, [[1, 2, 0, 1]], [26]],
    ["cube", [6, 1, 1], { cubemap: true }, FACES, [0, 1, 2, 3, 4, 5]],
    ["cubes", [2, 6, 1, 1], { cubemap: true, layered: true }, [[0, -1, 0, 1]], [9]],
    ["gather", [2, 2], { gather: true }, [[1, 1]], [2, 3, 1, 0]],
  ])("%s fetches from %j", async (kernel, shape, options, points, expected) => {
    using array = arrayOf("f32", shape, counting(shape), options);
    using texture = gpu.createTexture(array);
    expect(await fetched(kernel, texture, points)).toEqual(expected);
  });

  test.each([
    [{}, [-1, 1.9, 9], [0, 1, 3]],
    [{ filter: "linear" }, [1, 2.75], [0.5, 2.25]],
    [{ addressMode: "border" }, [3, 4], [3, 0]],
    [{ addressMode: "border", borderColor: [-7.5] }, [-1, 3, 4], [-7.5, 3, -7.5]],
    [{ normalizedCoordinates: true }, [0.6, 1.1], [2, 3]],
    [{ normalizedCoordinates: true, addressMode: "wrap" }, [1.3, -0.1], [1, 3]],
    [{ normalizedCoordinates: true, addressMode: "mirror" }, [1.3, -0.1], [2, 0]],
  ])("%j", async (options, points, expected) => {
    using array = arrayOf("f32", [4], counting([4]));
    using texture = gpu.createTexture(array, options);
    expect(await fetched("line", texture, points)).toEqual(expected);
  });

  test("each axis has its own address mode", async () => {
    using array = arrayOf("f32", [4, 4], counting([4, 4]));
    using texture = gpu.createTexture(array, { normalizedCoordinates: true, addressMode: { x: "wrap" } });
    expect(await fetched("plane", texture, [[1.3, 1.3]])).toEqual([13]);
  });

  test.each([
    ["u8x4", Uint8Array.of(0, 51, 102, 255), { normalizedValues: true }, [0, 0.2, 0.4, 1]],
    ["i16x4", Int16Array.of(-32767, 0, 16384, 32767), { normalizedValues: true }, [-1, 0, 0.5, 1]],
    ["u8x4", Uint8Array.of(0, 128, 255, 128), { normalizedValues: true, srgb: true }, [0, 0.216, 1, 0.502]],
    ["f16x4", Uint16Array.of(0x3c00, 0xc000, 0x3800, 0), {}, [1, -2, 0.5, 0]],
  ])("%s %j reads as floats with %j", async (type, values, options, expected) => {
    using array = arrayOf(type, [1, 1], values);
    using texture = gpu.createTexture(array, options);
    expect(await fetched("floats", texture, [0])).toEqual(near(expected));
  });

  test.each([
    ["u8x4", Uint8Array.of(1, 2, 3, 255), [9, 8, 7, 200]],
    ["i8x4", Int8Array.of(1, -2, 3, -128), [-1, -128, 7, 127]],
    ["i32x4", Int32Array.of(1, -2, 2 ** 30, 4), [-1, -5, 2 ** 31 - 1, -(2 ** 31)]],
  ])("%s and its border read as integers", async (type, values, borderColor) => {
    using array = arrayOf(type, [1, 1], values);
    using texture = gpu.createTexture(array, { addressMode: "border", borderColor });
    expect(await fetched("integers", texture, [0, 5])).toEqual([...values, ...borderColor]);
  });

  test("the border of normalized integers is a float", async () => {
    using array = arrayOf("u8", [1], Uint8Array.of(255));
    using texture = gpu.createTexture(array, {
      normalizedValues: true,
      addressMode: "border",
      borderColor: [0.4],
    });
    expect(await fetched("line", texture, [0, 5])).toEqual(near([1, 0.4]));
  });

  test.each([
    [false, 0],
    [true, 1],
  ])("with seamless %j, the edge of a face reads about %d", async (seamless, expected) => {
    const faces = counting([6, 2, 2]).map((index) => index >> 2);
    using array = arrayOf("f32", [6, 2, 2], faces, { cubemap: true });
    using texture = gpu.createTexture(array, { filter: "linear", seamless });
    expect(await fetched("cube", texture, [[1, 0.9999, 0]])).toEqual(near([expected]));
  });

  test("a buffer is fetched by index", async () => {
    using buffer = gpu.from(counting([1000]));
    using texture = gpu.createTexture(buffer.subarray(128, 256));
    expect(await fetched("byIndex", texture, [0, 127, 128])).toEqual([128, 255, 0]);
  });

  test("a padded view is filtered", async () => {
    using view = gpu.allocPitched("f32", [3, 5]);
    view.write(counting([3, 5]));
    using texture = gpu.createTexture(view.slice([1, 3]), { filter: "linear" });
    expect(
      await fetched("plane", texture, [
        [0.5, 0.5],
        [2, 1],
      ]),
    ).toEqual([5, 9]);
  });

  test("a view that is too large names the limit", () => {
    using view = gpu.allocPitched("u8", [gpu.attribute("MAXIMUM_TEXTURE2D_LINEAR_HEIGHT") + 1, 1]);
    expect(() => gpu.createTexture(view)).toThrow("MAXIMUM_TEXTURE2D_LINEAR_HEIGHT");
  });

  test("the longest buffer is fetched to its end, and a longer one is refused", async () => {
    const { driver } = gpu.context;
    const most = driver.deviceGetTexture1DLinearMaxWidth(driver.CUarray_format.UNSIGNED_INT8, 1, gpu.handle);
    using buffer = gpu.zeros("u8", most + 1);
    buffer.subarray(-257).fill(255);
    using texture = gpu.createTexture(buffer.subarray(0, most), { normalizedValues: true });
    expect(await fetched("byIndex", texture, [0, most - 128])).toEqual([0, 1]);
    expect(() => gpu.createTexture(buffer)).toThrow(`needs at most ${most} texels of u8, got ${most + 1}.`);
  });
});
