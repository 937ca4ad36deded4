import { Device, pointer } from "@cuda-node/core";
import { expect, test } from "vitest";
import { kernel } from "../src/index.ts";

const gpu = Device.get();

test("dividing by a parameter gives JavaScript's results, whether or not it is small and positive", async () => {
  const place = (t, out, w) => {
    const i = t.index.x;
    for (let k = 0; k < 3; k++) {
      if (k === 1) continue;
      out[4 * i + k] = (i + k - 1) % w;
      out[4 * i + k + 1] = Math.floor(i / w) * (w - 1);
    }
  };
  const definition = kernel([pointer("f64"), "i32"], place);
  expect(definition.source).toContain("w >= 1");
  using ready = await definition.load(gpu);
  for (const w of [1, 5, 2 ** 30 - 1, 2 ** 30, 2 ** 31 - 1, 0, -1, -3]) {
    const expected = new Float64Array(4 * 32);
    for (let x = 0; x < 32; x++) place({ index: { x } }, expected, w);
    using out = gpu.zeros("f64", expected.length);
    ready.launch({ threads: 32 }, out, w);
    expect([...(await out.read())]).toEqual([...expected]);
  }
  using short = gpu.zeros("f64", 3);
  for (const w of [2, -2]) {
    short.fill(0);
    ready.launch({ threads: 1 }, short, w);
    await expect(short.read()).rejects.toThrow(
      /index 3 is outside a length of 3, in out\[4 \* i \+ k \+ 1\]/,
    );
  }
});

test("both copies of a kernel that divides have the same shared memory", async () => {
  const definition = kernel([pointer("i32"), "i32"], (t, out, w) => {
    const all = t.shared("i32", 10_000);
    all[t.threadIdx.x] = t.index.x % w;
    t.syncThreads();
    out[t.index.x] = all[31 - t.threadIdx.x];
  });
  expect(definition.source).toContain("w >= 1");
  using ready = await definition.load(gpu);
  using out = gpu.zeros("i32", 32);
  for (const w of [5, -7]) {
    ready.launch({ grid: 1, block: 32 }, out, w);
    expect([...(await out.read())]).toEqual(Array.from({ length: 32 }, (_, i) => (31 - i) % w));
  }
});
