// Prints one line of JSON: our profiler's times for the kernels, and what a launch costs with and without it.
import { readFileSync } from "node:fs";
import { Device, pointer } from "cuda-node";
import * as np from "cuda-node/array";
import { profile } from "cuda-node/profiler";
import { median } from "../harness/measure.ts";
import plan from "./plan.json" with { type: "json" };

const gpu = Device.get();
const module = await gpu.load(readFileSync(process.argv[2]));
const kernels = Object.fromEntries(
  plan.kernels.map(({ name }) => [name, module.kernel(name, [pointer("f32"), "i32"])]),
);
const x = gpu.zeros("f32", plan.elements);
const small = np.zeros([256], { dtype: "f32" });

const loops = {
  kernel: () => kernels.tiny.launch({ grid: 1, block: 256 }, x, 256),
  array: () => small.set("...", small.add(1)),
};

/** Microseconds for each launch, until the GPU has run them all. */
async function timeLoop(launch: () => void): Promise<number> {
  // A profiler sets itself up at the first launch.
  launch();
  await gpu.synchronize();
  const start = performance.now();
  for (let i = 0; i < plan.launches; i++) launch();
  await gpu.synchronize();
  return (1000 * (performance.now() - start)) / plan.launches;
}

async function medianOf(rounds: number, round: () => Promise<number>): Promise<number> {
  const times = [];
  for (let i = 0; i < rounds; i++) times.push(await round());
  return median(times);
}

const costs: Record<string, Record<string, number>> = {};
for (const [name, launch] of Object.entries(loops)) {
  await timeLoop(launch);
  costs[name] = { before: await medianOf(plan.plainRounds, () => timeLoop(launch)) };
}
for (const [name, launch] of Object.entries(loops)) {
  for (const [mode, options] of Object.entries({ default: {}, everyLine: { everyLine: true } })) {
    const wholes: number[] = [];
    costs[name][mode] = await medianOf(plan.profiledRounds, async () => {
      const start = performance.now();
      const { result } = await profile(() => timeLoop(launch), options);
      wholes.push((1000 * (performance.now() - start)) / plan.launches);
      return result;
    });
    costs[name][`${mode}, whole`] = median(wholes);
  }
}

const times: Record<string, number> = {};
for (const { name, grid, n } of plan.kernels) {
  const { events } = await profile(() => {
    for (let i = 0; i < plan.timedLaunches; i++) kernels[name].launch({ grid, block: 256 }, x, n);
  });
  times[name] = 1000 * median(events.flatMap((event) => (event.kind === "kernel" ? event.duration : [])));
}

for (const [name, launch] of Object.entries(loops))
  costs[name].after = await medianOf(plan.plainRounds, () => timeLoop(launch));
console.log(JSON.stringify({ times, costs }));
