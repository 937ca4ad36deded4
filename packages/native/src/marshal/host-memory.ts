// The caller's own memory and code.
import { checkText, wrongLength, wrongType } from "./checks.ts";
import { bytesOf } from "./frame.ts";
import { POINTER } from "./pointers.ts";
import { address } from "./scalars.ts";
import { type Codec, type Quantity, type Scope, type Sibling, unused } from "./scope.ts";

function checkBorrowed(value: unknown, name: string, borrows: boolean): void {
  if (!borrows) throw wrongType(name, "an address, because C uses this memory after the call", value);
}

/**
 * Memory that C uses during the call: a typed array of at least `extent` bytes, or an address.
 * An infinite extent means that, with these arguments, C keeps the pointer.
 */
export function hostMemory(extent: Quantity, writable: boolean): Codec<bigint> {
  return {
    ...address,
    write(at, value, name, scope) {
      if (typeof value === "bigint" || value === null) return address.write(at, value, name);
      if (!ArrayBuffer.isView(value)) throw wrongType(name, "a typed array or an address", value);
      const size = extent.get(at, scope);
      checkBorrowed(value, name, scope.borrows && size !== Infinity);
      if (!(value.byteLength >= size)) throw wrongLength(name, `at least ${size}`, "bytes", value.byteLength);
      scope.attachments.push({ at, view: value, size, writable });
    },
  };
}

/** How far a pitched copy reaches. A pitch or layer height of zero stands for the copy's own. */
export function reach(
  [x, y, z]: readonly number[],
  [width, height, depth]: readonly number[],
  pitch: number,
  layerHeight: number,
): number {
  if (width * height * depth === 0) return 0;
  const lastRow = (z + depth - 1) * (layerHeight || y + height) + y + height - 1;
  return lastRow * (pitch || x + width) + x + width;
}

/** Passes code with a zero byte after it, where C stops reading text. Returns its length without that. */
function passCode(at: number, value: unknown, name: string, scope: Scope): number {
  if (typeof value === "string") {
    checkText(value, name);
    return scope.pointAtText(at, value, name);
  }
  if (!ArrayBuffer.isView(value)) throw wrongType(name, "a typed array or a string", value);
  const content = bytesOf(value);
  scope.pointAtBytes(at, content.at(-1) === 0 ? content : Buffer.concat([content, Buffer.alloc(1)]), name);
  return content.length;
}

const ELF = 0x464c457f;
const FATBIN = 0xba55ed50;

/** How many bytes a cubin or fatbin says that it has. Anything else makes no claim. */
function claimedLength(code: ArrayBufferView): number {
  const header = new DataView(code.buffer, code.byteOffset, code.byteLength);
  const magic = header.byteLength >= 4 ? header.getUint32(0, true) : 0;
  const short = (at: number): number => header.getUint16(at, true);
  const wide = (at: number): number => Number(header.getBigUint64(at, true));
  if (magic === FATBIN) return header.byteLength < 16 ? 16 : short(6) + wide(8);
  if (magic !== ELF) return 0;
  if (header.byteLength < 64) return 64;
  const programTableEnd = wide(32) + short(54) * short(56);
  const sectionTableEnd = wide(40) + short(58) * short(60);
  return Math.max(programTableEnd, sectionTableEnd);
}

/** Code whose end C finds by itself: text, bytes or an address. */
export const image: Codec = {
  ...POINTER,
  write(at, value, name, scope) {
    if (typeof value === "bigint") return address.write(at, value, name);
    checkBorrowed(value, name, scope.borrows);
    if (ArrayBuffer.isView(value) && claimedLength(value) > value.byteLength) {
      throw new RangeError(
        `${name} is cut short: its header says ${claimedLength(value)} bytes, and it has ${value.byteLength}.`,
      );
    }
    passCode(at, value, name, scope);
  },
  read: unused,
};

/** Text or bytes whose length goes to `count`. Some libraries count a text's zero byte, and some refuse it. */
export function sizedImage(count: Sibling, countsZero: boolean): Codec {
  return {
    ...POINTER,
    write(at, value, name, scope) {
      const length = passCode(at, value, name, scope);
      count.set(at, countsZero && typeof value === "string" ? length + 1 : length, name, scope);
    },
    read: unused,
  };
}

/** The copies that C may still read. */
const keptImages = new Set<Uint8Array>();

/** Bytes whose length goes to `count`, and which C reads after the call. It gets a copy, which lasts until it is released. */
export function keptImage(count: Sibling): Codec {
  return {
    ...POINTER,
    write(at, value, name, scope) {
      if (!ArrayBuffer.isView(value)) throw wrongType(name, "a typed array", value);
      const view = new Uint8Array(bytesOf(value));
      count.set(at, view.length, name, scope);
      scope.attachments.push({ at, view, size: view.length, writable: false });
      keptImages.add(view);
      scope.releases.push(() => keptImages.delete(view));
    },
    read: unused,
  };
}
