// Finds the matrix products that must run before a plan can, and the additions that they can take in.
import { NO_INPUTS, type Node, type Product } from "../graph/node.ts";

/** One run of a product, which stores `node`: the product itself, or its sum with a bias. */
export interface ProductRun {
  readonly node: Node;
  readonly product: Product;
  readonly inputs: readonly Node[];
}

export function isProduct(node: Node): node is Node<"product"> {
  return node.kind === "product";
}

/** The stored row that the node repeats, if it is all of an aligned block. */
function rowIn(node: Node): Node | undefined {
  if (node.kind !== "view") return undefined;
  const [row] = node.inputs;
  const { shape, strides, offset, turns, step } = node.detail;
  const isPlain = shape.length === 2 && offset === 0 && turns === undefined && step === 0;
  const repeats = isPlain && strides[0] === 0 && strides[1] === 1 && shape[1] === row.size;
  return repeats && row.kind === "stored" && row.detail.aligned ? row : undefined;
}

/** Any other sum is fused into its own reader, where it costs nothing. */
function withBias(node: Node<"product">, roots: readonly Node[]): ProductRun | undefined {
  if (node.readers > 1 || node.computed || roots.includes(node)) return undefined;
  const sum = roots.find(
    (root) => root.kind === "apply" && root.detail.name === "add" && root.inputs.includes(node),
  );
  const row = sum && rowIn(sum.inputs[sum.inputs[0] === node ? 1 : 0]);
  if (sum === undefined || row === undefined || !node.detail.takesBias(row.size)) return undefined;
  return { node: sum, product: node.detail, inputs: [...node.inputs, row] };
}

export function productsAmong(nodes: readonly Node[], roots: readonly Node[]): ProductRun[] {
  return nodes
    .filter(isProduct)
    .map((node) => withBias(node, roots) ?? { node, product: node.detail, inputs: node.inputs });
}

/** Lets `look` see the graph as it will be after the runs. */
export function asIfStored<Result>(runs: readonly ProductRun[], look: () => Result): Result {
  const recipes = runs.map(({ node: { kind, detail, inputs } }) => ({ kind, detail, inputs }));
  for (const { node } of runs)
    Object.assign(node, { kind: "stored", detail: { aligned: true }, inputs: NO_INPUTS });
  try {
    return look();
  } finally {
    for (const [index, { node }] of runs.entries()) Object.assign(node, recipes[index]);
  }
}
