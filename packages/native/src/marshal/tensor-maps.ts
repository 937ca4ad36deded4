// The straight-line path of the tensor-map encoders, which programs call for every tile shape.
import { checkList, wrongLength } from "./checks.ts";
import { allocate, reserve, uint64s } from "./frame.ts";
import { i32, u32, u64 } from "./scalars.ts";

export { putPointer, setStackTop, stackTop } from "./frame.ts";

const MAP_BYTES = 128;
const SLAB_BYTES = 256 * MAP_BYTES;

export function lengthOf(values: unknown, name: string): number {
  checkList(values, name);
  return values.length;
}

function roomFor(values: unknown, wanted: number, width: number, name: string): number {
  checkList(values, name);
  if (values.length !== wanted) throw wrongLength(name, wanted, "items", values.length);
  return reserve(wanted * width, 8, name);
}

// One function for each type, so that its codec is inlined. Each returns the place of the array.

export function pushU64(values: ArrayLike<unknown>, wanted: number, name: string): number {
  const at = roomFor(values, wanted, 8, name);
  for (let index = 0; index < wanted; index++) u64.write(at + 8 * index, values[index], name);
  return at;
}

export function pushU32(values: ArrayLike<unknown>, wanted: number, name: string): number {
  const at = roomFor(values, wanted, 4, name);
  for (let index = 0; index < wanted; index++) u32.write(at + 4 * index, values[index], name);
  return at;
}

export function pushI32(values: ArrayLike<unknown>, wanted: number, name: string): number {
  const at = roomFor(values, wanted, 4, name);
  for (let index = 0; index < wanted; index++) i32.write(at + 4 * index, values[index], name);
  return at;
}

export function pushTensorMap(): number {
  return allocate(MAP_BYTES, MAP_BYTES, "A tensor map");
}

let slab = new BigUint64Array(0);
let slabBuffer = slab.buffer;
let used = SLAB_BYTES;

function renewSlab(): void {
  slabBuffer = new ArrayBuffer(SLAB_BYTES);
  // Transferring it with one map would empty the others.
  process.getBuiltinModule("node:worker_threads").markAsUntransferable(slabBuffer);
  slab = new BigUint64Array(slabBuffer);
  used = 0;
}

/** Maps share an ArrayBuffer, as small Buffers do: one of its own would cost more than the rest of the call. */
export function readTensorMap(at: number): { opaque: Uint8Array } {
  if (used === SLAB_BYTES) renewSlab();
  const from = uint64s;
  const to = slab;
  const start = used;
  for (let word = 0; word < MAP_BYTES >> 3; word++) to[(start >> 3) + word] = from[(at >> 3) + word];
  used += MAP_BYTES;
  return { opaque: new Uint8Array(slabBuffer, start, MAP_BYTES) };
}
