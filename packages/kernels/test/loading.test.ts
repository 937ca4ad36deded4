import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { CompileError, Kernel, ObjectCode, pointer } from "@cuda-node/core";
import { describe, expect, onTestFinished, test } from "vitest";
import { compileKernels, isKernelDefinition, kernel, ndarray } from "../src/index.ts";
import { gpu } from "./support.ts";

const add = kernel([pointer("i32"), "i32"], (t, x, amount) => {
  x[t.index.x] += amount;
});

test("a loaded kernel is one of core's, with its constant's name, and closes its module", async () => {
  const ready = add.loadSync();
  expect([ready instanceof Kernel, ready.name, ready.closed, isKernelDefinition(add)]).toEqual([
    true,
    "add",
    false,
    true,
  ]);
  expect(ready.occupancy.bestBlock().block).toBeGreaterThanOrEqual(32);
  expect(ready.occupancy.blocksPerMultiprocessor({ block: 64 })).toBeGreaterThan(0);
  using x = gpu.zeros("i32", 1);
  ready.launch({ threads: 1 }, x, 4);
  ready.close();
  expect(() => ready.launch({ threads: 1 }, x, 1)).toThrow(/closed/);
  expect([ready.closed, ...(await x.read())]).toEqual([true, 4]);
});

test("launches on several streams are ordered by their memory", async () => {
  using ready = await add.load(gpu);
  using x = gpu.zeros("i32", 64);
  using one = gpu.createStream();
  using other = gpu.createStream();
  for (let turn = 1; turn <= 20; turn++)
    ready.launch({ threads: 64, stream: turn % 2 ? one : other }, x, turn);
  expect(await x.read()).toEqual(new Int32Array(64).fill(210));
});

test("a graph replays it, takes new lengths, and reports its failures at each launch", async () => {
  using ready = await add.load(gpu);
  using x = gpu.zeros("i32", 4);
  const steps = (length) => () => ready.launch({ grid: 1, block: 4 }, x.subarray(0, length), 3);
  using graph = gpu.capture(steps(4));
  graph.launch();
  graph.launch();
  expect([...(await x.read())]).toEqual([6, 6, 6, 6]);
  graph.update(steps(3));
  for (const wanted of [9, 12]) {
    graph.launch();
    await expect(x.read()).rejects.toThrow("The index 3 is outside a length of 3");
    x.clearFailure();
    expect([...(await x.read())]).toEqual([wanted, wanted, wanted, 6]);
  }
});

test("the cache has a second load, unless a constant has changed", async () => {
  const hits = [];
  const note = ({ cached }) => hits.push(cached);
  subscribe("cuda-node:compile", note);
  onTestFinished(() => void unsubscribe("cuda-node:compile", note));
  const settings = { value: Math.random() };
  const put = kernel(
    [pointer("f64")],
    (_, x) => {
      x[0] = settings.value;
    },
    {
      uses: () => ({ settings }),
    },
  );
  using x = gpu.zeros("f64", 1);
  for (const change of [0, 0, 1]) {
    settings.value += change;
    using ready = await put.load(gpu);
    ready.launch({ threads: 1 }, x);
    expect([...(await x.read())]).toEqual([settings.value]);
  }
  expect(hits).toEqual([false, true, false]);
});

describe("compileKernels", () => {
  const fn = (_, x) => x.set(0, x.get(0) * x.get(0) + x.get(1));
  const [apart, fused] = [false, true].map((fma) => kernel([ndarray("f32", 1)], fn, { fma }));

  test("gives code that keeps each kernel's signature, messages and rounding when it is saved", async () => {
    const code = await compileKernels({ add, apart, fused }, { arch: "compute_80" });
    using module = await gpu.load(ObjectCode.from(code.serialize()));
    const results = ["apart", "fused"].map((name) => {
      using x = gpu.from(Float32Array.of(1 + 2 ** -12, -(1 + 2 ** -11)));
      module.kernels[name].launch({ threads: 1 }, x);
      return x.readSync()[0];
    });
    expect(results).toEqual([0, 2 ** -24]);
    using x = gpu.zeros("i32", 1);
    module.kernels.add.launch({ grid: 1, block: 2 }, x, 1);
    await expect(x.read()).rejects.toThrow(
      /The index 1 is outside a length of 1, in x\[t.index.x\] at .*loading.test.ts:\d+/,
    );
  });

  test.for(["max", "a$", "é", "cn_checks", "1st"])(
    "refuses the key %s, by which the kernel could not be found",
    async (name) => {
      await expect(compileKernels({ [name]: add })).rejects.toThrow(/cannot be called .* such as \w+\.$/);
    },
  );
});

test("a function outside the subset rejects the load, and nothing before it", async () => {
  const wrong = kernel([], () => new Map());
  await expect(wrong.load(gpu)).rejects.toThrow(CompileError);
});

test.for([
  [() => kernel("f32", () => {}), /kernel: signature/],
  [() => kernel(["f33"], () => {}), /kernel: signature.*f33/],
  [() => kernel([], "x"), /kernel.* a function/],
  [() => kernel([], () => {}, { check: false }), /Did you mean "checks"/],
  [() => kernel([], () => {}, { uses: { add } }), /kernel: uses.*\(\) => \(\{ SCALE, helper \}\)/],
  [() => ndarray("f32", 0), /ndim/],
  [() => add.loadSync({ arch: "sm_90" }), /a Device/],
  [() => add.loadSync(gpu, { fma: true }), /fma/],
])("a misuse is named: %s", ([call, message]) => {
  expect(call).toThrow(message);
});
