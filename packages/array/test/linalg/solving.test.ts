import { Device } from "@cuda-node/core";
import { describeWith, gpu } from "@cuda-node/testing";
import { expect, expectTypeOf, test } from "vitest";
import * as np from "../../src/index.ts";
import { describeEachWay, expectNear, identity, matrices, noise, times } from "./support.ts";

const { linalg } = np;

/** Well conditioned, but with its large elements off the diagonal, so that rows must be swapped. */
function regular(stack, n, dtype) {
  return noise([...stack, n, n], dtype).add(np.eye(n, { dtype }).mul(n).roll(2, { axis: 0 }));
}

describeEachWay("solving", ({ size: n, stack, types }) => {
  test.each(types)("solve and inv undo a product in %s", async (dtype) => {
    const [a, b] = [regular(stack, n, dtype), noise([...stack, n, 35], dtype, 2)];
    const [left, x, inverse] = await Promise.all([a, linalg.solve(a, b), linalg.inv(a)].map(matrices));
    expectNear(
      left.map((each, i) => times(each, x[i])),
      await matrices(b),
      dtype,
      50,
    );
    expectNear(
      left.map((each, i) => times(each, inverse[i])),
      left.map(() => identity(n)),
      dtype,
      50,
    );
  });

  test.each(types)("solveTriangular reads only its triangle in %s", async (dtype) => {
    const eye = np.eye(n, { dtype });
    const [off, b] = [noise([...stack, n, n], dtype).div(n), noise([...stack, n, 3], dtype, 2)];
    for (const [lower, unitDiagonal] of [
      [true, false],
      [false, false],
      [true, true],
      [false, true],
    ]) {
      const strict = lower ? off.tril({ k: -1 }) : off.triu({ k: 1 });
      const given = np.where(strict.eq(0), np.where(eye.eq(0), Number.NaN, eye.mul(2)), strict);
      const x = await matrices(linalg.solveTriangular(given, b, { lower, unitDiagonal }));
      const meant = await matrices(strict.add(eye.mul(unitDiagonal ? 1 : 2)));
      expectNear(
        meant.map((each, i) => times(each, x[i])),
        await matrices(b),
        dtype,
        50,
      );
    }
  });

  test("a singular matrix rejects what depends on it, and nothing else", async () => {
    const good = regular(stack, n, "f32");
    const bad = good.copy();
    bad.set(...stack.map(() => -1), ":", 3, 0);
    const b = np.ones(n, { dtype: "f32" });
    const which = stack.length > 0 ? `matrix ${bad.size / n / n - 1} of the stack` : "the matrix";
    const [failed, fine] = [linalg.solve(bad, b), linalg.solve(good, b)];
    await expect(failed.sum().item()).rejects.toThrow(`linalg.solve: ${which} is singular.`);
    await expect(linalg.inv(bad).read()).rejects.toThrow(`linalg.inv: ${which} is singular.`);
    await expect(linalg.solveTriangular(bad, b).read()).rejects.toThrow(
      `linalg.solveTriangular: ${which} is singular.`,
    );
    expect(await fine.isfinite().all().item()).toBe(true);
    expect(await linalg.solve(good, b).read()).toEqual(await fine.read());
  });

  test("NaN spreads, as in NumPy", async () => {
    const one = regular(stack, n, "f32");
    one.set("...", 3, 0, Number.NaN);
    expect(await linalg.det(one).isnan().all().item()).toBe(true);
    const a = np.full([...stack, n, n], Number.NaN, { dtype: "f32" });
    expect(
      await linalg
        .solve(a, np.ones(n, { dtype: "f32" }))
        .isnan()
        .all()
        .item(),
    ).toBe(true);
    expect(await linalg.det(a).isnan().all().item()).toBe(true);
    expect(await linalg.lu(a).P.sum({ axis: -1 }).eq(1).all().item()).toBe(true);
  });

  test("the inputs stay as they were, and later writes to them do not show", async () => {
    const [a, b] = [regular(stack, n, "f32").mT, noise([...stack, 2, n], "f32").mT];
    await np.evaluate(a, b);
    const before = [await a.read(), await b.read()];
    const expected = await linalg.solve(a, b).read();
    const x = linalg.solve(a, b);
    expect([await a.read(), await b.read()]).toEqual(before);
    for (const each of [a, b]) each.set("...", 0);
    expect(await x.read()).toEqual(expected);
  });

  test("a captured solve reads its inputs at each launch", async () => {
    const [a, b] = [regular(stack, n, "f32"), noise([n], "f32")];
    const expected = await linalg.solve(a, b.mul(2)).read();
    let x: np.NDArray;
    using graph = Device.get().capture(() => (x = linalg.solve(a, b)));
    b.set("...", b.mul(2));
    graph.launch();
    expect(await x.read()).toEqual(expected);
  });
});

test("stacks broadcast, and one axis is a vector", async () => {
  const a = np.asarray([
    [
      [2, 0],
      [0, 4],
    ],
    [
      [0, 1],
      [1, 0],
    ],
  ]);
  const b = np.asarray([[[[2], [4]]], [[[6], [16]]]]);
  expect(await linalg.solve(a, np.asarray([2, 8])).toArray()).toEqual([
    [1, 2],
    [8, 2],
  ]);
  expect(await linalg.solve(a, b).squeeze(-1).toArray()).toEqual([
    [
      [1, 1],
      [4, 2],
    ],
    [
      [3, 4],
      [16, 6],
    ],
  ]);
  expect(await linalg.solve(a.get(0), b).toArray()).toEqual([[[[1], [1]]], [[[3], [4]]]]);
});

test("integers are solved in f64, and halves are refused", async () => {
  const x = linalg.solve(np.eye(2, { dtype: "i8" }).mul(2), np.ones(2, { dtype: "f32" }));
  expectTypeOf(x).toEqualTypeOf<np.NDArray<"f64">>();
  expect(await x.read()).toEqual(Float64Array.of(0.5, 0.5));
  expect(() => linalg.inv(np.eye(2, { dtype: "f16" }))).toThrow(
    'linalg.inv does not take f16. Use astype("f32")',
  );
});

test("empty systems have empty solutions", async () => {
  expect(linalg.solve(np.zeros([0, 0]), np.zeros(0)).shape).toEqual([0]);
  expect(linalg.solve(np.zeros([0, 3, 3]), np.zeros([3, 2])).shape).toEqual([0, 3, 2]);
  expect(await linalg.inv(np.zeros([2, 0, 0])).toArray()).toEqual([[], []]);
});

test("wrong shapes throw at the call", () => {
  expect(() => linalg.inv(np.ones([2, 3]))).toThrow(
    "linalg.inv needs square matrices, got the shape [2, 3].",
  );
  expect(() => linalg.inv(np.ones(2))).toThrow("linalg.inv needs a matrix or a stack of them");
  expect(() => linalg.solve(np.eye(2), np.ones(3))).toThrow("do not go with a right-hand side of shape [3]");
  expect(() => linalg.solve(np.eye(2), np.ones([]))).toThrow("do not go with");
  expect(() => linalg.solve(np.ones([2, 1, 1]), np.ones([3, 1, 1]))).toThrow("cannot be broadcast");
  expect(() => linalg.solveTriangular(np.eye(2), np.ones(2), { upper: true })).toThrow(
    'unknown option "upper"',
  );
});

describeWith(gpu, "at scale", () => {
  test("a matrix of 2^31 elements is refused before it is made", () => {
    const a = np.ones([46341, 46341], { dtype: "f32" });
    for (const name of ["inv", "cholesky", "qr", "lu", "det", "eigh", "eig", "svd"])
      expect(() => linalg[name](a)).toThrow(
        `linalg.${name}: a matrix of 46341×46341 is too large for cuSOLVER`,
      );
  });

  test("millions of small systems", async () => {
    const random = np.random.generator(1);
    const a = random.uniform(-1, 1, [3_000_000, 3, 3]).add(np.eye(3).mul(4));
    const b = random.uniform(-1, 1, [3_000_000, 3, 1]);
    expect(await a.matmul(linalg.solve(a, b)).sub(b).abs().max().item()).toBeLessThan(1e-14);
  });
});
