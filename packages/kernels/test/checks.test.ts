import { readFileSync } from "node:fs";
import { relative } from "node:path";
import { KernelError, pointer } from "@cuda-node/core";
import { describeWith, gpu as hardware } from "@cuda-node/testing";
import { describe, expect, test } from "vitest";
import { kernel, ndarray } from "../src/index.ts";
import { gpu, range, run } from "./support.ts";

const placeOf = (code) => {
  const line = readFileSync(import.meta.filename, "utf8")
    .split("\n")
    .findIndex((each) => each.includes(code));
  return `${relative(process.cwd(), import.meta.filename)}:${line + 1}`;
};

const copy = kernel([pointer("i32", { const: true }), pointer("i32"), "f64"], (t, from, to, shift) => {
  const value = from[t.index.x];
  to[t.index.x + shift] = value + 1;
});

test("an access out of range is skipped and reported, and the device stays usable", async () => {
  using ready = await copy.load(gpu);
  using all = gpu.from(Int32Array.of(5, 6, 7, 8, 9));
  using to = gpu.zeros("i32", 5);
  ready.launch({ grid: 1, block: 4 }, all.subarray(0, 3), to, 0);
  const error = await to.read().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(KernelError);
  expect(error.message).toBe(
    `The index 3 is outside a length of 3, in from[t.index.x] at ${placeOf("const value = from")}.`,
  );
  to.clearFailure();
  expect([...(await to.read())]).toEqual([6, 7, 8, 1, 0]);

  ready.launch({ grid: 1, block: 4 }, all, to.subarray(1, 4), -1);
  await expect(gpu.synchronize()).rejects.toThrow(
    `-1 is outside a length of 3, in to[t.index.x + shift] at ${placeOf("] = value + 1")}.`,
  );
  to.clearFailure();
  expect([...(await to.read())]).toEqual([6, 7, 8, 9, 0]);
});

test.for([
  [2 ** 31, "The index 2147483648 is outside"],
  [2 ** 32, "The index 4294967296 is outside"],
  [-(2 ** 32), "The index -4294967296 is outside"],
  [0.5, "not a whole number"],
  [NaN, "not a whole number"],
  [Infinity, "not a whole number"],
  [2 ** 64, "not a whole number of 64 bits"],
])("the index %d does not wrap into range", async ([shift, message]) => {
  using ready = await copy.load(gpu);
  using x = gpu.zeros("i32", 4);
  ready.launch({ threads: 1 }, x, x, shift);
  await expect(x.read()).rejects.toThrow(message);
  x.clearFailure();
  expect(await x.read()).toEqual(new Int32Array(4));
});

describe("a launch fails for", () => {
  test.for([
    [
      "shared memory",
      (t, x) => {
        t.shared("i32", 4)[x[0]] = 1;
      },
      "4 is outside a length of 4",
    ],
    [
      "dynamic shared memory",
      (t, x) => {
        t.shared("i32")[x[0] - 1] = 1;
      },
      "3 is outside a length of 3",
    ],
    ["a wide bigint", (_, x) => x[BigInt(x[1]) * 2n ** 80n - 3n], "-3 is outside a length of 2"],
    ["a row's end", (t, x) => t.local("i32", [3, 4]).set(0, x[0], 1), "4 is outside axis 1, whose size is 4"],
    [
      "a tuple",
      (_, x) => {
        x[1] = [1, 2][x[0]];
      },
      "4 is outside a length of 2",
    ],
    [
      "a vector",
      (t, x) => {
        t.local("f32x4", 2)[0][x[0]] = 1;
      },
      "4 is outside a length of 4",
    ],
    [
      "a subarray",
      (_, x) => {
        x.subarray(0, 1)[1] = 1;
      },
      "1 is outside a length of 1",
    ],
    ["an atomic", (t, x) => void t.atomicAdd(x, x[0], 1), "4 is outside a length of 2"],
    [
      "a bigint's division",
      (_, x) => {
        x[1] = Number(1n / BigInt(x[1]));
      },
      "divided by zero",
    ],
    [
      "a bigint's fraction",
      (_, x) => {
        x[1] = Number(BigInt(x[0] / 8));
      },
      "needs a whole number",
    ],
    [
      "a negative shift, whose result still indexes safely",
      (t, x) => {
        x[1] = t.local("i32", 8)[Number(8n >> BigInt(-(x[0] & 7) | 1)) * 2 ** 28];
      },
      "shifted by a negative count",
    ],
    [
      "a loop that a skipped read would keep going",
      (_, x) => {
        for (let at = 1; x[at] !== 7; ) at += 1 + x[at];
      },
      "2 is outside a length of 2",
    ],
    [
      "a loop that a later skipped read would keep going",
      (_, { length }, x) => {
        let step = 1;
        for (let turn = 0; turn < 2; turn++) {
          for (let sum = 0; sum !== length; ) sum += step;
          step = x[turn + 2];
        }
      },
      "2 is outside a length of 2",
    ],
  ])("%s", async ([, fn, message]) => {
    const memories = range(fn.length - 1, () => ["i32", [4, 0]]);
    await expect(run({ threads: 1, sharedMemory: 14 }, memories, fn)).rejects.toThrow(message);
  });
});

test("a helper's access is reported at its own line", async () => {
  const last = (list) => list[list.length];
  const failing = run(1, [["i32", [1]]], (_, x) => last(x), { uses: () => ({ last }) });
  await expect(failing).rejects.toThrow("in list[list.length] at ");
  using ready = await kernel([pointer("i32")], (_, x) => last(x), { uses: () => ({ last }) }).load(gpu);
  ready.launch({ threads: 1 }, null);
  await expect(gpu.synchronize()).rejects.toThrow(`${placeOf("const last =")}.`);
});

test("one of many failing threads is reported, with its own index", async () => {
  using ready = await copy.load(gpu);
  using from = gpu.zeros("i32", 5000);
  using to = gpu.zeros("i32", 100);
  ready.launch({ threads: 4096 }, from, to, 0);
  const { values } = await to.read().catch((error) => error);
  expect([values[0] >= 100 && values[0] < 4096, Number(values[1])]).toEqual([true, 100]);
});

describe("checks: false", () => {
  const fill = (t, x) => {
    x[t.index.x] = 7;
  };

  test("takes a bare address, which a checked kernel refuses", async () => {
    using x = gpu.zeros("i32", 2);
    using checked = await kernel([pointer("i32")], fill).load(gpu);
    expect(() => checked.launch({ grid: 1, block: 2 }, x.address)).toThrow(/length/);
    using unchecked = await kernel([pointer("i32")], fill, { checks: false }).load(gpu);
    unchecked.launch({ grid: 1, block: 2, writes: [x] }, x.address);
    expect([[...(await x.read())], unchecked.parameters.length]).toEqual([[7, 7], 1]);
  });

  test("still knows the lengths that it uses", async () => {
    const memories = [
      ["i32", [0, 0]],
      ["i32", [0, 0, 0]],
    ];
    const got = await run(
      1,
      memories,
      (_, x, y) => {
        x[1] = y.length;
      },
      { checks: false },
    );
    expect(got[0]).toEqual([0, 3]);
  });
});

test("a thread's index goes past 2^32 without wrapping", async () => {
  const { source } = kernel([pointer("f64")], (t, x) => {
    x[0] = t.index.x;
  });
  expect(source).toMatch(/long long index_x = .*\(long long\)/);
});

describeWith(hardware, "past 2^31 elements", () => {
  test("every thread reaches its own, and the first one beyond is reported", async () => {
    const length = 2 ** 32 + 1024;
    using x = gpu.zeros("u8", length);
    using ready = await kernel([pointer("u8"), ndarray("u8", 1)], (t, flat, shaped) => {
      const i = t.index.x;
      if (i > flat.length) return;
      flat[i] += i % 251;
      if (i < flat.length) shaped.set(i, shaped.get(i) + 1);
    }).load(gpu);
    ready.launch({ grid: length / 1024 + 1, block: 1024 }, x, x);
    await expect(x.ready()).rejects.toThrow(`The index ${length} is outside a length of ${length}`);
    x.clearFailure();
    for (const start of [0, 2 ** 31 - 4, 2 ** 32 - 4, length - 8])
      expect([...(await x.subarray(start, start + 8).read())]).toEqual(
        range(8, (i) => ((start + i) % 251) + 1),
      );
  });
});
