// One thread of an empty kernel, with arguments of each kind and count, and no wait in the loop.
import type { Device, Kernel } from "@cuda-node/core";
import { type Cases, type GpuCase, keep, repeat } from "../../harness/case.ts";
import { ratio } from "../../harness/targets.ts";

const AHEAD = [ratio("core", "cuda.core", 1), ratio("core", "CuPy", 1)];

async function kernelOf(gpu: Device, type: string, count: number): Promise<Kernel> {
  const source = `struct Block { int words[512]; };
    extern "C" __global__ void k(${Array(count).fill(type).join(", ")}) {}`;
  return keep(await gpu.compile(source)).kernels.k;
}

function launching(type: string, count: number, make: (gpu: Device) => unknown, targets = AHEAD): GpuCase {
  return {
    targets,
    async core(gpu) {
      const kernel = await kernelOf(gpu, type, count);
      const args = Array.from({ length: count }, () => make(gpu));
      return repeat(() => kernel.launch({ grid: 1, block: 1 }, ...args));
    },
  };
}

const buffer = (gpu: Device): unknown => keep(gpu.alloc("f32", 1));

export default {
  "pointers/0": launching("float*", 0, buffer),
  "pointers/1": launching("float*", 1, buffer),
  "pointers/16": launching("float*", 16, buffer, [ratio("core", "C++", 1.08), ...AHEAD]),
  "pointers/256": launching("float*", 256, buffer),
  "pointers/512": launching("float*", 512, buffer),
  "bools/512": launching("bool", 512, () => true),
  "bytes/512": launching("signed char", 512, () => 1),
  "ints/16": launching("int", 16, () => 1, [ratio("core", "C++", 1.08), ...AHEAD]),
  "ints/512": launching("int", 512, () => 1),
  "long_longs/512": launching("long long", 512, () => 1),
  "doubles/512": launching("double", 512, () => 1.5),
  struct_of_2048_bytes: launching("Block", 1, () => ({ words: new Int32Array(512) }), [
    ratio("core", "CuPy", 1),
  ]),
} satisfies Cases;
