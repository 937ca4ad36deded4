import { inspect } from "node:util";
import { compile } from "@cuda-node/core";
import { loadBindings, withContext } from "@cuda-node/core/extend";
import { profile } from "@cuda-node/profiler";
import { expect, test } from "vitest";
import { bump, countOf, gpu, kernelsOf, lineBelow, module, rowsNamed, x } from "./support.ts";

test("a kernel has a row for each line that launches it", async () => {
  const [first, second] = [lineBelow(2), lineBelow(3)];
  const trace = await profile(() => {
    for (let i = 0; i < 3; i++) bump.launch({ grid: [2, 3], block: 32 }, x, 64);
    bump.launch({ threads: 64 }, x, 64);
    return "done";
  });
  expect(trace.result).toBe("done");
  const counts = Object.fromEntries(trace.work.map(({ lines, count }) => [lines, count]));
  expect(counts).toEqual({ [first]: 3, [second]: 1 });
  expect(trace.work[0].share + trace.work[1].share).toBeCloseTo(1);
  const [event] = kernelsOf(trace);
  expect(event).toMatchObject({ name: "bump", line: first, grid: [2, 3, 1], block: [32, 1, 1], device: 0 });
  expect(event.duration).toBeGreaterThan(0);
  expect(event.start + event.duration).toBeGreaterThan(event.call.start);
  expect(event.start + event.duration).toBeLessThan(trace.duration);
  expect(trace.dropped).toEqual({ events: 0, work: 0 });
  expect(inspect(trace)).toMatch(new RegExp(`% +3 .* bump +${first}\n`));
});

test("busy and idle add up to the time from the first work to the last, and a pause is idle", async () => {
  const trace = await profile(async () => {
    bump.launch({ threads: 64 }, x, 64);
    await gpu.synchronize();
    await new Promise((resolve) => setTimeout(resolve, 50));
    bump.launch({ threads: 64 }, x, 64);
  });
  const [{ busy, idle, name }] = trace.devices;
  expect(name).toBe(gpu.name);
  expect(busy).toBeCloseTo(trace.work[0].time + trace.work[1].time, 6);
  expect(idle).toBeGreaterThan(45);
  const [first, last] = kernelsOf(trace);
  expect(busy + idle).toBeCloseTo(last.start + last.duration - first.start, 6);
});

test.each([256, 24 << 20])(
  "copies and fills of %i bytes have their direction, size and line",
  async (size) => {
    using a = gpu.zeros("u8", size);
    using b = gpu.zeros("u8", size);
    const lines = [2, 3, 4, 5].map((count) => lineBelow(count));
    const trace = await profile(async () => {
      a.write(new Uint8Array(size));
      b.copyFrom(a);
      a.fill(1);
      await b.read();
    });
    for (const [index, name] of ["copy to device", "copy on device", "fill", "copy to host"].entries()) {
      const rows = rowsNamed(trace, name).filter((row) => row.lines[0] === lines[index]);
      expect(rows, `${name}\n${trace}`).toMatchObject([{ byteLength: size }]);
      expect(rows[0].bandwidth / (size / rows[0].time)).toBeCloseTo(1000);
    }
  },
);

test("a graph's kernels count when it is launched, and not when it is captured", async () => {
  const line = lineBelow(5);
  const trace = await profile(() => {
    using graph = gpu.capture(() => {
      for (let i = 0; i < 3; i++) bump.launch({ threads: 64 }, x, 64);
    });
    for (let i = 0; i < 2; i++) graph.launch();
  });
  expect(trace.work).toMatchObject([{ name: "bump", via: "graph", count: 6, lines: [line] }]);
});

test("another library's kernels go by name, and by their call if it went through enqueue", async () => {
  const driver = loadBindings("driver");
  const { handle } = module.kernels["deep::twice<float>"];
  const args = BigUint64Array.of(x.address);
  const launch = (stream) => driver.launchKernel(handle, 1, 1, 1, 64, 1, 1, 0, stream, args);
  const line = lineBelow(3);
  const trace = await profile(() => {
    withContext(gpu, () => launch(gpu.stream.handle));
    gpu.stream.enqueue({ name: "library", writes: [x] }, (stream) => {
      launch(stream);
      bump.launch({ threads: 64 }, x, 64);
      launch(stream);
    });
  });
  const name = "deep::twice<float>";
  expect(kernelsOf(trace).map((event) => [event.name, event.via, event.line])).toEqual([
    [name, undefined, undefined],
    [name, "library", line],
    ["bump", undefined, lineBelow(-8)],
    [name, "library", line],
  ]);
});

test("another library's kernel does not get the name of one whose module was unloaded", async () => {
  const driver = loadBindings("driver");
  const names = ["k0", "k1", "k2", "k3", "k4", "k5"];
  const codes = await Promise.all(names.map((name) => compile(`extern "C" __global__ void ${name}() {}`)));
  const trace = await profile(async () => {
    for (const [index, code] of codes.entries()) {
      const loaded = await gpu.load(code);
      const { handle } = loaded.kernels[names[index]];
      withContext(gpu, () =>
        driver.launchKernel(handle, 1, 1, 1, 1, 1, 1, 0, gpu.stream.handle, new Uint8Array(0)),
      );
      await gpu.synchronize();
      loaded.close();
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  });
  expect(kernelsOf(trace).map(({ name }) => name)).toEqual(names);
});

test("peak memory counts what was held before, and what was held only for a while", async () => {
  using _held = gpu.alloc("u8", 1 << 20);
  const before = gpu.memoryInfo().unclosed;
  const trace = await profile(() => {
    for (let i = 0; i < 3; i++) gpu.alloc("u8", 4 << 20).close();
  });
  expect(trace.devices[0].peakMemory).toBe(before + (4 << 20));
});

test("pinned buffers are in the host's memory, so they are no part of a device's peak", async () => {
  const before = gpu.memoryInfo().unclosed;
  const earlier = gpu.allocPinned("u8", 1 << 20);
  const trace = await profile(() => {
    using _later = gpu.allocPinned("u8", 2 << 20);
    expect(gpu.memoryInfo().pinned).toBe(3 << 20);
    earlier.close();
    gpu.alloc("u8", 512).close();
  });
  expect([trace.devices[0].peakMemory, gpu.memoryInfo().pinned]).toEqual([before + 512, 0]);
});

test("a compile has the line that began it, though another awaits it", async () => {
  const line = lineBelow(2);
  const trace = await profile(async () => {
    const compiling = gpu.compile("__global__ void nothing() {}");
    (await compiling).close();
  });
  expect(trace.compiles).toMatchObject([{ line }]);
});

test("a fast loop's lines are sampled and its totals are whole, unless every line is asked for", async () => {
  const lines = [lineBelow(3), lineBelow(4)];
  const loop = () => {
    for (let i = 0; i < 3000; i++) {
      if (i % 3 === 0) bump.launch({ grid: 1, block: 1 }, x, 1);
      else bump.launch({ grid: 1, block: 1 }, x, 1);
    }
  };
  const sampled = await profile(loop);
  expect(countOf(sampled, "bump")).toBe(3000);
  expect(new Set(sampled.work.flatMap((row) => row.lines))).toEqual(new Set(lines));
  const exact = await profile(loop, { everyLine: true });
  expect(Object.fromEntries(exact.work.map((row) => [row.lines, [row.count, row.sampled]]))).toEqual({
    [lines[0]]: [1000, false],
    [lines[1]]: [2000, false],
  });
});

test("a long trace keeps its first events and all of its totals, and says so", async () => {
  const trace = await profile(
    () => {
      for (let i = 0; i < 20_000; i++) bump.launch({ grid: 1, block: 1 }, x, 1);
    },
    { maxEvents: 100 },
  );
  expect(trace.events).toHaveLength(100);
  expect(countOf(trace, "bump")).toBe(20_000);
  expect(trace.work.every((row) => row.lines.length === 1)).toBe(true);
  expect(trace.dropped.events).toBeGreaterThanOrEqual(19_900);
  expect(String(trace)).toContain(`lacks ${trace.dropped.events.toLocaleString("en")} later events`);
});

test("a timeline that is cut short has the GPU's first events as well as the host's", async () => {
  const loop = async () => {
    for (let i = 0; i < 50; i++) {
      gpu.alloc("u8", 8).close();
      bump.launch({ grid: i + 1, block: 1 }, x, 1);
      await gpu.stream.synchronize();
    }
  };
  const grids = kernelsOf(await profile(loop, { maxEvents: 40 })).map(({ grid }) => grid[0]);
  expect(grids.slice(0, 5)).toEqual([1, 2, 3, 4, 5]);
  expect(grids.length).toBeLessThan(20);
});

test("a second profile has nothing of the first, or of the work between them", async () => {
  for (let round = 1; round <= 4; round++) {
    bump.launch({ threads: 64 }, x, 64);
    const trace = await profile(() => {
      for (let i = 0; i < round; i++) bump.launch({ threads: 64 }, x, 64);
    });
    expect(trace.work).toMatchObject([{ name: "bump", count: round }]);
  }
});

test("a profile inside another is refused, and the outer one goes on", async () => {
  const trace = await profile(async () => {
    await expect(profile(() => {})).rejects.toMatchObject({ code: "ERR_PROFILER_BUSY" });
    bump.launch({ threads: 64 }, x, 64);
  });
  expect(countOf(trace, "bump")).toBe(1);
});

test("a function that throws ends the profile, and nothing listens afterwards", async () => {
  const { hasSubscribers } = await import("node:diagnostics_channel");
  const failure = new Error("no");
  await expect(profile(() => Promise.reject(failure))).rejects.toBe(failure);
  const channels = ["submit", "wait", "memory", "compile", "defer", "resume", "emulate"];
  expect(channels.filter((name) => hasSubscribers(`cuda-node:${name}`))).toEqual([]);
  expect(String(await profile(() => {}))).toContain("No work ran on a GPU.");
});

test.each([
  [[5], "profile needs a function"],
  [[() => {}, { maxEvent: 1 }], 'Did you mean "maxEvents"'],
  [[() => {}, { maxEvents: -1 }], "maxEvents"],
  [[() => {}, { everyLine: 1 }], "everyLine"],
])("bad arguments are named: %j", async (args, message) => {
  await expect(profile(...args)).rejects.toThrow(message);
});
