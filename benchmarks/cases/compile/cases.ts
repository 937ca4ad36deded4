// Compiles in a new process, as that process measures them once it has its device. The time includes
// finding and loading the compiler, and loading the module.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Cases, defer, type GpuCase } from "../../harness/case.ts";
import { runScript } from "../../harness/new-process.ts";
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

function inNewProcess(
  figure: "time" | "stall",
  source: string,
  cache: "cold" | "warm",
  targets: Target[] = [],
): GpuCase {
  return {
    once: true,
    targets,
    core() {
      const folder = mkdtempSync(join(tmpdir(), "cuda-node-bench-"));
      const empty = (): void => rmSync(folder, { recursive: true, force: true });
      const run = (): number =>
        runScript(new URL("child.js", import.meta.url), [figure, source], { CUDA_NODE_CACHE: folder });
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
  saxpy_cold: inNewProcess("time", SAXPY, "cold"),
  saxpy_cached: inNewProcess("time", SAXPY, "warm", [ratio("core", "core", 0.2, "saxpy_cold")]),
  cub_cold: inNewProcess("time", REDUCE, "cold"),
  cub_cached: inNewProcess("time", REDUCE, "warm", [ratio("core", "core", 0.2, "cub_cold")]),
  stall_during_eight: inNewProcess("stall", SAXPY, "cold", [milliseconds("core", 10)]),
} satisfies Cases;
