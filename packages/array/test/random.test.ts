import { Device } from "@cuda-node/core";
import { expect, test } from "vitest";
import * as np from "../src/index.ts";
import { emulated, flat, kernelCount } from "./support.ts";

const N = emulated ? 4000 : 4_000_000;

test("the bits are Philox4x32-10's, as its authors' known answer has them", async () => {
  const words = [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8];
  expect(await flat(np.random.generator(0).random(4, { dtype: "f32" }))).toEqual(
    words.map((word) => (word >>> 8) / 2 ** 24),
  );
});

test("values depend on the seed and the call, and not on the kernel that works them out", async () => {
  const [a, b] = [np.random.generator(7), np.random.generator(7)];
  const [first, second] = [await flat(a.normal({ size: [5, 7] })), await flat(a.normal({ size: 35 }))];
  expect(await flat(b.normal(0, 1, 35).flip())).toEqual(first.toReversed());
  expect(await b.normal(0, 1, 35).get(33).item()).toBe(second[33]);
  expect(second).not.toEqual(first);
  expect(await flat(np.random.generator(8).normal(0, 1, 35))).not.toEqual(first);
});

test("a draw fuses into its reduction", () => {
  const random = np.random.generator(1);
  expect(kernelCount(random.random(1000).lt(random.random(1000)).sum())).toBe(1);
});

test.each([
  ["uniform", [-1, 3], 1, 4 / 3],
  ["normal", [5, 2], 5, 4],
  ["exponential", [3], 3, 9],
  ["gamma", [0.5, 2], 1, 2],
  ["gamma", [9, 1], 9, 9],
  ["poisson", [3], 3, 3],
  ["poisson", [40], 40, 40],
  ["poisson", [1e15], 1e15, 1e15],
  ["binomial", [20, 0.9], 18, 1.8],
  ["binomial", [500, 0.3], 150, 105],
  ["integers", [-3, 4], 0, 4],
  ["integers", [0, 2 ** 32], 2 ** 31, 2 ** 64 / 12],
  ["integers", [0, 2 ** 50], 2 ** 49, 2 ** 100 / 12],
])("%s of %j has its mean and variance", async (name, parameters, mean, variance) => {
  const values = np.random
    .generator(1)
    [name](...parameters, N)
    .astype("f64");
  await np.evaluate(values);
  const standard = values.sub(mean).div(Math.sqrt(variance));
  expect(Math.abs(await standard.mean().item())).toBeLessThan(4 / Math.sqrt(N));
  expect(Math.abs((await standard.square().mean().item()) - 1)).toBeLessThan(15 / Math.sqrt(N));
});

test("halves stay below 1, and integers reach both ends of their type", async () => {
  const random = np.random.generator(2);
  expect(await random.random(N, { dtype: "bf16" }).max().item()).toBe(255 / 256);
  const bytes = random.integers(-128, 127, N, { dtype: "i8", endpoint: true });
  expect([await bytes.min().item(), await bytes.max().item()]).toEqual([-128, 127]);
});

test("an array gives each element its own parameter, and a bad one is an error", async () => {
  const random = np.random.generator(3);
  expect(await random.binomial(5, np.asarray([0, 1]), [2, 2]).toArray()).toEqual([
    [0, 5],
    [0, 5],
  ]);
  await expect(random.poisson(np.asarray([1, Number.NaN])).read()).rejects.toThrow(
    "poisson: lam needs a number from 0 to 1e18.",
  );
  expect(() => random.normal(0, -1)).toThrow("normal: scale needs a number of at least 0, got -1.");
  expect(() => random.normal({ scale: 1, sise: 3 })).toThrow(/Did you mean "size"/);
});

test("a draw is refused in a capture, where every launch would repeat it", () => {
  expect(() => Device.get().capture(() => np.random.generator(1).random(3))).toThrow(/cannot be captured/);
});

test("a permutation has each index once, and shuffles whole rows", async () => {
  const order = await flat(np.random.generator(4).permutation(300));
  expect(order.toSorted((a, b) => a - b)).toEqual(await flat(np.arange(300)));
  expect(order.filter((index, place) => index === place).length).toBeLessThan(8);
  const rows = await np.random
    .generator(4)
    .permutation(np.arange(600).reshape([300, 2]))
    .toArray();
  expect(rows).toEqual(order.map((index) => [2 * index, 2 * index + 1]));
});

test("choice follows its chances, and without replacement repeats nothing", async () => {
  const random = np.random.generator(5);
  const p = [0.25, 0, 0.75];
  const picks = random.choice(np.asarray([10, 20, 30]), N, { p });
  expect(await picks.eq(20).any().item()).toBe(false);
  expect(await picks.eq(30).mean().item()).toBeCloseTo(0.75, 1);
  expect((await flat(random.choice(3, 2, { p, replace: false }))).sort()).toEqual([0, 2]);
  expect(new Set(await flat(random.choice(50, [5, 8], { replace: false }))).size).toBe(40);
  await expect(random.choice(3, 3, { p, replace: false }).read()).rejects.toThrow(/as many chances above 0/);
  await expect(random.choice(2, 3, { p: [1, 1] }).read()).rejects.toThrow(
    "choice: p needs numbers that add up to 1.",
  );
  expect(() => random.choice(3, 4, { replace: false })).toThrow(
    "choice: 4 different items cannot be picked from 3.",
  );
});
