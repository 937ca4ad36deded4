import type { ExecutableHandle } from "../backend/port.ts";
import { CudaError } from "../checks/errors.ts";
import { checkBoolean, checkOptions } from "../checks/options.ts";
import { Resource } from "../queue/resource.ts";
import {
  type Access,
  accessIn,
  combine,
  type Effect,
  isSameMemory,
  resourcesOf,
  sameItems,
} from "./access.ts";
import { type Blueprint, checkUsable } from "./blueprint.ts";
import { Local } from "./local.ts";
import type { GraphNode } from "./node.ts";
import { Races } from "./races.ts";
import { GraphStatuses } from "./statuses.ts";
import type { Step } from "./step.ts";

/** Options of `definition.instantiate` and `gpu.capture`. */
export interface GraphOptions {
  /** Lets a kernel in another graph take it as a `cudaGraphExec_t` and launch it. It can then no longer be changed. */
  readonly deviceLaunch?: boolean;
  /**
   * Whether each kernel runs with its own priority, and not with that of the stream which launches the graph. The
   * default is whether any of them has a `priority`.
   */
  readonly nodePriorities?: boolean;
}

/** The driver lets a definition with allocations have one instantiated graph at a time. */
const tenants = new WeakMap<Blueprint, Executable>();

/** An instantiated graph, and what its nodes use at present. */
export class Executable extends Resource {
  readonly handle: ExecutableHandle;
  /** What it was last made or updated from. */
  source: Blueprint;
  readonly isForDevice: boolean;
  /** The driver knows nodes by their handles in the first definition, so that one is kept. */
  readonly #origin: Blueprint | undefined;
  /** The index of each of the origin's nodes, while they still name a step. */
  #named = new WeakMap<GraphNode, number>();
  #isRearranged: boolean;
  #effects: readonly Effect[] | undefined = undefined;
  /** What it uses of other devices' memory. */
  #foreign: readonly Resource[] = [];
  #steps: readonly Step[] = [];
  #accesses: Access[] = [];
  #access: Access | undefined = undefined;
  #races: Races | undefined = undefined;
  readonly #hasPriorities: boolean;
  readonly #keepsMemory: boolean;
  #ticket: number | undefined;
  /** The indices of the steps that are turned off. */
  readonly #disabled = new Set<number>();
  #statuses: GraphStatuses | undefined = undefined;

  /** A capture has no `nodes`. */
  constructor(
    blueprint: Blueprint,
    nodes: readonly GraphNode[] | undefined,
    subject: string,
    options?: GraphOptions,
  ) {
    const { context } = blueprint;
    const { driver } = context;
    const { USE_NODE_PRIORITY, DEVICE_LAUNCH, AUTO_FREE_ON_LAUNCH } = driver.CUgraphInstantiate_flags;
    checkOptions(subject, options, ["deviceLaunch", "nodePriorities"]);
    const isForDevice = checkBoolean(`${subject}: deviceLaunch`, options?.deviceLaunch);
    const flags =
      (checkBoolean(`${subject}: nodePriorities`, options?.nodePriorities, blueprint.hasPriorities)
        ? USE_NODE_PRIORITY
        : 0) |
      (isForDevice ? DEVICE_LAUNCH : 0) |
      (blueprint.kept.size > 0 ? AUTO_FREE_ON_LAUNCH : 0);
    if (
      isForDevice &&
      (blueprint.allocates || blueprint.effects().length > 0 || blueprint.order.steps.length === 0)
    )
      throw new TypeError(`${subject}: ${FOR_DEVICE}`);
    Executable.#vacate(blueprint);
    const handle = explaining(isForDevice ? `${subject}: ${FOR_DEVICE}` : undefined, () =>
      context.run(() => driver.graphInstantiateWithFlags(blueprint.handle, flags)),
    );
    super(context, () => {
      this.#destroy();
      for (const resource of this.held()) resource.drop();
    });
    this.#ticket = context.own("graphExecDestroy", handle);
    this.#hasPriorities = blueprint.hasPriorities;
    this.carrier = undefined;
    this.handle = handle;
    this.source = blueprint;
    this.isForDevice = isForDevice;
    this.#keepsMemory = blueprint.kept.size > 0;
    this.#isRearranged = blueprint.isRearranged;
    this.#origin = nodes && blueprint;
    for (const node of nodes ?? []) this.#named.set(node, node.step.index);
    this.#adopt(blueprint);
  }

  /** A closed graph is otherwise destroyed only after its launches. The driver lets those finish. */
  static #vacate(blueprint: Blueprint): void {
    const tenant = tenants.get(blueprint);
    if (tenant?.closed) tenant.context.run(() => tenant.#destroy());
  }

  #destroy(): void {
    const ticket = this.#ticket;
    this.#ticket = undefined;
    if (ticket !== undefined && this.context.disown(ticket))
      this.context.driver.graphExecDestroy(this.handle);
  }

  /** Nothing if the node is not one of its own. */
  accessOf(node: GraphNode): Access | undefined {
    return this.#accesses[this.#named.get(node) ?? -1];
  }

  get effects(): readonly Effect[] {
    this.#effects ??= this.source.effects(this.#accesses);
    return this.#effects;
  }

  checkReach(): void {
    void this.access;
    for (const resource of this.#foreign) {
      if (resource.isWithdrawnFrom(this.context))
        throw new TypeError(
          `The graph uses memory of device ${resource.context.index} that its own may no longer reach.`,
        );
    }
  }

  /** What a launch reads and writes, itself included. */
  get access(): Access {
    if (this.#access !== undefined) return this.#access;
    const { reads, writes } = combine(this.#accesses);
    const outside = (resource: Resource): boolean => !(resource instanceof Local);
    const memory = this.source.allocates ? [this.source] : [];
    this.#access = { reads: reads.filter(outside), writes: [this, ...memory, ...writes.filter(outside)] };
    this.#foreign = [...reads, ...writes].filter(({ context }) => context !== this.context);
    return this.#access;
  }

  get statuses(): GraphStatuses {
    this.#statuses ??= new GraphStatuses(
      this.source.flows(
        this.#accesses.map((access, index) => (this.#disabled.has(index) ? turnedOff(access) : access)),
      ),
    );
    return this.#statuses;
  }

  noteEnabled(node: GraphNode, isEnabled: boolean): void {
    this.#disabled[isEnabled ? "delete" : "add"](this.#named.get(node) as number);
    this.#statuses = undefined;
  }

  update(blueprint: Blueprint): void {
    const { context } = this;
    if (blueprint.hasPriorities !== this.#hasPriorities)
      throw new TypeError("update: a kernel's priority must stay as it was. Make a new graph.");
    if (blueprint.kept.size > 0 !== this.#keepsMemory)
      throw new TypeError("update: the same allocations must be kept. Make a new graph.");
    Executable.#vacate(blueprint);
    explaining(
      "update needs the same kinds of node with the same edges, and copies between the same kinds of " +
        "memory. The graph is unchanged: make a new one.",
      () => context.run(() => context.driver.graphExecUpdate(this.handle, blueprint.handle)),
    );
    this.#isRearranged ||= blueprint.isRearranged;
    if (this.#isRearranged || !sameEdges(this.#steps, blueprint.order.steps)) this.#named = new WeakMap();
    const before = this.held();
    this.#adopt(blueprint);
    for (const resource of before) resource.drop();
  }

  /** Gives one node other memory through `apply`, unless it would then race with another. */
  change(subject: string, node: GraphNode, work: Access, apply: () => void): void {
    const index = this.#named.get(node) as number;
    const access = accessIn(work);
    const old = this.#accesses[index];
    const isSame = isSameMemory(old, access);
    if (!isSame) this.#checkOrdered(subject, this.#steps[index], access);
    apply();
    this.#accesses[index] = access;
    this.#statuses = undefined;
    this.#effects = undefined;
    if (isSame) return;
    this.#access = undefined;
    this.#races?.move(this.#steps[index], old, access);
    for (const resource of resourcesOf(access)) resource.hold();
    for (const resource of resourcesOf(old)) resource.drop();
  }

  #checkOrdered(subject: string, step: Step, access: Access): void {
    checkUsable(access);
    this.#races ??= new Races(this.#steps, this.#accesses);
    const rival = this.#races.rivalOf(step, access);
    if (rival === undefined) return;
    throw new TypeError(
      `${subject}: nodes ${step.index} and ${rival.index} would use the same memory at the same time. ` +
        "Define one with `after` the other.",
    );
  }

  #adopt(blueprint: Blueprint): void {
    this.source = blueprint;
    this.#statuses = undefined;
    this.#effects = undefined;
    this.#steps = [...blueprint.order.steps];
    this.#accesses = this.#steps.map(({ access }) => access);
    this.#access = undefined;
    this.#races = undefined;
    if (blueprint.allocates) tenants.set(blueprint, this);
    for (const resource of this.held()) resource.hold();
  }

  /** Once for each hold. What it lets go of outlasts the launches that are queued, as they are among its uses. */
  override held(): Resource[] {
    return [this.source, this.#origin ?? this.source, ...this.#accesses.flatMap(resourcesOf)];
  }
}

/** Such a node overwrites nothing. Its other flows stay, since after an update the index may be another node's. */
function turnedOff({ reads, writes }: Access): Access {
  return { reads, writes };
}

const FOR_DEVICE =
  "a graph that kernels launch needs at least one node, and only kernels, copies, fills and children.";

/** The driver calls any graph that it cannot take an invalid value. */
export function explaining<T>(reason: string | undefined, call: () => T): T {
  try {
    return call();
  } catch (cause) {
    if (reason === undefined || !(cause instanceof CudaError) || !REFUSALS.includes(cause.code)) throw cause;
    throw new CudaError(cause.code, reason, { cause, status: cause.status, call: cause.call });
  }
}

const REFUSALS = ["CUDA_ERROR_INVALID_VALUE", "CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE"];

function sameEdges(a: readonly Step[], b: readonly Step[]): boolean {
  const edges = ({ after }: Step): number[] => after.map(({ index }) => index);
  return a.length === b.length && a.every((step, index) => sameItems(edges(step), edges(b[index])));
}
