// A matrix product as a sum of elementwise products, which fuses with the work around it.
import { type NumberType, operation } from "@cuda-node/kernels/internal";
import { accumulating, isExact } from "../../array/dtypes.ts";
import { createNode, type Node } from "../../graph/node.ts";
import { reducer } from "../../graph/reducers.ts";
import { product, viewOf } from "../../graph/view.ts";
import { applyNode, castNode, viewNode } from "../../record/nodes.ts";
import { contentsOf, extended, type Factor, type Factors } from "./factors.ts";

/** Up to this many multiplications, they cost less than one more launch, or for floats than a call of the library. */
const FEW_TERMS = { exact: 2 ** 21, floating: 2 ** 24 };
/** Matrices with at most this many would leave most of a tile empty. */
const TINY_MATRICES = 512;
/** With sums this short, writing the result takes longest. */
const SHORT_SUM = 4;
const FEW_RESULTS = 2 ** 16;
/** Past all of these, working a factor out anew for each term would cost more than storing it. */
const [LONG_RECIPE, MANY_TERMS, MANY_REPEATS] = [8, 2 ** 22, 256];

/** Whether tiles, which let a loaded element serve many results, would gain nothing. */
export function isBestFused({ stack, m, k, n }: Factors, type: NumberType): boolean {
  const terms = m * k * n;
  const few = isExact(type) ? FEW_TERMS.exact : FEW_TERMS.floating;
  return m === 1 || n === 1 || k <= SHORT_SUM || terms <= TINY_MATRICES || terms * product(stack) <= few;
}

/** Whether there are too few tiles to keep a GPU busy through such long sums, which a fused kernel shares out. */
export function isDeep({ stack, m, k, n }: Factors): boolean {
  return product(stack) * m * n < Math.min(16 * k, FEW_RESULTS);
}

/** The factor with an element for each term. */
function spread(subject: string, factor: Factor, shape: readonly number[], strides: readonly number[]): Node {
  const { engine, offset } = factor.array;
  const contents = contentsOf(subject, factor);
  // Any plan would store it. Doing so now starts the GPU, and keeps the graphs of a model's layers short and alike.
  if (contents.count > LONG_RECIPE && product(shape) >= Math.max(MANY_TERMS, MANY_REPEATS * contents.size))
    engine.evaluate([contents.kind === "view" ? contents.inputs[0] : contents]);
  return viewNode(engine, contents, viewOf(shape, strides, offset));
}

export function fusedProduct(subject: string, { stack, m, k, n, a, b }: Factors, type: NumberType): Node {
  const { engine } = a.array;
  const wide = accumulating(type);
  const shape = extended(stack, [m, k, n]);
  const first = spread(subject, a, shape, extended(a.strides, [a.along, a.deep, 0]));
  const second = spread(subject, b, shape, extended(b.strides, [0, b.deep, b.along]));
  const terms = applyNode(operation("multiply", wide), [castNode(first, wide), castNode(second, wide)]);
  if (k === 1) return castNode(terms, type);
  const size = terms.size / k;
  const sums = createNode("reduce", wide, size, [terms], {
    reducer: reducer("sum", wide),
    outer: size / n,
    length: k,
    inner: n,
  });
  if (k >= 8) engine.watch(sums);
  return castNode(sums, type);
}
