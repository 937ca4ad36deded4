import { describeWith } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { covers, driver } from "../../src/bindings.ts";
import { attribute, describeOnGpu, download, kernel, sequence, upload } from "../../src/gpu.ts";
import { askPython, cudaPython } from "../../src/witnesses.ts";

const { CUmemorytype: Memory, CUaddress_mode: Address, CUfilter_mode: Filter } = driver;
const ROW = { WidthInBytes: 16, Height: 1 };

// CUDA C++ no longer has texture or surface references, but PTX does.
const REFERENCES = `.version 7.0
.target sm_75
.address_size 64
.global .texref picture;
.global .surfref canvas;
.visible .entry copy() {
  .reg .b32 x, a, b, c, d;
  mov.u32 x, 1;
  tex.1d.v4.s32.s32 {a, b, c, d}, [picture, {x}];
  mov.u32 x, 0;
  sust.b.1d.b32.trap [canvas, {x}], {a};
  ret;
}`;

function newArray(Height: number, Format: number = driver.CUarray_format.FLOAT) {
  return driver.array3DCreate({
    Width: 4,
    Height,
    Format,
    NumChannels: 1,
    Flags: driver.CUDA_ARRAY3D_SURFACE_LDST,
  });
}

function encodeTiles(address: bigint) {
  return driver.tensorMapEncodeTiled(
    driver.CUtensorMapDataType.INT32,
    address,
    [8, 4],
    [32],
    [4, 2],
    [1, 1],
    0,
    0,
    0,
    0,
  );
}

describeOnGpu("the driver's textures, surfaces and tensor maps", () => {
  covers("CUDA_TEXOBJECT", "a texture filters between texels and into its border", () => {
    const [hArray, out] = [newArray(1), driver.memAlloc(16)];
    const srcHost = Float32Array.of(0, 2, 4, 8);
    driver.memcpy2D({
      srcMemoryType: Memory.HOST,
      srcHost,
      srcPitch: 16,
      dstMemoryType: Memory.ARRAY,
      dstArray: hArray,
      ...ROW,
    });
    const resource = { resType: driver.CUresourcetype.ARRAY, res: { array: { hArray } } };
    const sampling = {
      addressMode: [Address.BORDER, Address.CLAMP, Address.CLAMP],
      filterMode: Filter.LINEAR,
    };
    const texture = driver.texObjectCreate(resource, { ...sampling, borderColor: [100, 0, 0, 0] }, null);
    driver.launchKernel(kernel("sample"), 1, 1, 1, 4, 1, 1, 0, null, [out, texture]);
    expect(download(out, 4, Float32Array)).toEqual([1, 3, 6, 54]);
    expect(driver.texObjectGetResourceDesc(texture)).toMatchObject(resource);
    // The driver gives no border colour back.
    expect(driver.texObjectGetTextureDesc(texture)).toMatchObject(sampling);
    driver.texObjectDestroy(texture);
  });

  covers("CUDA_SURFOBJECT", "a kernel writes through a surface", () => {
    const [hArray, dstHost] = [newArray(1), new Float32Array(4)];
    const resource = { resType: driver.CUresourcetype.ARRAY, res: { array: { hArray } } };
    const surface = driver.surfObjectCreate(resource);
    driver.launchKernel(kernel("paint"), 1, 1, 1, 4, 1, 1, 0, null, [surface]);
    driver.memcpy2D({
      srcMemoryType: Memory.ARRAY,
      srcArray: hArray,
      dstMemoryType: Memory.HOST,
      dstHost,
      dstPitch: 16,
      ...ROW,
    });
    expect([...dstHost]).toEqual([0, 10, 20, 30]);
    expect(driver.surfObjectGetResourceDesc(surface)).toMatchObject(resource);
    driver.surfObjectDestroy(surface);
    driver.arrayDestroy(hArray);
  });

  covers("CUDA_MODULE_DEPRECATED", "a kernel copies from a texture reference to a surface reference", () => {
    const { SIGNED_INT32 } = driver.CUarray_format;
    const [module, array, first] = [
      driver.moduleLoadData(REFERENCES),
      newArray(0, SIGNED_INT32),
      new Int32Array(1),
    ];
    const picture = driver.moduleGetTexRef(module, "picture");
    driver.texRefSetFormat(picture, SIGNED_INT32, 1);
    driver.texRefSetFlags(picture, driver.CU_TRSF_READ_AS_INTEGER);
    expect(driver.texRefSetAddress(picture, upload([5, 6]), 8)).toBe(0);
    driver.surfRefSetArray(driver.moduleGetSurfRef(module, "canvas"), array, 0);
    driver.launchKernel(kernel("copy", module), 1, 1, 1, 1, 1, 1, 0, null, null);
    driver.memcpyAtoH(first, array, 0, 4);
    expect([...first]).toEqual([6]);
  });

  covers("CUDA_TEXREF_DEPRECATED", "a texture reference keeps its settings", () => {
    const [reference, array] = [driver.texRefCreate(), newArray(1)];
    driver.texRefSetArray(reference, array, driver.CU_TRSA_OVERRIDE_FORMAT);
    driver.texRefSetAddressMode(reference, 1, Address.MIRROR);
    driver.texRefSetFilterMode(reference, Filter.LINEAR);
    driver.texRefSetMipmapLevelBias(reference, 0.25);
    driver.texRefSetMipmapLevelClamp(reference, 0.5, 2.5);
    driver.texRefSetBorderColor(reference, [1, 2, 3, 4]);
    expect(driver.texRefGetArray(reference)).toBe(array);
    expect(driver.texRefGetFormat(reference)).toEqual({
      format: driver.CUarray_format.FLOAT,
      numChannels: 1,
    });
    expect(driver.texRefGetAddressMode(reference, 1)).toBe(Address.MIRROR);
    expect(driver.texRefGetFilterMode(reference)).toBe(Filter.LINEAR);
    expect(driver.texRefGetMipmapLevelBias(reference)).toBe(0.25);
    expect(driver.texRefGetMipmapLevelClamp(reference)).toEqual({
      minMipmapLevelClamp: 0.5,
      maxMipmapLevelClamp: 2.5,
    });
    expect(driver.texRefGetBorderColor(reference)).toEqual([1, 2, 3, 4]);
    driver.texRefDestroy(reference);
  });

  covers("CUDA_SURFREF_DEPRECATED", "a surface reference keeps its array", () => {
    const [canvas, array] = [
      driver.moduleGetSurfRef(driver.moduleLoadData(REFERENCES), "canvas"),
      newArray(0),
    ];
    driver.surfRefSetArray(canvas, array, 0);
    expect(driver.surfRefGetArray(canvas)).toBe(array);
  });

  covers("CUDA_TENSOR_MEMORY", "a kernel loads a tile through a tensor map", ({ skip }) => {
    skip(!attribute("TENSOR_MAP_ACCESS_SUPPORTED"), "needs tensor maps");
    const [map, out] = [encodeTiles(upload(sequence(32))), driver.memAlloc(32)];
    driver.launchKernel(kernel("tile"), 1, 1, 1, 1, 1, 1, 0, null, [map.opaque, out]);
    expect(download(out, 8)).toEqual([12, 13, 14, 15, 20, 21, 22, 23]);
    const moved = driver.tensorMapReplaceAddress(map, upload(sequence(32).map((value) => -value)));
    driver.launchKernel(kernel("tile"), 1, 1, 1, 1, 1, 1, 0, null, [moved.opaque, out]);
    expect(download(out, 2)).toEqual([-12, -13]);
  });

  describeWith(cudaPython, "beside cuda.bindings", () => {
    test("a tensor map has the same bytes", ({ skip }) => {
      skip(!attribute("TENSOR_MAP_ACCESS_SUPPORTED"), "needs tensor maps");
      const address = driver.memAlloc(128);
      expect([...encodeTiles(address).opaque]).toEqual(askPython("tensor_map", String(address)));
    });
  });
});
