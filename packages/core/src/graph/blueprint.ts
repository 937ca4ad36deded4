/** @ts-ignore The public types reach this file, and the package is an optional peer. */
import type { CUgraphNodeParams } from "@cuda-node/bindings-13/driver";
import { requireFeature } from "../backend/features.ts";
import type { GraphHandle, NodeHandle } from "../backend/port.ts";
import { checkBoolean, checkOptions } from "../checks/options.ts";
import { builtin } from "../platform/builtin.ts";
import type { Context } from "../queue/context.ts";
import { Resource } from "../queue/resource.ts";
import { type Access, accessIn, combine, type Effect, type Flow, resourcesOf } from "./access.ts";
import { Order } from "./order.ts";
import { handlesOf, latest, type Step } from "./step.ts";
import { parametersOf, type Work } from "./work.ts";

/** Options of `toDot`. */
export interface DotOptions {
  /** Adds each node's parameters. */
  readonly verbose?: boolean;
}

/** A driver graph, with its order and a hold on all that its nodes use. */
export class Blueprint extends Resource {
  readonly handle: GraphHandle;
  order = new Order();
  /** Those that belong to no step. */
  readonly looseEffects: Effect[] = [];
  /** Whether it has allocation nodes, whose addresses all the graphs that are made from it share. */
  allocates = false;
  /** The allocations that outlast a launch. */
  readonly kept = new Set<Resource>();
  /** Whether nodes have been removed or moved, so that the driver counts them in another order. */
  isRearranged = false;
  /** Whether a kernel in it has a priority of its own. */
  hasPriorities = false;
  /** The levels of graphs within it. */
  depth = 0;
  /** The flows that need no node, by the number of steps before them. */
  readonly #between = new Map<number, Flow[]>();
  /** One hold on each, and how many times the steps name it. */
  readonly #held: Map<Resource, number>;

  constructor(context: Context, handle: GraphHandle) {
    const held = new Map<Resource, number>();
    super(context, () => {
      for (const resource of held.keys()) resource.drop();
    });
    this.carrier = undefined;
    this.handle = handle;
    this.#held = held;
  }

  override held(): Iterable<Resource> {
    return this.#held.keys();
  }

  static create(context: Context): Blueprint {
    requireFeature(context.port, "Graph nodes");
    const blueprint = new Blueprint(
      context,
      context.run(() => context.driver.graphCreate(0)),
    );
    blueprint.takeHandle();
    return blueprint;
  }

  /** Has the handle destroyed with it. A body's is its node's, and a capture's is the driver's until it ends. */
  takeHandle(): void {
    this.#held.set(Resource.owning(this.context, "graphDestroy", this.handle), 1);
  }

  get access(): Access {
    return combine(this.order.steps.map(({ access }) => access));
  }

  /** All effects, when the steps have these accesses. */
  effects(accesses: readonly Access[] = this.order.steps.map(({ access }) => access)): Effect[] {
    return [...accesses.flatMap(({ effects }) => effects ?? []), ...this.looseEffects];
  }

  /** Notes that one of its nodes runs another graph. */
  contain(inner: Pick<Blueprint, "hasPriorities" | "depth">): void {
    this.hasPriorities ||= inner.hasPriorities;
    this.depth = Math.max(this.depth, inner.depth + 1);
  }

  /** Notes a flow after the steps so far. */
  noteFlow(flow: Flow): void {
    const { length } = this.order.steps;
    if (this.#between.get(length)?.push(flow) === undefined) this.#between.set(length, [flow]);
  }

  /** All flows in order, when the steps have these accesses. */
  flows(accesses: readonly Access[] = this.order.steps.map(({ access }) => access)): Flow[] {
    const before = (index: number): Flow[] => this.#between.get(index) ?? [];
    const inSteps = accesses.flatMap((access, index) => [...before(index), ...(access.flows ?? [access])]);
    return [...inSteps, ...before(accesses.length)];
  }

  /** Adds a node behind `after`, and behind the work that it conflicts with. */
  add(work: Work, after: Iterable<Step>): Step {
    checkUsable(work);
    const earlier = latest([...after, ...this.order.conflicts(work)]);
    return this.note([this.createNode(work, earlier).handle], work, earlier);
  }

  /** Makes the driver's node. The caller notes it. */
  createNode(
    work: Work,
    after: readonly Pick<Step, "handles">[],
  ): { handle: NodeHandle; outputs: CUgraphNodeParams.Out } {
    const { context } = this;
    const { driver } = context;
    requireFeature(context.port, "Graph nodes");
    return context.run(() => {
      const { graphNode, nodeParams } = driver.graphAddNode(
        this.handle,
        handlesOf(after),
        null,
        parametersOf(context, work),
      );
      try {
        for (const { id, value } of work.attributes ?? [])
          driver.graphKernelNodeSetAttribute(graphNode, id as number, value ?? {});
      } catch (error) {
        driver.graphDestroyNode(graphNode);
        throw error;
      }
      this.hasPriorities ||=
        work.attributes?.some(({ id }) => id === driver.CUlaunchAttributeID.PRIORITY) ?? false;
      return { handle: graphNode, outputs: nodeParams };
    });
  }

  /** Puts a node that was made with no edges behind some steps. */
  connect(after: readonly Step[], node: NodeHandle): void {
    const { context } = this;
    const from = handlesOf(after);
    if (from.length > 0)
      context.run(() =>
        context.driver.graphAddDependencies(
          this.handle,
          from,
          from.map(() => node),
          null,
        ),
      );
  }

  note(handles: readonly NodeHandle[], access: Access, after: readonly Step[], ordered = true): Step {
    this.take(access);
    return this.order.add(handles, accessIn(access), after, ordered);
  }

  /** Holds what a step uses. */
  take(access: Access): void {
    for (const resource of resourcesOf(access)) {
      const count = this.#held.get(resource) ?? 0;
      if (count === 0) resource.hold();
      this.#held.set(resource, count + 1);
    }
  }

  letGo(access: Access): void {
    for (const resource of resourcesOf(access)) {
      const count = (this.#held.get(resource) as number) - 1;
      if (count > 0) this.#held.set(resource, count);
      else if (this.#held.delete(resource)) resource.drop();
    }
  }

  toDot(options: DotOptions | undefined): string {
    checkOptions("toDot", options, ["verbose"]);
    const { context } = this;
    const { driver } = context;
    const flags = checkBoolean("toDot: verbose", options?.verbose) ? driver.CUgraphDebugDot_flags.VERBOSE : 0;
    // The driver writes only to a file.
    const { mkdtempSync, readFileSync, rmSync } = builtin("node:fs");
    const { join } = builtin("node:path");
    const folder = mkdtempSync(join(builtin("node:os").tmpdir(), "cuda-node-"));
    try {
      const path = join(folder, "graph.dot");
      context.run(() => driver.graphDebugDotPrint(this.handle, path, flags));
      return readFileSync(path, "utf8");
    } finally {
      rmSync(folder, { recursive: true });
    }
  }
}

export function checkUsable(access: Access): void {
  for (const { holds } of resourcesOf(access)) {
    if (holds === 0) throw new TypeError("Something that this work uses has been closed.");
  }
}
