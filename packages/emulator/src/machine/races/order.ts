// Which earlier accesses a thread is sure to come after.
//
// Each meeting and fence moves a launch's time on, and each access has the time at which it ran. Barriers and warp
// primitives are followed exactly. Flags are not: a fence hands over what its warp did before, and any later atomic
// or volatile read receives it, whichever flag that reads. So a race can be missed there, but none is made up.
import { WARP_SIZE } from "../layout.ts";

/** An access's thread is a word: the low bits of its block's serial, and then its own. */
export const THREAD_BITS = 10;
export const BLOCK_SERIALS = 2 ** (32 - THREAD_BITS);
/** Times are words. A launch that reaches this one has its later accesses taken as ordered. */
export const LAST_TIME = 2 ** 31 - 2;
const BLOCKS_REMEMBERED = 2 ** 15;

export class LaunchOrder {
  now = 1;
  /** For each block that has fenced and then set a flag: the time up to which each warp's work is handed over. */
  #published = new Map<number, Int32Array>();
  #older = new Map<number, Int32Array>();
  /** What was done up to this time may have been handed over by a block that is forgotten. */
  #forgotten = 0;
  #olderUntil = 0;

  tick(): number {
    if (this.now < LAST_TIME) this.now++;
    return this.now;
  }

  publish(block: number, times: Int32Array): void {
    if (this.#published.size >= BLOCKS_REMEMBERED) {
      [this.#older, this.#published] = [this.#published, new Map()];
      [this.#forgotten, this.#olderUntil] = [this.#olderUntil, this.now];
    }
    this.#published.set(block, times.slice());
  }

  isPublished(block: number, warp: number, time: number): boolean {
    const times = this.#published.get(block) ?? this.#older.get(block);
    return times ? time < times[warp] : time <= this.#forgotten;
  }
}

interface Lane {
  readonly serial: number;
  readonly warp: number;
}

/** A time here says that what was done before it is known. Those left from an earlier block say nothing. */
export class BlockOrder {
  launch!: LaunchOrder;
  /** The high bits of the words that name its threads. */
  who = 0;
  /** When the block started, and when it last met as a whole. */
  started = 0;
  synced = 0;
  /** The present span of time, in which nothing can order what one warp does before what another does. */
  apart = { until: LAST_TIME };
  /** When each warp last read a flag. */
  readonly acquired: Int32Array;
  readonly #warps: number;
  /** What each warp knows of each, and what each thread knows of each lane of its warp. */
  readonly #known: Int32Array;
  #knownOfLanes: Int32Array | undefined;
  /** What fences have handed over of each warp's work: to this block, and to all once a flag is set. */
  readonly #fencedInBlock: Int32Array;
  readonly #fenced: Int32Array;
  readonly #times: Int32Array;
  #hasFenced = false;

  constructor(threads: number) {
    const warps = Math.ceil(threads / WARP_SIZE);
    const times = new Int32Array(warps * (warps + 3));
    this.#times = times;
    this.#warps = warps;
    this.acquired = times.subarray(0, warps);
    this.#fencedInBlock = times.subarray(warps, 2 * warps);
    this.#fenced = times.subarray(2 * warps, 3 * warps);
    this.#known = times.subarray(3 * warps);
  }

  /** Each launch's time starts afresh. */
  join(launch: LaunchOrder): void {
    this.launch = launch;
    this.#times.fill(0);
    this.#knownOfLanes?.fill(0);
  }

  start(serial: number): void {
    this.who = (serial % BLOCK_SERIALS) << THREAD_BITS;
    this.started = this.#nextSpan();
    this.synced = this.started;
    this.#hasFenced = false;
    this.acquired.fill(0);
  }

  /** Whether an access by the thread `who` comes before what `thread` does now. */
  isOrdered(time: number, who: number, isStrong: boolean, thread: Lane): boolean {
    const serial = who & ((1 << THREAD_BITS) - 1);
    const warp = (serial / WARP_SIZE) | 0;
    const hasAcquired = time <= this.acquired[thread.warp];
    if (this.launch.now === LAST_TIME || (isStrong && hasAcquired)) return true;
    if (who - serial !== this.who) return hasAcquired && this.launch.isPublished(who - serial, warp, time);
    if (serial === thread.serial || time < this.#knownBy(thread.warp, warp)) return true;
    if (hasAcquired && time < this.#fencedInBlock[warp]) return true;
    return (
      warp === thread.warp &&
      time < (this.#knownOfLanes?.[WARP_SIZE * thread.serial + (serial % WARP_SIZE)] ?? 0)
    );
  }

  meetAsBlock(): void {
    this.synced = this.#nextSpan();
    const { acquired } = this;
    let latest = 0;
    for (let warp = 0; warp < acquired.length; warp++) latest = Math.max(latest, acquired[warp]);
    if (latest > 0) acquired.fill(latest);
  }

  meetAsWarp(warp: number): void {
    this.#known[warp * this.#warps + warp] = this.launch.tick();
  }

  meetAsLanes(threads: readonly Lane[]): void {
    if (threads.length < 2) return;
    this.#knownOfLanes ??= new Int32Array(this.#warps * WARP_SIZE * WARP_SIZE);
    const known = this.#knownOfLanes;
    const first = WARP_SIZE * threads[0].serial;
    const now = this.launch.tick();
    for (const { serial } of threads) {
      for (let lane = 0; lane < WARP_SIZE; lane++)
        known[first + lane] = Math.max(known[first + lane], known[WARP_SIZE * serial + lane]);
      known[first + (serial % WARP_SIZE)] = now;
    }
    for (const { serial } of threads) known.copyWithin(WARP_SIZE * serial, first, first + WARP_SIZE);
  }

  /** What a barrier of some warps gathers: a time for each warp, and then the latest read of a flag. */
  newGathering(): Int32Array {
    return new Int32Array(this.#warps + 1);
  }

  arrive(warp: number, gathered: Int32Array): void {
    this.#nextSpan();
    this.meetAsWarp(warp);
    for (let other = 0; other < this.#warps; other++)
      gathered[other] = Math.max(gathered[other], this.#knownBy(warp, other));
    gathered[this.#warps] = Math.max(gathered[this.#warps], this.acquired[warp]);
  }

  depart(warp: number, gathered: Int32Array): void {
    for (let other = 0; other < this.#warps; other++)
      this.#known[warp * this.#warps + other] = Math.max(gathered[other], this.#knownBy(warp, other));
    this.acquired[warp] = Math.max(gathered[this.#warps], this.acquired[warp]);
  }

  fence(warp: number, reachesOtherBlocks: boolean): void {
    const inBlock = this.#fencedInBlock;
    const now = this.#nextSpan();
    for (let other = 0; other < this.#warps; other++) {
      const received = Math.min(inBlock[other], this.acquired[warp] + 1);
      const known = other === warp ? now : Math.max(this.#knownBy(warp, other), received);
      inBlock[other] = Math.max(inBlock[other], known);
      if (reachesOtherBlocks) this.#fenced[other] = Math.max(this.#fenced[other], known);
    }
    this.#hasFenced ||= reachesOtherBlocks;
  }

  readFlag(warp: number): void {
    this.acquired[warp] = this.launch.now;
  }

  writeFlag(): void {
    if (this.#hasFenced) this.launch.publish(this.who, this.#fenced);
    this.#hasFenced = false;
  }

  #nextSpan(): number {
    const now = this.launch.tick();
    this.apart.until = now;
    this.apart = { until: LAST_TIME };
    return now;
  }

  #knownBy(warp: number, other: number): number {
    return Math.max(this.synced, this.#known[warp * this.#warps + other]);
  }
}
