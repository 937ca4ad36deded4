// The two sides of a stack of matrix products.
import type { NDArray } from "../../array/ndarray.ts";
import type { Node } from "../../graph/node.ts";

/** An array's contents, seen as a stack of matrices. Where it is broadcast, or an extent is 1, the stride is 0. */
export interface Factor {
  readonly array: NDArray;
  /** Along each axis of the stack. */
  readonly strides: readonly number[];
  /** Along the rows of the result for the first factor, and along its columns for the second. */
  readonly along: number;
  /** Along the axis that is summed. */
  readonly deep: number;
}

/** `m` by `k` matrices times `k` by `n` ones. The results lie one after another in C's order. */
export interface Factors {
  readonly stack: readonly number[];
  readonly m: number;
  readonly k: number;
  readonly n: number;
  readonly a: Factor;
  readonly b: Factor;
}

export function contentsOf(subject: string, { array }: Factor): Node {
  return array.cellFor(subject).read(subject);
}

/** A list for the stack's axes, followed by one for a matrix's. */
export function extended(stack: readonly number[], own: number[]): number[] {
  return stack.length === 0 ? own : [...stack, ...own];
}

/** The same products with the fewest axes in the stack. Matrices that share their second factor become one. */
export function simplified(given: Factors): Factors {
  if (given.stack.length === 0) return given;
  // A column lies as a row does, so this lets the vectors that share a matrix become one too.
  const swaps = given.n === 1 && given.a.strides.at(-1) === 0 && given.b.strides.at(-1) !== 0;
  const { k, n, a, b } = swaps ? { k: given.k, n: given.m, a: given.b, b: given.a } : given;
  const stack: number[] = [];
  const ofA: number[] = [];
  const ofB: number[] = [];
  for (let axis = 0; axis < given.stack.length; axis++) {
    const extent = given.stack[axis];
    const last = stack.length - 1;
    if (extent === 1) continue;
    const joins =
      last >= 0 && ofA[last] === a.strides[axis] * extent && ofB[last] === b.strides[axis] * extent;
    const place = joins ? last : last + 1;
    stack[place] = joins ? stack[last] * extent : extent;
    ofA[place] = a.strides[axis];
    ofB[place] = b.strides[axis];
  }
  let m = swaps ? 1 : given.m;
  let { along } = a;
  if (ofB.at(-1) === 0 && (m === 1 || ofA.at(-1) === along * m)) {
    const stride = ofA.pop() as number;
    if (m === 1) along = stride;
    m *= stack.pop() as number;
    ofB.pop();
  }
  return {
    stack,
    m,
    k,
    n,
    a: { array: a.array, strides: ofA, along, deep: a.deep },
    b: { array: b.array, strides: ofB, along: b.along, deep: b.deep },
  };
}
