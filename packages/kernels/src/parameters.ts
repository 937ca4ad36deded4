// A kernel's signature, and the static types that it gives the function and the launch.
import {
  type ArgumentOf,
  type BufferArgument,
  type ElementType,
  type FieldType,
  type PointerType,
  type Strided,
  typeInfo,
  type ValueOf,
} from "@cuda-node/core";
import { checkBoolean, checkInteger, checkOptions } from "@cuda-node/core/extend";

/** A parameter that takes an `NDArray` or a view, as {@link ndarray} makes it. */
export interface NDArrayType<
  T extends ElementType = ElementType,
  N extends number = number,
  C extends boolean = boolean,
> {
  /** Tells it from core's types. */
  readonly kind: "ndarray";
  /** The type of its elements. */
  readonly target: T;
  /** The number of its axes. */
  readonly ndim: N;
  /** Whether the kernel only reads it. */
  readonly const: C;
}

/** An entry of a kernel's signature. */
export type KernelParameterType = FieldType | NDArrayType;

/**
 * A parameter that takes an `NDArray` or a `StridedView` with so many axes, in any layout and with no copy.
 *
 * ```ts
 * kernel([ndarray("f32", 2)], (t, a) => {
 *   if (t.index.x < a.shape[0]) a.set(t.index.x, 0, 1);
 * });
 * ```
 */
export function ndarray<const T extends ElementType, const N extends number, const C extends boolean = false>(
  type: T,
  ndim: N,
  options?: { readonly const?: C },
): NDArrayType<T, N, NoInfer<C>> {
  typeInfo(type);
  checkInteger("ndarray: ndim", ndim, 1, 32);
  checkOptions("ndarray", options, ["const"]);
  return Object.freeze({
    kind: "ndarray",
    target: type,
    ndim,
    const: checkBoolean("ndarray: const", options?.const) as C,
  });
}

/** A number for each of `N` axes. */
export type Indices<N extends number, Done extends number[] = []> = number extends N
  ? number[]
  : Done["length"] extends N
    ? Done
    : Indices<N, [...Done, number]>;

/** A buffer that a kernel only reads. */
export interface ReadonlyMemory<T> extends Iterable<ValueOf<T>> {
  /** The number of its elements. */
  readonly length: number;
  /** An element. */
  readonly [index: number]: Readonly<ValueOf<T>>;
  /** A part of it, with ends as a typed array takes them. */
  subarray(start?: number, end?: number): ReadonlyMemory<T>;
}

/** A buffer, or shared or local memory, as a kernel sees it. */
export interface Memory<T> extends ReadonlyMemory<T> {
  /** An element. */
  [index: number]: ValueOf<T>;
  /** A part of it, with ends as a typed array takes them. */
  subarray(start?: number, end?: number): Memory<T>;
}

/** An array with a shape that a kernel only reads. */
export interface ReadonlyShaped<T, N extends number> {
  /** The size of each axis. */
  readonly shape: Readonly<Indices<N>>;
  /** The number of its axes. */
  readonly ndim: N;
  /** The number of its elements. */
  readonly size: number;
  /** An element. A negative index is out of range. */
  get(...indices: Indices<N>): ValueOf<T>;
}

/** An array with a shape, as a kernel sees it. */
export interface Shaped<T, N extends number> extends ReadonlyShaped<T, N> {
  /** Stores an element. */
  set(...args: [...Indices<N>, ValueOf<T>]): void;
}

/** What the function gets for an entry of its signature. */
export type ParameterOf<P> =
  P extends NDArrayType<infer T, infer N, infer C>
    ? [C] extends [true]
      ? ReadonlyShaped<T, N>
      : Shaped<T, N>
    : P extends PointerType<infer T, infer C>
      ? [C] extends [true]
        ? ReadonlyMemory<T>
        : Memory<T>
      : ValueOf<P>;

/** What the function gets, after `t`. */
export type ParametersOf<S extends readonly KernelParameterType[]> = {
  -readonly [K in keyof S]: ParameterOf<S[K]>;
};

/** What a launch takes. */
export type LaunchArguments<S extends readonly KernelParameterType[]> = {
  -readonly [K in keyof S]: S[K] extends NDArrayType<infer T>
    ? Strided<T> | BufferArgument<T>
    : ArgumentOf<S[K]>;
};
