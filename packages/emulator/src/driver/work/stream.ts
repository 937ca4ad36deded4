import type { Context } from "../context.ts";
import type { Capture } from "../graph/capture.ts";
import type { GraphNode } from "../graph/graph.ts";
import type { Dependencies, Operation } from "./scheduler.ts";

export class Stream {
  readonly context: Context;
  readonly flags: number;
  readonly priority: number;
  /** The operation that was added last. */
  tail: Operation | undefined;
  capture: Capture | undefined;
  /** During a capture, what the next node will depend on. */
  frontier: readonly GraphNode[] = [];

  constructor(context: Context, flags: number, priority: number) {
    this.context = context;
    this.flags = flags;
    this.priority = priority;
  }

  /** What the next operation must wait for. */
  get before(): Dependencies {
    const { legacyStream, blockingStreams, orphaned } = this.context;
    if (this === legacyStream)
      return [this.tail, orphaned, ...Array.from(blockingStreams, ({ tail }) => tail)];
    return blockingStreams.has(this) ? [this.tail, legacyStream.tail] : [this.tail];
  }
}

export class Event {
  readonly context: Context;
  readonly timed: boolean;
  /** The latest record, unless that was captured. */
  operation: Operation | undefined;
  captured: { readonly capture: Capture; readonly frontier: readonly GraphNode[] } | undefined;

  constructor(context: Context, timed: boolean) {
    this.context = context;
    this.timed = timed;
  }
}
