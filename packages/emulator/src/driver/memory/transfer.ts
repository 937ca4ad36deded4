import { invalid } from "../refusal.ts";
import type { Slice } from "../work/scheduler.ts";
import type { Memory } from "./allocation.ts";

/** Where rows lie: from an address, or in the caller's array. */
export interface Rows {
  readonly start: bigint | Uint8Array;
  readonly pitch: number;
  /** The distance between layers, in bytes. */
  readonly layerPitch: number;
}

/** The width is in bytes. */
export type Extent = readonly [width: number, height: number, depth: number];

export interface Copy {
  readonly to: Rows;
  readonly from: Rows;
  readonly extent: Extent;
}

export interface Fill {
  readonly to: Rows;
  readonly pattern: Uint8Array;
  readonly extent: Extent;
}

/** How many bytes move in the time of one instruction. A multiple of every pattern's size. */
const BYTES_PER_WORK = 16;

export function linear(start: bigint | Uint8Array): Rows {
  return { start, pitch: 0, layerPitch: 0 };
}

export function checkedCopy(memory: Memory, to: Rows, from: Rows, extent: Extent): Copy {
  checkRows(memory, to, extent);
  checkRows(memory, from, extent);
  const [width, height, depth] = extent;
  if (typeof to.start === "bigint" && typeof from.start === "bigint" && height * depth === 1) {
    const distance = Math.abs(Number(to.start - from.start));
    if (distance > 0 && distance < width) invalid("the source and the destination overlap.");
  }
  return { to, from, extent };
}

/** `width` counts elements. */
export function checkedFill(
  memory: Memory,
  start: bigint,
  elementSize: number,
  value: number,
  [width, height, pitch]: readonly [width: number, height: number, pitch: number],
): Fill {
  if (![1, 2, 4].includes(elementSize))
    invalid(`a fill's elements have 1, 2 or 4 bytes, not ${elementSize}.`);
  if (start % BigInt(elementSize) !== 0n || (height > 1 && pitch % elementSize !== 0)) {
    invalid(`a fill of ${elementSize}-byte elements needs an address and a pitch that are aligned to them.`);
  }
  const to = { start, pitch, layerPitch: 0 };
  const extent = [width * elementSize, height, 1] as const;
  checkRows(memory, to, extent);
  return { to, extent, pattern: new Uint8Array(Uint32Array.of(value).buffer, 0, elementSize) };
}

function checkRows(memory: Memory, { start, pitch, layerPitch }: Rows, [width, height, depth]: Extent): void {
  if (width * height * depth === 0) return;
  if (height * depth > 1 && pitch < width)
    invalid(`a pitch of ${pitch} is less than the width, ${width} bytes.`);
  const reach = (depth - 1) * layerPitch + (height - 1) * pitch + width;
  if (typeof start === "bigint") memory.containing(start, reach);
  else if (start.length < reach)
    throw new RangeError(`The array needs ${reach} bytes, and has ${start.length}.`);
}

export function startCopy(memory: Memory, { to, from, extent }: Copy): Slice {
  return inPieces(memory, "a copy", extent, (pieceOf) => pieceOf(to).set(pieceOf(from)));
}

export function startFill(memory: Memory, { to, pattern, extent }: Fill): Slice {
  return inPieces(memory, "a fill", extent, (pieceOf) => {
    const bytes = pieceOf(to);
    Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).fill(pattern);
  });
}

/** Visits an extent in pieces of rows. Each piece is looked up as it is reached, since it may have been freed. */
function inPieces(
  memory: Memory,
  who: string,
  [width, height, depth]: Extent,
  visit: (pieceOf: (rows: Rows) => Uint8Array) => void,
): Slice {
  const total = width * height * depth;
  let done = 0;
  return (work) => {
    for (let budget = work * BYTES_PER_WORK; done < total && budget > 0; ) {
      const row = Math.floor(done / width);
      const x = done % width;
      const size = Math.min(width - x, budget);
      visit(({ start, pitch, layerPitch }) => {
        const offset = Math.floor(row / height) * layerPitch + (row % height) * pitch + x;
        if (typeof start !== "bigint") return start.subarray(offset, offset + size);
        return memory.touch(start + BigInt(offset), size, who);
      });
      done += size;
      // A short row costs as much as a long one, for being looked up.
      budget -= Math.ceil(size / 1024) * 1024;
    }
    return done === total;
  };
}
