import type { DeviceAddress, PoolHandle } from "../../backend/port.ts";
import { CudaError } from "../../checks/errors.ts";
import { type Context, perContext } from "../../queue/context.ts";
import { reaperOf } from "../../queue/reaper.ts";
import { Resource } from "../../queue/resource.ts";
import { NOTHING, reserve, submit } from "../../queue/submit.ts";
import { Timeline, timelinesOf } from "../../queue/timeline.ts";
import { pendingUseIn, type Use } from "../../queue/uses.ts";
import { waitForSync } from "../../queue/wait.ts";
import { Allocation, type Block, ownBlock } from "./allocation.ts";
import { noteQueuedFree } from "./closing.ts";
import type { MemoryKind } from "./extent.ts";
import {
  allocateOrReclaim,
  freeBytes,
  LIMITS,
  mayExceedFreeBytes,
  type Purpose,
  trimmersOf,
} from "./out-of-memory.ts";
import { Spares } from "./spares.ts";

/** A release threshold. At zero a pool would unmap its free memory at every wait, and map it for the next request. */
export const KEEP_EVERYTHING = 2n ** 64n - 1n;

const LARGEST_SPARE = 1 << 20;
/** Before the pool is asked for more than this, it gets back the larger spares, so that it need not grow. */
const LARGE = 16 << 20;
const CHECKED_FROM = 1 << 30;
const SPARE_BYTES = 32 << 20;

/** A stream that only allocates and frees, so it is never behind the user's work. */
export const quietTimeline = perContext(
  (context) => new Timeline(context, context.createPermanentStream(), false),
);

function releasedByPool(): void {}

class PoolAllocation extends Allocation {
  private readonly pool: PoolAllocator;

  constructor(pool: PoolAllocator, block: Block) {
    super(pool.context, block, releasedByPool);
    this.pool = pool;
  }

  override isOpenTo(other: Context): boolean {
    return this.pool.isOpenTo(other);
  }

  override isWithdrawnFrom(other: Context): boolean {
    return this.pool.peers.get(other) === false;
  }

  protected override retire(): void {
    this.pool.recycle(this);
  }
}

/** Allocates from one of the driver's stream-ordered pools. Small blocks are reused without asking it. */
export class PoolAllocator extends Resource {
  readonly handle: PoolHandle;
  readonly kind: MemoryKind;
  /** The other devices that have been given access, and whether they still have it. */
  readonly peers = new Map<Context, boolean>();
  /** What an `OutOfMemoryError` blames. */
  limit: string | undefined;
  /** For a pool whose size the driver cannot limit. */
  maxSize = Number.POSITIVE_INFINITY;
  /** In the blocks that have not been given back to the driver. */
  #bytes = 0;
  readonly #spares = new Spares(SPARE_BYTES, (block, uses) => this.#free(block, uses));

  constructor(context: Context, handle: PoolHandle, kind: MemoryKind, release: () => void = () => {}) {
    super(context, release);
    this.handle = handle;
    this.kind = kind;
    this.limit = LIMITS[kind];
    trimmersOf(context).add(this.trim);
  }

  /** The allocation counts as a write on `timeline`. */
  allocate(byteLength: number, timeline: Timeline, purpose: Purpose): Allocation {
    const spare = this.#spares.take(byteLength, timeline);
    if (spare === undefined) return this.#allocateFresh(byteLength, timeline, purpose);
    this.context.throwIfLost();
    const allocation = new PoolAllocation(this, spare.block);
    allocation.uses = spare.uses;
    if (pendingUseIn(spare.uses) !== undefined)
      allocation.origin = { timeline, position: timeline.submitted };
    return allocation;
  }

  #allocateFresh(byteLength: number, timeline: Timeline, purpose: Purpose): Allocation {
    const { context } = this;
    let address = 0n as DeviceAddress;
    let position: number;
    let tries = 0;
    // Giving memory back needs this stream, and a full device has no room to make one.
    quietTimeline(context);
    if (byteLength > LARGE) this.#spares.clear(LARGE);
    // Taken first, as a hook for memory pressure may close the pool.
    this.hold();
    try {
      position = allocateOrReclaim(context, { byteLength, purpose, limit: this.limit }, () => {
        // A collection has just filled them.
        if (tries++ > 0) this.#spares.clear();
        return submit(timeline, NOTHING, NOTHING, (stream) => {
          if (this.#lacksRoom(byteLength))
            throw new CudaError("CUDA_ERROR_OUT_OF_MEMORY", "The pool has no room.");
          address = context.driver.memAllocFromPoolAsync(byteLength, this.handle, stream);
        });
      });
    } catch (error) {
      this.drop();
      throw error;
    }
    this.#bytes += byteLength;
    const allocation = new PoolAllocation(
      this,
      ownBlock(context, this.kind, address, byteLength, "memFreeAsync"),
    );
    allocation.uses.push({ timeline, touchedAt: position, wroteAt: position });
    allocation.origin = { timeline, position };
    return allocation;
  }

  /** The driver would map all of the device's free memory, which takes seconds, before it gave up. */
  #lacksRoom(byteLength: number): boolean {
    if (this.#bytes + byteLength > this.maxSize) return true;
    const { context } = this;
    if (byteLength < CHECKED_FROM || this.kind !== "device" || mayExceedFreeBytes(context)) return false;
    const missing = byteLength - unusedIn(context, this.handle);
    // The driver can take back what another library has left in the default pool.
    return (
      missing > 0 &&
      missing > freeBytes(context) + unusedIn(context, context.driver.deviceGetDefaultMemPool(context.device))
    );
  }

  /** Gives the pool's unused memory back to the driver. */
  readonly trim = (keep = 0): void => {
    const { context } = this;
    this.#spares.clear();
    reaperOf(context).reclaim();
    // The driver gives up only memory whose release the host has seen finish.
    const quiet = quietTimeline(context);
    waitForSync(quiet, reserve(quiet));
    for (const timeline of timelinesOf(context)) {
      if (timeline.closed || !timeline.hasReached(timeline.submitted)) continue;
      context.run(
        () =>
          context.driver.streamQuery(timeline.handle) && context.driver.streamSynchronize(timeline.handle),
      );
    }
    context.run(() => context.driver.memPoolTrimTo(this.handle, keep));
  };

  override isOpenTo(other: Context): boolean {
    if (this.kind === "device") return this.peers.get(other) === true;
    return this.kind === "managed" || other.attribute("MEMORY_POOLS_SUPPORTED") !== 0;
  }

  /** Each of its blocks holds the pool, so it lasts as long as they do. */
  override close(): void {
    trimmersOf(this.context).delete(this.trim);
    this.#spares.clear();
    super.close();
  }

  recycle(allocation: Allocation): void {
    const { byteLength, shared } = allocation.block;
    // What a sweep finds is of the sizes that a loop is asking for.
    const isWanted = byteLength <= LARGEST_SPARE || allocation.sweptIn > 0;
    // Managed memory would keep its last owner's advice.
    if (isWanted && !shared && !this.closed && this.kind !== "managed") this.#spares.put(allocation);
    else this.#free(allocation.block, allocation.uses);
  }

  /** Frees behind the last work where that makes no stream wait for another, else when the work is done. */
  #free(block: Block, uses: Use[]): void {
    const { context } = this;
    const timeline = pendingUseIn(uses)?.timeline;
    const inOrder =
      timeline?.context === context &&
      !timeline.closed &&
      !block.shared &&
      pendingUseIn(uses, timeline) === undefined;
    if (inOrder) {
      context.cleanUp(() => this.#freeOn(timeline, block));
      return;
    }
    const leaving = new Allocation(context, block, () => this.#freeIdle(block, uses));
    leaving.uses = uses;
    leaving.close();
  }

  #freeIdle(block: Block, uses: readonly Use[]): void {
    // The stream that used it last is the likeliest to want it again, and reuses its own frees at once.
    const last = uses.at(-1)?.timeline;
    const usable = last?.context === this.context && !last.closed && last.completed === last.submitted;
    this.#freeOn(usable ? last : quietTimeline(this.context), block);
  }

  #freeOn(timeline: Timeline, { address, byteLength, ticket }: Block): void {
    const { context } = this;
    this.#bytes -= byteLength;
    if (context.disown(ticket)) {
      submit(timeline, NOTHING, NOTHING, (stream) => context.driver.memFreeAsync(address, stream));
      noteQueuedFree(timeline, byteLength);
    }
    this.drop();
  }
}

function unusedIn({ driver }: Context, pool: PoolHandle): number {
  const { RESERVED_MEM_CURRENT, USED_MEM_CURRENT } = driver.CUmemPool_attribute;
  return (
    Number(driver.memPoolGetAttribute(pool, RESERVED_MEM_CURRENT)) -
    Number(driver.memPoolGetAttribute(pool, USED_MEM_CURRENT))
  );
}
