// The common types have functions of their own, so that V8 keeps each one's feedback apart and inlines it.
import { wrongType, wrongValue } from "./checks.ts";
import {
  bytes,
  float32s,
  float64s,
  getWide,
  int32s,
  int64s,
  putNull,
  putWide,
  uint32s,
  uint64s,
} from "./frame.ts";

/** A codec that needs no scope and runs none of the caller's code. */
export interface Scalar<Value> {
  readonly size: number;
  readonly align: number;
  write(at: number, value: unknown, name: string): void;
  read(at: number): Value;
}

function notInteger(name: string, least: number | bigint, most: number | bigint, value: unknown): Error {
  const wide = typeof most === "bigint" && typeof value === "bigint";
  const wanted =
    typeof most === "bigint" && Number.isInteger(value) && !Number.isSafeInteger(value)
      ? "a bigint for an integer this large"
      : `an integer from ${least} to ${most}`;
  return wrongValue(name, wanted, value, typeof value === "number" || wide);
}

export const i32: Scalar<number> = {
  size: 4,
  align: 4,
  write(at, value, name) {
    if (typeof value !== "number" || (value | 0) !== value)
      throw notInteger(name, -(2 ** 31), 2 ** 31 - 1, value);
    int32s[at >> 2] = value;
  },
  read: (at) => int32s[at >> 2],
};

export const u32: Scalar<number> = {
  size: 4,
  align: 4,
  write(at, value, name) {
    if (typeof value !== "number" || value >>> 0 !== value) throw notInteger(name, 0, 2 ** 32 - 1, value);
    uint32s[at >> 2] = value;
  },
  read: (at) => uint32s[at >> 2],
};

/** A count of bytes or items: a `size_t`. */
export const size: Scalar<number> = {
  size: 8,
  align: 8,
  write(at, value, name) {
    if (Number.isSafeInteger(value) && (value as number) >= 0) putWide(at, value as number);
    else if (typeof value === "bigint" && BigInt.asUintN(64, value) === value) uint64s[at >> 3] = value;
    else throw notInteger(name, 0, 2n ** 64n - 1n, value);
  },
  read: getWide,
};

export const u64: Scalar<bigint> = { size: 8, align: 8, write: size.write, read: (at) => uint64s[at >> 3] };

export const i64: Scalar<bigint> = {
  size: 8,
  align: 8,
  write(at, value, name) {
    if (Number.isSafeInteger(value)) {
      int32s[at >> 2] = value as number;
      int32s[(at >> 2) + 1] = Math.floor((value as number) / 2 ** 32);
    } else if (typeof value === "bigint" && BigInt.asIntN(64, value) === value) int64s[at >> 3] = value;
    else throw notInteger(name, -(2n ** 63n), 2n ** 63n - 1n, value);
  },
  read: (at) => int64s[at >> 3],
};

/** A count that may be negative: an `ssize_t`. */
export const signedSize: Scalar<number> = { ...i64, read: (at) => Number(int64s[at >> 3]) };

/** A handle or an address. A number is refused, as it is nearly always a misplaced argument. */
export const address: Scalar<bigint> = {
  size: 8,
  align: 8,
  write(at, value, name) {
    if (typeof value === "bigint" && BigInt.asUintN(64, value) === value) uint64s[at >> 3] = value;
    else if (value === null) putNull(at);
    else
      throw wrongValue(
        name,
        "a handle or address (an unsigned 64-bit bigint)",
        value,
        typeof value === "bigint",
      );
  },
  read: (at) => uint64s[at >> 3],
};

function narrow(width: number, signed: boolean): Scalar<number> {
  const least = signed ? -(2 ** (8 * width - 1)) : 0;
  const most = least + 2 ** (8 * width) - 1;
  return {
    size: width,
    align: width,
    write(at, value, name) {
      if (typeof value !== "number" || !Number.isInteger(value) || value < least || value > most) {
        throw notInteger(name, least, most, value);
      }
      if (signed) bytes.writeIntLE(value, at, width);
      else bytes.writeUIntLE(value, at, width);
    },
    read: (at) => (signed ? bytes.readIntLE(at, width) : bytes.readUIntLE(at, width)),
  };
}

export const i8 = narrow(1, true);
export const u8 = narrow(1, false);
export const i16 = narrow(2, true);
export const u16 = narrow(2, false);

/** C's `long` has 32 bits on Windows. It is a bigint everywhere. */
function long(wide: Scalar<bigint>, windows: Scalar<number>): Scalar<bigint> {
  if (process.platform !== "win32") return wide;
  return {
    ...windows,
    write: (at, value, name) => windows.write(at, typeof value === "bigint" ? Number(value) : value, name),
    read: (at) => BigInt(windows.read(at)),
  };
}

export const signedLong = long(i64, i32);
export const unsignedLong = long(u64, u32);

function floating(numbers: Float32Array | Float64Array): Scalar<number> {
  const width = numbers.BYTES_PER_ELEMENT;
  return {
    size: width,
    align: width,
    write(at, value, name) {
      if (typeof value !== "number") throw wrongType(name, "a number", value);
      numbers[at / width] = value;
    },
    read: (at) => numbers[at / width],
  };
}

export const f32 = floating(float32s);
export const f64 = floating(float64s);

function truth(integer: Scalar<number>): Scalar<boolean> {
  return {
    ...integer,
    write(at, value, name) {
      if (typeof value !== "boolean") throw wrongType(name, "true or false", value);
      integer.write(at, Number(value), name);
    },
    read: (at) => integer.read(at) !== 0,
  };
}

export const bool = truth(u8);
export const bool32 = truth(u32);

/** A `char` that names a choice, as in LAPACK. */
export const letter: Scalar<string> = {
  size: 1,
  align: 1,
  write(at, value, name) {
    if (typeof value !== "string" || !/^[A-Za-z]$/.test(value)) throw wrongType(name, "one letter", value);
    bytes[at] = value.charCodeAt(0);
  },
  read: (at) => String.fromCharCode(bytes[at]),
};
