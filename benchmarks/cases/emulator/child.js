// Runs saxpy on the emulator through core, and prints the seconds of one launch and the growth of the process.
import { configure, Device } from "@cuda-node/core";

const [elements, threads, checks] = process.argv.slice(2).map(Number);
configure({ emulate: { checks: checks === 1 } });
const gpu = Device.get();
const module = await gpu.compile(`
  __global__ void saxpy(float a, const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
  }`);
const [x, y] = [0, 1].map(() => gpu.from(new Float32Array(elements).fill(1)));

/** @param {number} count */
async function launch(count) {
  const start = performance.now();
  module.kernels.saxpy.launch({ threads: count, block: 256 }, 2, x, y, elements);
  await gpu.synchronize();
  return (performance.now() - start) / 1e3;
}

await launch(1e6);
const before = process.memoryUsage.rss();
let peak = before;
const watch = setInterval(() => {
  peak = Math.max(peak, process.memoryUsage.rss());
}, 10);
const seconds = await launch(threads);
clearInterval(watch);
if ((await y.read())[0] !== 5) throw new Error("saxpy gave a wrong result.");
console.log(JSON.stringify({ seconds, growth: peak - before }));
