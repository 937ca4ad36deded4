// Integers of 128 bits. NVRTC has `__int128` only on Linux.

export const BIGINTS = {
  cn_int128: `
typedef cn_wide<true> cn_int128;`,

  cn_uint128: `
typedef cn_wide<false> cn_uint128;`,

  cn_wide: `
template <bool SIGNED> struct cn_wide {
  typedef unsigned long long H;
  typedef cn_wide W;
  H low, high;
  cn_wide() = default;
  __device__ constexpr cn_wide(H low, H high) : low(low), high(high) {}
  __device__ constexpr cn_wide(cn_wide<!SIGNED> const& x) : low(x.low), high(x.high) {}
  __device__ constexpr cn_wide(H x) : low(x), high(0) {}
  __device__ constexpr cn_wide(long long x) : low(x), high(x >> 63) {}
  __device__ constexpr cn_wide(int x) : low((long long)x), high((long long)x >> 63) {}
  __device__ constexpr cn_wide(unsigned x) : low(x), high(0) {}
  __device__ explicit operator H() const { return low; }
  __device__ explicit operator long long() const { return low; }
  __device__ explicit operator int() const { return low; }
  __device__ explicit operator unsigned() const { return low; }
  __device__ bool isNegative() const { return SIGNED && (long long)high < 0; }
  __device__ cn_wide<false> magnitude() const { return isNegative() ? -*this : *this; }
  __device__ int leadingZeros() const { return high ? __clzll(high) : 64 + __clzll(low); }
  __device__ explicit operator double() const {
    const cn_wide<false> size = magnitude();
    const int cut = max(64 - size.leadingZeros(), 0);
    // The lowest bit stands for all that were cut, so that only the conversion rounds.
    const double top = (size >> cut).low | (size >> cut << cut != size);
    return top * __hiloint2double(1023 + cut << 20 | isNegative() << 31, 0);
  }
  __device__ W operator-() const { return W(0) - *this; }
  __device__ W operator<<(int by) const { return by >= 64 ? W(0, low << by - 64) : W(low << by, high << by | low >> 1 >> 63 - by); }
  __device__ W operator>>(int by) const {
    const H top = SIGNED ? (H)((long long)high >> (by & 63)) : high >> (by & 63);
    return by >= 64 ? W(top, isNegative() ? ~0ull : 0) : W(low >> by | high << 1 << 63 - by, top);
  }
  friend __device__ W operator+(W a, W b) { return {a.low + b.low, a.high + b.high + (a.low + b.low < a.low)}; }
  friend __device__ W operator-(W a, W b) { return {a.low - b.low, a.high - b.high - (a.low < b.low)}; }
  friend __device__ W operator*(W a, W b) { return {a.low * b.low, __umul64hi(a.low, b.low) + a.low * b.high + a.high * b.low}; }
  friend __device__ W operator&(W a, W b) { return {a.low & b.low, a.high & b.high}; }
  friend __device__ W operator|(W a, W b) { return {a.low | b.low, a.high | b.high}; }
  friend __device__ W operator^(W a, W b) { return {a.low ^ b.low, a.high ^ b.high}; }
  friend __device__ bool operator==(W a, W b) { return a.low == b.low && a.high == b.high; }
  friend __device__ bool operator!=(W a, W b) { return !(a == b); }
  friend __device__ bool operator<(W a, W b) { return a.high == b.high ? a.low < b.low : SIGNED ? (long long)a.high < (long long)b.high : a.high < b.high; }
  friend __device__ bool operator<=(W a, W b) { return !(b < a); }
  friend __device__ bool operator>=(W a, W b) { return !(a < b); }
  friend __device__ W operator/(W a, W b) {
    const W size = divided<true>(a.magnitude(), b.magnitude());
    return a.isNegative() != b.isNegative() ? -size : size;
  }
  friend __device__ W operator%(W a, W b) {
    const W size = divided<false>(a.magnitude(), b.magnitude());
    return a.isNegative() ? -size : size;
  }
  template <bool QUOTIENT, class U> static __device__ U divided(U a, U b) {
    if ((a.high | b.high) == 0) return QUOTIENT ? a.low / b.low : a.low % b.low;
    U quotient = 0;
    int by = b.leadingZeros() - a.leadingZeros();
#pragma unroll 1
    for (U part = b << max(by, 0); by >= 0; by--, part = part >> 1) {
      quotient = quotient << 1 | U(int(a >= part));
      if (a >= part) a = a - part;
    }
    return QUOTIENT ? quotient : a;
  }
};`,
};
