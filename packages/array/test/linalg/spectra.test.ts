import { Device } from "@cuda-node/core";
import { describeWith, gpu } from "@cuda-node/testing";
import { expect, test } from "vitest";
import * as np from "../../src/index.ts";
import { emulated } from "../support.ts";
import {
  adjoint,
  describeEachWay,
  diagonalOf,
  expectNear,
  identity,
  matrices,
  noise,
  pairs,
  TYPES,
  times,
} from "./support.ts";

const { linalg } = np;

const rowsOf = async (values) => (await matrices(values.expandDims(-2))).map(([row]) => row);

function expectOrthonormal(all, dtype, steps) {
  expectNear(
    all.map((q) => times(adjoint(q), q)),
    all.map((q) => identity(q[0].length)),
    dtype,
    steps,
  );
}

async function expectSvd(a, fullMatrices) {
  const [m, n] = a.shape.slice(-2);
  const { U, S, Vh } = linalg.svd(a, { fullMatrices });
  const [u, s, vh] = [await matrices(U), await rowsOf(S), await matrices(Vh)];
  const [rows, columns] = fullMatrices ? [m, n] : [Math.min(m, n), Math.min(m, n)];
  const steps = 30 + 4 * m;
  expect([U.shape.at(-1), Vh.shape.at(-2)]).toEqual([rows, columns]);
  expectNear(
    u.map((each, i) => times(each, diagonalOf(s[i], rows, columns), vh[i])),
    await matrices(a),
    a.dtype,
    steps,
  );
  expectOrthonormal(u, a.dtype, steps);
  expectOrthonormal(vh.map(adjoint), a.dtype, steps);
  for (const values of s) expect(values).toEqual(values.toSorted(([x], [y]) => y - x));
  expectNear(await rowsOf(linalg.svdvals(a)), s, a.dtype, steps);
}

async function expectEigh(a) {
  const { eigenvalues, eigenvectors } = linalg.eigh(a.tril());
  const [w, v] = [await rowsOf(eigenvalues), await matrices(eigenvectors)];
  const steps = 30 + 4 * a.shape.at(-1);
  expectNear(
    v.map((each, i) => times(each, diagonalOf(w[i]), adjoint(each))),
    await matrices(a),
    a.dtype,
    steps,
  );
  expectOrthonormal(v, a.dtype, steps);
  for (const values of w) expect(values).toEqual(values.toSorted(([x], [y]) => x - y));
  expectNear(await rowsOf(linalg.eigvalsh(a)), w, a.dtype, steps);
}

describeEachWay("spectra", ({ size: n, stack, types }) => {
  test.each(types)("eigh rebuilds a Hermitian matrix from its lower triangle, in %s", async (dtype) => {
    const a = noise([...stack, n, n], dtype);
    await expectEigh(a.add(a.mT.conj()));
  });

  test.each(types)("svd rebuilds tall and wide matrices, in %s", async (dtype) => {
    await expectSvd(noise([...stack, n + 3, n], dtype), true);
    await expectSvd(noise([...stack, n - 1, n + 3], dtype), false);
  });

  test("matrices of low rank, and very large and small ones, have whole bases", async () => {
    const shape = [...stack, n, n];
    const index = np.arange(n, { dtype: "f32" });
    const hilbert = index.add(index.expandDims(1)).add(1).reciprocal().broadcastTo(shape);
    const flat = [0, 1].map((value) => np.full(shape, value, { dtype: "f32" }));
    for (const a of [...flat, hilbert, hilbert.mul(1e30), hilbert.mul(1e-30)]) {
      await expectSvd(a, true);
      await expectEigh(a);
    }
  }, 60_000);

  test("svd takes triangles that are singular or very nearly so", async () => {
    const ones = np.ones([...stack, n, n], { dtype: "f32" });
    const above = ones.triu({ k: 1 });
    for (const a of [above.tril({ k: 1 }), ones.triu().sub(above.mul(2))]) await expectSvd(a, true);
  }, 60_000);

  test("NaN or an infinity rejects the reads, and does not hang", async () => {
    for (const value of [Number.NaN, Infinity]) {
      const a = noise([...stack, n, n], "f32");
      a.set("...", 2, 1, value);
      const results = {
        svd: linalg.svd(a).U,
        eigh: linalg.eigh(a).eigenvalues,
        pinv: linalg.pinv(a),
        matrixRank: linalg.matrixRank(a),
      };
      for (const [name, x] of Object.entries(results))
        await expect(x.read()).rejects.toThrow(new RegExp(`^linalg.${name}: .* has NaN or an infinity`));
    }
  });

  test("the rank and the pseudo-inverse of a product of thin matrices", async () => {
    const dtype = types.at(-1);
    const a = noise([...stack, n + 3, 3], dtype).matmul(noise([3, n], dtype, 2));
    expect(new Set(await linalg.matrixRank(a).read())).toEqual(new Set([3n]));
    const [all, inverses] = [await matrices(a), await matrices(linalg.pinv(a))];
    expectNear(
      all.map((each, i) => times(each, inverses[i], each)),
      all,
      dtype,
      500,
    );
    expectNear(
      all.map((each, i) => times(inverses[i], each, inverses[i])),
      inverses,
      dtype,
      500,
    );
  });
});

test("lstsq fits a line, and takes the shortest of equal solutions", async () => {
  const fit = linalg.lstsq(
    np.asarray([
      [0, 1],
      [1, 1],
      [2, 1],
      [3, 1],
    ]),
    np.asarray([-1, 0.2, 0.9, 2.1]),
  );
  expectNear(await fit.solution.toArray(), [1, -0.95], "f64", 20);
  expect(await fit.residuals.item()).toBeCloseTo(0.05, 13);
  const flat = linalg.lstsq(
    np.ones([2, 2]),
    np.asarray([
      [1, 2],
      [3, 2],
    ]),
  );
  expectNear(
    await flat.solution.toArray(),
    [
      [1, 1],
      [1, 1],
    ],
    "f64",
    20,
  );
  expectNear(await flat.residuals.toArray(), [2, 0], "f64", 20);
  expectNear(await flat.singularValues.toArray(), [2, 0], "f64", 20);
  expect([await fit.rank.item(), await flat.rank.item()]).toEqual([2, 1]);
});

test("rtol may differ for each matrix", async () => {
  const a = np
    .asarray([
      [1, 0],
      [0, 0.01],
    ])
    .broadcastTo([2, 2, 2]);
  expect(await linalg.matrixRank(a, { rtol: np.asarray([0.1, 0.001]) }).toArray()).toEqual([1, 2]);
  expect(await linalg.pinv(a.get(0), { rtol: 0.1 }).abs().toArray()).toEqual([
    [1, 0],
    [0, 0],
  ]);
  expect(() => linalg.pinv(a, { rtol: "0.1" })).toThrow("linalg.pinv: rtol needs a number or an array");
});

test("empty matrices give NumPy's results", async () => {
  const { U, S, Vh } = linalg.svd(np.zeros([2, 0]));
  expect([await U.toArray(), S.shape, Vh.shape]).toEqual([
    [
      [1, 0],
      [0, 1],
    ],
    [0],
    [0, 0],
  ]);
  expect(linalg.eigh(np.zeros([3, 0, 0])).eigenvalues.shape).toEqual([3, 0]);
  expect(linalg.eigvals(np.zeros([0, 2, 2], { dtype: "f32" })).dtype).toBe("c64");
  expect(await linalg.matrixRank(np.zeros([0, 3])).item()).toBe(0);
  expect(linalg.pinv(np.zeros([0, 3])).shape).toEqual([3, 0]);
  expect(await linalg.lstsq(np.zeros([0, 2]), np.zeros(0)).solution.toArray()).toEqual([0, 0]);
});

test.runIf(emulated)("the emulator refuses eig by name", () => {
  expect(() => linalg.eig(np.eye(2))).toThrow("linalg.eig needs cusolver and a real GPU");
});

describeWith(gpu, "eig", () => {
  test.each(TYPES)("each vector is only scaled by its matrix, in %s", async (dtype) => {
    for (const shape of [
      [1, 1],
      [3, 6, 6],
      [90, 90],
    ]) {
      const a = noise(shape, dtype);
      const { eigenvalues, eigenvectors } = linalg.eig(a);
      const [w, v] = [await rowsOf(eigenvalues), await matrices(eigenvectors)];
      const images = (await matrices(a)).map((each, i) => times(each, v[i]));
      expectNear(
        images,
        v.map((each, i) => times(each, diagonalOf(w[i]))),
        dtype,
        500,
      );
      const lengths = await pairs(linalg.vectorNorm(eigenvectors, { axis: -2 }));
      expectNear(
        lengths,
        lengths.map(() => [1, 0]),
        dtype,
        20,
      );
      expectNear(
        await pairs(np.sort(linalg.eigvals(a).abs())),
        await pairs(np.sort(eigenvalues.abs())),
        dtype,
        500,
      );
    }
  });

  test("a rotation has i and -i", async () => {
    expectNear(
      await linalg
        .eigvals(
          np.asarray([
            [0, -1],
            [1, 0],
          ]),
        )
        .toArray(),
      [
        [0, 1],
        [0, -1],
      ],
      "f64",
      4,
    );
  });

  test("NaN rejects the reads", async () => {
    await expect(linalg.eigvals(np.full([3, 3], Number.NaN)).read()).rejects.toThrow(
      "linalg.eigvals: the matrix has NaN",
    );
  });

  test("routines that wait for the device refuse to be captured", () => {
    const a = noise([100, 100]);
    for (const name of ["eig", "eigh", "svd"])
      expect(() => Device.get().capture(() => linalg[name](a))).toThrow(
        `linalg.${name} of these matrices cannot be captured`,
      );
  });
});
