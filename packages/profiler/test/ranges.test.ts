import { setTimeout as sleep } from "node:timers/promises";
import { profile, range } from "@cuda-node/profiler";
import { expect, test } from "vitest";
import { bump, kernelsOf, x } from "./support.ts";

const launch = (grid) => bump.launch({ grid, block: 1 }, x, 1);

test("with no profile, a range only calls its function", async () => {
  expect(range("a", () => 5)).toBe(5);
  expect(await range("a", async () => 6)).toBe(6);
  expect(() => range(1, () => {})).toThrow("range: name needs a string");
  expect(() => range("a")).toThrow("range needs a function");
});

test("ranges that take turns across awaits keep their own work", async () => {
  const task = (name, grid) =>
    range(name, async () => {
      for (let i = 0; i < 3; i++) {
        await sleep(10);
        launch(grid);
      }
    });
  const trace = await profile(() => Promise.all([task("one", 1), task("two", 2)]));
  const seen = kernelsOf(trace).map((event) => `${event.range} ${event.grid[0]}`);
  expect(seen.toSorted()).toEqual([...Array(3).fill("one 1"), ...Array(3).fill("two 2")]);
  for (const { time } of trace.ranges) expect(time).toBeGreaterThan(25);
});

test("a range's time on the GPU includes that of the ranges inside it, once", async () => {
  const trace = await profile(() =>
    range("outer", () => {
      launch(1);
      range("inner", () => range("outer", () => launch(2)));
    }),
  );
  const [first, second] = kernelsOf(trace).map(({ duration }) => duration);
  expect(trace.ranges).toMatchObject([
    { name: "outer", count: 2, gpuTime: first + second },
    { name: "inner", count: 1, gpuTime: second },
  ]);
});

test("a range ends when its function fails, and a timer that outlives it is outside", async () => {
  const trace = await profile(async () => {
    const fail = () => {
      setTimeout(() => launch(1), 5);
      throw new Error("no");
    };
    expect(() => range("sync", fail)).toThrow("no");
    await expect(range("async", async () => fail())).rejects.toThrow("no");
    await sleep(20);
  });
  expect(trace.events.filter(({ kind }) => kind === "range").map(({ name }) => name)).toEqual([
    "sync",
    "async",
  ]);
  expect(kernelsOf(trace).map((event) => event.range)).toEqual([undefined, undefined]);
});

test("a name for each step does not grow the table without end", async () => {
  const trace = await profile(() => {
    for (let i = 0; i < 10_000; i++) range(`step ${i}`, () => {});
  });
  expect(trace.ranges.length).toBeLessThan(5000);
  expect(trace.ranges.reduce((sum, { count }) => sum + count, 0)).toBe(10_000);
});

test("a name cannot write to the terminal", async () => {
  const trace = await profile(() => range("\x1b[2Jred\nline", () => {}));
  expect(String(trace)).toContain("\ufffd[2Jred\ufffdline");
});

test("a range that is still open lasts until the profile's end", async () => {
  let finish = () => {};
  let open = Promise.resolve();
  const trace = await profile(async () => {
    open = range("open", () => new Promise((resolve) => (finish = resolve)));
    await sleep(30);
  });
  finish();
  await open;
  const [span, ...others] = trace.events.filter(({ kind }) => kind === "range");
  expect([span.duration, others]).toEqual([trace.ranges[0].time, []]);
  expect(span.duration).toBeGreaterThan(25);
  expect(span.start + span.duration).toBeLessThanOrEqual(trace.duration);
});
