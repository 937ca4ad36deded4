// What checked code calls at each access of shared or global memory.
import { THREAD_BITS } from "./order.ts";
import {
  CELL,
  FIRST_READ,
  LAST_READ,
  PAGE_BITS,
  PAGE_BYTES,
  type Shadow,
  TAG,
  TIME,
  WHO,
  WRITE,
} from "./shadow.ts";
import type { Access, BlockWatch } from "./watch.ts";

/** The low bits of a record's tag. The rest are the number of its instruction. */
export const Tag = {
  /** Atomic or volatile. Two such accesses never race. */
  STRONG: 1,
  /** A plain read that an atomic may follow, as in a loop of `atomicCAS`. It does not race with strong writes. */
  PEEK: 2,
  /** A write that left the value as it was, so that no read can tell whether it came first. */
  SILENT: 4,
  BITS: 3,
} as const;

/** The time of a write that has yet to land. */
const IN_FLIGHT = 2 ** 31 - 1;

export interface CheckedAccess extends Access {
  readonly tag: number;
  /** A read is of unwritten memory if it touches so many aligned bytes that were never written. With 0, none is. */
  readonly unit: number;
}

/** A thread of a launch that is checked. */
interface Accessor {
  readonly serial: number;
  readonly warp: number;
  readonly watch: BlockWatch;
}

export function noteRead(
  site: CheckedAccess,
  thread: Accessor,
  shadow: Shadow,
  offset: number,
  bytes: number,
): void {
  const { order } = thread.watch;
  let page = shadow.pages[offset >> PAGE_BITS];
  if (page === undefined || bytes >> page.shift === 0) page = shadow.pageFor(offset, bytes);
  const { cells, shift } = page;
  const { synced } = order;
  const who = order.who | thread.serial;
  const start = ((offset & (PAGE_BYTES - 1)) >> shift) * CELL;
  const end = start + (bytes >> shift) * CELL;
  // What came before this time needs no second look.
  const settled = shadow.isShared ? synced : 1;
  for (let at = start; at < end; at += CELL) {
    const written = cells[at + WRITE + TIME];
    if (written >= settled) {
      const exempt = Tag.SILENT | (site.tag & (Tag.STRONG | Tag.PEEK) ? Tag.STRONG : 0);
      if (
        (cells[at + WRITE + WHO] !== who || written === IN_FLIGHT) &&
        (cells[at + WRITE + TAG] & exempt) === 0
      )
        check(site, thread, shadow, offset + (((at - start) / CELL) << shift), cells, at + WRITE);
    } else if (shadow.isShared && written < order.started) checkWritten(site, thread, offset, bytes);
    // The first reader stays until a barrier has passed, so that one of the two is not the thread that writes next.
    const first = cells[at + FIRST_READ + TIME];
    const other = cells[at + FIRST_READ + WHO];
    const replaces =
      first < settled || other === who || (first < synced && (other ^ who) >>> THREAD_BITS === 0);
    const record = at + (replaces ? FIRST_READ : LAST_READ);
    cells[record + TIME] = order.launch.now;
    cells[record + WHO] = who;
    cells[record + TAG] = site.tag;
  }
}

export function noteWrite(
  site: CheckedAccess,
  thread: Accessor,
  shadow: Shadow,
  offset: number,
  bytes: number,
  changes: boolean,
): void {
  const { order } = thread.watch;
  let page = shadow.pages[offset >> PAGE_BITS];
  if (page === undefined || bytes >> page.shift === 0) page = shadow.pageFor(offset, bytes);
  const { cells, shift } = page;
  const who = order.who | thread.serial;
  const start = ((offset & (PAGE_BYTES - 1)) >> shift) * CELL;
  const end = start + (bytes >> shift) * CELL;
  const settled = shadow.isShared ? order.synced : 1;
  const exempt = site.tag & Tag.STRONG ? Tag.STRONG | Tag.PEEK : 0;
  for (let at = start; at < end; at += CELL) {
    const isSilent = !changes && (!shadow.isShared || cells[at + WRITE + TIME] >= order.started);
    // A thread that repeats its own write has still changed the value.
    if (isSilent && cells[at + WRITE + WHO] === who && cells[at + WRITE + TIME] >= order.started) continue;
    for (let record = at; record < at + CELL && !isSilent; record += FIRST_READ) {
      if (
        cells[record + TIME] >= settled &&
        cells[record + WHO] !== who &&
        (cells[record + TAG] & exempt) === 0
      )
        check(site, thread, shadow, offset + (((at - start) / CELL) << shift), cells, record);
      if (exempt === 0) cells[record + TIME] = 0;
    }
    // The plain write that cleared a counter must still be known after the first atomic on it.
    if (exempt !== 0 && cells[at + WRITE + TIME] >= settled && (cells[at + WRITE + TAG] & Tag.STRONG) === 0)
      cells.copyWithin(at + FIRST_READ, at + WRITE, at + FIRST_READ);
    cells[at + WRITE + TIME] = order.launch.now;
    cells[at + WRITE + WHO] = who;
    cells[at + WRITE + TAG] = isSilent ? site.tag | Tag.SILENT : site.tag;
  }
}

/** An asynchronous copy may write at any time until it lands, which is another write. */
export function noteInFlight(site: CheckedAccess, thread: Accessor, offset: number): void {
  const { shadow } = thread.watch;
  noteWrite(site, thread, shadow, offset, site.bytes, true);
  const { cells, shift } = shadow.pageFor(offset, site.bytes);
  for (let at = offset; at < offset + site.bytes; at += 1 << shift)
    cells[((at & (PAGE_BYTES - 1)) >> shift) * CELL + WRITE + TIME] = IN_FLIGHT;
}

/** An atomic reads what it replaces, so that must have been written. */
export function noteUpdate(
  site: CheckedAccess,
  thread: Accessor,
  shadow: Shadow,
  offset: number,
  bytes: number,
): void {
  if (shadow.isShared) checkWritten(site, thread, offset, bytes);
}

function check(
  site: Access,
  thread: Accessor,
  shadow: Shadow,
  offset: number,
  cells: Int32Array,
  record: number,
): void {
  const { watch } = thread;
  const who = cells[record + WHO];
  const tag = cells[record + TAG];
  const time = cells[record + TIME];
  if (time !== IN_FLIGHT && watch.order.isOrdered(time, who, (tag & Tag.STRONG) !== 0, thread)) return;
  throw watch.race(site, shadow.describe(offset), tag >> Tag.BITS, who, time === IN_FLIGHT);
}

function checkWritten(site: CheckedAccess, { watch, serial }: Accessor, offset: number, bytes: number): void {
  if (site.unit === 0) return;
  const { cells, shift } = watch.shadow.pageFor(offset, bytes);
  const unit = Math.max(site.unit, 1 << shift);
  for (let start = offset & -unit; start < offset + bytes; start += unit) {
    let latest = 0;
    for (let at = start; at < start + unit; at += 1 << shift)
      latest = Math.max(latest, cells[((at & (PAGE_BYTES - 1)) >> shift) * CELL + WRITE + TIME]);
    if (latest < watch.order.started) watch.noteUnwritten(site, serial, Math.max(start, offset));
  }
}
