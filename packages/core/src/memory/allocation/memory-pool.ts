import { newerDriver, requireFeature } from "../../backend/features.ts";
import type { MemoryLocation, PoolHandle } from "../../backend/port.ts";
import { formatBytes, UnsupportedError } from "../../checks/errors.ts";
import { misuse } from "../../checks/misuse.ts";
import { checkBoolean, checkChoice, checkInteger, checkOptions } from "../../checks/options.ts";
import { type Context, perContext } from "../../queue/context.ts";
import { type Device, deviceOf } from "../../queue/device-of.ts";
import { endsOf } from "../../queue/synchronize.ts";
import { waitForAll } from "../../queue/wait.ts";
import { deviceAllocator } from "./allocators.ts";
import type { MemoryKind } from "./extent.ts";
import { contextOf, locationOf, openToAllDevices, requirePeerAccess } from "./location.ts";
import { KEEP_EVERYTHING, PoolAllocator } from "./pool-allocator.ts";

/** Options of `gpu.createPool`. */
export interface PoolOptions {
  /** The default is `"device"`. Managed pools need CUDA 13. */
  readonly kind?: MemoryKind;
  /** The most bytes that the pool may hold. The driver rounds it up to tens of MiB, except for a managed pool. */
  readonly maxSize?: number;
  /** Unused bytes above this go back to the driver at the next blocking wait. The default is to keep them all. */
  readonly releaseThreshold?: number;
  /** For a pinned pool. The default is the node nearest to the device. */
  readonly numaNode?: number;
  /** When the driver may give one stream the memory that another has freed. Each way is allowed by default. */
  readonly reuse?: Partial<PoolReuse>;
}

/** The ways in which a pool reuses memory across streams before the host has seen its release finish. */
export interface PoolReuse {
  /** When the allocating stream already waits for the release. */
  readonly afterEvents: boolean;
  /** When the release happens to have finished. Turn it off to make the pool's growth independent of timing. */
  readonly opportunistic: boolean;
  /** By making the allocating stream wait for the release. */
  readonly byWaiting: boolean;
}

const REUSE = {
  afterEvents: "REUSE_FOLLOW_EVENT_DEPENDENCIES",
  opportunistic: "REUSE_ALLOW_OPPORTUNISTIC",
  byWaiting: "REUSE_ALLOW_INTERNAL_DEPENDENCIES",
} as const;
const WAYS = Object.keys(REUSE) as (keyof PoolReuse)[];

/** What `pool.statistics()` returns, in bytes. */
export interface PoolStatistics {
  /** Taken from the driver. */
  readonly reserved: number;
  /** The most that `reserved` has been. */
  readonly reservedPeak: number;
  /** Handed out, including the small blocks that core keeps for reuse. */
  readonly used: number;
  /** The most that `used` has been. */
  readonly usedPeak: number;
}

/**
 * Memory that is allocated and freed in stream order, and kept for reuse.
 *
 * ```ts
 * using pool = gpu.createPool({ maxSize: 2 ** 30 });
 * using x = gpu.alloc("f32", 1000, { memory: pool });
 * ```
 */
export class MemoryPool {
  /** The kind of memory that it hands out. */
  readonly kind: MemoryKind;
  readonly #allocator: PoolAllocator;
  readonly #owned: boolean;
  readonly #revocations = new Map<Context, symbol>();

  /** @internal */
  constructor(allocator: PoolAllocator, owned: boolean) {
    this.kind = allocator.kind;
    this.#allocator = owned ? allocator.closeWith(this) : allocator;
    this.#owned = owned;
  }

  /** The device that it belongs to. */
  get device(): Device {
    return deviceOf(this.#allocator.context);
  }

  /** The driver's `CUmemoryPool`. */
  get handle(): PoolHandle {
    return this.allocator.handle;
  }

  /** Whether it has been closed. */
  get closed(): boolean {
    return this.#allocator.closed;
  }

  /** How much memory it holds, and how much of that is in use. */
  statistics(): PoolStatistics {
    const { context, handle } = this.allocator;
    const { memPoolGetAttribute, CUmemPool_attribute: names } = context.driver;
    const get = (name: number): number => Number(context.run(() => memPoolGetAttribute(handle, name)));
    return {
      reserved: get(names.RESERVED_MEM_CURRENT),
      reservedPeak: get(names.RESERVED_MEM_HIGH),
      used: get(names.USED_MEM_CURRENT),
      usedPeak: get(names.USED_MEM_HIGH),
    };
  }

  /** The ways in which it reuses memory across streams. */
  get reuse(): PoolReuse {
    const { context, handle } = this.allocator;
    const { memPoolGetAttribute, CUmemPool_attribute: names } = context.driver;
    const [afterEvents, opportunistic, byWaiting] = WAYS.map((way) =>
      Boolean(context.run(() => memPoolGetAttribute(handle, names[REUSE[way]]))),
    );
    return { afterEvents, opportunistic, byWaiting };
  }

  /** Gives unused memory back to the driver, until no more than `keep` bytes are reserved. */
  trim(keep = 0): void {
    this.allocator.trim(checkInteger("trim: keep", keep));
  }

  /** Lets another device's kernels use this pool's buffers, those that exist and those to come. */
  grantAccess(device: Device): void {
    const other = contextOf("grantAccess", device);
    const { allocator } = this;
    const { context } = allocator;
    if (other === context || this.kind !== "device") return;
    requirePeerAccess(other, context);
    setAccess(allocator, other, "READWRITE");
    allocator.peers.set(other, true);
  }

  /**
   * Withdraws what `grantAccess` gave. The device's new work on the pool's buffers is refused at once, graphs and
   * textures included. It resolves when the device has finished its queued work and has lost the mapping.
   */
  async revokeAccess(device: Device): Promise<void> {
    const other = contextOf("revokeAccess", device);
    const { allocator } = this;
    if (this.kind !== "device")
      throw new TypeError(`revokeAccess: every device can reach a ${this.kind} pool.`);
    if (other === allocator.context)
      throw new TypeError("revokeAccess: a pool's own device always has access.");
    if (!this.#owned)
      throw new TypeError("revokeAccess: other threads may be using gpu.pool. Use a pool from createPool().");
    if (!allocator.peers.has(other)) return;
    const ends = endsOf(other);
    const turn = Symbol();
    allocator.peers.set(other, false);
    this.#revocations.set(other, turn);
    allocator.hold();
    try {
      await waitForAll(ends);
      // Meanwhile it may have been given access again, and may have queued more work.
      if (!allocator.isOpenTo(other) && this.#revocations.get(other) === turn)
        setAccess(allocator, other, "NONE");
    } finally {
      allocator.drop();
    }
  }

  /** Whether a device's kernels can use this pool's buffers. */
  isAccessibleBy(device: Device): boolean {
    const other = contextOf("isAccessibleBy", device);
    return other === this.allocator.context || this.allocator.isOpenTo(other);
  }

  /** Its buffers stay valid until they are closed. Closing `gpu.pool` does nothing. */
  close(): void {
    if (this.#owned) this.#allocator.close();
  }

  /** Closes it at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  get allocator(): PoolAllocator {
    if (this.closed) throw new TypeError("The pool is closed.");
    return this.#allocator;
  }
}

function setAccess({ context, handle }: PoolAllocator, other: Context, access: "NONE" | "READWRITE"): void {
  const { driver } = context;
  const grant = { location: locationOf(other), flags: driver.CUmemAccess_flags[access] };
  context.run(() => driver.memPoolSetAccess(handle, [grant]));
}

export const defaultPool = perContext((context) => {
  requirePools(context);
  return new MemoryPool(deviceAllocator(context) as PoolAllocator, false);
});

export function createPool(context: Context, options: PoolOptions | undefined): MemoryPool {
  checkOptions("createPool", options, ["kind", "maxSize", "releaseThreshold", "numaNode", "reuse"]);
  return new MemoryPool(createAllocator(PoolAllocator, context, options), true);
}

/** Makes a pool in the driver. `handleTypes` says how other processes may import it. */
export function createAllocator<A extends PoolAllocator>(
  Allocator: new (...parts: Required<ConstructorParameters<typeof PoolAllocator>>) => A,
  context: Context,
  options: PoolOptions | undefined,
  handleTypes?: number,
): A {
  const { maxSize, releaseThreshold, numaNode, reuse } = options ?? {};
  checkOptions("createPool: reuse", reuse, WAYS);
  const barred = WAYS.filter((way) => !checkBoolean(`createPool: reuse.${way}`, reuse?.[way], true));
  const kind = checkChoice("createPool: kind", options?.kind ?? "device", ["device", "pinned", "managed"]);
  const threshold =
    releaseThreshold === undefined
      ? KEEP_EVERYTHING
      : checkInteger("createPool: releaseThreshold", releaseThreshold);
  if (numaNode !== undefined) checkInteger("createPool: numaNode", numaNode);
  if (numaNode !== undefined && kind !== "pinned")
    throw misuse("createPool: numaNode", 'the kind "pinned"', kind);
  if (maxSize !== undefined) {
    checkInteger("createPool: maxSize", maxSize, 1);
    requireFeature(context.port, "Pool size limits");
  }
  requirePools(context);

  const { driver } = context;
  // The driver takes no limit for a managed pool, so core keeps that one.
  const isManaged = kind === "managed";
  const properties = {
    ...placementOf(context, kind, numaNode),
    maxSize: isManaged ? 0 : maxSize,
    handleTypes,
  };
  const handle = context.run(() => driver.memPoolCreate(properties));
  const ticket = context.own("memPoolDestroy", handle);
  const allocator = new Allocator(
    context,
    handle,
    kind,
    () => context.disown(ticket) && driver.memPoolDestroy(handle),
  );
  if (maxSize !== undefined && isManaged) allocator.maxSize = maxSize;
  if (maxSize !== undefined)
    allocator.limit = `the pool's maxSize of ${formatBytes(maxSize)}, or the memory behind it, has no room`;
  driver.memPoolSetAttribute(handle, driver.CUmemPool_attribute.RELEASE_THRESHOLD, threshold);
  for (const way of barred) driver.memPoolSetAttribute(handle, driver.CUmemPool_attribute[REUSE[way]], 0);
  if (kind === "pinned") openToAllDevices(context, handle);
  return allocator;
}

export function placementOf(
  context: Context,
  kind: MemoryKind,
  numaNode: number | undefined,
): { allocType: number; location: MemoryLocation } {
  const { driver, port } = context;
  const { PINNED } = driver.CUmemAllocationType;
  if (kind === "device") return { allocType: PINNED, location: locationOf(context) };
  requireFeature(port, kind === "managed" ? "Managed pools" : "Pinned pools");
  const newer = kind === "managed" ? newerDriver(port, "Managed pools") : undefined;
  if (newer) return { allocType: newer.CUmemAllocationType.MANAGED, location: locationOf(context) };
  const id = numaNode ?? Math.max(context.attribute("HOST_NUMA_ID"), 0);
  return { allocType: PINNED, location: { type: driver.CUmemLocationType.HOST_NUMA, id } };
}

function requirePools(context: Context): void {
  if (!context.attribute("MEMORY_POOLS_SUPPORTED")) {
    throw new UnsupportedError(`Device ${context.index} has no memory pools with this driver.`);
  }
}
