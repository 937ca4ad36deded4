import { checkChoice, checkOptions } from "@cuda-node/core/extend";
import { type NumberType, TYPES } from "@cuda-node/kernels/internal";
import { type DType, isExact, type Promoted, promote } from "../../array/dtypes.ts";
import { arrayOf, checkArray, checkSameDevice, type NDArray } from "../../array/ndarray.ts";
import { broadcastTwo, checkAxis, checkSize, formatShape } from "../../array/shapes.ts";
import type { Node } from "../../graph/node.ts";
import { castNode } from "../../record/nodes.ts";
import { filled } from "../creation.ts";
import { conj } from "../elementwise.ts";
import type { AxisOptions } from "../views.ts";
import { extended, type Factor, type Factors, simplified } from "./factors.ts";
import { fusedProduct, isBestFused, isDeep } from "./fused.ts";
import { fitsBlas, tiledProduct } from "./tiled.ts";

/** Options of {@link matmul} and its kin. */
export interface ProductOptions {
  /** `"tf32"` lets large products of `f32` and `c64` round their inputs to 11 bits, which is several times faster. The default is `"full"`. */
  readonly precision?: "full" | "tf32";
}

export const PRECISION = ["precision"];
const PRECISIONS = ["full", "tf32"];

export function allowsTf32(subject: string, options: ProductOptions | undefined): boolean {
  return (
    options?.precision !== undefined &&
    checkChoice(`${subject}: precision`, options.precision, PRECISIONS) === "tf32"
  );
}

export function checkPair(subject: string, a: NDArray, b: NDArray): void {
  checkSameDevice(subject, checkArray(subject, a).engine, checkArray(subject, b));
}

function productNode(subject: string, factors: Factors, type: NumberType, tf32: boolean): Node {
  if (
    isBestFused(factors, type) ||
    !fitsBlas(factors) ||
    (isExact(type) ? isDeep(factors) : factors.a.array.device.emulated)
  )
    return fusedProduct(subject, factors, type);
  // The 8-bit floats, and bf16 before Ampere, have no kernels of their own. TF32 holds all of their values.
  const own = type.isSmallFloat && type.size === 1 ? undefined : tiledProduct(subject, factors, type, tf32);
  if (own !== undefined) return own;
  return type.isSmallFloat
    ? castNode(productNode(subject, factors, TYPES.f32, true), type)
    : fusedProduct(subject, factors, type);
}

/** The products, in C's order, as an array of the shape. */
export function multiplied<T extends DType = DType>(
  subject: string,
  factors: Factors,
  shape: readonly number[],
  tf32: boolean,
): NDArray<T> {
  const { engine, elementType } = factors.a.array;
  const type = promote(elementType, factors.b.array.elementType);
  if (checkSize(subject, shape) === 0 || factors.k === 0) return filled(subject, engine, shape, false, type);
  return arrayOf(engine, productNode(subject, simplified(factors), type, tf32), shape);
}

/** An array as a factor. `along` and `deep` are two of its axes, or -1, and its others are broadcast to the stack. */
function factorOf(array: NDArray, stack: readonly number[], along: number, deep: number): Factor {
  const own = array.stridesIn(array.extents);
  const strides = [...stack];
  for (let place = stack.length - 1, axis = own.length - 1; place >= 0; axis--)
    if (axis < 0 || (axis !== along && axis !== deep)) strides[place--] = axis < 0 ? 0 : own[axis];
  return { array, strides, along: along < 0 ? 0 : own[along], deep: own[deep] };
}

function stackOf({ extents }: NDArray): readonly number[] {
  return extents.slice(0, -2);
}

function mismatch(subject: string, a: NDArray, b: NDArray, reason: string): RangeError {
  return new RangeError(
    `${subject}: the shapes ${formatShape(a.extents)} and ${formatShape(b.extents)} cannot be multiplied, as ${reason}.`,
  );
}

/** The matrix product, NumPy's `a @ b`. The axes before the last two are broadcast, and a vector counts as a row on the left and a column on the right. */
export function matmul<A extends DType, B extends DType>(
  a: NDArray<A>,
  b: NDArray<B>,
  options?: ProductOptions,
): NDArray<Promoted<A, B>> {
  checkPair("matmul", a, b);
  checkOptions("matmul", options, PRECISION);
  const lastOfA = a.ndim - 1;
  const lastOfB = b.ndim - 1;
  if (lastOfA < 0 || lastOfB < 0) throw mismatch("matmul", a, b, "one has no axes. Use mul() for a scalar");
  const deepOfB = Math.max(lastOfB - 1, 0);
  const k = a.extents[lastOfA];
  if (k !== b.extents[deepOfB])
    throw mismatch("matmul", a, b, `rows of ${k} meet columns of ${b.extents[deepOfB]}`);
  const stack = broadcastTwo("matmul", stackOf(a), stackOf(b));
  const m = lastOfA > 0 ? a.extents[lastOfA - 1] : 1;
  const n = lastOfB > 0 ? b.extents[lastOfB] : 1;
  const shape = extended(stack, lastOfA > 0 ? (lastOfB > 0 ? [m, n] : [m]) : lastOfB > 0 ? [n] : []);
  const first = factorOf(a, stack, lastOfA - 1, lastOfA);
  const second = factorOf(b, stack, lastOfB > 0 ? lastOfB : -1, deepOfB);
  return multiplied("matmul", { stack, m, k, n, a: first, b: second }, shape, allowsTf32("matmul", options));
}

/** The dot products along an axis, with the first array conjugated. The default is the last axis, and the others are broadcast. */
export function vecdot<A extends DType, B extends DType>(
  a: NDArray<A>,
  b: NDArray<B>,
  options?: AxisOptions,
): NDArray<Promoted<A, B>> {
  checkPair("vecdot", a, b);
  checkOptions("vecdot", options, ["axis"]);
  const [ofA, ofB] = [a, b].map(({ ndim }) => checkAxis("vecdot", options?.axis ?? -1, ndim));
  const k = a.extents[ofA];
  if (k !== b.extents[ofB])
    throw mismatch("vecdot", a, b, `vectors of ${k} meet vectors of ${b.extents[ofB]}`);
  const stack = broadcastTwo("vecdot", a.extents.toSpliced(ofA, 1), b.extents.toSpliced(ofB, 1));
  using conjugate = a.elementType.kind === "complex" ? conj(a) : undefined;
  const [first, second] = [factorOf(conjugate ?? a, stack, -1, ofA), factorOf(b, stack, -1, ofB)];
  return multiplied("vecdot", { stack, m: 1, k, n: 1, a: first, b: second }, stack, false);
}
