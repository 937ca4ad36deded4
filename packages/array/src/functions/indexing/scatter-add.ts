import { checkOptions } from "@cuda-node/core/extend";
import { atomic, defineFunction, type NumberType, type ScalarFunction } from "@cuda-node/kernels/internal";
import { accumulating, type DType } from "../../array/dtypes.ts";
import { checkArray, NDArray } from "../../array/ndarray.ts";
import { cast, operationOn } from "../../array/operands.ts";
import { copy } from "../data-types.ts";
import type { AxisOptions } from "../views.ts";
import { alongAxis } from "./get.ts";
import { type IndexList, select } from "./selection.ts";
import { type Assignable, fitted, scatter } from "./set.ts";

// The GPU's own addition takes subnormal floats for zero, which shows only if the addend is tiny too. A tiny one is
// added by taking the sum out and putting it back. Unlike retrying, that gets no slower when many threads contend.
const DEPOSIT = {
  cn_deposit: `
__device__ inline void cn_deposit(float* place, float value) {
  if (!(fabsf(value) < 0x1p-100f)) return (void)atomicAdd(place, value);
  const float seen = *(volatile float*)place;
  if (__float_as_uint(seen + value) == __float_as_uint(seen)) return;
  do value = atomicExch(place, atomicExch(place, 0.0f) + value);
  while (value != 0);
}`,
};

function addition(type: NumberType): ScalarFunction {
  if (type.real !== "f32") return atomic("add", type);
  const code =
    type.kind === "complex" ? "cn_deposit(&$0->re, $1.re), cn_deposit(&$0->im, $1.im)" : "cn_deposit($0, $1)";
  return defineFunction("add", type, code, { library: DEPOSIT });
}

/**
 * A new array: `x` with `values` added at these indices along an axis, which is the first by default. An index that
 * is given several times gets them all. Floats are added in no fixed order, so the last bits may vary.
 */
export function scatterAdd<T extends DType>(
  x: NDArray<T>,
  indices: NDArray | IndexList,
  values: Assignable,
  options?: AxisOptions,
): NDArray<T> {
  const subject = "scatterAdd";
  checkOptions(subject, options, ["axis"]);
  const type = checkArray(subject, x).elementType;
  operationOn(subject, "add", type);
  if (values instanceof NDArray && type.isInteger && values.elementType.kind === "float")
    throw new TypeError(
      `${subject}: ${values.dtype} cannot be added to ${x.dtype}. Give one another type with astype().`,
    );
  const result = copy(cast(subject, x, accumulating(type)));
  const selection = select(subject, result, alongAxis(subject, result, indices, options?.axis));
  scatter(
    subject,
    result,
    selection,
    fitted(subject, result, values, selection.shape),
    addition(result.elementType),
  );
  return cast(subject, result, type);
}
