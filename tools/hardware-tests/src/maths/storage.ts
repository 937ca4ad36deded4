// Matrices in the types and places that the libraries take.
import { expect, onTestFinished } from "vitest";
import { driver } from "../bindings.ts";
import { type Matrix, matrix, transpose } from "./matrices.ts";

/** BLAS's letters, and `b` for bfloat16, `i` and `l` for 32-bit and 64-bit integers, and `u` for bytes. */
export type Kind = "s" | "d" | "c" | "z" | "h" | "b" | "i" | "l" | "u";

export const DATA_TYPES = { s: 0, d: 1, c: 4, z: 5, h: 2, b: 14, i: 10, l: 24, u: 8 } as const;
export const isComplex = (kind: Kind): boolean => kind === "c" || kind === "z";
export const realKind = (kind: Kind): Kind => (kind === "c" ? "s" : kind === "z" ? "d" : kind);

const floatBits = (value: number): number => new Uint32Array(Float32Array.of(value).buffer)[0];
const fromBits = (bits: number): number => new Float32Array(Uint32Array.of(bits).buffer)[0];
/** Multiplying by this moves a half's exponent to a float's, and back. */
const HALF_BIAS = 2 ** 112;

export function encode(values: Matrix, kind: Kind) {
  const parts = transpose(values)
    .flat()
    .flatMap(({ x, y }) => (isComplex(kind) ? [x, y] : [x]));
  if (kind === "l") return BigInt64Array.from(parts, BigInt);
  if (kind === "b") return Uint16Array.from(parts, (part) => floatBits(part) >>> 16);
  if (kind === "h")
    return Uint16Array.from(parts, (part) => (floatBits(part / HALF_BIAS) >>> 13) | (part < 0 ? 0x8000 : 0));
  if (kind === "u") return Uint8Array.from(parts);
  return kind === "i"
    ? Int32Array.from(parts)
    : realKind(kind) === "s"
      ? Float32Array.from(parts)
      : Float64Array.from(parts);
}

/** The values of `data`, in the shape of `like`. */
export function decode(data: ArrayLike<number | bigint>, like: Matrix, kind: Kind): Matrix {
  const parts = Array.from(data, Number).map((part) => {
    if (kind === "h") return fromBits(((part & 0x8000) << 16) | ((part & 0x7fff) << 13)) * HALF_BIAS;
    return kind === "b" ? fromBits(part << 16) : part;
  });
  return matrix(like.length, like[0].length, (i, j) => {
    const index = i + j * like.length;
    return isComplex(kind) ? { x: parts[2 * index], y: parts[2 * index + 1] } : parts[index];
  });
}

/** Makes something last as long as the test. */
export function owned<Handle>(made: Handle, destroy: (made: Handle) => void): Handle {
  onTestFinished(() => destroy(made));
  return made;
}

export const room = (bytes: number): bigint => owned(driver.memAlloc(Math.max(bytes, 16)), driver.memFree);

export function copied(data: ArrayBufferView): bigint {
  const address = room(data.byteLength);
  driver.memcpyHtoD(address, data, data.byteLength);
  driver.ctxSynchronize();
  return address;
}

export const BATCH = 2;

/** A batch of copies of a matrix on the device, one after the other. */
export class Stored {
  readonly address: bigint;
  readonly kind: Kind;
  readonly #values: Matrix;
  readonly #bytes: number;

  constructor(values: Matrix, kind: Kind) {
    this.#values = values;
    this.kind = kind;
    const bytes = Buffer.from(encode(values, kind).buffer);
    this.#bytes = bytes.length;
    this.address = copied(Buffer.concat(Array(BATCH).fill(bytes)));
  }

  /** The device's own list of the copies' addresses. */
  get pointers(): bigint {
    return copied(BigUint64Array.from({ length: BATCH }, (_, copy) => this.#addressOf(copy)));
  }

  read(copy = 0): Matrix {
    const data = encode(this.#values, this.kind);
    driver.ctxSynchronize();
    driver.memcpyDtoH(data, this.#addressOf(copy), this.#bytes);
    return decode(data, this.#values, this.kind);
  }

  #addressOf(copy: number): bigint {
    return this.address + BigInt(copy * this.#bytes);
  }
}

/** Compares to within what the least precise of `kinds` allows. */
export function expectNear(actual: Matrix, expected: Matrix, ...kinds: Kind[]): void {
  const tolerance = Math.max(
    ...kinds.map((kind) => (/[hb]/.test(kind) ? 5e-2 : /[sc]/.test(kind) ? 5e-4 : 1e-9)),
  );
  const rounded = actual.map((row, i) =>
    row.map((entry, j) => {
      const wanted = expected[i]?.[j] ?? { x: Number.NaN, y: 0 };
      const error = Math.hypot(entry.x - wanted.x, entry.y - wanted.y);
      return error <= tolerance * (1 + Math.hypot(wanted.x, wanted.y)) ? wanted : entry;
    }),
  );
  expect.soft(JSON.stringify(rounded)).toBe(JSON.stringify(expected));
}
