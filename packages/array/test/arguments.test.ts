// Habits from NumPy that JavaScript would let pass in silence.
import { expect, test } from "vitest";
import * as np from "../src/index.ts";

const matrix = () => np.eye(2);
const indices = () => np.asarray([0, 1], { dtype: "i32" });
const vector = () => np.ones(2);
const CALLS = [
  () => [matrix()],
  () => [indices()],
  () => [matrix(), matrix()],
  () => [indices(), indices()],
  () => [vector(), vector()],
  () => [matrix(), indices()],
  () => [matrix(), 1],
  () => [matrix(), [1, 0]],
  () => [matrix(), 4],
  () => [matrix(), 0, 1],
  () => [matrix(), "f32"],
  () => [matrix(), [2, 2]],
  () => [matrix().gt(0), matrix(), matrix()],
  () => [[matrix(), matrix()]],
  () => [3],
];

async function takes(call, args): Promise<boolean> {
  try {
    await call(...args);
    return true;
  } catch {
    return false;
  }
}

test("no function or method ignores an option after its last argument", async () => {
  const functions = [np, np.linalg, np.fft].flatMap(Object.entries);
  const methods = functions.map(([name]) => [
    `x.${name}`,
    (...args) => np.NDArray.prototype[name].call(...args),
  ]);
  const [lax, tried] = [[], []];
  for (const [name, call] of [...functions, ...methods]) {
    // Nothing could be meant by an argument of `info`.
    if (/^([A-Z]|info$|(x\.)?save$)/.test(name)) continue;
    for (const args of CALLS) {
      if (!(await takes(call, args()))) continue;
      tried.push(name);
      if (await takes(call, [...args(), { unknown: 1 }])) lax.push(name);
      break;
    }
  }
  expect(tried.length).toBeGreaterThan(300);
  expect(lax).toEqual([]);
});

test("a list's map and reduce can take a function as it is", async () => {
  const sum = [vector(), vector(), vector()].map(np.negative).map(np.copy).reduce(np.add);
  expect(await sum.toArray()).toEqual([-3, -3]);
  expect(() => np.maximum(sum, 0, 1)).toThrow("maximum takes no further argument or option, got 1");
});

test("brackets throw, and name get and set", () => {
  const x = vector();
  expect(() => x[0]).toThrow("x.get(i)");
  expect(() => {
    x[1] = 5;
  }).toThrow("x.set(i, value)");
});

test("a write in brackets throws for any index, slice or mask", () => {
  const x = np.ones(100);
  for (const index of [57, -20, 1.5, "2:5", "...", [0, 1], x.gt(0)])
    expect(() => Reflect.set(x, index, 5), `${index}`).toThrow("x.set(i, value)");
  expect(() => x[57]).toThrow("x.get(i)");
  expect(Object.assign(x, { label: "ones" }).label).toBe("ones");
});
