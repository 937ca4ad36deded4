// Each kernel's launch and arguments, as data that Numba's side reads too.

/** A buffer. Element `i` of a filled one is `(i * 7919) % 1021`, as a fraction of 1021 for floats and cut to its low bits for bytes. */
export interface Buffer {
  readonly type: "f32" | "i32" | "u32" | "u8";
  readonly length: number;
  readonly filled?: boolean;
}

export interface Case {
  readonly grid: readonly [number, number];
  readonly block: readonly [number, number];
  /** A fraction is an `f32`, and a whole number an `i32`. The last buffer is the result. */
  readonly args: readonly (Buffer | number)[];
  /** What C++ takes in place of a buffer's `length`. */
  readonly count?: number;
}

const filled = (length: number, type: Buffer["type"] = "f32"): Buffer => ({ type, length, filled: true });
const zeros = (length: number, type: Buffer["type"] = "f32"): Buffer => ({ type, length });
const line = (threads: number) => ({ grid: [Math.ceil(threads / 256), 1], block: [256, 1] }) as const;
const plane = (w: number, h: number, [x, y] = [32, 8]) =>
  ({ grid: [Math.ceil(w / x), Math.ceil(h / y)], block: [x, y] }) as const;

/** `scale` shrinks every side, for a quick check of the results. */
export function casesAt(scale: number): { targets: Record<string, Case>; others: Record<string, Case> } {
  const [w, h, side, bodies] = [6001, 5003, 2000, 100_003].map((size) => Math.ceil(size * scale));
  const n = w * h;
  const strided = line(Math.ceil(132 * 8 * 256 * scale));
  const rows = Math.ceil(n / 24);
  return {
    targets: {
      saxpy: { ...line(n), args: [0.5, filled(n), filled(n)], count: n },
      stencil: { ...plane(w, h), args: [filled(n), zeros(n), w, h] },
      product: {
        ...plane(side, side, [16, 16]),
        args: [filled(side * side), filled(side * side), zeros(side * side), side],
      },
      reduction: { ...strided, args: [filled(n), zeros(strided.grid[0])], count: n },
      histogram: { ...strided, args: [filled(n, "u8"), zeros(256, "u32")], count: n },
      nbody: { ...line(bodies), args: [filled(4 * bodies), zeros(3 * bodies), bodies] },
      mandelbrot: { ...plane(w, h), args: [zeros(n, "i32"), w, h, 2.5 / h, 256] },
    },
    others: {
      life: { ...line(n), args: [filled(n, "u8"), zeros(n, "u8"), w, h] },
      resample: { ...plane(w, h), args: [filled(n), zeros(n), w, h, 0.7] },
      gather: {
        ...line(rows),
        args: [filled(24 * rows, "i32"), filled(24 * rows), filled(1021), zeros(rows), rows, 24],
      },
      blur: { ...plane(w, h), args: [filled(n), zeros(n), w, h] },
    },
  };
}
