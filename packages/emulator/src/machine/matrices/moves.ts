// How matrices move between memory and the registers of a warp.
import type { Exchange } from "../exchanges.ts";
import { WARP_SIZE } from "../layout.ts";
import { type AccessSite, reach } from "../memory-access.ts";
import { noteRead, noteWrite } from "../races/accesses.ts";
import type { Thread } from "../thread.ts";
import type { Fragment } from "./fragments.ts";

/** A fragment that `wmma` loads or stores. Its site moves an element, or a word of elements that are narrower than a byte. */
export interface Transfer {
  readonly fragment: Fragment;
  readonly byColumns: boolean;
  readonly site: AccessSite;
}

/** Loads what the thread brings, or stores it. `stride` counts elements. */
export function transfer(
  thread: Thread,
  { fragment, byColumns, site }: Transfer,
  low: number,
  high: number,
  stride: number,
): void {
  const { bits, count, columns, places } = fragment;
  const { brought, lane } = thread;
  const { bytes } = site;
  const size = Math.min(bytes, 4);
  for (let at = 0; at < count; at += (8 * bytes) / bits) {
    const place = places[lane * count + at];
    const row = (place / columns) | 0;
    const column = place % columns;
    const index = byColumns ? column * stride + row : row * stride + column;
    const offset = reach(site, thread, low, high, (index * bits) / 8);
    const { view, shadow } = site;
    let changes = false;
    for (let part = 0; part < bytes; part += size) {
      const bit = at * bits + 8 * part;
      const from = offset + part;
      const old =
        size === 4
          ? view.getInt32(from, true)
          : size === 2
            ? view.getUint16(from, true)
            : view.getUint8(from);
      if (site.verb === "read") brought[bit >> 5] |= old << bit;
      else {
        const value = size === 4 ? brought[bit >> 5] : (brought[bit >> 5] >>> bit) & 0xffff;
        if (size === 4) view.setInt32(from, value, true);
        else view.setUint16(from, value, true);
        changes ||= value !== old;
      }
    }
    if (shadow && site.verb === "read") noteRead(site, thread, shadow, offset, bytes);
    else if (shadow) noteWrite(site, thread, shadow, offset, bytes, changes);
  }
}

/** Up to four matrices of 8 by 8 halves. */
const halves = new Uint16Array(4 * 64);
const pairs = new Int32Array(halves.buffer);

/** Where the first half of a lane's word of a matrix lies, and how far on the second. */
function halfOf(matrix: number, lane: number, turned: boolean): number {
  return 64 * matrix + (turned ? 16 * (lane & 3) + (lane >> 2) : 2 * lane);
}

function spread(threads: readonly Thread[], count: number, turned: boolean): void {
  for (const { lane, brought } of threads) {
    for (let matrix = 0; matrix < count; matrix++) {
      const at = halfOf(matrix, lane, turned);
      brought[matrix] = halves[at] | (halves[at + (turned ? 8 : 1)] << 16);
    }
  }
}

function collect(threads: readonly Thread[], count: number, turned: boolean): void {
  for (const { lane, brought } of threads) {
    for (let matrix = 0; matrix < count; matrix++) {
      const at = halfOf(matrix, lane, turned);
      halves[at] = brought[matrix];
      halves[at + (turned ? 8 : 1)] = brought[matrix] >> 16;
    }
  }
}

/** `ldmatrix`: each lane brings a row, and takes a word of each matrix. */
export function fromRows(count: number, turned: boolean): Exchange {
  return (threads) => {
    if (threads.length < WARP_SIZE) pairs.fill(0);
    for (const { lane, brought } of threads) if (lane < 8 * count) pairs.set(brought, 4 * lane);
    spread(threads, count, turned);
  };
}

/** `stmatrix`: the reverse. */
export function toRows(count: number, turned: boolean): Exchange {
  return (threads) => {
    collect(threads, count, turned);
    for (const { lane, brought } of threads)
      for (let at = 0; at < 4; at++) brought[at] = pairs[4 * lane + at];
  };
}

export const turning: Exchange = (threads) => {
  collect(threads, 1, false);
  spread(threads, 1, true);
};
