import * as bindings from "@cuda-node/bindings-13/driver";
import { describe, expect, test } from "vitest";
import { emulate } from "../../src/index.ts";
import { MAJORS, toPtx } from "../corpus/compile.ts";
import { departures, readRecordings, recordingFor } from "../corpus/recordings.ts";
import { runTextureCase, TEXTURE_CASES, TEXTURE_SOURCE } from "../corpus/texture-cases.ts";

function start(device = {}) {
  const driver = emulate(bindings, { devices: [{ computeCapability: { major: 9, minor: 0 }, ...device }] });
  driver.init(0);
  driver.ctxSetCurrent(driver.devicePrimaryCtxRetain(0));
  return driver;
}

describe.for(MAJORS)("a fetch that NVRTC %i compiles gives the H100's results", (major) => {
  const driver = start();
  const module = driver.moduleLoadData(toPtx(TEXTURE_SOURCE, major));
  const recordings = readRecordings("textures");
  test.for(TEXTURE_CASES)("$name", (subject, { skip }) => {
    const result = runTextureCase(driver, module, subject);
    const recording = recordingFor(recordings, subject, major) ?? skip("It has not been recorded on a GPU.");
    expect(departures(subject, result, recording)).toEqual([]);
  });
});

describe("a kernel faults", () => {
  const text = `
    extern "C" __global__ void outside(cudaSurfaceObject_t s) { surf1Dwrite(1, s, 8 * threadIdx.x + 8); }
    extern "C" __global__ void racing(cudaSurfaceObject_t s) { surf1Dwrite(surf1Dread<int>(s, 0) + 2, s, 0); }
    extern "C" __global__ void confused(cudaSurfaceObject_t s) { surf1Dwrite(tex1D<int>(s, 0), s, 0); }`;
  const ptx = toPtx({ name: "test.cu", language: "cuda", text }, 13, ["-lineinfo"]);

  test.for([
    ["outside", /thread \(1, 0, 0\).*test\.cu:2.* a write is out of bounds: byte 16 of row 0/],
    ["racing", /test\.cu:3.* data race/],
    ["confused", /test\.cu:4.* is not a texture/],
  ] as const)("when it is %s", ([name, message]) => {
    const driver = start();
    const kernel = driver.moduleGetFunction(driver.moduleLoadData(ptx), name);
    const texel = { Format: driver.CUarray_format.SIGNED_INT32, NumChannels: 1 };
    const hArray = driver.array3DCreate({ ...texel, Width: 4, Flags: driver.CUDA_ARRAY3D_SURFACE_LDST });
    const surface = driver.surfObjectCreate({
      resType: driver.CUresourcetype.ARRAY,
      res: { array: { hArray } },
    });
    driver.launchKernel(kernel, 1, 1, 1, 2, 1, 1, 0, null, [surface]);
    expect(() => driver.ctxSynchronize()).toThrow(message);
  });
});

test("an array takes the device's memory until it is destroyed, and one that does not fit takes none", () => {
  const driver = start({ memory: 1024 });
  const { free } = driver.memGetInfo();
  const shape = { Format: driver.CUarray_format.FLOAT, NumChannels: 4, Width: 8, Height: 4 };
  const mipmaps = driver.mipmappedArrayCreate(shape, 9);
  expect(free - driver.memGetInfo().free).toBe(16 * (32 + 8 + 2 + 1));
  driver.mipmappedArrayDestroy(mipmaps);
  expect(() => driver.mipmappedArrayCreate({ ...shape, Height: 8 }, 2)).toThrow("OUT_OF_MEMORY");
  expect(driver.memGetInfo().free).toBe(free);
});
