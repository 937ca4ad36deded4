// Random values as pure functions of an element's index, the generator's key and the number of the call.

export const RANDOM = {
  // Philox4x32-10, from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3".
  cn_philox: `
__device__ inline uint4 cn_philox(unsigned long long place, unsigned long long call, unsigned long long key) {
  unsigned a = place, b = place >> 32, c = call, d = call >> 32, k0 = key, k1 = key >> 32;
#pragma unroll
  for (int round = 0; round < 10; round++, k0 += 0x9e3779b9, k1 += 0xbb67ae85) {
    unsigned p = a, q = c;
    a = __umulhi(0xcd9e8d57, q) ^ b ^ k0; b = 0xcd9e8d57 * q;
    c = __umulhi(0xd2511f53, p) ^ d ^ k1; d = 0xd2511f53 * p;
  }
  return make_uint4(a, b, c, d);
}`,

  // Neighbours take parts of one block, which the compiler works out once for a thread's lanes.
  cn_random_32: `
__device__ inline unsigned cn_random_32(unsigned long long i, unsigned long long call, unsigned long long key) {
  uint4 r = cn_philox(i >> 2, call, key);
  return i & 2 ? (i & 1 ? r.w : r.z) : i & 1 ? r.y : r.x;
}`,

  cn_random_64: `
__device__ inline unsigned long long cn_random_64(unsigned long long i, unsigned long long call, unsigned long long key) {
  uint4 r = cn_philox(i >> 1, call, key);
  return (unsigned long long)(i & 1 ? r.w : r.y) << 32 | (i & 1 ? r.z : r.x);
}`,

  // A multiple of 2^-BITS, from 0 up to 1.
  cn_uniform: `
template <int BITS> __device__ auto cn_uniform(unsigned long long i, unsigned long long call, unsigned long long key) {
  if constexpr (BITS <= 24) return (cn_random_32(i, call, key) >> (32 - BITS)) * (1.0f / (1 << BITS));
  else return (cn_random_64(i, call, key) >> (64 - BITS)) * (1.0 / (1ull << BITS));
}`,

  // Above 0 and at most 1, with the fine steps near 0 that a logarithm turns into a long tail.
  cn_positive: `
template <class T> __device__ T cn_positive(unsigned long long i, unsigned long long call, unsigned long long key) {
  if constexpr (sizeof(T) == 4) return (cn_random_32(i, call, key) + T(0.5)) * T(1.0 / 4294967296.0);
  else return (cn_random_64(i, call, key) + T(0.5)) * T(1.0 / 18446744073709551616.0);
}`,

  // Box and Muller's pair, for an even index and the next.
  cn_normal: `
template <class T> __device__ T cn_normal(unsigned long long i, unsigned long long call, unsigned long long key) {
  T radius = sqrt(-2 * log(cn_positive<T>(i & ~1ull, call, key))), turn = 2 * cn_positive<T>(i | 1, call, key), s, c;
  if constexpr (sizeof(T) == 4) sincospif(turn, &s, &c); else sincospi(turn, &s, &c);
  return radius * (i & 1 ? s : c);
}`,

  // Below a range, where 0 stands for 2^64. With 128 bits behind it, no value is measurably likelier.
  cn_below: `
__device__ inline unsigned long long cn_below(unsigned long long range, unsigned long long i, unsigned long long call, unsigned long long key) {
  unsigned long long high = cn_random_64(2 * i, call, key), low = cn_random_64(2 * i + 1, call, key);
  unsigned long long part = high * range;
  return range == 0 ? high : __umul64hi(high, range) + (part + __umul64hi(low, range) < part);
}`,

  // Below a range of at most 2^32, for which 64 bits are enough.
  cn_below_narrow: `
__device__ inline unsigned long long cn_below_narrow(unsigned long long range, unsigned long long i, unsigned long long call, unsigned long long key) {
  return __umul64hi(cn_random_64(i, call, key), range);
}`,

  // As many values as one element needs, for the methods that reject some.
  cn_draws: `
struct cn_draws {
  unsigned long long i, call, key;
  __device__ double uniform() { return cn_positive<double>(i, call += 1ull << 44, key); }
  __device__ double normal() { return cn_normal<double>(2 * i, call += 1ull << 44, key); }
};`,

  // Marsaglia and Tsang's method.
  cn_gamma: `
__device__ __noinline__ double cn_gamma(double shape, cn_draws draws) {
  if (shape == 0 || isinf(shape)) return shape;
  double boost = shape < 1 ? exp(log(draws.uniform()) / shape) : 1, d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  for (;;) {
    double x = draws.normal(), w = x / sqrt(9 * d), rise = w * (3 + w * (3 + w));
    if (w > -1 && log(draws.uniform()) <= x * x / 2 + d * (3 * log1p(w) - rise)) return d * (1 + w) * (1 + w) * (1 + w) * boost;
  }
}`,

  // log(k!) less Stirling's formula for it, and k log(k / mean) + mean - k. With them no large terms cancel.
  cn_stirling_rest: `
__device__ inline double cn_stirling_rest(double k) {
  if (k < 16) return lgamma(k + 1) - (k + 0.5) * log(k) + k - 0.918938533204672742;
  return (1.0 / 12 - (1.0 / 360 - 1 / (1260 * k * k)) / (k * k)) / k;
}`,

  cn_log_poisson: `
__device__ inline double cn_log_poisson(double k, double mean) {
  if (k == 0) return -mean;
  double t = (k - mean) / mean;
  double deviance = mean * (fabs(t) < 1e-4 ? t * t * (0.5 - t / 6 + t * t / 12) : (1 + t) * log1p(t) - t);
  return -deviance - cn_stirling_rest(k) - 0.5 * log(6.283185307179586477 * k);
}`,

  // Small means by inversion, and others by Hörmann's transformed rejection, as is the binomial.
  cn_poisson: `
__device__ __noinline__ long long cn_poisson(double mean, cn_draws draws) {
  if (mean < 10) {
    double rest = draws.uniform(), chance = exp(-mean);
    long long k = 0;
    for (; rest > chance && chance > 1e-20; chance *= mean / ++k) rest -= chance;
    return k;
  }
  double b = 0.931 + 2.53 * sqrt(mean), a = 0.02483 * b - 0.059, hat = 1.1239 + 1.1328 / (b - 3.4), sure = 0.9277 - 3.6224 / (b - 2);
  for (;;) {
    double u = draws.uniform() - 0.5, v = draws.uniform(), edge = 0.5 - fabs(u), k = floor((2 * a / edge + b) * u + mean + 0.43);
    if (edge >= 0.07 && v <= sure) return k;
    if (k >= 0 && (edge >= 0.013 || v <= edge) && log(v * hat / (a / (edge * edge) + b)) <= cn_log_poisson(k, mean)) return k;
  }
}`,

  cn_binomial: `
__device__ __noinline__ long long cn_binomial(long long trials, double chance, cn_draws draws) {
  double n = trials, p = fmin(chance, 1 - chance), q = 1 - p, k = 0;
  if (n * p < 10) {
    for (double rest = draws.uniform(), each = exp(n * log1p(-p)); rest > each && each > 1e-20 && k < n; k++) {
      rest -= each;
      each *= (n - k) / (k + 1) * (p / q);
    }
  } else {
    double spread = sqrt(n * p * q), b = 1.15 + 2.53 * spread, a = 0.0248 * b + 0.01 * p - 0.0873;
    double hat = (2.83 + 5.1 / b) * spread, sure = 0.92 - 4.2 / b, mode = floor((n + 1) * p);
    auto weight = [=](double j) { return cn_log_poisson(j, n * p) + cn_log_poisson(n - j, n * q); };
    for (;;) {
      double u = draws.uniform() - 0.5, v = draws.uniform(), edge = 0.5 - fabs(u);
      k = floor((2 * a / edge + b) * u + n * p + 0.5);
      if (!(k >= 0 && k <= n)) continue;
      if ((edge >= 0.07 && v <= sure) || log(v * hat / (a / (edge * edge) + b)) <= weight(k) - weight(mode)) break;
    }
  }
  return chance > 0.5 ? trials - (long long)k : (long long)k;
}`,
};
