import type { DeviceAddress, GraphHandle, NodeHandle } from "../backend/port.ts";
import { CudaError, UnsupportedError } from "../checks/errors.ts";
import { misuse } from "../checks/misuse.ts";
import { checkBoolean, checkChoice, checkOptions } from "../checks/options.ts";
import { elementLayout } from "../elements/element-types.ts";
import { type BufferOf, regionOf } from "../elements/region.ts";
import type { ElementType } from "../elements/types.ts";
import { type UnsafeOptions, wantsClearing } from "../memory/allocation/clear.ts";
import { Extent, type MemoryKind } from "../memory/allocation/extent.ts";
import { locationOf } from "../memory/allocation/location.ts";
import { placementOf } from "../memory/allocation/memory-pool.ts";
import { trimmersOf } from "../memory/allocation/out-of-memory.ts";
import { checkLength } from "../memory/buffers/create.ts";
import { bufferOver, DeviceBuffer } from "../memory/buffers/device-buffer.ts";
import type { Context } from "../queue/context.ts";
import { type Device, deviceOf } from "../queue/device-of.ts";
import { NOTHING } from "../queue/submit.ts";
import type { Event } from "../stream/event.ts";
import type { HostFunction } from "../stream/host-function.ts";
import { replacing } from "./access.ts";
import { Blueprint, type DotOptions } from "./blueprint.ts";
import { GraphBody, Scope } from "./body.ts";
import type { GraphOptions } from "./executable.ts";
import { Graph } from "./graph.ts";
import { Kept, Local, withLocals } from "./local.ts";
import { graphMemoryOf } from "./memory.ts";
import type { GraphAllocNode, GraphNode, GraphNodeOptions } from "./node.ts";
import { type GraphSource, type Task, tasks } from "./setters.ts";
import { fillWork, NO_WORK, type Work } from "./work.ts";

/** Options of `definition.alloc`. */
export interface GraphAllocOptions extends GraphNodeOptions, UnsafeOptions {
  /** Where the memory lives. The default is `"device"`. */
  readonly kind?: MemoryKind;
  /** Leaves the memory for other work after a launch. The next launch frees it and allocates it anew. */
  readonly keep?: boolean;
}

/**
 * A graph that is built node by node. It holds all that its nodes use.
 *
 * ```ts
 * using definition = gpu.createGraphDefinition();
 * definition.fill(total, 0);
 * definition.launch(sum, { threads: n }, x, total, n);
 * using graph = definition.instantiate();
 * ```
 */
export class GraphDefinition extends GraphBody implements GraphSource {
  /** The allocations that no node frees yet, and the work that would. */
  readonly #allocated = new Map<object | undefined, Task>();

  /** @internal */
  constructor(context: Context) {
    super(Blueprint.create(context), new Scope());
    this.blueprint.closeWith(this);
  }

  /** Memory for each launch, cleared each time. It lasts until `free`, or else its last use, unless it is kept. */
  alloc<T extends ElementType>(type: T, length: number, options?: GraphAllocOptions): GraphAllocNode<T> {
    checkOptions("alloc", options, ["after", "unsafe", "kind", "keep"]);
    const clears = wantsClearing("alloc", options);
    const kind = checkChoice("alloc: kind", options?.kind ?? "device", ["device", "pinned", "managed"]);
    const keeps = checkBoolean("alloc: keep", options?.keep);
    const layout = elementLayout(type, "alloc");
    const byteLength = checkLength("alloc", length, layout) * layout.size;
    const given = this.place("alloc", { after: options?.after });
    const { blueprint, scope, sequence } = this;
    const { context } = blueprint;
    // Edges can no longer be removed once it is there.
    sequence.settle();
    const { handle, address } = createAllocation(blueprint, kind, byteLength);
    const memory = keeps ? new Kept(context, address) : new Local(context);
    const buffer = new DeviceBuffer(
      type,
      new Extent({ resource: memory, kind, address }, layout, byteLength),
      keeps ? undefined : memory,
    );
    trimmersOf(context).add(graphMemoryOf(context).trim);
    scope.locals.add(memory);
    scope.isCopyable = false;
    blueprint.allocates = true;
    if (keeps) blueprint.kept.add(memory);
    const access = { reads: NOTHING, writes: [memory] };
    if (!keeps) {
      const work: Work = { ...access, kind: "free", parameters: { free: { dptr: address } } };
      this.#allocated.set(memory, { work, parameters: { kind: "free", buffer } });
    }
    const arrival = memory instanceof Kept && {
      flows: [replacing(memory, undefined)],
      effects: [memory.arrive],
    };
    const node = sequence.add({ ...access, ...arrival }, given, { kind: "alloc", buffer }, (after) => {
      blueprint.connect(after, handle);
      if (!clears || byteLength === 0) return handle;
      const bytes = bufferOver("u8", byteLength, address, memory, this);
      const zeros = withLocals(scope.locals, () => fillWork(context, "alloc", bytes, 0));
      return blueprint.createNode(zeros as Work, [{ handles: [handle] }]).handle;
    });
    return Object.assign(node, { driverNode: handle, buffer });
  }

  /** Frees an allocation after the nodes that use it, so that one made after this node can have its memory. */
  free(buffer: BufferOf, options?: GraphNodeOptions): GraphNode {
    const task = this.#allocated.get(regionOf(buffer)?.resource);
    if (task === undefined)
      throw misuse("free", "a buffer from this definition's alloc, not yet freed", buffer);
    return this.#free(task, options);
  }

  /** Records an event. Without `after`, it follows all the nodes so far. */
  record(event: Event, options?: GraphNodeOptions): GraphNode {
    return this.add(
      "record",
      this.make("record", (...at) => tasks.event(...at, "record", event)),
      options,
      "all",
    );
  }

  /** Makes the nodes that are added after this wait for an event, as it was last recorded before the launch. */
  wait(event: Event, options?: GraphNodeOptions): GraphNode {
    return this.add(
      "wait",
      this.make("wait", (...at) => tasks.event(...at, "wait", event)),
      options,
    );
  }

  /**
   * Calls a function each time that a launch gets here. The graph does not wait for a JavaScript function, but a
   * wait for the graph's work ends only after it. Without `after`, it follows all the nodes so far.
   */
  host(callback: HostFunction, options?: GraphNodeOptions): GraphNode {
    return this.add(
      "host",
      this.make("host", (...at) => tasks.host(...at, callback)),
      options,
      "all",
    );
  }

  /** A graph of the nodes as they are. It works on after the definition is closed or changed. */
  instantiate(options?: GraphOptions): Graph {
    return new Graph(this.complete("instantiate"), this.nodes, "instantiate", options);
  }

  /** The nodes and edges, in Graphviz's language. */
  toDot(options?: DotOptions): string {
    return this.#settled("toDot").toDot(options);
  }

  /** The device that it belongs to. */
  get device(): Device {
    return deviceOf(this.blueprint.context);
  }

  /** The driver's `CUgraph`. */
  get handle(): GraphHandle {
    return this.#settled("handle").handle;
  }

  /** Whether it has been closed. */
  get closed(): boolean {
    return this.blueprint.closed;
  }

  /** Lets go of what its nodes use. Graphs that were made from it keep working. */
  close(): void {
    this.blueprint.close();
  }

  /** Closes it at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.close();
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return `GraphDefinition(${this.nodes.length} nodes)${this.closed ? " closed" : ""}`;
  }

  /** @internal */
  complete(subject: string): Blueprint {
    const blueprint = this.#settled(subject);
    if (this.scope.unfinished > 0)
      throw new TypeError(`${subject}: the function for a body has thrown, or has not returned.`);
    if (this.scope.unused.size > 0)
      throw new TypeError(`${subject}: a condition steers no if, while or switch.`);
    for (const task of this.#allocated.values()) this.#free(task);
    return blueprint;
  }

  /** @internal */
  asChild(subject: string): Blueprint {
    if (!this.scope.isCopyable)
      throw new TypeError(`${subject}: the definition has allocations or conditions.`);
    return this.#settled(subject);
  }

  #settled(subject: string): Blueprint {
    this.open(subject);
    this.sequence.settle();
    return this.blueprint;
  }

  #free(task: Task, options?: GraphNodeOptions): GraphNode {
    const node = this.add("free", task, options);
    const [memory] = task.work.writes;
    this.#allocated.delete(memory);
    this.scope.locals.delete(memory);
    return node;
  }
}

function createAllocation(
  blueprint: Blueprint,
  kind: MemoryKind,
  byteLength: number,
): { handle: NodeHandle; address: DeviceAddress } {
  const { context } = blueprint;
  const poolProps = placementOf(context, kind, undefined);
  const accessDescs =
    kind === "pinned"
      ? [{ location: locationOf(context), flags: context.driver.CUmemAccess_flags.READWRITE }]
      : [];
  // The driver refuses an allocation of no bytes.
  const parameters = { alloc: { poolProps, accessDescs, bytesize: Math.max(byteLength, 1) } };
  try {
    const { handle, outputs } = blueprint.createNode({ ...NO_WORK, kind: "alloc", parameters }, []);
    return { handle, address: outputs.alloc?.dptr as DeviceAddress };
  } catch (cause) {
    if (
      kind === "device" ||
      !(cause instanceof CudaError) ||
      !/_(INVALID_VALUE|NOT_SUPPORTED)$/.test(cause.code)
    )
      throw cause;
    throw new UnsupportedError(
      `alloc: this driver's graphs cannot allocate ${kind} memory. Allocate it before the graph.`,
      { cause },
    );
  }
}
