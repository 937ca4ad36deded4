import { Device } from "@cuda-node/core";
import { describeWith, gpu } from "@cuda-node/testing";
import { expect, test } from "vitest";
import * as np from "../src/index.ts";
import { expectNear, matrices, noise, TYPES, times } from "./linalg/support.ts";
import { emulated, sample } from "./support.ts";

const { sparse } = np;

const DENSE = [
  [0, 2, 0, 1],
  [0, 0, 0, 0],
  [7, 0, 3, 0],
];
// Out of order, and with 3 + 4 in one place.
const COORDINATES = { shape: [3, 4], data: [3, 1, 3, 2, 4], row: [2, 0, 2, 0, 2], col: [2, 3, 0, 1, 0] };

async function lists({ shape, ...parts }) {
  return Object.fromEntries(
    await Promise.all(Object.entries(parts).map(async ([key, x]) => [key, await x.toArray()])),
  );
}

function thinned(shape, dtype, seed) {
  return np.where(noise(shape, "f32", seed + 9).gt(0.5), noise(shape, dtype, seed), 0);
}

test("coordinates are sorted, and those in one place are added", async () => {
  const a = await sparse.coo(COORDINATES);
  expect([a.shape, a.nnz, a.dtype]).toEqual([[3, 4], 4, "f64"]);
  expect(await a.toDense().toArray()).toEqual(DENSE);
  expect(await lists(a.toCsr())).toEqual({ data: [2, 1, 7, 3], indices: [1, 3, 0, 2], indptr: [0, 2, 2, 4] });
  expect(await lists(a.toCoo())).toEqual({ data: [2, 1, 7, 3], row: [0, 0, 2, 2], col: [1, 3, 0, 2] });
  expect(await lists(a.T.toCsr())).toEqual({
    data: [7, 2, 3, 1],
    indices: [2, 0, 2, 0],
    indptr: [0, 1, 2, 3, 4],
  });
});

test("compressed rows that are unsorted or repeat a column multiply rightly", async () => {
  const a = await sparse.csr({
    shape: [3, 4],
    data: [1, 2, 3, 3, 4],
    indices: [3, 1, 0, 2, 0],
    indptr: Int32Array.of(0, 2, 2, 5),
  });
  expect(await a.matmul(np.asarray([1, 10, 100, 1000])).toArray()).toEqual([1020, 0, 307]);
  expect(await sparse.matmul(np.asarray([1, 10, 100]), a).toArray()).toEqual([700, 2, 300, 1]);
  expect(await (await sparse.csr(a.toCsr())).toDense().toArray()).toEqual(DENSE);
});

test.each(emulated ? ["c64"] : TYPES)("products agree with dense ones in %s", async (dtype) => {
  const [m, k, n] = emulated ? [6, 9, 5] : [70, 300, 45];
  const [left, right] = [thinned([m, k], dtype, 1), thinned([n, k], dtype, 2).T];
  const [a, b] = [await sparse.fromDense(left), await sparse.fromDense(right)];
  const expected = times((await matrices(left))[0], (await matrices(right))[0]);
  const both = await a.matmul(b);
  for (const product of [a.matmul(right), sparse.matmul(left, b), both.toDense()])
    expectNear((await matrices(product))[0], expected, dtype, 20);
  expectNear(
    (await matrices(a.matmul(right.get(":", 1)).expandDims(1)))[0],
    expected.map((row) => [row[1]]),
    dtype,
    20,
  );
  const { row, col } = both.toCoo();
  expect(await row.mul(n).add(col).diff().min().item()).toBeGreaterThan(0);
});

test.each([undefined, 3, 8, 140])("long rows among short ones, times %s columns", async (width) => {
  const lengths = [3, 257, 0, 252, 256, 700, 1];
  const dense = np
    .arange(700)
    .lt(np.asarray(lengths).expandDims(1))
    .mul(sample([7, 700], "i32").x.add(1));
  const { x } = sample(width ? [700, width] : [700], "i32", 2);
  const expected = await dense.matmul(x).read();
  expect(await (await sparse.fromDense(dense)).matmul(x).read()).toEqual(expected);
  expect(await (await sparse.fromDense(dense.T)).T.matmul(x).read()).toEqual(expected);
});

test("a product's rows may be long where those of its factors are not", async () => {
  const a = await sparse.fromDense(np.ones([2, 20]));
  const b = await sparse.fromDense(np.eye(20).repeat(20, { axis: 1 }));
  expect(await (await a.matmul(b)).matmul(np.ones(400)).toArray()).toEqual([400, 400]);
});

test("integers stay exact, and types are promoted", async () => {
  const a = await sparse.coo(COORDINATES, { dtype: "i64" });
  const big = 2n ** 55n + 1n;
  expect(await a.matmul(np.asarray([big, 0n, 0n, 0n])).read()).toEqual(BigInt64Array.of(0n, 0n, 7n * big));
  expect(await (await a.matmul(a.T)).toDense().toArray()).toEqual([
    [5, 0, 0],
    [0, 0, 0],
    [0, 0, 58],
  ]);
  const halves = a.astype("f16").matmul(np.ones(4, { dtype: "f16" }));
  expect([halves.dtype, await halves.toArray()]).toEqual(["f16", [3, 0, 10]]);
});

test("a matrix does not change with the arrays that it was made from or gave", async () => {
  const [data, row] = [np.asarray([5, 6]), np.asarray(Int32Array.of(0, 1))];
  await np.evaluate(data, row);
  const pending = sparse.coo({ shape: [2, 2], data, row, col: row });
  data.set("...", 0);
  row.set("...", 99);
  const a = await pending;
  a.toCsr().indices.set("...", 99);
  a.T.close();
  const y = a.T.matmul(np.ones(2));
  a.close();
  expect(await y.toArray()).toEqual([5, 6]);
  expect(() => a.toDense()).toThrow("toDense: the sparse matrix is closed.");
});

test("matrices with no elements", async () => {
  const none = await sparse.coo({ shape: [2, 3], data: [], row: [], col: [] });
  expect(await none.matmul(np.ones(3)).toArray()).toEqual([0, 0]);
  expect(await (await none.T.matmul(none)).toCsr().indptr.toArray()).toEqual([0, 0, 0, 0]);
  expect((await sparse.fromDense(np.zeros([0, 0]))).toDense().shape).toEqual([0, 0]);
  const corner = await sparse.fromDense(
    np.asarray([
      [0, 1],
      [0, 0],
    ]),
  );
  expect((await corner.matmul(corner)).nnz).toBe(0);
});

test("columns past 2^32 keep all their bits", async () => {
  const a = await sparse.coo({ shape: [2, 2 ** 40], data: [1, 2], row: [1, 0], col: [2 ** 32 + 5, 5] });
  expect(await lists(a.toCoo())).toEqual({ data: [2, 1], row: [0, 1], col: [5, 2 ** 32 + 5] });
});

test.each([
  [{ row: [3, 0, 0, 0, 0] }, "sparse.coo: row: index 3 is out of range for an axis of 3."],
  [{ col: [0, 0, -1, 0, 0] }, "sparse.coo: col: index -1 is out of range"],
  [{ col: [0, 0, 0.5, 0, 0] }, "sparse.coo: col needs an integer"],
  [{ col: new Float32Array(5) }, "sparse.coo: col needs an integer type, got f32."],
  [{ col: [0] }, "sparse.coo: col needs the shape [5], got [1]."],
  [{ shape: undefined }, "shape is missing"],
  [{ shape: [2 ** 32, 2 ** 32] }, "2^63 places"],
])("the coordinates %o are refused", async (change, message) => {
  await expect(sparse.coo({ ...COORDINATES, ...change })).rejects.toThrow(message);
});

test("wrong row pointers and shapes are refused", async () => {
  for (const indptr of [
    [0, 2, 1, 2],
    [1, 1, 2, 2],
    [0, 1, 2, 3],
  ])
    await expect(sparse.csr({ shape: [3, 3], data: [1, 1], indices: [0, 1], indptr })).rejects.toThrow(
      "indptr must go from 0",
    );
  const a = await sparse.coo(COORDINATES);
  expect(() => a.matmul(np.ones(3))).toThrow(
    "sparse.matmul: the shapes [3, 4] and [3] cannot be multiplied.",
  );
});

test("a captured product reads its vector at each launch", async () => {
  const [a, x] = [await sparse.coo(COORDINATES), np.zeros(4)];
  let y: np.NDArray;
  using graph = Device.get().capture(() => (y = a.matmul(x)));
  x.set("...", 1);
  graph.launch();
  expect(await y.toArray()).toEqual([3, 0, 10]);
});

test("a product neither fails with unrelated work nor takes its error", async () => {
  const a = await sparse.coo({ shape: [2, 2], data: [5, 7], row: [0, 1], col: [1, 0] });
  const { device } = np.take(np.arange(3), np.arange(7, 8)).buffer;
  expect(await (await a.matmul(a)).toDense().read()).toEqual(Float64Array.of(35, 0, 0, 35));
  await expect(device.synchronize()).rejects.toThrow("take: index 7 is out of range");
});

describeWith(gpu, "at scale", () => {
  test("rows of very different lengths give the same bits each time", async () => {
    const random = np.random.generator(1);
    const [n, count] = [100_000, 3_000_000];
    const [row, col] = [6, 1].map((power) => random.random([count]).pow(power).mul(n).astype("i32"));
    const data = random.random([count], { dtype: "f32" });
    const a = await sparse.coo({ shape: [n, n], data, row, col });
    for (const x of [random.random([n], { dtype: "f32" }), random.random([n, 12], { dtype: "f32" })]) {
      const terms = x.take(col, { axis: 0 }).T.mul(data).T.astype("f64");
      const y = a.matmul(x);
      expect(await np.allclose(y, np.zeros(x.shape).scatterAdd(row, terms), { rtol: 1e-3 })).toBe(true);
      for (let run = 0; run < 5; run++) expect(await np.arrayEqual(a.matmul(x), y)).toBe(true);
    }
  });

  test("a dense operand of more than 2^32 elements", async () => {
    const a = await sparse.coo(
      { shape: [1, 2 ** 21 + 1], data: [2], row: [0], col: [2 ** 21] },
      { dtype: "u8" },
    );
    const x = np
      .arange(2 ** 21 + 1)
      .floorDivide(2 ** 19)
      .astype("u8")
      .expandDims(1)
      .broadcastTo([2 ** 21 + 1, 2 ** 11]);
    expect(new Set(await a.matmul(x).read())).toEqual(new Set([8]));
  });
});
