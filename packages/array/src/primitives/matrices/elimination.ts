// LU and Cholesky factors, and solves with triangles. Matrices are in C's order, and pivots and `info` are LAPACK's.
import { TYPES } from "@cuda-node/kernels/internal";
import type { LibraryCall, Place } from "../../libraries/call.ts";
import { launchOnMatrices, type MatrixKernel } from "./launch.ts";

/** A thread's share of a matrix. */
const ELEMENTS_EACH = 8;

// An odd `pitch` spreads a column over the banks of shared memory.
const luKernel = (name: string, prelude: string): MatrixKernel => ({
  name,
  body: `
    const int pitch = n | 1, k = min(m, n);
    const cn_spread spread(n);
    spread.each(0, m, 0, n, [&](int i, int c) { work[i * pitch + c] = a[item * m * n + (i * n + c)]; });${prelude}
    int firstZero = 0;
    for (int j = 0; j < k; j++) {
      __syncthreads();
      if (warp == 0) {
        R own = -1;
        int row = j;
#pragma unroll 1
        for (int i = j + lane; i < m; i += 32) {
          // NaN counts as the largest.
          const R size = fmin(fabs(cn_re(work[i * pitch + j])) + fabs(cn_im(work[i * pitch + j])), (R)__int_as_float(0x7f800000));
          if (size > own) own = size, row = i;
        }
        const R largest = cn_fold<1, 32>(own, nullptr, [](R x, R y) { return fmax(x, y); });
        row = __shfl_sync(~0u, row, __ffs(__ballot_sync(~0u, own == largest)) - 1);
        if (lane == 0) pivots[item * k + j] = row + 1;
        __syncwarp();
#pragma unroll 1
        for (int c = lane; c < n; c += 32) {
          const T x = work[j * pitch + c];
          work[j * pitch + c] = work[row * pitch + c];
          work[row * pitch + c] = x;
        }
        __syncwarp();
        if (largest == 0 && firstZero == 0) firstZero = j + 1;
#pragma unroll 1
        for (int i = j + 1 + lane; i < m && largest != 0; i += 32) work[i * pitch + j] = cn_over(work[i * pitch + j], work[j * pitch + j]);
      }
      __syncthreads();
      spread.each(j + 1, m, j + 1, n, [&](int i, int c) {
        work[i * pitch + c] = cn_fma(work[i * pitch + j], -work[j * pitch + c], work[i * pitch + c]);
      });
    }
    __syncthreads();
    if (me == 0) info[item] = firstZero;
    spread.each(0, m, 0, n, [&](int i, int c) { lu[item * m * n + (i * n + c)] = work[i * pitch + c]; });`,
});

const LU = luKernel("np_lu", "");

const BALANCED_LU = luKernel(
  "np_balanced_lu",
  `
    int *const rowTop = tops + item * n, *const rowShift = rows + item * n, *const columnShift = columns + item * n;
    __syncthreads();
    for (int i = warp; i < n; i += warps) {
      const int most = cn_highest_of(n, [&](int c) { return cn_exponent(work[i * pitch + c]); });
      if (lane == 0) rowTop[i] = most;
    }
    __syncthreads();
    const int top = cn_highest_of(n, [&](int i) { return rowTop[i]; }), common = cn_level(top, LEAST, MOST);
    for (int i = me; i < n; i += threads) rowShift[i] = cn_row_shift(rowTop[i], top, common, MOST);
    if (me == 0) level[item] = common;
    __syncthreads();
    for (int c = warp; c < n; c += warps) {
      const int shift = cn_excess(cn_highest_of(n, [&](int i) { return cn_exponent(work[i * pitch + c]) - rowShift[i]; }), LEAST, MOST);
      __syncwarp();
      if (lane == 0) columnShift[c] = shift;
      for (int i = lane; i < n; i += 32) work[i * pitch + c] = cn_shift(work[i * pitch + c], -rowShift[i] - shift);
    }`,
);

/** A square matrix is its scaled form, shifted by an exponent for each row and one for each column. */
export interface Scaling<Of> {
  readonly rows: Of;
  readonly columns: Of;
  /** The largest exponent in each row before the shifts, and in the whole matrix after them. */
  readonly tops: Of;
  readonly level: Of;
}

/** With `scaling`, it factors the scaled form, and writes the shifts there. */
export function factorLu(
  call: LibraryCall,
  a: Place,
  [count, m, n]: readonly number[],
  scaling?: Scaling<Place>,
) {
  const { type } = a.node;
  const writes = {
    lu: call.allocate(type, count * m * n),
    pivots: call.allocate(TYPES.i32, count * Math.min(m, n)),
    info: call.allocate(TYPES.i32, count),
  };
  const threads = (m * n) / ELEMENTS_EACH;
  launchOnMatrices(call, scaling ? BALANCED_LU : LU, {
    type,
    count,
    threads,
    workSize: m * (n | 1),
    reads: { a },
    writes: { ...writes, ...scaling },
    sizes: { m, n },
  });
  return writes;
}

const ORDER: MatrixKernel = {
  name: "np_row_order",
  body: `
    for (int i = me; i < m; i += threads) work[i] = i;
    __syncthreads();
    for (int j = 0; j < k && me == 0; j++) {
      const T other = pivots[item * k + j] - 1, own = work[j];
      work[j] = work[other];
      work[other] = own;
    }
    __syncthreads();
    for (int i = me; i < m; i += threads) order[item * m + i] = work[i];`,
};

/** Which of the `m` rows the `k` swaps bring to each place. */
export function rowOrder(call: LibraryCall, pivots: Place, count: number, m: number, k: number): Place {
  const type = TYPES.i32;
  const order = call.allocate(type, count * m);
  const job = { type, count, threads: m, workSize: m, reads: { pivots }, writes: { order }, sizes: { m, k } };
  launchOnMatrices(call, ORDER, job);
  return order;
}

// A column is scaled only at the end, so that a step needs one barrier.
const CHOLESKY: MatrixKernel = {
  name: "np_cholesky",
  body: `
    const int pitch = n | 1;
    const cn_spread spread(n);
    const T* const given = a + item * n * n;
    const auto shiftOf = [&](int i) { return cn_root_shift(cn_exponent(cn_re(given[i * n + i])), LEAST); };
    int shifts = 0;
    for (int i = me; i < n; i += threads) shifts |= shiftOf(i);
    spread.each(0, n, 0, n, [&](int i, int c) { work[i * pitch + c] = given[i * n + c]; });
    const bool isTiny = __syncthreads_or(shifts);
    if (isTiny) spread.each(0, n, 0, n, [&](int i, int c) { work[i * pitch + c] = cn_shift(work[i * pitch + c], -shiftOf(i) - shiftOf(c)); });
    int failed = 0;
    for (int j = 0; j < n; j++) {
      __syncthreads();
      const R pivot = cn_re(work[j * pitch + j]), scale = 1 / sqrt(pivot);
      if (!(pivot > 0) && failed == 0) failed = j + 1;
      spread.each(j + 1, n, j + 1, n, [&](int i, int c) {
        if (c > i) return;
        const T above = -cn_conj(cn_times(work[c * pitch + j], scale));
        work[i * pitch + c] = cn_fma(cn_times(work[i * pitch + j], scale), above, work[i * pitch + c]);
      });
    }
    if (me == 0) info[item] = failed;
    spread.each(0, n, 0, n, [&](int i, int c) {
      const R root = sqrt(cn_re(work[c * pitch + c]));
      const T value = c < i ? cn_over(work[i * pitch + c], root) : cn_as<T>(c == i ? root : 0);
      lower[item * n * n + (i * n + c)] = isTiny ? cn_shift(value, shiftOf(i)) : value;
    });`,
};

export function factorCholesky(call: LibraryCall, a: Place, count: number, n: number) {
  const { type } = a.node;
  const writes = { lower: call.allocate(type, count * n * n), info: call.allocate(TYPES.i32, count) };
  const threads = (n * n) / ELEMENTS_EACH;
  launchOnMatrices(call, CHOLESKY, {
    type,
    count,
    threads,
    workSize: n * (n | 1),
    reads: { a },
    writes,
    sizes: { n },
  });
  return writes;
}

/** A block takes `width` columns of one right-hand side. `solve` is the work on them, in `part`. */
function substitution(name: string, solve: string): MatrixKernel {
  return {
    name,
    body: `
    const int tiles = (columns - 1) / width + 1, pitch = SPILLS ? n : n | 1, c = me % width, row = me / width, down = threads / width;
    const long long matrix = item / tiles, column = item % tiles * width + c;
    T* const part = work + c;
    const T* const factor = SPILLS ? a + matrix * n * n : work + n * width;
    if (!SPILLS) cn_spread(n).each(0, n, 0, n, [&](int i, int j) { work[n * width + i * pitch + j] = a[matrix * n * n + (i * n + j)]; });
    for (int i = row; i < n; i += down) part[i * width] = column < columns ? b[(matrix * n + i) * columns + column] : T{};
    __syncthreads();
    const auto sweep = [&](bool isUpper, bool isUnit) {
      for (int step = 0; step < n - 1; step++) {
        const int j = isUpper ? n - 1 - step : step;
        const T known = isUnit ? -part[j * width] : -cn_over(part[j * width], factor[j * pitch + j]);
#pragma unroll 1
        for (int i = (isUpper ? 0 : j + 1) + row; i < (isUpper ? j : n); i += down)
          part[i * width] = cn_fma(factor[i * pitch + j], known, part[i * width]);
        __syncthreads();
      }
      for (int i = row; i < n && !isUnit; i += down) part[i * width] = cn_over(part[i * width], factor[i * pitch + i]);
    };${solve}
    for (int i = row; i < n && column < columns; i += down) x[(matrix * n + i) * columns + column] = part[i * width];`,
  };
}

const TRIANGLE = substitution("np_solve_triangle", "\n    sweep(upper, unit);");

const FACTORED = substitution(
  "np_solve_lu",
  `
    const int *const rowTop = tops + matrix * n, *const rowShift = rows + matrix * n;
    int top = cn_exponent(part[0]) - rowTop[0];
#pragma unroll 4
    for (int i = 1; i < n; i++) top = max(top, cn_exponent(part[i * width]) - rowTop[i]);
    const int side = cn_side_shift(top, level[matrix], LEAST, LIMIT);
    __syncthreads();
    for (int i = row; i < n; i += down) part[i * width] = cn_shift(part[i * width], -rowShift[i] - side);
    __syncthreads();
    for (int j = 0; j < n && row == 0; j++) {
      const int other = pivots[matrix * n + j] - 1;
      const T own = part[j * width];
      part[j * width] = part[other * width];
      part[other * width] = own;
    }
    __syncthreads();
    sweep(false, true);
    sweep(true, false);
    for (int i = row; i < n; i += down) part[i * width] = cn_shift(part[i * width], side - columnShift[matrix * n + i]);`,
);

/** Which triangle of a matrix counts, and whether ones stand for its diagonal. */
export interface Triangle {
  readonly upper: boolean;
  readonly unit: boolean;
}

/** Solves with a triangle of `a`, or with the LU factors of a scaled form in it. */
export function substitute(
  call: LibraryCall,
  a: Place,
  form: Triangle | (Scaling<Place> & { readonly pivots: Place }),
  b: Place,
  [count, n, columns]: readonly number[],
): Place {
  const { type } = a.node;
  if (columns >= 2 ** 31)
    throw new RangeError(`${call.name} takes fewer than 2^31 right-hand sides, got ${columns}.`);
  const x = call.allocate(type, count * n * columns);
  const width = Math.min(2 ** Math.ceil(Math.log2(columns)), 32);
  const isFactored = "pivots" in form;
  launchOnMatrices(call, isFactored ? FACTORED : TRIANGLE, {
    type,
    count: count * Math.ceil(columns / width),
    threads: Math.max((n * width) / 2, (n * n) / ELEMENTS_EACH),
    workSize: n * (width + (n | 1)),
    reads: isFactored
      ? {
          a,
          b,
          pivots: form.pivots,
          rows: form.rows,
          columnShift: form.columns,
          tops: form.tops,
          level: form.level,
        }
      : { a, b },
    writes: { x },
    sizes: isFactored ? { n, columns, width } : { n, columns, width, upper: +form.upper, unit: +form.unit },
  });
  return x;
}
