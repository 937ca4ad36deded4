import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { deviceFunction } from "@cuda-node/kernels";
import { describe, expect, test } from "vitest";
import * as np from "../src/index.ts";
import { emulated, flat, kernelCount, pattern, sample } from "./support.ts";

describe("map", () => {
  test("broadcasts, and shares a kernel with the calls around it", async () => {
    const { x, values } = sample([3, 5]);
    const row = np.asarray([1, 2, 3, 4, 5], { dtype: "f32" });
    await np.evaluate(x, row);
    const y = np.map(x.sub(9), row, (v, k) => (v > 0 ? v : v * k)).sum({ axis: 1 });
    expect(kernelCount(y)).toBe(1);
    const each = values.map((v, i) => (v > 9 ? v - 9 : (v - 9) * ((i % 5) + 1)));
    expect(await flat(y)).toEqual([0, 5, 10].map((at) => each.slice(at, at + 5).reduce((a, b) => a + b)));
  });

  test("gives the bits of the same operations as array calls", async () => {
    const x = np.linspace(-3, 3, 101, { dtype: "f32" });
    const mapped = x.map((v) => (v > 0 ? v * v + 0.3 : 0.1 * Math.expm1(v)));
    expect(await mapped.read()).toEqual(
      await np.where(x.gt(0), x.mul(x).add(0.3), x.expm1().mul(0.1)).read(),
    );
  });

  test.for([
    ["f32", (v) => (v > 1 ? 1 : 0), "f32", [0, 1, 1]],
    ["f16", (v) => v / 2, "f16", [0.5, 1, 1.5]],
    ["i32", (v) => v * v * v, "i32", [1, 8, 27]],
    ["i32", (v) => v / 2, "f64", [0.5, 1, 1.5]],
    ["i32", (v) => (v > 1 ? v : NaN), "f64", [NaN, 2, 3]],
    ["u8", (v) => (v > 1 ? Infinity : v), "f64", [1, Infinity, Infinity]],
    ["u8", (v) => v > 1, "bool", [0, 1, 1]],
    ["i64", (v) => v * 3n, "i64", [3, 6, 9]],
    ["i64", (v) => Number(v) + 1, "f64", [2, 3, 4]],
    ["c64", ([re, im]) => Math.hypot(re, im), "f32", [1, 2, 3]],
  ])("%s with %s gives %s", async ([dtype, fn, result, values]) => {
    const y = np.map(np.asarray([1, 2, 3], { dtype }), fn);
    expect([y.dtype, await flat(y)]).toEqual([result, values]);
  });

  test("a tuple is several results, unless the dtype is complex", async () => {
    const x = np.asarray([7, -7], { dtype: "i32" });
    const [q, r] = np.map(x, (v) => [Math.floor(v / 2), v % 2], { dtype: ["i8", "f32"] });
    expect([await q.read(), await r.read()]).toEqual([Int8Array.of(3, -4), Float32Array.of(1, -1)]);
    expect(await np.map(x, (v) => [v, -v], { dtype: "c64" }).toArray()).toEqual([
      [7, -7],
      [-7, 7],
    ]);
  });

  test("a number that changes compiles nothing, and is not rounded beside integers", async () => {
    const x = np.asarray([16777216, 16777217], { dtype: "i32" });
    const below = (limit) => flat(np.map(x, limit, (v, most) => v < most));
    expect(await below(16777217)).toEqual([1, 0]);
    const compiles = [];
    const note = (message) => compiles.push(message);
    subscribe("cuda-node:compile", note);
    expect([await below(16777217.5), await below(3)]).toEqual([
      [1, 1],
      [0, 0],
    ]);
    unsubscribe("cuda-node:compile", note);
    expect(compiles).toEqual([]);
  });

  test("the same text sees the values that it uses now", async () => {
    const x = np.asarray([1, 2]);
    const results = [2, 3].map((by) => {
      const table = [by];
      const scaled = deviceFunction((v) => v * table[0], { uses: () => ({ table }) });
      return np.map(x, (v) => scaled(v), { uses: () => ({ scaled }) });
    });
    expect(await Promise.all(results.map(flat))).toEqual([
      [2, 4],
      [3, 6],
    ]);
  });

  test("a loop is never run on the padding past the end", async () => {
    const steps = np.map(np.asarray([1, 6, 27], { dtype: "i32" }), (start) => {
      let count = 0;
      for (let n = start; n !== 1; count++) n = n % 2 ? 3 * n + 1 : n / 2;
      return count;
    });
    expect(await flat(steps)).toEqual([0, 8, 111]);
  });

  test("an index out of range rejects the read, and names the line", async () => {
    const y = np.asarray([0, 3], { dtype: "i32" }).map((v) => [10, 20, 30][v]);
    await expect(y.read()).rejects.toThrow(
      /map: The index 3 is outside a length of 3, in .* at .*custom.test.ts:\d+/,
    );
  });

  test("mistakes are refused at the call", () => {
    const [x, scale] = [np.zeros(3), Date.now()];
    expect(() => np.map(x, (v) => v * scale)).toThrow(/`scale` is declared outside.*uses/);
    expect(() => np.map(x, (v, i) => v + i)).toThrow("has 2 parameters, and gets 1");
    expect(() => np.map(x)).toThrow("then a function");
    expect(() => np.map([1], (v) => v)).toThrow("asarray");
    expect(() => np.map(x, (v) => [v], { dtype: ["f32", "f32"] })).toThrow("an item for each dtype");
  });
});

describe("reduce and scan", () => {
  // The last value that is not 0, which no reordering survives.
  const latest = (a, b) => (b === 0 ? a : b);
  const sparse = (length) => pattern(length).map((v, i) => (v < 2 ? (i % 100) + 1 : 0));

  test.for([1, 65, 5000, ...(emulated ? [] : [3_000_001])])(
    "keep the order of %i elements",
    async (length) => {
      const values = sparse(length);
      const x = np.asarray(Int32Array.from(values));
      let last = 0;
      const running = Int32Array.from(values, (v) => (last = latest(last, v)));
      expect(await np.reduce(x, latest).read()).toEqual(Int32Array.of(last));
      expect(Buffer.from((await np.scan(x, latest).read()).buffer).equals(Buffer.from(running.buffer))).toBe(
        true,
      );
    },
  );

  test.for([
    [300, 1],
    [300, 7],
    [150, 9],
    [40, 31],
    [40, 33],
    [9, 128],
    [9, 131],
    [3, 1024],
    [3, 1025],
    [2, 8192],
    [3, 8197],
    ...(emulated ? [] : [[3, 40_000_001]]),
  ])("reduce takes each element of %i rows of %i once, in order", async ([rows, length]) => {
    // Each element is a run of one place. Two runs join only if they meet.
    const joined = (a, b) => ((a & 0xffffffffn) === b >> 32n ? ((a >> 32n) << 32n) | (b & 0xffffffffn) : 0n);
    const places = np.arange(rows * length + 1, { dtype: "u64" }).map((v) => (v << 32n) | (v + 1n));
    await np.evaluate(places);
    for (const start of [0, 1]) {
      const x = places.get({ start, stop: start + rows * length }).reshape([rows, length]);
      const edge = (row) => BigInt(start + row * length);
      expect([...(await x.reduce(joined, { axis: 1 }).read())]).toEqual(
        Array.from({ length: rows }, (_, row) => (edge(row) << 32n) | edge(row + 1)),
      );
    }
  });

  test("agree with the built-in ones along any axes of a view", async () => {
    const x = sample([3, 300, 2]).x.get("::-1").transpose([2, 1, 0]);
    for (const axis of [0, 1, 2, [0, 2]])
      expect(await x.reduce((a, b) => a + b, { axis, keepdims: true }).toArray()).toEqual(
        await x.sum({ axis, keepdims: true }).toArray(),
      );
    for (const axis of [1, 2])
      expect(await flat(x.scan((a, b) => a + b, { axis }))).toEqual(await flat(x.cumulativeSum({ axis })));
  });

  test("integers wrap only in a dtype that was asked for", async () => {
    const x = np.asarray([200, 100], { dtype: "u8" });
    expect(await np.reduce(x, (a, b) => a + b).read()).toEqual(Float64Array.of(300));
    expect(await np.reduce(x, (a, b) => Math.max(a, b)).read()).toEqual(Uint8Array.of(200));
    expect(await np.scan(x, (a, b) => a + b, { dtype: "u8" }).read()).toEqual(Uint8Array.of(200, 44));
  });

  test("halves are combined as f32, and complex numbers as pairs", async () => {
    expect(await np.reduce(np.ones(4096, { dtype: "f16" }), (a, b) => a + b).item()).toBe(4096);
    const turns = np.full(3, np.complex(0, 1), { dtype: "c64" });
    expect(await np.scan(turns, ([a, b], [c, d]) => [a * c - b * d + 0, a * d + b * c]).toArray()).toEqual([
      [0, 1],
      [-1, 0],
      [0, -1],
    ]);
  });

  test("an operator with a loop and a division sees only elements that exist", async () => {
    const gcd = (a, b) => {
      while (b !== 0n) [a, b] = [b, a % b];
      return a;
    };
    const x = np.asarray(
      Array.from({ length: 700 }, (_, i) => (i < 650 ? 36 : 24)),
      { dtype: "i64" },
    );
    expect((await flat(np.scan(x, gcd))).slice(648, 652)).toEqual([36, 36, 12, 12]);
    await expect(np.reduce(x.sub(36), (a, b) => a / b).item()).rejects.toThrow(
      "reduce: A bigint is divided by zero",
    );
  });

  test("no elements need an initial value, which otherwise comes first", async () => {
    expect(() => np.reduce(np.zeros(0), latest)).toThrow("initial");
    expect(await np.reduce(np.zeros([2, 0]), latest, { axis: 1, initial: 7 }).toArray()).toEqual([7, 7]);
    expect(
      await np
        .reduce(
          np.asarray([
            [0, 0],
            [3, 0],
          ]),
          latest,
          { axis: 1, initial: 7 },
        )
        .toArray(),
    ).toEqual([7, 3]);
  });
});
