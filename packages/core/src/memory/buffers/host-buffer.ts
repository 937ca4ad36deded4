import type { HostView } from "../../backend/port.ts";
import { UnsupportedError } from "../../checks/errors.ts";
import { hostArrayOver } from "../../elements/host-arrays.ts";
import type { ElementType, HostArray } from "../../elements/types.ts";
import { throwIfFailed } from "../../queue/failures.ts";
import type { Resource } from "../../queue/resource.ts";
import type { Block } from "../allocation/allocation.ts";
import { trackExport } from "../interop/overlaps.ts";
import { DeviceBuffer } from "./device-buffer.ts";

/** An allocation, or what a DLPack tensor brought in. */
type HostMemory = Resource & {
  readonly block: Pick<Block, "kind" | "address" | "byteLength">;
  expose?(): void;
};

/** A program that keeps only the array still uses the memory, so the array keeps its buffer alive. */
const owners = new WeakMap<ArrayBuffer, object>();

/** A buffer that JavaScript can also reach in place. */
export abstract class HostBuffer<T extends ElementType = ElementType> extends DeviceBuffer<T> {
  /** Of the whole allocation, on the buffer that owns it. */
  #whole: HostView | undefined;
  #array: HostArray<T> | undefined;

  /**
   * The memory itself, with no copy. It throws while work on the buffer is pending: `await buffer.ready()`.
   * Closing the buffer detaches it.
   */
  get array(): HostArray<T> {
    const { resource, address, byteLength, layout } = this.usable("array", "export");
    if (resource.hostReaders?.size || !resource.isIdle()) {
      throw new TypeError("array: work on the buffer is pending. Await buffer.ready(), and any read, first.");
    }
    throwIfFailed(resource.carrier?.doubt);
    const memory = resource as HostMemory;
    memory.expose?.();
    trackExport(memory, memory.block);
    const { buffer, byteOffset = 0 } =
      byteLength === 0 ? { buffer: new ArrayBuffer(0) } : (this.owner as HostBuffer).#view(memory);
    const offset = byteLength === 0 ? 0 : byteOffset + Number(address - memory.block.address);
    this.#array ??= hostArrayOver(this.type, buffer, offset, byteLength / layout.size);
    return this.#array;
  }

  /** Closes it as any buffer, and detaches `array` at once. */
  override close(): void {
    if (this.closed) return;
    try {
      super.close();
    } finally {
      this.#whole?.revoke();
      this.#whole = undefined;
    }
  }

  #view(memory: HostMemory): HostView {
    this.#whole ??= viewOf(memory);
    const { buffer } = this.#whole;
    if (buffer.byteLength === 0) throw new TypeError("array: its ArrayBuffer has been transferred.");
    owners.set(buffer, this);
    return this.#whole;
  }
}

// A function of its own, so that the callback does not keep the buffer alive.
function viewOf(memory: HostMemory): HostView {
  const { context, block } = memory;
  if (block.kind === "managed" && !context.attribute("CONCURRENT_MANAGED_ACCESS")) {
    throw new UnsupportedError(
      "On this system, touching managed memory while any kernel runs would crash the process, so it has " +
        "no `array`. Use read() and write(), or pinned memory.",
    );
  }
  memory.hold();
  try {
    return context.port.services.viewHost(block.address, block.byteLength, () => memory.drop());
  } catch (error) {
    memory.drop();
    throw error;
  }
}

/** Host memory that is locked in place. Copies to and from it run at the bus's full speed, and kernels can use it. */
export class PinnedBuffer<T extends ElementType = ElementType> extends HostBuffer<T> {
  /** A view of some of the elements, with an `array` of its own. */
  override subarray(start?: number, end?: number): PinnedBuffer<T> {
    return super.subarray(start, end) as PinnedBuffer<T>;
  }

  /** A view of the same bytes as another type, with an `array` of its own. */
  override as<U extends ElementType>(type: U): PinnedBuffer<U> {
    return super.as(type) as PinnedBuffer<U>;
  }
}
