import { checkOptions } from "@cuda-node/core/extend";
import { atomic } from "@cuda-node/kernels/internal";
import { accumulating, type DType } from "../../array/dtypes.ts";
import { checkArray, NDArray } from "../../array/ndarray.ts";
import { cast, operationOn } from "../../array/operands.ts";
import { copy } from "../data-types.ts";
import type { AxisOptions } from "../views.ts";
import { alongAxis } from "./get.ts";
import { type IndexList, select } from "./selection.ts";
import { type Assignable, fitted, scatter } from "./set.ts";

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
    atomic("add", result.elementType),
  );
  return cast(subject, result, type);
}
