import { Status, Trap } from "./errors.ts";
import { WARP_SIZE } from "./layout.ts";
import type { BlockOrder } from "./races/order.ts";
import type { Meeting, Thread } from "./thread.ts";
import { release, type Warp } from "./warp.ts";

const BARRIERS = 16;

interface Barrier {
  /** The threads that it waits for, or 0 for all that are left. */
  readonly expected: number;
  arrivals: number;
  readonly waiting: Warp[];
  readonly threads: Thread[];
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
      const leader = warp.lanes.find((thread) => !thread.ended);
      if (leader) liveWarps++;
      if (leader?.meeting && !warp.atBarrier && hasArrived(warp, leader.a)) {
        this.#arrive(warp, leader, leader.meeting);
      }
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
      threads: [],
      gathered: expected ? this.#order?.newGathering() : undefined,
    };
    this.#open.set(id, barrier);
    barrier.arrivals++;
    if (barrier.gathered) this.#order?.arrive(leader.warp, barrier.gathered);
    if (meeting.kind === "arrive")
      release(
        meeting,
        warp.lanes.filter((thread) => !thread.ended),
      );
    else {
      warp.atBarrier = true;
      barrier.waiting.push(warp);
      for (const thread of warp.lanes) if (!thread.ended) barrier.threads.push(thread);
    }
    if (barrier.arrivals * WARP_SIZE === barrier.expected) this.#complete(id, barrier);
  }

  #complete(id: number, { waiting, threads, gathered }: Barrier): void {
    const meeting = threads[0]?.meeting;
    if (meeting) release(meeting, threads);
    if (!gathered) this.#order?.meetAsBlock();
    for (const warp of waiting) {
      warp.atBarrier = false;
      if (gathered) this.#order?.depart(warp.lanes[0].warp, gathered);
    }
    this.#open.delete(id);
  }
}

function hasArrived({ lanes }: Warp, id: number): boolean {
  for (const { meeting, a } of lanes) {
    const kind = meeting?.kind;
    if (kind !== "end" && ((kind !== "barrier" && kind !== "arrive") || a !== id)) return false;
  }
  return true;
}
