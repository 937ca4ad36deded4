// Lists where each matrix of a stack begins, for a library that takes no more than one stride.
import { TYPES } from "@cuda-node/kernels/internal";
import { READ, WRITTEN } from "../emit/code.ts";
import type { KernelSource } from "../emit/kernel.ts";
import type { Gemm } from "../graph/gemm.ts";
import { kernelSource } from "../primitives/kernel.ts";
import type { LibraryCall, Place } from "./call.ts";

const THREADS = 256;
const SIDES = ["a", "b", "c"];

/** Sizes are in bytes. The slowest axis comes last. */
function addressKernel(axes: number): KernelSource {
  return kernelSource("np_matrix_addresses", `${axes}`, () => {
    const each = Array.from({ length: axes }, (_, axis) => axis);
    const numbers = [
      "count",
      ...SIDES.map((side) => `${side}At`),
      ...each.flatMap((axis) => [`extent${axis}`, ...SIDES.map((side) => side + axis)]),
    ];
    const steps = each.map(
      (axis) =>
        `${SIDES.map((side) => `${side}At += rest % extent${axis} * ${side}${axis};`).join(" ")} rest /= extent${axis};`,
    );
    return {
      signature: [WRITTEN, READ, READ, READ, ...numbers.map(() => "i64" as const)],
      code: `extern "C" __global__ void np_matrix_addresses(const char** list, const char* a, const char* b, const char* c, ${numbers.map((name) => `long long ${name}`).join(", ")}) {
  const long long i = (long long)blockIdx.x * ${THREADS} + threadIdx.x;
  if (i >= count) return;
  long long rest = i;
  ${steps.join("\n  ")}
  list[i] = a + aAt;
  list[count + i] = b + bAt;
  list[2 * count + i] = c + cAt;
}`,
    };
  });
}

export function matrixCount({ count, outer }: Gemm): number {
  return outer.reduce((all, { extent }) => all * extent, count);
}

/** The addresses of the first input's matrices, then of the second's, and then of the results. */
export function matrixAddresses(call: LibraryCall, gemm: Gemm, a: Place, b: Place, result: Place): Place {
  const { type, start, outer } = gemm;
  const count = matrixCount(gemm);
  const list = call.allocate(TYPES.u64, 3 * count);
  const axes = [...outer, { extent: gemm.count, strides: [gemm.a.next, gemm.b.next, gemm.next] }];
  const args: unknown[] = [list.block, a.block, b.block, result.block, count];
  for (let side = 0; side < 3; side++) args.push(start[side] * type.size);
  for (const { extent, strides } of axes)
    args.push(extent, strides[0] * type.size, strides[1] * type.size, strides[2] * type.size);
  const config = { grid: Math.ceil(count / THREADS), block: THREADS };
  call.engine.runner.queue.launch(addressKernel(axes.length), config, args);
  return list;
}
