import type { NumberType } from "@cuda-node/kernels/internal";

/** How matrices lie in a block: the elements from one row, column and matrix to the next. */
export interface Matrices {
  readonly down: number;
  readonly across: number;
  readonly next: number;
}

/** A number for each of the two inputs and for the result. */
export type Three = readonly [a: number, b: number, result: number];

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
  /** Where the first call begins. */
  readonly start: Three;
  /** The axes of the stack that no one call goes along. */
  readonly outer: readonly { readonly extent: number; readonly strides: Three }[];
}

/** Where each call begins. */
export function startsOf({ start, outer }: Gemm): Three[] {
  let starts = [start];
  for (let axis = 0; axis < outer.length; axis++) {
    const { extent, strides } = outer[axis];
    starts = starts.flatMap(([a, b, result]) =>
      Array.from(
        { length: extent },
        (_, i): Three => [a + i * strides[0], b + i * strides[1], result + i * strides[2]],
      ),
    );
  }
  return starts;
}
