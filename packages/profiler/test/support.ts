import { Device } from "@cuda-node/core";

export const gpu = Device.get();

export const SOURCE = `
  extern "C" __global__ void bump(float* x, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(x + i, 1);
  }
  namespace deep { template <typename T> __global__ void twice(T* x) { x[threadIdx.x] *= 2; } }
  template __global__ void deep::twice<float>(float*);`;

export const module = await gpu.compile(SOURCE);
export const x = gpu.zeros("f32", 64);
export const { bump } = module.kernels;

/** The line that is so many below the caller's, as a trace spells it. */
export function lineBelow(count) {
  const [, path, line] = /(packages\/[^:]+):(\d+)/.exec(new Error().stack.split("\n")[2]);
  return `${path}:${Number(line) + count}`;
}

export const rowsNamed = (trace, name) => trace.work.filter((row) => row.name === name);
export const countOf = (trace, name) => rowsNamed(trace, name).reduce((sum, row) => sum + row.count, 0);
export const kernelsOf = (trace) => trace.events.filter((event) => event.kind === "kernel");
