import { Device } from "@cuda-node/core";
import { describeWith, gpu, unsanitized } from "@cuda-node/testing";
import { expect, test } from "vitest";
import * as np from "../src/index.ts";
import { expectNear, noise, pairs } from "./linalg/support.ts";

const { fft } = np;

/** The transform of `n` points along an axis, by its definition. With `isHalf`, the input is half of a Hermitian one. */
function along({ values, shape }, axis, sign, { n = shape[axis], kept = n, isHalf = false } = {}) {
  const inner = shape.slice(axis + 1).reduce((a, b) => a * b, 1);
  const result = Array.from({ length: (values.length / shape[axis]) * kept }, (_, place) => {
    const [outer, k] = [Math.floor(place / inner / kept), Math.floor(place / inner) % kept];
    const sum = [0, 0];
    for (let j = 0; j < n; j++) {
      const from = isHalf ? Math.min(j, n - j) : j;
      if (from >= shape[axis]) continue;
      const [re, im] = values[(outer * shape[axis] + from) * inner + (place % inner)];
      const [angle, side] = [(sign * 2 * Math.PI * ((j * k) % n)) / n, from === j ? 1 : -1];
      sum[0] += re * Math.cos(angle) - side * im * Math.sin(angle);
      if (!isHalf) sum[1] += re * Math.sin(angle) + im * Math.cos(angle);
    }
    return sum;
  });
  return { values: result, shape: shape.with(axis, kept) };
}

const host = async (x) => ({ values: await pairs(x), shape: x.shape });

async function expectTransform(actual, dtype, { values, shape }, scale = 1) {
  expect([actual.dtype, actual.shape]).toEqual([dtype, shape]);
  expectNear(
    await pairs(actual),
    values.map((pair) => pair.map((part) => part * scale)),
    dtype,
    40,
  );
}

test("fft and ifft along each axis, padded and cut short", async () => {
  const x = noise([3, 5, 4], "c64");
  const given = await host(x);
  for (const axis of [0, 1, 2]) await expectTransform(fft.fft(x, { axis }), "c64", along(given, axis, -1));
  await expectTransform(fft.fft(x, { n: 7, norm: "forward" }), "c64", along(given, 2, -1, { n: 7 }), 1 / 7);
  await expectTransform(fft.ifft(x, { n: 3, axis: 1 }), "c64", along(given, 1, 1, { n: 3 }), 1 / 3);
  await expectTransform(fft.ifft(x, { norm: "ortho" }), "c64", along(given, 2, 1), 1 / 2);
  await expectTransform(fft.fft(x, { n: 1 }), "c64", along(given, 2, -1, { n: 1 }));
});

test("long signals, also of prime length, in a flipped view", async () => {
  for (const n of [360, 101, 256]) {
    const x = noise([n], "c128").flip();
    await expectTransform(fft.fft(x), "c128", along(await host(x), 0, -1));
  }
});

test.each([1, 2, 6, 7, 8])("the real transforms of %i points", async (n) => {
  const kept = Math.floor(n / 2) + 1;
  // The slice starts at an odd element, which cuFFT cannot read.
  const [x, half] = [
    noise([2 * n + 1], "f32")
      .get("1:")
      .reshape([2, n]),
    noise([2, 4], "c64"),
  ];
  await expectTransform(fft.rfft(x), "c64", along(await host(x), 1, -1, { kept }));
  await expectTransform(fft.ihfft(x), "c64", along(await host(x), 1, 1, { kept }), 1 / n);
  await expectTransform(
    fft.irfft(half, { n }),
    "f32",
    along(await host(half), 1, 1, { n, isHalf: true }),
    1 / n,
  );
  await expectTransform(fft.hfft(half, { n }), "f32", along(await host(half), 1, -1, { n, isHalf: true }));
});

test("transforms along several axes, in any order", async () => {
  const x = noise([2, 3, 4, 3], "c128");
  const given = await host(x);
  await expectTransform(
    fft.fftn(x),
    "c128",
    [0, 1, 2, 3].reduce((y, axis) => along(y, axis, -1), given),
  );
  await expectTransform(fft.fftn(x, { axes: [1, 0] }), "c128", along(along(given, 0, -1), 1, -1));
  await expectTransform(
    fft.ifft2(x, { s: [-1, 2] }),
    "c128",
    along(along(given, 2, 1), 3, 1, { n: 2 }),
    1 / 8,
  );
  const real = along(along(await host(x.real()), 1, -1, { kept: 2 }), 3, -1);
  await expectTransform(fft.rfftn(x.real(), { axes: [3, 1] }), "c128", real);
});

test("irfftn ignores what no real signal could have, as NumPy does, and leaves its input alone", async () => {
  const x = noise([4, 3, 5], "c64");
  const given = await host(x);
  const expected = along(along(along(given, 0, 1), 1, 1), 2, 1, { n: 8, isHalf: true });
  await expectTransform(fft.irfftn(x), "f32", expected, 1 / 96);
  expect(await host(x)).toEqual(given);
});

test("types are NumPy's", () => {
  const types = ["bool", "i8", "f16", "f32", "f64"].map((dtype) => fft.fft(np.ones(1, { dtype })).dtype);
  expect(types).toEqual(["c128", "c128", "c64", "c64", "c128"]);
  expect(() => fft.rfft(np.ones(4, { dtype: "c64" }))).toThrow("fft.rfft needs a real array, got c64.");
});

test("no signals give no results, no points are an error, and NaN spreads", async () => {
  expect(fft.rfft(np.zeros([0, 8])).shape).toEqual([0, 5]);
  expect(await fft.fft(np.zeros(0), { n: 1 }).toArray()).toEqual([[0, 0]]);
  expect(() => fft.fft(np.zeros(0))).toThrow("fft.fft needs at least 1 point along axis 0, got 0.");
  expect(() => fft.irfft(np.zeros(1))).toThrow("fft.irfft needs at least 1 point");
  expect(() => fft.fftn(np.ones([2, 2]), { s: [2], axes: [0, 1] })).toThrow("a size for each of 2 axes");
  expect(() => fft.fft(np.ones(2), { norm: "none" })).toThrow("fft.fft: norm");
  expect(
    await fft
      .fft(np.asarray([1, Number.NaN, 2, 3]))
      .isnan()
      .all()
      .item(),
  ).toBe(true);
});

test("frequencies and shifts", async () => {
  expect(await fft.fftfreq(5, { d: 0.1 }).toArray()).toEqual([0, 2, 4, -4, -2]);
  expect(await fft.rfftfreq(4, { dtype: "f32" }).read()).toEqual(Float32Array.of(0, 0.25, 0.5));
  const x = np.arange(6).reshape([2, 3]);
  expect(await fft.fftshift(x).toArray()).toEqual([
    [5, 3, 4],
    [2, 0, 1],
  ]);
  expect(await fft.ifftshift(x, { axes: 1 }).toArray()).toEqual([
    [1, 2, 0],
    [4, 5, 3],
  ]);
});

test("a captured transform reads its input at each launch", async () => {
  const x = noise([6], "c64");
  let y: np.NDArray;
  using graph = Device.get().capture(() => (y = fft.fft(x)));
  x.set("...", noise([6], "c64", 2));
  graph.launch();
  await expectTransform(y, "c64", along(await host(x), 0, -1));
});

describeWith(gpu, "at scale", () => {
  test.each([98_304, 1 << 21, 20_011])("a new length of %i is captured, or says how it can be", async (n) => {
    const x = np.random.generator(1).normal(0, 1, [3, n]).astype("c64");
    await np.evaluate(x);
    let y: np.NDArray;
    const capture = () => Device.get().capture(() => (y = fft.ifft(fft.fft(x))));
    if (n === 20_011) {
      expect(capture).toThrow("Run it once before the capture");
      fft.fft(x);
    }
    using graph = capture();
    graph.launch();
    expect(await y.sub(x).abs().max().item()).toBeLessThan(1e-3);
  });

  test.each([2048, 4096, 16384, 8191, 100_000])(
    "irfft of %i points ignores the imaginary parts at both ends",
    async (n) => {
      const signal = noise([2, n], "f32");
      const half = fft.rfft(signal);
      for (const end of n % 2 ? [0] : [0, -1])
        half.set(":", end, half.get(":", end).add(np.complex(0, 1000)));
      const before = await half.read();
      expect(await fft.irfft(half, { n }).sub(signal).abs().max().item()).toBeLessThan(1e-5);
      expect(await half.read()).toEqual(before);
    },
  );

  test.each([[1001], [1009], [1000], [3, 131]])(
    "real signals of the shape [%i, ...] get nothing from a neighbour's NaN or large values",
    async (...s) => {
      const calm = noise([4, ...s], "f32");
      const scales = np.asarray([1, Number.NaN, 1, 1e15], { dtype: "f32" }).reshape([4, ...s.map(() => 1)]);
      const half = fft.rfftn(calm, { s });
      const distance = (a, b) => a.sub(b).get("::2").abs().max().item();
      expect(await distance(fft.rfftn(calm.mul(scales), { s }), half)).toBeLessThan(1e-4);
      expect(await distance(fft.irfftn(half.mul(scales), { s }), calm)).toBeLessThan(1e-5);
    },
  );

  test("a wave in a large volume has one frequency", async () => {
    const [i, j, k] = np.meshgrid(np.arange(96), np.arange(128), np.arange(250), { indexing: "ij" });
    const wave = i
      .mul(3)
      .div(96)
      .add(j.mul(5).div(128))
      .add(k.mul(7).div(250))
      .mul(2 * Math.PI)
      .cos();
    const sizes = fft.rfftn(wave, { norm: "forward" }).abs();
    expect(await sizes.get(3, 5, 7).item()).toBeCloseTo(0.5, 12);
    expect(await sizes.sum().item()).toBeCloseTo(0.5, 8);
  });

  test("more sizes than the cache has plans for, with none awaited", async () => {
    const sums = Array.from({ length: 140 }, (_, i) => fft.fft(np.ones([i + 1, 6], { dtype: "c64" })));
    for (const sum of sums) expect((await sum.read()).at(-12)).toBeCloseTo(6, 4);
  }, 120_000);
});

describeWith([gpu, unsanitized], "past 2^31 elements", () => {
  test("the last signal is transformed too", async () => {
    const rows = 2 ** 19 + 3;
    using x = np.arange(rows, { dtype: "f32" }).expandDims(1).broadcastTo([rows, 4096]);
    using y = fft.rfft(x);
    expect(await y.get(-1, ":2").abs().toArray()).toEqual([(rows - 1) * 4096, 0]);
  });
});
