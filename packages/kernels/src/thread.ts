// The static type of a kernel's first parameter.
import type { ElementType, ValueOf } from "@cuda-node/core";
import type { Indices, Memory, ReadonlyMemory, ReadonlyShaped, Shaped } from "./parameters.ts";

/** A place or a size in three dimensions. */
export interface Dim3 {
  /** The side that varies fastest. */
  readonly x: number;
  /** The second side. */
  readonly y: number;
  /** The third side. */
  readonly z: number;
}

/** Makes memory of a constant size. */
export interface Allocator {
  /** So many elements. */
  <const T extends ElementType>(type: T, length: number): Memory<T>;
  /** An array of this shape. */
  <const T extends ElementType, const S extends readonly number[]>(type: T, shape: S): Shaped<T, S["length"]>;
}

/** Changes an element that other threads change too, and gives what it was. */
export interface Atomic {
  /** In flat memory. */
  <T>(memory: Memory<T>, index: number, value: ValueOf<T>): ValueOf<T>;
  /** In an array with a shape. */
  <T, N extends number>(
    memory: Shaped<T, N>,
    indices: Readonly<Indices<NoInfer<N>>>,
    value: ValueOf<T>,
  ): ValueOf<T>;
}

/** Gives another lane's value, which may be a tuple or an object. `width` parts the warp, and `mask` lists the lanes that call it. */
export type Shuffle = <V>(value: V, lane: number, width?: number, mask?: number) => Widened<V>;

/** A value's type without its literal. */
export type Widened<V> = V extends number
  ? number
  : V extends bigint
    ? bigint
    : V extends boolean
      ? boolean
      : V;

/** Converts a value as storing it in that type would. */
export type Casts = Readonly<
  Record<
    "i8" | "u8" | "i16" | "u16" | "i32" | "u32" | "f8e4m3" | "f8e5m2" | "f16" | "bf16" | "f32" | "f64",
    (value: number | bigint | boolean) => number
  > &
    Record<"i64" | "u64", (value: number | bigint | boolean) => bigint>
>;

/** One thread of a kernel, through which its function reaches the GPU's own operations. */
export interface Thread extends Casts {
  /** Its place in the whole grid. */
  readonly index: Dim3;
  /** The threads in the whole grid. */
  readonly gridSize: Dim3;
  /** Its place in its block. */
  readonly threadIdx: Dim3;
  /** Its block's place in the grid. */
  readonly blockIdx: Dim3;
  /** The threads in a block. */
  readonly blockDim: Dim3;
  /** The blocks in the grid. */
  readonly gridDim: Dim3;
  /** Its place in its warp. */
  readonly lane: number;
  /** Its warp's place in the block. */
  readonly warp: number;
  /** The threads in a warp. */
  readonly warpSize: 32;

  /** Memory that the block shares, which starts with any contents. With no size, it is the launch's `sharedMemory`. */
  readonly shared: Allocator & (<const T extends ElementType>(type: T) => Memory<T>);
  /** Zeroed memory of the thread's own. */
  readonly local: Allocator;

  /** Waits for all of the block's threads that have not returned. */
  syncThreads(): void;
  /** Waits for the warp's lanes, or those in the mask. */
  syncWarp(mask?: number): void;
  /** Makes this thread's earlier writes visible to the whole device before its later ones. */
  fence(): void;

  /** Adds. The GPU flushes a subnormal `f32` to zero when it adds in a buffer. */
  readonly atomicAdd: Atomic;
  /** Subtracts. */
  readonly atomicSub: Atomic;
  /** As `Math.min`. */
  readonly atomicMin: Atomic;
  /** As `Math.max`. */
  readonly atomicMax: Atomic;
  /** As `&`. */
  readonly atomicAnd: Atomic;
  /** As `|`. */
  readonly atomicOr: Atomic;
  /** As `^`. */
  readonly atomicXor: Atomic;
  /** Stores the value. */
  readonly atomicExchange: Atomic;
  /** Stores `value` if the element equals `expected`, and gives what it was. */
  atomicCompareExchange<T, N extends number>(
    memory: Memory<T> | Shaped<T, N>,
    index: number | Readonly<Indices<NoInfer<N>>>,
    expected: ValueOf<T>,
    value: ValueOf<T>,
  ): ValueOf<T>;
  /** Reads an element that other threads may be writing. */
  atomicLoad<T, N extends number>(
    memory: ReadonlyMemory<T> | ReadonlyShaped<T, N>,
    index: number | Readonly<Indices<NoInfer<N>>>,
  ): ValueOf<T>;
  /** Writes an element that other threads may be reading. */
  atomicStore<T, N extends number>(
    memory: Memory<T> | Shaped<T, N>,
    index: number | Readonly<Indices<NoInfer<N>>>,
    value: ValueOf<T>,
  ): void;

  /** From that lane. */
  readonly shuffle: Shuffle;
  /** From so many lanes below, or its own if there is none. */
  readonly shuffleUp: Shuffle;
  /** From so many lanes above, or its own if there is none. */
  readonly shuffleDown: Shuffle;
  /** From the lane whose number differs in those bits. */
  readonly shuffleXor: Shuffle;
  /** A bit for each lane whose test is true. */
  ballot(test: boolean, mask?: number): number;
  /** Whether any lane's test is true. */
  any(test: boolean, mask?: number): boolean;
  /** Whether every lane's test is true. */
  all(test: boolean, mask?: number): boolean;
  /** A bit for each lane that is running this with the thread just now. */
  activeMask(): number;

  /** How many of the block's threads have a true test. It is a barrier too. */
  count(test: boolean): number;
  /** How many of the block's tests are true. */
  reduce(test: boolean): number;
  /** The block's values combined in order, for every thread. The operator must be associative, and by default adds. */
  reduce<V>(value: V, operator?: (a: Widened<V>, b: Widened<V>) => Widened<V>): Widened<V>;
  /** How many tests are true up to this thread's. With `initial` it starts from that, and leaves this thread's out. */
  scan(test: boolean, operator?: undefined, initial?: number): number;
  /** The values up to this thread's, combined in order. With `initial` it starts from that, and leaves this thread's out. */
  scan<V>(
    value: V,
    operator?: (a: Widened<V>, b: Widened<V>) => Widened<V>,
    initial?: Widened<V>,
  ): Widened<V>;

  /** `a * b + c`, rounded once. */
  fma(a: number, b: number, c: number): number;
  /** `1 / Math.sqrt(x)`, sooner. */
  rsqrt(x: number): number;
  /** The error function. */
  erf(x: number): number;
  /** `1 - erf(x)`. */
  erfc(x: number): number;
  /** The logarithm of the gamma function's magnitude. */
  lgamma(x: number): number;
  /** How many of a number's 32 bits are set. */
  popCount(x: number): number;
  /** Prints a line, with spaces between the values, once the kernel has been waited for. */
  print(...values: unknown[]): void;
}
