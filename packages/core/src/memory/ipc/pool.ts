import type { PoolHandle } from "../../backend/port.ts";
import { CudaError, UnsupportedError } from "../../checks/errors.ts";
import { checkChoice, checkInteger, checkOptions } from "../../checks/options.ts";
import { builtin } from "../../platform/builtin.ts";
import type { Context } from "../../queue/context.ts";
import { type Device, deviceOf } from "../../queue/device-of.ts";
import { Resource } from "../../queue/resource.ts";
import type { Timeline } from "../../queue/timeline.ts";
import type { Allocation } from "../allocation/allocation.ts";
import { openToAllDevices } from "../allocation/location.ts";
import { createAllocator, MemoryPool, type PoolOptions } from "../allocation/memory-pool.ts";
import type { Purpose } from "../allocation/out-of-memory.ts";
import { PoolAllocator } from "../allocation/pool-allocator.ts";
import { allowExport, breakSeal, withSeal } from "./export.ts";
import { type IpcHandle, makeHandle, readHandle, requireIpc } from "./handle.ts";

/** Options of `gpu.createIpcPool`. */
export interface IpcPoolOptions extends Pick<PoolOptions, "maxSize" | "numaNode" | "reuse"> {
  /** The default is `"device"`. */
  readonly kind?: "device" | "pinned";
}

/** What `pool.export()` gives, for `gpu.importPool`. */
export interface IpcPoolHandle extends IpcHandle<"pool"> {
  /** What the handles of its buffers call it. */
  readonly id: string;
  /** Where its memory lives. */
  readonly memory: "device" | "pinned";
}

class IpcPoolAllocator extends PoolAllocator {
  readonly id = crypto.randomUUID();
  fd = -1;

  override allocate(byteLength: number, timeline: Timeline, purpose: Purpose): Allocation {
    return allowExport(super.allocate(withSeal(byteLength), timeline, purpose), this.id);
  }

  override recycle(allocation: Allocation): void {
    breakSeal(allocation);
    super.recycle(allocation);
  }

  protected override retire(): void {
    if (this.fd >= 0) this.context.cleanUp(() => builtin("node:fs").closeSync(this.fd));
    super.retire();
  }
}

/**
 * A pool whose buffers can be exported, on Linux. The other process needs its handle and its file descriptor.
 *
 * ```ts
 * using pool = gpu.createIpcPool();
 * const child = fork("child.js", { stdio: ["inherit", "inherit", "inherit", "ipc", pool.fd] });
 * child.send(pool.export()); // there: gpu.importPool(handle, 4)
 * ```
 */
export class IpcPool extends MemoryPool {
  /** @internal */
  constructor(allocator: IpcPoolAllocator) {
    super(allocator, true);
  }

  /** The descriptor for a child to inherit. It belongs to the pool, which closes it. */
  get fd(): number {
    return (this.allocator as IpcPoolAllocator).fd;
  }

  /** A handle for `gpu.importPool` in another process. */
  export(): IpcPoolHandle {
    const { context, id, kind } = this.allocator as IpcPoolAllocator;
    return makeHandle(context, "pool", { id, memory: kind as IpcPoolHandle["memory"] });
  }
}

/** Another process's pool. It cannot allocate: give it to `gpu.importBuffer`. */
export class ImportedPool {
  /** The kind of memory that its buffers have. */
  readonly kind: "device" | "pinned";
  /** @internal */
  readonly id: string;
  /** @internal */
  readonly resource: Resource;
  readonly #handle: PoolHandle;

  /** @internal */
  constructor(context: Context, { id, memory }: IpcPoolHandle, handle: PoolHandle) {
    this.id = id;
    this.kind = memory === "pinned" ? "pinned" : "device";
    this.#handle = handle;
    this.resource = Resource.owning(context, "memPoolDestroy", handle).closeWith(this);
  }

  /** The device that it belongs to. */
  get device(): Device {
    return deviceOf(this.resource.context);
  }

  /** The driver's `CUmemoryPool`. */
  get handle(): PoolHandle {
    if (this.closed) throw new TypeError("The pool is closed.");
    return this.#handle;
  }

  /** Whether it has been closed. */
  get closed(): boolean {
    return this.resource.closed;
  }

  /** Its buffers stay valid until they are closed. */
  close(): void {
    this.resource.close();
  }

  /** Closes it at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.close();
  }
}

export function createIpcPool(context: Context, options: IpcPoolOptions | undefined): IpcPool {
  checkOptions("createIpcPool", options, ["kind", "maxSize", "numaNode", "reuse"]);
  checkChoice("createIpcPool: kind", options?.kind ?? "device", ["device", "pinned"]);
  const handleType = descriptorType(context);
  const { driver } = context;
  const allocator = createAllocator(IpcPoolAllocator, context, options, handleType);
  const pool = new IpcPool(allocator);
  allocator.fd = Number(
    context.run(() => driver.memPoolExportToShareableHandle(allocator.handle, handleType, 0)),
  );
  return pool;
}

export function importPool(context: Context, given: IpcPoolHandle, fd: number): ImportedPool {
  const handle = readHandle("importPool", context, "pool", given);
  checkInteger("importPool: fd", fd, 0, 2 ** 31 - 1);
  const handleType = descriptorType(context);
  try {
    const pool = context.run(() => context.driver.memPoolImportFromShareableHandle(fd, handleType, 0));
    const imported = new ImportedPool(context, handle, pool);
    // Access is not imported with a pool.
    if (imported.kind === "pinned") context.run(() => openToAllDevices(context, pool));
    return imported;
  } catch (cause) {
    if (!(cause instanceof CudaError) || context.fault !== undefined) throw cause;
    const message = `importPool: descriptor ${fd} is not a pool's. This process must inherit pool.fd, through stdio.`;
    throw new CudaError("ERR_INVALID_HANDLE", message, { cause });
  }
}

function descriptorType(context: Context) {
  requireIpc(context);
  const { POSIX_FILE_DESCRIPTOR } = context.driver.CUmemAllocationHandleType;
  if (context.attribute("MEMPOOL_SUPPORTED_HANDLE_TYPES") & POSIX_FILE_DESCRIPTOR)
    return POSIX_FILE_DESCRIPTOR;
  throw new UnsupportedError(
    `Device ${context.index} cannot share pools on this system. Use gpu.allocIpc().`,
  );
}
