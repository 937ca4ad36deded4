// Prints one line of JSON: our profiler's times for the kernels, and what a launch costs with and without it.
import { readFileSync } from "node:fs";
import type * as Cupti from "@cuda-node/bindings-13/cupti";
import type * as Utils from "@cuda-node/bindings-13/utils";
import { Device, pointer } from "cuda-node";
import * as np from "cuda-node/array";
import { loadBindings } from "cuda-node/extend";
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

/** Two loops in one profile, and all of its time for each of their launches. */
async function timeProfile(launch: () => void): Promise<Record<"first" | "later" | "whole", number>> {
  const start = performance.now();
  const { result } = await profile(async () => ({
    first: await timeLoop(launch),
    later: await timeLoop(launch),
  }));
  return { ...result, whole: (1000 * (performance.now() - start)) / (2 * plan.launches) };
}

/** With CUPTI recording kernels, as it must for any profiler, and nothing of ours listening. */
async function timeUnderCupti(launch: () => void): Promise<number> {
  const cupti = loadBindings<typeof Cupti>("cupti");
  const { ActivityCollector } = loadBindings<typeof Utils>("utils");
  const collector = new ActivityCollector(cupti, { kinds: [cupti.CUpti_ActivityKind.CONCURRENT_KERNEL] });
  const time = await timeLoop(launch);
  collector.detach();
  return time;
}

const costs: Record<string, Record<string, number>> = {};
for (const launch of Object.values(loops)) await timeLoop(launch);
for (const [name, launch] of Object.entries(loops))
  costs[name] = { before: await medianOf(plan.plainRounds, () => timeLoop(launch)) };
for (const [name, launch] of Object.entries(loops)) {
  // The machine's speed drifts, so each round is set against a plain loop of its own.
  const rounds = [];
  for (let i = 0; i < plan.profiledRounds; i++) {
    const cupti = await timeUnderCupti(launch);
    rounds.push({ cupti, plain: await timeLoop(launch), ...(await timeProfile(launch)) });
  }
  for (const part of ["cupti", "first", "later", "whole"] as const)
    costs[name][part] = median(rounds.map((round) => round[part] - round.plain));
  const { result } = await profile(() => timeLoop(launch), { everyLine: true });
  costs[name].everyLine = result - costs[name].before;
}

const times: Record<string, number> = {};
for (const { name, grid, n } of plan.kernels) {
  const { events } = await profile(() => {
    for (let i = 0; i < plan.timedLaunches; i++) kernels[name].launch({ grid, block: 256 }, x, n);
  });
  times[name] = 1000 * median(events.flatMap((event) => (event.kind === "kernel" ? event.duration : [])));
}

for (const [name, launch] of Object.entries(loops))
  costs[name].after = (await medianOf(plan.plainRounds, () => timeLoop(launch))) - costs[name].before;
console.log(JSON.stringify({ times, costs }));
