// Runs varied kernels on the emulator, and prints the CPU seconds that each took, its compile by V8 included.
// node workloads.js [on|off] [name...]. A name that is repeated gives its last time.
import { configure, Device } from "cuda-node";
import * as np from "cuda-node/array";

const [checks, ...names] = process.argv.slice(2);
configure({ emulate: checks === "off" ? { checks: false } : 1 });
const gpu = Device.get();
const { kernels, code } = await gpu.compile(`
  #define X (blockIdx.x * blockDim.x + threadIdx.x)
  #define Y (blockIdx.y * blockDim.y + threadIdx.y)
  __global__ void saxpy(float a, const float* x, float* y) { y[X] = a * x[X] + y[X]; }
  __global__ void plain(const float* a, const float* b, float* c, int n) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[Y * n + k] * b[k * n + X];
    c[Y * n + X] = sum;
  }
  __global__ void tiled(const float* a, const float* b, float* c, int n) {
    __shared__ float left[16][16], right[16][16];
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
      left[threadIdx.y][threadIdx.x] = a[Y * n + start + threadIdx.x];
      right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * n + X];
      __syncthreads();
      for (int k = 0; k < 16; k++) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
      __syncthreads();
    }
    c[Y * n + X] = sum;
  }
  __global__ void histogram(const float* x, unsigned* counts, int n) {
    __shared__ unsigned bins[256];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (int i = X; i < n; i += gridDim.x * 256) atomicAdd(bins + (int)(x[i] * 255), 1);
    __syncthreads();
    atomicAdd(counts + threadIdx.x, bins[threadIdx.x]);
  }
  __global__ void mandelbrot(float* out) {
    double cx = X / 128.0 - 2, cy = Y / 128.0 - 1.5, x = 0, y = 0;
    int steps = 0;
    for (; steps < 100 && x * x + y * y < 4; steps++) {
      double next = x * x - y * y + cx;
      y = 2 * x * y + cy;
      x = next;
    }
    out[Y * 384 + X] = steps;
  }`);

const SIDE = 1024;
const values = Float32Array.from({ length: SIDE * SIDE }, (_, at) => ((at * 7919) % 10007) / 10007);
const [x, y, z] = [0, 1, 2].map(() => gpu.from(values));
const counts = gpu.zeros("u32", 256);
const table = np.asarray(values).reshape([SIDE, SIDE]);
/** @param {number} side */
const square = (side) => /** @type {const} */ ({ grid: [side / 16, side / 16], block: [16, 16] });

const ptx = new TextDecoder().decode(code.bytes());
const tiledAlone = ptx
  .split(/(?=\.visible \.entry|\t\.file)/)
  .filter((part) => !/^\.visible \.entry (?!\w*tiled)/.test(part))
  .join("");
let variants = 0;
/** @param {string} text */
const altered = (text) => text.replaceAll("0f00000000", `0f${3e7 + variants++}`);

/** @param {() => string | typeof code} next */
async function loadAndRun(next) {
  for (let count = 0; count < 10; count++) {
    const module = gpu.loadSync(next());
    module.kernels.tiled.launch(square(16), x, y, z, 16);
    await gpu.synchronize();
    module.close();
  }
}

/** @type {Record<string, () => unknown>} */
const WORKLOADS = {
  saxpy: () => kernels.saxpy.launch({ grid: 4096, block: 256 }, 2, x, y),
  "small launches": () => {
    for (let count = 0; count < 500; count++) kernels.saxpy.launch({ grid: 1, block: 256 }, 2, x, y);
  },
  "small reductions": async () => {
    for (let count = 0; count < 100; count++) await table.get(count, ":1000").sum().item();
  },
  "new modules": () => loadAndRun(() => altered(ptx)),
  "new modules of one kernel": () => loadAndRun(() => altered(tiledAlone)),
  "reloaded kernels": () => loadAndRun(() => code),
  "plain product": () => kernels.plain.launch(square(192), x, y, z, 192),
  "tiled product": () => kernels.tiled.launch(square(192), x, y, z, 192),
  histogram: () => kernels.histogram.launch({ grid: 64, block: 256 }, x, counts, x.length),
  mandelbrot: () => kernels.mandelbrot.launch(square(384), z),
  "array expression": () => table.mul(0.5).mul(table.mul(0.8).tanh().add(1)).read(),
  "array softmax": () => {
    const powers = table.sub(table.max({ axis: 1, keepdims: true })).exp();
    return powers.div(powers.sum({ axis: 1, keepdims: true })).read();
  },
  "array broadcast sum": () =>
    table
      .get(":16", null, ":384")
      .mul(table.get(null, ":", ":384"))
      .sum({ axis: 2 })
      .read(),
  "array matmul": () => table.get(":32", ":384").matmul(table.get(":384")).read(),
  "array scan": () => np.cumulativeSum(table.reshape([-1])).read(),
  "array sort": () => np.sort(table.get(":64").reshape([-1])).read(),
  "array random": () => np.random.generator(1).normal(0, 1, [SIDE, 256], { dtype: "f32" }).read(),
};

// Work runs late, so the uploads would count for the first workload.
await gpu.synchronize();

const ROUNDS = 4;
/** @type {Record<string, number>} */
const seconds = {};
for (const name of names.length > 0 ? names : Object.keys(WORKLOADS)) {
  const before = process.cpuUsage();
  for (let round = 0; round < ROUNDS; round++) {
    await WORKLOADS[name]();
    await gpu.synchronize();
  }
  const { user, system } = process.cpuUsage(before);
  seconds[name] = (user + system) / 1e6;
}
console.log(JSON.stringify(seconds));
