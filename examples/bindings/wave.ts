// Finite differences for a sound wave in a periodic cube, timed with events. A standing wave has an exact answer.
import * as driver from "cuda-node/bindings-13/driver";
import { check, download, load, start, upload } from "./common.ts";

start();
const [side, steps, courant] = [64, 300, 0.25];
const module = load(`
  constexpr int N = ${side};
  __constant__ float weights[3];

  __device__ int at(int x, int y, int z) { return ((z + N) % N * N + (y + N) % N) * N + (x + N) % N; }

  // The next field replaces the one before.
  extern "C" __global__ void advance(const float* now, float* before) {
    int x = threadIdx.x, y = blockIdx.x, z = blockIdx.y, here = at(x, y, z);
    float change = 3 * weights[0] * now[here];
    for (int d = 1; d <= 2; d++) {
      change += weights[d] * (now[at(x - d, y, z)] + now[at(x + d, y, z)] + now[at(x, y - d, z)] +
                              now[at(x, y + d, z)] + now[at(x, y, z - d)] + now[at(x, y, z + d)]);
    }
    before[here] = 2 * now[here] - before[here] + change;
  }`);
const advance = driver.moduleGetFunction(module, "advance");

// A second derivative, to the fourth order.
const weights = Float32Array.from([-5 / 2, 4 / 3, -1 / 12], (weight) => weight * courant ** 2);
driver.memcpyHtoD(driver.moduleGetGlobal(module, "weights").dptr, weights, weights.byteLength);

function exactField(step: number): Float32Array {
  const k = (2 * Math.PI) / side;
  const swing = Math.cos(Math.sqrt(3) * k * courant * step);
  return Float32Array.from({ length: side ** 3 }, (_, i) => {
    const [x, y, z] = [i % side, Math.floor(i / side) % side, Math.floor(i / side ** 2)];
    return swing * Math.sin(k * x) * Math.sin(k * y) * Math.sin(k * z);
  });
}

let [before, now] = [upload(exactField(-1)), upload(exactField(0))];
const [begin, end] = [driver.eventCreate(0), driver.eventCreate(0)];
driver.eventRecord(begin, null);
for (let step = 0; step < steps; step++) {
  driver.launchKernel(advance, side, side, 1, side, 1, 1, 0, null, [now, before]);
  [before, now] = [now, before];
}
driver.eventRecord(end, null);
await driver.promises.eventSynchronize(end);

const exact = exactField(steps);
check(download(new Float32Array(side ** 3), now), (i) => exact[i], 2e-3);
console.log(
  `The wave is right after ${steps} steps, which took ${driver.eventElapsedTime(begin, end).toFixed(1)} ms.`,
);

for (const event of [begin, end]) driver.eventDestroy(event);
for (const address of [before, now]) driver.memFree(address);
driver.moduleUnload(module);
