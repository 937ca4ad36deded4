import type { Context } from "../../queue/context.ts";
import { collectorOf } from "./collector.ts";

/** What `gpu.memoryInfo()` returns, in bytes. */
export interface MemoryInfo {
  /** All of the device's memory. */
  readonly total: number;
  /** Not held by any process. Memory that a pool keeps for reuse is not free. */
  readonly free: number;
  /** In this thread's buffers that have not been closed, pinned and managed ones included. */
  readonly unclosed: number;
  /** The part of `unclosed` that is in pinned buffers, and so in the host's memory. */
  readonly pinned: number;
}

export function memoryInfo(context: Context): MemoryInfo {
  const { free, total } = context.run(() => context.driver.memGetInfo());
  const { unclosed, pinned } = collectorOf(context).tally;
  return { total, free, unclosed, pinned };
}
