import { describeWith } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { Device, StridedView } from "../../src/index.ts";
import { texelOf } from "../../src/texture/formats.ts";
import { checkGeometry, extentOf, limitsOf } from "../../src/texture/geometry.ts";
import { samplingOf } from "../../src/texture/sampling.ts";
import { emulator } from "../support/device.ts";

const gpu = Device.get();
const viewOf = (type, shape, options) => new StridedView(gpu.alloc(type, 4096), shape, options);

test.each([
  ["f64", [4], {}, /type needs 1, 2 or 4 channels of .*, got "f64"/],
  ["f32x3", [4], {}, /got "f32x3"/],
  ["f32", 4, {}, "shape needs an array, got 4"],
  ["f32", [4, 0], {}, /shape\[1\] needs an integer from 1 to/],
  ["f32", [2 ** 32 + 1], {}, /shape\[0\] needs an integer from 1 to/],
  ["f32", [], {}, "needs the shape [width], [height, width] or [depth, height, width], got []"],
  ["f32", [2, 2, 2, 2], {}, "got [2, 2, 2, 2]"],
  ["f32", [4], { layered: true }, "[layers, width] or [layers, height, width], got [4]"],
  ["f32", [6, 4, 5], { cubemap: true }, "needs the shape [6, size, size]"],
  ["f32", [12, 4, 4], { cubemap: true, layered: true }, "needs the shape [layers, 6, size, size]"],
  ["f32", [2, 4, 4], { gather: true }, "gather needs the shape [height, width]"],
  ["f32", [4], { surfaces: true }, 'Did you mean "surface"?'],
])("an array of %s %j with %j is refused", (type, shape, options, message) => {
  expect(() => gpu.allocArray(type, shape, options)).toThrow(message);
  expect(() => gpu.allocMipmappedArray(type, shape, options)).toThrow(message);
});

test("layers do not add to a mipmap's levels", () => {
  expect(() => gpu.allocMipmappedArray("u8", [100, 4, 7], { layered: true, levels: 4 })).toThrow(
    "levels needs an integer from 1 to 3, got 4.",
  );
});

test.each([
  [[7], {}, [7, 0, 0]],
  [[3, 7], {}, [7, 3, 0]],
  [[2, 3, 7], {}, [7, 3, 2]],
  [[3, 7], { layered: true }, [7, 0, 3]],
  [[2, 3, 7], { layered: true }, [7, 3, 2]],
  [[6, 3, 3], { cubemap: true }, [3, 3, 6]],
  [[2, 6, 3, 3], { cubemap: true, layered: true }, [3, 3, 12]],
])("%j with %j has the driver's extent %j, and limits that exist", (shape, options, extent) => {
  const geometry = checkGeometry("test", "f32", shape, options);
  expect(Object.values(extentOf(geometry))).toEqual(extent);
  const limits = [
    limitsOf(geometry, false),
    limitsOf(geometry, true),
    limitsOf({ ...geometry, surface: true }),
  ];
  expect(limits.flat().filter((name) => !(name in gpu.context.driver.CUdevice_attribute))).toEqual([]);
});

test.each([
  ["u8", { filter: "linear" }, "a linear filter needs floats, or integers with normalizedValues"],
  ["f32", { filter: "cubic" }, 'filter needs one of "point", "linear"'],
  ["i32", { normalizedValues: true }, "normalizedValues needs integers of 8 or 16 bits, got i32"],
  ["u8", { srgb: true }, "srgb needs u8 channels and normalizedValues"],
  ["f32", { addressMode: "wrap" }, 'the addressMode "wrap" needs normalizedCoordinates'],
  ["f32", { addressMode: { z: "border" } }, 'unknown option "z"'],
  ["f32", { addressMode: ["wrap"] }, "addressMode needs an object of options"],
  ["f32", { borderColor: [1] }, 'borderColor needs the addressMode "border"'],
  ["f32x2", { addressMode: "border", borderColor: [1] }, "as many numbers as f32x2 has channels"],
  ["u8", { addressMode: "border", borderColor: [0.5] }, "borderColor[0] needs an integer from 0 to 255"],
  ["i32", { addressMode: "border", borderColor: [-5000000] }, "signalling NaN"],
  ["f32", { seamless: true }, "seamless needs a cubemap"],
  ["f32", { mipmapBias: 1 }, "mipmapBias needs a mipmapped array"],
  ["f32", { maxAnisotropy: 17 }, "maxAnisotropy needs an integer from 1 to 16"],
  ["f32", { normalized: true }, 'unknown option "normalized"'],
  ["f64", {}, "the element type needs 1, 2 or 4 channels"],
])("a texture of %s with %j is refused", (type, options, message) => {
  using view = gpu.allocPitched(type, [4, 4]);
  expect(() => gpu.createTexture(view, options)).toThrow(message);
});

test.each([
  [{ normalizedCoordinates: false }, "a mipmap or a cubemap needs normalizedCoordinates"],
  [{ mipmapRange: [0, 3] }, "mipmapRange[1] needs a level from 0 to 2, got 3"],
  [{ mipmapRange: [2, 1] }, "mipmapRange needs [first, last], got [2, 1]"],
  [{ mipmapBias: Number.NaN }, "mipmapBias needs a finite number"],
])("a texture of three levels with %j is refused", (options, message) => {
  const source = { texel: texelOf("test", "f32"), rank: 2, levels: 3 };
  expect(() => samplingOf(gpu.context, source, options)).toThrow(message);
});

test("memory that a texture cannot be made over is refused", () => {
  const buffer = gpu.alloc("f32", 1024);
  const refusal = (source, options) => expect(() => gpu.createTexture(source, options));
  refusal(new Float32Array(4)).toThrow("a buffer or a StridedView, got a Float32Array");
  refusal(buffer, { filter: "linear" }).toThrow("a buffer is fetched by index");
  refusal(buffer.subarray(1)).toThrow(/starts at a multiple of \d+ bytes, got some that starts 4 past one/);
  refusal(buffer.subarray(0, 0)).toThrow("at least one texel");
  refusal(viewOf("f32", [64])).toThrow("the shape [height, width], got [64]");
  refusal(viewOf("f32", [4, 5])).toThrow("got 20 bytes on axis 0. allocPitched()");
  refusal(viewOf("f32", [8, 8], { strides: [1, 8] })).toThrow("last stride is 1, got 8");
  refusal(viewOf("f32", [8, 16], { strides: [8, 1] })).toThrow("rows do not overlap");
  expect(() => gpu.createSurface(buffer)).toThrow("needs a TextureArray, got an f32 buffer");
  const closing = {
    get srgb() {
      buffer.close();
      return false;
    },
  };
  refusal(buffer, closing).toThrow("got a closed buffer");
});

test.each([
  ["f32", [4, 8], undefined, "box needs an array, got undefined"],
  ["f32", [4, 8], { box: [4] }, "box needs a number for each axis of [4, 8]"],
  ["f32", [4, 8], { box: [257, 4] }, "box[0] needs an integer from 1 to 256"],
  ["f32", [4, 8], { box: [4, 2] }, "a row of the box needs a multiple of 16 bytes, got 8"],
  ["f32", [4, 16], { box: [4, 16], swizzle: 32 }, "64 bytes, which is more than the swizzle, 32"],
  ["f32", [4, 8], { box: [4, 4], swizzle: 16 }, "swizzle needs one of 0, 32, 64, 128"],
  ["f32", [4, 8], { box: [4, 4], elementStrides: [1, 2] }, "the last of elementStrides must be 1"],
  ["f32", [4, 6], { box: [4, 4] }, "multiples of 16 bytes, got 24 bytes on axis 0"],
  ["f32", [1, 1, 1, 1, 1, 4], { box: [4] }, "needs 1 to 5 sizes"],
  ["f32", [2, 2, 4], { box: [1, 1, 4], interleave: 16 }, "needs 4 to 6 sizes"],
  ["f32", [2, 2, 4, 8], { box: [1, 1, 4, 8], interleave: 16 }, "end in 4 channels"],
  ["f32", [2, 2, 4, 4], { box: [1, 2, 4, 4], interleave: 16 }, "one group of channels"],
  ["f32", [2, 2, 4, 8], { box: [1, 1, 4, 8], interleave: 32 }, "needs a swizzle of 32"],
  ["f32", [2, 2, 8, 4], { box: [1, 1, 6, 4], interleave: 16 }, "a width that is a multiple of 4, got 6"],
  ["i32", [4, 8], { box: [4, 4], outOfBounds: "nan" }, "needs a view of f16, bf16, f32 or f64"],
  ["f64", [4, 8], { box: [4, 4], format: "tf32" }, "format needs a view of f32"],
  ["f32x4", [4, 8], { box: [4, 4] }, "needs a view of scalars"],
])("a tensor map of %s %j with %j is refused", (type, shape, options, message) => {
  expect(() => gpu.createTensorMap(viewOf(type, shape), options)).toThrow(message);
});

test("a tensor map needs an aligned view", () => {
  expect(() => gpu.createTensorMap(gpu.alloc("f32", 4), { box: [4] })).toThrow("needs a StridedView");
  expect(() => gpu.createTensorMap(viewOf("f32", [4], { offset: 1 }), { box: [4] })).toThrow(
    "starts at a multiple of 16 bytes",
  );
});

test("OpenGL's names, targets and types are checked first", () => {
  expect(() => gpu.registerGLBuffer(0, "f32")).toThrow("name needs an integer from 1 to");
  expect(() => gpu.registerGLBuffer(1, "float")).toThrow("type needs a type");
  expect(() => gpu.registerGLBuffer(1, "f32", { access: "write" })).toThrow("access needs one of");
  expect(() => gpu.registerGLImage(1, "u8x3")).toThrow("1, 2 or 4 channels");
  expect(() => gpu.registerGLImage(1, "u8", { target: 0x0de0 })).toThrow("one of GL_TEXTURE_2D, ");
});

describeWith(emulator, "the emulator", () => {
  test("refuses tensor maps by name", () => {
    expect(() => gpu.createTensorMap(viewOf("f32", [4]), { box: [4] })).toThrow(/^Tensor maps need/);
  });

  test("memory of another device is refused", () => {
    expect(() => Device.get(1).createTexture(gpu.alloc("f32", 4))).toThrow("a buffer on device 0, not 1");
  });
});
