import {
  type Library,
  type NumberType,
  type ScalarFunction,
  stored,
  TYPES,
} from "@cuda-node/kernels/internal";
import { type Reducer, reducer } from "../../graph/reducers.ts";
import { named } from "../kernel.ts";

/** How a scan combines values. It keeps their order, so `combine` need only be associative. */
export interface Scanner extends Pick<Reducer, "state" | "stateSize" | "start" | "combine" | "finish"> {
  /** Different for each scanner. */
  readonly key: string;
  readonly result: NumberType;
  /** The result for no values. It is never combined with another. */
  readonly initial: string;
  readonly library?: Library | undefined;
  /** As a scalar function has it. Such a scanner must combine only values that exist. */
  readonly fault?: ScalarFunction["fault"];
}

const SCALED = {
  // A product with its exponent kept apart. That of a stretch can overflow where no running product does, as after a zero.
  cn_scaled: `
template <class T> struct alignas(2 * sizeof(T)) cn_scaled { T digits; int exponent; };`,

  cn_rescale: `
__device__ inline int cn_exponent(float x) { return min(int(__float_as_uint(x) >> 23 & 255) - 127, 126); }
__device__ inline int cn_exponent(double x) { return min((__double2hiint(x) >> 20 & 2047) - 1023, 1022); }
__device__ inline float cn_lower(float x, int by) { return x * __int_as_float(127 - by << 23); }
__device__ inline double cn_lower(double x, int by) { return x * __hiloint2double(1023 - by << 20, 0); }
template <class T> __device__ int cn_exponent(cn_complex<T> z) { return max(cn_exponent(z.re), cn_exponent(z.im)); }
template <class T> __device__ cn_complex<T> cn_lower(cn_complex<T> z, int by) { return {cn_lower(z.re, by), cn_lower(z.im, by)}; }
template <class T> __device__ cn_scaled<T> cn_rescale(T digits, int exponent) {
  const int by = cn_exponent(digits);
  return {cn_lower(digits, by), max(min(exponent + by, 1 << 29), -(1 << 29))};
}`,

  // The digits are near 1, so two steps reach both infinity and zero, and only the second rounds.
  cn_unscale: `
template <int MOST, class T> __device__ T cn_unscale(cn_scaled<T> x) {
  const int by = max(min(-x.exponent, 2 * MOST), -2 * MOST);
  return cn_lower(cn_lower(x.digits, by / 2), by - by / 2);
}`,
};

function create(name: "sum" | "prod", result: NumberType): Scanner {
  const type = result.isSmallFloat ? TYPES.f32 : result;
  const { state, stateSize, start, combine, finish, identity } = reducer(name, type);
  const common = { key: `${name} ${result.name}`, result, initial: identity };
  if (name === "sum" || (type.kind !== "float" && type.kind !== "complex"))
    return { ...common, state, stateSize, start, combine, finish };
  return {
    ...common,
    state: `cn_scaled<${state}>`,
    stateSize: 2 * stateSize,
    start: "cn_rescale($0, 0)",
    combine: "cn_rescale($0.digits * $1.digits, $0.exponent + $1.exponent)",
    finish: `cn_unscale<${type.real === "f32" ? 126 : 1022}>($0)`,
    library: SCALED,
  };
}

const scanners = { sum: [] as Scanner[], prod: [] as Scanner[] };

/** The running sum or product of values of the result's type. Halves are combined as `f32`. */
export function scanner(name: "sum" | "prod", result: NumberType): Scanner {
  scanners[name][result.id] ??= create(name, result);
  return scanners[name][result.id];
}

/** The scanner for a function of two values of its own result's type. */
export function scannerOf(
  { id, code, library, fault, result: type }: ScalarFunction,
  result: NumberType,
): Scanner {
  const combine = code.replace("$fault", "cn_fault{status, 1}");
  const state = { state: type.value, stateSize: Math.max(type.size, 4), start: "$0", finish: "$0" };
  return { ...state, key: `${id} ${result.name}`, result, combine, initial: "S{}", library, fault };
}

/** The scanner that takes and gives another's states. */
export function ofStates(other: Scanner): Scanner {
  const { key, state, stateSize } = other;
  const result = { ...TYPES.u32, size: stateSize, value: state, element: state };
  return { ...other, key: `states of ${key}`, result, start: "$0", finish: "$0", initial: "S{}" };
}

/** Defines the state `S`, the element `E` of the result, `start`, `combine`, `finish` and `initial`. */
export function scannerText({ state, result, start, combine, finish, initial }: Scanner): string {
  return `typedef unsigned long long I;
typedef ${state} S;
typedef ${result.element} E;
template <class T> __device__ S start(T a) { return ${named(start)}; }
struct Combine { unsigned long long* status; __device__ S operator()(S a, S b) const { return ${named(combine)}; } };
__device__ inline E finish(S a) { return ${stored(result, named(finish))}; }
__device__ inline E initial() { return ${stored(result, initial)}; }`;
}
