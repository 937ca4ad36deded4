import type { NumberType } from "@cuda-node/kernels/internal";

/** How matrices lie in a block: the elements from one row, column and matrix to the next. */
export interface Matrices {
  readonly down: number;
  readonly across: number;
  readonly next: number;
}

/** Products of `m` by `k` matrices with `k` by `n` ones, as BLAS takes them. Each result lies in C's order. */
export interface Gemm {
  readonly type: NumberType;
  readonly m: number;
  readonly k: number;
  readonly n: number;
  /** How many products one call makes. */
  readonly count: number;
  readonly a: Matrices;
  readonly b: Matrices;
  /** The elements from one result of a call to the next. */
  readonly next: number;
  /** Where each call begins in the two inputs and the result. */
  readonly starts: readonly (readonly [a: number, b: number, result: number])[];
}
