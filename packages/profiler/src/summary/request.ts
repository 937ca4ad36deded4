import type { Submission } from "@cuda-node/core";

/** The totals of the ranges with one name. */
export interface RangeTotals {
  readonly name: string;
  count: number;
  time: number;
  gpuTime: number;
}

/** One call of `range`. */
export interface Range {
  readonly name: string;
  readonly parent: Range | undefined;
  /** Its own, and those of the ranges around it, each once. */
  readonly totals: readonly RangeTotals[];
  hasEnded: boolean;
}

/** Where the program asked for something. */
export interface Origin {
  /** "" if no line of the user's led to it, and `undefined` if the stack was not read. */
  readonly line: string | undefined;
  readonly range: Range | undefined;
}

/** What the program asked for, as against what the GPU then did. */
export interface Request extends Origin {
  readonly kind: Submission["kind"];
  readonly name: string;
  /** What a fused array kernel moves. */
  readonly byteLength: number | undefined;
  /** Whether the host has waited for a device, and this is the first kernel since or comes before that. */
  readonly followsWait: boolean;
}
