import type { CUgraphConditionalHandle } from "@cuda-node/bindings-13/driver";
import { requireFeature } from "../backend/features.ts";
import { checkFinished, checkSynchronous } from "../checks/callback.ts";
import { misuse } from "../checks/misuse.ts";
import { checkList, checkOptions } from "../checks/options.ts";
import type { BufferOf } from "../elements/region.ts";
import type { ElementType, InputOf } from "../elements/types.ts";
import type { LaunchConfig } from "../kernel/config.ts";
import type { Kernel } from "../kernel/kernel.ts";
import type { DeviceBuffer } from "../memory/buffers/device-buffer.ts";
import type { Context } from "../queue/context.ts";
import type { Resource } from "../queue/resource.ts";
import { type Access, combine } from "./access.ts";
import { Blueprint, checkUsable } from "./blueprint.ts";
import { GraphCondition, type GraphConditionOptions } from "./condition.ts";
import { withLocals } from "./local.ts";
import { GraphNode, type GraphNodeOptions } from "./node.ts";
import { Sequence } from "./sequence.ts";
import { type GraphSource, NodeSetters, type Task, tasks } from "./setters.ts";
import { NO_WORK, parametersOf, type Work } from "./work.ts";

/** What a definition shares with the bodies inside it. */
export class Scope {
  /** What new nodes may use. */
  readonly locals = new Set<Resource>();
  /** The conditions that steer no node yet, and where each was made. */
  readonly unused = new Map<GraphCondition, GraphBody>();
  /** Bodies that are being built, or whose functions threw. */
  unfinished = 0;
  /** The driver copies no graph that has allocations or conditions. */
  isCopyable = true;
}

/** Adds the nodes of one branch or loop. */
export type GraphBodyBuilder = (body: GraphBody) => void;

/**
 * The nodes that a definition and the body of an `if`, `while` or `switch` can both have. Each comes
 * after the earlier nodes whose memory it shares. The others run side by side.
 */
export class GraphBody extends NodeSetters {
  /** @internal */
  protected readonly blueprint: Blueprint;
  /** @internal */
  protected readonly scope: Scope;
  /** @internal */
  protected readonly sequence: Sequence;
  readonly #parent: GraphBody | undefined;

  /** @internal */
  constructor(blueprint: Blueprint, scope: Scope, parent?: GraphBody) {
    super();
    this.blueprint = blueprint;
    this.scope = scope;
    this.sequence = new Sequence(blueprint);
    this.#parent = parent;
  }

  /** Its nodes, in the order in which they were added or have been moved to. */
  get nodes(): GraphNode[] {
    return this.sequence.nodes;
  }

  /** Adds a node that launches a kernel, with the configuration and arguments that `kernel.launch` takes. */
  launch<Args extends readonly unknown[]>(
    kernel: Kernel<Args>,
    config: LaunchConfig & GraphNodeOptions,
    ...args: NoInfer<Args>
  ): GraphNode {
    if (typeof config !== "object" || config === null)
      throw misuse("launch", "{ threads } or { grid, block }", config);
    const { after, ...rest } = config;
    return this.add(
      "launch",
      this.make("launch", (...at) => tasks.kernel(...at, kernel, rest, args)),
      { after },
    );
  }

  /** Adds a node that copies between two buffers of one type and length. */
  copy<T extends ElementType>(
    to: BufferOf<T>,
    from: BufferOf<NoInfer<T>>,
    options?: GraphNodeOptions,
  ): GraphNode {
    const task = this.make("copy", (...at) => tasks.copy(...at, to, from));
    if (task) return this.add("copy", task, options);
    return this.capture(() => (to as DeviceBuffer<T>).copyFrom(from), options);
  }

  /** Adds a node that sets every element of a buffer. */
  fill<T extends ElementType>(buffer: BufferOf<T>, value: InputOf<T>, options?: GraphNodeOptions): GraphNode {
    const task = this.make("fill", (...at) => tasks.fill(...at, buffer, value));
    if (task) return this.add("fill", task, options);
    return this.capture(() => (buffer as DeviceBuffer<T>).fill(value), options);
  }

  /** A node that does nothing, for others to come after. Without `after`, it follows all the nodes so far. */
  join(options?: GraphNodeOptions): GraphNode {
    return this.add("join", { work: NO_WORK, parameters: { kind: "empty" } }, options, "all");
  }

  /** A copy of another definition, as it is now, as one node. */
  child(definition: GraphSource, options?: GraphNodeOptions): GraphNode {
    if (typeof definition === "function") throw misuse("child", "a GraphDefinition", definition);
    return this.add(
      "child",
      this.make("child", (...at) => tasks.child(...at, definition)),
      options,
    );
  }

  /** The work that a function asks for, as in `gpu.capture`, as one child node. */
  capture(enqueue: () => void, options?: GraphNodeOptions): GraphNode {
    checkSynchronous("capture", enqueue);
    return this.add(
      "capture",
      this.make("capture", (...at) => tasks.child(...at, enqueue)),
      options,
    );
  }

  /** Takes a node out. Those that were told to come after it then come after what it did. */
  remove(node: GraphNode): void {
    this.#checkMovable("remove", node);
    if (node.kind === "conditional") throw new TypeError("remove: an if, while or switch cannot be removed.");
    this.sequence.remove(node);
  }

  /** Replaces a node's `after`. It still comes after the earlier nodes whose memory it shares. */
  setAfter(node: GraphNode, after: readonly GraphNode[]): void {
    const given = this.#checkNodes("setAfter: after", after);
    this.#checkMovable("setAfter", node);
    this.sequence.setAfter("setAfter", node, given);
  }

  /** Gives a node the place that it would have had if it had been added just before `next`. */
  moveBefore(node: GraphNode, next: GraphNode): void {
    for (const each of [node, next]) this.#checkMovable("moveBefore", each);
    this.sequence.moveBefore("moveBefore", node, next);
  }

  /** A condition for one `if`, `while` or `switch` here. Pass it to the kernels that set it. */
  createCondition(options?: GraphConditionOptions): GraphCondition {
    const condition = new GraphCondition(this.open("createCondition"), options);
    this.scope.locals.add(condition.local);
    this.scope.unused.set(condition, this);
    this.scope.isCopyable = false;
    return condition;
  }

  /** Runs `body` if the condition is not 0, and `options.else` if it is. */
  if(
    condition: GraphCondition,
    body: GraphBodyBuilder,
    options?: GraphNodeOptions & { readonly else?: GraphBodyBuilder },
  ): GraphNode {
    checkOptions("if", options, ["after", "else"]);
    const { after, else: otherwise } = options ?? {};
    return this.#branch("if", condition, otherwise === undefined ? [body] : [body, otherwise], { after });
  }

  /** Runs `body` until the condition is 0. A kernel in the body must set it. */
  while(condition: GraphCondition, body: GraphBodyBuilder, options?: GraphNodeOptions): GraphNode {
    return this.#branch("while", condition, [body], options);
  }

  /** Runs the body whose index the condition is, or none. */
  switch(
    condition: GraphCondition,
    bodies: readonly GraphBodyBuilder[],
    options?: GraphNodeOptions,
  ): GraphNode {
    if (!Array.isArray(bodies) || bodies.length === 0)
      throw misuse("switch", "an array of functions", bodies);
    return this.#branch("switch", condition, [...bodies], options);
  }

  /** @internal */
  protected open(subject: string): Blueprint {
    if (!this.blueprint.closed) return this.blueprint;
    throw new TypeError(
      `${subject}: ${this.#parent ? "the body's function has returned" : "the definition is closed"}.`,
    );
  }

  /** @internal Checks a new node's work, which may use the definition's own memory. */
  protected make<T>(subject: string, check: (context: Context, subject: string) => T): T {
    const { context } = this.open(subject);
    return withLocals(this.scope.locals, () => check(context, subject));
  }

  /** @internal What a new node is told to come after. `fallback` stands for an absent `after`. */
  protected place(
    subject: string,
    options: GraphNodeOptions | undefined,
    fallback?: "all",
  ): GraphNode["given"] {
    checkOptions(subject, options, ["after"]);
    const after = options?.after;
    const given = this.#checkNodes(`${subject}: after`, after ?? []);
    this.open(subject);
    return after === undefined && fallback === "all" ? undefined : given;
  }

  /** @internal */
  protected add(
    subject: string,
    { work, parameters }: Task,
    options: GraphNodeOptions | undefined,
    fallback?: "all",
  ): GraphNode {
    const { blueprint } = this;
    try {
      const given = this.place(subject, options, fallback);
      this.#checkFits(subject, work);
      const node = this.sequence.add(
        work,
        given,
        parameters,
        (after) => blueprint.createNode(work, after).handle,
      );
      node.attributes = work.attributes;
      if (work.inner) blueprint.contain(work.inner);
      return node;
    } finally {
      work.temporary?.close();
    }
  }

  /** @internal */
  protected locate(subject: string, node: GraphNode): Access {
    this.open(subject);
    if (node.list === this.sequence) return node.step.access;
    throw misuse(subject, "a node of the same definition or body", node);
  }

  /** @internal */
  protected change(subject: string, node: GraphNode, { work, parameters }: Task): void {
    const { blueprint } = this;
    const { context } = blueprint;
    this.#checkFits(subject, work);
    context.run(() => context.driver.graphNodeSetParams(node.handle, parametersOf(context, work)));
    this.sequence.replace(node, work);
    node.described = parameters;
    if (work.inner) blueprint.contain(work.inner);
  }

  #checkFits(subject: string, work: Work): void {
    checkUsable(work);
    if (work.inner === this.blueprint)
      throw new TypeError(`${subject}: a definition cannot be its own child.`);
    if (this.#parent && work.effects?.length)
      throw new TypeError(`${subject}: a body cannot have host nodes or events.`);
  }

  #checkNodes(subject: string, nodes: unknown): GraphNode[] {
    return checkList(subject, nodes, (item, node) => {
      if (node instanceof GraphNode && node.list === this.sequence && !node.isRemoved) return node;
      throw misuse(item, "a node of the same definition or body", node);
    });
  }

  #checkMovable(subject: string, node: GraphNode): void {
    this.checkNode(subject, node);
    if (this.blueprint.allocates)
      throw new TypeError(
        `${subject}: the driver lets a definition with allocations lose no node and no edge.`,
      );
  }

  #branch(
    subject: "if" | "while" | "switch",
    condition: GraphCondition,
    builders: readonly GraphBodyBuilder[],
    options: GraphNodeOptions | undefined,
  ): GraphNode {
    const { blueprint, scope } = this;
    const { context } = blueprint;
    const { driver } = context;
    for (const build of builders) checkSynchronous(subject, build);
    const given = this.place(subject, options);
    if (scope.unused.get(condition) !== this)
      throw misuse(subject, "a condition that was made here and steers no other node", condition);
    if (subject === "switch" || builders.length > 1) requireFeature(context.port, "Switch and else nodes");
    const conditional = {
      handle: condition.handle as CUgraphConditionalHandle,
      type: driver.CUgraphConditionalNodeType[subject.toUpperCase() as Uppercase<typeof subject>],
      size: builders.length,
      ctx: context.handle,
    };
    // The node makes the bodies, and only they tell what it must come after. So its edges come last.
    const { handle, outputs } = blueprint.createNode(
      { ...NO_WORK, kind: "conditional", parameters: { conditional } },
      [],
    );
    const bodies = (outputs.conditional?.phGraph_out ?? []).map((graph) => new Blueprint(context, graph));
    scope.unused.delete(condition);
    scope.unfinished++;
    blueprint.hold();
    try {
      const built = builders.map((build, index) => {
        const body = new GraphBody(bodies[index], scope, this);
        checkFinished(subject, build(body));
        body.sequence.settle();
        return body.nodes;
      });
      const access = combine([
        { reads: [], writes: [condition.local] },
        ...bodies.map((body) => body.access),
      ]);
      const parameters = { kind: "conditional", type: subject, condition, bodies: built } as const;
      const node = this.sequence.add(access, given, parameters, (after) => {
        blueprint.connect(after, handle);
        return handle;
      });
      scope.unfinished--;
      for (const body of bodies) blueprint.contain(body);
      return node;
    } finally {
      for (const body of bodies) body.close();
      blueprint.drop();
    }
  }
}
