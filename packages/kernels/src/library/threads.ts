// What a kernel's checks, memory and block-wide operations need.

export const THREADS = {
  // A thread reports its first failure as it ends, since a call at each check would cost a dozen registers. One word has the
  // message, whether the index has 32 bits, and either the place of the length among `lengths` or its bits past 32.
  // Reading the status is cheaper than trying to set it, when millions fail.
  cn_checks: `
template <int N> struct cn_checks {
  enum { SHORT = 0x1000, LISTED = 0x800 };
  cn_fault first;
  long long lengths[N];
  unsigned failed, low, high, length;
  template <int PLACE = N, class I> __device__ bool pass(bool test, int message, I index, unsigned how = LISTED | PLACE) {
    const bool isFirst = !test && !failed, isShort = sizeof(I) == 4 && I(-1) < 0;
    failed = isFirst ? (message + 1) << 13 | (isShort ? SHORT : 0) | how : failed;
    low = isFirst ? index : low;
    if (!isShort) high = isFirst ? (long long)index >> 32 : high;
    return test;
  }
  template <class I> __device__ bool passBelow(bool test, int message, I index, long long size) {
    length = !test && !failed ? size : length;
    return pass(test, message, index, size >> 32);
  }
  __device__ ~cn_checks() {
    if (!failed || *(volatile unsigned long long*)first.status != 0) return;
    long long size = (failed & 0x7ffll) << 32 | length;
#pragma unroll
    for (int i = 0; i < N; i++) {
      if ((failed & 0xfff) != (LISTED | i)) continue;
      size = lengths[i];
      asm volatile("" : "+l"(size)); // Or each length would wait in registers for the thread's end.
    }
    cn_fault{first.status, first.message + int(failed >> 13) - 1}.raise(failed & SHORT ? (int)low : (long long)high << 32 | low, size);
  }
};`,

  // What is not a whole number gives cn_no_index, which is outside every length.
  cn_no_index: `
const long long cn_no_index = -0x7fffffffffffffffll - 1;`,

  cn_index: `
__device__ inline long long cn_index(float x) { return truncf(x) == x ? __float2ll_rz(x) : cn_no_index; }
__device__ inline long long cn_index(double x) { return trunc(x) == x ? __double2ll_rz(x) : cn_no_index; }`,

  // One end of a subarray, as a typed array takes it.
  cn_clamp_index: `
__device__ inline long long cn_clamp_index(long long at, long long length) { return at < 0 ? max(at + length, 0ll) : min(at, length); }`,

  cn_cut: `
__device__ inline long long cn_cut(double x) { return x == x ? __double2ll_rz(x) : 0; }`,

  cn_items: `
template <class T, int N, int ALIGNMENT> struct alignas(ALIGNMENT) cn_items { T at[N]; };`,

  cn_axes: `
template <int N> struct cn_axes { long long shape[N], strides[N]; };`,

  cn_dynamic_shared: `
extern __shared__ __align__(256) char cn_dynamic_shared[];
__device__ inline unsigned cn_dynamic_shared_bytes() {
  unsigned bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return bytes;
}`,

  cn_rank: `
__device__ inline int cn_rank() { return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 1024; }`,

  // The values of some threads combined in order, if there are any.
  cn_run: `
template <class T> struct cn_run {
  T value;
  bool exists;
  template <class F> __device__ void add(T next, F combine) {
    value = exists ? combine(value, next) : next;
    exists = true;
  }
};`,

  // For a block with a partial warp, or with threads that have returned: the values below this thread's, or with ALL, all.
  cn_block_run: `
template <bool ALL, class T, class F> __device__ cn_run<T> cn_block_run(T value, T* totals, F combine) {
  __shared__ bool hasTotal[32];
  const int lane = cn_rank() % 32, warp = cn_rank() / 32;
  const unsigned present = __ballot_sync(~0u, true);
  const bool isFirst = lane == __ffs(present) - 1;
  cn_run<T> below = {}, total = {}, run = {};
  for (unsigned rest = present; rest != 0; rest &= rest - 1) {
    const int from = __ffs(rest) - 1;
    if (from == lane) below = total;
    total.add(cn_move(value, [=](unsigned word) { return __shfl_sync(present, word, from); }), combine);
  }
  if (isFirst) for (int i = 0; i < 32; i++) hasTotal[i] = false;
  __syncthreads();
  if (isFirst) totals[warp] = total.value, hasTotal[warp] = true;
  __syncthreads();
  for (int i = 0; i < (ALL ? 32 : warp); i++) if (hasTotal[i]) run.add(totals[i], combine);
  if (!ALL && below.exists) run.add(below.value, combine);
  return run;
}`,

  // The barrier also keeps this use of the shared totals apart from the one before.
  cn_is_full: `
__device__ inline bool cn_is_full() {
  const int size = blockDim.x * blockDim.y * blockDim.z;
  return __syncthreads_count(true) == size && size % 32 == 0;
}`,

  // Only the first lane's result is whole. The others combine values that exist, and are thrown away.
  cn_warp_reduce: `
template <class T, class F> __device__ T cn_warp_reduce(T value, int lane, int count, F combine) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    const T above = cn_move(value, [=](unsigned word) { return __shfl_down_sync(~0u, word, distance); });
    if (lane + distance < count) value = combine(value, above);
  }
  return value;
}`,

  cn_block_reduce: `
template <class T, class F> __device__ T cn_block_reduce(T value, F combine) {
  __shared__ T totals[33];
  if (!cn_is_full()) return cn_block_run<true>(value, totals, combine).value;
  const int lane = cn_rank() % 32, warp = cn_rank() / 32, warps = blockDim.x * blockDim.y * blockDim.z / 32;
  value = cn_warp_reduce(value, lane, 32, combine);
  if (lane == 0) totals[warp] = value;
  __syncthreads();
  if (warp == 0) {
    value = cn_warp_reduce(totals[min(lane, warps - 1)], lane, warps, combine);
    if (lane == 0) totals[32] = value;
  }
  __syncthreads();
  return totals[32];
}`,

  // The values of the threads below this one.
  cn_block_below: `
template <class T, class F> __device__ cn_run<T> cn_block_below(T value, F combine) {
  __shared__ T totals[32];
  if (!cn_is_full()) return cn_block_run<false>(value, totals, combine);
  const int lane = cn_rank() % 32, warp = cn_rank() / 32;
  const T through = cn_scan_lanes<32>(value, lane, combine);
  if (lane == 31) totals[warp] = through;
  __syncthreads();
  const T earlier = cn_scan_lanes<32>(totals[min(lane, warp)], lane < warp ? lane : 0, combine);
  cn_run<T> run = {cn_from_lane<false>(earlier, max(warp - 1, 0)), warp > 0};
  const T below = cn_from_lane<true>(through, 1);
  if (lane > 0) run.add(below, combine);
  return run;
}`,

  cn_block_scan: `
template <class T, class F> __device__ T cn_block_scan(T value, F combine) {
  const cn_run<T> below = cn_block_below(value, combine);
  return below.exists ? combine(below.value, value) : value;
}
template <class T, class F> __device__ T cn_block_scan(T value, T initial, F combine) {
  const cn_run<T> below = cn_block_below(value, combine);
  return below.exists ? combine(initial, below.value) : initial;
}`,
};
