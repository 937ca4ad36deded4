import type * as Cusparse from "@cuda-node/bindings-13/cusparse";
import { startOnThread } from "@cuda-node/core/extend";
import { TYPES } from "@cuda-node/kernels/internal";
import { awaited, type Steps } from "../run/task.ts";
import type { LibraryCall, Place } from "./call.ts";
import { handleOf, loadLibrary } from "./load.ts";
import { dataTypeOf, scalarOf } from "./types.ts";

/** Compressed rows, whose columns rise. */
export interface CsrPlaces {
  readonly rows: number;
  readonly columns: number;
  readonly count: number;
  readonly data: Place;
  readonly indices: Place;
  readonly indptr: Place;
}

/** So many products take a millisecond or two, to which the turns of another thread would add half. */
const MOST_PRODUCTS_IN_PLACE = 2 ** 25;

type Lib = typeof Cusparse;

function describe(lib: Lib, { rows, columns, count, data, indices, indptr }: CsrPlaces) {
  const { INDEX_32I } = lib.cusparseIndexType_t;
  const types = [INDEX_32I, INDEX_32I, lib.cusparseIndexBase_t.ZERO, dataTypeOf(data.node.type)] as const;
  return lib.createCsr(rows, columns, count, indptr.address, indices.address, data.address, ...types);
}

/** For indices of 32 bits. It waits for the device, to learn the result's size. There is no result if that is past cuSPARSE's limits. */
export async function multiplySparse(
  call: LibraryCall,
  a: CsrPlaces,
  b: CsrPlaces,
  mostProducts: number,
): Promise<CsrPlaces | undefined> {
  const lib = loadLibrary<Lib>(call, "cusparse");
  const handle = handleOf(call, "cusparse", lib);
  const { type } = a.data.node;
  const [rows, columns, plain] = [a.rows, b.columns, lib.cusparseOperation_t.NON_TRANSPOSE];
  const indptr = call.allocate(TYPES.i32, rows + 1);
  const writes = [indptr];
  const { gpu, runner } = call.engine;
  const reads = [a.data, a.indices, a.indptr, b.data, b.indices, b.indptr];
  const ended = async (): Promise<void> => {
    await runner.queue.inTurn(async () => {});
    if (indptr.block.error !== undefined) throw indptr.block.error;
  };
  const step = async <Result>(run: () => Result): Promise<Result> => {
    let result: Result | undefined;
    call.enqueue(reads, writes, (stream) => {
      lib.setStream(handle, stream);
      result = run();
    });
    await ended();
    return result as Result;
  };
  const scratch = (bytes: number): Place => writes[writes.push(call.scratch(bytes)) - 1];
  const isBrief = mostProducts + rows <= MOST_PRODUCTS_IN_PLACE;
  const matrices = await step(() =>
    [a, b, { ...a, columns, count: 0, indptr }].map((each) => describe(lib, each)),
  );
  const [left, right, product] = matrices;
  const job = lib.spGEMM_createDescr();
  const operands = [plain, plain, scalarOf(type, 1), left, right, scalarOf(type, 0), product] as const;
  const args = [handle, ...operands, dataTypeOf(type), lib.cusparseSpGEMMAlg_t.DEFAULT, job] as const;
  try {
    // Or else cuSPARSE would wait for the earlier work too. A wait for the stream would throw that work's failures.
    if (isBrief) await indptr.block.buffer.ready();
    for (const stage of ["spGEMM_workEstimation", "spGEMM_compute"] as const) {
      const bytes = await step(() => lib[stage](...args, 0, null));
      const work = scratch(bytes);
      if (isBrief) call.enqueue(reads, writes, () => lib[stage](...args, bytes, work.address));
      else
        call.enqueueInSteps(reads, writes, function* (): Steps {
          yield* awaited(startOnThread(gpu, () => lib.promises[stage](...args, bytes, work.address)));
        });
      await ended();
    }
    const count = Number(lib.spMatGetSize(product).nnz);
    const [data, indices] = [call.allocate(type, count), call.allocate(TYPES.i32, count)];
    writes.push(data, indices);
    await step(() => {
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
