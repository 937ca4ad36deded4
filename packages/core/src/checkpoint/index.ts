/**
 * Moves another process's CUDA state off the GPU and back, on Linux.
 *
 * ```ts
 * const job = new CudaProcess(pid);
 * await job.lock({ timeout: 5000 });
 * await job.checkpoint(); // its GPU memory is free for others
 * await job.restore();
 * await job.unlock();
 * ```
 * @module
 */
export { CudaProcess, type LockOptions, type RestoreOptions } from "./cuda-process.ts";
export type { ProcessState } from "./states.ts";
