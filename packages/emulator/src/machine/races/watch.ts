import { describeExtent, type MemoryBlock } from "../address-space.ts";
import { type Dim3, describeLocation, describeThread, type Location, Status, Trap } from "../errors.ts";
import { coordinatesOf } from "../layout.ts";
import { type Doubt, newDoubt } from "./doubts.ts";
import { BLOCK_SERIALS, BlockOrder, LaunchOrder, THREAD_BITS } from "./order.ts";
import { PageStore, Shadow } from "./shadow.ts";

/** An instruction that touches memory, as a report names it. */
export interface Access {
  readonly verb: "read" | "write" | "atomic update" | "asynchronous copy";
  readonly bytes: number;
  readonly location: Location;
}

interface Watched {
  readonly grid: Dim3;
  readonly block: Dim3;
  /** By their numbers in the records. */
  readonly accesses: readonly Access[];
  /** The allocations that the kernel may write, if that is known. Reads of any other cannot race. */
  readonly writable: ReadonlySet<MemoryBlock | undefined> | undefined;
}

/** It names its thread, since another may be the one that uses the value. */
export class Race extends Trap {
  readonly thread: number;

  constructor(thread: number, problem: string, location: Location) {
    super(Status.LAUNCH_FAILED, problem, location);
    this.thread = thread;
  }
}

/** What the checks know of one launch. */
export class LaunchWatch {
  readonly order = new LaunchOrder();
  readonly sharedPages = new PageStore(false);
  readonly #globalPages = new PageStore(true);
  readonly #shadows = new Map<number, Shadow>();
  readonly #watched: Watched;
  #blocksStarted = 0;

  constructor(watched: Watched) {
    this.#watched = watched;
  }

  nextBlock(): number {
    return this.#blocksStarted++;
  }

  /** The records of `size` bytes of an allocation, unless it needs none. */
  shadowOf(block: MemoryBlock, start: number, size: number, writes: boolean): Shadow | undefined {
    const known = this.#shadows.get(block.base + start);
    if (known || (!writes && block.name === undefined && this.#watched.writable?.has(block) === false))
      return known;
    const describe = (offset: number) => `offset ${start + offset} of ${describeExtent(block)}`;
    const shadow = new Shadow(this.#globalPages, size, false, describe);
    this.#shadows.set(block.base + start, shadow);
    return shadow;
  }

  /** As in "a write by block (1, 0, 0), thread (2, 0, 0), at sum.cu:7". */
  describe(access: number, who: number): string {
    const { grid, block, accesses } = this.#watched;
    const { verb, location } = accesses[access];
    const newest = this.#blocksStarted - 1;
    const serial = newest - ((newest - (who >>> THREAD_BITS)) % BLOCK_SERIALS);
    const thread = describeThread(
      coordinatesOf(serial, grid),
      coordinatesOf(who & ((1 << THREAD_BITS) - 1), block),
    );
    return `${verb[0] === "a" ? "an" : "a"} ${verb} by ${thread}, at ${describeLocation(location)}`;
  }

  end(): void {
    this.sharedPages.end();
    this.#globalPages.end();
  }
}

function describeShared(offset: number): string {
  return `offset ${offset} of the block's shared memory`;
}

/** What the checks know of the block that a `ThreadBlock` is running. */
export class BlockWatch {
  launch!: LaunchWatch;
  readonly order: BlockOrder;
  shadow!: Shadow;
  /** The shared bytes that the driver has cleared. */
  readonly cleared: readonly [start: number, end: number];
  /**
   * The first read of shared memory that was never written. It waits until each thread has had its turn, since
   * a write by then makes it a race, whose report names both threads.
   */
  unwritten: { readonly thread: number; readonly trap: Trap } | undefined;

  readonly #sharedBytes: number;

  constructor(threads: number, sharedBytes: number, cleared: BlockWatch["cleared"]) {
    this.order = new BlockOrder(threads);
    this.cleared = cleared;
    this.#sharedBytes = sharedBytes;
  }

  join(launch: LaunchWatch | undefined): void {
    this.launch = launch as LaunchWatch;
    if (!launch) return;
    this.order.join(launch.order);
    this.shadow = new Shadow(launch.sharedPages, this.#sharedBytes, true, describeShared);
  }

  /** A register that was never set may hold a doubt from an earlier block. */
  isRunningSince(time: number): boolean {
    return time >= this.order.started;
  }

  doubtUnwritten(access: Access, thread: number, offset: number): Doubt {
    if (offset >= this.cleared[0] && offset < this.cleared[1]) return 0;
    const time = this.order.launch.now;
    return newDoubt(true, () => {
      if (this.unwritten || !this.isRunningSince(time)) return;
      const problem = `this ${access.verb} finds ${this.shadow.describe(offset)}, which was never written`;
      this.unwritten = { thread, trap: new Trap(Status.LAUNCH_FAILED, problem, access.location) };
    });
  }

  race(access: Access, thread: number, place: string, other: number, who: number, isInFlight: boolean): Trap {
    const earlier = this.launch.describe(other, who);
    const problem = `data race: no ${isInFlight ? "wait" : "barrier or fence"} orders this ${access.verb} of ${place} with ${earlier}`;
    return new Race(thread, problem, access.location);
  }
}
