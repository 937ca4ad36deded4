/**
 * Collectives between GPUs, in one process or on many machines, on Linux.
 *
 * ```ts
 * using comm = await Communicator.create(gpu, { id, rank, size });
 * await comm.allReduce(gradients, { op: "avg" });
 * ```
 * @module
 */
export {
  type BroadcastOptions,
  type CollectiveOptions,
  Communicator,
  type CommunicatorOptions,
  type IntoBufferOptions,
  type ReductionOptions,
} from "./communicator.ts";
export type { ReduceOp } from "./names.ts";
