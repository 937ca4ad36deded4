// A node is a flat run of values that never change. It starts as a recipe, and becomes "stored" in place.
import type { NumberType, ScalarFunction } from "@cuda-node/kernels/internal";
import type { Block } from "./block.ts";
import { isProfiled, originOf } from "./origin.ts";
import type { Reducer } from "./reducers.ts";
import type { Box, View } from "./view.ts";

/** A value as a kernel takes it. */
export type Value = number | bigint | boolean | readonly [re: number, im: number];

/** Combines the middle axis of an input of the shape `[outer, length, inner]`. */
export interface Reduction {
  readonly reducer: Reducer;
  readonly outer: number;
  readonly length: number;
  readonly inner: number;
}

/** A change to stored memory. Several values for one place need `atomic`. */
export interface Write {
  readonly view: View;
  /** A C++ statement, in which `$0` is a pointer to the place and `$1` the value. */
  readonly atomic: ScalarFunction | undefined;
}

/** A matrix product that is not fused: a library or a hand-written kernel works it out. */
export interface Product {
  readonly name: string;
  /** How many terms each result has. */
  readonly length: number;
  /** Whether it can add a stored row of this length to each of its own along the way. */
  takesBias(length: number): boolean;
  /** Queues the work. The inputs are the node's own, and then perhaps such a row. */
  run(inputs: readonly Node[], result: Block): void;
}

interface Details {
  stored: Block;
  /** One value throughout. It is a kernel's argument, so a new one compiles nothing. */
  constant: Value;
  /** 0, 1, 2 and so on, as `i64`. */
  index: undefined;
  /** Of inputs that all have its size. */
  apply: ScalarFunction;
  /** Of `[source]`, or of `[source, positions]` if the view has a `step`. */
  view: View;
  /** `[background, patch]`: the patch inside the box, and the background around it. */
  embed: Box;
  reduce: Reduction;
  /** Of stored inputs. It is stored before anything that needs it is planned. */
  product: Product;
  /** `[target, values]`, then positions if the view has a `step`, then perhaps a mask. Nothing reads it. */
  write: Write;
}

export type Kind = keyof Details;

interface NodeOf<K extends Kind> {
  kind: K;
  detail: Details[K];
  readonly type: NumberType;
  readonly size: number;
  inputs: readonly Node[];
  /** When it was recorded. */
  readonly serial: number;
  /** How many nodes have it as an input. They may be garbage, which nothing can tell. */
  readers: number;
  /** Those of the readers that view a small part of it. */
  parts: Node[] | undefined;
  /** Whether an array has it as its contents. */
  held: boolean;
  /** Whether a kernel has worked it out without storing it. */
  computed: boolean;
  /** Whether it is, or views, memory that can change unannounced. */
  volatile: boolean;
  /** No fewer than the recipes in its graph, constants apart, and no later than when the first was recorded or renewed. */
  count: number;
  oldest: number;
  /** No less than the large blocks that it keeps alive, and than the largest, in units of `LARGE_BYTES`. */
  pinned: number;
  largest: number;
  /** What a profiler kept of the call that recorded it. */
  readonly origin: unknown;
  /** For walks of the graph. */
  mark: number;
  slot: number;
}

export type Node<K extends Kind = Kind> = { [Each in K]: NodeOf<Each> }[K];

export const NO_INPUTS: readonly Node[] = [];

/** All the smaller blocks of one graph together are too little to matter. */
export const LARGE_BYTES = 1 << 18;
/** A greater number would need memory of its own in each node. */
const MOST_PINNED = 2 ** 30 - 1;

let serial = 0;

export function createNode<K extends Kind>(
  kind: K,
  type: NumberType,
  size: number,
  inputs: readonly Node[],
  detail: Details[K],
): Node<K> {
  const node = {
    kind,
    detail,
    type,
    size,
    inputs,
    serial: inputs.length > 0 ? ++serial : serial,
    readers: 0,
    parts: undefined,
    held: false,
    computed: false,
    volatile: false,
    count: 0,
    oldest: serial,
    pinned: 0,
    largest: 0,
    origin:
      isProfiled() && inputs.length > 0 ? originOf((detail as { name?: string }).name ?? kind) : undefined,
    mark: 0,
    slot: 0,
  } as Node<K>;
  for (let i = 0; i < inputs.length; i++) {
    inputs[i].readers++;
    node.volatile ||= inputs[i].volatile;
  }
  if (kind !== "constant") setBounds(node as Node);
  return node;
}

/** Works out the node's bounds from those of its inputs. */
export function setBounds(node: Node): void {
  const { inputs } = node;
  let count = 1;
  let oldest = node.serial;
  let pinned = node.kind === "stored" ? Math.floor(bytesOf(node) / LARGE_BYTES) : 0;
  let largest = pinned;
  for (let i = 0; i < inputs.length; i++) {
    const input = inputs[i];
    count += input.count;
    pinned += input.pinned;
    if (input.largest > largest) largest = input.largest;
    if (input.count > 0 && input.oldest < oldest) oldest = input.oldest;
  }
  node.count = inputs.length === 0 ? 0 : Math.min(count, serial - oldest + 1);
  node.oldest = oldest;
  node.pinned = Math.min(pinned, MOST_PINNED);
  node.largest = largest;
}

/** Counts a whole graph's recipes as if they had just been recorded, so that one old recipe does not keep its bound loose. */
export function renew(nodes: readonly Node[], count: number): void {
  for (let i = 0; i < nodes.length; i++) nodes[i].oldest = serial + 1;
  serial += count;
}

export function bytesOf({ size, type }: Node): number {
  return size * type.size;
}

/** Whether the node views memory that is stored already. Its offset is then a kernel's argument. */
export function viewsStored(node: Node): node is Node<"view"> {
  return node.kind === "view" && node.inputs[0].kind === "stored";
}

let walks = 0;

/** The nodes that the roots need, each after its inputs, with `slot` set to its place in the list. */
export function nodesUnder(roots: readonly Node[]): Node[] {
  const nodes: Node[] = [];
  walks++;
  for (let i = 0; i < roots.length; i++) collect(roots[i], nodes);
  return nodes;
}

function collect(node: Node, nodes: Node[]): void {
  if (node.mark === walks) return;
  node.mark = walks;
  const { inputs } = node;
  for (let i = 0; i < inputs.length; i++) collect(inputs[i], nodes);
  node.slot = nodes.length;
  nodes.push(node);
}

/** The nodes under the roots, each after its inputs, down to those that `isEnd` accepts. It changes no slot. */
export function nodesIn(roots: readonly Node[], isEnd: (node: Node) => boolean): Node[] {
  const nodes = new Set<Node>();
  const visit = (node: Node): void => {
    if (nodes.has(node)) return;
    if (!isEnd(node)) node.inputs.forEach(visit);
    nodes.add(node);
  };
  roots.forEach(visit);
  return [...nodes];
}
