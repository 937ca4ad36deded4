// The memory through which every call passes. From the bottom: argument slots, the outputs and kernel
// arguments of calls that need no scratch memory, then a stack of scratch memory. Cells that C may
// keep are taken from the top.
import { type Addon, addon } from "@cuda-node/native/internal";

/** The system maps a page only when it is first written. */
export const FRAME_BYTES = 8 * 2 ** 20;
/** An output of a direct call lies this far above its argument's slot. */
export const DIRECT_OUTPUTS = 256;
export const DIRECT_LAUNCH = 512;
/** The room for each slot's text, in the place of a direct launch's arguments. */
const DIRECT_TEXT_BYTES = 1024;
const STACK = 36 * 1024;

const buffer = new ArrayBuffer(FRAME_BYTES);
export const bytes = Buffer.from(buffer);
export const int32s = new Int32Array(buffer);
export const uint32s = new Uint32Array(buffer);
export const int64s = new BigInt64Array(buffer);
export const uint64s = new BigUint64Array(buffer);
export const float32s = new Float32Array(buffer);
export const float64s = new Float64Array(buffer);

/** The halves of the frame's address. Arithmetic on the whole would allocate heap numbers. */
let baseLow = 0;
let baseHigh = 0;
let framed = false;
let top = STACK;
let limit = FRAME_BYTES;
const freeCells = new Map<number, number[]>();

/** The addon, once it knows the frame. Addresses in the frame are valid only after this. */
export function framedAddon(): Addon {
  const native = addon();
  if (!framed) {
    putWide(0, native.setFrame(bytes));
    [baseLow, baseHigh] = int32s;
    framed = true;
    putExtra(DIRECT_LAUNCH);
  }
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
  const low = (baseLow + target) | 0;
  int32s[at >> 2] = low;
  int32s[(at >> 2) + 1] = low >= 0 && baseLow < 0 ? baseHigh + 1 : baseHigh;
}

/** The place in the frame that a stored pointer leads to, or -1 when it leads elsewhere. */
export function targetOf(at: number): number {
  const low = int32s[at >> 2];
  const target = (low - baseLow) | 0;
  const high = low >= 0 && baseLow < 0 ? baseHigh + 1 : baseHigh;
  return target >= 0 && target < FRAME_BYTES && int32s[(at >> 2) + 1] === high ? target : -1;
}

export function putNull(at: number): void {
  int32s[at >> 2] = 0;
  int32s[(at >> 2) + 1] = 0;
}

// A launch's `extra` array is followed by the size of the packed arguments, and then by those.
export const EXTRA_SIZE = 40;
export const EXTRA_BLOCK = 64;
const LAUNCH_PARAM_BUFFER_POINTER = 1;
const LAUNCH_PARAM_BUFFER_SIZE = 2;

/** Lays out an `extra` array in zeroed memory, which supplies its end marker. */
export function putExtra(at: number): void {
  int32s[at >> 2] = LAUNCH_PARAM_BUFFER_POINTER;
  putPointer(at + 8, at + EXTRA_BLOCK);
  int32s[(at + 16) >> 2] = LAUNCH_PARAM_BUFFER_SIZE;
  putPointer(at + 24, at + EXTRA_SIZE);
}

/** Points an argument of a direct call at its output, which starts as zero. */
export function putOutput(at: number): void {
  putPointer(at, at + DIRECT_OUTPUTS);
  putNull(at + DIRECT_OUTPUTS);
}

export function stackTop(): number {
  return top;
}

export function setStackTop(at: number): void {
  top = at;
}

function tooLarge(name: string): RangeError {
  return new RangeError(
    `${name} is too large: a call's structs and arrays may take ${FRAME_BYTES >> 20} MiB.`,
  );
}

/** Takes scratch memory, which lasts until the stack's top is set back. The caller must write all of it. */
export function reserve(size: number, align: number, name: string): number {
  // The buffer itself is aligned to 16 at best, so alignment goes by the real address.
  const at = top + ((0 - baseLow - top) & (align - 1));
  if (!(size >= 0 && size <= limit - at)) throw tooLarge(name);
  top = at + ((size + 15) & ~15);
  return at;
}

/** The same, zeroed. */
export function allocate(size: number, align: number, name: string): number {
  const at = reserve(size, align, name);
  const words = int32s;
  const end = top;
  // A call to `fill` costs more than clearing a small struct.
  if (size > 256) words.fill(0, at >> 2, end >> 2);
  else for (let word = at >> 2; word < end >> 2; word++) words[word] = 0;
  return at;
}

/** Whether something that could travel outside the frame should be copied into it. */
export function fitsEasily(size: number): boolean {
  return size <= 64 * 1024 && top < FRAME_BYTES / 4;
}

/** The most bytes that a text and its zero byte can take. No UTF-16 unit needs more than three. */
export function textBytes(text: string): number {
  return 3 * text.length + 1;
}

/** Writes a text and a zero byte, and returns the text's length in bytes. */
function writeText(at: number, text: string): number {
  // A loop beats the call into Node for a short ASCII text.
  let length = 0;
  if (text.length <= 28) {
    for (; length < text.length; length++) {
      const code = text.charCodeAt(length);
      if (code > 0x7f) break;
      bytes[at + length] = code;
    }
  }
  if (length < text.length) length = bytes.write(text, at);
  bytes[at + length] = 0;
  return length;
}

/** Writes a text that {@link fitsEasily} at the stack's top, and takes the memory that it needed. */
export function pushText(at: number, text: string): number {
  const length = writeText(at, text);
  top = at + ((length + 16) & ~15);
  return length;
}

/** Points an argument of a direct call at a text. False means that `value` is too long for that, or is no good. */
export function putText(at: number, value: unknown): boolean {
  if (typeof value !== "string" || textBytes(value) > DIRECT_TEXT_BYTES || value.includes("\0")) return false;
  const place = DIRECT_LAUNCH + EXTRA_BLOCK + (at >> 3) * DIRECT_TEXT_BYTES;
  writeText(place, value);
  putPointer(at, place);
  return true;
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

/** Copies a view to an aligned place. Making a view of its bytes would cost more than a short copy. */
export function copyIn(at: number, view: ArrayBufferView): void {
  if (view instanceof Uint8Array) bytes.set(view, at);
  else if (view instanceof Int32Array) int32s.set(view, at >> 2);
  else if (view instanceof Float32Array) float32s.set(view, at >> 2);
  else if (view instanceof Uint32Array) uint32s.set(view, at >> 2);
  else if (view instanceof Float64Array) float64s.set(view, at >> 3);
  else bytes.set(bytesOf(view), at);
}

/** A copy of part of the frame. */
export function copyOut(at: number, size: number): Uint8Array {
  return new Uint8Array(new Uint8Array(buffer, at, size));
}

/** The text before the first zero byte. */
export function textOf(content: Uint8Array): string {
  const end = content.indexOf(0);
  return Buffer.from(content.buffer, content.byteOffset, end < 0 ? content.length : end).toString();
}
