// Arrays as a library takes and gives them.
import { isRun } from "../graph/view.ts";
import type { LibraryCall, Place } from "../libraries/call.ts";
import { unheld } from "../record/nodes.ts";
import type { DType } from "./dtypes.ts";
import { arrayOf, type NDArray } from "./ndarray.ts";

/** Where the first element is, to be read with the array's own `strides`. A stored array is not copied. */
export function stridedPlace(call: LibraryCall, x: NDArray): Place {
  return call.store(x.cellFor(call.name).read(call.name), x.offset);
}

/** The elements in C's order, to be read. They are copied unless they lie so already. */
export function densePlace(call: LibraryCall, x: NDArray): Place {
  const isStored = x.cellFor(call.name).read(call.name).kind === "stored";
  return isStored && isRun(x.view) ? stridedPlace(call, x) : call.store(x.nodeFor(call.name));
}

/** A copy in C's order, which the library may overwrite. Pending work on the array is fused into the copy. */
export function copiedPlace(call: LibraryCall, x: NDArray): Place {
  return call.store(unheld(x.nodeFor(call.name)));
}

/** An array that takes over all of what `allocate` or `copiedPlace` gave. Make it after the last write. */
export function arrayAt<T extends DType = DType>(
  call: LibraryCall,
  place: Place,
  shape: readonly number[],
): NDArray<T> {
  return arrayOf(call.engine, place.node, shape);
}
