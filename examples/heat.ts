// Heat spreads over a plate whose opposite edges are joined. The step is a kernel in TypeScript, and a graph replays it.
import * as np from "cuda-node/array";
import { kernel, ndarray } from "cuda-node/kernels";
import { chooseDevice } from "./choose-device.ts";

const RATE = 0.2;

const spread = kernel(
  [ndarray("f32", 2, { const: true }), ndarray("f32", 2)],
  (t, from, to) => {
    const [height, width] = from.shape;
    const { x, y } = t.index;
    if (x >= width || y >= height) return;
    const beside = from.get(y, (x + width - 1) % width) + from.get(y, (x + 1) % width);
    const aboveAndBelow = from.get((y + height - 1) % height, x) + from.get((y + 1) % height, x);
    const here = from.get(y, x);
    to.set(y, x, here + RATE * (beside + aboveAndBelow - 4 * here));
  },
  { uses: () => ({ RATE }) },
);

const { gpu, emulated } = chooseDevice();
const [height, width, steps] = emulated ? [24, 40, 40] : [1000, 1500, 10_000];

// Each step shrinks a pure wave by a known factor, so the result can be checked.
const wave = (size: number) =>
  np
    .arange(size)
    .astype("f64")
    .mul((2 * Math.PI) / size)
    .sin();
const start = wave(height).get(":", null).mul(wave(width));
const plate = start.astype("f32");
const spare = np.zerosLike(plate);

using step = await spread.load(gpu);
using twoSteps = gpu.capture(() => {
  step.launch({ threads: [width, height] }, plate, spare);
  step.launch({ threads: [width, height] }, spare, plate);
});
for (let done = 0; done < steps; done += 2) twoSteps.launch();

const factor = (1 - 4 * RATE * (Math.sin(Math.PI / height) ** 2 + Math.sin(Math.PI / width) ** 2)) ** steps;
const error = await plate.sub(start.mul(factor)).abs().max().item();
if (!(error < 1e-3)) throw new Error(`The plate is up to ${error} from the exact solution.`);
const peak = await plate.max().item();
console.log(
  `After ${steps} steps on ${gpu.name}, the peak is ${peak.toFixed(3)}, and should be ${factor.toFixed(3)}.`,
);
