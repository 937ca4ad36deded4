import { Status, Trap } from "./errors.ts";
import type { BlockOrder } from "./races/order.ts";
import type { Meeting, Thread } from "./thread.ts";

/** The passes after which lanes stop waiting for the rest of their warp, which may be spinning on them. */
const PATIENCE = 64;

export class Warp {
  readonly lanes: readonly Thread[];
  /** Whether a barrier has counted it. */
  atBarrier = false;
  /** How many of its lanes have not ended. */
  live = 0;

  readonly #order: BlockOrder | undefined;

  constructor(lanes: readonly Thread[], order: BlockOrder | undefined) {
    this.#order = order;
    this.lanes = lanes;
  }

  start(): void {
    const { lanes } = this;
    this.live = lanes.length;
    for (let at = 0; at < lanes.length; at++) lanes[at].meeting = undefined;
  }

  /** Lets its lanes go on from a barrier. */
  depart(): void {
    const { lanes } = this;
    this.atBarrier = false;
    for (let at = 0; at < lanes.length; at++) if (!lanes[at].ended) lanes[at].meeting = undefined;
  }

  /** Completes every meeting between its lanes that can complete. */
  settle(): void {
    if (this.atBarrier || this.live === 0 || this.#meetAll()) return;
    let moving = false;
    let earliest: Meeting | undefined;
    for (const thread of this.lanes) {
      const { meeting } = thread;
      if (meeting?.kind === "warp") this.#meet(thread, meeting);
      else if (meeting?.kind === "converge") {
        if (++thread.waited > PATIENCE) this.#converge(meeting);
        else if (!earliest || meeting.location.ptxLine < earliest.location.ptxLine) earliest = meeting;
      }
      moving ||= !thread.meeting;
    }
    // Lanes that are furthest behind go first, so that they catch up with the others, as on a GPU.
    if (earliest && !moving) this.#converge(earliest);
  }

  /** The usual case, in which all the lanes have come to one instruction. */
  #meetAll(): boolean {
    const { lanes } = this;
    const { meeting } = lanes[0];
    if (meeting?.kind !== "warp") return false;
    for (let at = 0; at < lanes.length; at++)
      if (lanes[at].meeting !== meeting || lanes[at].mask !== -1) return false;
    this.#release(meeting, lanes);
    return true;
  }

  #meet(thread: Thread, meeting: Meeting): void {
    const { mask } = thread;
    const members: Thread[] = [];
    if (!((mask >>> thread.lane) & 1)) {
      thread.block.current = thread;
      const problem = `${meeting.opcode} has mask 0x${(mask >>> 0).toString(16)}, which leaves out this lane`;
      throw new Trap(Status.ILLEGAL_INSTRUCTION, problem, meeting.location);
    }
    for (const other of this.lanes) {
      if (other.ended || !((mask >>> other.lane) & 1)) continue;
      if (other.meeting?.opcode !== meeting.opcode || other.mask !== mask) return;
      members.push(other);
    }
    this.#release(meeting, members);
  }

  #converge(meeting: Meeting): void {
    this.#release(
      meeting,
      this.lanes.filter((thread) => thread.meeting === meeting),
    );
  }

  #release(meeting: Meeting, members: readonly Thread[]): void {
    if (members.length === this.live) this.#order?.meetAsWarp(members[0].warp);
    else this.#order?.meetAsLanes(members);
    meeting.exchange?.(members);
    for (let at = 0; at < members.length; at++) {
      members[at].meeting = undefined;
      members[at].waited = 0;
    }
  }
}
