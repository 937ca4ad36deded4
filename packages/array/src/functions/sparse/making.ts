// Makes sparse matrices from users' arrays, which it trusts in nothing.
import type { Device } from "@cuda-node/core";
import { checkOptions, misuse } from "@cuda-node/core/extend";
import { TYPES } from "@cuda-node/kernels/internal";
import type { DType } from "../../array/dtypes.ts";
import { checkArray, NDArray } from "../../array/ndarray.ts";
import { cast, operationOn } from "../../array/operands.ts";
import { checkIntegers, checkSize, formatShape } from "../../array/shapes.ts";
import { type ArraySource, asarray, type DTypeOf } from "../asarray.ts";
import type { CreationOptions } from "../creation.ts";
import { copy } from "../data-types.ts";
import { lessEqual } from "../elementwise.ts";
import { placesOf, refuseInCapture, snapshot } from "../filtering.ts";
import { slicesAt } from "../indexing/get.ts";
import type { IndexList } from "../indexing/selection.ts";
import { join } from "../joining.ts";
import { item, read } from "../reading.ts";
import { all, max, min } from "../reductions.ts";
import { ravel } from "../views.ts";
import { atPlaces, gathered, neighbours, rowsOf, type Shape } from "./compressed.ts";
import { type Coo, type Csr, checkPlaces, SparseMatrix } from "./matrix.ts";

function checkSides(subject: string, given: unknown): Shape {
  const shape = checkIntegers(`${subject}: shape`, given, 0);
  if (shape.length !== 2) throw misuse(`${subject}: shape`, "[rows, columns]", given, RangeError);
  checkSize(subject, [Math.max(shape[0] + 1, shape[1])]);
  return checkPlaces(subject, [shape[0], shape[1]]);
}

function checkLength(subject: string, x: NDArray, length: number): NDArray {
  if (x.ndim === 1 && x.size === length) return x;
  throw new RangeError(`${subject} needs the shape [${length}], got ${formatShape(x.shape)}.`);
}

/** The parts as they are now: the caller may change them while the checks are awaited. */
function dataOf(
  subject: string,
  parts: Coo<unknown, unknown> | Csr<unknown, unknown>,
  keys: string[],
  options?: CreationOptions,
): NDArray {
  if (parts instanceof NDArray)
    throw new TypeError(`${subject} needs { ${keys.join(", ")} }. For an array, use sparse.fromDense().`);
  checkOptions(subject, parts ?? null, keys);
  checkOptions(subject, options, ["dtype", "device"]);
  const missing = keys.find((key) => parts?.[key as "data"] === undefined);
  if (missing !== undefined)
    throw new TypeError(`${subject} needs { ${keys.join(", ")} }, and ${missing} is missing.`);
  const device = options?.device ?? Object.values(parts).find((part) => part instanceof NDArray)?.device;
  const data = asarray(parts.data as ArraySource, { dtype: options?.dtype, device });
  refuseInCapture(subject, data);
  operationOn(subject, "add", data.elementType);
  return copy(checkLength(`${subject}: data`, data, data.size));
}

function indicesOf(subject: string, given: unknown, device: Device, length: number): NDArray {
  if (Array.isArray(given))
    for (const index of given) if (typeof index !== "bigint") checkIntegers(subject, [index]);
  const x = asarray(given as ArraySource, { dtype: Array.isArray(given) ? "i64" : undefined, device });
  if (!x.elementType.isInteger)
    throw new TypeError(`${subject} needs an integer type, got ${x.dtype}. Use astype("i64").`);
  return cast(subject, copy(checkLength(subject, x, length)), TYPES.i64);
}

async function rangeOf(subject: string, x: NDArray): Promise<number[]> {
  return Array.from(await read(join<"i64">(subject, [ravel(min(x)), ravel(max(x))], 0)), Number);
}

async function checkRange(subject: string, x: NDArray, extent: number): Promise<void> {
  const stray =
    x.size === 0 ? undefined : (await rangeOf(subject, x)).find((index) => index < 0 || index >= extent);
  if (stray !== undefined)
    throw new RangeError(`${subject}: index ${stray} is out of range for an axis of ${extent}.`);
}

/** A sparse matrix from elements and their coordinates, in any order. Elements in the same place are added. */
export async function coo<S extends ArraySource, T extends DType = DTypeOf<S>>(
  parts: Coo<S, NDArray | IndexList>,
  options?: CreationOptions<T>,
): Promise<SparseMatrix<T>> {
  const subject = "sparse.coo";
  const data = dataOf(subject, parts, ["shape", "data", "row", "col"], options);
  const shape = checkSides(subject, parts.shape);
  const rows = indicesOf(`${subject}: row`, parts.row, data.device, data.size);
  const columns = indicesOf(`${subject}: col`, parts.col, data.device, data.size);
  await checkRange(`${subject}: row`, rows, shape[0]);
  await checkRange(`${subject}: col`, columns, shape[1]);
  return new SparseMatrix(await gathered(subject, shape, data, rows, columns));
}

/** A sparse matrix from compressed rows. A row's columns may be in any order, and elements in the same place are added. */
export async function csr<S extends ArraySource, T extends DType = DTypeOf<S>>(
  parts: Csr<S, NDArray | IndexList>,
  options?: CreationOptions<T>,
): Promise<SparseMatrix<T>> {
  const subject = "sparse.csr";
  const data = dataOf(subject, parts, ["shape", "data", "indices", "indptr"], options);
  const shape = checkSides(subject, parts.shape);
  const columns = indicesOf(`${subject}: indices`, parts.indices, data.device, data.size);
  const indptr = indicesOf(`${subject}: indptr`, parts.indptr, data.device, shape[0] + 1);
  const [least, greatest] = await rangeOf(subject, indptr);
  if (least !== 0 || greatest !== data.size || !(await item(all(lessEqual(...neighbours(subject, indptr))))))
    throw new RangeError(
      `${subject}: indptr must go from 0 to the length of data, ${data.size}, and never fall.`,
    );
  await checkRange(`${subject}: indices`, columns, shape[1]);
  return new SparseMatrix(await gathered(subject, shape, data, rowsOf(indptr, data.size), columns));
}

/** A sparse matrix of the elements that are not zero. */
export async function fromDense<T extends DType>(x: NDArray<T>): Promise<SparseMatrix<T>> {
  const subject = "sparse.fromDense";
  if (checkArray(subject, x).ndim !== 2)
    throw new RangeError(`${subject} needs a matrix, got the shape ${formatShape(x.shape)}.`);
  operationOn(subject, "add", x.elementType);
  using flat = ravel(snapshot(subject, x));
  const places = await placesOf(subject, cast(subject, flat, TYPES.bool));
  return new SparseMatrix(
    await atPlaces(subject, [x.shape[0], x.shape[1]], slicesAt(subject, flat, 0, places), places),
  );
}
