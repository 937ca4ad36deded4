// Numbers behind a pointer that is the host's or the device's, as the state of a handle decides.
import { wrongLength, wrongType } from "./checks.ts";
import { copyIn, DIRECT_OUTPUTS, int32s, putOutput, putWide } from "./frame.ts";
import type { Library } from "./library.ts";
import { POINTER } from "./pointers.ts";
import type { Routine } from "./routine.ts";
import { address, f32, f64, i32, type Scalar } from "./scalars.ts";
import { type Codec, type Quantity, type Scope, unused } from "./scope.ts";

interface NumberType {
  /** The typed array that holds it. */
  readonly array: string | undefined;
  readonly bytes: number;
  /** The codec of its real and imaginary parts, where a JavaScript number can be one. */
  readonly part?: Scalar<number>;
}

/** By `cudaDataType`. A 16-bit float travels as its bits. */
const NUMBER_TYPES: Readonly<Record<number, NumberType | undefined>> = {
  0: { array: "Float32Array", bytes: 4, part: f32 },
  1: { array: "Float64Array", bytes: 8, part: f64 },
  2: { array: "Uint16Array", bytes: 2 },
  4: { array: "Float32Array", bytes: 8, part: f32 },
  5: { array: "Float64Array", bytes: 16, part: f64 },
  6: { array: "Uint16Array", bytes: 4 },
  10: { array: "Int32Array", bytes: 4, part: i32 },
  12: { array: "Uint32Array", bytes: 4 },
  14: { array: "Uint16Array", bytes: 2 },
  15: { array: "Uint16Array", bytes: 4 },
  24: { array: "BigInt64Array", bytes: 8 },
  26: { array: "BigUint64Array", bytes: 8 },
};
/** No number is wider than this. */
const UNKNOWN: NumberType = { array: undefined, bytes: 16 };

/** The `cudaDataType` of a product's `alpha` and `beta`. A compute type may also be a `cudaDataType` itself. */
export function gemmScalarType(computeType: number, outputType: number): number {
  if (computeType < 64) return computeType;
  if (computeType <= 65) return 2;
  if (computeType === 72 || computeType === 73) return 10;
  const real = computeType === 70 || computeType === 71 || computeType === 79 ? 1 : 0;
  return outputType === 4 || outputType === 5 ? real + 4 : real;
}

/** What the function `name` says about the handle that lies `distance` bytes away, or about one attribute of it. */
export function asked(library: Library, name: string, distance: number, attribute?: number): Quantity {
  const answer = attribute === undefined ? 8 : 16;
  let routine: Routine | undefined;
  return {
    get(at) {
      routine ??= library.routine(name);
      int32s[0] = int32s[(at + distance) >> 2];
      int32s[1] = int32s[((at + distance) >> 2) + 1];
      putOutput(answer);
      if (attribute !== undefined) {
        int32s[2] = attribute;
        putWide(24, 4);
        putOutput(32);
      }
      routine.check(routine.call());
      return int32s[(DIRECT_OUTPUTS + answer) >> 2];
    },
  };
}

/** cuRAND cannot be asked where a generator writes. */
const hostHandles = new Set<bigint>();

/** A new handle, whose side is remembered. */
export function sidedHandle(onHost: boolean): Codec<bigint> {
  return {
    ...address,
    read(at) {
      const handle = address.read(at);
      if (onHost) hostHandles.add(handle);
      else hostHandles.delete(handle);
      return handle;
    },
  };
}

/** Zero if the handle that lies `distance` bytes away was made for the host. */
export function sideOf(distance: number): Quantity {
  return { get: (at) => Number(!hostHandles.has(address.read(at + distance))) };
}

function putArray(
  at: number,
  view: ArrayBufferView,
  { array, bytes }: NumberType,
  count: number,
  writable: boolean,
  name: string,
  scope: Scope,
): void {
  const size = bytes * count;
  if (array === undefined && !writable && count === 1 && view.byteLength <= size) {
    copyIn(scope.pointAt(at, size, 16, name), view);
    return;
  }
  if (!(view.byteLength >= size)) throw wrongLength(name, `at least ${size}`, "bytes", view.byteLength);
  if (!writable) scope.pointAtBytes(at, new Uint8Array(view.buffer, view.byteOffset, size), name);
  // C may move a complex number with an instruction that faults on a lesser alignment.
  else if (array && view.byteOffset % bytes !== 0)
    throw new RangeError(
      `${name} needs a byteOffset that is a multiple of ${bytes}, got ${view.byteOffset}.`,
    );
  else scope.attachments.push({ at, view, size, writable });
}

/**
 * `length` numbers of the `cudaDataType` that `type` gives. Where `side` is zero they are the host's: a typed array,
 * or one number that C only reads. Otherwise they are at a device address. C would crash on the wrong one.
 */
export function hostOrDevice(type: Quantity, length: Quantity, side: Quantity, writable: boolean): Codec {
  return {
    ...POINTER,
    read: unused,
    write(at, value, name, scope) {
      if (side.get(at, scope) !== 0) {
        if (typeof value === "bigint" || value === null) return address.write(at, value, name);
        throw wrongType(name, "an address, because the library is set to use device memory for it", value);
      }
      const wanted = NUMBER_TYPES[type.get(at, scope)] ?? UNKNOWN;
      const count = Math.max(0, length.get(at, scope));
      const part = writable || count !== 1 ? undefined : wanted.part;
      if (part && typeof value === "number")
        return part.write(scope.pointAt(at, wanted.bytes, 16, name), value, name);
      if (
        ArrayBuffer.isView(value) &&
        (!wanted.array || wanted.array === (value as Int8Array)[Symbol.toStringTag])
      )
        return putArray(at, value, wanted, count, writable, name, scope);
      const isComplex = part !== undefined && wanted.bytes > part.size;
      if (isComplex && typeof value === "object" && value !== null && "x" in value && "y" in value) {
        const place = scope.pointAt(at, wanted.bytes, 16, name);
        part.write(place, value.x, name);
        return part.write(place + part.size, value.y, name);
      }
      const forms = `${part ? "a number, " : ""}${isComplex ? "{ x, y }, " : ""}${part ? "or " : ""}`;
      const reason =
        typeof value === "bigint" ? ", because the library is set to use host memory for it" : "";
      throw wrongType(name, `${forms}a ${wanted.array ?? "typed array"}${reason}`, value);
    },
  };
}
