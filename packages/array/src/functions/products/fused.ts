// A matrix product as a sum of elementwise products, which fuses with the work around it.
import { type NumberType, operation } from "@cuda-node/kernels/internal";
import { accumulating } from "../../array/dtypes.ts";
import { createNode, type Node } from "../../graph/node.ts";
import { reducer } from "../../graph/reducers.ts";
import { product, viewOf } from "../../graph/view.ts";
import { applyNode, castNode, viewNode } from "../../record/nodes.ts";
import type { Factor, Factors } from "./factors.ts";

/** Up to this many multiplications, a launch costs more than they do. */
const FEW_TERMS = 2 ** 21;
/** Matrices with at most this many would leave most of a tile empty. */
const TINY_MATRICES = 512;
/** With sums this short, writing the result takes longest. */
const SHORT_SUM = 4;
const FEW_RESULTS = 2 ** 16;

/** Whether tiles, which let a loaded element serve many results, would gain nothing. */
export function isBestFused({ stack, m, k, n }: Factors): boolean {
  const terms = m * k * n;
  return (
    m === 1 || n === 1 || k <= SHORT_SUM || terms <= TINY_MATRICES || terms * product(stack) <= FEW_TERMS
  );
}

/** Whether there are too few tiles to keep a GPU busy through such long sums, which a fused kernel shares out. */
export function isDeep({ stack, m, k, n }: Factors): boolean {
  return product(stack) * m * n < Math.min(16 * k, FEW_RESULTS);
}

export function fusedProduct(subject: string, { stack, m, k, n, a, b }: Factors, type: NumberType): Node {
  const { engine } = a.array;
  const wide = accumulating(type);
  const shape = [...stack, m, k, n];
  const spread = ({ array, strides }: Factor, ...own: number[]): Node => {
    const view = viewOf(shape, strides.concat(own), array.offset);
    return castNode(viewNode(engine, array.cellFor(subject).read(subject), view), wide);
  };
  const terms = applyNode(operation("multiply", wide), [
    spread(a, a.along, a.deep, 0),
    spread(b, 0, b.deep, b.along),
  ]);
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
