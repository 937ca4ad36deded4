import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { expect, onTestFinished, test } from "vitest";
import * as np from "../src/index.ts";
import { flat, indicesOf, kernelCount, placeOf, sample } from "./support.ts";

function count(channel) {
  const messages = [];
  const listener = (message) => messages.push(message);
  subscribe(channel, listener);
  onTestFinished(() => unsubscribe(channel, listener));
  return messages;
}

test("a chain, its broadcasts and its siblings are one kernel", async () => {
  const { x, values } = sample([6, 5]);
  const { x: row, values: weights } = sample([5], "f32", 2);
  const product = x.mul(row).add(1);
  const [a, b] = [product.sub(x), product.mul(2)];
  expect(kernelCount(a, b)).toBe(1);
  await np.evaluate(a, b);
  expect(await flat(a)).toEqual(values.map((v, i) => v * weights[i % 5] + 1 - v));
  expect(await flat(b)).toEqual(values.map((v, i) => (v * weights[i % 5] + 1) * 2));
});

test("softmax and layer norm are one kernel each", async () => {
  const { x, values } = sample([4, 100], "f64");
  const centred = x.sub(x.mean({ axis: -1, keepdims: true }));
  const normal = centred.div(centred.mul(centred).mean({ axis: -1, keepdims: true }).sqrt());
  expect([kernelCount(x.softmax()), kernelCount(normal)]).toEqual([1, 1]);
  const total = values.slice(0, 100).reduce((sum, v) => sum + Math.exp(v), 0);
  expect(await x.softmax().get(0, 7).item()).toBeCloseTo(Math.exp(values[7]) / total, 14);
  for (const deviation of await normal.std({ axis: 1 }).toArray()) expect(deviation).toBeCloseTo(1, 12);
});

test("results that share most of a long history are one kernel", () => {
  let [a, b, c] = [1, 2, 3].map((seed) => sample([8], "f32", seed).x);
  for (let i = 0; i < 40; i++) [a, b, c] = [a.mul(0.5).add(b), b.mul(0.25).add(c), c.mul(0.125).add(a)];
  expect(np.explain(a, b, c).kernels).toHaveLength(1);
});

test("an array's shape cannot be changed, and is the same list each time", () => {
  const x = np.zeros([2, 3]).add(1);
  expect(() => x.shape.push(4)).toThrow(TypeError);
  expect(x.shape).toBe(x.shape);
  expect(x.T.shape).toEqual([3, 2]);
});

test("a short reduction inside another stores nothing between them", async () => {
  const { x: points, values: p } = sample([50, 4]);
  const { x: centres, values: c } = sample([9, 4], "f32", 3);
  const nearest = points.get(":", null).sub(centres).pow(2).sum({ axis: -1 }).argmin({ axis: 1 });
  expect(np.explain(nearest).kernels.map((kernel) => kernel.bytesWritten)).toEqual([50 * 8]);
  const distance = (i, j) => [0, 1, 2, 3].reduce((sum, k) => sum + (p[4 * i + k] - c[4 * j + k]) ** 2, 0);
  const wanted = indicesOf([50]).map(([i]) => indicesOf([9]).map(([j]) => distance(i, j)));
  expect(await flat(nearest)).toEqual(wanted.map((row) => row.indexOf(Math.min(...row))));
});

test("forces between all pairs are one kernel", async () => {
  const { x, values: p } = sample([40, 3]);
  const d = x.get(null).sub(x.get(":", null));
  const forces = d.mul(d.mul(d).sum({ axis: -1 }).get("...", null)).sum({ axis: 1 });
  expect(kernelCount(forces)).toBe(1);
  const gap = (i, j, k) => p[3 * j + k] - p[3 * i + k];
  const wanted = indicesOf([40, 3]).map(([i, k]) =>
    indicesOf([40]).reduce(
      (sum, [j]) => sum + gap(i, j, k) * (gap(i, j, 0) ** 2 + gap(i, j, 1) ** 2 + gap(i, j, 2) ** 2),
      0,
    ),
  );
  expect(await flat(forces)).toEqual(wanted);
});

test.each([
  [[64, 32]],
  [[37, 45]],
  [[3, 40, 12]],
  [[300, 3]],
  [[5, 301]],
  [[48, 6]],
  [[4, 48]],
  [[2, 16, 7]],
])("a transpose of %j is right, stored or lazy", async (shape) => {
  const { x, values } = sample(shape);
  const wanted = indicesOf(shape.toReversed()).map((index) => values[placeOf(index.toReversed(), shape)]);
  expect(await flat(x.T)).toEqual(wanted);
  expect(await flat(x.add(1).T.ravel().sub(1))).toEqual(wanted);
});

test.each([
  ["u8", "f32"],
  ["f32", "u8"],
  ["f16", "c128"],
])("channels move to the front and back again, from %s to %s", async (from, to) => {
  const shape = [2, 4, 8, 3];
  const { x, values } = sample(shape, from);
  const planes = x.moveaxis(-1, 1).astype(to);
  await np.evaluate(planes);
  const wanted = indicesOf([2, 3, 4, 8]).map(([n, c, h, w]) => values[placeOf([n, h, w, c], shape)]);
  expect(await flat(planes.real())).toEqual(wanted);
  expect(await flat(planes.moveaxis(1, -1).real().astype(from))).toEqual(values);
});

test.each([7, 13])("rows of %i are shared among threads and centred rightly", async (length) => {
  const { x, values } = sample([301, length]);
  const greatest = (i) => Math.max(...values.slice(i - (i % length), i - (i % length) + length));
  expect(await flat(x.sub(x.max({ axis: 1, keepdims: true })))).toEqual(
    values.map((v, i) => v - greatest(i)),
  );
});

test("roll and concat fuse into their reader", async () => {
  const x = np.asarray([1, 2, 3, 4, 5]);
  const y = np.concat([x.roll(1).sub(x.roll(-2)), x.get("::-2")]).mul(10);
  expect(kernelCount(y)).toBe(1);
  expect(await y.toArray()).toEqual([20, -30, -30, 20, 20, 50, 30, 10]);
});

test("a difference of equal products is zero", async () => {
  const x = np.asarray(Float32Array.of(0.1, 1 / 3, 7.7));
  expect(await x.mul(1.1).sub(x.copy().mul(1.1)).toArray()).toEqual([0, 0, 0]);
});

test("each operation on halves rounds", async () => {
  expect(await np.asarray([2048], { dtype: "f16" }).add(1).add(1).item()).toBe(2048);
  expect(await np.asarray([256], { dtype: "bf16" }).add(1).add(1).item()).toBe(256);
});

test("constants keep every bit", async () => {
  const zero = np.zeros(1);
  for (const value of [0.1 + 0.2, 5e-324, Number.NaN, -Infinity])
    expect(await zero.add(value).item()).toBe(value);
  expect(
    await np
      .zeros(1, { dtype: "u64" })
      .add(2n ** 64n - 1n)
      .read(),
  ).toEqual(BigUint64Array.of(2n ** 64n - 1n));
});

test("a new size or number compiles nothing", async () => {
  const step = (rows, rate) =>
    np.evaluate(
      sample([rows, 64]).x.mul(rate).softmax(),
      sample([rows * 3])
        .x.sub(rate)
        .exp(),
    );
  await step(5, 0.1);
  const compiles = count("cuda-node:compile");
  for (const rows of [2, 7, 33, 100]) await step(rows, 1 / rows);
  expect(compiles).toEqual([]);
});

test("a loop with no await reuses a few kernels, and keeps no history", async () => {
  const compiles = count("cuda-node:compile");
  let [a, b] = [np.asarray([1, 2]), np.asarray([0, 1])];
  let [x, y] = [2, 1];
  for (let i = 0; i < 3000; i++) {
    b = b.mul(0.5).add(a.mul(0.25));
    a = a.sub(b.mul(0.001));
    y = y * 0.5 + x * 0.25;
    x -= y * 0.001;
  }
  expect(kernelCount(a, b)).toBeLessThanOrEqual(2);
  await np.evaluate(a, b);
  expect(compiles.length).toBeLessThan(8);
  expect([await a.get(1).item(), await b.get(1).item()]).toEqual([x, y]);
});

test("a loop that reads each turn's loss stores its state", async () => {
  let w = np.asarray([1, 2, 3]);
  const sizes = [];
  for (let i = 0; i < 8; i++) {
    w = w.sub(w.mul(0.5));
    const loss = w.sum();
    sizes.push(
      np
        .explain(loss)
        .kernels.map(({ source }) => source.length)
        .join(),
    );
    expect(await loss.item()).toBe(6 / 2 ** (i + 1));
  }
  expect(new Set(sizes.slice(2)).size).toBe(1);
});

test("a sum of more operands than a launch carries is right", async () => {
  const { x, values } = sample([400, 3, 2], "f64");
  const parts = x.unstack().map((part) => part.T.mul(1));
  const total = parts.reduce((sum, part) => sum.add(part));
  expect(await total.sum().item()).toBe(values.reduce((a, b) => a + b));
});

test("a few elements taken from a lazy array are worked out alone", async () => {
  const { x, values } = sample([30, 7]);
  const picked = x.T.add(np.arange(30)).takeAlongAxis(
    np
      .asarray([[-1n], [4n]])
      .tile([4, 1])
      .get(":7"),
  );
  expect(np.explain(picked).kernels.map((kernel) => kernel.bytesWritten)).toEqual([7 * 8]);
  const rows = [29, 4, 29, 4, 29, 4, 29];
  expect(await flat(picked)).toEqual(rows.map((row, column) => values[7 * row + column] + row));
});

test("a function that ignores its argument can be used in two passes along a row", async () => {
  const zeros = sample([5], "u8").x.imag();
  const centred = zeros.add(1).sub(zeros.add(2).sum({ keepdims: true }));
  expect(await flat(centred.astype("i64"))).toEqual([-9, -9, -9, -9, -9]);
});

test("an empty view of a result that has not run can be read", async () => {
  const empty = np.roll(sample([257, 4]).x, 4, { axis: 0 }).get("100:15:-2", "0:0");
  expect([empty.shape, await flat(empty)]).toEqual([[43, 0], []]);
});

test("a long plan frees its early results, and works one out again if it is asked for", async () => {
  let x = np.asarray([1, 2, 3, 4]);
  let host = [1, 2, 3, 4];
  const history = [];
  for (let i = 0; i < 12; i++) {
    x = x.roll(1).add(x.roll(-1)).sub(x).abs().sqrt().square().round();
    host = host.map((v, k, old) => Math.abs(old[(k + 3) % 4] + old[(k + 1) % 4] - v));
    history.push([x, host]);
  }
  const changes = count("cuda-node:memory");
  const steps = kernelCount(x);
  expect(await x.toArray()).toEqual(host);
  expect(changes.filter(({ kind }) => kind === "free").length).toBeGreaterThan(steps / 2);
  for (const [earlier, values] of history) expect(await earlier.toArray()).toEqual(values);
});

test("a chain that is needed a second time stores its end, and none of its links", async () => {
  const y = sample([5000]).x.mul(2).add(1).sqrt().mul(3);
  await y.sum().item();
  expect(np.explain(y.max()).kernels.map((kernel) => kernel.bytesWritten)).toEqual([5000 * 4 + 4]);
});

test("a cheap sum that is read in slices gets no kernel of its own", async () => {
  const y = sample([3, 50]).x.add(sample([50]).x);
  await y.get(0).sum().item();
  expect(kernelCount(y.get(1).sum())).toBe(1);
});
