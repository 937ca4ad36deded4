// Statuses lie in pinned memory, which the host reads with no call to the driver. The host touches one only to
// read it, or after its launch has ended, so the kernel's atomics need hold only among the GPU's own threads.
import { type Context, perContext } from "./context.ts";
import { type Check, Doubt, Failure, NOT_QUEUED } from "./doubt.ts";
import type { Timeline } from "./timeline.ts";

export const STATUS_BYTES = 32;
export const STATUSES_PER_PAGE = 256;
export const PAGE_BYTES = STATUS_BYTES * STATUSES_PER_PAGE;
const FIRST_PAGES = 16;
const MOST_UNREPORTED = 64;

const stockOf = perContext(() => ({
  /** The addresses of zeroed pages. */
  free: [] as bigint[],
  total: 0,
  unreported: [] as { readonly timeline: Timeline; readonly failure: Failure }[],
}));

const scratch = new Int32Array(PAGE_BYTES / 4);

/** Doubts of one timeline, in order, each with a status. It is used again once all of them are settled. */
class Page {
  readonly timeline: Timeline;
  readonly address: bigint;
  readonly #start: number;
  readonly doubts: Doubt[] = [];
  #settled = 0;
  #isDirty = false;

  constructor(timeline: Timeline, address: bigint) {
    this.timeline = timeline;
    this.address = address;
    this.#start = Number(address);
  }

  /** Where the status of the next doubt will be. */
  get nextAddress(): number {
    return this.#start + this.doubts.length * STATUS_BYTES;
  }

  add(check: Check | undefined): Doubt {
    const doubt = new Doubt(check);
    this.doubts.push(doubt);
    return doubt;
  }

  /** Gives failures to the unsettled doubts before `end` whose statuses are set. */
  scan(end = this.doubts.length): void {
    const first = this.#settled;
    if (end === first) return;
    const words = scratch.subarray(0, ((end - first) * STATUS_BYTES) / 4);
    this.timeline.context.port.services.readHost(this.address + BigInt(first * STATUS_BYTES), words);
    for (let index = first, at = 0; index < end; index++, at += STATUS_BYTES / 4) {
      if (words[at] === 0 && words[at + 1] === 0) continue;
      const doubt = this.doubts[index];
      doubt.failure ??= new Failure(doubt.check as Check, doubt.serial);
      doubt.failure.words = [...new BigInt64Array(scratch.buffer, at * 4, 4)];
      this.#isDirty = true;
      hasAnyFailed = true;
    }
  }

  /** Adds to `finished` the doubts whose work is known to have ended, and to `failed` those of them that failed. */
  takeFinished(finished: Doubt[], failed: [Timeline, Doubt][]): void {
    const { doubts, timeline } = this;
    let end = this.#settled;
    while (
      end < doubts.length &&
      doubts[end].position !== NOT_QUEUED &&
      doubts[end].position <= timeline.completed
    )
      end++;
    this.scan(end);
    for (; this.#settled < end; this.#settled++) {
      const doubt = doubts[this.#settled];
      finished.push(doubt);
      if (doubt.failure !== undefined) failed.push([timeline, doubt]);
    }
    if (end < doubts.length) return;
    const { context } = timeline;
    if (this.#isDirty) context.port.services.writeHost(this.address, new Uint8Array(end * STATUS_BYTES));
    stockOf(context).free.push(this.address);
    // V8 keeps a set's discarded tables until a major collection, and they would keep these too.
    doubts.length = 0;
    forget(this);
  }
}

export type { Page };

/** Every page with a doubt that is not settled, oldest first. */
const pending = new Set<Page>();
const newest = new Map<Timeline, Page>();
let latest: Page | undefined;
let hasAnyFailed = false;
let isWatching = false;

/** False while all data is known to be sound, so that work need pass nothing on. */
export function hasDoubts(): boolean {
  return isWatching;
}

function forget(page: Page): void {
  pending.delete(page);
  if (newest.get(page.timeline) === page) newest.delete(page.timeline);
  if (latest === page) latest = undefined;
  isWatching = hasAnyFailed || pending.size > 0;
}

/** The timeline's newest page, if it has room for `count` more doubts. */
export function openPage(timeline: Timeline, count = 1): Page | undefined {
  if (latest?.timeline !== timeline) latest = newest.get(timeline);
  return latest !== undefined && latest.doubts.length + count <= STATUSES_PER_PAGE ? latest : undefined;
}

/** A page with room for `count` more doubts, which the caller adds at once. It may mark the device's timelines. */
export function pageFor(timeline: Timeline, count: number): Page {
  const open = openPage(timeline, count);
  if (open !== undefined) return open;
  latest = new Page(timeline, takeAddress(timeline.context));
  pending.add(latest);
  newest.set(timeline, latest);
  isWatching = true;
  return latest;
}

function takeAddress(context: Context): bigint {
  const stock = stockOf(context);
  const { free } = stock;
  if (free.length === 0) askAndSettle(context);
  if (free.length === 0) {
    const pages = Math.max(stock.total, FIRST_PAGES);
    const slab = context.run(() => context.driver.memHostAlloc(pages * PAGE_BYTES, 0));
    context.own("memFreeHost", slab);
    context.port.services.writeHost(slab, new Uint8Array(pages * PAGE_BYTES));
    for (let page = pages - 1; page >= 0; page--) free.push(slab + BigInt(page * PAGE_BYTES));
    stock.total += pages;
  }
  return free.pop() as bigint;
}

/** Learns how far a device's work has come, without waiting. Where it has not ended, it leaves a mark for next time. */
function askAndSettle(context: Context): void {
  const ends = new Map<Timeline, number>();
  for (const { timeline, doubts } of pending) {
    if (timeline.context === context) ends.set(timeline, doubts[doubts.length - 1].position);
  }
  for (const [timeline, position] of ends) timeline.hasReached(position);
  settleFinished();
}

/** Settles the doubts whose work is known to have ended. It asks the driver nothing. */
export function settleFinished(): void {
  const finished: Doubt[] = [];
  const failed: [Timeline, Doubt][] = [];
  for (const page of pending) {
    // Its memory may have gone with the device.
    if (page.timeline.context.fault !== undefined) forget(page);
    else page.takeFinished(finished, failed);
  }
  // With ancestors first, a doubt keeps only those that really have not ended.
  if (finished.some((doubt, index) => index > 0 && doubt.serial < finished[index - 1].serial))
    finished.sort((a, b) => a.serial - b.serial);
  for (const doubt of finished) doubt.settle();
  for (const [timeline, { failure }] of failed) remember(timeline, failure as Failure);
}

/** Looks at every status. The host may not know that work has ended when only another stream has waited for it. */
export function scanUnsettled(): void {
  for (const page of pending) page.scan();
}

function remember(timeline: Timeline, failure: Failure): void {
  const stock = stockOf(timeline.context);
  if (
    failure.isReported ||
    stock.unreported.some((each) => each.failure === failure && each.timeline === timeline)
  )
    return;
  const kept = stock.unreported.filter((each) => !each.failure.isReported);
  // A full list still has a place for each stream's first.
  if (kept.length < MOST_UNREPORTED || !kept.some((each) => each.timeline === timeline))
    kept.push({ timeline, failure });
  stock.unreported = kept;
}

/** The first failure of a device, or of one of its timelines, that nothing has reported. It forgets them all. */
export function takeUnreported(context: Context, timeline?: Timeline): Failure | undefined {
  const stock = stockOf(context);
  const isTaken = (each: { timeline: Timeline }): boolean =>
    timeline === undefined || each.timeline === timeline;
  const first = stock.unreported.find((each) => isTaken(each) && !each.failure.isReported);
  stock.unreported = stock.unreported.filter((each) => !isTaken(each));
  return first?.failure;
}
