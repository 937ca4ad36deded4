/** `num` is a number with no f32 or f64 in it. A `big` has at most 64 bits and a sign. */
export type Kind = "num" | "f32" | "f64" | "big" | "bool";

export const MEMORIES = {
  bool: "bool",
  u8: "num",
  i8: "num",
  u16: "num",
  i16: "num",
  u32: "num",
  i32: "num",
  u64: "big",
  i64: "big",
  f8e4m3: "f32",
  f8e5m2: "f32",
  f16: "f32",
  bf16: "f32",
  f32: "f32",
  f64: "f64",
} as const;

/** The parameters, after a memory `m_<type>` of each type the logs `numbers` and `bigints`, and `grid`, a transposed view of `m_i32`. */
export const SCALARS = {
  a: "i32",
  b: "i32",
  c: "u32",
  d: "i8",
  e: "u16",
  f: "f32",
  g: "f64",
  h: "i64",
  k: "u64",
  p: "bool",
} as const;

export const LOG_LENGTH = 48;
export const LENGTH = 8;

export const NUMBERS = [
  ...[0, 0, 1, 1, 2, 2, 3, 4, 5, 7, 8, 10, 31, 32, 33, 127, 128, 255, 256, 65535, 65536, 2 ** 24 + 1],
  ...[2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1, 2 ** 32, 2 ** 32 + 1, 2654435761, 2 ** 53 - 1, 2 ** 53],
];
export const FRACTIONS = [0.5, 1.5, 2.5, 0.1, 0.49999999999999994, 1e-40, 1e19, 1e300, 65520, Infinity, NaN];
export const BIGINTS = [0n, 1n, 2n, 3n, 7n, 255n, 2n ** 31n, 2n ** 32n + 1n, 2n ** 63n - 1n, 2n ** 63n];
