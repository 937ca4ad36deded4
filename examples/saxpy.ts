// y = a·x + y over a million elements: write a kernel, launch it, and await the result.
import { pointer } from "cuda-node";
import { kernel } from "cuda-node/kernels";
import { chooseDevice } from "./choose-device.ts";

const saxpy = kernel(["f32", pointer("f32", { const: true }), pointer("f32")], (t, a, x, y) => {
  const i = t.index.x;
  if (i < y.length) y[i] = a * x[i] + y[i];
});

const { gpu } = chooseDevice();
using ready = await saxpy.load(gpu);

const n = 1_000_000;
const hostX = Float32Array.from({ length: n }, Math.random);
const hostY = Float32Array.from({ length: n }, Math.random);
using x = gpu.from(hostX);
using y = gpu.from(hostY);
ready.launch({ threads: n }, 2, x, y);
const result = await y.read();

const wrong = hostX.findIndex((_, i) => result[i] !== Math.fround(2 * hostX[i] + hostY[i]));
if (wrong >= 0)
  throw new Error(`Element ${wrong} is ${result[wrong]}, not 2 · ${hostX[wrong]} + ${hostY[wrong]}.`);
console.log(`saxpy on ${gpu.name}: all ${n.toLocaleString("en")} results are right.`);
