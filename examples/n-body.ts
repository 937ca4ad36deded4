// Bodies under gravity. Ten steps are captured once, and the graph is replayed for the whole run.
import { configure, Device, isAvailable } from "cuda-node";

if (!isAvailable()) {
  console.log("No NVIDIA GPU was found, so this runs on the emulator.");
  configure({ emulate: 1 });
}

const gpu = Device.get();
using module = await gpu.compile(`
  // A body is its position, with its mass in w.
  __global__ void kick(const float4* bodies, float4* velocities, int n, float dt, float softening) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 own = bodies[i], velocity = velocities[i];
    for (int j = 0; j < n; j++) {
      float4 other = bodies[j];
      float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
      float nearness = rsqrtf(x * x + y * y + z * z + softening);
      float pull = dt * other.w * nearness * nearness * nearness;
      velocity.x += pull * x;
      velocity.y += pull * y;
      velocity.z += pull * z;
    }
    velocities[i] = velocity;
  }

  __global__ void drift(float4* bodies, const float4* velocities, int n, float dt) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    bodies[i].x += dt * velocities[i].x;
    bodies[i].y += dt * velocities[i].y;
    bodies[i].z += dt * velocities[i].z;
  }`);
const { kick, drift } = module.kernels;

const [n, stepsInGraph, replays, dt, softening] = [128, 10, 5, 0.01, 0.05];
const start = Float32Array.from({ length: 4 * n }, (_, i) => (i % 4 === 3 ? 1 / n : Math.sin(i * i)));
using bodies = gpu.from(start);
using velocities = gpu.zeros("f32", 4 * n);

using steps = gpu.capture(() => {
  for (let step = 0; step < stepsInGraph; step++) {
    kick.launch({ threads: n }, bodies, velocities, n, dt, softening);
    drift.launch({ threads: n }, bodies, velocities, n, dt);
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
