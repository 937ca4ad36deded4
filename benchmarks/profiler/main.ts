// npm run bench:profiler
// Sets our profiler beside torch.profiler, and prints the tables of docs/profiling.md.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { compile, Device } from "cuda-node";
import plan from "./plan.json" with { type: "json" };

/** In microseconds. For each loop, `costs` has the time of a launch `before` any profile, and what is added to that. */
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

function printTable(header: string[], rows: (string | number | undefined)[][]): void {
  const lineOf = (cells: (typeof rows)[number]): string =>
    `| ${cells.map((cell) => (typeof cell === "number" ? cell.toFixed(2) : cell)).join(" | ")} |`;
  console.log(
    ["", lineOf(header), `|---|${"--:|".repeat(header.length - 1)}`, ...rows.map(lineOf)].join("\n"),
  );
}

const ours = run(process.execPath, "--import", import.meta.resolve("tsx/esm"), here("ours.ts"));
const peer = run("python3", "-B", here("peer.py"));

console.log(`${gpu.name}, Node ${process.version}, PyTorch ${peer.version}`);
printTable(
  ["Kernel's time, in µs", "cuda-node", "`torch.profiler`", "Difference, in %"],
  plan.kernels.map(({ name, title }) => [
    title,
    ours.times[name],
    peer.times[name],
    100 * (ours.times[name] / peer.times[name] - 1),
  ]),
);
const launches = plan.launches.toLocaleString("en");
for (const [loop, title] of Object.entries({ kernel: "A kernel's launch", array: "An array's update" })) {
  const [own, theirs] = [ours.costs[loop], peer.costs[loop]];
  const rows = {
    before: "Before any profile",
    first: `Added to a profile's first ${launches}`,
    later: `Added to its next ${launches}`,
    cupti: "Added by CUPTI's records alone",
    everyLine: "Added with `everyLine`",
    whole: "Added, with the profile's start and end",
    after: "Added after the last profile",
  };
  printTable(
    [`${title}, in µs`, "cuda-node", "`torch.profiler`", "The same, for CUDA alone"],
    Object.entries(rows).map(([part, row]) => [row, own[part], theirs[part], theirs[`${part}OfCuda`]]),
  );
}
