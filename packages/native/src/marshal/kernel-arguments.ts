import { checkObject, wrongLength, wrongType } from "./checks.ts";
import { bytes, bytesOf, DIRECT_LAUNCH, int32s, putPointer, putWide, targetOf, uint64s } from "./frame.ts";
import { POINTER } from "./pointers.ts";
import { address } from "./scalars.ts";
import type { Codec, Scope } from "./scope.ts";

/** CUDA's limit on the parameters of one kernel. */
const MOST_BYTES = 32764;
// The `extra` array: BUFFER_POINTER, the block, BUFFER_SIZE, the size's address, END. The size follows it.
const BUFFER_POINTER = 1;
const BUFFER_SIZE = 2;
const SIZE = 40;
const BLOCK = 64;

function checkedLength(packed: ArrayBufferView, name: string): number {
  const length = packed.byteLength;
  if (length > MOST_BYTES) throw wrongLength(name, `at most ${MOST_BYTES}`, "bytes", length);
  return length;
}

function fillExtra(extra: number, packed: ArrayBufferView, length: number): void {
  if (packed instanceof Int32Array || packed instanceof Uint32Array) {
    for (let word = 0; word < length >> 2; word++) int32s[((extra + BLOCK) >> 2) + word] = packed[word];
  } else bytes.set(bytesOf(packed), extra + BLOCK);
  putWide(extra, BUFFER_POINTER);
  putPointer(extra + 8, extra + BLOCK);
  putWide(extra + 16, BUFFER_SIZE);
  putPointer(extra + 24, extra + SIZE);
  putWide(extra + 32, 0);
  putWide(extra + SIZE, length);
}

/** Fills the `kernelParams` slot of a direct call, and the `extra` slot after it. */
export function putPacked(at: number, packed: ArrayBufferView, name: string): void {
  const length = checkedLength(packed, name);
  putWide(at, 0);
  if (length === 0) {
    putWide(at + 8, 0);
    return;
  }
  fillExtra(DIRECT_LAUNCH, packed, length);
  putPointer(at + 8, DIRECT_LAUNCH);
}

function writePacked(at: number, packed: ArrayBufferView, name: string, scope: Scope): void {
  const length = checkedLength(packed, name);
  if (length === 0) return;
  const extra = scope.pointAt(at, BLOCK + length, 16, name);
  fillExtra(extra, packed, length);
  scope.pointers.push(extra + 8, extra + 24);
}

function writeList(at: number, values: readonly unknown[], name: string, scope: Scope): void {
  const { length } = values;
  if (length === 0) return;
  const pointers = scope.pointAt(at, 8 * length, 8, name);
  for (let index = 0; index < length; index++) {
    const value = values[index];
    const label = `${name}[${index}]`;
    if (typeof value === "bigint")
      address.write(scope.pointAt(pointers + 8 * index, 8, 8, label), value, label);
    else if (ArrayBuffer.isView(value)) {
      bytes.set(bytesOf(value), scope.pointAt(pointers + 8 * index, checkedLength(value, label), 16, label));
    } else throw wrongType(label, "a typed array that holds the argument, or a bigint", value);
  }
}

/** C's `kernelParams`, and where `hasExtra` the `extra` after it, as one value. */
export function kernelArguments(hasExtra: boolean): Codec {
  return {
    ...POINTER,
    write(at, value, name, scope) {
      if (value === null) return;
      if (Array.isArray(value)) return writeList(at, value, name, scope);
      if (hasExtra && ArrayBuffer.isView(value)) return writePacked(at + 8, value, name, scope);
      const wanted = `${hasExtra ? "a typed array, " : ""}an array with an entry for each parameter, or null`;
      checkObject(value, name, wanted);
      address.write(at, value.kernelParams, `${name}.kernelParams`);
      if (hasExtra) address.write(at + 8, value.extra, `${name}.extra`);
    },
    read(at) {
      // An address in the frame would dangle once the call has returned.
      const lasting = (place: number): bigint => (targetOf(place) < 0 ? uint64s[place >> 3] : 0n);
      const native = { kernelParams: lasting(at), extra: hasExtra ? lasting(at + 8) : 0n };
      return native.kernelParams || native.extra ? native : null;
    },
  };
}
