// Compiles in a new process, as that process measures them once it has its device. The time includes
// finding and loading the compiler, and loading the module.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Cases, defer, type GpuCase } from "../../harness/case.ts";
import { milliseconds, ratio, type Target } from "../../harness/targets.ts";

const SAXPY = `__global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}`;

const REDUCE = `#include <cub/block/block_reduce.cuh>
extern "C" __global__ void sum(const float* x, float* total) {
  __shared__ cub::BlockReduce<float, 256>::TempStorage room;
  float part = cub::BlockReduce<float, 256>(room).Sum(x[blockIdx.x * 256 + threadIdx.x]);
  if (threadIdx.x == 0) atomicAdd(total, part);
}`;

const ONE = `
  const start = performance.now();
  await gpu.compile(process.argv[1]);
  const figure = performance.now() - start;`;

const LONGEST_STALL = `
  let [figure, last] = [0, performance.now()];
  const timer = setInterval(() => {
    figure = Math.max(figure, performance.now() - last);
    last = performance.now();
  }, 1);
  await Promise.all(Array.from({ length: 8 }, (_, i) => gpu.compile(process.argv[1] + "// " + i)));
  clearInterval(timer);`;

function inNewProcess(
  program: string,
  source: string,
  cache: "cold" | "warm",
  targets: Target[] = [],
): GpuCase {
  const script = `import { Device } from "cuda-node"; const gpu = Device.get(); ${program} console.log(String(figure / 1e3));`;
  return {
    once: true,
    targets,
    core() {
      const folder = mkdtempSync(join(tmpdir(), "cuda-node-bench-"));
      const empty = (): void => rmSync(folder, { recursive: true, force: true });
      const options = {
        cwd: fileURLToPath(new URL(".", import.meta.url)),
        env: { ...process.env, CUDA_NODE_CACHE: folder },
      };
      const run = (): number =>
        Number(execFileSync(process.execPath, ["--input-type=module", "--eval", script, source], options));
      defer(empty);
      if (cache === "warm") run();
      return () => {
        if (cache === "cold") empty();
        return run();
      };
    },
  };
}

export default {
  saxpy_cold: inNewProcess(ONE, SAXPY, "cold"),
  saxpy_cached: inNewProcess(ONE, SAXPY, "warm", [ratio("core", "core", 0.2, "saxpy_cold")]),
  cub_cold: inNewProcess(ONE, REDUCE, "cold"),
  cub_cached: inNewProcess(ONE, REDUCE, "warm", [ratio("core", "core", 0.2, "cub_cold")]),
  stall_during_eight: inNewProcess(LONGEST_STALL, SAXPY, "cold", [milliseconds("core", 10)]),
} satisfies Cases;
