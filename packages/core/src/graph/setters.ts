import type { GraphHandle } from "../backend/port.ts";
import { misuse } from "../checks/misuse.ts";
import type { BufferOf } from "../elements/region.ts";
import type { ElementType, InputOf } from "../elements/types.ts";
import type { LaunchConfig } from "../kernel/config.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { builtin } from "../platform/builtin.ts";
import type { Context } from "../queue/context.ts";
import { checkDevice } from "../queue/device-checks.ts";
import { Event } from "../stream/event.ts";
import type { HostFunction } from "../stream/host-function.ts";
import { type Access, resourcesOf } from "./access.ts";
import type { Blueprint } from "./blueprint.ts";
import { captureWork } from "./capture.ts";
import type { GraphNodeKind } from "./kinds.ts";
import { withLocals } from "./local.ts";
import { GraphNode, type GraphNodeParameters } from "./node.ts";
import { eventWork, hostWork } from "./signals.ts";
import { copyWork, fillWork, kernelWork, type Work } from "./work.ts";

/** The driver copies and walks a child graph by recursion, and all that is in it again at each level. */
const MOST_DEPTH = 256;

/** A `GraphDefinition`, where its nodes are copied into another graph. */
export interface GraphSource {
  /** The driver's `CUgraph`. */
  readonly handle: GraphHandle;
  /** Its nodes, in order. */
  readonly nodes: GraphNode[];
  /** @internal Makes it fit to run. */
  complete(subject: string): Blueprint;
  /** @internal Makes it fit to be a child. */
  asChild(subject: string): Blueprint;
}

/** A node's work, and what the user can read back. */
export interface Task {
  readonly work: Work;
  readonly parameters: GraphNodeParameters;
}

export const tasks = {
  kernel(
    context: Context,
    subject: string,
    kernel: Kernel<never>,
    config: LaunchConfig,
    args: readonly unknown[],
  ): Task {
    const work = kernelWork(context, subject, kernel, config, args);
    return {
      work,
      parameters: work.sizes ? { kind: "kernel", kernel, ...work.sizes, args } : { kind: "empty" },
    };
  },

  /** Nothing when it takes several nodes. */
  copy(context: Context, subject: string, to: BufferOf, from: BufferOf): Task | undefined {
    const work = copyWork(context, subject, to, from);
    return (
      work && { work, parameters: work.kind === "copy" ? { kind: "copy", to, from } : { kind: "empty" } }
    );
  },

  /** Nothing when it takes several nodes. */
  fill(context: Context, subject: string, buffer: BufferOf, value: unknown): Task | undefined {
    const work = fillWork(context, subject, buffer, value);
    return (
      work && { work, parameters: work.kind === "fill" ? { kind: "fill", buffer, value } : { kind: "empty" } }
    );
  },

  event(context: Context, subject: string, kind: "record" | "wait", event: Event): Task {
    if (!(event instanceof Event)) throw misuse(subject, "an Event", event);
    if (kind === "record") checkDevice(context, subject, "an event", event.resource.context);
    return { work: eventWork(kind, event), parameters: { kind, event } };
  },

  host(context: Context, subject: string, callback: HostFunction): Task {
    return { work: hostWork(context, subject, callback), parameters: { kind: "host", callback } };
  },

  child(context: Context, subject: string, source: GraphSource | (() => unknown)): Task {
    const isCapture = typeof source === "function";
    if (!isCapture && typeof source?.asChild !== "function")
      throw misuse(subject, "a GraphDefinition", source);
    const inner = isCapture ? captureWork(context, subject, source) : source.asChild(subject);
    checkDevice(context, subject, "a definition", inner.context);
    if (inner.depth >= MOST_DEPTH)
      throw new RangeError(`${subject}: graphs can be nested ${MOST_DEPTH} deep, and this would be deeper.`);
    const work: Work = {
      kind: "child",
      parameters: { graph: { graph: inner.handle } },
      ...inner.access,
      flows: inner.flows(),
      effects: inner.effects(),
      inner,
      temporary: isCapture ? inner : undefined,
    };
    const nodes = isCapture ? null : source.nodes.map(({ parameters }) => parameters);
    return { work, parameters: { kind: "child", nodes } };
  },
};

/** After a launch, kept memory is open to all work. But each launch frees it until its own node has run. */
function checkAllocated(subject: string, node: GraphNode, work: Access): void {
  const { kept, order } = node.list.blueprint;
  for (const memory of resourcesOf(work).filter((each) => kept.has(each))) {
    const allocation = order.steps.findIndex(({ access }) => access.writes.includes(memory));
    if (node.step.index < allocation)
      throw new TypeError(
        `${subject}: node ${node.step.index} comes before node ${allocation}, which allocates that memory.`,
      );
  }
}

/** Gives one node other work. On a graph that reaches its later launches, and on a definition its later graphs. */
export abstract class NodeSetters {
  /** Gives a kernel node another kernel, size or arguments. */
  setKernel<Args extends readonly unknown[]>(
    node: GraphNode,
    kernel: Kernel<Args>,
    config: LaunchConfig,
    ...args: NoInfer<Args>
  ): void {
    this.#set("setKernel", node, ["kernel"], (...at) => tasks.kernel(...at, kernel, config, args));
  }

  /** Gives a copy node other buffers. */
  setCopy<T extends ElementType>(node: GraphNode, to: BufferOf<T>, from: BufferOf<NoInfer<T>>): void {
    this.#set("setCopy", node, ["copy"], (...at) => tasks.copy(...at, to, from));
  }

  /** Gives a fill node another buffer or value. */
  setFill<T extends ElementType>(node: GraphNode, buffer: BufferOf<T>, value: InputOf<T>): void {
    this.#set("setFill", node, ["fill"], (...at) => tasks.fill(...at, buffer, value));
  }

  /** Gives a child node a copy of another definition, or a new capture. On a graph, it needs the same nodes and edges. */
  setChild(node: GraphNode, source: GraphSource | (() => unknown)): void {
    this.#set("setChild", node, ["child"], (...at) => tasks.child(...at, source));
  }

  /** Gives a record or wait node another event. */
  setEvent(node: GraphNode, event: Event): void {
    this.#set("setEvent", node, ["record", "wait"], (...at) =>
      tasks.event(...at, node.kind as "record" | "wait", event),
    );
  }

  /** Gives a host node another function. */
  setHost(node: GraphNode, callback: HostFunction): void {
    this.#set("setHost", node, ["host"], (...at) => tasks.host(...at, callback));
  }

  /** @internal What one of its own nodes uses now. It throws for any other. */
  protected abstract locate(subject: string, node: GraphNode): Access;

  /** @internal */
  protected abstract change(subject: string, node: GraphNode, task: Task): void;

  /** @internal */
  protected checkNode(subject: string, node: GraphNode, kinds?: readonly GraphNodeKind[]): Access {
    if (!(node instanceof GraphNode)) throw misuse(subject, "a GraphNode", node);
    const access = this.locate(subject, node);
    if (node.isRemoved) throw new TypeError(`${subject}: the node has been removed from its definition.`);
    if (kinds === undefined || kinds.includes(node.kind)) return access;
    throw new TypeError(
      `${subject} needs a node of kind ${kinds.join(" or ")}, got one of kind ${node.kind}.`,
    );
  }

  #set(
    subject: string,
    node: GraphNode,
    kinds: readonly GraphNodeKind[],
    make: (context: Context, subject: string) => Task | undefined,
  ): void {
    // The node lies between the allocation and the release of only the graph memory that it already has.
    const locals = new Set(resourcesOf(this.checkNode(subject, node, kinds)));
    const task = withLocals(locals, () => make(node.list.blueprint.context, subject));
    try {
      this.checkNode(subject, node, kinds);
      if (task === undefined)
        throw new RangeError(`${subject}: this ${node.kind} takes several nodes, so it cannot replace one.`);
      if (task.work.kind !== node.kind)
        throw new RangeError(`${subject}: the work is empty. Use setEnabled(node, false), or remove(node).`);
      if (!builtin("node:util").isDeepStrictEqual(task.work.attributes, node.attributes))
        throw new TypeError(
          `${subject}: cluster, cooperative and priority must stay as the node was defined.`,
        );
      checkAllocated(subject, node, task.work);
      this.change(subject, node, task);
    } finally {
      task?.work.temporary?.close();
    }
  }
}
