import type { ExecutableHandle, StreamHandle } from "../backend/port.ts";
import { Mismatch, misuse } from "../checks/misuse.ts";
import { checkBoolean, checkOptions } from "../checks/options.ts";
import { type HandleArgument, NOTE_USE, WRITE_ARGUMENT } from "../elements/handle-argument.ts";
import type { BufferSink, Layout } from "../elements/layout.ts";
import { beforeWork } from "../queue/access.ts";
import { isCapturing, outsideCapture } from "../queue/capturing.ts";
import type { Context } from "../queue/context.ts";
import { checkDevice } from "../queue/device-checks.ts";
import { type Device, deviceOf } from "../queue/device-of.ts";
import { NOTHING, submit } from "../queue/submit.ts";
import type { Timeline } from "../queue/timeline.ts";
import { type Label, submitWork } from "../queue/work.ts";
import { type EnqueueOptions, timelineOf } from "../stream/stream.ts";
import type { Access } from "./access.ts";
import type { Blueprint, DotOptions } from "./blueprint.ts";
import { captureWork } from "./capture.ts";
import { Executable, explaining, type GraphOptions } from "./executable.ts";
import type { GraphNodeKind } from "./kinds.ts";
import { isForNode, withLocals } from "./local.ts";
import type { GraphNode } from "./node.ts";
import { type GraphSource, NodeSetters, type Task } from "./setters.ts";
import { parametersOf } from "./work.ts";

const GRAPH: Label = { kind: "graph", name: "graph" };
const STREAM = ["stream"];
const SWITCHABLE: readonly GraphNodeKind[] = ["kernel", "copy", "fill"];

/**
 * Work that one call launches, as often as you like. It holds all that its nodes use.
 *
 * ```ts
 * using graph = gpu.capture(() => {
 *   for (let i = 0; i < 100; i++) step.launch({ threads: n }, x, n);
 * });
 * graph.launch();
 * ```
 */
export class Graph extends NodeSetters implements HandleArgument {
  readonly #executable: Executable;

  /** @internal */
  constructor(
    blueprint: Blueprint,
    nodes: readonly GraphNode[] | undefined,
    subject: string,
    options?: GraphOptions,
  ) {
    super();
    this.#executable = new Executable(blueprint, nodes, subject, options).closeWith(this);
    // A kernel cannot launch it before that.
    if (this.#executable.isForDevice) outsideCapture(() => this.upload());
  }

  /** Queues the graph, after earlier work on the memory that its nodes use. */
  launch(options?: EnqueueOptions): void {
    const timeline = this.#timelineFor("launch", options);
    beforeWork(this.#executable.access.reads, this.#executable.access.writes);
    const { source } = this.#open("launch");
    if (source.kept.size === 0) this.#submit(timeline);
    else withLocals(source.kept, () => this.#submit(timeline));
  }

  #submit(timeline: Timeline): void {
    const { context, access, effects, statuses } = this.#executable;
    this.#executable.checkReach();
    const position = statuses.areNeeded
      ? statuses.around(
          timeline,
          (enqueue) => submitWork(GRAPH, timeline, access.reads, access.writes, enqueue),
          this.#enqueue,
        )
      : submitWork(GRAPH, timeline, access.reads, access.writes, this.#enqueue);
    context.noteKernel("a graph");
    for (const effect of effects) effect(timeline, position);
  }

  /** Does ahead of time the set-up that would slow the first launch. */
  upload(options?: EnqueueOptions): void {
    const timeline = this.#timelineFor("upload", options);
    const { context, handle } = this.#executable;
    submit(timeline, NOTHING, [this.#executable], (stream) => context.driver.graphUpload(handle, stream));
  }

  /**
   * Takes the arguments and sizes of a definition, or of a new capture, with the same nodes and edges.
   * Launches that are already queued keep the old ones.
   */
  update(source: GraphSource | (() => unknown)): void {
    const { context } = this.#changeable("update");
    if (typeof source === "function") {
      const blueprint = captureWork(context, "update", source);
      try {
        this.#open("update").update(blueprint);
      } finally {
        blueprint.close();
      }
      return;
    }
    if (typeof source?.complete !== "function")
      throw misuse("update", "a GraphDefinition or a function", source);
    const blueprint = source.complete("update");
    checkDevice(context, "update", "a definition", blueprint.context);
    this.#executable.update(blueprint);
  }

  /**
   * Turns a kernel, copy or fill node on or off. One that is off does nothing, and keeps its place in the
   * order.
   */
  setEnabled(node: GraphNode, enabled: boolean): void {
    this.checkNode("setEnabled", node, SWITCHABLE);
    const { context, handle } = this.#changeable("setEnabled");
    const flag = Number(checkBoolean("setEnabled: enabled", enabled ?? null));
    context.run(() => context.driver.graphNodeSetEnabled(handle, node.handle, flag));
    this.#executable.noteEnabled(node, enabled);
  }

  /** Whether a kernel, copy or fill node is on. */
  isEnabled(node: GraphNode): boolean {
    this.checkNode("isEnabled", node, SWITCHABLE);
    const { context, handle } = this.#executable;
    return context.run(() => context.driver.graphNodeGetEnabled(handle, node.handle)) !== 0;
  }

  /** The capture or definition that the graph was last given, in Graphviz's language. */
  toDot(options?: DotOptions): string {
    return this.#open("toDot").source.toDot(options);
  }

  /** The device that it belongs to. */
  get device(): Device {
    return deviceOf(this.#executable.context);
  }

  /** The driver's `CUgraphExec`. */
  get handle(): ExecutableHandle {
    return this.#open("handle").handle;
  }

  /** Whether it has been closed. */
  get closed(): boolean {
    return this.#executable.closed;
  }

  /** Lets go of what its nodes use. Launches that are already queued still run. */
  close(): void {
    this.#executable.close();
  }

  /** Closes it at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** The name of its class. */
  get [Symbol.toStringTag](): "Graph" {
    return "Graph";
  }

  /** @internal */
  [WRITE_ARGUMENT](view: DataView, offset: number, layout: Layout, sink: BufferSink | undefined): void {
    if (layout.kind === "struct") throw new Mismatch(`a value of ${layout.name}`, "a graph");
    if (sink === undefined)
      throw new Mismatch("a value that can be stored", "a graph, of which only the `handle` can");
    this[NOTE_USE](sink);
    view.setBigUint64(offset, this.#executable.handle, true);
  }

  /** @internal The kernel that launches it uses all that it does. */
  [NOTE_USE](sink: BufferSink): void {
    const executable = this.#executable;
    const refuse = (got: string): Mismatch => new Mismatch("a graph that it can launch", got);
    if (executable.closed) throw refuse("a closed one");
    if (!executable.isForDevice) throw refuse("one that was made without { deviceLaunch: true }");
    if (executable.context !== sink.context) throw refuse(`one on device ${executable.context.index}`);
    if (!isCapturing() && !isForNode())
      throw refuse("one, but only a kernel that is itself in a graph can launch any");
    executable.checkReach();
    for (const resource of executable.access.reads) sink.use(resource, false);
    for (const resource of executable.access.writes) sink.use(resource, true);
  }

  /** @internal */
  protected locate(subject: string, node: GraphNode): Access {
    const access = this.#open(subject).accessOf(node);
    if (access !== undefined) return access;
    throw new TypeError(`${subject}: the node is not one that this graph was made from.`);
  }

  /** @internal */
  protected change(subject: string, node: GraphNode, { work }: Task): void {
    const executable = this.#changeable(subject);
    const { context, handle } = executable;
    const reason =
      work.kind === "child" ? `${subject} needs the same kinds of node with the same edges.` : undefined;
    executable.change(subject, node, work, () =>
      explaining(reason, () =>
        context.run(() =>
          context.driver.graphExecNodeSetParams(handle, node.handle, parametersOf(context, work)),
        ),
      ),
    );
  }

  readonly #enqueue = (stream: StreamHandle): void => {
    this.#executable.context.driver.graphLaunch(this.#executable.handle, stream);
  };

  #open(subject: string): Executable {
    if (this.#executable.closed) throw new TypeError(`${subject}: the graph is closed.`);
    return this.#executable;
  }

  #timelineFor(subject: string, options: EnqueueOptions | undefined): Timeline {
    checkOptions(subject, options, STREAM);
    const stream = options?.stream;
    if (isCapturing())
      throw new TypeError(`${subject}: a graph cannot be captured. Call the function that it was made from.`);
    return timelineOf(this.#open(subject).context, stream, subject);
  }

  #changeable(subject: string): Executable {
    if (!this.#open(subject).isForDevice) return this.#executable;
    throw new TypeError(
      `${subject}: other graphs rely on what a graph with deviceLaunch uses. Make a new one.`,
    );
  }
}

export function captureGraph(context: Context, enqueue: () => unknown, options?: GraphOptions): Graph {
  const blueprint = captureWork(context, "capture", enqueue);
  try {
    return new Graph(blueprint, undefined, "capture", options);
  } finally {
    blueprint.close();
  }
}
