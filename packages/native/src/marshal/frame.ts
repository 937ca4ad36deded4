// The memory through which every call passes. From the bottom: argument slots, the outputs and kernel
// arguments of calls that need no scratch memory, then a stack of scratch memory. Cells that C may
// keep are taken from the top.
import { type Addon, addon } from "../addon.ts";

/** The system maps a page only when it is first written. */
export const FRAME_BYTES = 8 * 2 ** 20;
/** An output of a direct call lies this far above its argument's slot. */
export const DIRECT_OUTPUTS = 256;
export const DIRECT_LAUNCH = 512;
const STACK = 36 * 1024;

const buffer = new ArrayBuffer(FRAME_BYTES);
export const bytes = Buffer.from(buffer);
export const int32s = new Int32Array(buffer);
export const uint32s = new Uint32Array(buffer);
export const int64s = new BigInt64Array(buffer);
export const uint64s = new BigUint64Array(buffer);
export const float32s = new Float32Array(buffer);
export const float64s = new Float64Array(buffer);

let base = 0;
let top = STACK;
let limit = FRAME_BYTES;
const freeCells = new Map<number, number[]>();

/** The addon, once it knows the frame. Addresses in the frame are valid only after this. */
export function framedAddon(): Addon {
  const native = addon();
  base ||= native.setFrame(bytes);
  return native;
}

/** Stores a non-negative safe integer as 64 bits, without making a bigint. */
export function putWide(at: number, value: number): void {
  uint32s[at >> 2] = value;
  uint32s[(at >> 2) + 1] = value / 2 ** 32;
}

export function getWide(at: number): number {
  return uint32s[at >> 2] + uint32s[(at >> 2) + 1] * 2 ** 32;
}

/** Stores the address of a place in the frame. */
export function putPointer(at: number, target: number): void {
  putWide(at, base + target);
}

/** The place in the frame that a stored pointer leads to, or -1 when it leads elsewhere. */
export function targetOf(at: number): number {
  const target = getWide(at) - base;
  return target >= 0 && target < FRAME_BYTES ? target : -1;
}

/** Points an argument of a direct call at its output, which starts as zero. */
export function putOutput(at: number): void {
  putPointer(at, at + DIRECT_OUTPUTS);
  putWide(at + DIRECT_OUTPUTS, 0);
}

export function stackTop(): number {
  return top;
}

export function setStackTop(at: number): void {
  top = at;
}

/** Takes zeroed scratch memory, which lasts until the stack's top is set back. */
export function allocate(size: number, align: number, name: string): number {
  // The buffer itself is aligned to 16 at best, so alignment goes by the real address.
  const at = top + (-(base + top) & (align - 1));
  const end = at + Math.ceil(size / 16) * 16;
  if (!(end <= limit && size >= 0)) {
    throw new RangeError(
      `${name} is too large: a call's structs and arrays may take ${FRAME_BYTES >> 20} MiB.`,
    );
  }
  top = end;
  // A call to `fill` costs more than clearing a small struct.
  if (size > 256) bytes.fill(0, at, end);
  else for (let word = at >> 2; word < end >> 2; word++) int32s[word] = 0;
  return at;
}

/** Takes zeroed memory that C may use after the call. */
export function takeCell(size: number, name: string): number {
  let at = freeCells.get(size)?.pop();
  if (at === undefined) {
    at = limit - Math.ceil(size / 16) * 16;
    if (at < FRAME_BYTES / 2 || at < top) throw new RangeError(`${name}: too much memory is held for C.`);
    limit = at;
  }
  bytes.fill(0, at, at + size);
  return at;
}

export function releaseCell(at: number, size: number): void {
  const cells = freeCells.get(size) ?? [];
  cells.push(at);
  freeCells.set(size, cells);
}

/** A view's bytes, without a copy. */
export function bytesOf(view: ArrayBufferView): Uint8Array {
  return view instanceof Uint8Array ? view : new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** A copy of part of the frame. */
export function copyOut(at: number, size: number): Uint8Array {
  return new Uint8Array(buffer, at, size).slice();
}

/** The text before the first zero byte. */
export function textOf(content: Uint8Array): string {
  const end = content.indexOf(0);
  return Buffer.from(content.buffer, content.byteOffset, end < 0 ? content.length : end).toString();
}
