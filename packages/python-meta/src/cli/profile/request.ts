import type { Major } from "@cuda-node/core";

/** The variable in which the command tells the program's process what to do. */
export const REQUEST = "CUDA_NODE_PROFILE";

export interface Request {
  /** Whose CUPTI to use. There is none without a real GPU. */
  readonly major?: Major;
  readonly output?: string;
  readonly everyLine?: boolean;
  readonly maxEvents?: number;
}
