// Lets one kernel's text serve real and complex matrices.
import type { NumberType } from "@cuda-node/kernels/internal";

/** The exponents between which a matrix can be eliminated as it is, and one that still leaves any sum room to grow. */
export function safeExponents({ real }: NumberType) {
  return real === "f32" ? { least: -30, most: 60, limit: 100 } : { least: -240, most: 480, limit: 960 };
}

/** The same in C++. */
export function safeConstants(type: NumberType): string {
  const { least, most, limit } = safeExponents(type);
  return `const int LEAST = ${least}, MOST = ${most}, LIMIT = ${limit};`;
}

export const ALGEBRA = {
  // In a branch of `?:`, NVRTC leaves the imaginary part of `T{x}` undefined.
  cn_as: `
template <class T, class R> __device__ T cn_as(R x) {
  T value = {};
  *(decltype(cn_re(value))*)&value = x;
  return value;
}`,

  cn_re: `
template <class R> __device__ R cn_re(R x) { return x; }
template <class R> __device__ R cn_re(cn_complex<R> x) { return x.re; }`,

  cn_im: `
template <class R> __device__ R cn_im(R) { return 0; }
template <class R> __device__ R cn_im(cn_complex<R> x) { return x.im; }`,

  cn_conj: `
template <class R> __device__ R cn_conj(R x) { return x; }
template <class R> __device__ cn_complex<R> cn_conj(cn_complex<R> x) { return {x.re, -x.im}; }`,

  cn_size: `
template <class R> __device__ R cn_size(R x) { return fabs(x); }
template <class R> __device__ R cn_size(cn_complex<R> x) { return hypot(x.re, x.im); }`,

  cn_times: `
template <class R> __device__ R cn_times(R x, R by) { return x * by; }
template <class R> __device__ cn_complex<R> cn_times(cn_complex<R> x, R by) { return {x.re * by, x.im * by}; }`,

  cn_over: `
template <class R> __device__ R cn_over(R x, R by) { return x / by; }
template <class R> __device__ cn_complex<R> cn_over(cn_complex<R> x, R by) { return {x.re / by, x.im / by}; }
template <class R> __device__ cn_complex<R> cn_over(cn_complex<R> x, cn_complex<R> by) { return cn_complex_divide(x, by); }`,

  cn_fma: `
template <class R> __device__ R cn_fma(R a, R b, R c) { return fma(a, b, c); }
template <class R> __device__ cn_complex<R> cn_fma(cn_complex<R> a, cn_complex<R> b, cn_complex<R> c) {
  return {fma(a.re, b.re, fma(-a.im, b.im, c.re)), fma(a.re, b.im, fma(a.im, b.re, c.im))};
}`,

  cn_add_square: `
template <class T, class R> __device__ R cn_add_square(R sum, T x) { return cn_re(cn_fma(cn_conj(x), x, cn_as<T>(sum))); }`,

  cn_sum_of: `
template <int LANES, class T> __device__ T cn_sum_of(T x) {
  return cn_fold<1, LANES>(x, nullptr, [](T a, T b) { return a + b; });
}`,

  // Shares a matrix's elements among a block's threads, with no division. As many neighbours as fit take one row.
  cn_spread: `
struct cn_spread {
  int row, column, down, across;
  __device__ cn_spread(int columns) {
    const int bits = min(32 - __clz(columns - 1), 5);
    across = 1 << bits, down = blockDim.x >> bits, row = threadIdx.x >> bits, column = threadIdx.x & across - 1;
  }
  template <class F> __device__ void each(int firstRow, int rows, int firstColumn, int columns, F visit) const {
#pragma unroll 1
    for (int c = firstColumn + column; c < columns; c += across)
#pragma unroll 2
      for (int i = firstRow + row; i < rows; i += down) visit(i, c);
  }
};`,

  cn_exponent: `
template <class T> __device__ int cn_exponent(T x) {
  const auto size = fmax(fabs(cn_re(x)), fabs(cn_im(x)));
  return size > 0 && size - size == 0 ? ilogb(size) : -100000;
}`,

  cn_excess: `
__device__ inline int cn_excess(int exponent, int least, int most) {
  return exponent < -50000 ? 0 : exponent < least ? exponent : max(exponent - most, 0);
}`,

  // Rows move together, and so the pivots stay NumPy's. Only one that is very far below the largest is brought level.
  cn_row_shift: `
__device__ inline int cn_row_shift(int exponent, int top, int level, int most) {
  return exponent < -50000 ? 0 : (exponent < top - most * 4 / 5 ? exponent : top) - level;
}`,

  cn_level: `
__device__ inline int cn_level(int top, int least, int most) { return top < least ? 0 : min(top, most); }`,

  // The unknowns have about this exponent, and get multiplied by the largest row.
  cn_side_shift: `
__device__ inline int cn_side_shift(int exponent, int level, int least, int limit) {
  return cn_excess(exponent, least, limit - max(level, 0));
}`,

  // For Cholesky's method. Products of tiny elements would lose their digits, and no others exceed the diagonal.
  cn_root_shift: `
__device__ inline int cn_root_shift(int exponent, int least) { return cn_excess(exponent, least, 1 << 30) >> 1; }`,

  cn_highest: `
template <int LANES> __device__ int cn_highest(int x) {
  return cn_fold<1, LANES>(x, nullptr, [](int a, int b) { return max(a, b); });
}`,

  cn_highest_of: `
template <class F> __device__ int cn_highest_of(int count, F at) {
  int most = at(0);
  for (int i = threadIdx.x % 32; i < count; i += 32) most = max(most, at(i));
  return cn_highest<32>(most);
}`,

  cn_dither: `
template <class T> __device__ T cn_dither(T x, int row, int column, int steps) {
  typedef decltype(cn_re(x)) R;
  const R size = fmax(fabs(cn_re(x)), fabs(cn_im(x)));
  unsigned bits = row * 0x9e3779b1u + column;
  for (int i = 0; i < 2; i++) bits = (bits ^ bits >> 16) * 0x45d9f3bu;
  const R reach = size * steps * R(sizeof(R) == 4 ? 0x1p-23 : 0x1p-52) + R(sizeof(R) == 4 ? 0x1p-40 : 0x1p-200);
  return size == 0 || row == column ? x : x + cn_as<T>(reach * R(int(bits)) * R(0x1p-31));
}`,

  cn_shift: `
template <class R> __device__ R cn_shift(R x, int by) { return by == 0 ? x : ldexp(x, by); }
template <class R> __device__ cn_complex<R> cn_shift(cn_complex<R> x, int by) { return {cn_shift(x.re, by), cn_shift(x.im, by)}; }`,

  // A power of two that brings a size near 1, so that squares neither overflow nor vanish, and nothing is rounded.
  cn_scale_for: `
template <class R> __device__ R cn_scale_for(R size) {
  const int MOST = sizeof(R) == 4 ? 126 : 1022;
  return size > 0 && size - size == 0 ? ldexp(R(1), -max(min(ilogb(size), MOST), -MOST)) : 1;
}`,
};
