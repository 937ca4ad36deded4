// Each kernel's launch and arguments, as data that Numba's side reads too.

/** A buffer. Element `i` of a filled one is `(i * 7919) % 1021`, as a fraction of 1021 for floats and cut to its low bits for bytes. */
export interface Buffer {
  readonly type: "f32" | "i32" | "u32" | "u8";
  readonly length: number;
  readonly filled?: boolean;
  /** Element `i` is `i * step`. */
  readonly step?: number;
  /** The shape of the view that TypeScript takes in its place. */
  readonly shape?: readonly number[];
}

export interface Case {
  readonly grid: readonly [number, number];
  readonly block: readonly [number, number];
  /** A fraction is an `f32`, and a whole number an `i32`. The last buffer is the result. */
  readonly args: readonly (Buffer | number)[];
  /** What C++ takes in place of a buffer's `length` or an array's `shape`. */
  readonly sizes?: readonly number[];
}

const filled = (length: number, type: Buffer["type"] = "f32"): Buffer => ({ type, length, filled: true });
const zeros = (length: number, type: Buffer["type"] = "f32"): Buffer => ({ type, length });
const rising = (length: number, step: number): Buffer => ({ type: "i32", length, step });
const line = (threads: number) => ({ grid: [Math.ceil(threads / 256), 1], block: [256, 1] }) as const;
const plane = (w: number, h: number, [x, y] = [32, 8]) =>
  ({ grid: [Math.ceil(w / x), Math.ceil(h / y)], block: [x, y] }) as const;

/** `scale` shrinks every side, for a quick check of the results. */
export function casesAt(scale: number): { targets: Record<string, Case>; others: Record<string, Case> } {
  const [w, h, side, bodies] = [6001, 5003, 2000, 100_003].map((size) => Math.ceil(size * scale));
  const n = w * h;
  const strided = line(Math.ceil(132 * 8 * 256 * scale));
  const [rows, few] = [24, 4].map((each) => Math.ceil(n / each));
  const image = (buffer: Buffer): Buffer => ({ ...buffer, shape: [h, w] });
  return {
    targets: {
      saxpy: { ...line(n), args: [0.5, filled(n), filled(n)], sizes: [n] },
      stencil: { ...plane(w, h), args: [filled(n), zeros(n), w, h] },
      product: {
        ...plane(side, side, [16, 16]),
        args: [filled(side * side), filled(side * side), zeros(side * side), side],
      },
      reduction: { ...strided, args: [filled(n), zeros(strided.grid[0])], sizes: [n] },
      histogram: { ...strided, args: [filled(n, "u8"), zeros(256, "u32")], sizes: [n] },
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
      sharpen: { ...plane(w, h), args: [filled(n), zeros(n), w, h] },
      transpose: { ...plane(w, h, [32, 32]), block: [32, 8], args: [filled(n), zeros(n), w, h] },
      prefix: { ...line(n), args: [filled(n), zeros(n)], sizes: [n] },
      csr: {
        ...line(few),
        args: [rising(few + 1, 7), filled(7 * few, "i32"), filled(7 * few), filled(1021), zeros(few)],
        sizes: [few],
      },
      particles: { ...line(few), args: [filled(4 * few), 0.01], sizes: [few] },
      darts: { ...strided, args: [zeros(256 * strided.grid[0], "i32"), Math.ceil(1000 * scale)] },
      jacobi: { ...plane(w, h), args: [image(filled(n)), image(zeros(n))], sizes: [w, h] },
      lookup: { ...strided, args: [filled(n), filled(256), zeros(n), 256], sizes: [n] },
      search: {
        ...line(few),
        args: [rising(1000, 1), filled(few, "i32"), zeros(few, "i32"), 1000],
        sizes: [few],
      },
    },
  };
}
