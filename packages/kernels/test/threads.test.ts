import { pointer } from "@cuda-node/core";
import { runNode } from "@cuda-node/testing";
import { describe, expect, test } from "vitest";
import { kernel } from "../src/index.ts";
import { gpu, range, run } from "./support.ts";

const zeros = (length, type = "i32") => [type, range(length, () => 0)];

test("each thread knows its place, in three dimensions", async () => {
  const [grid, block] = [
    [2, 3, 2],
    [5, 3, 3],
  ];
  const size = grid.map((side, axis) => side * block[axis]);
  const [got] = await run({ grid, block }, [zeros(540 * 20)], (t, out) => {
    const { index, gridSize } = t;
    let at = 20 * (index.x + gridSize.x * (index.y + gridSize.y * index.z));
    for (const { x, y, z } of [index, gridSize, t.threadIdx, t.blockIdx, t.blockDim, t.gridDim])
      for (const side of [x, y, z]) out[at++] = side;
    [out[at], out[at + 1]] = [t.lane, t.warp * t.warpSize];
  });
  const wanted = range(540, (i) => {
    const index = [i % 10, Math.floor(i / 10) % 9, Math.floor(i / 90)];
    const inBlock = index.map((side, axis) => side % block[axis]);
    const rank = inBlock[0] + 5 * inBlock[1] + 15 * inBlock[2];
    const ofBlock = index.map((side, axis) => Math.floor(side / block[axis]));
    return [index, size, inBlock, ofBlock, block, grid, rank % 32, rank - (rank % 32)];
  });
  expect(got).toEqual(wanted.flat(2));
});

describe("shared memory", () => {
  test("with a shape transposes a tile", async () => {
    const [got] = await run({ grid: 1, block: [6, 6] }, [["f16", range(36)]], (t, x) => {
      const tile = t.shared("f16", [6, 7]);
      const { x: column, y: row } = t.threadIdx;
      tile.set(row, column, x[6 * row + column]);
      t.syncThreads();
      x[6 * row + column] = tile.get(column, row) + tile.size + tile.shape[1];
    });
    expect(got).toEqual(range(36, (i) => 6 * (i % 6) + Math.floor(i / 6) + 49));
  });

  test("of the launch's size can be divided, and is apart from static memory", async () => {
    const [got] = await run({ grid: 2, block: 40, sharedMemory: 8 * 80 + 3 }, [zeros(80)], (t, out) => {
      const [all, fixed, i] = [t.shared("f64"), t.shared("u8", 40), t.threadIdx.x];
      const [low, high] = [all.subarray(0, 40), all.subarray(-40)];
      [low[i], high[i], fixed[i]] = [i, 100 * i, all.length];
      t.syncThreads();
      out[t.index.x] = low[39 - i] + high[i] + fixed[(i + 1) % 40];
    });
    expect(got).toEqual(range(80, (i) => 39 + 99 * (i % 40) + 80));
  });

  test("is reached past a barrier by the threads that have not returned", async () => {
    const [got] = await run(70, [zeros(50)], (t, out) => {
      const [seen, i] = [t.shared("i32", 50), t.threadIdx.x];
      if (i >= out.length) return;
      for (let turn = 0; turn < 3; turn++) {
        seen[i] = out[i] + i;
        t.syncThreads();
        out[i] = seen[(i + 1) % 50];
        t.syncThreads();
      }
    });
    expect(got).toEqual(range(50, (i) => ((i + 1) % 50) + ((i + 2) % 50) + ((i + 3) % 50)));
  });
});

describe("a warp", () => {
  test("shuffles in each direction and width", async () => {
    const [got] = await run(64, [zeros(64 * 8)], (t, out) => {
      const i = t.threadIdx.x;
      let at = 8 * i;
      for (const value of [
        ...[t.shuffle(i, 5), t.shuffleUp(i, 3), t.shuffleDown(i, 3), t.shuffleXor(i, 9)],
        ...[t.shuffle(i, i + 1, 8), t.shuffleUp(i, 1, 4), t.shuffleDown(i, 2, 16), t.shuffleXor(i, 1, 2)],
      ])
        out[at++] = value;
    });
    const wanted = range(64, (i) => [
      ...[(i & 32) + 5, i % 32 < 3 ? i : i - 3, i % 32 > 28 ? i : i + 3, i ^ 9],
      ...[(i & ~7) + ((i + 1) % 8), i % 4 < 1 ? i : i - 1, i % 16 > 13 ? i : i + 2, i ^ 1],
    ]);
    expect(got).toEqual(wanted.flat());
  });

  test("shuffles every kind of value whole", async () => {
    const got = await run(32, [zeros(32 * 5, "f64"), ["i64", range(32, () => 0n)]], (t, out, big) => {
      const i = t.lane;
      const own = { wide: i / 3, rest: [t.f32(i), i > 15, -i, 7 % i], big: (BigInt(i) << 90n) - 1n };
      const { wide, rest, big: other } = t.shuffleXor(own, 31);
      [out[5 * i], out[5 * i + 1], out[5 * i + 2], out[5 * i + 3], out[5 * i + 4]] = [wide, ...rest];
      big[i] = other >> 60n;
    });
    expect(got).toEqual([
      range(32, (i) => 31 - i).flatMap((i) => [i / 3, i, Number(i > 15), -i, 7 % i]),
      range(32, (i) => (BigInt(31 - i) << 30n) - 1n),
    ]);
  });

  test.for([
    ["that is partial", 37, 99],
    ["whose last lanes have returned", 64, 37],
  ])("%s votes among those that are there", async ([, block, limit]) => {
    const fn = (t, out) => {
      const i = t.threadIdx.x;
      if (i >= limit) return;
      out[i] = [t.ballot(i % 2 === 0), t.any(i === 36), t.all(i > 3), t.shuffle(i, 2)];
    };
    const [got] = await run(block, [["u32x4", range(37, () => [0, 0, 0, 0])]], fn, {
      uses: () => ({ limit }),
    });
    expect(got).toEqual(range(37, (i) => (i < 32 ? [0x55555555, 0, 0, 2] : [0b10101, 1, 1, 34])).flat());
  });

  test("takes a mask for lanes that have parted", async () => {
    const [got] = await run(32, [zeros(32, "u32")], (t, out) => {
      const mask = t.ballot(t.lane % 4 === 1);
      if (t.lane % 4 !== 1) return;
      const box = t.shared("u32", 32);
      box[t.lane] = t.shuffleXor(t.lane, 4, 32, mask) + t.popCount(t.ballot(t.lane > 8, mask));
      t.syncWarp(mask);
      out[t.lane] = box[t.lane ^ 8] + 100 * ((t.activeMask() >>> t.lane) & 1);
    });
    expect(got).toEqual(range(32, (i) => (i % 4 === 1 ? (i ^ 12) + 106 : 0)));
  });
});

describe("a block", () => {
  // Composing x => a * x + b, which depends on the order.
  const compose = ([a, b], [c, d]) => [Math.imul(a, c), (Math.imul(b, c) + d) | 0];
  const combining = kernel(
    [pointer("i32x2", { const: true }), pointer("bool", { const: true }), pointer("i32")],
    (t, x, stays, out) => {
      const i = t.threadIdx.x + t.blockDim.x * (t.threadIdx.y + t.blockDim.y * t.threadIdx.z);
      if (!stays[i]) return;
      const own = x[i];
      for (let turn = 0; turn < 2; turn++) {
        let at = 7 * i;
        for (const result of [
          ...[t.reduce(own, compose)[1], t.scan(own, compose)[1], t.scan(own, compose, [3, turn])[1]],
          ...[t.reduce(own[1]), t.scan(i % 3 === 0), t.scan(i, undefined, 10), t.count(i % 2 === 1)],
        ])
          out[at++] = result;
      }
    },
    { uses: () => ({ compose }) },
  );
  const everyone = () => true;

  test.for([
    ["one thread", [1], everyone],
    ["a partial warp", [20], everyone],
    ["one warp", [32], everyone],
    ["three warps", [96], everyone],
    ["warps and a part", [75], everyone],
    ["the most threads", [1024], everyone],
    ["two dimensions", [16, 6], everyone],
    ["three uneven dimensions", [5, 3, 7], everyone],
    ["threads whose last have returned", [128], (i) => i < 70],
    ["threads whose first warp has returned", [128], (i) => i > 40],
    ["scattered threads", [128], (i) => i % 7 === 3 && (i < 32 || i > 63)],
  ])("of %s reduces, scans and counts in order", async ([, block, stays]) => {
    const size = block.reduce((a, b) => a * b);
    const values = range(size, (i) => [2 * i + 3, i * i - 50]);
    using ready = await combining.load(gpu);
    using x = gpu.from(values, { type: "i32x2" });
    using flags = gpu.from(range(size, stays), { type: "bool" });
    using out = gpu.zeros("i32", 7 * size);
    ready.launch({ grid: 1, block }, x, flags, out);
    const present = range(size).filter(stays);
    const composed = (list, ...first) => list.map((i) => values[i]).reduce(compose, ...first)[1];
    const sum = (list, each) => list.reduce((total, i) => total + each(i), 0);
    const wanted = range(size, (i) => {
      if (!stays(i)) return range(7, () => 0);
      const below = present.filter((other) => other < i);
      return [
        ...[
          composed(present),
          composed([...below, i]),
          composed(below, [3, 1]),
          sum(present, (j) => values[j][1]),
        ],
        ...[sum([...below, i], (j) => j % 3 === 0), 10 + sum(below, (j) => j), sum(present, (j) => j % 2)],
      ];
    });
    expect([...(await out.read())]).toEqual(wanted.flat());
  });

  test("sums past 32 and 64 bits, and keeps NaN and -0", async () => {
    const got = await run(
      64,
      [
        ["f64", [2 ** 32 - 1, 0, 0, 0]],
        ["i64", [2n ** 62n]],
      ],
      (t, x, big) => {
        const i = t.threadIdx.x;
        const results = [
          t.reduce(x[0] >>> 0),
          t.reduce(-(i & 0)),
          t.reduce(5 % i, Math.max),
          t.reduce(t.f32(i) + 0.5),
        ];
        const high = t.reduce(big[0]) >> 64n;
        if (i === 0) [x[0], x[1], x[2], x[3], big[0]] = [...results, high];
      },
    );
    expect(got).toEqual([[64 * (2 ** 32 - 1), -0, NaN, 2048], [16n]]);
  });

  test("finds the first greatest with an object, and an operator that loops and returns early", async () => {
    const values = range(100, (i) => (i * 37) % 50);
    const [got] = await run(100, [["f32", values]], (t, x) => {
      const best = t.reduce({ value: x[t.index.x], at: t.index.x }, (a, b) => {
        for (let turn = 0; turn < 2; turn++) if (turn === 1 && b.value > a.value) return b;
        return a;
      });
      x[t.index.x] = best.at;
    });
    expect(got).toEqual(values.map(() => values.indexOf(49)));
  });
});

test("print writes its values, and its text stays text", async () => {
  const { stdout, stderr } = await runNode(String.raw`
    import { Device } from "@cuda-node/core";
    import { kernel } from "@cuda-node/kernels";
      const ready = kernel(["i32", "f64", "u64"], (t, n, v, big) => {
        t.print('100%s %n "q" \\ ??/ @0@ # é', n, -n * 0, v, t.f32(v), big, n > 1, [n, { "%d": 1 }], "n=" + n);
        t.print(v / 0, -v / 0, (v - v) / 0, n % 0, 0.1 + 0.2 * n / n, 1e21 * n);
        for (const i of [2, 3, 4]) t.print(i < n ? "less" : i > n ? "more by " + (i - n) : [i, n]);
      }).loadSync();
      ready.launch({ threads: 1 }, 3, 0.1, 2n ** 64n - 1n);
      await Device.get().synchronize();
  `);
  expect(stderr).toBe("");
  expect(stdout.split("\n")).toEqual([
    String.raw`100%s %n "q" \ ??/ @0@ # é 3 -0 0.1 0.1 18446744073709551615 true [3, { %d: 1 }] n=3`,
    expect.stringMatching(/^inf -inf -?nan -?nan 0.3\d* 3e\+21$/),
    "less",
    "[3, 3]",
    "more by 1",
    "",
  ]);
});

test("threads that chose different objects still meet at one barrier", async () => {
  const [got] = await run(64, [["i32", [0]]], (t, out) => {
    const [odd, even] = [{ v: 1 }, { v: 100 }];
    out[0] = t.reduce(t.index.x & 1 ? odd : even, (a, b) => ({ v: a.v + b.v })).v;
  });
  expect(got).toEqual([3232]);
});

test("an operator's tests do not keep its values in the range of the first ones", async () => {
  const [, got] = await run(
    64,
    [
      ["u8", range(64, () => 255)],
      ["f64", [0]],
    ],
    (t, x, out) => {
      out[0] = t.reduce(x[t.index.x] * 2 ** 20, (a, b) => (a > b ? a + b : b + a));
    },
  );
  expect(got).toEqual([64 * 255 * 2 ** 20]);
});
