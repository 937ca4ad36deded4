// The README's figures, and the chart beside them.
import type { ModelRun } from "../arrays/model-report.ts";
import { type ArrayRun, type Contender, overCompiled } from "../arrays/report.ts";
import { digits, table } from "../harness/markdown.ts";
import { type KernelRun, overTwins } from "../kernels/report.ts";
import type { Panel } from "./chart.ts";
import { LARGEST } from "./layout.ts";
import type { Run } from "./run.ts";

export interface Runs {
  readonly core: Run;
  readonly arrays: ArrayRun;
  readonly models: ModelRun;
  readonly kernels: KernelRun;
}

const WRITE = `copies/write/${LARGEST}`;

export function headlines({ core, arrays, models, kernels }: Runs): string[] {
  const { programs } = arrays.names;
  const ours = overCompiled(arrays, "ours", programs);
  const overCpp = (name: string): number => core.seconds(name, "core") / core.seconds(name, "C++");
  const [{ name: model, ...times }] = models.results;
  const targets = Object.values(kernels.targets);
  const rows: [string, string, number][] = [
    [`${programs.length} array programs`, "`torch.compile`", ours],
    ["The same", "CuPy", ours / overCompiled(arrays, "cupy", programs)],
    ["Their first calls", "`torch.compile`", overCompiled(arrays, "ours", programs, "first")],
    [model, "`transformers`", times.ours / times.theirs],
    [`${targets.length} kernels in TypeScript, with every access checked`, "CUDA C++", overTwins(targets, 1)],
    ["A checked launch", "C++", overCpp("saxpy/launch")],
    ["Sending an array of 256 MiB to the GPU", "C++", overCpp(WRITE)],
  ];
  return table(
    ["On an H100", "Beside", "Our time over theirs"],
    rows.map(([what, peer, ratio]) => [what, peer, digits(ratio)]),
    2,
  );
}

export function panels({ core, arrays, kernels }: Runs): Panel[] {
  const programs = (contender: Contender): number => overCompiled(arrays, contender, arrays.names.programs);
  const kernelTime = (contender: number): number => overTwins(Object.values(kernels.targets), contender);
  const ofCore = (
    name: string,
    peers: readonly ("C++" | "cuda.core" | "CuPy")[],
    figure: (seconds: number) => number,
  ) => ({
    ours: figure(core.seconds(name, "core")),
    peers: Object.fromEntries(peers.map((peer) => [peer, figure(core.seconds(name, peer))])),
  });
  return [
    {
      title: "Array programs (time over torch.compile's, shorter is better)",
      ours: programs("ours"),
      peers: { "torch.compile": 1, PyTorch: programs("torch"), CuPy: programs("cupy") },
    },
    {
      title: "Kernels in TypeScript (time over CUDA C++'s, shorter is better)",
      ours: kernelTime(1),
      peers: { "C++": 1, Numba: kernelTime(3) },
    },
    {
      title: "Launch with 4 arguments (µs, shorter is better)",
      ...ofCore("saxpy/launch", ["C++", "cuda.core", "CuPy"], (seconds) => seconds * 1e6),
    },
    {
      title: "Write 256 MiB from an ordinary array (GB/s, longer is better)",
      ...ofCore(WRITE, ["C++", "CuPy"], (seconds) => LARGEST / seconds / 1e9),
    },
  ];
}
