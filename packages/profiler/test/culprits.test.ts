import { profile } from "@cuda-node/profiler";
import { expect, test } from "vitest";
import { bump, gpu, lineBelow, x } from "./support.ts";

const culpritsOf = async (action) => (await profile(action)).culprits.map(({ kind, line }) => [kind, line]);

test("reading in a loop is named, with its line", async () => {
  const found = await culpritsOf(async () => {
    for (let i = 0; i < 100; i++) {
      bump.launch({ threads: 64 }, x, 64);
      await x.read();
    }
  });
  expect(found).toEqual([["waits", lineBelow(-3)]]);
});

test("many tiny launches are named, and not once they are a graph", async () => {
  const loop = () => {
    for (let i = 0; i < 5000; i++) bump.launch({ grid: 1, block: 1 }, x, 1);
  };
  expect(await culpritsOf(loop)).toEqual([["tiny-launches", lineBelow(-2)]]);
  using graph = gpu.capture(loop);
  expect(await culpritsOf(() => graph.launch())).toEqual([]);
});

test("compiling in a loop is named", async () => {
  const found = await culpritsOf(async () => {
    for (let i = 0; i < 8; i++) {
      using _ = await gpu.compile(`__global__ void set(int* x) { *x = ${i}; }`, { name: "set.cu" });
    }
  });
  expect(found).toEqual([["compiles", lineBelow(-3)]]);
});

test("a few launches and one large read blame nothing", async () => {
  using large = gpu.zeros("u8", 256 << 20);
  const found = await culpritsOf(async () => {
    for (let i = 0; i < 50; i++) bump.launch({ threads: 64 }, x, 64);
    await large.read();
    bump.launch({ threads: 64 }, x, 64);
  });
  expect(found).toEqual([]);
});
