// NumPy works on f32 in 64 bits, so it is right at any scale. Whole numbers times powers of two are exact at all of these.
import { describeWith, gpu } from "@cuda-node/testing";
import { expect, test } from "vitest";
import * as np from "../../src/index.ts";
import { describeEachWay, expectNear, matrices, noise, pairs } from "./support.ts";

const { linalg } = np;
const wideOf = (dtype) => (dtype[0] === "c" ? "c128" : "f64");
/** The powers that leave small whole numbers subnormal, and that bring those below 2^11 near the end. */
const endsOf = (dtype) => (np.finfo(dtype).eps > 1e-10 ? [-149, 117] : [-1074, 1013]);

/** Exact, since it goes by halves in 64 bits. `powers` is a number, or a list along an axis. */
function times(x, powers, axis = -1) {
  const half = (round) =>
    np.asarray([powers].flat().map((power) => 2 ** round(power / 2))).reshape(axis === -2 ? [-1, 1] : [-1]);
  return x.astype(wideOf(x.dtype)).mul(half(Math.floor)).mul(half(Math.ceil));
}

const scaled = (x, powers, axis) => times(x, powers, axis).astype(x.dtype);
const whole = (shape, dtype, seed) => noise(shape, dtype, seed).mul(4).round();

function systemsOf(stack, n, dtype) {
  // Elimination doubles the last column's elements.
  const growth = np
    .eye(n, { dtype })
    .add(np.eye(n, { k: n - 1, dtype }))
    .sub(np.eye(n, { k: 1 - n, dtype }));
  return [whole([...stack, n, n], dtype).add(growth.mul(1500)), whole([...stack, n, 2], dtype, 2)];
}

async function expectSame(actual, expected, steps = 100) {
  expectNear(await pairs(actual), await pairs(expected), expected.dtype, steps);
}

describeEachWay("tiny and huge numbers", ({ size, stack, types }) => {
  const cases = types.flatMap((dtype) => endsOf(dtype).map((power) => [dtype, power]));

  test.each(cases)("solve and slogdet in %s at 2^%d", async (dtype, power) => {
    for (const n of size < 32 ? [size, 33] : [size]) {
      const [a, b] = systemsOf(stack, n, dtype);
      const x = linalg.solve(a, b);
      await expectSame(linalg.solve(scaled(a, power), scaled(b, power)), x);
      const some = Array.from({ length: n }, (_, i) => (i % 2) * power);
      await expectSame(linalg.solve(scaled(a, some, -2), scaled(b, some, -2)), x);
      // The unknowns of these columns are still in range. Rows that lack the large ones may change the pivots.
      const [columns, sides] = [some.map((each) => each || power / 2), Math.round(power * 0.75)];
      const y = linalg.solve(scaled(a, columns.map(Math.round)), scaled(b, sides));
      const back = columns.map((each) => Math.round(each) - sides);
      await expectSame(times(y, back, -2), x, 20_000);
      const [given, plain] = [linalg.slogdet(scaled(a, power)), linalg.slogdet(a)];
      await expectSame(given.sign, plain.sign);
      await expectSame(given.logabsdet, plain.logabsdet.add(n * power * Math.LN2));
    }
  });

  test.each(cases)("the factors in %s at 2^%d", async (dtype, power) => {
    const [a, b] = systemsOf(stack, size, dtype);
    const [far, farSide] = [scaled(a, power), scaled(b, power)];
    await expectSame(linalg.qr(far).Q, linalg.qr(a).Q);
    await expectSame(linalg.lu(far).L, linalg.lu(a).L);
    await expectSame(linalg.lstsq(far, farSide).solution, linalg.solve(a, b), 1000);
    expect(await linalg.matrixRank(far).min().item()).toBe(size);
    await expectSame(linalg.svd(far).U.abs(), linalg.svd(a).U.abs());
    await expectSame(linalg.eigh(far).eigenvectors.abs(), linalg.eigh(a).eigenvectors.abs());
    const definite = whole([...stack, size, size], dtype).add(np.eye(size, { dtype }).mul(900));
    const even = 2 * Math.ceil(power / 2);
    await expectSame(times(linalg.cholesky(scaled(definite, even)), -even / 2), linalg.cholesky(definite));
  });

  test.each(types)("a subnormal diagonal is divided by in %s", async (dtype) => {
    const [power] = endsOf(dtype);
    const [a, b] = [np.eye(size, { dtype }).mul(2), whole([...stack, size, 2], dtype)];
    const x = linalg.solveTriangular(scaled(a, power), scaled(b, power));
    expect(await matrices(x.add(0))).toEqual(await matrices(b.div(2).add(0)));
  });
});

test("the determinant and the inverse of a matrix whose elimination would overflow", async () => {
  const a = np.asarray(
    [
      [3e38, 3e38, 0],
      [-3e38, 3e38, 0],
      [0, 0, 2 ** -140],
    ],
    { dtype: "f32" },
  );
  expect((await linalg.det(a).item()) / (18e76 * 2 ** -140)).toBeCloseTo(1, 5);
  const inverse = await linalg.inv(a.get({ stop: 2 }, { stop: 2 })).read();
  expect(Array.from(inverse, (each) => Math.round(each * 6e38 * 1e4) / 1e4)).toEqual([1, -1, 1, 1]);
});

test("scaling loses no small element beside a large one", async () => {
  const b = np.asarray([1e38, 1e-30], { dtype: "f32" });
  expect(await linalg.solve(np.eye(2, { dtype: "f32" }), b).read()).toEqual(await b.read());
});

test.each([2, 33])("the inverse of %d rows, of which one is tiny and one is huge", async (n) => {
  const a = np.eye(n, { dtype: "f32" });
  a.set(
    { stop: 2 },
    { stop: 2 },
    np.asarray(
      [
        [2 ** 100, 2 ** 100],
        [0, 2 ** -120],
      ],
      { dtype: "f32" },
    ),
  );
  const corner = linalg.inv(a).get({ stop: 2 }, { stop: 2 });
  expect(await corner.add(0).toArray()).toEqual([
    [2 ** -100, -(2 ** 120)],
    [0, 2 ** 120],
  ]);
});

test.each([3, 33])(
  "of %d rows, one that lacks a large column does not become a pivot for that",
  async (n) => {
    const [a, x] = [np.eye(n, { dtype: "f32" }), np.ones(n, { dtype: "f32" })];
    a.set(
      { stop: 3 },
      { stop: 3 },
      np.asarray(
        [
          [1, 1, 1e10],
          [1e-8, 1, 0],
          [1, 2, -1e10],
        ],
        { dtype: "f32" },
      ),
    );
    x.set(2, 1e-10);
    await expectSame(linalg.solve(a, a.matmul(x)), x);
  },
);

describeWith(gpu, "elements far below the largest", () => {
  const n = 131;
  const gradedBy = (power) => {
    const powers = Array.from({ length: n }, (_, i) => power(i));
    const x = noise([n, n]);
    return times(times(x.add(x.T).add(np.eye(n).mul(30)), powers), powers, -2);
  };

  test.each([
    ["f32", 1],
    ["f64", 7.7],
  ])("do not mislead eigh or svd in %s", async (dtype, far) => {
    for (const given of [
      gradedBy((i) => (i < 2 ? -68 * far : 0)),
      gradedBy((i) => -0.6 * far * i),
      gradedBy((i) => 0.6 * far * (i - n)),
      np.eye(n).add(
        times(
          gradedBy(() => 0),
          -70 * far,
        ),
      ),
    ]) {
      const a = given.astype(dtype);
      const [{ eigenvalues, eigenvectors: V }, { U, S, Vh }] = [linalg.eigh(a), linalg.svd(a)];
      for (const basis of [V, U]) await expectSame(basis.T.matmul(basis), np.eye(n, { dtype }), 300);
      await expectSame(V.mul(eigenvalues).matmul(V.T), a, 300);
      await expectSame(U.mul(S).matmul(Vh), a, 300);
    }
  });

  test("count in eig where their mirror images are large", async () => {
    const a = np.asarray(
      [
        [1, 2e30, 0],
        [3e-30, 4, 1],
        [1e-30, 1, 2],
      ],
      { dtype: "f32" },
    );
    const numpys = np.asarray([-0.3208845, 1.6480608, 5.672824], { dtype: "f32" });
    await expectSame(np.sort(linalg.eigvals(a).real()), numpys);
  });
});
