// Decides which nodes are worked out once, as units of a plan. Every other is worked out wherever it is read.
import { bytesOf, type Node } from "../graph/node.ts";
import { keyOf, repeatsOf } from "../graph/view.ts";

/** A "kept" unit is written to memory. A "shared" one is written only if another kernel reads it. */
export type Units = Map<Node, "kept" | "shared">;

/** Up to this length, a reduction of the last axis is unrolled inside another. */
export const SHORT_AXIS = 32;
/** Work is in instructions for one element. A load counts as this many. */
const LOAD = 2;
/** Work that is never worth a trip through memory. */
const TRIVIAL = 8;
/** The most work to unroll, or to repeat in one kernel. */
const MOST_INLINED = 512;
/** A broadcast by up to this is left to a kernel's lanes, which share the work. */
const SMALL_BROADCAST = 4;
/** About the instructions that a large GPU runs during one more launch, and while it moves one byte. */
const WORK_PER_LAUNCH = 2 ** 25;
const WORK_PER_BYTE = 10;

/** One way in which a unit reaches a node. */
interface Use {
  readonly unit: Node;
  /** Equal for uses that read the node in the same order. */
  readonly path: string;
  /** How many times each element is read. */
  readonly repeats: number;
  readonly insideReduction: boolean;
}

function isShort(node: Node<"reduce">): boolean {
  return node.detail.inner === 1 && node.detail.length <= SHORT_AXIS;
}

function workOf(node: Node, below: (input: Node) => number): number {
  const inputs = node.inputs.reduce((sum, input) => sum + below(input), 0);
  if (node.kind === "stored") return LOAD;
  if (node.kind === "reduce") return node.detail.length * (inputs + 1);
  return inputs + (node.kind === "apply" ? node.detail.cost : node.kind === "embed" ? 3 : 0);
}

/** Whether working out each element so many times costs more than a launch to store them. */
function isWasteful(node: Node, work: number, repeats: number): boolean {
  return repeats > SMALL_BROADCAST && repeats * node.size * (work - LOAD) > WORK_PER_LAUNCH;
}

/** How the node's input is reached, given how the node is. */
function through(node: Node, input: number, use: Use): Use {
  if (node.kind === "reduce") {
    const path = use.unit === node ? "" : `${use.path}/${node.detail.length}`;
    return { ...use, path, insideReduction: true };
  }
  if (node.kind === "embed" && input === 1) return { ...use, path: `${use.path}/@${node.slot}` };
  if (node.kind !== "view" || input === 1) return use;
  const key = node.detail.step === 0 ? keyOf(node.detail) : `@${node.slot}`;
  return { ...use, path: `${use.path}/${key}`, repeats: use.repeats * repeatsOf(node.detail) };
}

export function chooseUnits(nodes: readonly Node[], roots: readonly Node[]): Units {
  const units: Units = new Map(roots.map((root) => [root, "kept"]));
  const work: number[] = [];
  const largestSource: number[] = [];
  const readers: Node[][] = nodes.map(() => []);
  for (const node of nodes) {
    const repeats = node.kind === "view" ? repeatsOf(node.detail) : 1;
    work[node.slot] = workOf(node, (input) =>
      (input.kind === "reduce" && !isShort(input)) || isWasteful(input, work[input.slot], repeats)
        ? LOAD
        : work[input.slot],
    );
    largestSource[node.slot] =
      node.kind === "stored" ? node.size : Math.max(0, ...node.inputs.map(({ slot }) => largestSource[slot]));
    for (const input of new Set(node.inputs)) readers[input.slot].push(node);
  }

  // The nodes that only computed ones read are needed again only for those.
  const isAskedFor = new Set(roots);
  for (const node of nodes.toReversed()) {
    if (!node.computed || (node.kind === "view" && isAskedFor.has(node)))
      for (const input of node.inputs) isAskedFor.add(input);
  }

  const choose = (node: Node, uses: readonly Use[]): "kept" | "shared" | undefined => {
    const cost = work[node.slot];
    if (node.inputs.length === 0) return undefined;
    // Computed positions read memory at random, which is best done in one block and not in each of its sources.
    const isGathered = (each: Node): boolean =>
      each.kind === "view" && each.detail.step !== 0 && each.inputs[0] === node && 4 * each.size >= node.size;
    if (readers[node.slot].some(isGathered)) return "shared";
    // A long reduction's result is small, and frees a large input.
    if (node.kind === "reduce" && node.detail.length > SHORT_AXIS) return "kept";
    // Broadcasting makes a result far larger than its sources, which is best never written.
    const isSpread = node.size > 2 * largestSource[node.slot];
    // What is needed a second time is likely to be needed a third, as the state of a loop is.
    if (node.computed && node.kind !== "view" && isAskedFor.has(node) && (!isSpread || cost > 2 * TRIVIAL)) {
      // What is read only through views would need a launch of its own.
      if (cost > TRIVIAL || uses.some((use) => use.path === "")) return "kept";
    }
    if (node.kind === "reduce") {
      if (!isShort(node) || cost > MOST_INLINED || !uses.every((use) => use.insideReduction)) return "shared";
    }
    if (isWasteful(node, cost, Math.max(...uses.map((use) => use.repeats)))) return "shared";
    const paths = new Set(uses.map((use) => use.path)).size;
    const mostRepeated = isSpread ? MOST_INLINED : WORK_PER_BYTE * node.type.size;
    if (cost > TRIVIAL && (paths - 1) * cost > mostRepeated) return "shared";
    // Even copies must not multiply for ever along a chain.
    return paths > SHORT_AXIS && node.kind !== "view" ? "shared" : undefined;
  };

  const uses = nodes.map(() => new Map<string, Use>());
  for (const node of nodes.toReversed()) {
    if (node.kind === "stored") continue;
    let reached = [...uses[node.slot].values()];
    const choice = units.get(node) ?? choose(node, reached);
    if (choice !== undefined) {
      units.set(node, choice);
      reached = [{ unit: node, path: "", repeats: 1, insideReduction: false }];
    }
    node.inputs.forEach((input, index) => {
      for (const use of reached.map((each) => through(node, index, each)))
        uses[input.slot].set(`${use.unit.slot}${use.path}`, use);
    });
  }

  // With those known, a node that several units need is stored where that moves fewer bytes.
  const sources: Set<Node>[] = [];
  for (const node of nodes) {
    const { slot } = node;
    sources[slot] = new Set(node.inputs.flatMap((input) => [...sources[input.slot]]));
    work[slot] = workOf(node, (input) => work[input.slot]);
    const count = new Set([...uses[slot].values()].map((use) => use.unit)).size;
    if (node.inputs.length > 0 && readers[slot].length > 1 && count > 1 && !units.has(node)) {
      const read = [...sources[slot]].reduce(
        (sum, each) => sum + Math.min(each.size, node.size) * each.type.size,
        0,
      );
      const again = Math.max(read, (node.size * work[slot]) / WORK_PER_BYTE);
      if ((count - 1) * again >= count * bytesOf(node)) units.set(node, "shared");
    }
    if (node.kind === "stored" || units.has(node)) {
      sources[slot] = new Set([node]);
      work[slot] = LOAD;
    }
  }
  return units;
}
