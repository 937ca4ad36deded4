import type * as Cusparse from "@cuda-node/bindings-13/cusparse";
import { expect } from "vitest";
import type { Trial } from "../../../src/maths/families.ts";
import {
  adjoint,
  lower,
  type Matrix,
  N,
  product,
  scale,
  transpose,
  vector,
  zeros,
} from "../../../src/maths/matrices.ts";
import { DATA_TYPES, owned, room, type Stored } from "../../../src/maths/storage.ts";
import { blank, blend, compressed, cusparse, dense, INDEX_32I, suite, UNSET } from "./operands.ts";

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

export function genericFamilies(): void {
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
