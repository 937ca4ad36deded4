import type { Code } from "../translate/linkage.ts";
import { landCopies } from "./async-copies.ts";
import { Barriers } from "./barriers.ts";
import { type Dim3, describeLocation, Status, Trap } from "./errors.ts";
import { POISON, RESERVED_SHARED, WARP_SIZE } from "./layout.ts";
import { showBlock } from "./memory-access.ts";
import { BlockWatch } from "./races/watch.ts";
import type { Surroundings } from "./surroundings.ts";
import { type Block, END, FIRST_ENTRY, Frame, type Meeting, REST, Thread } from "./thread.ts";
import { Warp } from "./warp.ts";

/** The instructions that a thread runs before the next gets a turn, and a block before the next does. */
const THREAD_TURN = 20_000;
const BLOCK_TURN = 1_000_000;
/** A block that shows no sign of waiting for another keeps going, so that few are in memory at once. */
const BUSY_BLOCK_TURN = 200 * BLOCK_TURN;
/** What switching to a thread costs, in instructions. */
const SWITCH_COST = 10;

/** Making a block would be most of the work of a small launch, so each kernel keeps one from its last. */
const spares = new WeakMap<Code, ThreadBlock>();

function sharedBytesOf({ shared, dynamicSharedBytes }: Surroundings): number {
  return dynamicSharedBytes ? shared.dynamicOffset + dynamicSharedBytes : shared.size;
}

/**
 * Runs the threads of one block after another in passes: each runs until it waits, ends or is out of fuel,
 * and then the meetings are settled. The same object is used again for later blocks of the grid.
 */
export class ThreadBlock implements Block {
  launch!: Surroundings;
  index: Dim3 = [0, 0, 0];
  polled = false;
  readonly threads: Thread[] = [];
  running = 0;
  until = 0;
  readonly shared: DataView;
  readonly watch: BlockWatch | undefined;
  readonly place = new Int32Array(9);
  /** The length of the kernel, which each thread is taken to run through once. */
  readonly #instructions: number;
  readonly #isStraight: boolean;
  readonly #code: Code;
  readonly #sharedBytes: Uint8Array<ArrayBuffer>;
  readonly #warps: Warp[] = [];
  readonly #barriers: Barriers;
  /** The bytes of shared memory that start as zeros. */
  readonly #cleared: readonly [start: number, end: number];
  #cursor = 0;
  /** The work of this pass that the launch has yet to be charged. */
  #spent = 0;
  #live = 0;
  #anyRan = false;
  #turnUsed = 0;

  static for(launch: Surroundings, code: Code): ThreadBlock {
    const spare = spares.get(code);
    const fits =
      spare?.shared.byteLength === sharedBytesOf(launch) &&
      launch.block.every((size, axis) => size === spare.place[3 + axis]);
    const block = fits ? spare : new ThreadBlock(launch, code);
    spares.delete(code);
    block.launch = launch;
    block.place.set(launch.grid, 6);
    block.watch?.join(launch.watch);
    return block;
  }

  private constructor(launch: Surroundings, code: Code) {
    const { block } = launch;
    const threads = block[0] * block[1] * block[2];
    const reserved = launch.shared.offsets.get(RESERVED_SHARED);
    this.place.set(block, 3);
    this.#isStraight = code.executable().isStraight;
    this.#instructions = code.routine.body?.length ?? 0;
    this.#sharedBytes = new Uint8Array(sharedBytesOf(launch));
    this.shared = new DataView(this.#sharedBytes.buffer);
    this.#cleared = reserved === undefined ? [0, 0] : [reserved, reserved + RESERVED_SHARED.size];
    this.watch = launch.watch && new BlockWatch(threads, this.shared.byteLength, this.#cleared);
    this.#barriers = new Barriers(this.watch?.order);
    this.#code = code;
    // Threads that cannot wait run one after another in the same frame.
    const frame = this.#isStraight ? new Frame(code, 0, [], undefined) : undefined;
    for (let at = 0; at < threads; at++) this.threads.push(new Thread(this, block, at, code, frame));
    for (let first = 0; first < threads && !this.#isStraight; first += WARP_SIZE) {
      this.#warps.push(new Warp(this.threads.slice(first, first + WARP_SIZE), this.watch?.order));
    }
  }

  get current(): Thread {
    return this.threads[this.running];
  }

  set current(thread: Thread) {
    this.running = thread.serial;
  }

  get clock(): number {
    return this.launch.clock + this.#spent + THREAD_TURN - this.current.fuel;
  }

  start(index: Dim3): void {
    this.index = index;
    this.place.set(index);
    this.#live = this.threads.length;
    this.#newTurn();
    this.#barriers.reset();
    this.watch?.order.start(this.watch.launch.nextBlock());
    for (const warp of this.#warps) warp.start();
    if (this.shared.byteLength === 0) return;
    this.#charge(this.shared.byteLength >> 5);
    this.#sharedBytes.fill(POISON).fill(0, this.#cleared[0], this.#cleared[1]);
  }

  /** Becomes a spare, which must keep nothing of its launch alive. */
  retire(): void {
    const used = this.#isStraight && this.#code.frameBytes === 0 ? 1 : this.threads.length;
    for (let at = 0; at < used; at++) this.threads[at].forget();
    this.launch = undefined as never;
    this.watch?.join(undefined);
    spares.set(this.#code, this);
  }

  /** The trap for a read of unwritten memory, if there was one. Its thread becomes the current one. */
  unwritten(): Trap | undefined {
    const found = this.watch?.unwritten;
    if (found) this.running = found.thread;
    return found?.trap;
  }

  /** Runs until the launch's clock reads `until`, the block has ended, or its turn is over. */
  run(until: number, yields?: () => boolean): "paused" | "ended" | "slow" {
    showBlock(this);
    while (this.#isStraight ? this.#runStraight(until) : this.#finishPass(until)) {
      // Once all the threads have had their turns, a write that races with such a read has most likely come.
      const unwritten = this.unwritten();
      if (unwritten) throw unwritten;
      if (this.#live === 0) return "ended";
      this.#settle();
      if (this.#turnUsed > (this.polled ? BLOCK_TURN : BUSY_BLOCK_TURN) || (this.polled && yields?.())) {
        this.#newTurn();
        return "slow";
      }
    }
    return "paused";
  }

  /** The scheduler's own work counts as well, or a slice with few instructions could still take long. */
  #charge(work: number): void {
    this.launch.clock += work;
    this.#turnUsed += work;
  }

  #newTurn(): void {
    this.#turnUsed = 0;
    this.polled = false;
  }

  /** Threads that cannot wait need none of the bookkeeping, which would take as long as a short kernel does. */
  #runStraight(until: number): boolean {
    const threads = this.threads;
    const { frame } = threads[0];
    const { pieces } = frame;
    const cost = this.#instructions + SWITCH_COST;
    const end = Math.min(threads.length, this.#cursor + Math.ceil((until - this.launch.clock) / cost));
    this.until = end;
    for (let at = this.#cursor; at < end; at = this.running + 1) {
      this.running = at;
      frame.entry = FIRST_ENTRY;
      while (pieces[frame.entry](threads[at], frame) === undefined);
    }
    this.#charge(cost * (end - this.#cursor));
    this.#live -= end - this.#cursor;
    this.#cursor = end % threads.length;
    return end === threads.length;
  }

  #finishPass(until: number): boolean {
    const threads = this.threads;
    const allowed = Math.min(until - this.launch.clock, BUSY_BLOCK_TURN) | 0;
    let at = this.#cursor;
    for (; at < threads.length; at++) {
      const thread = threads[at];
      const warp = this.#warps[thread.warp];
      if (warp.atBarrier || warp.live === 0) {
        at |= WARP_SIZE - 1;
        continue;
      }
      if (thread.meeting !== undefined) continue;
      if (this.#spent >= allowed) break;
      this.running = at;
      thread.fuel = THREAD_TURN;
      let meeting: Meeting | undefined;
      do {
        const { frame } = thread;
        meeting = frame.pieces[frame.entry](thread, frame);
      } while (meeting === undefined && thread.fuel >= 0);
      this.#spent += THREAD_TURN - thread.fuel + SWITCH_COST;
      if (meeting !== REST) thread.meeting = meeting;
      if (meeting === END) {
        if (thread.copies) landCopies(thread, -1);
        thread.rewind();
        this.#spent += this.#instructions;
        this.#live--;
        warp.live--;
      }
    }
    this.#anyRan ||= this.#spent > 0;
    this.#charge(this.#spent);
    this.#spent = 0;
    this.#cursor = at < threads.length ? at : 0;
    return at >= threads.length;
  }

  #settle(): void {
    if (!this.#anyRan) throw this.#deadlock();
    this.#anyRan = false;
    this.#charge(this.threads.length);
    for (const warp of this.#warps) warp.settle();
    this.#barriers.settle(this.#warps);
  }

  #deadlock(): Trap {
    const waits = this.threads.flatMap((thread) => {
      const { meeting, mask, a, b } = thread;
      if (!meeting || thread.ended) return [];
      const count = b === 0 ? "" : ` for ${b} threads`;
      const what =
        meeting.kind === "warp"
          ? `${meeting.opcode} with mask 0x${(mask >>> 0).toString(16)}`
          : `barrier ${a}${count}`;
      return [{ thread, what, location: meeting.location }];
    });
    const [first] = waits;
    const other = waits.find(({ what }) => what !== first.what);
    const why = other
      ? `thread (${other.thread.x}, ${other.thread.y}, ${other.thread.z}) waits for ${other.what} at ${describeLocation(other.location)}`
      : `all ${waits.length} threads that are left wait for it`;
    this.current = first.thread;
    return new Trap(
      Status.LAUNCH_TIMEOUT,
      `deadlock: ${first.what} can never complete, since ${why}`,
      first.location,
    );
  }
}
