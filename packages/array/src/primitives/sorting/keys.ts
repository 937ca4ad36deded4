// Turns elements into unsigned integers that have NumPy's order: both zeros are equal, and NaN is last.
import { defineFunction, type NumberType, type ScalarFunction, TYPES } from "@cuda-node/kernels/internal";

const INFINITIES: Readonly<Record<string, string>> = {
  f16: "0x7c00",
  bf16: "0x7f80",
  f32: "0x7f800000",
  f64: "0x7ff0000000000000",
};

export const KEYS = {
  // E holds an element's bits, and INF is infinity's, or 0 for integers. `order` comes from `orderArgument`.
  cn_order: `
template <class E, E INF> struct cn_order {
  static const int TOP = 8 * sizeof(E) - 1;
  enum : E { SIGN = (E)1 << TOP, ALL = (E)~0ull, FRACTION = SIGN - 1 - INF };
  E flip;
  __device__ cn_order(int order) : flip((order & 1 ? ALL : 0) ^ (order & 2 ? SIGN : 0)) {}
  // This loses nothing. Negative NaNs wrap round to the top, and the zeros become INF and INF + 1.
  __device__ E encode(E bits) const { return (INF ? (E)((bits ^ (-(bits >> TOP) | SIGN)) - FRACTION) : bits) ^ flip; }
  __device__ E decode(E code) const {
    if (!INF) return code ^ flip;
    code = (code ^ flip) + FRACTION;
    return code ^ ((code >> TOP) - 1 | SIGN);
  }
  // Gives the zeros one code, which changes only the lowest bit.
  __device__ E tied(E code) const { return INF && code == (E)(INF ^ flip) ? INF ^ flip ^ 1 : code; }
  // The same for equal elements, and unless told otherwise for all NaNs.
  __device__ E key(E bits, bool mergesNaNs = true) const {
    return INF && (E)(bits & ~SIGN) > (mergesNaNs ? INF : ALL) ? ALL ^ flip : tied(encode(bits));
  }
};`,

  // Numbers with a NaN follow all others: first those with a real part, and then those with an imaginary one.
  cn_complex_key: `
template <class E, E INF, class T> __device__ E cn_complex_key(cn_complex<T> z, bool major) {
  const union { cn_complex<T> value; E bits[2]; } parts = {z};
  const cn_order<E, INF> order(0);
  const E re = order.key(parts.bits[0]), im = order.key(parts.bits[1]), none = order.ALL;
  if (major) return re == none ? none : im == none ? none - 1 : re;
  return im == none ? re : im;
}`,
};

/** The unsigned type that holds an element's bits. */
export function bitsOf({ size }: NumberType): NumberType {
  return TYPES[`u${8 * size}` as "u8"];
}

/** The same for types that share their kernels. */
export function variantOf(type: NumberType): string {
  return type.kind === "float" ? type.name : bitsOf(type).name;
}

function orderParameters(type: NumberType): string {
  return `${bitsOf(type).value}, ${INFINITIES[type.name] ?? 0}`;
}

/** Declares `E` for an element's bits, `K` for a register that holds them, and their `Order`. */
export function keyTypes(type: NumberType): string {
  return `
typedef ${bitsOf(type).value} E;
typedef ${(type.size === 8 ? TYPES.u64 : TYPES.u32).value} K;
typedef cn_order<${orderParameters(type)}> Order;`;
}

export function orderArgument(type: NumberType, descending: boolean): number {
  return (descending ? 1 : 0) | (type.kind === "signed" ? 2 : 0);
}

/** The code for a complex number's major key, or for the minor one that breaks its ties. */
export function complexKey(type: NumberType, value: string, major: boolean): string {
  return `cn_complex_key<${orderParameters(TYPES[type.real])}>(${value}, ${major})`;
}

/** The `u64` keys by which to sort complex numbers, one after another. */
export function keysOfComplex(type: NumberType): ScalarFunction[] {
  const [minor, major] = [false, true].map((isMajor) => complexKey(type, "$0", isMajor));
  return (type.size === 8 ? [`(unsigned long long)${major} << 32 | ${minor}`] : [minor, major]).map((code) =>
    defineFunction("key", TYPES.u64, code, { cost: 20, library: KEYS }),
  );
}
