import type { NodeHandle } from "../backend/port.ts";
import type { BufferOf } from "../elements/region.ts";
import type { ElementType } from "../elements/types.ts";
import type { Kernel } from "../kernel/kernel.ts";
import type { DeviceBuffer } from "../memory/buffers/device-buffer.ts";
import type { Event } from "../stream/event.ts";
import type { HostFunction } from "../stream/host-function.ts";
import type { Blueprint } from "./blueprint.ts";
import type { GraphCondition } from "./condition.ts";
import type { GraphNodeKind } from "./kinds.ts";
import type { Step } from "./step.ts";
import type { Triple } from "./work.ts";

/** The options that every new node takes. */
export interface GraphNodeOptions {
  /** Nodes that this one comes after, besides those that it shares memory with. */
  readonly after?: readonly GraphNode[];
}

/** What a node does in its definition. `kind` tells which members there are. The objects are those that it was given. */
export type GraphNodeParameters =
  | {
      readonly kind: "kernel";
      readonly kernel: Kernel<never>;
      readonly grid: Triple;
      readonly block: Triple;
      readonly sharedMemory: number;
      readonly args: readonly unknown[];
    }
  | { readonly kind: "copy"; readonly to: BufferOf; readonly from: BufferOf }
  | { readonly kind: "fill"; readonly buffer: BufferOf; readonly value: unknown }
  | { readonly kind: "alloc" | "free"; readonly buffer: BufferOf }
  | { readonly kind: "child"; readonly nodes: readonly GraphNodeParameters[] | null }
  | { readonly kind: "record" | "wait"; readonly event: Event }
  | { readonly kind: "host"; readonly callback: HostFunction }
  | {
      readonly kind: "conditional";
      readonly type: "if" | "while" | "switch";
      readonly condition: GraphCondition;
      readonly bodies: readonly (readonly GraphNode[])[];
    }
  | { readonly kind: "empty" };

/** The nodes of one definition or body, as each of them knows that. */
export interface NodeList {
  readonly blueprint: Blueprint;
  /** Brings the edges up to date. */
  settle(): void;
}

/** A node of a `GraphDefinition`. It also names that node in each graph made from the definition. */
export class GraphNode {
  /** What it does. */
  readonly kind: GraphNodeKind;
  /** @internal */
  readonly list: NodeList;
  /** @internal */
  step: Step;
  /** @internal What it was told to come after. Without that, it comes after all the nodes before it. */
  given: readonly GraphNode[] | undefined = [];
  /** @internal The driver's edges. */
  earlier: readonly GraphNode[] = [];
  /** @internal */
  later = new Set<GraphNode>();
  /** @internal */
  described: GraphNodeParameters;
  /** @internal The launch options that cannot change. */
  attributes: unknown;
  /** @internal Its step ends in another node when it is an allocation that is then cleared. */
  driverNode: NodeHandle;
  /** @internal */
  isRemoved = false;

  /** @internal */
  constructor(list: NodeList, step: Step, parameters: GraphNodeParameters) {
    this.list = list;
    this.step = step;
    this.driverNode = step.handles[0];
    this.kind = parameters.kind;
    this.described = parameters;
  }

  /** The nodes that it comes straight after. */
  get after(): readonly GraphNode[] {
    this.list.settle();
    return Object.freeze([...this.earlier]);
  }

  /** The nodes that come straight after it. */
  get before(): readonly GraphNode[] {
    this.list.settle();
    return [...this.later].sort((a, b) => a.step.index - b.step.index);
  }

  /** What it was given, when it was added or when its definition last changed it. */
  get parameters(): GraphNodeParameters {
    return { ...this.described };
  }

  /** Whether it has been removed from its definition. */
  get removed(): boolean {
    return this.isRemoved;
  }

  /** The driver's `CUgraphNode`. */
  get handle(): NodeHandle {
    if (this.list.blueprint.holds === 0) throw new TypeError("The node's definition is closed.");
    if (this.isRemoved) throw new TypeError("The node has been removed.");
    return this.driverNode;
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    this.list.settle();
    return `GraphNode(${this.isRemoved ? "removed" : this.step.index}) ${this.kind}`;
  }
}

/** The node that `definition.alloc` adds. */
export interface GraphAllocNode<T extends ElementType = ElementType> extends GraphNode {
  /** Unless it is kept, this exists only while the graph runs, so only the definition's nodes can use it. */
  readonly buffer: DeviceBuffer<T>;
}
