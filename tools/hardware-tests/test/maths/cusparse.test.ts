import type * as Cusparse from "@cuda-node/bindings-13/cusparse";
import { expect, test } from "vitest";
import { noted } from "../../src/bindings.ts";
import { newStream } from "../../src/gpu.ts";
import { describeLibrary, Suite, type Trial } from "../../src/maths/families.ts";
import {
  adjoint,
  IDENTITY,
  lower,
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
} from "../../src/maths/matrices.ts";
import { DATA_TYPES, owned, room, type Stored } from "../../src/maths/storage.ts";

const cusparse = noted<typeof Cusparse>("cusparse");
const { INDEX_32I } = cusparse.cusparseIndexType_t;
const { COL } = cusparse.cusparseOrder_t;

let handle: Cusparse.cusparseHandle_t;
const UNSET = vector(9);

const suite = new Suite("cusparse", {
  start(onDevice) {
    handle ??= cusparse.create();
    cusparse.setPointerMode(handle, Number(onDevice));
    const descr = owned(cusparse.createMatDescr(), cusparse.destroyMatDescr);
    return { handle, descr, descrA: descr, descrB: descr, descrC: descr };
  },
  byPointerMode: /^(alpha|beta|result|[cs]_coeff|nnzTotalDevHostPtr|nnzC|position|threshold)$/,
});

/** The entries that are not zero, row by row. */
function compressed(a: Matrix) {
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

const blank = (a: Matrix): Matrix => map(a, () => 0);
const blend = (t: Trial, a: Matrix, b: Matrix) => sum(scale(t.alpha, a), scale(t.beta, b));

function dense(t: Trial, values: Matrix) {
  const stored = t.store(values);
  const type = DATA_TYPES[t.kind];
  const descriptor =
    values[0].length === 1
      ? owned(cusparse.createDnVec(N, stored.address, type), cusparse.destroyDnVec)
      : owned(cusparse.createDnMat(N, N, N, stored.address, type, COL), cusparse.destroyDnMat);
  return [descriptor as never, stored] as const;
}

function csr(
  t: Trial,
  a: Matrix,
  values = compressed(a).values,
): readonly [Cusparse.cusparseSpMatDescr_t, Stored] {
  const { nnz, offsets, columns } = compressed(a);
  const stored = t.store(values);
  const arrays = [t.store(offsets, "i").address, t.store(columns, "i").address, stored.address] as const;
  const made = cusparse.createCsr(N, N, nnz, ...arrays, INDEX_32I, INDEX_32I, 0, DATA_TYPES[t.kind]);
  return [owned(made, cusparse.destroySpMat), stored];
}

/** A matrix whose entries a function will find. The returned function makes room for them, once they are counted. */
function unknownCsr(t: Trial) {
  const offsets = t.store(zeros(N + 1, 1), "i").address;
  const made = cusparse.createCsr(N, N, 0, offsets, null, null, INDEX_32I, INDEX_32I, 0, DATA_TYPES[t.kind]);
  function makeRoom(): Stored {
    const room = zeros(Number(cusparse.spMatGetSize(made).nnz), 1);
    const values = t.store(room);
    cusparse.csrSetPointers(made, offsets, t.store(room, "i").address, values.address);
    return values;
  }
  return [owned(made, cusparse.destroySpMat), makeRoom] as const;
}

/** The arguments that describe a lower triangle in each format. Blocks have one entry, and there is one slice. */
function formats(t: Trial) {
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

function descriptorFamilies(): void {
  suite.family(
    "create(Const)?(Cs[rc]|Coo|Bsr|SlicedEll)",
    (t) => {
      const { L, x, y } = t.samples;
      const matA = owned(t.run(formats(t)).returned, cusparse.destroySpMat);
      const [vecY, found] = dense(t, y);
      t.run({ matA, vecX: dense(t, x)[0], vecY, alpha: 1, beta: 0 }, "spMV");
      t.near(found.read(), product(L, x));
    },
    "sd",
  );
  suite.family(
    "(cs[rc]|coo|blockedEll|dnVec|dnMat|spVec|const[A-Za-z]+)Get|(const)?(sp|dn|Sp|Dn)(Vec|Mat)GetValues",
    (t) => {
      const given = formats(t);
      const format = /^(const)?(.*)Get/.exec(t.name)?.[2].replace(/^./, (first) => first.toUpperCase());
      const made = t.run(
        { ...given, ...(format === "SpVec" && { nnz: N }) },
        `create${format === "SpMat" ? "Csr" : format}`,
      );
      const descriptors = ["spMat", "spVec", "dnMat", "dnVec"].map((name) => [`${name}Descr`, made.returned]);
      const { returned } = t.run(Object.fromEntries(descriptors));
      const addresses = t.is(/Values/)
        ? [[format === "SpMat" ? "csrValues" : "values", returned]]
        : Object.entries(returned).filter(([name]) => typeof given[name] === "bigint");
      expect(addresses).not.toEqual([]);
      for (const [name, address] of addresses) expect(address, name).toBe(given[name]);
    },
    "s",
  );
  suite.family(
    "createConst(BlockedEll|DnMat|DnVec|SpVec)",
    (t) => {
      const given = formats(t);
      const made = t.run({ ...given, nnz: N }).returned;
      const getter = `const${t.name.slice("createConst".length)}Get` as "constDnVecGet";
      expect(Object.values(cusparse[getter](made))).toContain(t.is(/Ell/) ? given.ellValue : given.values);
    },
    "s",
  );

  suite.family(
    "spMatSetValues",
    (t) => {
      const given = { ...formats(t), nnz: N };
      const [a, b, c] = [room(256), room(256), room(256)];
      const [csr, csc, coo, bsr, sparse, column, square] = [
        "Csr",
        "Csc",
        "Coo",
        "Bsr",
        "SpVec",
        "DnVec",
        "DnMat",
      ].map((format) => t.run(given, `create${format}`).returned);
      cusparse.cscSetPointers(csc, a, b, c);
      cusparse.cooSetPointers(coo, a, b, c);
      expect(cusparse.cscGet(csc)).toMatchObject({ cscColOffsets: a, cscRowInd: b, cscValues: c });
      expect(cusparse.cooGet(coo)).toMatchObject({ cooRowInd: a, cooColInd: b, cooValues: c });
      for (const [kind, made] of [
        ["spMat", csr],
        ["spVec", sparse],
        ["dnVec", column],
        ["dnMat", square],
      ] as const) {
        cusparse[`${kind}SetValues`](made, a);
        expect(cusparse[`${kind}GetValues`](made)).toBe(a);
      }
      cusparse.csrSetStridedBatch(csr, 2, 8, 16);
      cusparse.cooSetStridedBatch(coo, 3, 16);
      cusparse.bsrSetStridedBatch(bsr, 4, 8, 16, 256);
      cusparse.dnMatSetStridedBatch(square, 5, 32);
      expect([csr, coo, bsr].map((made) => cusparse.spMatGetStridedBatch(made))).toEqual([2, 3, 4]);
      expect(cusparse.dnMatGetStridedBatch(square)).toEqual({ batchCount: 5, batchStride: 32n });
      expect(cusparse.spMatGetFormat(coo)).toBe(cusparse.cusparseFormat_t.COO);
      expect([cusparse.spMatGetIndexBase(csr), cusparse.spVecGetIndexBase(sparse)]).toEqual([0, 0]);
      cusparse.spMatSetAttribute(csr, cusparse.cusparseSpMatAttribute_t.FILL_MODE, 1);
      expect(cusparse.spMatGetAttribute(csr, cusparse.cusparseSpMatAttribute_t.FILL_MODE)).toBe(1);
    },
    "s",
  );

  test.each(["Type", "FillMode", "DiagType", "IndexBase"] as const)(
    "an older descriptor keeps its %s",
    (setting) => {
      const descriptor = owned(cusparse.createMatDescr(), cusparse.destroyMatDescr);
      cusparse[`setMat${setting}`](descriptor, 1);
      expect(cusparse[`getMat${setting}`](descriptor)).toBe(1);
    },
  );
}

function genericFamilies(): void {
  suite.family("spM[VM]", (t) => {
    const { L, B, C, x, y } = t.samples;
    const [right, start] = t.is(/MV/) ? [x, y] : [B, C];
    const [[input], [output, found]] = [dense(t, right), dense(t, start)];
    const given = {
      matA: csr(t, L)[0],
      vecX: input,
      vecY: output,
      matB: input,
      matC: output,
      externalBuffer: room(1 << 20),
    };
    t.run(given, `${t.name}_preprocess`);
    t.run(given);
    t.near(found.read(), blend(t, product(L, right), start));
  });
  suite.family("sddmm", (t) => {
    const { A, B, L } = t.samples;
    const [matC, found] = csr(t, L);
    const given = { matA: dense(t, A)[0], matB: dense(t, B)[0], matC, externalBuffer: room(1 << 20) };
    t.run(given, "sddmm_preprocess");
    t.run(given);
    t.near(found.read(), compressed(lower(blend(t, product(A, B), L))).values);
  });
  suite.family("spS[VM]_solve", (t) => {
    const { L, B, x } = t.samples;
    const stem = t.name.slice(0, 4) as "spSV";
    const right = t.is(/SV/) ? x : B;
    const descr = owned(cusparse[`${stem}_createDescr`](), cusparse[`${stem}_destroyDescr`]);
    const [[input], [output, found]] = [dense(t, right), dense(t, blank(right))];
    const given = {
      matA: csr(t, L)[0],
      vecX: input,
      vecY: output,
      matB: input,
      matC: output,
      spsvDescr: descr,
      spsmDescr: descr,
    };
    t.run(
      { ...given, externalBuffer: room(t.run(given, `${stem}_bufferSize`).returned) },
      `${stem}_analysis`,
    );
    t.run({ ...given, newValues: compressed(scale(2, L)).values }, `${stem}_updateMatrix`);
    t.run(given);
    t.near(product(scale(2, L), found.read()), scale(t.alpha, right));
  });
  suite.family("spGEMM_compute", (t) => {
    const { L } = t.samples;
    const [matC, makeRoom] = unknownCsr(t);
    const spgemmDescr = owned(cusparse.spGEMM_createDescr(), cusparse.spGEMM_destroyDescr);
    const alg = cusparse.cusparseSpGEMMAlg_t.ALG2;
    const given = {
      matA: csr(t, L)[0],
      matB: csr(t, L)[0],
      matC,
      spgemmDescr,
      alg,
      beta: vector(0),
      chunk_fraction: 1,
    };
    const bufferSize1 = t.run(
      { ...given, bufferSize1: 0, externalBuffer1: null },
      "spGEMM_workEstimation",
    ).returned;
    t.run({ ...given, bufferSize1, externalBuffer1: room(bufferSize1) }, "spGEMM_workEstimation");
    expect(cusparse.spGEMM_getNumProducts(spgemmDescr)).toBe(20n);
    const { bufferSize3 } = t.run(
      { ...given, bufferSize3: 0, externalBuffer3: null },
      "spGEMM_estimateMemory",
    ).returned;
    const { bufferSize2 } = t.run(
      { ...given, bufferSize3, externalBuffer3: room(bufferSize3) },
      "spGEMM_estimateMemory",
    ).returned;
    t.run({ ...given, bufferSize2, externalBuffer2: room(bufferSize2) });
    const found = makeRoom();
    t.run(given, "spGEMM_copy");
    t.near(found.read(), compressed(scale(t.alpha, product(L, L))).values);
  });
  suite.family("spGEAM", (t) => {
    const { L } = t.samples;
    const [matC, makeRoom] = unknownCsr(t);
    const spgeamDescr = owned(cusparse.spGEAM_createDescr(), cusparse.spGEAM_destroyDescr);
    const operands = { matA: csr(t, L)[0], matB: csr(t, adjoint(L))[0], matC, spgeamDescr };
    const given = { ...operands, externalBuffer: room(t.run(operands, "spGEAM_bufferSize").returned) };
    t.run(given, "spGEAM_nnz");
    const found = makeRoom();
    t.run(given);
    t.near(found.read(), compressed(blend(t, L, adjoint(L))).values);
  });
  suite.family("sparseToDense", (t) => {
    const [matB, found] = dense(t, zeros());
    t.run({ matA: csr(t, t.samples.L)[0], matB });
    t.near(found.read(), t.samples.L);
  });
  suite.family("denseToSparse_convert", (t) => {
    const [matB, makeRoom] = unknownCsr(t);
    const operands = { matA: dense(t, t.samples.L)[0], matB };
    const given = { ...operands, externalBuffer: room(t.run(operands, "denseToSparse_bufferSize").returned) };
    t.run(given, "denseToSparse_analysis");
    const found = makeRoom();
    t.run(given);
    t.near(found.read(), compressed(t.samples.L).values);
  });
  suite.family("gather|scatter|spVV", (t) => {
    const { x, y } = t.samples;
    const [values, [vecY, whole]] = [t.store(x), dense(t, y)];
    const indices = t.store(vector(0, 1, 2, 3), "i").address;
    const vecX = owned(
      cusparse.createSpVec(N, N, indices, values.address, INDEX_32I, 0, DATA_TYPES[t.kind]),
      cusparse.destroySpVec,
    );
    const { result } = t.run({ vecX, vecY, result: UNSET });
    if (t.is(/VV/)) t.near(result, product(transpose(x), y));
    else t.near([...values.read(), ...whole.read()], t.is(/gather/) ? [...y, ...y] : [...x, ...x]);
  });
}

function olderFamilies(): void {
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
function deprecatedFamilies(): void {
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

describeLibrary("cusparse", ["logger.*", "spMMOp.*", "spGEMMreuse.*"], () => {
  descriptorFamilies();
  genericFamilies();
  olderFamilies();
  deprecatedFamilies();
  new Suite("cusparse", { start: () => ({ handle: owned(cusparse.create(), cusparse.destroy) }) }).settings({
    Stream: newStream,
    PointerMode: 1,
  });

  test("it knows its version and its statuses", () => {
    const [major, minor, patch] = [0, 1, 2].map((part) => cusparse.getProperty(part));
    expect(cusparse.getVersion(handle)).toBe(1000 * major + 100 * minor + patch);
    expect(() => cusparse.createDnVec(-1, null, 0)).toThrow(
      `${cusparse.getErrorName(3)}: ${cusparse.getErrorString(3)}`,
    );
  });
});
