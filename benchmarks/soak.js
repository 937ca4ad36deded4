// node benchmarks/soak.js [seconds]
// Four workers do mixed work on one GPU, with aborts and forgotten buffers, and one of them is terminated and
// replaced again and again. It fails on a wrong result, or when host or device memory keeps growing.
import { setTimeout as sleep } from "node:timers/promises";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { Device } from "@cuda-node/core";

const WORKERS = 4;
const REQUESTS_IN_FLIGHT = 4;
const SAMPLES = 300;
const SAMPLES_PER_WORKER = 30;
const PARTS = 5;
const MIB = 2 ** 20;
const gpu = Device.get();

/** @param {number} seed */
async function work(seed) {
  const { kernels } =
    await gpu.compile(`__global__ void affine(unsigned* y, const unsigned* x, unsigned a, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + i;
  }`);
  let state = seed;
  /** @param {number} limit */
  const random = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const streams = [gpu.stream, gpu.createStream(), gpu.createStream()];
  const anyStream = () => ({ stream: streams[random(streams.length)] });

  async function request() {
    const n = 1 + random(2 ** (4 + random(19)));
    const [value, a] = [random(1000), random(1000)];
    const input = new Uint32Array(n).fill(value);
    const x = random(20) === 0 ? gpu.allocPinned("u32", n) : gpu.alloc("u32", n, anyStream());
    const y = gpu.alloc("u32", n, anyStream());
    if (random(4) === 0) await x.upload(input, anyStream());
    else x.write(input, anyStream());
    kernels.affine.launch({ threads: n, ...anyStream() }, y, x, a, n);

    const controller = new AbortController();
    const reading = y.read({ signal: controller.signal, ...anyStream() });
    if (random(3) === 0) y.fill(0, anyStream());
    if (random(8) === 0) controller.abort();
    for (const buffer of [x, y]) if (random(5) > 0) buffer.close();
    const result = await reading.catch((error) => {
      if (error.name !== "AbortError") throw error;
    });
    if (result?.some((word, i) => word !== a * value + i))
      throw new Error(`A result of ${n} elements is wrong.`);
    return result === undefined ? "aborted" : "checked";
  }

  async function serve() {
    for (;;) parentPort?.postMessage(await request());
  }
  await Promise.all(Array.from({ length: REQUESTS_IN_FLIGHT }, serve));
}

/** @param {number[]} values */
function mean(values) {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** @param {number} seconds */
async function supervise(seconds) {
  /** @type {Record<string, number>} */
  const counts = { checked: 0, aborted: 0, workers: 0 };
  const start = () =>
    new Worker(import.meta.filename, { workerData: ++counts.workers }).on(
      "message",
      (outcome) => counts[outcome]++,
    );
  const workers = Array.from({ length: WORKERS }, start);
  /** @type {{ host: number[], device: number[] }} */
  const samples = { host: [], device: [] };
  for (let i = 0; i < SAMPLES; i++) {
    await sleep((1000 * seconds) / SAMPLES);
    samples.host.push(Math.round(process.memoryUsage.rss() / MIB));
    samples.device.push(Math.round(gpu.pool.statistics().reserved / MIB));
    if ((i + 1) % SAMPLES_PER_WORKER !== 0) continue;
    await workers[0].terminate();
    workers[0] = start();
  }
  await Promise.all(workers.map((worker) => worker.terminate()));

  console.log(counts);
  for (const [name, values] of Object.entries(samples)) {
    // Host memory swings by a gigabyte as spare pinned blocks are kept and dropped, so single peaks say little.
    const means = Array.from({ length: PARTS }, (_, part) =>
      Math.round(mean(values.slice((part * SAMPLES) / PARTS, ((part + 1) * SAMPLES) / PARTS))),
    );
    // The first part is the warm-up.
    const flat = mean(means.slice(-2)) <= 1.1 * mean(means.slice(1, 3));
    console.log(
      `${name} MiB, ${flat ? "flat" : "GROWING"}: means ${means.join(" ")}, peak ${Math.max(...values)}`,
    );
    if (!flat || counts.checked === 0) process.exitCode = 1;
  }
}

await (isMainThread ? supervise(Number(process.argv[2] ?? 300)) : work(workerData));
