// What checked code calls at each access of shared or global memory.
import type { Trap } from "../errors.ts";
import { WARP_SIZE } from "../layout.ts";
import { type Doubt, newDoubt, use } from "./doubts.ts";
import { LAST_TIME, THREAD_BITS } from "./order.ts";
import {
  CELL,
  FIRST_READ,
  LAST_READ,
  PAGE_BITS,
  PAGE_BYTES,
  type Page,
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
  use(doubtRead(site, thread, shadow, offset, bytes));
}

/** Checks a read for races, and gives its doubt if it finds memory that was never written. */
export function doubtRead(
  site: CheckedAccess,
  thread: Accessor,
  shadow: Shadow,
  offset: number,
  bytes: number,
): Doubt {
  const { order } = thread.watch;
  let page = shadow.pages[offset >> PAGE_BITS];
  if (page === undefined || bytes >> page.shift === 0) page = shadow.pageFor(offset, bytes);
  const { cells, shift } = page;
  const start = cellAt(offset, shift);
  const end = start + (bytes >> shift) * CELL;
  // What came before this time needs no second look.
  const settled = shadow.isShared ? order.synced : 1;
  let isUnwritten = false;
  for (let at = start; at < end; at += CELL) {
    const written = cells[at + WRITE + TIME];
    if (written < settled) isUnwritten ||= shadow.isShared && written < order.started;
    else if (isAhead(site, thread, cells, at))
      throw race(site, thread, shadow, offset + (((at - start) / CELL) << shift), cells, at + WRITE);
    remember(site, thread, cells, at, order.launch.now, settled);
  }
  return isUnwritten ? doubtUnwritten(site, thread, shadow, offset, bytes) : 0;
}

/** Whether a read may run ahead of a cell's last write. */
function isAhead(site: CheckedAccess, thread: Accessor, cells: Int32Array, at: number): boolean {
  const exempt = Tag.SILENT | (site.tag & (Tag.STRONG | Tag.PEEK) ? Tag.STRONG : 0);
  const isOwn = cells[at + WRITE + WHO] === (thread.watch.order.who | thread.serial);
  return (
    (!isOwn || cells[at + WRITE + TIME] === IN_FLIGHT) &&
    (cells[at + WRITE + TAG] & exempt) === 0 &&
    !isOrdered(thread, cells, at + WRITE)
  );
}

/** The first reader stays until a barrier has passed, so that one of the two is not the thread that writes next. */
function remember(
  site: CheckedAccess,
  thread: Accessor,
  cells: Int32Array,
  at: number,
  time: number,
  settled: number,
): void {
  const { order } = thread.watch;
  const who = order.who | thread.serial;
  const first = cells[at + FIRST_READ + TIME];
  const other = cells[at + FIRST_READ + WHO];
  const replaces =
    first < settled || other === who || (first < order.synced && (other ^ who) >>> THREAD_BITS === 0);
  const record = at + (replaces ? FIRST_READ : LAST_READ);
  cells[record + TIME] = time;
  cells[record + WHO] = who;
  cells[record + TAG] = site.tag;
}

/** Judges a read now, but neither reports nor records it until its value is used. */
export function deferRead(
  site: CheckedAccess,
  thread: Accessor,
  shadow: Shadow,
  offset: number,
  bytes: number,
): Doubt {
  const { watch } = thread;
  const { order } = watch;
  const { apart } = order;
  const time = order.launch.now;
  const settled = shadow.isShared ? order.synced : 1;
  const eachCell = (visit: (cells: Int32Array, at: number) => boolean): Trap | undefined => {
    const { cells, shift } = shadow.pageFor(offset, bytes);
    for (let byte = offset; byte < offset + bytes; byte += 1 << shift) {
      const at = cellAt(byte, shift);
      if (visit(cells, at)) return race(site, thread, shadow, byte, cells, at + WRITE);
    }
    return undefined;
  };
  const earlier = eachCell(
    (cells, at) => cells[at + WRITE + TIME] >= settled && isAhead(site, thread, cells, at),
  );
  const unwritten = doubtUnwritten(site, thread, shadow, offset, bytes);
  return newDoubt(earlier !== undefined || unwritten !== 0, () => {
    if (!watch.isRunningSince(time)) return;
    const trap =
      earlier ??
      eachCell((cells, at) => {
        if (time >= order.synced || !shadow.isShared) remember(site, thread, cells, at, time, settled);
        const isPlain = (cells[at + WRITE + TAG] & (Tag.SILENT | Tag.STRONG)) === 0;
        const written = cells[at + WRITE + TIME];
        const difference = cells[at + WRITE + WHO] ^ (order.who | thread.serial);
        // Nothing can order two lanes' plain accesses that have the same time, or two warps' in the same span.
        const until = difference >>> 0 < WARP_SIZE ? Math.min(time + 1, LAST_TIME) : apart.until;
        return isPlain && difference !== 0 && written >= time && written < until;
      });
    if (trap) throw trap;
    use(unwritten);
  });
}

/** The doubt of a value that may come from shared memory that was never written. */
export function doubtUnwritten(
  site: CheckedAccess,
  thread: Accessor,
  shadow: Shadow,
  offset: number,
  bytes: number,
): Doubt {
  if (site.unit === 0 || !shadow.isShared) return 0;
  const { watch } = thread;
  const { started } = watch.order;
  const { cells, shift } = shadow.pageFor(offset, bytes);
  const unit = Math.max(site.unit, 1 << shift);
  for (let start = offset & -unit; start < offset + bytes; start += unit) {
    let latest = 0;
    for (let at = start; at < start + unit; at += 1 << shift)
      latest = Math.max(latest, cells[cellAt(at, shift) + WRITE + TIME]);
    if (latest < started) return watch.doubtUnwritten(site, thread.serial, Math.max(start, offset));
  }
  return 0;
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
  const start = cellAt(offset, shift);
  const end = start + (bytes >> shift) * CELL;
  const settled = shadow.isShared ? order.synced : 1;
  const isStrong = (site.tag & Tag.STRONG) !== 0;
  const exempt = isStrong ? Tag.STRONG | Tag.PEEK : 0;
  for (let at = start; at < end; at += CELL) {
    const written = cells[at + WRITE + TIME];
    const isSilent = !changes && (!shadow.isShared || written >= order.started);
    // A thread that repeats its own write has still changed the value.
    if (isSilent && cells[at + WRITE + WHO] === who && written >= order.started) continue;
    if (!isSilent) {
      if (
        isRival(cells, at + WRITE, settled, who, exempt) ||
        isRival(cells, at + FIRST_READ, settled, who, exempt) ||
        isRival(cells, at + LAST_READ, settled, who, exempt)
      )
        checkRivals(site, thread, shadow, offset + (((at - start) / CELL) << shift), settled, exempt);
      if (!isStrong) cells[at + FIRST_READ + TIME] = cells[at + LAST_READ + TIME] = 0;
    }
    // The plain write that cleared a counter must still be known after the first atomic on it.
    if (isStrong && written >= settled && (cells[at + WRITE + TAG] & Tag.STRONG) === 0)
      cells.copyWithin(at + FIRST_READ, at + WRITE, at + FIRST_READ);
    cells[at + WRITE + TIME] = order.launch.now;
    cells[at + WRITE + WHO] = who;
    cells[at + WRITE + TAG] = isSilent ? site.tag | Tag.SILENT : site.tag;
  }
}

/** Whether a record is of an access that a write by `who` must be ordered with. */
function isRival(cells: Int32Array, record: number, settled: number, who: number, exempt: number): boolean {
  return (
    cells[record + TIME] >= settled && cells[record + WHO] !== who && (cells[record + TAG] & exempt) === 0
  );
}

function checkRivals(
  site: Access,
  thread: Accessor,
  shadow: Shadow,
  offset: number,
  settled: number,
  exempt: number,
): void {
  const { cells, shift } = shadow.pages[offset >> PAGE_BITS] as Page;
  const who = thread.watch.order.who | thread.serial;
  const at = cellAt(offset, shift);
  for (let record = at; record < at + CELL; record += FIRST_READ) {
    if (isRival(cells, record, settled, who, exempt) && !isOrdered(thread, cells, record))
      throw race(site, thread, shadow, offset, cells, record);
  }
}

/** An asynchronous copy may write at any time until it lands, which is another write. */
export function noteInFlight(site: CheckedAccess, thread: Accessor, offset: number): void {
  const { shadow } = thread.watch;
  noteWrite(site, thread, shadow, offset, site.bytes, true);
  const { cells, shift } = shadow.pageFor(offset, site.bytes);
  for (let at = offset; at < offset + site.bytes; at += 1 << shift)
    cells[cellAt(at, shift) + WRITE + TIME] = IN_FLIGHT;
}

/** An atomic reads what it replaces, so that must have been written. */
export function noteUpdate(
  site: CheckedAccess,
  thread: Accessor,
  shadow: Shadow,
  offset: number,
  bytes: number,
): void {
  if (!shadow.isShared) return;
  const page = shadow.pages[offset >> PAGE_BITS];
  const isWritten =
    page !== undefined &&
    bytes === 1 << page.shift &&
    page.cells[cellAt(offset, page.shift) + WRITE + TIME] >= thread.watch.order.started;
  if (!isWritten) use(doubtUnwritten(site, thread, shadow, offset, bytes));
}

function cellAt(offset: number, shift: number): number {
  return ((offset & (PAGE_BYTES - 1)) >> shift) * CELL;
}

function isOrdered(thread: Accessor, cells: Int32Array, record: number): boolean {
  const time = cells[record + TIME];
  const isStrong = (cells[record + TAG] & Tag.STRONG) !== 0;
  return time !== IN_FLIGHT && thread.watch.order.isOrdered(time, cells[record + WHO], isStrong, thread);
}

function race(
  site: Access,
  { watch, serial }: Accessor,
  shadow: Shadow,
  offset: number,
  cells: Int32Array,
  record: number,
): Trap {
  const [tag, who, time] = [cells[record + TAG], cells[record + WHO], cells[record + TIME]];
  return watch.race(site, serial, shadow.describe(offset), tag >> Tag.BITS, who, time === IN_FLIGHT);
}
