import { expect } from "vitest";
import {
  adjoint,
  IDENTITY,
  type Matrix,
  map,
  matrix,
  N,
  product,
  scale,
  sum,
  transpose,
  vector,
  zeros,
} from "../../../src/maths/matrices.ts";
import { owned, room } from "../../../src/maths/storage.ts";
import { blank, blend, compressed, cusparse, dense, formats, handle, suite, UNSET } from "./operands.ts";

/** The arguments of the older functions for a matrix called `name`. */
function csrArguments(a: Matrix, name: string, format = "csr") {
  const { nnz, offsets, columns, values } = compressed(a);
  const parts = { RowPtr: offsets, ColInd: columns, Val: values };
  return {
    nnz,
    [`nnz${name}`]: nnz,
    ...Object.fromEntries(Object.entries(parts).map(([part, value]) => [format + part + name, value])),
  };
}

export function olderFamilies(): void {
  suite.family(".g[tp]sv(2(_nopivot|StridedBatch)?|InterleavedBatch)", (t) => {
    const { A, x } = t.samples;
    const band = map(A, (entry, i, j) => (Math.abs(i - j) <= (t.is(/gpsv/) ? 2 : 1) ? entry : 0));
    const [ds, dl, d, du, dw] = [-2, -1, 0, 1, 2].map((offset) =>
      matrix(N, 1, (i) => band[i][i + offset] ?? 0),
    );
    const found = t.run({ ds, dl, d, du, dw, x, B: x, n: 1, algo: 0, batchCount: 1, batchStride: N });
    t.near(product(band, found.x ?? found.B), x);
  });
  suite.family(".csrgeam2", (t) => {
    const { L } = t.samples;
    const wanted = compressed(blend(t, L, adjoint(L)));
    const outputs = {
      csrRowPtrC: zeros(N + 1, 1),
      csrColIndC: blank(wanted.columns),
      csrValC: blank(wanted.values),
    };
    const given = { ...csrArguments(L, "A"), ...csrArguments(adjoint(L), "B"), ...outputs };
    const counted = t.run({ ...given, nnzTotalDevHostPtr: UNSET, workspace: room(1 << 20) }, "xcsrgeam2Nnz");
    t.near(counted.nnzTotalDevHostPtr, vector(wanted.nnz));
    t.near(t.run({ ...given, csrRowPtrC: counted.csrRowPtrC }).csrValC, wanted.values);
  });
  suite.family(".nnz", (t) => {
    const found = t.run({ A: t.samples.L, nnzPerRowCol: zeros(N, 1), nnzTotalDevHostPtr: UNSET });
    t.near([...found.nnzPerRowCol, ...found.nnzTotalDevHostPtr], vector(1, 2, 3, 4, 10));
  });
  suite.family(
    "xcoo2csr|xcsr2coo",
    (t) => {
      const { nnz, rows, offsets } = compressed(t.samples.L);
      const found = t.run({
        nnz,
        cooRowInd: t.is(/2csr/) ? rows : blank(rows),
        csrRowPtr: t.is(/2csr/) ? blank(offsets) : offsets,
      });
      t.near([...found.cooRowInd, ...found.csrRowPtr], [...rows, ...offsets]);
    },
    "s",
  );
  suite.family("csr2cscEx2|.gebsr2gebsc", (t) => {
    const { L } = t.samples;
    const { nnz, offsets, columns, values } = compressed(transpose(L));
    const [from, to] = t.is(/gebsr/) ? ["bsr", "bsc"] : ["csr", "csc"];
    const outputs = {
      [`${to}Val`]: blank(values),
      [`${to}ColPtr`]: blank(offsets),
      [`${to}RowInd`]: blank(columns),
    };
    const blocks = { mb: N, nb: N, nnzb: nnz, rowBlockDim: 1, colBlockDim: 1 };
    const found = t.run({ ...csrArguments(L, "", from), ...outputs, ...blocks, copyValues: 1, alg: 1 });
    t.near(
      Object.keys(outputs).flatMap((name) => found[name]),
      [...values, ...offsets, ...columns],
    );
  });
  suite.family(".csr2gebsr", (t) => {
    const { L } = t.samples;
    const given = {
      ...csrArguments(L, "A"),
      dirA: 1,
      rowBlockDim: N,
      colBlockDim: N,
      bsrColIndC: UNSET,
      bsrValC: zeros(),
    };
    const counted = t.run(
      { ...given, bsrRowPtrC: vector(9, 9), nnzTotalDevHostPtr: UNSET, pBuffer: room(1 << 20) },
      "xcsr2gebsrNnz",
    );
    t.near(counted.nnzTotalDevHostPtr, vector(1));
    t.near(t.run({ ...given, bsrRowPtrC: counted.bsrRowPtrC }).bsrValC, L);
  });
  suite.family(
    "xcs[rc]sort|xcoosortBy(Row|Column)",
    (t) => {
      const [offsets, mixed] = [vector(0, 4, 4, 4, 4), vector(2, 0, 3, 1)];
      const indices = {
        csrRowPtrA: offsets,
        cscColPtrA: offsets,
        csrColIndA: mixed,
        cscRowIndA: mixed,
        cooRowsA: mixed,
        cooColsA: mixed,
      };
      const given = { ...indices, nnz: N, P: vector(0, 1, 2, 3) };
      const pBuffer = room(t.run(given, `${t.name.replace(/By.*/, "")}_bufferSizeExt`).returned);
      t.near(t.run({ ...given, pBuffer }).P, vector(1, 3, 0, 2));
    },
    "s",
  );
}

/** One of each kind of pointer that only deprecated functions have. */
export function deprecatedFamilies(): void {
  suite.family(".nnz_compress", (t) => {
    const a = map(t.samples.L, (_, i, j) => (i === j ? 2 : i > j ? 0.25 : 0));
    const tol = t.is(/^[cz]/) ? { x: 1, y: 0 } : 1;
    t.near(t.run({ ...csrArguments(a, "A"), nnzPerRow: zeros(N, 1), nnzC: UNSET, tol }).nnzC, vector(N));
  });
  suite.family(".csrilu02", (t) => {
    const { A, LU } = t.samples;
    const info = owned(cusparse.createCsrilu02Info(), cusparse.destroyCsrilu02Info);
    const operands = { ...csrArguments(A, "A"), csrValA_valM: compressed(A).values, info };
    const given = { ...operands, pBuffer: room(t.run(operands, `${t.name}_bufferSize`).returned) };
    t.run(given, `${t.name}_analysis`);
    t.near(t.run(given).csrValA_valM, compressed(LU).values);
    t.near(t.run({ info, position: UNSET }, "xcsrilu02_zeroPivot").position, vector(-1));
  });
  suite.family("[sd]pruneDense2csrNnz", (t) => {
    const given = {
      A: IDENTITY,
      threshold: vector(0.5),
      csrRowPtrC: zeros(N + 1, 1),
      nnzTotalDevHostPtr: UNSET,
    };
    t.near(t.run({ ...given, pBuffer: room(1 << 20) }).nnzTotalDevHostPtr, vector(N));
  });
  suite.family(".csrcolor", (t) => {
    const info = owned(cusparse.createColorInfo(), cusparse.destroyColorInfo);
    const outputs = { coloring: zeros(N, 1), reordering: zeros(N, 1) };
    const { coloring, returned } = t.run({
      ...csrArguments(t.samples.P, "A"),
      ...outputs,
      fractionToColor: 1,
      info,
    });
    expect(new Set(coloring.map(([{ x }]) => x)).size).toBe(N);
    expect(returned).toBeGreaterThanOrEqual(N);
  });
  suite.family(
    "axpby",
    (t) => {
      const { x, y } = t.samples;
      const [vecY, found] = dense(t, y);
      const vecX = t.run({ ...formats(t), nnz: N, values: t.store(x) }, "createSpVec").returned;
      cusparse.setPointerMode(handle, 0);
      cusparse.axpby(handle, Float64Array.of(2), vecX, Float64Array.of(3), vecY);
      t.near(found.read(), sum(scale(2, x), scale(3, y)));
    },
    "d",
  );
}
