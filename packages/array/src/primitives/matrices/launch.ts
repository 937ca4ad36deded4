// Kernels that give each matrix of a stack one block. cuSOLVER takes several launches for a matrix, however small.
import { type NumberType, TYPES } from "@cuda-node/kernels/internal";
import { READ, WRITTEN } from "../../emit/code.ts";
import type { LibraryCall, Place } from "../../libraries/call.ts";
import { type KernelText, kernelSource } from "../kernel.ts";
import { ALGEBRA, safeConstants } from "./algebra.ts";

const MOST_BLOCKS = 2 ** 20;
/** Blocks that work in global memory need a part of it each. */
const SPILLING_BLOCKS_PER_MULTIPROCESSOR = 2;

export interface MatrixKernel {
  readonly name: string;
  /** What comes before the kernel. `T` is the type of the elements, and `R` that of their parts. */
  readonly definitions?: string;
  /**
   * The work on the matrix numbered `item`, in the memory `work`. It has each of the job's places and sizes by
   * its name, and `me`, `lane` and `warp` among `threads` and `warps`.
   */
  readonly body: string;
}

export interface MatrixJob {
  readonly type: NumberType;
  readonly count: number;
  /** How many threads could be busy on one matrix. */
  readonly threads: number;
  /** How many elements `work` has. */
  readonly workSize: number;
  readonly reads: Readonly<Record<string, Place>>;
  readonly writes: Readonly<Record<string, Place>>;
  readonly sizes: Readonly<Record<string, number>>;
}

function write({ name, definitions = "", body }: MatrixKernel, job: MatrixJob, spills: boolean): KernelText {
  const [reads, writes, sizes] = [
    Object.entries(job.reads),
    Object.entries(job.writes),
    Object.keys(job.sizes),
  ];
  const parameters = [
    ...reads.map(
      ([key, { node }]) => `const ${node.type.element}* __restrict__ ${key}, long long ${key}Offset`,
    ),
    ...writes.map(([key, { node }]) => `${node.type.element}* __restrict__ ${key}`),
    ...sizes.map((key) => `int ${key}`),
    "long long count",
    ...(spills ? ["T* spill, long long workSize"] : []),
  ];
  return {
    signature: [
      ...reads.flatMap(() => [READ, "i64"] as const),
      ...writes.map(() => WRITTEN),
      ...sizes.map(() => "i32" as const),
      "i64",
      ...(spills ? ([WRITTEN, "i64"] as const) : []),
    ],
    libraries: [ALGEBRA],
    code: `typedef ${job.type.value} T;
typedef ${TYPES[job.type.real].value} R;
const bool SPILLS = ${spills};
${safeConstants(job.type)}
${definitions}

extern "C" __global__ void __launch_bounds__(1024) ${name}(${parameters.join(", ")}) {
  extern __shared__ T nearby[];
  T* const work = ${spills ? "spill + blockIdx.x * workSize" : "nearby"};
  const int me = threadIdx.x, threads = blockDim.x, lane = me % 32, warp = me / 32, warps = threads / 32;
  ${reads.map(([key]) => `${key} += ${key}Offset;`).join(" ")}
  for (long long item = blockIdx.x; item < count; item += gridDim.x) {${body}
    __syncthreads();
  }
}`,
  };
}

export function launchOnMatrices(call: LibraryCall, kernel: MatrixKernel, job: MatrixJob): void {
  const { type, count, workSize } = job;
  const { maxSharedMemoryPerBlock, multiprocessors } = call.engine.gpu.properties;
  const spills = workSize * type.size > maxSharedMemoryPerBlock;
  const grid = Math.min(count, spills ? multiprocessors * SPILLING_BLOCKS_PER_MULTIPROCESSOR : MOST_BLOCKS);
  const args: unknown[] = [];
  for (const { block, offset } of Object.values(job.reads)) args.push(block, offset);
  for (const { block } of Object.values(job.writes)) args.push(block);
  args.push(...Object.values(job.sizes), count);
  if (spills) args.push(call.allocate(type, grid * workSize).block, workSize);
  call.engine.runner.queue.launch(
    kernelSource(kernel.name, `${type.name} ${spills}`, () => write(kernel, job, spills)),
    {
      grid,
      block: 32 * Math.min(Math.ceil(job.threads / 32), 32),
      sharedMemory: spills ? 0 : workSize * type.size,
    },
    args,
  );
}
