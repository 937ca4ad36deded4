import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { profile, range } from "@cuda-node/profiler";
import { scratchFolder } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { bump, gpu, x } from "./support.ts";

async function saved(action) {
  const trace = await profile(action);
  const path = join(scratchFolder(), "tracé.json");
  await trace.save(path);
  const text = readFileSync(path, "utf8");
  const { traceEvents } = JSON.parse(text);
  return { trace, text, traceEvents, slices: traceEvents.filter(({ ph }) => ph === "X") };
}

const endOf = ({ ts, dur }) => Math.round(1000 * (ts + dur));

test("each kernel is a slice on its device, with an arrow from its launch", async () => {
  const { trace, traceEvents, slices } = await saved(async () => {
    gpu.alloc("u8", 64).close();
    for (let i = 0; i < 3; i++) {
      bump.launch({ grid: 2, block: 32 }, x, 64);
      await gpu.synchronize();
    }
  });
  const kernels = slices.filter(({ cat }) => cat === "kernel");
  expect(kernels).toMatchObject(
    Array(3).fill({ name: "bump", args: { grid: "2×1×1", line: trace.work[0].lines[0] } }),
  );
  expect(kernels.reduce((sum, { dur }) => sum + dur, 0)).toBeCloseTo(1000 * trace.work[0].time, 1);
  const sliceAt = ({ pid, tid, ts }) =>
    slices.findLast(
      (slice) => slice.pid === pid && slice.tid === tid && slice.ts <= ts && 1000 * ts < endOf(slice),
    );
  const ends = (phase) =>
    traceEvents.filter(
      ({ ph, id }) =>
        ph === phase && sliceAt(traceEvents.find((e) => e.ph === "f" && e.id === id)).cat === "kernel",
    );
  expect(ends("s").map(sliceAt)).toMatchObject(Array(3).fill({ cat: "call", name: "bump" }));
  expect(ends("f").map(sliceAt)).toEqual(kernels);
  expect(traceEvents).toContainEqual(
    expect.objectContaining({
      name: "process_name",
      pid: kernels[0].pid,
      args: { name: `Device 0 (${gpu.name})` },
    }),
  );
  expect(traceEvents.filter(({ ph }) => ph === "C")).toHaveLength(2);
});

test("ranges that overlap without nesting go on separate lines", async () => {
  const { slices } = await saved(async () => {
    const first = range("first", () => sleep(20));
    await sleep(10);
    await range("second", () => first.then(() => sleep(10)));
  });
  const [first, second] = ["first", "second"].map((name) => slices.find((slice) => slice.name === name));
  expect(second.ts * 1000).toBeLessThan(endOf(first));
  expect(first.tid).not.toBe(second.tid);
});

test("names stay text", async () => {
  const name = '"}],<script>alert(1)</script>\\\n\0\u2028\ud800é\\';
  const { slices, text } = await saved(() => range(name, () => {}));
  expect(slices.filter(({ cat }) => cat === "range").map((slice) => slice.name)).toEqual([name]);
  expect(text, "Perfetto cannot read this").not.toContain('\\\\"');
});

test("saving needs a path", async () => {
  await expect((await profile(() => {})).save(1)).rejects.toThrow("save needs a path or a URL");
});
