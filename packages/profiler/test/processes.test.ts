import { describeWith, gpu, program, runNode, unsanitized } from "@cuda-node/testing";
import { expect, test } from "vitest";

const SET_UP = `
  import { Worker, parentPort } from "node:worker_threads";
  import { once } from "node:events";
  import { Device } from "@cuda-node/core";
  import { profile } from "@cuda-node/profiler";
  const gpu = Device.get();
  const { kernels } = await gpu.compile("__global__ void main_(int* x) { ++*x; } __global__ void other(int* x) { ++*x; }");
  const x = gpu.zeros("i32", 1);
  const launch = (name, count) => { for (let i = 0; i < count; i++) kernels[name].launch({ grid: 1, block: 1 }, x); };
  const counts = (trace) => trace.work.map(({ name, count }) => name + " " + count).sort().join();`;

async function run(main, worker = "") {
  const code = JSON.stringify(SET_UP + worker);
  const {
    stdout,
    stderr,
    code: status,
    signal,
  } = await runNode(`${SET_UP}
    const start = () => new Worker(${code}, { eval: true });
    ${main}`);
  expect({ stderr, signal }).toEqual({ stderr: "", signal: null });
  return [status, ...stdout.trim().split("\n")];
}

test("a worker can profile, and then the main thread can", async () => {
  const outcome = await run(
    `console.log((await once(start(), "message"))[0]);
     console.log(counts(await profile(() => launch("main_", 2))));`,
    `parentPort.postMessage(counts(await profile(() => launch("other", 3))));`,
  );
  expect(outcome).toEqual([0, "other 3", "main_ 2"]);
});

test("a worker that is terminated mid-trace leaves nothing to the next profile", async () => {
  const outcome = await run(
    `const worker = start();
     await once(worker, "message");
     await worker.terminate();
     console.log(counts(await profile(() => launch("main_", 2))));`,
    `await profile(async () => { launch("other", 100); await gpu.synchronize(); parentPort.postMessage(0); for (;;); });`,
  );
  expect(outcome).toEqual([0, "main_ 2"]);
});

test.each([
  ["process.exit", "process.exit(7)", 7],
  ["a promise that never settles", "new Promise(() => {})", 13],
])("%s mid-trace ends the process cleanly", async (_, ending, status) => {
  const outcome = await run(
    `await profile(() => { launch("main_", 2000); console.log("in"); return ${ending}; });`,
  );
  expect(outcome).toEqual([status, "in"]);
});

test("importing it loads no library of NVIDIA's, and neither does a range", async () => {
  const { stdout } = await runNode(`
    const { range } = await import("@cuda-node/profiler");
    range("a", () => {});
    console.log(process.report.getReport().sharedObjects.filter((path) => /cuda|cupti|nv/.test(path.split("/").pop())));`);
  expect(stdout).toBe("[]\n");
});

describeWith([gpu, unsanitized], "with CUPTI", () => {
  test("a worker's kernels are named without a line, and it cannot start a second profile", async () => {
    const outcome = await run(
      `const worker = start();
       await once(worker, "message");
       const trace = await profile(async () => {
         worker.postMessage(0);
         launch("main_", 5000);
         console.log((await once(worker, "message"))[0]);
       });
       console.log(counts(trace));
       console.log(trace.work.map(({ name, lines }) => name + " " + lines.length).sort().join());`,
      `await gpu.synchronize();
       parentPort.postMessage(0);
       await once(parentPort, "message");
       launch("other", 3000);
       parentPort.postMessage(await profile(() => {}).catch((error) => error.code));`,
    );
    expect(outcome).toEqual([0, "ERR_PROFILER_BUSY", "main_ 5000,other 3000", "main_ 1,other 0"]);
  });

  test("profiles start and end while a worker launches without pause", async () => {
    const outcome = await run(
      `const worker = start();
       await once(worker, "message");
       let right = 0;
       for (let i = 0; i < 10; i++) right += counts(await profile(() => launch("main_", 7))).startsWith("main_ 7");
       await worker.terminate();
       console.log(right);`,
      `parentPort.postMessage(0); for (;;) { launch("other", 50); gpu.synchronizeSync(); }`,
    );
    expect(outcome).toEqual([0, "10"]);
  });

  test("a graph keeps working, and is seen, while CUPTI comes and goes", async () => {
    const outcome = await run(`
      const graph = gpu.capture(() => launch("main_", 10));
      const seen = new Set();
      for (let i = 0; i < 5; i++) {
        seen.add(counts(await profile(() => graph.launch())));
        graph.launch();
      }
      console.log(...seen, (await x.read())[0]);`);
    expect(outcome).toEqual([0, "main_ 10 100"]);
  });

  describeWith({ ...program("compute-sanitizer"), required: false }, "under another tool", () => {
    test("the profile is refused, and the program can go on", async () => {
      const { execFileSync } = await import("node:child_process");
      const source = `${SET_UP}
        console.log(await profile(() => {}).catch((error) => error.code));
        launch("main_", 2);
        console.log((await x.read())[0]);`;
      const args = ["--report-api-errors=no", process.execPath, "--input-type=module", "--eval", source];
      const cwd = new URL("..", import.meta.url);
      expect(execFileSync("compute-sanitizer", args, { cwd, encoding: "utf8" })).toContain(
        "ERR_PROFILER_BUSY\n2\n",
      );
    });
  });
});
