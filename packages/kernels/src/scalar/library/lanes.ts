// Moving and changing values that other threads share.

export const LANES = {
  cn_words: `
template <class T> union cn_words {
  static const int COUNT = (sizeof(T) + 3) / 4;
  T value;
  unsigned at[COUNT];
};`,

  // Moves any value between lanes, a word at a time.
  cn_move: `
template <class T, class F> __device__ T cn_move(T value, F shuffle) {
  cn_words<T> words = {value};
#pragma unroll
  for (int i = 0; i < words.COUNT; i++) words.at[i] = shuffle(words.at[i]);
  return words.value;
}`,

  cn_from_lane: `
template <bool BELOW, class T> __device__ T cn_from_lane(T value, int lane) {
  return cn_move(value, [=](unsigned word) { return BELOW ? __shfl_up_sync(~0u, word, lane) : __shfl_sync(~0u, word, lane); });
}`,

  // Combines each lane's value with those of the `reach` lanes below it.
  cn_scan_lanes: `
template <int LANES, class S, class F> __device__ S cn_scan_lanes(S value, int reach, F combine) {
#pragma unroll
  for (int distance = 1; distance < LANES; distance *= 2) {
    const S below = cn_from_lane<true>(value, distance);
    if (reach >= distance) value = combine(below, value);
  }
  return value;
}`,

  // Replaces an element with a function of it, and gives the old one. One narrower than a word is changed inside its word.
  cn_atomic_update: `
template <class W, class E, class F> __device__ E cn_atomic_update(E* place, F update) {
  const int within = (unsigned long long)place % sizeof(W) / sizeof(E);
  W* word = (W*)(place - within);
  union { W all; E at[sizeof(W) / sizeof(E)]; } next;
  E old;
  for (W seen = *(volatile W*)word, tried = ~seen; seen != tried;) {
    next.all = tried = seen;
    next.at[within] = update(old = next.at[within]);
    if (next.all != tried) seen = atomicCAS(word, tried, next.all);
  }
  return old;
}`,

  // The GPU's own addition takes subnormal floats for zero, which shows only if the addend is tiny too.
  cn_atomic_add: `
__device__ inline float cn_atomic_add(float* place, float value) {
  if (fabsf(value) >= 0x1p-100f) return atomicAdd(place, value);
  return cn_atomic_update<unsigned>(place, [=](float old) { return __fadd_rn(old, value); });
}`,
};
