// `cp.async`. A copy reads its source at once, and lands only when its thread waits for it, so a missing wait shows.
import { type AccessSite, reach, windows } from "./memory-access.ts";
import { noteInFlight, noteRead, noteWrite } from "./races/accesses.ts";
import type { Thread } from "./thread.ts";

/** The rest of the `bytes` that it writes are zeros. */
export function startCopy(
  thread: Thread,
  to: AccessSite,
  offset: number,
  from: AccessSite,
  low: number,
  high: number,
  sourceBytes: number,
): void {
  const words = [0, 0, 0, 0];
  const count = Math.min(sourceBytes >>> 0, to.bytes);
  // A part of a piece may be all that is left of the allocation.
  const [site, step] = count === to.bytes ? [from, count] : [from.narrowed(), 1];
  for (let start = 0; start < count; start += step) {
    const at = reach(site, thread, low, high, start);
    if (site.shadow) noteRead(site, thread, site.shadow, at, step);
    if (step === 1) words[start >> 2] |= site.view.getUint8(at) << (8 * (start & 3));
    else for (let word = 0; 4 * word < step; word++) words[word] = site.view.getInt32(at + 4 * word, true);
  }
  if (thread.block.watch) noteInFlight(to, thread, offset);
  thread.copies ??= [];
  thread.copies.push({ site: to, offset, words, group: thread.copyGroups });
}

/** Lands all the thread's copies but those of the newest `kept` groups. With -1, the ungrouped land too. */
export function landCopies(thread: Thread, kept: number): void {
  const { copies = [], block } = thread;
  const { watch } = block;
  while (copies.length > 0 && copies[0].group < thread.copyGroups - kept) {
    const { site, offset, words } = copies[0];
    for (let word = 0; 4 * word < site.bytes; word++)
      windows.shared.setInt32(offset + 4 * word, words[word], true);
    if (watch) noteWrite(site, thread, watch.shadow, offset, site.bytes, true);
    copies.shift();
  }
}
