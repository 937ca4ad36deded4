// Compiles a kernel that includes NVIDIA's headers and one beside this file, and runs it on the emulator.
import { writeFileSync } from "node:fs";
import { configure, Device } from "cuda-node";

writeFileSync("factor.cuh", "constexpr float factor = 1.5f;\n");
configure({ emulate: 1 });
const gpu = Device.get();
const source = `
  #include <cuda_fp16.h>
  #include <cuda/std/cstdint>
  #include "factor.cuh"
  __global__ void scale(float* x) { x[threadIdx.x] = __half2float(__float2half(factor * x[threadIdx.x])); }`;
const module = await gpu.compile(source, { includePaths: [process.cwd()] });
const x = gpu.from(Float32Array.of(1, 2, 3));
module.kernels.scale.launch({ grid: 1, block: 3 }, x);
console.log(JSON.stringify([...(await x.read())]));
