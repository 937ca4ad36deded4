/**
 * Kernels in TypeScript. A function's text is translated to CUDA C++ when it is loaded, and every access is checked.
 *
 * ```ts
 * const twice = kernel([pointer("f32")], (t, x) => {
 *   if (t.index.x < x.length) x[t.index.x] *= 2;
 * });
 * ```
 * @module
 */
export {
  compileKernels,
  deviceFunction,
  isKernelDefinition,
  type KernelCompileOptions,
  KernelDefinition,
  type KernelOptions,
  kernel,
  type LoadedKernel,
} from "./kernel.ts";
export {
  type Indices,
  type KernelParameterType,
  type LaunchArguments,
  type Memory,
  type NDArrayType,
  ndarray,
  type ParameterOf,
  type ParametersOf,
  type ReadonlyMemory,
  type ReadonlyShaped,
  type Shaped,
} from "./parameters.ts";
export type { Uses } from "./text/uses.ts";
export type { Allocator, Atomic, Casts, Dim3, Shuffle, Thread, Widened } from "./thread.ts";
