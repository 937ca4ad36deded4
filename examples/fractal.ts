// One renderer, compiled once, is linked with each formula. Link-time optimisation inlines the formula
// into the renderer's loop, so a plug-in costs no call.
import assert from "node:assert/strict";
import { compile, link } from "cuda-node";
import { chooseDevice } from "./choose-device.ts";

const [WIDTH, HEIGHT, LIMIT] = [78, 25, 200];

const RENDERER = `
  __device__ double2 advance(double x, double y);

  __global__ void render(int* counts, int width, int height, int limit) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= width || row >= height) return;
    double cx = 3.5 * column / width - 2.25, cy = 2.8 * row / (height - 1) - 1.4, x = 0, y = 0;
    int count = 0;
    for (; count < limit && x * x + y * y <= 4; count++) {
      double2 z = advance(x, y);
      x = z.x + cx, y = z.y + cy;
    }
    counts[row * width + column] = count;
  }`;

type Formula = (x: number, y: number) => [number, number];
const FORMULAS: [name: string, cuda: string, cpu: Formula][] = [
  ["Mandelbrot set", "x * x - y * y, 2 * x * y", (x, y) => [x * x - y * y, 2 * x * y]],
  ["Burning ship", "x * x - y * y, fabs(2 * x * y)", (x, y) => [x * x - y * y, Math.abs(2 * x * y)]],
];

const { gpu } = chooseDevice();
// Without fused multiply-adds, the GPU rounds exactly as JavaScript does.
const options = { output: "ltoir", fma: false } as const;
const renderer = await compile(RENDERER, options);
using counts = gpu.alloc("i32", WIDTH * HEIGHT);

for (const [name, cuda, cpu] of FORMULAS) {
  const formula = await compile(
    `__device__ double2 advance(double x, double y) { return {${cuda}}; }`,
    options,
  );
  using module = await gpu.load(await link([renderer, formula]));
  module.kernels.render.launch({ threads: [WIDTH, HEIGHT] }, counts, WIDTH, HEIGHT, LIMIT);
  const picture = await counts.read();

  assert.deepEqual(picture, renderOnCpu(cpu));
  const shades = Array.from(picture, (count) => (count === LIMIT ? "@" : (" .:-=+*"[count >> 2] ?? "#")));
  for (let row = 0; row < HEIGHT; row++) console.log(shades.slice(row * WIDTH, (row + 1) * WIDTH).join(""));
  console.log(`${name} on ${gpu.name}: every point agrees with the CPU.`);
}

function renderOnCpu(advance: Formula): Int32Array {
  return Int32Array.from({ length: WIDTH * HEIGHT }, (_, at) => {
    const cx = (3.5 * (at % WIDTH)) / WIDTH - 2.25;
    const cy = (2.8 * Math.floor(at / WIDTH)) / (HEIGHT - 1) - 1.4;
    let [x, y, count] = [0, 0, 0];
    for (; count < LIMIT && x * x + y * y <= 4; count++) {
      const z = advance(x, y);
      [x, y] = [z[0] + cx, z[1] + cy];
    }
    return count;
  });
}
