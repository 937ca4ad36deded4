import { expect, test } from "vitest";
import * as np from "../../src/index.ts";
import { adjoint, describeEachWay, expectNear, identity, matrices, noise, pairs, times } from "./support.ts";

const { linalg } = np;

describeEachWay("factoring", ({ size: n, stack, types }) => {
  const shapes = [
    [n, n],
    [n + 3, n - 2],
    [n - 2, n + 3],
  ];

  test.each(types)("cholesky finds the triangle that a matrix was made from, in %s", async (dtype) => {
    const lower = noise([...stack, n, n], dtype)
      .tril({ k: -1 })
      .div(n)
      .add(np.eye(n, { dtype }));
    const a = lower.matmul(lower.mT.conj());
    const expected = await matrices(lower);
    expectNear(await matrices(linalg.cholesky(a.tril())), expected, dtype, 20);
    expectNear(await matrices(linalg.cholesky(a.triu(), { upper: true })), expected.map(adjoint), dtype, 20);
  });

  test("an indefinite matrix, or NaN, rejects the reads of cholesky", async () => {
    for (const value of [-1, 0, Number.NaN]) {
      const a = np
        .eye(n, { dtype: "f32" })
        .broadcastTo([...stack, n, n])
        .copy();
      a.set("...", -1, -1, value);
      await expect(linalg.cholesky(a).read()).rejects.toThrow(
        /^linalg.cholesky: .* is not positive definite/,
      );
    }
  });

  test.each(types)("qr gives orthonormal columns and a triangle, in %s", async (dtype) => {
    for (const [shape, mode] of [...shapes.map((each) => [each, "reduced"]), [shapes[1], "complete"]]) {
      const a = noise([...stack, ...shape], dtype);
      const { Q, R } = linalg.qr(a, { mode });
      const width = mode === "complete" ? shape[0] : Math.min(...shape);
      const [q, r] = [await matrices(Q), await matrices(R)];
      expectNear(
        q.map((each, i) => times(each, r[i])),
        await matrices(a),
        dtype,
        60,
      );
      expectNear(
        q.map((each) => times(adjoint(each), each)),
        q.map(() => identity(width)),
        dtype,
        60,
      );
      expect(await np.arrayEqual(R, R.triu())).toBe(true);
    }
  });

  test.each(types)("lu gives a permutation and two triangles, in %s", async (dtype) => {
    for (const shape of shapes) {
      const a = noise([...stack, ...shape], dtype);
      const { P, L, U } = linalg.lu(a);
      const [p, l, u] = await Promise.all([P, L, U].map(matrices));
      expectNear(
        p.map((each, i) => times(each, l[i], u[i])),
        await matrices(a),
        dtype,
        200,
      );
      expect(await np.arrayEqual(L, L.tril())).toBe(true);
      expect(await np.arrayEqual(U, U.triu())).toBe(true);
      // With pivoting, no multiplier is larger than 1 in the sum of its parts' sizes.
      expect(await L.abs().max().item()).toBeLessThan(dtype[0] === "c" ? 1.42 : 1.001);
    }
  });

  test.each(types)("the determinant of a triangle with two rows swapped, in %s", async (dtype) => {
    const triangle = noise([...stack, n, n], dtype)
      .div(n)
      .triu()
      .add(np.eye(n, { dtype }));
    const a = triangle.take([1, 0, ...Array.from({ length: n - 2 }, (_, i) => i + 2)], { axis: -2 });
    const expected = (await matrices(triangle)).map((rows) =>
      times([[[-1, 0]]], ...rows.map((row, i) => [[row[i]]])),
    );
    expectNear(await pairs(linalg.det(a)), expected, dtype, 50);
    const { sign, logabsdet } = linalg.slogdet(a);
    expectNear(await pairs(sign.mul(logabsdet.exp())), expected, dtype, 50);
  });

  test("a singular matrix has the determinant 0", async () => {
    const a = np.ones([...stack, n, n], { dtype: "f32" });
    const { sign, logabsdet } = linalg.slogdet(a);
    const firsts = await Promise.all([linalg.det(a), sign, logabsdet].map(async (x) => (await x.read())[0]));
    expect(firsts).toEqual([0, 0, -Infinity]);
  });
});

test("the factors have NumPy's signs", async () => {
  const { Q, R } = linalg.qr(
    np.asarray([
      [3, 1],
      [4, 2],
    ]),
  );
  expectNear(
    await Q.toArray(),
    [
      [-0.6, -0.8],
      [-0.8, 0.6],
    ],
    "f64",
    4,
  );
  expectNear(
    await R.toArray(),
    [
      [-5, -2.2],
      [0, 0.4],
    ],
    "f64",
    4,
  );
});

test("qr takes columns whose squares would overflow or vanish", async () => {
  const { R } = linalg.qr(
    np.asarray(
      [
        [3e30, 0],
        [4e30, 0],
        [0, 1e-30],
      ],
      { dtype: "f32" },
    ),
  );
  expectNear(
    await R.diagonal()
      .div(np.asarray([5e30, 1e-30]))
      .abs()
      .toArray(),
    [1, 1],
    "f32",
    4,
  );
});

test("a determinant is right though a partial product overflows", async () => {
  const a = np.eye(4).mul(np.asarray([1e200, 1e200, -1e-200, 1e-200]));
  expect(await linalg.det(a).item()).toBeCloseTo(-1, 10);
  expect(
    await linalg
      .det(
        np.asarray([
          [1, 2],
          [4, 4],
        ]),
      )
      .item(),
  ).toBe(-4);
});

test("empty matrices give NumPy's results", async () => {
  expect(await linalg.det(np.zeros([2, 0, 0])).toArray()).toEqual([1, 1]);
  expect(await linalg.slogdet(np.zeros([0, 0])).logabsdet.item()).toBe(0);
  expect(linalg.det(np.zeros([0, 3, 3])).shape).toEqual([0]);
  expect(linalg.cholesky(np.zeros([0, 0])).shape).toEqual([0, 0]);
  expect(await linalg.qr(np.zeros([2, 0]), { mode: "complete" }).Q.toArray()).toEqual([
    [1, 0],
    [0, 1],
  ]);
  expect(Object.values(linalg.lu(np.zeros([2, 0]))).map((x) => x.shape)).toEqual([
    [2, 2],
    [2, 0],
    [0, 0],
  ]);
});
