// The kernels that are timed, written as plainly as their twins in kernels.cu and numba_kernels.py.
import { pointer } from "cuda-node";
import { type KernelDefinition, kernel } from "cuda-node/kernels";

const IN = pointer("f32", { const: true });
const OUT = pointer("f32");
const BYTES = pointer("u8", { const: true });
const TILE = 16;

export function kernelsWith(checks: boolean): Record<string, KernelDefinition<never>> {
  const options = { checks, fma: true, uses: () => ({ TILE }) };

  const saxpy = kernel(
    ["f32", IN, OUT],
    (t, a, x, y) => {
      const i = t.index.x;
      if (i < y.length) y[i] = a * x[i] + y[i];
    },
    options,
  );

  const stencil = kernel(
    [IN, OUT, "i32", "i32"],
    (t, a, out, w, h) => {
      const { x, y } = t.index;
      if (x < 1 || y < 1 || x >= w - 1 || y >= h - 1) return;
      const i = y * w + x;
      out[i] = 0.25 * (a[i - 1] + a[i + 1] + a[i - w] + a[i + w]);
    },
    options,
  );

  const product = kernel(
    [IN, IN, OUT, "i32"],
    (t, a, b, c, n) => {
      const [left, right] = [t.shared("f32", TILE * TILE), t.shared("f32", TILE * TILE)];
      const { x: tx, y: ty } = t.threadIdx;
      const { x: column, y: row } = t.index;
      let sum = 0;
      for (let start = 0; start < n; start += TILE) {
        left[ty * TILE + tx] = row < n && start + tx < n ? a[row * n + start + tx] : 0;
        right[ty * TILE + tx] = column < n && start + ty < n ? b[(start + ty) * n + column] : 0;
        t.syncThreads();
        for (let k = 0; k < TILE; k++) sum += left[ty * TILE + k] * right[k * TILE + tx];
        t.syncThreads();
      }
      if (row < n && column < n) c[row * n + column] = sum;
    },
    options,
  );

  const reduction = kernel(
    [IN, OUT],
    (t, x, out) => {
      const sums = t.shared("f32", 256);
      const own = t.threadIdx.x;
      let sum = 0;
      for (let i = t.index.x; i < x.length; i += t.gridSize.x) sum += x[i];
      sums[own] = sum;
      t.syncThreads();
      for (let half = 128; half > 0; half >>= 1) {
        if (own < half) sums[own] += sums[own + half];
        t.syncThreads();
      }
      if (own === 0) out[t.blockIdx.x] = sums[0];
    },
    options,
  );

  const histogram = kernel(
    [BYTES, pointer("u32")],
    (t, bytes, counts) => {
      const bins = t.shared("u32", 256);
      bins[t.threadIdx.x] = 0;
      t.syncThreads();
      for (let i = t.index.x; i < bytes.length; i += t.gridSize.x) t.atomicAdd(bins, bytes[i], 1);
      t.syncThreads();
      t.atomicAdd(counts, t.threadIdx.x, bins[t.threadIdx.x]);
    },
    options,
  );

  const nbody = kernel(
    [pointer("f32x4", { const: true }), OUT, "i32"],
    (t, bodies, pulls, n) => {
      const i = t.index.x;
      if (i >= n) return;
      const [x, y, z] = bodies[i];
      let [ax, ay, az] = [0, 0, 0];
      for (let j = 0; j < n; j++) {
        const other = bodies[j];
        const [dx, dy, dz] = [other[0] - x, other[1] - y, other[2] - z];
        const inverse = t.rsqrt(dx * dx + dy * dy + dz * dz + 0.01);
        const pull = other[3] * inverse * inverse * inverse;
        ax += dx * pull;
        ay += dy * pull;
        az += dz * pull;
      }
      pulls[3 * i] = ax;
      pulls[3 * i + 1] = ay;
      pulls[3 * i + 2] = az;
    },
    options,
  );

  const mandelbrot = kernel(
    [pointer("i32"), "i32", "i32", "f32", "i32"],
    (t, out, w, h, step, most) => {
      const { x, y } = t.index;
      if (x >= w || y >= h) return;
      const [cr, ci] = [x * step - 2, y * step - 1.25];
      let [zr, zi, count] = [0, 0, 0];
      while (count < most && zr * zr + zi * zi <= 4) {
        [zr, zi] = [zr * zr - zi * zi + cr, 2 * zr * zi + ci];
        count++;
      }
      out[y * w + x] = count;
    },
    options,
  );

  return { saxpy, stencil, product, reduction, histogram, nbody, mandelbrot };
}
