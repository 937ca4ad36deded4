import { type FieldType, type LaunchConfig, status } from "@cuda-node/core";
import { withDefinitions } from "@cuda-node/kernels/internal";
import type { Node } from "../graph/node.ts";
import { product } from "../graph/view.ts";
import type { Group } from "../plan/groups.ts";
import { type Argument, Code } from "./code.ts";
import { KERNEL_PARTS } from "./library.ts";
import { ReductionBody } from "./reduction.ts";
import { type Schedule, schedule } from "./schedule.ts";
import { survey } from "./survey.ts";
import { Values } from "./values.ts";
import { chunkAt } from "./walk.ts";

/** A kernel before it is compiled. Two with the same source are the same. */
export interface KernelSource {
  readonly name: string;
  readonly source: string;
  readonly signature: readonly (FieldType | ReturnType<typeof status>)[];
}

export interface EmittedKernel {
  readonly kernel: KernelSource;
  readonly config: LaunchConfig;
  readonly args: readonly Argument[];
}

/** The kernel would have more arguments than a launch can carry. */
export class TooLarge extends Error {}

const MOST_ARGUMENT_BYTES = 4000;
/** Below this size, an index and a grid's stride beyond it both fit in 31 bits. */
const NARROW = 2 ** 31 - 2 ** 24;

function writeElementwise(values: Values, { members }: Group, { rows }: Schedule): void {
  const { threads, repeats } = rows;
  const chunks = Array.from({ length: repeats }, (_, turn) =>
    chunkAt(
      values,
      rows,
      values.code.define("I", `(I)blockIdx.x * ${threads * repeats} + ${turn * threads} + threadIdx.x`, []),
    ),
  );
  const stores = members
    .filter((member) => member.written)
    .flatMap(({ node }) =>
      chunks.flatMap(({ points, tests }) => points.map(({ own }) => ({ node, own, tests }))),
    );
  // All loads come before the first store, which the compiler would not move them past.
  for (const { node, own } of stores) {
    for (const needed of node.kind === "write" ? node.inputs.slice(1) : [node]) values.at(needed, own);
  }
  for (const { node, own, tests } of stores) values.store(node, own, tests);
}

function labelOf(node: Node): string[] {
  if (node.kind === "apply") return [node.detail.name];
  return node.kind === "reduce" ? [node.detail.reducer.name] : node.kind === "write" ? ["set"] : [];
}

/** The kernel for a group that needs these nodes. `isInMemory` tells the nodes that earlier kernels of the plan have stored. */
export function emitKernel(
  nodes: readonly Node[],
  group: Group,
  isInMemory: (node: Node) => boolean,
  multiprocessors: number,
): EmittedKernel {
  const plan = schedule(survey(group, isInMemory), group, multiprocessors);
  const { rows, within, splits } = plan;
  const chunks = product(rows.counts);
  const code = new Code(chunks >= NARROW || nodes.some(({ size }) => size >= NARROW));
  const values = new Values(code, isInMemory);
  if (within === undefined) writeElementwise(values, group, plan);
  else new ReductionBody(values, group, plan).write();

  const { parameters, faults } = code;
  // Each is counted with the most padding that can come before it.
  const bytes = parameters.reduce(
    (sum, { type }) => sum + (type === "c128" ? 32 : type === "u32" || type === "f32" ? 6 : 8),
    0,
  );
  if (bytes > MOST_ARGUMENT_BYTES) throw new TooLarge("An expression has too many operands for one kernel.");
  const labels = [...new Set(nodes.filter((node) => !isInMemory(node)).flatMap(labelOf))];
  const name = `np_${labels.slice(-5).join("_") || "copy"}`;
  const block = rows.threads * (within?.threads ?? 1);
  const blocks = Math.ceil(chunks / (rows.threads * rows.repeats));
  const declarations = parameters.map(({ declaration }) => declaration);
  const signature: KernelSource["signature"][number][] = parameters.map(({ type }) => type);
  if (faults.length > 0) {
    declarations.push("unsigned long long* status");
    signature.push(status(faults));
  }
  const text = [
    ...faults.map((message, index) => `// Fault ${index + 1}: ${JSON.stringify(message)}`),
    `using I = unsigned${code.wide ? " long long" : ""};`,
    `extern "C" __global__ void __launch_bounds__(${block}) ${name}(${declarations.join(", ")}) {`,
    `${code.body}}`,
  ].join("\n");
  return {
    kernel: { name, source: withDefinitions(text, [KERNEL_PARTS, ...code.libraries]), signature },
    // Core checks a list anew at each launch, unless it is frozen.
    config: { grid: Object.freeze([blocks, splits] as const), block },
    args: parameters.map(({ argument }) => argument),
  };
}
