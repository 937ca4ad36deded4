import { Mismatch } from "../checks/misuse.ts";
import {
  checkTakesHandle,
  type HandleArgument,
  NOTE_USE,
  WRITE_ARGUMENT,
} from "../elements/handle-argument.ts";
import type { BufferSink, Layout } from "../elements/layout.ts";
import { beforeAccess } from "../queue/access.ts";
import type { Context } from "../queue/context.ts";
import { type Device, deviceOf } from "../queue/device-of.ts";
import { Resource } from "../queue/resource.ts";

/** @internal */
export interface Access {
  /** What errors call it. */
  readonly noun: "texture" | "surface" | "tensor map";
  readonly context: Context;
  /** What kernels reach through it. */
  readonly memory: Resource;
  readonly writes: boolean;
  /** Destroys the driver's object, if there is one. */
  readonly release?: () => void;
}

/** A kernel's argument that leads to memory. It holds that memory, and launches are ordered by it. */
export abstract class Accessor implements HandleArgument {
  #access: Access;
  readonly #resource: Holder;

  /** @internal */
  constructor(access: Access) {
    this.#access = access;
    this.#resource = new Holder(access).closeWith(this);
  }

  /** The device that it belongs to. */
  get device(): Device {
    return deviceOf(this.#access.context);
  }

  /** Whether it has been closed. */
  get closed(): boolean {
    return this.#resource.closed;
  }

  /** Work that has been asked for still runs. What it was made over stays open. */
  close(): void {
    this.#resource.close();
  }

  /** Closes it at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.close();
  }

  abstract readonly [Symbol.toStringTag]: HandleArgument[typeof Symbol.toStringTag];

  /** @internal */
  abstract [WRITE_ARGUMENT](
    view: DataView,
    offset: number,
    layout: Layout,
    sink: BufferSink | undefined,
  ): void;

  /** @internal */
  [NOTE_USE](sink: BufferSink | undefined, writes = this.#access.writes): void {
    const { noun, memory } = this.#access;
    const obstacle = this.#obstacle(sink?.context);
    if (obstacle !== undefined) throw new Mismatch(`a ${noun} that it can use`, obstacle);
    if (sink === undefined) beforeAccess(memory, "export");
    sink?.use(this.#resource, false);
    sink?.use(memory, writes);
  }

  /** @internal */
  protected beforeExport(): void {
    if (this.closed) throw new TypeError(`The ${this.#access.noun} is closed.`);
    beforeAccess(this.#access.memory, "export");
  }

  /** @internal Work and graphs that were given it before have their own hold on the old memory. */
  protected leadTo(memory: Resource): void {
    this.#access = { ...this.#access, memory };
    this.#resource.exchange(memory);
  }

  #obstacle(user: object | undefined): string | undefined {
    const { context, memory } = this.#access;
    if (this.closed) return "a closed one";
    if (memory.holds === 0) return "one over memory that is no longer mapped";
    if (memory.isWithdrawnFrom(context)) return "one over memory that its device may no longer reach";
    if (user === undefined || user === context) return undefined;
    return `one on device ${context.index}, not ${(user as Context).index}`;
  }
}

class Holder extends Resource {
  readonly #held: [memory: Resource];

  constructor({ context, memory, release }: Access) {
    const held: [Resource] = [memory];
    super(context, () => {
      try {
        release?.();
      } finally {
        held[0].drop();
      }
    });
    this.#held = held;
    memory.hold();
  }

  exchange(memory: Resource): void {
    memory.hold();
    this.#held[0].drop();
    this.#held[0] = memory;
  }

  override held(): Resource[] {
    return this.#held;
  }
}

/** A texture or a surface: kernels take either as a 64-bit number. */
export abstract class ObjectAccessor<H extends bigint> extends Accessor {
  readonly #handle: H;
  readonly #noun: string;

  /** @internal */
  constructor(noun: "texture" | "surface", context: Context, memory: Resource, handle: H) {
    const writes = noun === "surface";
    const { release } = Resource.owning(context, writes ? "surfObjectDestroy" : "texObjectDestroy", handle);
    super({ noun, context, memory, writes, release });
    this.#handle = handle;
    this.#noun = noun;
  }

  /** The driver's `CUtexObject` or `CUsurfObject`. Core does not know of work that is given only this. */
  get handle(): H {
    this.beforeExport();
    return this.#handle;
  }

  /** @internal */
  [WRITE_ARGUMENT](view: DataView, offset: number, layout: Layout, sink: BufferSink | undefined): void {
    checkTakesHandle(layout, this.#noun);
    this[NOTE_USE](sink);
    view.setBigUint64(offset, this.#handle, true);
  }
}
