import type * as Cusparse from "@cuda-node/bindings-13/cusparse";
import { withContext } from "@cuda-node/core/extend";
import { TYPES } from "@cuda-node/kernels/internal";
import type { LibraryCall, Place } from "./call.ts";
import { loadLibrary } from "./load.ts";
import { checkElements, dataTypeOf, scalarOf } from "./types.ts";

/** Compressed rows, whose columns rise. */
export interface CsrPlaces {
  readonly rows: number;
  readonly columns: number;
  readonly count: number;
  readonly data: Place;
  readonly indices: Place;
  readonly indptr: Place;
}

type Lib = typeof Cusparse;
type Locate = (place: Place) => bigint;

const addressOf: Locate = (place) => place.address;
/** A query of a size reads no memory, but refuses null. */
const nowhere: Locate = () => 256n;

function open(call: LibraryCall) {
  const lib = loadLibrary<Lib>(call, "cusparse");
  return {
    lib,
    handle: call.cached("cusparse", () => ({ handle: lib.create(), bytes: 0, release: lib.destroy })),
  };
}

function describe(lib: Lib, { rows, columns, count, data, indices, indptr }: CsrPlaces, at: Locate) {
  const index = lib.cusparseIndexType_t[indices.node.type === TYPES.i32 ? "INDEX_32I" : "INDEX_64I"];
  const types = [index, index, lib.cusparseIndexBase_t.ZERO, dataTypeOf(data.node.type)] as const;
  return lib.createCsr(rows, columns, count, at(indptr), at(indices), at(data), ...types);
}

/** The product with `width` columns of a dense matrix. It and the result are in C's order. */
export function multiplyDense(call: LibraryCall, a: CsrPlaces, x: Place, width: number): Place {
  const { lib, handle } = open(call);
  if (width > 1) checkElements(call, "cuSPARSE", Math.max(a.rows, a.columns), width);
  const { type } = x.node;
  const [t, one, zero, plain] = [
    dataTypeOf(type),
    scalarOf(type, 1),
    scalarOf(type, 0),
    lib.cusparseOperation_t.NON_TRANSPOSE,
  ];
  const y = call.allocate(type, a.rows * width);
  /** With no `work`, it only gives the bytes that are needed there. Both algorithms give the same bits each time. */
  const multiply = (at: Locate, work?: Place): number | undefined => {
    const matrix = describe(lib, a, at);
    try {
      if (width === 1) {
        const [from, to] = [lib.createDnVec(a.columns, at(x), t), lib.createDnVec(a.rows, at(y), t)];
        const args = [handle, plain, one, matrix, from, zero, to, t, lib.cusparseSpMVAlg_t.CSR_ALG2] as const;
        try {
          return work ? void lib.spMV(...args, work.address) : lib.spMV_bufferSize(...args);
        } finally {
          lib.destroyDnVec(from);
          lib.destroyDnVec(to);
        }
      }
      const { ROW } = lib.cusparseOrder_t;
      const from = lib.createDnMat(a.columns, width, width, at(x), t, ROW);
      const to = lib.createDnMat(a.rows, width, width, at(y), t, ROW);
      const args = [
        handle,
        plain,
        plain,
        one,
        matrix,
        from,
        zero,
        to,
        t,
        lib.cusparseSpMMAlg_t.CSR_ALG3,
      ] as const;
      try {
        return work ? void lib.spMM(...args, work.address) : lib.spMM_bufferSize(...args);
      } finally {
        lib.destroyDnMat(from);
        lib.destroyDnMat(to);
      }
    } finally {
      lib.destroySpMat(matrix);
    }
  };
  const work = call.scratch(withContext(call.engine.gpu, () => multiply(nowhere)) as number);
  call.enqueue([a.data, a.indices, a.indptr, x], [y, work], (stream) => {
    lib.setStream(handle, stream);
    multiply(addressOf, work);
  });
  return y;
}

/** It waits for the device, to learn the result's size. There is no result if that is past cuSPARSE's limits. */
export function multiplySparse(call: LibraryCall, a: CsrPlaces, b: CsrPlaces): CsrPlaces | undefined {
  const { lib, handle } = open(call);
  const { type } = a.data.node;
  const [rows, columns, plain] = [a.rows, b.columns, lib.cusparseOperation_t.NON_TRANSPOSE];
  const indptr = call.allocate(TYPES.i32, rows + 1);
  const writes = [indptr];
  const step = <Result>(run: () => Result): Result => {
    let result: Result | undefined;
    call.engine.runner.queue.flush();
    call.enqueue([a.data, a.indices, a.indptr, b.data, b.indices, b.indptr], writes, (stream) => {
      lib.setStream(handle, stream);
      result = run();
    });
    if (indptr.block.error !== undefined) throw indptr.block.error;
    return result as Result;
  };
  const scratch = (bytes: number): Place => writes[writes.push(call.scratch(bytes)) - 1];
  const matrices = step(() =>
    [a, b, { ...a, columns, count: 0, indptr }].map((each) => describe(lib, each, addressOf)),
  );
  const [left, right, product] = matrices;
  const job = lib.spGEMM_createDescr();
  const operands = [plain, plain, scalarOf(type, 1), left, right, scalarOf(type, 0), product] as const;
  const args = [handle, ...operands, dataTypeOf(type), lib.cusparseSpGEMMAlg_t.DEFAULT, job] as const;
  try {
    for (const stage of [lib.spGEMM_workEstimation, lib.spGEMM_compute]) {
      const bytes = step(() => stage(...args, 0, null));
      const work = scratch(bytes);
      step(() => stage(...args, bytes, work.address));
    }
    const count = Number(lib.spMatGetSize(product).nnz);
    const [data, indices] = [call.allocate(type, count), call.allocate(TYPES.i32, count)];
    writes.push(data, indices);
    step(() => {
      lib.csrSetPointers(product, indptr.address, indices.address, data.address);
      lib.spGEMM_copy(...args);
    });
    return { rows, columns, count, data, indices, indptr };
  } catch (error) {
    if ((error as { code?: string }).code === "CUSPARSE_STATUS_INSUFFICIENT_RESOURCES") return undefined;
    throw error;
  } finally {
    lib.spGEMM_destroyDescr(job);
    for (const matrix of matrices) lib.destroySpMat(matrix);
  }
}
