// Lays a stack of products out as BLAS takes it, and copies only what it cannot take.
import type { NumberType } from "@cuda-node/kernels/internal";
import { isExact } from "../../array/dtypes.ts";
import { arrayOf, type NDArray } from "../../array/ndarray.ts";
import type { Gemm, Matrices } from "../../graph/gemm.ts";
import { createNode, type Node } from "../../graph/node.ts";
import { denseStrides, product, viewOf } from "../../graph/view.ts";
import { libraryProduct } from "../../libraries/cublaslt.ts";
import { exactProduct } from "../../primitives/product.ts";
import { castNode, viewNode } from "../../record/nodes.ts";
import { contentsOf, type Factor, type Factors, simplified } from "./factors.ts";

/** cuBLAS's kernels count in 32 bits. */
const MOST_EXTENT = 2 ** 31 - 1;
/** About what a large GPU copies in the time of one more call. */
const BYTES_PER_CALL = 4 << 20;
/** Matrices with fewer rows than this waste their tiles, so they are better copied into one. */
const FEW_ROWS = 64;

/** Whether no extent is too long for BLAS. If one is, the matrices are thin or tiny, or they would not fit in memory. */
export function fitsBlas({ stack, m, k, n }: Factors): boolean {
  return Math.max(m, k, n, product(stack)) <= MOST_EXTENT;
}

function isUsable(subject: string, factor: Factor, length: number, k: number, type: NumberType): boolean {
  const { array, strides, along, deep } = factor;
  const contents = contentsOf(subject, factor);
  // All of a recipe would be stored for the sake of a small part.
  if (contents.type !== type || (contents.kind !== "stored" && 4 * array.size < contents.size)) return false;
  if (isExact(type)) return true;
  const isRegular = deep === 1 ? along >= k : along === 1 && deep >= length;
  return isRegular && Math.max(along, deep) <= MOST_EXTENT && strides.every((stride) => stride >= 0);
}

/** Makes the copies, which last until `close`. */
class Copier {
  readonly #subject: string;
  readonly #type: NumberType;
  readonly #copies: NDArray[] = [];

  constructor(subject: string, type: NumberType) {
    this.#subject = subject;
    this.#type = type;
  }

  /** The factor with no gaps. Matrices that it repeats are copied once, unless `spreads`. */
  dense(
    factor: Factor,
    stack: readonly number[],
    length: number,
    k: number,
    spreads: boolean,
    byRows = Math.abs(factor.deep) <= Math.abs(factor.along),
  ): Factor {
    const { array, strides, along, deep } = factor;
    const { engine } = array;
    const extents = stack.map((extent, axis) => (spreads || strides[axis] !== 0 ? extent : 1));
    const shape = extents.concat(byRows ? [length, k] : [k, length]);
    const view = viewOf(shape, strides.concat(byRows ? [along, deep] : [deep, along]), array.offset);
    const elements = viewNode(engine, contentsOf(this.#subject, factor), view);
    const copy = arrayOf(engine, castNode(elements, this.#type), shape);
    this.#copies.push(copy);
    const own = denseStrides(shape);
    return {
      array: copy,
      strides: extents.map((extent, axis) => (extent === 1 ? 0 : own[axis])),
      along: byRows ? k : 1,
      deep: byRows ? 1 : length,
    };
  }

  close(): void {
    for (const copy of this.#copies) copy.close();
  }
}

/** Whether one stride leads through all of the factor's matrices. */
function isEven({ strides }: Factor, stack: readonly number[]): boolean {
  return viewOf(stack, strides, 0).shape.length <= 1;
}

function arranged(subject: string, given: Factors, type: NumberType, copier: Copier): Factors {
  const { stack, m, k, n } = given;
  let { a, b } = given;
  const joins = stack.length > 0 && m < FEW_ROWS && b.strides.every((stride) => stride === 0);
  if (joins) a = copier.dense(a, stack, m, k, true, true);
  else if (!isUsable(subject, a, m, k, type)) a = copier.dense(a, stack, m, k, false);
  if (!isUsable(subject, b, n, k, type)) b = copier.dense(b, stack, n, k, false);
  if (stack.length > 1) {
    // A call has one stride for its stack, so several axes need several calls, or copies in which they are one.
    const [keepsA, keepsB] = [isEven(a, stack), isEven(b, stack)];
    const bytes = product(stack) * k * ((keepsA ? 0 : m) + (keepsB ? 0 : n)) * type.size;
    if (bytes < (product(stack) / Math.max(...stack)) * BYTES_PER_CALL) {
      if (!keepsA) a = copier.dense(a, stack, m, k, true);
      if (!keepsB) b = copier.dense(b, stack, n, k, true);
    }
  }
  return a === given.a && b === given.b ? given : simplified({ stack, m, k, n, a, b });
}

/** One call goes along the longest axis of the stack, and there is a call for each place on the others. */
function gemmFor({ stack, m, k, n, a, b }: Factors, type: NumberType): Gemm {
  const inner = stack.length > 1 ? stack.lastIndexOf(Math.max(...stack)) : 0;
  const outer: Gemm["outer"][number][] = [];
  let next = 0;
  for (let axis = stack.length - 1, step = m * n; axis >= 0; step *= stack[axis--]) {
    if (axis === inner) next = step;
    else outer.push({ extent: stack[axis], strides: [a.strides[axis], b.strides[axis], step] });
  }
  const start = [a.array.offset, b.array.offset, 0] as const;
  const first: Matrices = { down: a.along, across: a.deep, next: a.strides[inner] ?? 0 };
  const second: Matrices = { down: b.deep, across: b.along, next: b.strides[inner] ?? 0 };
  return { type, m, k, n, count: stack[inner] ?? 1, a: first, b: second, next, start, outer };
}

/** Stores the factors, and records their product. There is none if the library has no kernel for it. */
export function tiledProduct(
  subject: string,
  given: Factors,
  type: NumberType,
  tf32: boolean,
): Node | undefined {
  const { engine } = given.a.array;
  const copier = new Copier(subject, type);
  try {
    const factors = arranged(subject, given, type, copier);
    const inputs = [contentsOf(subject, factors.a), contentsOf(subject, factors.b)];
    engine.evaluate(inputs);
    const gemm = gemmFor(factors, type);
    const detail = isExact(type)
      ? exactProduct(engine, subject, gemm)
      : libraryProduct(engine, subject, gemm, inputs as Node<"stored">[], tf32);
    if (detail === undefined) return undefined;
    const node = createNode("product", type, product(given.stack) * given.m * given.n, inputs, detail);
    if (8 * node.size < inputs[0].size + inputs[1].size) engine.watch(node);
    return node;
  } finally {
    copier.close();
  }
}
