// npm run bench:profiler
// Sets our profiler beside torch.profiler: the times that they give the same kernels, and their cost for each launch.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { compile, Device } from "cuda-node";

interface Figures {
  readonly times: Record<string, number>;
  readonly costs: Record<string, Record<string, number>>;
  readonly version?: string;
}

const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "bench-profiler-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

const gpu = Device.get();
const cubin = join(folder, "kernels.cubin");
writeFileSync(
  cubin,
  (await compile({ file: here("kernels.cu") }, { arch: gpu.arch, output: "cubin" })).bytes(),
);

function run(program: string, ...args: string[]): Figures {
  const output = execFileSync(program, [...args, cubin], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  return JSON.parse(output.trim().split("\n").at(-1) as string);
}

const ours = run(process.execPath, "--import", import.meta.resolve("tsx/esm"), here("ours.ts"));
const peer = run("python3", "-B", here("peer.py"));
const rounded = (value: number): number => Number(value.toFixed(2));

console.log(`${gpu.name}, PyTorch ${peer.version}. Median time of each kernel, in µs:`);
console.table(
  Object.entries(ours.times).map(([kernel, time]) => ({
    kernel,
    ours: rounded(time),
    "torch.profiler": rounded(peer.times[kernel]),
    "difference, %": rounded(100 * (time / peer.times[kernel] - 1)),
  })),
);
console.log(
  "Median time of a launch, and what is added to it, in µs. The whole includes starting and stopping:",
);
console.table(
  Object.entries({ ours, "torch.profiler": peer }).flatMap(([profiler, { costs }]) =>
    Object.entries(costs).map(([loop, { before, ...others }]) => ({
      profiler,
      loop,
      before: rounded(before),
      ...Object.fromEntries(Object.entries(others).map(([mode, time]) => [mode, rounded(time - before)])),
    })),
  ),
);
