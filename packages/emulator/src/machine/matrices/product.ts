// `mma` and `wmma.mma`, with the arithmetic of an H100's tensor cores.
import { fma64 } from "../arithmetic/float.ts";
import {
  BF16,
  E4M3,
  E5M2,
  exponentOf,
  F16,
  F32,
  type Format,
  pack,
  powerOfTwo,
  Rounding,
  roundTo,
  unpack,
} from "../arithmetic/rounding.ts";
import { doubles, singles, words } from "../arithmetic/scratch.ts";
import type { Exchange } from "../exchanges.ts";
import type { Thread } from "../thread.ts";
import type { Fragment } from "./fragments.ts";

export interface Product {
  readonly a: Fragment;
  readonly b: Fragment;
  readonly c: Fragment;
  readonly d: Fragment;
  /** For integers: whether the sum is clamped, and how single bits are combined. */
  readonly saturates: boolean;
  readonly logic: "and" | "xor" | undefined;
  /** For doubles. */
  readonly mode: Rounding;
}

const FORMATS: Readonly<Record<string, Format>> = {
  f16: F16,
  bf16: BF16,
  e4m3: E4M3,
  e5m2: E5M2,
  tf32: F32,
  f32: F32,
};
/** The bits after the point that are kept of each term, once it is aligned with the largest. */
const KEPT_BITS = 25;
const MOST_ELEMENTS = 16 * 256;
const NO_EXPONENT = -1000;

/** A matrix, with the exponent that the hardware reads in each element. */
class Matrix {
  readonly values = new Float64Array(MOST_ELEMENTS);
  readonly exponents = new Int32Array(MOST_ELEMENTS);

  /** Reads the fragment that starts at word `first` of what each thread has brought. */
  gather(threads: readonly Thread[], { type, bits, count, places }: Fragment, first: number): void {
    const format = FORMATS[type];
    for (const { lane, brought } of threads) {
      // Of repeated elements, the first counts.
      for (let at = count - 1; at >= 0; at--) {
        const value = elementOf(brought, first + ((at * bits) >> 5), (at * bits) & 31, type, bits);
        const place = places[lane * count + at];
        this.values[place] = value;
        if (format)
          this.exponents[place] =
            value === 0 ? NO_EXPONENT : Math.max(exponentOf(value), 1 - (bits === 8 ? F16 : format).bias);
      }
    }
  }
}

const [A, B, C] = [new Matrix(), new Matrix(), new Matrix()];

function elementOf(
  brought: readonly number[],
  at: number,
  shift: number,
  type: string,
  bits: number,
): number {
  if (bits === 64) {
    words[0] = brought[at];
    words[1] = brought[at + 1];
    return doubles[0];
  }
  if (type === "f32" || type === "tf32") {
    words[0] = type === "tf32" ? brought[at] & ~0x1fff : brought[at];
    return singles[0];
  }
  const raised = brought[at] << (32 - shift - bits);
  if (type[0] === "s") return raised >> (32 - bits);
  return FORMATS[type] ? unpack(FORMATS[type], raised >>> (32 - bits)) : raised >>> (32 - bits);
}

/**
 * The products are exact. They and the running sum are cut to a common exponent, added without loss, and then
 * cut to a single or rounded to a half.
 */
function sumFloats({ a, b, d }: Product, row: number, column: number): number {
  const { columns: depth } = a;
  const width = b.columns;
  const format = FORMATS[d.type];
  const addend = C.values[row * width + column];
  // Floats of 8 bits go through as halves, every other pair at a time, and the addend comes last.
  const inPairs = a.bits === 8;
  // `wmma` takes `tf32` four at a time.
  const passes = inPairs || (a.bits === 32 && width === 16) ? 2 : 1;
  const skipped = inPairs ? 2 : 0;
  let sum = inPairs ? 0 : addend;
  for (let pass = 0; pass < passes; pass++) {
    const first = inPairs ? 2 * pass : (pass * depth) / passes;
    const end = inPairs ? depth : first + depth / passes;
    let largest = sum === 0 ? NO_EXPONENT : Math.max(exponentOf(sum), 1 - format.bias);
    for (let k = first; k < end; k += 1 + (k & 1) * skipped)
      largest = Math.max(largest, A.exponents[row * depth + k] + B.exponents[k * width + column]);
    const scale = powerOfTwo(KEPT_BITS - Math.max(-300, Math.min(largest, 300)));
    sum = Math.trunc(sum * scale);
    for (let k = first; k < end; k += 1 + (k & 1) * skipped)
      sum += Math.trunc(A.values[row * depth + k] * B.values[k * width + column] * scale);
    sum = sum / scale + 0;
    if (format === F16) sum = roundTo(F16, sum, Rounding.NEAREST);
    else sum = Math.abs(sum) >= 2 ** 128 ? sum * Number.POSITIVE_INFINITY : roundTo(F32, sum, Rounding.ZERO);
  }
  return inPairs ? roundTo(format, sum + addend, Rounding.NEAREST) : sum;
}

function sumExactly({ a, b, saturates, logic, mode }: Product, row: number, column: number): number {
  let sum = C.values[row * b.columns + column];
  for (let k = 0; k < a.columns; k++) {
    const x = A.values[row * a.columns + k];
    const y = B.values[k * b.columns + column];
    if (a.bits === 64) sum = fma64(x, y, sum, mode);
    else sum += logic === "xor" ? x ^ y : x * y;
  }
  return saturates ? Math.max(-(2 ** 31), Math.min(sum, 2 ** 31 - 1)) : sum;
}

/** Each thread brings its words of `a`, `b` and `c`, and finds those of the result in their place. */
export function multiplying(product: Product): Exchange {
  const { a, b, c, d } = product;
  const sum = a.type in FORMATS ? sumFloats : sumExactly;
  return (threads) => {
    A.gather(threads, a, 0);
    B.gather(threads, b, a.words);
    C.gather(threads, c, a.words + b.words);
    for (const { lane, brought } of threads) {
      for (let at = 0; at < d.count; at++) {
        const place = d.places[lane * d.count + at];
        put(brought, at, d.type, sum(product, (place / d.columns) | 0, place % d.columns));
      }
    }
  };
}

function put(brought: number[], at: number, type: string, value: number): void {
  if (type === "f64") {
    doubles[0] = value;
    brought[2 * at] = words[0];
    brought[2 * at + 1] = words[1];
  } else if (type === "f32") {
    singles[0] = value;
    brought[at] = Number.isNaN(value) ? 0x7fffffff : words[0];
  } else if (type === "f16") {
    brought[at >> 1] = at & 1 ? brought[at >> 1] | (pack(F16, value) << 16) : pack(F16, value);
  } else brought[at] = value | 0;
}
