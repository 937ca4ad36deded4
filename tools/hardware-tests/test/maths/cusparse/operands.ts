import type * as Cusparse from "@cuda-node/bindings-13/cusparse";
import { noted } from "../../../src/bindings.ts";
import { Suite, type Trial } from "../../../src/maths/families.ts";
import { type Matrix, map, matrix, N, scale, sum, transpose, vector } from "../../../src/maths/matrices.ts";
import { DATA_TYPES, owned } from "../../../src/maths/storage.ts";

export const cusparse = noted<typeof Cusparse>("cusparse");
export const { INDEX_32I } = cusparse.cusparseIndexType_t;
export const { COL } = cusparse.cusparseOrder_t;

export let handle: Cusparse.cusparseHandle_t;
export const UNSET = vector(9);

export const suite = new Suite("cusparse", {
  start(onDevice) {
    handle ??= cusparse.create();
    cusparse.setPointerMode(handle, Number(onDevice));
    const descr = owned(cusparse.createMatDescr(), cusparse.destroyMatDescr);
    return { handle, descr, descrA: descr, descrB: descr, descrC: descr };
  },
  byPointerMode: /^(alpha|beta|result|[cs]_coeff|nnzTotalDevHostPtr|nnzC|position|threshold)$/,
});

/** The entries that are not zero, row by row. */
export function compressed(a: Matrix) {
  const entries = a.flatMap((row, i) =>
    row.flatMap((value, j) => (value.x || value.y ? { i, j, value } : [])),
  );
  return {
    nnz: entries.length,
    offsets: matrix(a.length + 1, 1, (row) => entries.filter(({ i }) => i < row).length),
    rows: vector(...entries.map(({ i }) => i)),
    columns: vector(...entries.map(({ j }) => j)),
    values: vector(...entries.map(({ value }) => value)),
  };
}

export const blank = (a: Matrix): Matrix => map(a, () => 0);
export const blend = (t: Trial, a: Matrix, b: Matrix) => sum(scale(t.alpha, a), scale(t.beta, b));

export function dense(t: Trial, values: Matrix) {
  const stored = t.store(values);
  const type = DATA_TYPES[t.kind];
  const descriptor =
    values[0].length === 1
      ? owned(cusparse.createDnVec(N, stored.address, type), cusparse.destroyDnVec)
      : owned(cusparse.createDnMat(N, N, N, stored.address, type, COL), cusparse.destroyDnMat);
  return [descriptor as never, stored] as const;
}

/** The arguments that describe a lower triangle in each format. Blocks have one entry, and there is one slice. */
export function formats(t: Trial) {
  const { L } = t.samples;
  const [byRow, byColumn] = [compressed(L), compressed(transpose(L))];
  const [index, value] = [(a: Matrix) => t.store(a, "i").address, (a: Matrix) => t.store(a).address];
  const padded = map(L, (_, i, j) => (j <= i ? j : -1));
  const types = [
    "csrRowOffsets",
    "csrColInd",
    "cscColOffsets",
    "cscRowInd",
    "bsrRowOffsets",
    "bsrColInd",
    "sellSliceOffsets",
    "sellColInd",
    "cooIdx",
    "ellIdx",
    "idx",
  ];
  return {
    ...Object.fromEntries(types.map((name) => [`${name}Type`, INDEX_32I])),
    ...{ nnz: byRow.nnz, size: N, order: COL, indices: index(vector(0, 1, 2, 3)), values: value(L) },
    ...{
      csrRowOffsets: index(byRow.offsets),
      csrColInd: index(byRow.columns),
      csrValues: value(byRow.values),
    },
    ...{
      cscColOffsets: index(byColumn.offsets),
      cscRowInd: index(byColumn.columns),
      cscValues: value(byColumn.values),
    },
    ...{ cooRowInd: index(byRow.rows), cooColInd: index(byRow.columns), cooValues: value(byRow.values) },
    ...{ brows: 1, bcols: 1, bnnz: 1, rowBlockSize: N, colBlockSize: N, rowBlockDim: N, colBlockDim: N },
    ...{ bsrRowOffsets: index(vector(0, 1)), bsrColInd: index(vector(0)), bsrValues: value(L) },
    ...{ ellBlockSize: N, ellCols: N, ellColInd: index(vector(0)), ellValue: value(transpose(L)) },
    ...{ sellValuesSize: N * N, sliceSize: N, sellSliceOffsets: index(vector(0, N * N)) },
    ...{ sellColInd: index(padded), sellValues: value(L) },
  } as Record<string, unknown>;
}
