import type { Device } from "@cuda-node/core";
import { misuse } from "@cuda-node/core/extend";
import { checkType, type DType, type Promoted } from "../../array/dtypes.ts";
import { checkArray, checkSameDevice, type NDArray } from "../../array/ndarray.ts";
import { cast, operationOn } from "../../array/operands.ts";
import { checkSize, formatShape } from "../../array/shapes.ts";
import { filled } from "../creation.ts";
import { copy } from "../data-types.ts";
import { refuseInCapture } from "../filtering.ts";
import { scatter } from "../indexing/set.ts";
import { ravel } from "../views.ts";
import { type Compressed, placesIn, rowsOf, type Shape, transposed } from "./compressed.ts";
import { timesDense, timesSparse } from "./products.ts";

/** A matrix as compressed rows, under SciPy's names. */
export interface Csr<Data, Indices> {
  /** The number of rows and of columns. */
  readonly shape: readonly number[];
  /** The stored elements, row by row. */
  readonly data: Data;
  /** The column of each. */
  readonly indices: Indices;
  /** Where each row starts in `data`, and then where the last ends. */
  readonly indptr: Indices;
}

/** A matrix as coordinates, under SciPy's names. */
export interface Coo<Data, Indices> {
  /** The number of rows and of columns. */
  readonly shape: readonly number[];
  /** The stored elements. */
  readonly data: Data;
  /** The row of each. */
  readonly row: Indices;
  /** The column of each. */
  readonly col: Indices;
}

/** An index of a sparse matrix has 32 bits if its sizes allow. */
export type SparseIndices = NDArray<"i32" | "i64">;

/**
 * A matrix of which only some elements are stored. It never changes.
 *
 * ```ts
 * const a = await np.sparse.coo({ shape: [2, 3], data: [5, 7], row: [0, 1], col: [2, 0] });
 * await a.matmul(np.asarray([1, 2, 3])).toArray(); // [15, 7]
 * ```
 */
export class SparseMatrix<D extends DType = DType> {
  /** The type of its elements. */
  readonly dtype: D;
  /** The number of rows and of columns. */
  readonly shape: readonly [rows: number, columns: number];
  /** How many elements are stored. */
  readonly nnz: number;
  /** The device that it is on. */
  readonly device: Device;
  #parts: Compressed | undefined;
  #transposed: Compressed | undefined = undefined;

  /** @internal */
  constructor(parts: Compressed) {
    this.dtype = parts.data.dtype as D;
    this.shape = Object.freeze(parts.shape);
    this.nnz = parts.data.size;
    this.device = parts.data.device;
    this.#parts = parts;
  }

  /** The transpose. It is worked out once, and kept as long as this matrix. */
  get T(): SparseMatrix<D> {
    return new SparseMatrix(shared(this.transposeFor("T")));
  }

  /** Its product with a vector or a dense matrix. */
  matmul<A extends DType, B extends DType>(this: SparseMatrix<A>, other: NDArray<B>): NDArray<Promoted<A, B>>;
  /** Its product with another sparse matrix. The size of that depends on data, so it is a promise. */
  matmul<A extends DType, B extends DType>(
    this: SparseMatrix<A>,
    other: SparseMatrix<B>,
  ): Promise<SparseMatrix<Promoted<A, B>>>;
  matmul(other: NDArray | SparseMatrix): NDArray | Promise<SparseMatrix> {
    return productOf(this, other);
  }

  /** The same elements in another type. */
  astype<E extends DType>(dtype: E): SparseMatrix<E> {
    const parts = shared(this.partsFor("astype"));
    const type = checkType("astype: dtype", dtype);
    operationOn("astype", "add", type);
    return new SparseMatrix({ ...parts, data: cast("astype", parts.data, type) });
  }

  /** An array of all its elements. */
  toDense(): NDArray<D> {
    const subject = "toDense";
    const { shape, data, indices, indptr } = this.partsFor(subject);
    checkSize(subject, shape);
    const dense = filled<D>(subject, data.engine, [...shape], false, data.elementType);
    const positions = placesIn(subject, shape, rowsOf(indptr, data.size), indices) as NDArray<"i64">;
    scatter(subject, dense, { shape: data.shape, strides: [0], offset: 0, positions, step: 1 }, data);
    return dense;
  }

  /** Copies of its compressed rows. Each row's columns rise. */
  toCsr(): Csr<NDArray<D>, SparseIndices> {
    const { shape, data, indices, indptr } = this.partsFor("toCsr");
    const copies = { shape, data: copy(data), indices: copy(indices), indptr: copy(indptr) };
    return copies as unknown as Csr<NDArray<D>, SparseIndices>;
  }

  /** Copies of its elements and their coordinates, in C's order. */
  toCoo(): Coo<NDArray<D>, SparseIndices> {
    const { shape, data, indices, indptr } = this.partsFor("toCoo");
    const row = cast("toCoo", rowsOf(indptr, data.size), indices.elementType);
    return { shape, data: copy(data), row, col: copy(indices) } as unknown as Coo<NDArray<D>, SparseIndices>;
  }

  /** Makes this one object unusable, and frees its memory once no result needs that. It is never required. */
  close(): void {
    for (const parts of [this.#parts, this.#transposed])
      for (const x of parts ? [parts.data, parts.indices, parts.indptr, parts.owners] : []) x?.close();
    this.#parts = this.#transposed = undefined;
  }

  /** Closes it at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  partsFor(subject: string): Compressed {
    if (this.#parts === undefined) throw new TypeError(`${subject}: the sparse matrix is closed.`);
    return this.#parts;
  }

  /** @internal */
  transposeFor(subject: string): Compressed {
    const parts = this.partsFor(subject);
    // What a capture makes is filled only when its graph runs.
    if (parts.data.engine.capture !== undefined) return this.#transposed ?? transposed(subject, parts);
    this.#transposed ??= transposed(subject, parts);
    return this.#transposed;
  }
}

/** The same memory, in arrays that can be closed apart. */
function shared({ shape, data, indices, indptr, owners, longest }: Compressed): Compressed {
  return {
    shape,
    data: ravel(data),
    indices: ravel(indices),
    indptr: ravel(indptr),
    owners: owners && ravel(owners),
    longest,
  };
}

function checkInner(subject: string, a: readonly number[], b: readonly number[]): void {
  if (a.length > 2 || b.length > 2 || a.length === 0 || a.at(-1) !== b[0])
    throw new RangeError(
      `${subject}: the shapes ${formatShape(a)} and ${formatShape(b)} cannot be multiplied. A sparse matrix goes with a vector or a matrix of a fitting size.`,
    );
}

export function checkPlaces(subject: string, shape: Shape): Shape {
  if (shape[0] * shape[1] < 2 ** 63) return shape;
  throw new RangeError(`${subject}: the shape ${formatShape(shape)} has 2^63 places or more.`);
}

function productOf(a: NDArray | SparseMatrix, b: NDArray | SparseMatrix): NDArray | Promise<SparseMatrix> {
  const subject = "sparse.matmul";
  if (!(a instanceof SparseMatrix || b instanceof SparseMatrix)) throw misuse(subject, "a sparse matrix", a);
  const [left, right] = [a, b].map((x) =>
    x instanceof SparseMatrix ? x.partsFor(subject).data : checkArray(subject, x),
  );
  checkSameDevice(subject, left.engine, right);
  checkInner(subject, a.shape, b.shape);
  if (!(b instanceof SparseMatrix)) return timesDense(subject, (a as SparseMatrix).partsFor(subject), b);
  if (!(a instanceof SparseMatrix)) return timesDense(subject, b.transposeFor(subject), a.T).T;
  refuseInCapture(subject, left);
  checkPlaces(subject, [a.shape[0], b.shape[1]]);
  return timesSparse(subject, shared(a.partsFor(subject)), shared(b.partsFor(subject))).then(
    (parts) => new SparseMatrix(parts),
  );
}

/** The product of two sparse matrices. Its size depends on data, so it is a promise. */
export function matmul<A extends DType, B extends DType>(
  a: SparseMatrix<A>,
  b: SparseMatrix<B>,
): Promise<SparseMatrix<Promoted<A, B>>>;
/** The product of a sparse matrix and a vector or a dense matrix, in either order. */
export function matmul<A extends DType, B extends DType>(
  a: SparseMatrix<A> | NDArray<A>,
  b: SparseMatrix<B> | NDArray<B>,
): NDArray<Promoted<A, B>>;
export function matmul(
  a: NDArray | SparseMatrix,
  b: NDArray | SparseMatrix,
): NDArray | Promise<SparseMatrix> {
  return productOf(a, b);
}
