import { describe, expect, test } from "vitest";
import { cast } from "./reference.ts";
import { fromText, range, run } from "./support.ts";

const OPERATIONS = {
  Add: (a, b) => a + b,
  Sub: (a, b) => a - b,
  Min: (a, b) => (typeof a === "bigint" ? [a, b][Number(b < a)] : Math.min(a, b)),
  Max: (a, b) => (typeof a === "bigint" ? [a, b][Number(b > a)] : Math.max(a, b)),
  Exchange: (_, b) => b,
  And: (a, b) => a & b,
  Or: (a, b) => a | b,
  Xor: (a, b) => a ^ b,
};

test("atomicAdd keeps subnormal floats", async () => {
  const [got] = await run(64, [["f32", [2 ** -149]]], (t, x) => void t.atomicAdd(x, 0, 2 ** -140));
  expect(got).toEqual([2 ** -134 + 2 ** -149]);
});

describe.for(["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "bf16", "f32", "f64"])(
  "on %s",
  (type) => {
    const isFloat = type.includes("f");
    const names = Object.keys(OPERATIONS).slice(0, isFloat ? 5 : 8);
    const of = (value) => cast(type, value);
    const typed = (text) => (/^[iu]64/.test(type) ? `BigInt(${text})` : text);

    test("each atomic gives the old value and stores the new one, for edge values", async () => {
      const edges = (
        isFloat ? [0, -0, 1.5, -3, Infinity, NaN] : [0, 1, -1, 100, 2 ** 15, -(2 ** 31), 2 ** 63]
      ).map(of);
      const pairs = edges.flatMap((a) => edges.map((b) => [a, b]));
      const calls = [
        ...names.map((name) => `t.atomic${name}(x, at, y[at])`),
        `t.atomicCompareExchange(x, at, y[at], ${typed("7")})`,
        "t.atomicLoad(x, at)",
        "(t.atomicStore(x, at, y[at]), y[at])",
      ];
      const [olds, operands] = [0, 1].map((side) => calls.flatMap(() => pairs.map((pair) => pair[side])));
      const turns = calls.map(
        (call, k) =>
          `for (let at = ${k * pairs.length} + t.index.x; at < ${(k + 1) * pairs.length}; at += 16) y[at] = ${call};`,
      );
      const got = await run(
        16,
        [
          [type, olds],
          [type, operands],
        ],
        fromText(`(t, x, y) => { ${turns.join("\n")} }`),
      );
      const updates = [
        ...names.map((name) => OPERATIONS[name]),
        (a, b) => (a === b ? of(7) : a),
        (a) => a,
        (_, b) => b,
      ];
      expect(got).toEqual([
        updates.flatMap((update) => pairs.map(([a, b]) => of(update(a, b)))),
        [...olds.slice(0, -pairs.length), ...operands.slice(-pairs.length)],
      ]);
    });

    test("no update is lost among threads, in a buffer or in shared memory, and neighbours keep theirs", async () => {
      const used = names.filter((name) => name !== "Exchange");
      const operand = (i) => of(((i * 5) % 3) + (i === 77 ? 8 : 0));
      const updates = (memory) => used.map((name, k) => `t.atomic${name}(${memory}, ${k}, value);`).join(" ");
      const fn = fromText(`(t, x, y) => {
      const [i, own] = [t.index.x, t.shared("${type}", 8)];
      const value = ${typed("(i * 5) % 3 + (i === 77 ? 8 : 0)")};
      if (t.threadIdx.x < 8) own[t.threadIdx.x] = y[8 * t.blockIdx.x + t.threadIdx.x];
      t.syncThreads();
      ${updates("x")} ${updates("own")}
      t.syncThreads();
      if (t.threadIdx.x < 8) y[8 * t.blockIdx.x + t.threadIdx.x] = own[t.threadIdx.x];
    }`);
      const after = (threads) =>
        range(8, (k) =>
          k < used.length
            ? threads.map(operand).reduce((a, b) => of(OPERATIONS[used[k]](a, b)), of(5))
            : of(5),
        );
      const got = await run(
        { grid: 2, block: 50 },
        [8, 16].map((length) => [type, range(length, () => of(5))]),
        fn,
      );
      expect(got).toEqual([after(range(100)), [...after(range(50)), ...after(range(50, (i) => 50 + i))]]);
    });
  },
);

test("the last block sees what the others wrote before their fences", async () => {
  const [got] = await run({ grid: 20, block: 1 }, [["i32", range(22, () => 0)]], (t, x) => {
    t.atomicStore(x, 2 + t.blockIdx.x, t.blockIdx.x);
    t.fence();
    if (t.atomicAdd(x, 0, 1) < t.gridDim.x - 1) return;
    for (let i = 2; i < x.length; i++) x[1] += t.atomicLoad(x, i);
  });
  expect(got.slice(0, 2)).toEqual([20, 190]);
});

test("an array with a shape takes a tuple of indices", async () => {
  const [got] = await run(64, [["i32", range(6)]], (t, out) => {
    const [counts, i] = [t.shared("i32", [2, 3]), t.threadIdx.x];
    if (i < 6) counts.set(i % 2, i % 3, 0);
    t.syncThreads();
    t.atomicAdd(counts, [i % 2, i % 3], 1);
    t.syncThreads();
    if (i < 6) out[i] = counts.get(i % 2, i % 3);
  });
  expect(got).toEqual([11, 11, 11, 11, 10, 10]);
});
