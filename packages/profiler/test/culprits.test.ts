import { profile } from "@cuda-node/profiler";
import { expect, test } from "vitest";
import { BusyTime } from "../src/summary/busy.ts";
import { findCulprits } from "../src/summary/culprits.ts";
import { bump, gpu, lineBelow, x } from "./support.ts";

const culpritsOf = async (action) => (await profile(action)).culprits.map(({ kind, line }) => [kind, line]);

// On a GPU, blame also depends on how long things took, which other processes can change.
const onEmulator = test.runIf(gpu.emulated);

onEmulator("reading in a loop is named, with its line", async () => {
  const found = await culpritsOf(async () => {
    for (let i = 0; i < 100; i++) {
      bump.launch({ threads: 64 }, x, 64);
      await x.read();
    }
  });
  expect(found).toEqual([["waits", lineBelow(-3)]]);
});

onEmulator("many tiny launches are named, and not once they are a graph", async () => {
  const loop = () => {
    for (let i = 0; i < 5000; i++) bump.launch({ grid: 1, block: 1 }, x, 1);
  };
  expect(await culpritsOf(loop)).toEqual([["tiny-launches", lineBelow(-2)]]);
  using graph = gpu.capture(loop);
  expect(await culpritsOf(() => graph.launch())).toEqual([]);
});

onEmulator("compiling in a loop is named", async () => {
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

test.each([
  ["wait", 0.05, ["waits"]],
  ["wait", 0.0001, []],
  ["launch", 0.005, ["tiny-launches"]],
  ["launch", 5, []],
  ["other", 0.05, []],
])("on a GPU, kernels of 2 µs that each follow a %s of %f ms blame %j", (pause, gap, kinds) => {
  const time = new BusyTime();
  const count = 150_000;
  // In pairs that are out of order, and more of them than are kept.
  for (let i = 0; i < count; i++) time.add((i ^ 1) * (0.002 + gap), (i ^ 1) * (0.002 + gap) + 0.002, pause);
  time.finish();
  expect(time.busy).toBeCloseTo(0.002 * count, 3);
  const times = { busy: time.busy, ...time.idle };
  const found = findCulprits({ duration: 1, times, waits: { count }, tinyLaunches: { count }, compiles: [] });
  expect(found.map(({ kind }) => kind)).toEqual(kinds);
});
