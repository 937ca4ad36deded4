// NumPy's rules for mixing types. One table serves the run time and tsc.
import type { ComplexType, ScalarType } from "@cuda-node/core";
import { misuse, suggest } from "@cuda-node/core/extend";
import { type NumberType, TYPES } from "@cuda-node/kernels/internal";

/** The type of an array's elements. */
export type DType = ScalarType | ComplexType;

/** The types from which a mix takes the first that holds all of its members. */
const ORDER = [
  "bool",
  "u8",
  "i8",
  "u16",
  "i16",
  "u32",
  "i32",
  "u64",
  "i64",
  "f8e4m3",
  "f8e5m2",
  "f16",
  "bf16",
  "f32",
  "f64",
  "c64",
  "c128",
] as const;

const F64 = ["f64", "c128"] as const;
const F32 = ["f32", "c64", ...F64] as const;
const HALVES = ["f16", "bf16", ...F32] as const;

/** The types that hold each type's values. As in NumPy, `f64` counts as holding 64-bit integers. */
const HOLDERS = {
  bool: ORDER,
  u8: ["u8", "u16", "i16", "u32", "i32", "u64", "i64", ...HALVES],
  i8: ["i8", "i16", "i32", "i64", ...HALVES],
  u16: ["u16", "u32", "i32", "u64", "i64", ...F32],
  i16: ["i16", "i32", "i64", ...F32],
  u32: ["u32", "u64", "i64", ...F64],
  i32: ["i32", "i64", ...F64],
  u64: ["u64", ...F64],
  i64: ["i64", ...F64],
  f8e4m3: ["f8e4m3", ...HALVES],
  f8e5m2: ["f8e5m2", ...HALVES],
  f16: ["f16", ...F32],
  bf16: ["bf16", ...F32],
  f32: F32,
  f64: F64,
  c64: ["c64", "c128"],
  c128: ["c128"],
} as const;

type First<List, Among> = List extends readonly [infer Head extends DType, ...infer Rest]
  ? Head extends Among
    ? Head
    : First<Rest, Among>
  : never;

/** The type of a result from arrays of the types `A` and `B`. */
export type Promoted<A extends DType, B extends DType> = A extends DType
  ? B extends DType
    ? First<typeof ORDER, (typeof HOLDERS)[A][number] & (typeof HOLDERS)[B][number]>
    : never
  : never;

/** The types of whole numbers. */
export type IntegerDType = `${"i" | "u"}${8 | 16 | 32 | 64}`;
/** The type in which functions such as `sin` work on `T`. */
export type Floating<T extends DType> = T extends IntegerDType | "bool" ? Promoted<T, "f16"> : T;
/** The type of a quotient or a mean of `T`. */
export type Divided<T extends DType> = T extends IntegerDType | "bool" ? "f64" : T;
/** The type of a sum or a product of `T`. */
export type Summed<T extends DType> = T extends `u${string}`
  ? "u64"
  : T extends IntegerDType | "bool"
    ? "i64"
    : T;
/** The type of the real part of `T`. */
export type RealOf<T extends DType> = T extends "c64" ? "f32" : T extends "c128" ? "f64" : T;
/** The complex type in which `T` is worked out. */
export type ComplexOf<T extends DType> = Promoted<Divided<T>, "c64">;

export const DTYPES: readonly DType[] = ORDER;

export function holds(holder: NumberType, type: NumberType): boolean {
  return (HOLDERS[type.name] as readonly DType[]).includes(holder.name);
}

export function promoteAll(types: readonly NumberType[]): NumberType {
  if (types.length > 0 && types.every((type) => type === types[0])) return types[0];
  return TYPES[ORDER.find((name) => types.every((type) => holds(TYPES[name], type))) as DType];
}

const promotions: NumberType[] = [];

export function promote(a: NumberType, b: NumberType): NumberType {
  if (a === b) return a;
  promotions[a.id * 32 + b.id] ??= promoteAll([a, b]);
  return promotions[a.id * 32 + b.id];
}

export function isExact(type: NumberType): boolean {
  return type.isInteger || type.kind === "bool";
}

export function floating(type: NumberType): NumberType {
  return isExact(type) ? promote(type, TYPES.f16) : type;
}

export function divided(type: NumberType): NumberType {
  return isExact(type) ? TYPES.f64 : type;
}

export function summed(type: NumberType): NumberType {
  return type.kind === "unsigned" ? TYPES.u64 : isExact(type) ? TYPES.i64 : type;
}

/** The type in which many values are combined: halves would stall or overflow. */
export function accumulating(type: NumberType): NumberType {
  return type.isSmallFloat ? TYPES.f32 : type;
}

/** The type with this name. An absent one is `fallback`, if there is one. */
export function checkType(subject: string, name: unknown, fallback?: NumberType): NumberType {
  if (typeof name === "string" && Object.hasOwn(TYPES, name)) return TYPES[name as DType];
  if (name === undefined && fallback !== undefined) return fallback;
  const error = misuse(subject, 'a type such as "f32"', name);
  if (typeof name === "string")
    error.message += suggest(name.replace(/^(bf|f|i|u|c)(?:loat|i?nt|omplex)/, "$1"), ORDER);
  throw error;
}
