// y = a·x + y over a million elements, with the kernel in CUDA C++. saxpy.ts has it in TypeScript.
import { configure, Device, isAvailable } from "cuda-node";

if (!isAvailable()) {
  console.log("No NVIDIA GPU was found, so this runs on the emulator.");
  configure({ emulate: 1 });
}

const gpu = Device.get();
using module = await gpu.compile(`
  __global__ void saxpy(float a, const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
  }`);

const n = 1_000_000;
const hostX = Float32Array.from({ length: n }, Math.random);
const hostY = Float32Array.from({ length: n }, Math.random);
using x = gpu.from(hostX);
using y = gpu.from(hostY);
module.kernels.saxpy.launch({ threads: n }, 2, x, y, n);
const result = await y.read();

const wrong = hostX.findIndex((_, i) => result[i] !== Math.fround(2 * hostX[i] + hostY[i]));
if (wrong >= 0)
  throw new Error(`Element ${wrong} is ${result[wrong]}, not 2 · ${hostX[wrong]} + ${hostY[wrong]}.`);
console.log(`saxpy on ${gpu.name}: all ${n.toLocaleString("en")} results are right.`);
