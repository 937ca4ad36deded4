import { CudaError, OutOfMemoryError } from "../base/errors.ts";
import { type Context, perContext } from "../queue/context.ts";
import { tallyOf } from "./tally.ts";

/** What gives unused memory back to the driver, for each allocator that keeps some. */
export const trimmersOf = perContext(() => new Set<() => void>());

/** Calls an allocating function. If memory has run out, frees all that can be freed at once and tries again. */
export function allocateOrReclaim<T>(context: Context, requested: number, allocate: () => T): T {
  context.reaper.reclaim();
  for (let retry = false; ; retry = true) {
    try {
      return allocate();
    } catch (error) {
      if (!(error instanceof CudaError) || error.code !== "CUDA_ERROR_OUT_OF_MEMORY") throw error;
      if (retry) {
        const { free } = context.run(() => context.driver.memGetInfo());
        const sizes = { requested, free, unclosed: tallyOf(context).unclosed };
        throw new OutOfMemoryError(sizes, { status: error.status, call: error.call });
      }
    }
    context.reaper.reclaim();
    for (const trim of trimmersOf(context)) trim();
    context.reaper.reclaimUrgently();
  }
}
