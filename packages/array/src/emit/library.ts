// What generated kernels need beyond scalar operations.

export const KERNEL_PARTS = {
  cn_pack: `
template <class T, int N> struct alignas(N * sizeof(T)) cn_pack { T at[N]; };`,

  cn_load_if: `
template <class T> __device__ T cn_load_if(bool wanted, const T* from) { return wanted ? *from : T{}; }`,

  cn_found: `
template <class T, class I> struct cn_found { T value; I at; };`,

  // NaN beats every number, and the first of equals wins.
  cn_winner: `
template <bool HIGHEST, class F> __device__ F cn_winner(F a, F b) {
  bool aLost = a.value != a.value, bLost = b.value != b.value;
  bool tie = aLost ? bLost : a.value == b.value;
  return (tie ? a.at < b.at : aLost || (HIGHEST ? b.value < a.value : a.value < b.value)) ? a : b;
}`,

  // A running sum that keeps what each rounding loses. After an infinity that is NaN, and is left out.
  cn_total: `
template <class T> struct cn_total {
  T sum, lost;
  __device__ void add(T x) {
    T next = sum + x, taken = next - sum;
    lost = lost + ((sum - (next - taken)) + (x - taken));
    sum = next;
  }
  __device__ T value() const { return lost == lost ? sum + lost : sum; }
};`,

  cn_exchange: `
template <class T> __device__ T cn_exchange(T value, int bit) {
  return cn_move(value, [=](unsigned word) { return __shfl_xor_sync(~0u, word, bit); });
}`,

  // Combines the values of the threads whose numbers differ only in the bits from FIRST up to END, for all of them.
  cn_fold: `
template <int FIRST, int END, class T, class F> __device__ T cn_fold(T value, void* shared, F combine) {
#pragma unroll
  for (int bit = FIRST; bit < END && bit < 32; bit *= 2) value = combine(value, cn_exchange(value, bit));
  if (END <= 32) return value;
  const int STEP = FIRST > 32 ? FIRST : 32, COUNT = END > 32 ? END / STEP : 1, me = threadIdx.x;
  T* all = (T*)shared;
  __syncthreads();
  if (FIRST > 1) all[me] = value;
  else if (me % 32 == 0) all[me / 32] = value;
  __syncthreads();
  if (FIRST == 1) {
    value = all[me / END * COUNT + me % COUNT];
#pragma unroll
    for (int bit = 1; bit < COUNT; bit *= 2) value = combine(value, cn_exchange(value, bit));
    return value;
  }
  T each[COUNT];
#pragma unroll
  for (int i = 0; i < COUNT; i++) each[i] = all[me % STEP + i * STEP];
#pragma unroll
  for (int half = COUNT / 2; half > 0; half /= 2)
#pragma unroll
    for (int i = 0; i < half; i++) each[i] = combine(each[i], each[i + half]);
  return each[0];
}`,

  // True in the one block of those that share a row which ends last. The counter is then zero again.
  cn_is_last: `
__device__ inline bool cn_is_last(unsigned* counter) {
  __shared__ bool last;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) last = atomicInc(counter, gridDim.y - 1) == gridDim.y - 1;
  __syncthreads();
  __threadfence();
  return last;
}`,

  // Another block wrote it, so this multiprocessor's cache may be stale.
  cn_load_fresh: `
template <class T> __device__ T cn_load_fresh(const void* from) {
  cn_words<T> words;
#pragma unroll
  for (int i = 0; i < words.COUNT; i++) words.at[i] = ((const volatile unsigned*)from)[i];
  return words.value;
}`,

  cn_store_words: `
template <class T> __device__ void cn_store_words(void* to, T value) {
  cn_words<T> words = {value};
#pragma unroll
  for (int i = 0; i < words.COUNT; i++) ((unsigned*)to)[i] = words.at[i];
}`,
};
