// The straight-line path of the tensor-map encoders, which programs call for every tile shape.
import { addon } from "@cuda-node/native/internal";
import { checkList, wrongLength } from "./checks.ts";
import { putWide, reserve, uint32s, uint64s } from "./frame.ts";
import { i32, u32, u64 } from "./scalars.ts";

export { putPointer, setStackTop, stackTop } from "./frame.ts";

const MAP_BYTES = 128;
const SLAB_BYTES = 256 * MAP_BYTES;

export function lengthOf(values: unknown, name: string): number {
  if (!Array.isArray(values)) checkList(values, name);
  return values.length;
}

function roomFor(values: unknown, wanted: number, width: number, name: string): number {
  const length = lengthOf(values, name);
  if (length !== wanted) throw wrongLength(name, wanted, "items", length);
  return reserve(wanted * width, 8, name);
}

// Each of these returns the place of the array. They store the usual items themselves, because an encoder
// is too long for V8 to inline the codecs too.

export function pushU64(values: ArrayLike<unknown>, wanted: number, name: string): number {
  const at = roomFor(values, wanted, 8, name);
  for (let index = 0; index < wanted; index++) {
    const value = values[index];
    if (typeof value === "bigint" && BigInt.asUintN(64, value) === value) uint64s[(at >> 3) + index] = value;
    else u64.write(at + 8 * index, value, name);
  }
  return at;
}

export function pushU32(values: ArrayLike<unknown>, wanted: number, name: string): number {
  const at = roomFor(values, wanted, 4, name);
  for (let index = 0; index < wanted; index++) {
    const value = values[index];
    if (typeof value === "number" && value >>> 0 === value) uint32s[(at >> 2) + index] = value;
    else u32.write(at + 4 * index, value, name);
  }
  return at;
}

export function pushI32(values: ArrayLike<unknown>, wanted: number, name: string): number {
  const at = roomFor(values, wanted, 4, name);
  for (let index = 0; index < wanted; index++) i32.write(at + 4 * index, values[index], name);
  return at;
}

// Maps share an ArrayBuffer, as small Buffers do: one of its own would cost more than the rest of the call.
let slab = new Uint8Array(0);
let slabBuffer = slab.buffer;
let slabAddress = 0;
let next = 0;

function renewSlab(): void {
  slab = new Uint8Array(SLAB_BYTES);
  slabBuffer = slab.buffer;
  // Transferring it with one map would empty the others.
  process.getBuiltinModule("node:worker_threads").markAsUntransferable(slabBuffer);
  slabAddress = Number(addon().addressOf(slab));
  next = -slabAddress & (MAP_BYTES - 1);
}

/** Points a slot at a new map for C to fill. None of the caller's code may run between this and the call. */
export function putTensorMap(at: number): { opaque: Uint8Array } {
  // A slab that has been detached has no length.
  if (next + MAP_BYTES > slab.length) renewSlab();
  const start = next;
  next += MAP_BYTES;
  putWide(at, slabAddress + start);
  return { opaque: new Uint8Array(slabBuffer, start, MAP_BYTES) };
}
