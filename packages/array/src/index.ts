/**
 * NumPy's arrays on the GPU. Calls are recorded, and run as fused kernels when a result is needed.
 *
 * ```ts
 * const x = np.linspace(0, 1, 1000);
 * await x.mul(x).mean().item();
 * ```
 * @module
 */
import "./generated/methods.ts";

export { type ArrayMethods, NDArray } from "./array/ndarray.ts";
export { Complex, complex } from "./array/scalars.ts";
/** Fourier transforms: `fft.rfft(x)`. */
export * as fft from "./functions/fft/index.ts";
/** Linear algebra on stacks of matrices: `linalg.solve(a, b)`. */
export * as linalg from "./functions/linalg/index.ts";
/** Random arrays: `random.generator(seed)`. */
export * as random from "./functions/random/index.ts";
/** Sparse matrices: `await sparse.csr({ shape, data, indices, indptr })`. */
export * as sparse from "./functions/sparse/index.ts";
export * from "./functions.ts";
export type * from "./types.ts";

/** Euler's number. */
export const e: number = Math.E;
/** π. */
export const pi: number = Math.PI;
/** Positive infinity. */
export const inf: number = Number.POSITIVE_INFINITY;
/** Not a number. */
export const nan: number = Number.NaN;
/** The index that adds an axis of size 1. */
export const newaxis: null = null;
