import type { HandleArgument } from "./handle-argument.ts";
import type { BufferArgument, ValueArgument } from "./kernel-argument.ts";

/** The floats that have no typed array of their own, and whose host arrays hold their bits. */
export type SmallFloatType = "f8e4m3" | "f8e5m2" | "f16" | "bf16";

type IntegerType = "i8" | "u8" | "i16" | "u16" | "i32" | "u32" | "i64" | "u64";

/** One real number or boolean. */
export type ScalarType = IntegerType | SmallFloatType | "f32" | "f64" | "bool";

/** A complex number of two `f32` or two `f64`. Its value is `[re, im]`. */
export type ComplexType = "c64" | "c128";

/** CUDA's vectors: `"f32x4"` is `float4`, and `"f16x2"` is `__half2`. */
export type VectorType =
  `${IntegerType | "f32" | "f64"}x${2 | 3 | 4}` | `${SmallFloatType}x2` | `${"f8e4m3" | "f8e5m2"}x4`;

/** What a buffer can hold. */
export type ElementType = ScalarType | ComplexType | VectorType | StructType;

/** What a struct's field or a kernel's parameter can be. */
export type FieldType = ElementType | "i128" | "u128" | ArrayType | PointerType;

/** A struct's fields by name, in the order of their places in memory. */
export interface StructFields {
  /** The type of the field with this name. */
  readonly [name: string]: FieldType;
}

/** A C struct, as {@link struct} makes it. */
export interface StructType<F extends StructFields = StructFields> {
  /** Tells it from the other kinds of {@link FieldType}. */
  readonly kind: "struct";
  /** What errors call it. */
  readonly name: string;
  /** The type of each field. */
  readonly fields: F;
  /** `offsetof` each field. */
  readonly offsets: { readonly [K in keyof F]: number };
  /** `sizeof`, in bytes. */
  readonly size: number;
  /** `alignof`, in bytes. */
  readonly alignment: number;
}

/** A C array, as {@link array} makes it. */
export interface ArrayType<T extends FieldType = FieldType> {
  /** Tells it from the other kinds of {@link FieldType}. */
  readonly kind: "array";
  /** The type of each item. */
  readonly element: T;
  /** The number of items. */
  readonly length: number;
}

/** A C pointer, as {@link pointer} makes it. */
export interface PointerType<T extends FieldType | "void" = FieldType | "void", C extends boolean = boolean> {
  /** Tells it from the other kinds of {@link FieldType}. */
  readonly kind: "pointer";
  /** What it points to. */
  readonly target: T;
  /** Whether kernels only read through it. */
  readonly const: C;
}

type Wide = "i64" | "u64" | "i128" | "u128";
type Tuple<V, N> = N extends "2" ? [V, V] : N extends "3" ? [V, V, V] : [V, V, V, V];

/** A complex type as the vector with its layout. */
type AsVector<T> = T extends "c64" ? "f32x2" : T extends "c128" ? "f64x2" : T;
type AsComplex<T> = T extends "f32" | "f32x2" ? "c64" : T extends "f64" | "f64x2" ? "c128" : never;

/** The scalar that a scalar, complex or vector type is made of. */
export type LaneOf<T> = T extends "c64"
  ? "f32"
  : T extends "c128"
    ? "f64"
    : T extends `${infer Lane}x${number}`
      ? Lane
      : T;

/** One value of `T`, as it is read. A pointer reads as its address. */
export type ValueOf<T> = T extends "bool"
  ? boolean
  : T extends Wide
    ? bigint
    : T extends ScalarType
      ? number
      : AsVector<T> extends `${infer Lane}x${infer N}`
        ? Tuple<ValueOf<Lane>, N>
        : T extends StructType<infer F>
          ? string extends keyof F
            ? Record<string, unknown>
            : { -readonly [K in keyof F]: ValueOf<F[K]> }
          : T extends ArrayType<infer E>
            ? FieldType extends E
              ? unknown[]
              : ValueOf<E>[]
            : bigint;

/** One value of `T`, as it may be written. */
export type InputOf<T> = T extends "bool"
  ? boolean
  : T extends SmallFloatType | "f32" | "f64"
    ? number
    : T extends ScalarType | Wide
      ? number | bigint | (T extends "u64" ? HandleArgument : never)
      : AsVector<T> extends `${infer Lane}x${infer N}`
        ? Readonly<Tuple<InputOf<Lane>, N>> | (ArrayBufferView & ArrayLike<InputOf<Lane>>)
        : T extends StructType<infer F>
          ? string extends keyof F
            ? object
            : { readonly [K in keyof F]: InputOf<F[K]> }
          : T extends ArrayType<infer E>
            ? ArrayLike<FieldType extends E ? unknown : InputOf<E>>
            : T extends PointerType<infer Target>
              ? PointerTo<Target>
              : never;

/** What a kernel's parameter of type `T` takes. */
export type ArgumentOf<T> = [T] extends [PointerType] ? InputOf<T> : ValueArgument<InputOf<T>>;

/** What a pointer to `T` takes: a buffer or what stands for one, `null`, or a raw address that the caller vouches for. */
export type PointerTo<T> = BufferArgument<PointeeOf<T>> | bigint | null;

type AsBytes<T> = T extends `f8${string}` ? "u8" : never;

// Struct layouts are compared at run time, where their offsets are known.
type PointeeOf<T> = T extends "void"
  ? ElementType
  : T extends ScalarType
    ? T | Extract<VectorType, `${T}x${number}`> | AsComplex<T> | AsBytes<T>
    : T extends VectorType | ComplexType
      ? T | AsVector<T> | AsComplex<T> | LaneOf<T> | AsBytes<T>
      : T extends StructType
        ? StructType
        : ElementType;
