// Looks up directions in a cubemap texture, as a renderer does for the sky.
import * as driver from "cuda-node/bindings-13/driver";
import { check, download, load, start, upload } from "./common.ts";

start();
const module = load(`
  extern "C" __global__ void look(cudaTextureObject_t sky, const float3* directions, float* seen) {
    float3 d = directions[threadIdx.x];
    seen[threadIdx.x] = texCubemap<float>(sky, d.x, d.y, d.z);
  }`);

// The faces are +x, -x, +y, -y, +z and -z. Each texel holds its own number.
const side = 15;
const shape = { Width: side, Height: side, Depth: 6 };
const format = { Format: driver.CUarray_format.FLOAT, NumChannels: 1 };
const faces = driver.array3DCreate({ ...shape, ...format, Flags: driver.CUDA_ARRAY3D_CUBEMAP });
driver.memcpy3D({
  srcMemoryType: driver.CUmemorytype.HOST,
  srcHost: Float32Array.from({ length: 6 * side * side }, (_, i) => i),
  srcPitch: side * 4,
  srcHeight: side,
  dstMemoryType: driver.CUmemorytype.ARRAY,
  dstArray: faces,
  WidthInBytes: side * 4,
  Height: side,
  Depth: 6,
});
const sky = driver.texObjectCreate(
  { resType: driver.CUresourcetype.ARRAY, res: { array: { hArray: faces } } },
  { filterMode: driver.CUfilter_mode.POINT, flags: driver.CU_TRSF_NORMALIZED_COORDINATES },
  null,
);

const directions = upload(Float32Array.of(1, 0, 0, -1, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 1, 0, 0, -1));
const seen = driver.memAlloc(6 * 4);
driver.launchKernel(driver.moduleGetFunction(module, "look"), 1, 1, 1, 6, 1, 1, 0, null, [
  sky,
  directions,
  seen,
]);

check(download(new Float32Array(6), seen), (face) => face * side ** 2 + (side ** 2 - 1) / 2);
console.log("Each axis points at the middle of the right face.");

driver.texObjectDestroy(sky);
driver.arrayDestroy(faces);
for (const address of [directions, seen]) driver.memFree(address);
driver.moduleUnload(module);
