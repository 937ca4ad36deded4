import { array, pointer, StridedView, struct } from "@cuda-node/core";
import { describe, expect, test } from "vitest";
import { kernel, ndarray } from "../src/index.ts";
import { bufferOf, gpu, range, run } from "./support.ts";

const FIELDS = {
  tag: "u8",
  at: "f32x4",
  half: "f16",
  brain: "bf16x2",
  big: "i64",
  on: "bool",
  near: array("i16", 3),
  z: "c128",
};
const bodyOf = (i) => ({
  tag: i,
  at: [i, 1, 2, 3],
  half: i / 2,
  brain: [i + 1, 2.5],
  big: BigInt(i) << 40n,
  on: i % 2 === 0,
  near: [i, -i - 1, 7],
  z: [i, 0.1],
});

describe.for([
  ["plain", struct(FIELDS)],
  ["packed", struct(FIELDS, { packed: true })],
  ["aligned", struct(FIELDS, { alignment: 128 })],
  ["packed and aligned", struct(FIELDS, { packed: true, alignment: 4 })],
])("a %s struct", ([, Body]) => {
  test("is read, changed and written, whole or by its fields", async () => {
    const got = await run(
      3,
      [
        [Body, range(3, bodyOf)],
        [Body, range(3, () => bodyOf(9))],
      ],
      (t, x, y) => {
        const i = t.index.x;
        const p = x[i];
        p.tag -= 1;
        p.at[3] = p.half;
        y[i] = p;
        x[i].at = [...x[i].z, x[i].at[i], y[i].near[i]];
        x[i].near[i] += 40000;
        x[i].big++;
        x[i].on = !x[i].on;
        y[i].z = x[i].z;
      },
    );
    const changed = (i) => {
      const p = bodyOf(i);
      const near = p.near.with(i, ((p.near[i] + 40000) << 16) >> 16);
      return { ...p, at: [i, Math.fround(0.1), p.at[i], p.near[i]], near, big: p.big + 1n, on: !p.on };
    };
    expect(got).toEqual([
      range(3, changed),
      range(3, (i) => ({ ...bodyOf(i), tag: (i - 1) & 255, at: [i, 1, 2, i / 2] })),
    ]);
  });

  test("is an argument, a field of another, and in shared and local memory", async () => {
    const Outer = struct({ first: "u8", bodies: array(Body, 2), last: Body });
    using ready = await kernel(
      ["u8", Body, pointer(Outer)],
      (t, first, given, out) => {
        const [shared, own, i] = [t.shared(Body, 2), t.local(Body, 2), t.threadIdx.x];
        shared[i] = { ...given, tag: i };
        t.syncThreads();
        own[i] = shared[1 - i];
        out[i] = { first, bodies: [given, given], last: own[i] };
        out[i].bodies[i].at[i] = own[1 - i].at[2];
      },
      { uses: () => ({ Body }) },
    ).load(gpu);
    using out = gpu.zeros(Outer, 2);
    const p = bodyOf(5);
    ready.launch({ grid: 1, block: 2 }, 9, p, out);
    expect([...(await out.read())]).toEqual(
      range(2, (i) => ({
        first: 9,
        bodies: [p, p].with(i, { ...p, at: p.at.with(i, 0) }),
        last: { ...p, tag: 1 - i },
      })),
    );
  });
});

test.for(["u8x3", "i8x4", "i16x2", "f32x3", "f64x2", "f16x2", "bf16x2", "f8e4m3x4", "c64", "c128", "u32x4"])(
  "a %s is a tuple, as an argument and in memory",
  async (type) => {
    const count = Number(/x(\d)/.exec(type)?.[1] ?? 2);
    using ready = await kernel(["bool", type, pointer(type), pointer("f32")], (_, on, given, x, out) => {
      const [first, ...rest] = given;
      x[1] = on ? [...rest, first] : given;
      for (let i = 0; i < given.length; i++) out[i] = x[1][i] + x[0][i];
    }).load(gpu);
    using x = gpu.zeros(type, 2);
    using out = gpu.zeros("f32", count);
    ready.launch(
      { threads: 1 },
      true,
      range(count, (i) => i + 1),
      x,
      out,
    );
    expect([...(await out.read())]).toEqual(range(count, (i) => ((i + 1) % count) + 1));
  },
);

test("a struct's fields may have any names", async () => {
  const Odd = struct({ class: "i32", "a-b": "u8", é: "f32", ab: "u8", length: "i32", at: "i8", NULL: "i8" });
  const value = { class: 1, "a-b": 2, é: 3, ab: 4, length: 5, at: 6, NULL: 7 };
  const [got] = await run(1, [[Odd, [value]]], (_, x) => {
    x[0].ab = x[0]["a-b"] + x[0].é + x[0].length + x[0].class;
  });
  expect(got).toEqual([{ ...value, ab: 11 }]);
});

test("every scalar type arrives as an argument", async () => {
  const types = [
    "bool",
    "i8",
    "u8",
    "i16",
    "u16",
    "i32",
    "u32",
    "i64",
    "u64",
    "f8e4m3",
    "f8e5m2",
    "f16",
    "bf16",
    "f32",
    "f64",
  ];
  const values = [
    true,
    -128,
    255,
    -32768,
    65535,
    -(2 ** 31),
    2 ** 32 - 1,
    -(2n ** 63n),
    2n ** 63n,
    448,
    -0.5,
    65504,
    2 ** 100,
    1.5,
    0.1,
  ];
  using ready = await kernel([pointer("f64"), ...types], (_, out, on, a, b, c, d, e, f, g, h, ...floats) => {
    let at = 0;
    for (const value of [+on, a, b, c, d, e, f, Number(g), Number(h), ...floats]) out[at++] = value;
  }).load(gpu);
  using out = gpu.zeros("f64", types.length);
  ready.launch({ threads: 1 }, out, ...values);
  expect([...(await out.read())]).toEqual(values.map(Number));
});

describe("an ndarray", () => {
  const copy = kernel([ndarray("i16", 3, { const: true }), ndarray("i32", 3)], (t, from, to) => {
    const [planes, rows, columns] = to.shape;
    for (let at = t.index.x; at < to.size; at += t.gridSize.x) {
      const place = [
        Math.floor(at / (rows * columns)) % planes,
        Math.floor(at / columns) % rows,
        at % columns,
      ];
      to.set(...place, from.get(...place) + from.ndim);
    }
  });
  const offsetsOf = ({ shape, strides, offset }) =>
    shape.reduce(
      (all, size, axis) => all.flatMap((at) => range(size, (i) => at + i * strides[axis])),
      [offset],
    );

  test.for([
    ["contiguous", [2, 3, 4], {}],
    ["transposed", [2, 3, 4], { strides: [1, 2, 6] }],
    ["reversed", [2, 3, 4], { strides: [-12, 4, -1], offset: 15 }],
    ["sliced", [2, 2, 2], { strides: [20, 7, 2], offset: 3 }],
    ["broadcast", [2, 3, 4], { strides: [0, 1, 0], offset: 5 }],
    ["empty", [2, 0, 4], {}],
  ])("that is %s is read and written in place", async ([name, shape, layout]) => {
    using ready = await copy.load(gpu);
    using source = bufferOf("i16", range(40));
    using target = gpu.zeros("i32", 40);
    const from = new StridedView(source, shape, layout);
    const to = new StridedView(target, shape, name === "broadcast" ? {} : layout);
    ready.launch({ threads: 5 }, from, to);
    const [wanted, read] = [new Int32Array(40), offsetsOf(from)];
    for (const [i, at] of offsetsOf(to).entries()) wanted[at] = read[i] + 3;
    expect(await target.read()).toEqual(wanted);
  });

  test("checks each axis, though the element lies in the buffer", async () => {
    using ready = await copy.load(gpu);
    using source = gpu.zeros("i16", 40);
    using target = gpu.zeros("i32", 40);
    ready.launch({ threads: 1 }, new StridedView(source, [2, 2, 4]), new StridedView(target, [1, 3, 4]));
    await expect(target.read()).rejects.toThrow(
      "The index 2 is outside axis 1, whose size is 2, in from.get(...place)",
    );
  });

  test("refuses another number of axes, another type, and a size that no memory has", async () => {
    using ready = await copy.load(gpu);
    using x = gpu.zeros("i32", 8);
    const cube = new StridedView(x, [2, 2, 2]);
    expect(() => ready.launch({ threads: 1 }, cube, cube)).toThrow(/i16/);
    expect(() => ready.launch({ threads: 1 }, new StridedView(x.as("i16"), [4, 4]), cube)).toThrow(/3 axes/);
    const huge = new StridedView(x.as("i16"), [1, 1, 2 ** 44], { strides: [0, 0, 0] });
    expect(() => ready.launch({ threads: 1 }, huge, cube)).toThrow("fewer than 2^44 elements");
  });

  test("of one axis takes a buffer, and one of structs gives objects", async () => {
    const Pair = struct({ key: "u8", value: "f64" });
    using ready = await kernel([ndarray(Pair, 1)], (_, a) => a.set(0, { ...a.get(1), key: a.shape[0] })).load(
      gpu,
    );
    using x = bufferOf(
      Pair,
      range(2, (i) => ({ key: 0, value: i / 2 })),
    );
    ready.launch({ threads: 1 }, x);
    expect((await x.read()).get(0)).toEqual({ key: 2, value: 0.5 });
  });
});

test("a launch's errors call the parameters what the function does", async () => {
  using ready = await kernel(
    [pointer("f32"), "i32", pointer("f32"), "f32x2", "f32"],
    (_, from, row_length, to, [a, b], max) => {
      to[row_length] = Math.max(from[0], a, b, max);
    },
  ).load(gpu);
  using x = gpu.zeros("f32", 2);
  const given = [x, 1, x, [1, 2], 3];
  const labels = ["1, `from` (", "2, `row_length` (", "3, `to` (", "4 (", "5, `max_` ("];
  for (const [at, label] of labels.entries())
    expect(() => ready.launch({ threads: 1 }, ...given.with(at, "text"))).toThrow(`parameter ${label}`);
  ready.launch({ threads: 1 }, ...given);
  expect([...(await x.read())]).toEqual([0, 3]);
});
