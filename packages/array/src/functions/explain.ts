import { checkArray, checkSameDevice, type NDArray } from "../array/ndarray.ts";
import { bytesOf, type Node, nodesUnder } from "../graph/node.ts";
import type { Engine } from "../record/engine.ts";
import { asIfStored, productsAmong } from "../run/products.ts";

/** One kernel of an {@link Explanation}. */
export interface ExplainedKernel {
  /** Its name, which lists its last operations. */
  readonly name: string;
  /** The elements that it visits. */
  readonly elements: number;
  /** How many of those go into each result of its reductions, or 1 if it has none. */
  readonly reduces: number;
  /** The size of the stored arrays that it reads from. */
  readonly bytesRead: number;
  /** The size of the arrays that it stores. */
  readonly bytesWritten: number;
  /** Its CUDA C++, which is empty for a matrix product that is not fused. */
  readonly source: string;
}

/** What {@link explain} finds. Printing it gives a line for each kernel. */
export interface Explanation {
  /** The kernels, in the order in which they would run. */
  readonly kernels: readonly ExplainedKernel[];
  /** A line for each kernel. */
  toString(): string;
}

function lineFor(
  { name, elements, reduces, bytesRead, bytesWritten }: ExplainedKernel,
  index: number,
): string {
  const [count, read, written] = [elements, bytesRead, bytesWritten].map((each) => each.toLocaleString("en"));
  return `${index + 1}. ${name}: ${count} elements${reduces > 1 ? ` in rows of ${reduces}` : ""}, reads ${read} bytes, writes ${written}`;
}

function totalBytes(nodes: readonly Node[]): number {
  return nodes.reduce((sum, node) => sum + bytesOf(node), 0);
}

function fusedKernels({ runner }: Engine, given: readonly Node[]): ExplainedKernel[] {
  const roots = given.filter(({ kind }) => kind !== "stored");
  if (roots.length === 0) return [];
  const { nodes, steps } = runner.plan(roots);
  const bytesIn = (slots: readonly number[]): number => totalBytes(slots.map((slot) => nodes[slot]));
  return steps.map(({ kernel: { name, source }, domain, args, outputs }) => ({
    name,
    elements: domain.outer * domain.length * domain.inner,
    reduces: domain.length,
    bytesRead: bytesIn(
      args.flatMap((each) => (each.from === "block" && !outputs.includes(each.slot) ? each.slot : [])),
    ),
    bytesWritten: bytesIn(outputs),
    source,
  }));
}

/** The kernels that `evaluate` would run for these arrays now. It runs and compiles nothing. */
export function explain(...arrays: readonly NDArray[]): Explanation {
  for (const x of arrays)
    checkSameDevice("explain", checkArray("explain", arrays[0]).engine, checkArray("explain", x));
  const roots = [...new Set(arrays.map((x) => x.cellFor("explain").read("explain")))];
  const products = productsAmong(nodesUnder(roots), roots);
  const kernels = [
    ...products.map(({ node, product, inputs }) => ({
      name: node.kind === "product" ? product.name : `${product.name}_add`,
      elements: node.size * product.length,
      reduces: product.length,
      bytesRead: totalBytes(inputs),
      bytesWritten: bytesOf(node),
      source: "",
    })),
    ...asIfStored(products, () => (roots.length > 0 ? fusedKernels(arrays[0].engine, roots) : [])),
  ];
  const text = (): string => kernels.map(lineFor).join("\n") || "Nothing to run: it is stored.";
  return { kernels, toString: text, [Symbol.for("nodejs.util.inspect.custom")]: text } as Explanation;
}
