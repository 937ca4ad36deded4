// Gives a library's calls the order, the lifetimes and the errors of the engine's own launches.
import type { Device, Stream } from "@cuda-node/core";
import { type NumberType, TYPES } from "@cuda-node/kernels/internal";
import type { Block } from "../graph/block.ts";
import type { Node } from "../graph/node.ts";
import type { Engine } from "../record/engine.ts";
import { storedNode } from "../record/nodes.ts";
import type { ForeignJob } from "../run/queue.ts";
import type { Steps } from "../run/task.ts";
import { cacheOf, type Entry, type Made } from "./cache.ts";

/** Where some elements begin. */
export class Place {
  readonly node: Node<"stored">;
  /** In elements. */
  readonly offset: number;
  /** What stands for it among a kernel's arguments, less the offset. */
  readonly block: Block;

  constructor(node: Node<"stored">, offset = 0, block = node.detail) {
    this.node = node;
    this.offset = offset;
    this.block = block;
  }

  /** Only for use inside an `enqueue` that names the place. Anywhere else it would export the memory. */
  get address(): bigint {
    const { address } = this.block.buffer;
    return this.offset === 0 ? address : address + BigInt(this.offset * this.node.type.size);
  }

  /** The place so many elements further on. It keeps the block, since a write may have given the node another. */
  plus(count: number): Place {
    return new Place(this.node, this.offset + count, this.block);
  }
}

export interface Workspace {
  readonly address: bigint;
  readonly bytes: number;
}

/** What NVIDIA advises for cuBLAS: more from Hopper on. */
export function workspaceBytes(gpu: Device): number {
  return gpu.properties.computeCapability.major >= 9 ? 32 << 20 : 4 << 20;
}

/** Later work names the adopted object and not the buffer, which would carry one call's failure to the next. */
function makeWorkspace({ gpu }: Engine): Made<Workspace> {
  const bytes = workspaceBytes(gpu);
  const buffer = gpu.allocUnsafe("u8", bytes);
  const address = gpu.stream.enqueue({ name: "workspace", writes: [buffer] }, () => buffer.address);
  return { handle: { address, bytes }, bytes, release: () => buffer.close() };
}

/** One public function's use of a library. All that it hands out lasts until the end of `withLibrary`. */
export class LibraryCall {
  readonly engine: Engine;
  /** What errors and profiles call the work. */
  readonly name: string;
  readonly #nodes: Node[] = [];
  readonly #entries: Entry[] = [];
  #isVolatile = false;

  constructor(engine: Engine, name: string) {
    this.engine = engine;
    this.name = name;
  }

  /** Stores a node. It may be written only if no array holds it, as after `unheld`. */
  store(node: Node, offset = 0): Place {
    this.#keep(node);
    this.#isVolatile ||= node.volatile;
    if (node.kind !== "stored") this.engine.evaluate([node]);
    return new Place(node as Node<"stored">, offset);
  }

  /** New memory, with whatever it held before unless `cleared`. It is freed unless an array takes its node. */
  allocate(type: NumberType, size: number, cleared = false): Place {
    const node = storedNode(type, size, this.engine.runner.allocate(type, size, cleared));
    this.#keep(node);
    return new Place(node);
  }

  scratch(bytes: number): Place {
    return this.allocate(TYPES.u8, Math.max(bytes, 1));
  }

  /** The object with this key on this device. `make` runs with the context current, and outside any capture. */
  cached<Handle>(key: string, make: () => Made<Handle>): Handle {
    const entry = cacheOf(this.engine.gpu).take(key, make);
    this.#entries.push(entry);
    return entry.adopted.handle;
  }

  /** The memory that cuBLAS's calls share. */
  workspace(): Workspace {
    return this.cached("workspace", () => makeWorkspace(this.engine));
  }

  /**
   * Calls `run` with the stream and the context current: now, or once the kernels before it have compiled. It must
   * not call core, other than for the addresses of these places. The work also names all that was `cached` so far.
   */
  enqueue(reads: readonly Place[], writes: readonly Place[], run: ForeignJob["run"]): void {
    this.engine.runner.queue.enqueue({
      name: this.name,
      reads: reads.map(blockOf),
      writes: writes.map(blockOf),
      objects: this.#entries.map(({ adopted }) => adopted),
      run,
    });
  }

  /** Like `enqueue`, for routines that wait, and so run on another thread. Later work waits for the last step. */
  enqueueInSteps(
    reads: readonly Place[],
    writes: readonly Place[],
    start: (stream: Stream["handle"]) => Steps,
  ): void {
    const objects = this.#entries.map(({ adopted }) => adopted);
    const job = { name: this.name, reads: reads.map(blockOf), writes: writes.map(blockOf), objects };
    this.engine.runner.queue.enqueueInSteps(job, start);
  }

  /** The same for steps that may call core, and that name nothing. An error rejects the reads of `writes`. */
  inSteps(writes: readonly Place[], steps: Steps): void {
    this.engine.runner.queue.inSteps({ name: this.name, writes: writes.map(blockOf) }, steps);
  }

  end(): void {
    const { runner } = this.engine;
    for (const node of this.#nodes) {
      node.readers--;
      runner.release(node);
    }
    runner.queue.after(() => {
      for (const entry of this.#entries) entry.users--;
    });
    if (this.#isVolatile) runner.queue.flush();
  }

  #keep(node: Node): void {
    node.readers++;
    this.#nodes.push(node);
  }
}

function blockOf(place: Place): Block {
  return place.block;
}

export function withLibrary<Result>(
  engine: Engine,
  name: string,
  use: (call: LibraryCall) => Result,
): Result {
  const call = new LibraryCall(engine, name);
  try {
    return use(call);
  } finally {
    call.end();
  }
}
