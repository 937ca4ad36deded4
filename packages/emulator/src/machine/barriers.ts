import { Status, Trap } from "./errors.ts";
import { WARP_SIZE } from "./layout.ts";
import type { BlockOrder } from "./races/order.ts";
import type { Meeting, Thread } from "./thread.ts";
import type { Warp } from "./warp.ts";

const BARRIERS = 16;

interface Barrier {
  /** The threads that it waits for, or 0 for all that are left. */
  readonly expected: number;
  arrivals: number;
  readonly waiting: Warp[];
  /** What its warps have brought for the race checks, unless it waits for the whole block. */
  readonly gathered: Int32Array | undefined;
}

/** The barriers of one block. Like a GPU's, they count whole warps and do not wait for threads that ended. */
export class Barriers {
  readonly #open = new Map<number, Barrier>();

  readonly #order: BlockOrder | undefined;

  constructor(order: BlockOrder | undefined) {
    this.#order = order;
  }

  reset(): void {
    if (this.#open.size > 0) this.#open.clear();
  }

  settle(warps: readonly Warp[]): void {
    let liveWarps = 0;
    for (const warp of warps) {
      if (warp.live > 0) liveWarps++;
      if (warp.live === 0 || warp.atBarrier) continue;
      const leader = warp.lanes.find(isLive);
      if (leader?.meeting && hasArrived(warp, leader.a)) this.#arrive(warp, leader, leader.meeting);
    }
    for (const [id, barrier] of this.#open) {
      if (barrier.expected === 0 && barrier.arrivals >= liveWarps) this.#complete(id, barrier);
    }
  }

  #arrive(warp: Warp, leader: Thread, meeting: Meeting): void {
    const { a: id, b: expected } = leader;
    if (id >>> 0 >= BARRIERS || expected % WARP_SIZE !== 0) {
      leader.block.current = leader;
      const problem = `barrier ${id} for ${expected} threads is not one of ${BARRIERS} that count whole warps`;
      throw new Trap(Status.ILLEGAL_INSTRUCTION, problem, meeting.location);
    }
    const barrier = this.#open.get(id) ?? {
      expected,
      arrivals: 0,
      waiting: [],
      gathered: expected ? this.#order?.newGathering() : undefined,
    };
    this.#open.set(id, barrier);
    barrier.arrivals++;
    if (barrier.gathered) this.#order?.arrive(leader.warp, barrier.gathered);
    if (meeting.kind === "arrive") warp.depart();
    else {
      warp.atBarrier = true;
      barrier.waiting.push(warp);
    }
    if (barrier.arrivals * WARP_SIZE === barrier.expected) this.#complete(id, barrier);
  }

  #complete(id: number, { waiting, gathered }: Barrier): void {
    waiting[0]?.lanes.find(isLive)?.meeting?.exchange?.(waiting.flatMap(({ lanes }) => lanes.filter(isLive)));
    if (!gathered) this.#order?.meetAsBlock();
    for (const warp of waiting) {
      warp.depart();
      if (gathered) this.#order?.depart(warp.lanes[0].warp, gathered);
    }
    this.#open.delete(id);
  }
}

function isLive(thread: Thread): boolean {
  return !thread.ended;
}

function hasArrived({ lanes }: Warp, id: number): boolean {
  for (let at = 0; at < lanes.length; at++) {
    const { meeting, a } = lanes[at];
    const kind = meeting?.kind;
    if (kind !== "end" && ((kind !== "barrier" && kind !== "arrive") || a !== id)) return false;
  }
  return true;
}
