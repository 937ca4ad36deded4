import { expect, test } from "vitest";
import { major } from "../../../src/bindings.ts";
import { N, product } from "../../../src/maths/matrices.ts";
import { owned, room } from "../../../src/maths/storage.ts";
import { cusparse, dense, formats, suite } from "./operands.ts";

export function descriptorFamilies(): void {
  suite.family(
    "create(Const)?(Cs[rc]|Coo|Bsr|SlicedEll)",
    (t) => {
      const { L, x, y } = t.samples;
      const matA = owned(t.run(formats(t)).returned, cusparse.destroySpMat);
      // CUDA 12's spMV takes no blocks.
      if (t.is(/Bsr/) && major === 12)
        return expect(cusparse.spMatGetSize(matA)).toEqual({
          rows: BigInt(N),
          cols: BigInt(N),
          nnz: expect.any(BigInt),
        });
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
