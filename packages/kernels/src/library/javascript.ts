// JavaScript's numbers, where C++ has another answer or none.

export const JAVASCRIPT = {
  // A whole number that may also be -0, NaN or infinite. The compiler drops the parts that nothing looks at.
  cn_whole: `
template <class I> struct cn_whole {
  I value;
  float odd; // NaN or an infinity, in place of the value, or else 0
  bool isMinusZero;
  cn_whole() = default;
  __device__ cn_whole(I value, float odd = 0, bool isMinusZero = false) : value(value), odd(odd), isMinusZero(isMinusZero) {}
  template <class J> __device__ cn_whole(cn_whole<J> x) : value(x.value), odd(x.odd), isMinusZero(x.isMinusZero) {}
  __device__ bool isNegative() const { return value < 0 || isMinusZero; }
  __device__ float outline() const { return odd != 0 ? odd : copysignf(value != 0, isNegative() ? -1.0f : 1.0f); }
  __device__ bool operator<(cn_whole b) const { return odd == 0 && b.odd == 0 ? value < b.value : odd < b.odd; }
  __device__ bool operator<=(cn_whole b) const { return odd == 0 && b.odd == 0 ? value <= b.value : odd <= b.odd; }
  __device__ bool operator==(cn_whole b) const { return odd == b.odd && (odd != 0 || value == b.value); }
};`,

  cn_real: `
template <class T, class I> __device__ T cn_real(cn_whole<I> x) { return x.odd != 0 ? T(x.odd) : x.isMinusZero ? -T(0) : T(x.value); }`,

  cn_finite: `
template <class I> __device__ I cn_finite(cn_whole<I> x) { return x.odd == 0 ? x.value : 0; }`,

  cn_plus: `
template <class I> __device__ cn_whole<I> cn_plus(cn_whole<I> a, cn_whole<I> b) {
  return {a.value + b.value, a.odd + b.odd, a.isMinusZero && b.isMinusZero};
}`,

  cn_minus: `
template <class I> __device__ cn_whole<I> cn_minus(cn_whole<I> a, cn_whole<I> b) {
  return {a.value - b.value, a.odd - b.odd, a.isMinusZero && b.value == 0 && !b.isMinusZero};
}`,

  cn_negated: `
template <class I> __device__ cn_whole<I> cn_negated(cn_whole<I> a) { return {-a.value, -a.odd, a.value == 0 && !a.isMinusZero}; }`,

  cn_absolute: `
template <class I> __device__ cn_whole<I> cn_absolute(cn_whole<I> a) { return {a.value < 0 ? -a.value : a.value, fabsf(a.odd)}; }`,

  cn_times: `
template <class I> __device__ cn_whole<I> cn_times(cn_whole<I> a, cn_whole<I> b) {
  const float odd = a.odd == 0 && b.odd == 0 ? 0 : a.outline() * b.outline();
  return {a.value * b.value, odd, (a.value == 0 || b.value == 0) && a.isNegative() != b.isNegative()};
}`,

  cn_rest: `
template <class I> __device__ cn_whole<I> cn_rest(cn_whole<I> a, cn_whole<I> b) {
  const bool isLost = a.odd != 0 || b.odd != b.odd || (b.odd == 0 && b.value == 0);
  const I rest = b.odd != 0 ? a.value : a.value % (b.value == 0 || b.value == -1 ? 1 : b.value);
  return {rest, isLost ? __uint_as_float(0x7fc00000) : 0, rest == 0 && a.isNegative()};
}`,

  // Written out in a copy that seldom runs, its division would take registers from the other copy.
  cn_rest_apart: `
template <class W> __device__ __noinline__ W cn_rest_apart(W a, W b) { return cn_rest(a, b); }`,

  // TOWARDS is -1 to round down, 1 to round up and 0 to cut the fraction off.
  cn_quotient: `
template <int TOWARDS, class I> __device__ cn_whole<I> cn_quotient(cn_whole<I> a, cn_whole<I> b) {
  if (a.odd != 0 || b.odd != 0 || b.value == 0) {
    const float outline = a.outline() * (b.odd != b.odd ? b.odd : copysignf(b.odd != 0 ? 0 : b.value != 0 ? 1 : __uint_as_float(0x7f800000), b.outline()));
    return {0, outline, outline == 0 && signbit(outline)};
  }
  const bool isNegative = a.isNegative() != b.isNegative();
  I quotient = a.value / b.value;
  if (TOWARDS == (isNegative ? -1 : 1) && quotient * b.value != a.value) quotient += TOWARDS;
  return {quotient, 0, quotient == 0 && isNegative};
}`,

  cn_extreme: `
template <bool GREATEST, class I> __device__ cn_whole<I> cn_extreme(cn_whole<I> a, cn_whole<I> b) {
  if (a.odd != a.odd || b.odd != b.odd) return {0, a.odd + b.odd};
  return (a == b ? a.isMinusZero : a < b) == GREATEST ? b : a;
}`,

  // Past 2^53 JavaScript has only the whole numbers that a double has.
  cn_round_53: `
__device__ inline long long cn_round_53(long long x) { return __builtin_expect((unsigned)(x >> 32) + (1u << 21) < 1u << 22, 1) ? x : (long long)(double)x; }
template <class W> __device__ W cn_round_53(W x) { return {cn_round_53(x.value), x.odd, x.isMinusZero}; }`,

  cn_wrap_32: `
__device__ inline int cn_wrap_32(double x) { return isfinite(x) ? (int)__double2ll_rz(fma(trunc(x * 0x1p-32), -0x1p32, x)) : 0; }
__device__ inline int cn_wrap_32(float x) { return fabsf(x) < 0x1p63f ? (int)__float2ll_rz(x) : 0; }`,

  cn_wrap_64: `
__device__ inline unsigned long long cn_wrap_64(double x) {
  const unsigned long long size = isfinite(x) ? __double2ull_rz(fma(trunc(fabs(x) * 0x1p-64), -0x1p64, fabs(x))) : 0;
  return x < 0 ? 0 - size : size;
}`,

  cn_is_true: `
__device__ inline bool cn_is_true(float x) { return x < 0 || x > 0; }
__device__ inline bool cn_is_true(double x) { return x < 0 || x > 0; }
template <class W> __device__ bool cn_is_true(W x) { return x.odd == 0 ? x.value != 0 : x.odd == x.odd; }`,

  cn_is_same: `
__device__ inline bool cn_is_same(double a, double b) { return a == b ? signbit(a) == signbit(b) : a != a && b != b; }`,

  cn_is_integer: `
template <class T> __device__ bool cn_is_integer(T x, double limit) { return trunc(x) == x && fabs(x) < T(limit); }`,

  cn_round_half_up: `
template <class T> __device__ T cn_round_half_up(T x) {
  const T above = ceil(x);
  return above - T(0.5) > x ? above - 1 : above;
}`,

  // Whether rounding gives what a small integer cannot stand for, which includes -0.
  cn_is_misguessed: `
template <int BITS, class T> __device__ bool cn_is_misguessed(T x, int rounded) {
  const int top = sizeof(T) == 4 ? __float_as_int(x) : __double2hiint(x);
  return !(fabs(x) < T(1 << BITS)) | (rounded | (unsigned)~top >> 31) == 0;
}`,

  cn_sign: `
template <class T> __device__ T cn_sign(T x) { return x > 0 ? 1 : x < 0 ? -1 : x; }`,

  // A whole power of a whole number is exact where the type can hold it.
  cn_raise: `
template <class T> __device__ T cn_raise(T x, T y) {
  if (trunc(x) == x && trunc(y) == y && y >= 0 && y < 64) {
    T result = 1, factor = x;
    for (int rest = y; rest != 0; rest >>= 1, factor *= factor) if (rest & 1) result *= factor;
    if (fabs(result) < (sizeof(T) == 4 ? T(0x1p24) : T(0x1p53)) || fabs(x) == 2) return result;
  }
  return fabs(x) == 1 && !isfinite(y) ? y - y : pow(x, y);
}`,
};
