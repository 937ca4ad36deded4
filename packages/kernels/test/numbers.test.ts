import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { cast } from "./reference.ts";
import { fromText, range, run } from "./support.ts";

const INTEGERS = [0, 1, -1, 2, -2, 3, 7, -7, 31, 32, 33, 65536, 2 ** 31 - 1, -(2 ** 31)];
const FLOATS = [
  ...[0, -0, 0.5, -0.5, 1.5, -1.5, 2.5, -2.5, 0.49999999999999994, 3, -7, 255.9, 256, -129, 65520, 1e-40],
  ...[
    2 ** 23 + 1,
    2 ** 31,
    2 ** 32 + 5,
    -(2 ** 32) - 5,
    2 ** 52 + 1,
    2 ** 63,
    1e300,
    Infinity,
    -Infinity,
    NaN,
  ],
];
const BIGINTS = [0n, 1n, -1n, 7n, -7n, 2n ** 32n + 1n, 2n ** 63n - 1n, -(2n ** 63n)];

const OF_NUMBERS = `a + b; a - b; a * b; a / b; a % b; -a; a & b; a | b; a ^ b; ~a; a << b; a >> b; a >>> b; a < b; a === b; a && b;
  Math.min(a, b); Math.max(a, b); Math.abs(a); Math.sign(a); Math.round(a); Math.floor(a); Math.ceil(a); Math.trunc(a);
  Math.imul(a, b); Math.clz32(a); Object.is(a, b); Number.isInteger(a)`;
const OF_INTEGERS = `Math.floor(a / b); Math.ceil(a / b); Math.trunc(a / b); Math.round(a / b); (a / b) | 0; 1 / (a % b); 1 / (a * b);
  a * b + 1; (a * b) | 0; (a * b) % 7; a * b * b; ((a % b) + b) % b; Math.min(a % b, 1); Math.max(-a, 0); Math.floor(a / b) * 0;
  (a > 0 ? a % b : a * b) | 0; Math.min((a >>> 0) % 5 || -a, b >>> 0) >>> 0`;
const OF_BIGINTS = `a + b; a - b; a * b; a / (b || 1n); a % (b || 1n); -a; ~a; a & b; a ^ b; a << (b & 127n); a >> (b & 127n);
  (a * b) >> 64n; (a * b) % 1000003n; BigInt.asUintN(40, a); BigInt.asIntN(3, a); BigInt(a < b); BigInt(a + b > 0);
  (a * b) / (b >> 1n || 1n); (a * b) % (a + b || 1n); ((a * b) / (b * b || 1n)) >> 1n; (a * b) >> (b & 255n); (a << (b & 63n)) >> 60n;
  BigInt.asIntN(100, a * b) >> 70n; (a * b + a) >> 63n; ((a * b) ^ (a | (b << 9n))) >> 50n; BigInt(a * b <= a + b); BigInt(a * b === a + b);
  BigInt(Number(a * b + 1n) / 2 ** 66 - (Number(a * b + 1n) / 2 ** 66) % 1); BigInt(Number((a << 11n) + 1025n + (b & 1024n)) % 2 ** 30)`;

describe.for([
  ["i32", INTEGERS, `${OF_NUMBERS}; ${OF_INTEGERS}`],
  ["u32", INTEGERS, `${OF_NUMBERS}; ${OF_INTEGERS}`],
  ["i8", INTEGERS, `${OF_NUMBERS}; ${OF_INTEGERS}`],
  ["f64", FLOATS, OF_NUMBERS],
  ["f32", FLOATS, OF_NUMBERS],
  ["i64", BIGINTS, OF_BIGINTS],
  ["u64", BIGINTS, OF_BIGINTS],
])("on %s", ([type, given, list]) => {
  test("every operator gives JavaScript's result for every pair of edge values", async () => {
    const values = given.map((value) => cast(type, value));
    const texts = list.split(/;\s+/);
    const result = typeof values[0] === "bigint" ? "i64" : "f64";
    const wanted = values.flatMap((a) =>
      values.flatMap((b) =>
        texts.map((text) => {
          const exact = fromText(`(a, b) => ${text}`)(a, b);
          return cast(type === "f32" && /^a [-+*/%] b$/.test(text) ? type : result, exact);
        }),
      ),
    );
    const stores = texts.map(
      (text, at) => `out[${texts.length} * (t.blockIdx.x * x.length + t.threadIdx.x) + ${at}] = ${text};`,
    );
    const [, got] = await run(
      { grid: values.length, block: values.length },
      [
        [type, values],
        [result, wanted.map(() => cast(result, 0))],
      ],
      fromText(`(t, x, out) => { const [a, b] = [x[t.blockIdx.x], x[t.threadIdx.x]]; ${stores.join("\n")} }`),
    );
    const pairOf = (at) => [Math.floor(at / values.length), at % values.length].map((each) => values[each]);
    const wrong = wanted.flatMap((value, at) =>
      Object.is(value, got[at])
        ? []
        : [[texts[at % texts.length], pairOf(Math.floor(at / texts.length)), got[at], value]],
    );
    expect(wrong).toEqual([]);
  });
});

test.for(["i8", "u8", "i16", "u16", "i32", "u32", "f8e4m3", "f8e5m2", "f16", "bf16", "f32"])(
  "a store in %s wraps or rounds once, as a cast does",
  async (type) => {
    // The last ones would round otherwise by way of an f32.
    const values = [...FLOATS, 1 + 2 ** -11 + 2 ** -40, 1 + 2 ** -8 + 2 ** -40, 1 + 2 ** -4 + 2 ** -40];
    const got = await run(
      values.length,
      [
        ["f64", values],
        [type, values.map(() => 0)],
      ],
      (t, x, narrow) => {
        narrow[t.index.x] = x[t.index.x];
        x[t.index.x] = t[type](x[t.index.x]);
      },
      { uses: () => ({ type }) },
    );
    const wanted = values.map((value) => cast(type, value));
    expect(got).toEqual([wanted, wanted]);
  },
);

test("a product is fused with a sum only when that is asked for", async () => {
  const x = [["f32", [1 + 2 ** -12, -(1 + 2 ** -11), 0]]];
  const fn = (t, v) => {
    v[2] = t.fma(v[0], v[0], v[1]);
    v[1] = v[0] * v[0] + v[1];
  };
  expect((await run(1, x, fn))[0].slice(1)).toEqual([0, 2 ** -24]);
  expect((await run(1, x, fn, { fma: true }))[0].slice(1)).toEqual([2 ** -24, 2 ** -24]);
});

test("a variable has the widest type that it is given, and a literal takes its type from its use", async () => {
  const [, got] = await run(
    1,
    [
      ["f32", [0.1, 2 ** 24]],
      ["f64", range(6)],
    ],
    (t, x, out) => {
      let [narrow, wide] = [1, t.f64(1)];
      narrow += x[1];
      wide += x[1];
      [out[0], out[1], out[2], out[3], out[4]] = [
        narrow,
        wide,
        x[0] === 0.1,
        x[0] * 0.3,
        Math.floor(x[1]) + 1,
      ];
      out[5] = x[0] > 0 ? 0.1 : x[0];
    },
  );
  expect(got).toEqual([
    2 ** 24,
    2 ** 24 + 1,
    1,
    Math.fround(Math.fround(0.1) * Math.fround(0.3)),
    2 ** 24 + 1,
    0.1,
  ]);
});

describe("the functions that are not rounded correctly", () => {
  const page = readFileSync(new URL("../../../docs/typescript-kernels.md", import.meta.url), "utf8");
  const stated = [...page.matchAll(/^\| (`\w+`.*) \| (\d+) \| (\d+) \|$/gm)].flatMap(([, names, f32, f64]) =>
    names.match(/\w+(?=`)/g).map((name) => ({ name, f32: Number(f32), f64: Number(f64) })),
  );

  test.for(["f32", "f64"])("are within the manual's ulps in %s", async (type) => {
    expect(stated.length).toBe(22);
    const spread = range(230, (i) => (i % 2 ? -1 : 1) * 1.31 ** (((i * 37) % 120) - 70) * (1 + i / 997));
    const values = [...FLOATS, ...spread].map((value) => cast(type, value));
    const other = (i) => (i * 7 + 3) % values.length;
    const stores = stated.map(
      ({ name }, at) =>
        `out[${at} * x.length + i] = Math.${name}(${Math[name].length === 2 ? "a, b" : "a"});`,
    );
    const [, got] = await run(
      { threads: values.length },
      [
        [type, values],
        [type, range(values.length * stated.length)],
      ],
      fromText(
        `(t, x, out) => { const i = t.index.x; if (i >= x.length) return; const [a, b] = [x[i], x[(i * 7 + 3) % x.length]]; ${stores.join("\n")} }`,
      ),
    );
    const [digits, least] = type === "f32" ? [23, -149] : [52, -1074];
    const ulps = (a, b) =>
      Object.is(a, b)
        ? 0
        : a === b
          ? Infinity
          : Math.abs(a - b) / 2 ** Math.max(Math.floor(Math.log2(Math.abs(b))) - digits, least);
    const wrong = stated.flatMap((each, at) =>
      values
        .map((a, i) => [
          each.name,
          a,
          values[other(i)],
          got[at * values.length + i],
          cast(type, Math[each.name](a, values[other(i)])),
        ])
        .filter(([, , , ours, theirs]) => !(ulps(ours, theirs) <= each[type])),
    );
    expect(wrong).toEqual([]);
  });

  test("include those that Math lacks", async () => {
    const [got] = await run(1, [["f64", [0.25, 0.5, 0.5, 5]]], (t, x) => {
      [x[0], x[1], x[2], x[3]] = [t.rsqrt(x[0]), t.erf(x[1]), t.erfc(x[2]), t.lgamma(x[3])];
    });
    expect(got).toEqual(
      [2, 0.5204998778130465, 0.4795001221869535, Math.log(24)].map((value) => expect.closeTo(value, 14)),
    );
  });
});
