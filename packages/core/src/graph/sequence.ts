import type { NodeHandle } from "../backend/port.ts";
import { type Access, accessIn, isSameMemory, sameItems } from "./access.ts";
import type { Blueprint } from "./blueprint.ts";
import { GraphNode, type GraphNodeParameters, type NodeList } from "./node.ts";
import { Order } from "./order.ts";
import { handlesOf, latest, type Step } from "./step.ts";

type Given = GraphNode["given"];

/**
 * The nodes of a definition or a body, in the order of a program. The edges always follow from that order, the memory
 * and `after`, so no edit can make two nodes race. They are worked out again when next needed, once for many edits.
 */
export class Sequence implements NodeList {
  readonly blueprint: Blueprint;
  /** A removed node stays until the edges are settled, to pass its place on to those that named it. */
  #nodes: GraphNode[] = [];
  /** The last wait for an event, which all later nodes come after. */
  #barrier: GraphNode | undefined = undefined;
  #isSettled = true;

  constructor(blueprint: Blueprint) {
    this.blueprint = blueprint;
  }

  get nodes(): GraphNode[] {
    return this.#nodes.filter(({ isRemoved }) => !isRemoved);
  }

  /** Adds a node. `create` makes the driver's behind the steps that it is given, and returns the last that it made. */
  add(
    access: Access,
    given: Given,
    parameters: GraphNodeParameters,
    create: (after: Step[]) => NodeHandle,
  ): GraphNode {
    this.settle();
    if (given?.some(({ isRemoved }) => isRemoved)) throw new TypeError("A node in `after` has been removed.");
    const after = this.#stepsBefore(access, given);
    const node = new GraphNode(this, this.blueprint.note([create(after)], access, after), parameters);
    node.given = given;
    this.#append(node);
    return node;
  }

  remove(node: GraphNode): void {
    const { context } = this.blueprint;
    context.run(() => context.driver.graphDestroyNode(node.driverNode));
    node.isRemoved = true;
    this.blueprint.letGo(node.step.access);
    this.blueprint.isRearranged = true;
    this.#isSettled = false;
  }

  /** Notes that the driver's node now does other work. */
  replace(node: GraphNode, access: Access): void {
    const old = node.step.access;
    this.blueprint.take(access);
    node.step.access = accessIn(access);
    this.blueprint.letGo(old);
    this.#isSettled &&= isSameMemory(old, access);
  }

  /** A node that was added later is brought forward, with all that it comes after. */
  setAfter(subject: string, node: GraphNode, given: readonly GraphNode[]): void {
    if (given.some(({ step }) => step.index >= node.step.index)) {
      this.settle();
      const needed = new Set(given);
      for (const each of needed) for (const earlier of each.earlier) needed.add(earlier);
      if (needed.has(node))
        throw new TypeError(
          `${subject}: that would be a loop, as one of those nodes comes after this one. See moveBefore().`,
        );
      const rest = this.#nodes.slice(node.step.index);
      this.#rearrange([
        ...this.#nodes.slice(0, node.step.index),
        ...rest.filter((each) => needed.has(each)),
        ...rest.filter((each) => !needed.has(each)),
      ]);
    }
    node.given = given;
    this.#isSettled = false;
  }

  moveBefore(subject: string, node: GraphNode, next: GraphNode): void {
    this.settle();
    if (node === next) return;
    const nodes = this.#nodes.flatMap((each) => (each === next ? [node, next] : each === node ? [] : [each]));
    const seen = new Set<GraphNode>();
    for (const each of nodes) {
      if (each.given?.some((earlier) => !seen.has(earlier)))
        throw new TypeError(
          `${subject}: node ${each.step.index} would come before one that is in its \`after\`.`,
        );
      seen.add(each);
    }
    this.#rearrange(nodes);
  }

  #rearrange(nodes: GraphNode[]): void {
    this.#nodes = nodes;
    this.blueprint.isRearranged = true;
    this.#isSettled = false;
    // The steps' indices must tell the order.
    this.settle();
  }

  settle(): void {
    const { blueprint } = this;
    if (this.#isSettled || blueprint.holds === 0) return;
    const all = this.#nodes;
    const old = new Map(all.map((node) => [node, node.earlier.filter(({ isRemoved }) => !isRemoved)]));
    blueprint.order = new Order();
    [this.#nodes, this.#barrier, this.#isSettled] = [[], undefined, true];
    for (const node of all) {
      const { handles, access } = node.step;
      node.given &&= [...new Set(node.given.flatMap((each) => (each.isRemoved ? (each.given ?? []) : each)))];
      const after = this.#stepsBefore(access, node.given);
      node.later = new Set();
      if (node.isRemoved) {
        node.given = after.map(({ index }) => this.#nodes[index]);
        node.earlier = [];
      } else {
        node.step = blueprint.order.add(handles, access, after);
        this.#append(node);
      }
    }
    blueprint.context.run(() => {
      for (const node of this.#nodes) this.#rewire(node, old.get(node) as GraphNode[]);
    });
  }

  /** The driver pairs the edges of two graphs by their order, so those that differ at all are made anew. */
  #rewire(node: GraphNode, old: readonly GraphNode[]): void {
    const { context, handle, allocates } = this.blueprint;
    if (sameItems(old, node.earlier)) return;
    const edges = (from: readonly GraphNode[]) => {
      const starts = handlesOf(from.map(({ step }) => step));
      return [handle, starts, starts.map(() => node.driverNode), null] as const;
    };
    // A graph with allocations can lose no edge, and a spare one does no harm.
    const kept = allocates ? old : [];
    const added = node.earlier.filter((each) => !kept.includes(each));
    if (old.length > kept.length) context.driver.graphRemoveDependencies(...edges(old));
    if (added.length > 0) context.driver.graphAddDependencies(...edges(added));
    node.earlier = [...kept, ...added];
    for (const each of kept) each.later.add(node);
  }

  #stepsBefore(access: Access, given: Given): Step[] {
    const { order } = this.blueprint;
    const told = given?.map(({ step }) => step) ?? order.ends;
    return latest([...(this.#barrier ? [this.#barrier.step] : []), ...told, ...order.conflicts(access)]);
  }

  #append(node: GraphNode): void {
    node.earlier = node.step.after.map(({ index }) => this.#nodes[index]);
    for (const earlier of node.earlier) earlier.later.add(node);
    if (node.kind === "wait") this.#barrier = node;
    this.#nodes.push(node);
  }
}
