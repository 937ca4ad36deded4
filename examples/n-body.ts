// Bodies under gravity. Ten steps are captured once, and the graph is replayed for the whole run.
import { pointer } from "cuda-node";
import { kernel } from "cuda-node/kernels";
import { chooseDevice } from "./choose-device.ts";

const { gpu } = chooseDevice();

// A body is its position and then its mass.
using kick = await kernel(
  [pointer("f32x4", { const: true }), pointer("f32x4"), "f32", "f32"],
  (t, bodies, velocities, dt, softening) => {
    const i = t.index.x;
    if (i >= bodies.length) return;
    const [own, velocity] = [bodies[i], velocities[i]];
    for (const other of bodies) {
      const [x, y, z] = [other[0] - own[0], other[1] - own[1], other[2] - own[2]];
      const nearness = t.rsqrt(x * x + y * y + z * z + softening);
      const pull = dt * other[3] * nearness * nearness * nearness;
      velocity[0] += pull * x;
      velocity[1] += pull * y;
      velocity[2] += pull * z;
    }
    velocities[i] = velocity;
  },
).load(gpu);

using drift = await kernel(
  [pointer("f32x4"), pointer("f32x4", { const: true }), "f32"],
  (t, bodies, velocities, dt) => {
    const i = t.index.x;
    if (i < bodies.length) for (let axis = 0; axis < 3; axis++) bodies[i][axis] += dt * velocities[i][axis];
  },
).load(gpu);

const [n, stepsInGraph, replays, dt, softening] = [128, 10, 5, 0.01, 0.05];
const start = Float32Array.from({ length: 4 * n }, (_, i) => (i % 4 === 3 ? 1 / n : Math.sin(i * i)));
using bodies = gpu.from(start);
using velocities = gpu.zeros("f32", 4 * n);

using steps = gpu.capture(() => {
  for (let step = 0; step < stepsInGraph; step++) {
    kick.launch({ threads: n }, bodies, velocities, dt, softening);
    drift.launch({ threads: n }, bodies, velocities, dt);
  }
});
for (let replay = 0; replay < replays; replay++) steps.launch();
const result = await bodies.read();

const expected = simulateOnHost(stepsInGraph * replays);
const error = Math.max(...result.map((value, i) => Math.abs(value - expected[i])));
const travel = Math.max(...result.map((value, i) => Math.abs(value - start[i])));
if (!(error < 1e-4)) throw new Error(`A body is ${error} from where the CPU puts it.`);
console.log(
  `${n} bodies, ${stepsInGraph * replays} steps on ${gpu.name}: they moved by up to ${travel.toFixed(3)}, ` +
    `and agree with the CPU within ${error.toExponential(1)}.`,
);

function simulateOnHost(count: number): Float64Array {
  const at = Float64Array.from(start);
  const speed = new Float64Array(at.length);
  for (let step = 0; step < count; step++) {
    for (let i = 0; i < at.length; i += 4) {
      for (let j = 0; j < at.length; j += 4) {
        const apart = [0, 1, 2].map((axis) => at[j + axis] - at[i + axis]);
        const pull = (dt * at[j + 3]) / (Math.hypot(...apart) ** 2 + softening) ** 1.5;
        for (let axis = 0; axis < 3; axis++) speed[i + axis] += pull * apart[axis];
      }
    }
    for (let i = 0; i < at.length; i++) at[i] += dt * speed[i];
  }
  return at;
}
