import { checkObject, wrongLength, wrongValue } from "./checks.ts";
import {
  allocate,
  bytes,
  bytesOf,
  copyIn,
  DIRECT_LAUNCH,
  EXTRA_BLOCK,
  EXTRA_SIZE,
  int32s,
  putExtra,
  putNull,
  putPointer,
  reserve,
  setStackTop,
  stackTop,
  targetOf,
  uint64s,
} from "./frame.ts";
import { POINTER } from "./pointers.ts";
import { address } from "./scalars.ts";
import type { Codec, Scope } from "./scope.ts";

/** CUDA's limit on the parameters of one kernel. */
const MOST_BYTES = 32764;

function checkLength(length: number, name: string): number {
  if (length > MOST_BYTES) throw wrongLength(name, `at most ${MOST_BYTES}`, "bytes", length);
  return length;
}

const directBlock = new Uint8Array(bytes.buffer, DIRECT_LAUNCH + EXTRA_BLOCK, MOST_BYTES);

/** Fills the `kernelParams` slot of a direct call, and the `extra` slot after it. */
export function putPacked(at: number, packed: ArrayBufferView, name: string): void {
  const content = bytesOf(packed);
  const length = checkLength(content.length, name);
  putNull(at);
  if (length === 0) {
    putNull(at + 8);
    return;
  }
  directBlock.set(content);
  int32s[(DIRECT_LAUNCH + EXTRA_SIZE) >> 2] = length;
  putPointer(at + 8, DIRECT_LAUNCH);
}

function writePacked(at: number, packed: ArrayBufferView, name: string, scope: Scope): void {
  const content = bytesOf(packed);
  const length = checkLength(content.length, name);
  if (length === 0) return;
  const extra = scope.pointAt(at, EXTRA_BLOCK + length, 16, name);
  putExtra(extra);
  scope.notePointer(extra + 8);
  scope.notePointer(extra + 24);
  int32s[(extra + EXTRA_SIZE) >> 2] = length;
  bytes.set(content, extra + EXTRA_BLOCK);
}

/** Writes the arguments and an array of their addresses, and returns the place of that array. */
function pushList(values: readonly unknown[], length: number, name: string, scope?: Scope): number {
  const pointers = reserve(8 * length, 8, name);
  for (let index = 0; index < length; index++) {
    const value = values[index];
    const isView = ArrayBuffer.isView(value);
    if (!isView && (typeof value !== "bigint" || BigInt.asUintN(64, value) !== value)) {
      const wanted = "a typed array that holds the argument, or an unsigned 64-bit bigint";
      throw wrongValue(`${name}[${index}]`, wanted, value, typeof value === "bigint");
    }
    const place = allocate(isView ? checkLength(value.byteLength, name) : 8, 16, name);
    if (isView) copyIn(place, value);
    else uint64s[place >> 3] = value as bigint;
    putPointer(pointers + 8 * index, place);
    scope?.notePointer(pointers + 8 * index);
  }
  return pointers;
}

function writeList(at: number, values: readonly unknown[], name: string, scope: Scope): void {
  const { length } = values;
  if (length === 0) return;
  putPointer(at, pushList(values, length, name, scope));
  scope.notePointer(at);
}

/** Fills the same slots as {@link putPacked}, from a list. Its scratch memory is given back at once: nothing runs before the call. */
export function putListed(at: number, values: readonly unknown[], name: string): void {
  const top = stackTop();
  try {
    const { length } = values;
    const pointers = pushList(values, length, name);
    if (length === 0) putNull(at);
    else putPointer(at, pointers);
    putNull(at + 8);
  } finally {
    setStackTop(top);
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
