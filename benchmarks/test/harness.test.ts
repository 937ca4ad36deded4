import { expect, test } from "vitest";
import type { Contender } from "../harness/case.ts";
import { measure, median } from "../harness/measure.ts";
import { judge, milliseconds, overhead, ratio, type Times } from "../harness/targets.ts";
import { Worker } from "../harness/worker.ts";

/** A worker whose repetitions claim to take `seconds` each, or that dies when it is run. */
function fakeWorker(seconds: number | "dies", prepared = "ready") {
  const source = `
    require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
      const [request, count] = line.split("\\t");
      const reply = request === "run" ? ${seconds === "dies" ? "process.exit(1)" : seconds} * count : "${prepared}";
      require("node:fs").writeSync(3, "ok\\t" + reply + "\\n");
    });`;
  return new Worker({ program: process.execPath, args: ["--eval", source] });
}

test("each contender gets its own time, and one that dies or lacks the case leaves the others", async () => {
  const workers = new Map<Contender, Worker>([
    ["C++", fakeWorker(1e-6)],
    ["bindings", fakeWorker("dies")],
    ["core", fakeWorker(4e-6)],
    ["CuPy", fakeWorker(1, "absent")],
  ]);
  const failed: string[] = [];
  const measured = await measure(workers, ["folder", "name", {}], { rounds: 7, slice: 10 }, (name) =>
    failed.push(name),
  );
  for (const worker of workers.values()) worker.close();

  expect(failed).toEqual(["bindings"]);
  expect(Object.keys(measured)).toEqual(["C++", "core"]);
  expect(measured["C++"]).toMatchObject({ repetitions: 10_000_000, median: expect.closeTo(1e-6, 12) });
  expect(measured.core).toMatchObject({ repetitions: 2_500_000, median: expect.closeTo(4e-6, 12) });
  expect(measured.core?.samples).toHaveLength(7);
});

test("a worker that cannot start says why", async () => {
  const worker = new Worker({ program: "cuda-node-no-such-program", args: [] });
  await expect(worker.ask("version")).rejects.toThrow("cuda-node-no-such-program ENOENT");
});

test("the median of an even count lies between the middle two", () => {
  expect([median([9, 1, 10]), median([10, 1, 2, 4])]).toEqual([9, 3]);
});

const seconds: Partial<Record<Contender, number>> = { "C++": 1, bindings: 2, core: 3, "cuda.bindings": 5 };
const times: Times = (contender) => seconds[contender] ?? Number.NaN;

test.each([
  [ratio("core", "bindings", 1.5), 1.5, "met"],
  [ratio("core", "bindings", 1.4), 1.5, "missed"],
  [overhead(1 / 3), 0.25, "met"],
  [milliseconds("core", 10), 3000, "missed"],
  [ratio("core", "CuPy", 100), Number.NaN, "not measured"],
])("target %# is judged by its figure", (target, figure, outcome) => {
  expect(judge(target, times)).toMatchObject({ figure, outcome });
});
