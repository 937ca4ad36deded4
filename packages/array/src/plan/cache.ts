import { type Node, viewsStored } from "../graph/node.ts";
import { alignmentOf, type View } from "../graph/view.ts";
import type { Group } from "./groups.ts";

const MOST_PLANS = 4096;

interface Entry<Plan> {
  readonly key: Float64Array;
  readonly plan: Plan;
  readonly next: Entry<Plan> | undefined;
}

let key = new Float64Array(1024);
let length = 0;
let hash = 0;

function grow(): void {
  const shorter = key;
  key = new Float64Array(2 * shorter.length);
  key.set(shorter);
}

function put(token: number): void {
  if (length === key.length) grow();
  key[length++] = token;
  hash = (Math.imul(hash, 0x01000193) ^ token) & 0x3fffffff;
}

function begin(count: number): void {
  length = 0;
  hash = 0;
  put(count);
}

function putList(tokens: readonly number[] | undefined): void {
  put(tokens?.length ?? 0);
  if (tokens !== undefined) for (let i = 0; i < tokens.length; i++) put(tokens[i]);
}

function putView(view: View, offsetIsArgument: boolean): void {
  putList(view.shape);
  putList(view.strides);
  putList(view.turns);
  put(offsetIsArgument ? alignmentOf(view.offset) : view.offset);
  put(view.step);
}

function codeOf(kind: number, node: Node, variant: number): number {
  return (((variant * 8 + kind) * 32 + node.type.id) * 8 + node.inputs.length) * 2 + (node.computed ? 1 : 0);
}

function putKind(kind: number, node: Node, variant: number): void {
  put(codeOf(kind, node, variant));
  put(node.size);
}

/** All that a plan may depend on. Values, buffers and offsets into stored memory are left out. */
function putNode(node: Node): void {
  switch (node.kind) {
    case "apply":
      // It has the size of its inputs.
      put(codeOf(3, node, node.detail.id));
      break;
    case "constant":
      putKind(1, node, 0);
      return;
    case "stored":
      putKind(0, node, node.detail.aligned ? 1 : 0);
      return;
    case "index":
      putKind(2, node, 0);
      return;
    case "view":
      putKind(4, node, 0);
      putView(node.detail, viewsStored(node));
      break;
    case "embed":
      putKind(5, node, 0);
      putList(node.detail.extents);
      putList(node.detail.starts);
      putList(node.detail.sizes);
      break;
    case "reduce":
      putKind(6, node, node.detail.reducer.id);
      put(node.detail.length);
      put(node.detail.inner);
      break;
    case "write":
      putKind(7, node, (node.detail.atomic?.id ?? -1) + 1);
      putView(node.detail.view, true);
  }
  const { inputs } = node;
  for (let i = 0; i < inputs.length; i++) put(inputs[i].slot);
}

function matches(other: Float64Array): boolean {
  const own = key;
  const count = length;
  if (other.length !== count) return false;
  for (let i = 0; i < count; i++) if (other[i] !== own[i]) return false;
  return true;
}

/** What is made for graphs, by their structure and sizes, so that a repeated expression is planned once. */
export class PlanCache<Plan> {
  readonly #entries = new Map<number, Entry<Plan>>();
  #count = 0;

  /** `nodes` are fresh from `nodesUnder(roots)`. */
  forRoots(
    nodes: readonly Node[],
    roots: readonly Node[],
    create: (nodes: readonly Node[], roots: readonly Node[]) => Plan,
  ): Plan {
    begin(nodes.length);
    for (let i = 0; i < nodes.length; i++) putNode(nodes[i]);
    for (let i = 0; i < roots.length; i++) put(roots[i].slot);
    return this.#find() ?? this.#add(key.slice(0, length), hash, create(nodes, roots));
  }

  /** `nodes` are those that the group needs, and their slots are their places among those. */
  forGroup(
    nodes: readonly Node[],
    { domain, members, hasFault }: Group,
    isInMemory: (node: Node) => boolean,
    create: () => Plan,
  ): Plan {
    begin(nodes.length);
    for (const node of nodes) {
      if (node.kind !== "stored" && isInMemory(node)) putKind(0, node, 2);
      else putNode(node);
    }
    putList([domain.outer, domain.length, domain.inner, Number(hasFault)]);
    for (const { node, phase, written } of members) putList([node.slot, phase, Number(written)]);
    return this.#find() ?? this.#add(key.slice(0, length), hash, create());
  }

  #find(): Plan | undefined {
    for (let entry = this.#entries.get(hash); entry !== undefined; entry = entry.next) {
      if (matches(entry.key)) return entry.plan;
    }
    return undefined;
  }

  #add(ownKey: Float64Array, ownHash: number, plan: Plan): Plan {
    if (this.#count++ >= MOST_PLANS) {
      this.#entries.clear();
      this.#count = 0;
    }
    this.#entries.set(ownHash, { key: ownKey, plan, next: this.#entries.get(ownHash) });
    return plan;
  }
}
