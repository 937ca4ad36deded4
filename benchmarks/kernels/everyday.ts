// Kernels that have no target, and show what the translator makes of plain code. Their twins are in everyday.cu.
import { pointer } from "cuda-node";
import { type KernelDefinition, kernel, ndarray } from "cuda-node/kernels";

const IN = pointer("f32", { const: true });
const OUT = pointer("f32");
const BYTES = pointer("u8", { const: true });
const INTEGERS = pointer("i32", { const: true });
const clamp = (value: number, size: number): number => Math.min(Math.max(value, 0), size - 1);

export function everydayWith(checks: boolean): Record<string, KernelDefinition<never>> {
  const options = { checks, fma: true, uses: () => ({ clamp }) };

  const life = kernel(
    [BYTES, pointer("u8"), "i32", "i32"],
    (t, cells, next, w, h) => {
      const i = t.index.x;
      if (i >= w * h) return;
      const [x, y] = [i % w, Math.floor(i / w)];
      let around = 0;
      for (let dy = -1; dy <= 1; dy++)
        for (let dx = -1; dx <= 1; dx++) around += cells[((y + dy + h) % h) * w + ((x + dx + w) % w)] & 1;
      next[i] = around === 3 || (around === 4 && cells[i] & 1) ? 1 : 0;
    },
    options,
  );

  const resample = kernel(
    [IN, OUT, "i32", "i32", "f32"],
    (t, from, to, w, h, scale) => {
      const { x, y } = t.index;
      if (x >= w || y >= h) return;
      const [u, v] = [x * scale, y * scale];
      const [left, top] = [Math.floor(u), Math.floor(v)];
      const [at, across, down] = [top * w + left, u - left, v - top];
      const upper = from[at] + across * (from[at + 1] - from[at]);
      const lower = from[at + w] + across * (from[at + w + 1] - from[at + w]);
      to[y * w + x] = upper + down * (lower - upper);
    },
    options,
  );

  const gather = kernel(
    [INTEGERS, IN, IN, OUT, "i32", "i32"],
    (t, columns, values, x, out, rows, width) => {
      const row = t.index.x;
      if (row >= rows) return;
      let sum = 0;
      for (let k = 0; k < width; k++) sum += values[k * rows + row] * x[columns[k * rows + row]];
      out[row] = sum;
    },
    options,
  );

  const blur = kernel(
    [IN, OUT, "i32", "i32"],
    (t, a, out, w, h) => {
      const { x, y } = t.index;
      if (x >= w - 4 || y >= h - 4) return;
      let sum = 0;
      for (let dy = 0; dy < 5; dy++) for (let dx = 0; dx < 5; dx++) sum += a[(y + dy) * w + x + dx];
      out[y * w + x] = sum * 0.04;
    },
    options,
  );

  const sharpen = kernel(
    [IN, OUT, "i32", "i32"],
    (t, a, out, w, h) => {
      const { x, y } = t.index;
      if (x >= w || y >= h) return;
      let sum = 0;
      for (let dy = -2; dy <= 2; dy++)
        for (let dx = -2; dx <= 2; dx++) sum += a[clamp(y + dy, h) * w + clamp(x + dx, w)];
      out[y * w + x] = 2 * a[y * w + x] - sum * 0.04;
    },
    options,
  );

  const transpose = kernel(
    [IN, OUT, "i32", "i32"],
    (t, a, out, w, h) => {
      const tile = t.shared("f32", [32, 33]);
      const { x, y } = t.threadIdx;
      const [left, top] = [t.blockIdx.x * 32, t.blockIdx.y * 32];
      for (let k = 0; k < 32; k += 8)
        if (left + x < w && top + y + k < h) tile.set(y + k, x, a[(top + y + k) * w + left + x]);
      t.syncThreads();
      for (let k = 0; k < 32; k += 8)
        if (top + x < h && left + y + k < w) out[(left + y + k) * h + top + x] = tile.get(x, y + k);
    },
    options,
  );

  const prefix = kernel(
    [IN, OUT],
    (t, x, out) => {
      const sums = t.shared("f32", 256);
      const [i, own] = [t.index.x, t.threadIdx.x];
      sums[own] = i < x.length ? x[i] : 0;
      for (let distance = 1; distance < 256; distance *= 2) {
        t.syncThreads();
        const below = own >= distance ? sums[own - distance] : 0;
        t.syncThreads();
        sums[own] += below;
      }
      if (i < out.length) out[i] = sums[own];
    },
    options,
  );

  const csr = kernel(
    [INTEGERS, INTEGERS, IN, IN, OUT],
    (t, starts, columns, values, x, out) => {
      const row = t.index.x;
      if (row >= out.length) return;
      let sum = 0;
      for (let k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
      out[row] = sum;
    },
    options,
  );

  const particles = kernel(
    [pointer("f32x4"), "f32"],
    (t, all, dt) => {
      const i = t.index.x;
      if (i >= all.length) return;
      let [x, y, vx, vy] = all[i];
      for (let step = 0; step < 16; step++) {
        vy -= 9.8 * dt;
        x += vx * dt;
        y += vy * dt;
        if (x < 0 || x > 1) vx = -vx;
        if (y < 0) [y, vy] = [-y, -0.9 * vy];
      }
      all[i] = [x, y, vx, vy];
    },
    options,
  );

  const darts = kernel(
    [pointer("i32"), "i32"],
    (t, out, throws) => {
      let [state, hits] = [t.index.x >>> 0, 0];
      for (let k = 0; k < throws; k++) {
        state = (state * 1664525 + 1013904223) >>> 0;
        const bits = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d);
        const [x, y] = [bits >>> 17, bits & 0x7fff];
        if (x * x + y * y < 2 ** 30) hits++;
      }
      out[t.index.x] = hits;
    },
    options,
  );

  const jacobi = kernel(
    [ndarray("f32", 2, { const: true }), ndarray("f32", 2)],
    (t, a, out) => {
      const { x, y } = t.index;
      const [h, w] = a.shape;
      if (x < 1 || y < 1 || x >= w - 1 || y >= h - 1) return;
      out.set(y, x, 0.25 * (a.get(y, x - 1) + a.get(y, x + 1) + a.get(y - 1, x) + a.get(y + 1, x)));
    },
    options,
  );

  const lookup = kernel(
    [IN, IN, OUT, "i32"],
    (t, x, table, out, size) => {
      for (let i = t.index.x; i < out.length; i += t.gridSize.x) {
        const place = x[i] * (size - 1);
        const at = Math.min(Math.floor(place), size - 2);
        out[i] = table[at] + (place - at) * (table[at + 1] - table[at]);
      }
    },
    options,
  );

  const search = kernel(
    [INTEGERS, INTEGERS, pointer("i32"), "i32"],
    (t, sorted, keys, out, size) => {
      const i = t.index.x;
      if (i >= out.length) return;
      const key = keys[i];
      let [low, high] = [0, size];
      while (low < high) {
        const middle = Math.floor((low + high) / 2);
        if (sorted[middle] < key) low = middle + 1;
        else high = middle;
      }
      out[i] = low;
    },
    options,
  );

  return {
    life,
    resample,
    gather,
    blur,
    sharpen,
    transpose,
    prefix,
    csr,
    particles,
    darts,
    jacobi,
    lookup,
    search,
  };
}
