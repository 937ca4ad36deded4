// QR factors by Householder's reflections, with LAPACK's signs.
import type { LibraryCall, Place } from "../../libraries/call.ts";
import { launchOnMatrices, type MatrixKernel } from "./launch.ts";

// `work` has the columns of A and then those of Q. Within a column, each lane keeps to its own rows.
const QR: MatrixKernel = {
  name: "np_qr",
  definitions: `
__device__ inline void reflect(T* column, const T* mirror, T strength, int j, int m, int lane) {
  T along = {};
  for (int i = lane; i < m; i += 32)
    if (i >= j) along = cn_fma(i == j ? cn_as<T>(1) : cn_conj(mirror[i]), column[i], along);
  along = -(strength * cn_sum_of<32>(along));
  for (int i = lane; i < m; i += 32)
    if (i >= j) column[i] = cn_fma(i == j ? cn_as<T>(1) : mirror[i], along, column[i]);
}`,
  body: `
    const int pitch = m | 1, k = min(m, n);
    T* const basis = work + n * pitch;
    T* const strengths = basis + width * pitch;
    for (int i = me; i < m * n; i += threads) work[i % n * pitch + i / n] = a[item * m * n + i];
    __syncthreads();
    for (int j = 0; j < k; j++) {
      T* const mirror = work + j * pitch;
      if (warp == 0) {
        R largest = 0, tail = 0;
        for (int i = j + lane; i < m; i += 32) largest = fmax(largest, fmax(fabs(cn_re(mirror[i])), fabs(cn_im(mirror[i]))));
        const R scale = cn_scale_for(cn_fold<1, 32>(largest, nullptr, [](R x, R y) { return fmax(x, y); }));
        for (int i = j + 1 + lane; i < m; i += 32) tail = cn_add_square(tail, cn_times(mirror[i], scale));
        tail = cn_sum_of<32>(tail);
        const T head = cn_times(mirror[j], scale);
        const R image = -copysign(sqrt(cn_add_square(tail, head)), cn_re(head));
        const bool isDone = tail == 0 && cn_im(head) == 0;
        __syncwarp();
        for (int i = j + lane; i < m && !isDone; i += 32)
          mirror[i] = i == j ? cn_as<T>(image / scale) : cn_over(cn_times(mirror[i], scale), head - cn_as<T>(image));
        if (lane == 0) strengths[j] = isDone ? T{} : cn_over(cn_as<T>(image) - head, image);
      }
      __syncthreads();
      for (int c = j + 1 + warp; c < n && strengths[j] != T{}; c += warps)
        reflect(work + c * pitch, mirror, cn_conj(strengths[j]), j, m, lane);
      __syncthreads();
    }
    for (int c = warp; c < width; c += warps) {
      const R one = aligns && c < k && cn_re(work[c * pitch + c]) < 0 ? -1 : 1;
      for (int i = lane; i < m; i += 32) basis[c * pitch + i] = cn_as<T>(i == c ? one : 0);
      for (int j = min(c, k - 1); j >= 0; j--)
        if (strengths[j] != T{}) reflect(basis + c * pitch, work + j * pitch, strengths[j], j, m, lane);
    }
    __syncthreads();
    for (int i = me; i < m * width; i += threads) q[item * m * width + i] = basis[i % width * pitch + i / width];
    for (int i = me; i < width * n; i += threads) r[item * width * n + i] = i / n <= i % n ? work[i % n * pitch + i / n] : T{};`,
};

/** Q has `width` columns. With `aligns` they point the way of those of `a`, and so no longer go with R. */
export function factorQr(
  call: LibraryCall,
  a: Place,
  [count, m, n, width]: readonly number[],
  aligns = false,
) {
  const { type } = a.node;
  const writes = { q: call.allocate(type, count * m * width), r: call.allocate(type, count * width * n) };
  launchOnMatrices(call, QR, {
    type,
    count,
    threads: 8 * Math.max(n, width),
    workSize: (n + width) * (m | 1) + n,
    reads: { a },
    writes,
    sizes: { m, n, width, aligns: +aligns },
  });
  return writes;
}
