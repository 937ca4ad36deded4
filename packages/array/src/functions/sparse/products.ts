import { type NumberType, TYPES } from "@cuda-node/kernels/internal";
import { accumulating, isExact, promote } from "../../array/dtypes.ts";
import type { NDArray } from "../../array/ndarray.ts";
import { cast } from "../../array/operands.ts";
import { arrayAt, densePlace } from "../../array/places.ts";
import { checkSize } from "../../array/shapes.ts";
import { LibraryCall, withLibrary } from "../../libraries/call.ts";
import { type CsrPlaces, multiplySparse } from "../../libraries/cusparse.ts";
import { multiplyDense } from "../../primitives/sparse-product.ts";
import { counting, filled } from "../creation.ts";
import { cumulativeSum } from "../cumulative.ts";
import { add, multiply, subtract } from "../elementwise.ts";
import { slicesAt } from "../indexing/get.ts";
import { launch } from "../reading.ts";
import { repeat } from "../repeat.ts";
import { type Compressed, gathered, measured, neighbours, rowsOf } from "./compressed.ts";

function placesOf(
  call: LibraryCall,
  { shape, data, indices, indptr }: Compressed,
  type: NumberType,
): CsrPlaces {
  return {
    rows: shape[0],
    columns: shape[1],
    count: data.size,
    data: densePlace(call, cast(call.name, data, type)),
    indices: densePlace(call, indices),
    indptr: densePlace(call, indptr),
  };
}

/** `x` has one axis or two. */
export function timesDense(subject: string, a: Compressed, x: NDArray): NDArray {
  const type = promote(a.data.elementType, x.elementType);
  const shape = x.shape.with(0, a.shape[0]);
  if (checkSize(subject, shape) === 0 || a.data.size === 0)
    return filled(subject, x.engine, shape, false, type);
  return withLibrary(x.engine, subject, (call) => {
    const [owners, dense] = [
      a.owners && densePlace(call, a.owners),
      densePlace(call, cast(subject, x, type)),
    ];
    return arrayAt(call, multiplyDense(call, placesOf(call, a, type), owners, dense, x.shape[1] ?? 1), shape);
  });
}

/** Lists every product of two elements, and adds those that fall in one place. */
async function byListing(
  subject: string,
  a: Compressed,
  b: Compressed,
  type: NumberType,
): Promise<Compressed> {
  const at = (x: NDArray, places: NDArray): NDArray =>
    slicesAt(subject, x, 0, cast(subject, places, TYPES.i64));
  const [starts, ends] = neighbours(subject, b.indptr).map((bounds) => at(bounds, a.indices));
  const counts = subtract(ends, starts);
  const left = await repeat(counting(a.data.engine, [a.data.size]), counts);
  const right = add(counting(left.engine, left.shape), at(subtract(ends, cumulativeSum(counts)), left));
  const terms = multiply(cast(subject, at(a.data, left), type), at(b.data, right));
  const rows = at(rowsOf(a.indptr, a.data.size), left);
  return gathered(subject, [a.shape[0], b.shape[1]], terms, rows, at(b.indices, right));
}

/** cuSPARSE has only floats, and indices of 32 bits. */
async function withCusparse(
  subject: string,
  a: Compressed,
  b: Compressed,
  type: NumberType,
): Promise<Compressed | undefined> {
  const fits = [a, b].every(({ data, indices }) => data.size > 0 && indices.dtype === "i32");
  if (a.data.device.emulated || isExact(type) || !fits) return undefined;
  const call = new LibraryCall(a.data.engine, subject);
  try {
    const mostProducts = a.data.size * (b.longest ?? b.shape[1]);
    const c = await multiplySparse(call, placesOf(call, a, type), placesOf(call, b, type), mostProducts);
    if (c === undefined) return undefined;
    const [data, indices] = [c.data, c.indices].map((place) => arrayAt(call, place, [c.count]));
    const longest = (a.longest ?? Infinity) * (b.longest ?? Infinity);
    return {
      shape: [c.rows, c.columns],
      data,
      indices,
      indptr: arrayAt(call, c.indptr, [c.rows + 1]),
      longest,
    };
  } finally {
    call.end();
  }
}

export async function timesSparse(subject: string, a: Compressed, b: Compressed): Promise<Compressed> {
  const result = promote(a.data.elementType, b.data.elementType);
  const type = accumulating(result);
  const quick = await withCusparse(subject, a, b, type);
  const product = await (quick ? measured(subject, quick) : byListing(subject, a, b, type));
  const data = cast(subject, product.data, result);
  launch(data);
  return { ...product, data };
}
