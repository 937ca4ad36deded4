import { checkBoolean, checkOptions } from "@cuda-node/core/extend";
import type { NumberType } from "@cuda-node/kernels/internal";
import { checkType, type DType, type Summed, summed } from "../array/dtypes.ts";
import { arrayOf, checkArray, type NDArray } from "../array/ndarray.ts";
import { checkCast, operationOn } from "../array/operands.ts";
import { checkAxis, checkSize, formatShape } from "../array/shapes.ts";
import { product } from "../graph/view.ts";
import { Inputs } from "../primitives/inputs.ts";
import { scanColumns } from "../primitives/scanning/columns.ts";
import { scanRows } from "../primitives/scanning/rows.ts";
import { type Scanner, scanner } from "../primitives/scanning/scanners.ts";
import { castNode, storedNode } from "../record/nodes.ts";
import { filled } from "./creation.ts";
import { join } from "./joining.ts";
import { ravel } from "./views.ts";

/** Options of {@link cumulativeSum} and {@link cumulativeProd}. */
export interface CumulativeOptions<T extends DType> {
  /** The axis. An array of several axes needs it. */
  readonly axis?: number | null;
  /** The type that the elements are given first, and that of the result. */
  readonly dtype?: T;
  /** Starts with the result for no elements, so that the axis grows by one. */
  readonly includeInitial?: boolean;
}

/** The running sums or products, in a type, along an axis that has been checked. */
export function scan<T extends DType = DType>(
  subject: string,
  name: "sum" | "prod",
  x: NDArray,
  type: NumberType,
  axis = 0,
  withInitial = false,
): NDArray<T> {
  const { engine } = x;
  const length = x.shape[axis];
  const shape = x.shape.with(axis, length + Number(withInitial));
  checkSize(subject, shape);
  x.cellFor(subject);
  if (x.size === 0) return filled(subject, engine, shape, name === "prod", type);
  const [outer, inner] = [product(x.shape.slice(0, axis)), product(x.shape.slice(axis + 1))];
  if (withInitial && outer > 1 && inner === 1) {
    using rest = scan(subject, name, x, type, axis);
    return join(subject, [filled(subject, engine, shape.with(axis, 1), name === "prod", type), rest], axis);
  }
  return scanWith(subject, scanner(name, type), x, axis, withInitial);
}

/** A scan of an array that has elements. Several rows take `withInitial` only across them. */
export function scanWith<T extends DType = DType>(
  subject: string,
  by: Scanner,
  x: NDArray,
  axis: number,
  withInitial: boolean,
): NDArray<T> {
  const { engine } = x;
  const length = x.shape[axis];
  const shape = x.shape.with(axis, length + Number(withInitial));
  const [outer, inner] = [product(x.shape.slice(0, axis)), product(x.shape.slice(axis + 1))];
  const inputs = new Inputs(engine, [castNode(x.nodeFor(subject), by.result)]);
  const out = engine.runner.allocate(by.result, product(shape));
  if (inner === 1 && by.fault === undefined) scanRows(by, inputs, outer, length, withInitial, out);
  else scanColumns(by, inputs, [outer, length, inner], withInitial, out);
  inputs.release();
  return arrayOf(engine, storedNode(by.result, product(shape), out), shape);
}

function cumulative<T extends DType>(
  subject: string,
  name: "sum" | "prod",
  given: NDArray,
  options: CumulativeOptions<T> | undefined,
): NDArray<T> {
  const x = checkArray(subject, given).ndim === 0 ? ravel(given) : given;
  checkOptions(subject, options, ["axis", "dtype", "includeInitial"]);
  const axis = options?.axis ?? undefined;
  if (axis === undefined && x.ndim > 1)
    throw new TypeError(`${subject} needs an axis for an array of shape ${formatShape(x.shape)}.`);
  const type = checkType(`${subject}: dtype`, options?.dtype, summed(x.elementType));
  checkCast(subject, x, type);
  operationOn(subject, "add", type);
  const withInitial = checkBoolean(`${subject}: includeInitial`, options?.includeInitial);
  return scan(subject, name, x, type, checkAxis(subject, axis ?? 0, x.ndim), withInitial);
}

/** The sum of each element and those before it along an axis. Narrow integers give 64-bit ones. */
export function cumulativeSum<S extends DType, T extends DType = Summed<S>>(
  x: NDArray<S>,
  options?: CumulativeOptions<T>,
): NDArray<T> {
  return cumulative("cumulativeSum", "sum", x, options);
}

/** The product of each element and those before it along an axis. Narrow integers give 64-bit ones. */
export function cumulativeProd<S extends DType, T extends DType = Summed<S>>(
  x: NDArray<S>,
  options?: CumulativeOptions<T>,
): NDArray<T> {
  return cumulative("cumulativeProd", "prod", x, options);
}
