// Runs a kernel's function as plain JavaScript, for one thread.
import { decodeFloats, encodeFloats } from "@cuda-node/core";

/** What the launch must fail with. */
export class Failure extends Error {}

const ARRAYS = {
  bool: Uint8Array,
  u8: Uint8Array,
  i8: Int8Array,
  u16: Uint16Array,
  i16: Int16Array,
  u32: Uint32Array,
  i32: Int32Array,
  u64: BigUint64Array,
  i64: BigInt64Array,
  f8e4m3: Uint8Array,
  f8e5m2: Uint8Array,
  f16: Uint16Array,
  bf16: Uint16Array,
  f32: Float32Array,
  f64: Float64Array,
};

const isSmallFloat = (type) => /^(f8|b?f16)/.test(type);

function placeOf(key, length, where = `a length of ${length}`) {
  const index = Number(key);
  // A message has an index of up to 64 bits, and one that JavaScript has rounded may have more digits there.
  if (!Number.isSafeInteger(index)) throw new Failure("The index ");
  if (index < 0 || index >= length) throw new Failure(`The index ${index} is outside ${where},`);
  return index;
}

/** A list whose every access is checked. */
export function checked(list, read = (item) => item, write = (item) => item, methods = {}) {
  const memory = new Proxy(methods, {
    get(_, key) {
      if (key === "length") return list.length;
      if (key === Symbol.iterator)
        return function* () {
          for (const item of list) yield read(item);
        };
      return Object.hasOwn(methods, key) ? methods[key] : read(list[placeOf(key, list.length)]);
    },
    set(_, key, value) {
      list[placeOf(key, list.length)] = write(value);
      return true;
    },
  });
  return memory;
}

function memoryOver(type, array) {
  const methods = { subarray: (start, end) => memoryOver(type, array.subarray(start, end)) };
  if (type === "bool") return checked(array, Boolean, (value) => Number(Boolean(value)), methods);
  if (!isSmallFloat(type)) return checked(array, undefined, undefined, methods);
  const read = (bits) => decodeFloats(type, ARRAYS[type].of(bits))[0];
  return checked(array, read, (value) => encodeFloats(type, [Number(value)])[0], methods);
}

/** Memory as a kernel sees it. */
export function memoryOf(type, length, bytes = new ArrayBuffer(8 * length), offset = 0) {
  return memoryOver(type, new ARRAYS[type](bytes, offset, length));
}

/** Memory as an array with two axes. */
export function gridOf(memory, shape, strides = [shape[1], 1]) {
  const at = (...indices) =>
    indices.reduce(
      (sum, index, axis) =>
        sum + strides[axis] * placeOf(index, shape[axis], `axis ${axis}, whose size is ${shape[axis]}`),
      0,
    );
  return { get: (i, j) => memory[at(i, j)], set: (i, j, value) => (memory[at(i, j)] = value) };
}

const atomic = (update) => (memory, index, value) => {
  const old = memory[index];
  memory[index] = update(old, value);
  return old;
};

export function cast(type, given) {
  const memory = memoryOf(type, 1);
  const number = Number(given);
  if (/^[iu]64/.test(type))
    memory[0] = typeof given === "bigint" ? given : Number.isFinite(number) ? BigInt(Math.trunc(number)) : 0n;
  else
    memory[0] = typeof given === "bigint" && /^[iu]/.test(type) ? Number(BigInt.asIntN(32, given)) : number;
  return memory[0];
}

export const thread = {
  ...Object.fromEntries(Object.keys(ARRAYS).map((type) => [type, (value) => cast(type, value)])),
  local: (type, size) =>
    size.length ? gridOf(memoryOf(type, size[0] * size[1]), size) : memoryOf(type, size),
  index: { x: 0, y: 0 },
  threadIdx: { x: 0, y: 0 },
  blockDim: { x: 1, y: 1 },
  gridSize: { x: 1, y: 1 },
  atomicAdd: atomic((a, b) => a + b),
  atomicSub: atomic((a, b) => a - b),
  atomicMax: atomic(Math.max),
  atomicXor: atomic((a, b) => a ^ b),
  atomicExchange: atomic((_, b) => b),
  popCount: (value) => (value >>> 0).toString(2).replaceAll("0", "").length,
};
