// npm run bench:kernels -- [--scale 0.01] [--no-numba] [--json FILE]
// Times kernels in TypeScript beside their twins in CUDA C++ and in Numba, and compares their results.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { Device, type DeviceBuffer, type Kernel, StridedView } from "cuda-node";
import * as np from "cuda-node/array";
import { median, timed } from "../arrays/clock.ts";
import { printTables } from "../harness/markdown.ts";
import { describeRun, save } from "../harness/saved.ts";
import { type Buffer, type Case, casesAt } from "./cases.ts";
import { everydayWith } from "./everyday.ts";
import { kernelsWith } from "./kernels.ts";
import { type KernelRun, kernelTables, type Measured } from "./report.ts";

const { values } = parseArgs({
  options: {
    scale: { type: "string", default: "1" },
    "no-numba": { type: "boolean" },
    json: { type: "string", default: "build/bench-kernels.json" },
  },
});
const scale = Number(values.scale);
const rounds = scale < 1 ? 1 : 9;
const { targets, others } = casesAt(scale);
const gpu = Device.get();
const definitions = [true, false].map((checks) => ({ ...kernelsWith(checks), ...everydayWith(checks) }));

function bufferFor({ type, length, filled, step }: Buffer): DeviceBuffer {
  if (step) return gpu.from(new Int32Array(length).map((_, i) => i * step));
  if (!filled) return gpu.zeros(type, length);
  const period = Array.from({ length: 1021 }, (_, i) => ((i * 7919) % 1021) / (type === "f32" ? 1021 : 1));
  const host = new { f32: Float32Array, i32: Int32Array, u32: Uint32Array, u8: Uint8Array }[type](length);
  host.set(period.slice(0, length));
  for (let done = 1021; done < length; done *= 2) host.copyWithin(done, 0, done);
  return gpu.from(host);
}

function argumentsFor({ args }: Case): (DeviceBuffer | number)[] {
  return args.map((arg) => (typeof arg === "number" ? arg : bufferFor(arg)));
}

// First, so that it includes loading the compiler, as Numba's first call includes loading its own.
const colds: Record<string, number> = {};
for (const [name, each] of Object.entries(targets)) {
  const args = argumentsFor(each);
  await gpu.synchronize();
  [colds[name]] = await timed(async () => {
    const ready = (await definitions[0][name].load(gpu, { cache: false })) as Kernel;
    ready.launch({ grid: each.grid, block: each.block }, ...args);
    await gpu.synchronize();
  });
}

const twins = await Promise.all(
  ["kernels.cu", "everyday.cu"].map((file) => gpu.compile(new URL(file, import.meta.url))),
);

/** C++, then TypeScript with checks and without. */
async function contendersFor(name: string): Promise<Kernel[]> {
  return [
    twins[name in targets ? 0 : 1].kernel(name),
    ...(await Promise.all(definitions.map((all) => all[name].load(gpu)))),
  ] as Kernel[];
}

/** The median of each measurement, taken in turns so that a slow moment of the machine falls on all of them. */
async function inTurns(measurements: readonly (() => Promise<number>)[], count: number): Promise<number[]> {
  const samples = measurements.map((): number[] => []);
  for (let round = 0; round < count; round++)
    for (const [at, measure] of measurements.entries()) samples[at].push(await measure());
  return samples.map(median);
}

async function measure(name: string, each: Case): Promise<Measured[]> {
  const config = { grid: each.grid, block: each.block };
  const totals: number[] = [];
  const timers: (() => Promise<number>)[] = [];
  for (const [at, kernel] of (await contendersFor(name)).entries()) {
    const args = argumentsFor(each);
    const viewed = each.args.map((arg, place) =>
      typeof arg !== "number" && arg.shape
        ? new StridedView(args[place] as DeviceBuffer, arg.shape)
        : args[place],
    );
    const given = at === 0 ? [...args, ...(each.sizes ?? [])] : viewed;
    const launch = (): void => kernel.launch(config, ...given);
    launch();
    const result = args.findLast((arg) => typeof arg !== "number") as DeviceBuffer<"f32">;
    totals.push(await np.asarray(result).astype("f64").abs().sum().item());
    timers.push(async () => {
      launch();
      return (await gpu.stream.time(() => Array.from({ length: 5 }, launch))) / 5e3;
    });
  }
  return (await inTurns(timers, rounds)).map((seconds, at) => ({ seconds, total: totals[at] }));
}

async function launchTimes(): Promise<number[]> {
  const [x, y, count] = [gpu.zeros("f32", 32), gpu.zeros("f32", 32), Math.ceil(2000 * scale)];
  const loops = (await contendersFor("saxpy")).map((kernel, at) => async () => {
    const [seconds] = await timed(async () => {
      if (at === 0) for (let i = 0; i < count; i++) kernel.launch({ grid: 1, block: 32 }, 0.5, x, y, 32);
      else for (let i = 0; i < count; i++) kernel.launch({ grid: 1, block: 32 }, 0.5, x, y);
      await gpu.synchronize();
    });
    return seconds / count;
  });
  return inTurns(loops, 7 * rounds);
}

const ours: Record<string, Measured[]> = {};
for (const [name, each] of Object.entries({ ...targets, ...others })) ours[name] = await measure(name, each);
const launches = await launchTimes();
const script = fileURLToPath(new URL("numba_kernels.py", import.meta.url));
const numba: { version: string; cases: Record<string, Measured>; launch: number } | undefined = values[
  "no-numba"
]
  ? undefined
  : JSON.parse(
      execFileSync("python3", ["-B", script], {
        input: JSON.stringify(targets),
        encoding: "utf8",
        env: { ...process.env, CUDA_CACHE_DISABLE: "1" },
      }),
    );

const withRivals = (names: object): KernelRun["targets"] =>
  Object.fromEntries(
    Object.keys(names).map((name) => {
      const [twin, checked, unchecked] = ours[name];
      const rest = numba?.cases[name] ? [numba.cases[name]] : [];
      return [name, [twin, { ...checked, cold: colds[name] }, unchecked, ...rest]];
    }),
  );
const run: KernelRun = {
  versions: { Numba: numba?.version },
  targets: withRivals(targets),
  others: withRivals(others),
  launches: numba ? [...launches, numba.launch] : launches,
};
console.log(`${describeRun(save(values.json, run))}\n`);
printTables(kernelTables(run));

const wrong = Object.entries({ ...run.targets, ...run.others }).filter(([, [twin, ...rest]]) =>
  rest.some(({ total }) => !(Math.abs(total / twin.total - 1) < 1e-3)),
);
if (wrong.length > 0) throw new Error(`These results differ: ${wrong.map(([name]) => name).join(", ")}.`);
console.log("Every result agrees with C++'s.");
