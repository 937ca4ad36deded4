// The way from arrays to a library. The driver's own copy stands for one, so that it runs on the emulator too.
import { configure, Device, OutOfMemoryError } from "@cuda-node/core";
import { loadBindings, startOnThread } from "@cuda-node/core/extend";
import { describeWith, gpu as realGpu, runNode } from "@cuda-node/testing";
import { expect, test, vi } from "vitest";
import { arrayAt, copiedPlace, densePlace, stridedPlace } from "../src/array/places.ts";
import * as np from "../src/index.ts";
import { withLibrary } from "../src/libraries/call.ts";
import { awaited } from "../src/run/task.ts";
import { emulated, flat } from "./support.ts";

if (emulated) configure({ emulate: { devices: [{ memory: 2 ** 28 }] } });
const gpu = Device.get();
const driver = loadBindings("driver");

function copied(x, prepare = () => {}) {
  return withLibrary(x.engine, "copied", (call) => {
    const from = densePlace(call, x);
    const to = call.allocate(x.elementType, x.size);
    const bytes = x.size * x.elementType.size;
    const before = prepare(call);
    call.enqueue([from], [to], (stream) => {
      before?.();
      driver.memcpyAsync(to.address, from.address, bytes, stream);
    });
    return arrayAt(call, to, x.shape);
  });
}

function plan(key, bytes, released) {
  return (call) => void call.cached(key, () => ({ handle: key, bytes, release: () => released.push(key) }));
}

test("a library's call waits behind a kernel that is compiling, and before a later write", async () => {
  const x = np.asarray([1, 2, 3]).square();
  const y = copied(x);
  expect(x.engine.runner.queue.isEmpty).toBe(false);
  x.set(0, 7);
  x.close();
  expect(await flat(y)).toEqual([1, 4, 9]);
});

test("stored inputs are not copied, and a copy leaves its source alone", async () => {
  const x = np.asarray([1, 2, 3, 4]).reshape([2, 2]);
  const rest = withLibrary(x.engine, "places", (call) => {
    const { block } = stridedPlace(call, x);
    expect(stridedPlace(call, x.T).block).toBe(block);
    expect(densePlace(call, x.get(1))).toMatchObject({ block, offset: 2 });
    const copy = copiedPlace(call, x);
    call.enqueue([], [copy], (stream) => driver.memsetD8Async(copy.plus(1).address, 0, 8, stream));
    return arrayAt(call, copy, [4]);
  });
  expect(await flat(rest)).toEqual([1, 0, 3, 4]);
  expect(await flat(x)).toEqual([1, 2, 3, 4]);
});

test("a call that waits still writes to its result, though that is written before the call ends", async () => {
  const x = np.asarray([0, 0, 0]).cos();
  const y = withLibrary(x.engine, "late", (call) => {
    const place = copiedPlace(call, x);
    call.enqueue([], [place], (stream) => driver.memsetD8Async(place.plus(1).address, 0, 8, stream));
    const result = arrayAt(call, place, [3]);
    result.set([2], 7);
    return result;
  });
  expect(await flat(y)).toEqual([1, 0, 7]);
});

test("a call that fails while it waits rejects what depends on it, and nothing else", async () => {
  const x = np.asarray([1, 4]).sqrt();
  const failed = copied(x, () => () => {
    throw new Error("refused");
  });
  await expect(copied(failed).add(1).read()).rejects.toThrow("refused");
  expect(await flat(copied(x))).toEqual([1, 2]);
});

test("a fault in one call's input does not reach the next through the workspace", async () => {
  const x = np.asarray([1, 2]);
  const useWorkspace = (call) => void call.workspace();
  const bad = copied(x.get(np.asarray([5], { dtype: "i32" })), useWorkspace);
  await expect(bad.read()).rejects.toThrow("out of range");
  expect(await flat(copied(x, useWorkspace))).toEqual([1, 2]);
});

test("plans are made once, and the oldest go when they keep too much", async () => {
  const x = np.asarray([1]);
  const released = [];
  const bytes = gpu.properties.totalMemory / 150;
  for (const key of ["a", "b", "a", "c"]) await copied(x, plan(key, bytes, released)).read();
  await vi.waitFor(() => expect(released).toEqual(["b"]));
});

test("memory pressure releases a plan, unless a graph still uses it", async () => {
  const x = np.asarray([1, 2]);
  const released = [];
  await copied(x, plan("idle", 0, released)).read();
  const results = [];
  const graph = gpu.capture(() => {
    results.push(copied(x, plan("captured", 0, released)));
    return results;
  });
  expect(() => gpu.allocUnsafe("u8", gpu.properties.totalMemory)).toThrow(OutOfMemoryError);
  await vi.waitFor(() => expect(released).toEqual(["idle"]));
  x.set(0, 5);
  graph.launch();
  expect(await flat(results[0])).toEqual([5, 2]);
  graph.close();
  await vi.waitFor(() => expect(released).toEqual(["idle", "captured"]));
});

test("a library that lacks memory for a plan is given that of forgotten arrays and idle plans", async () => {
  const x = np.asarray([1, 2]);
  const released = [];
  await copied(x, plan("unused", 0, released)).read();
  await np.evaluate(np.ones(2 ** 20).cumulativeSum());
  const before = gpu.pool.statistics().used;
  const lack = Object.assign(new Error("no room"), { code: "CUFFT_ALLOC_FAILED" });
  const needing = (key, hasRoom) => (call) =>
    void call.cached(key, () => {
      if (!hasRoom()) throw lack;
      return { handle: key, bytes: 0, release() {} };
    });
  const hasRoom = () => released.length > 0 && gpu.pool.statistics().used < before;
  expect(await flat(copied(x, needing("large", hasRoom)))).toEqual([1, 2]);
  expect(() =>
    copied(
      x,
      needing("too large", () => false),
    ),
  ).toThrow(lack);
});

/** A compile stands for a routine that waits. */
function copiedLate(x, source, log) {
  const nvrtc = loadBindings("nvrtc");
  return withLibrary(x.engine, "late", (call) => {
    const [from, to] = [densePlace(call, x), call.allocate(x.elementType, x.size)];
    call.enqueueInSteps([from], [to], function* (stream) {
      const program = nvrtc.createProgram(source, "late.cu", [], []);
      log.push("started");
      yield* awaited(startOnThread(gpu, () => nvrtc.promises.compileProgram(program, [])));
      log.push(nvrtc.getPTXSize(program) > 0 ? "compiled" : "early");
      driver.memcpyAsync(to.address, from.address, x.size * x.elementType.size, stream);
    });
    return arrayAt(call, to, x.shape);
  });
}

test.each([
  ["an await", async (y) => flat(y)],
  ["a blocking read", (y) => Array.from(y.readSync())],
])("a call on a thread holds back later work, and not its caller, until %s", async (_, read) => {
  const [x, log] = [np.asarray([1, 2]), []];
  await np.evaluate(x);
  const y = copiedLate(x, "__global__ void f() {}", log);
  x.set(0, 7);
  const failed = copiedLate(x, "not C++", []);
  expect(log).toEqual(["started"]);
  expect(await read(y.add(x))).toEqual([8, 4]);
  expect(log).toEqual(["started", "compiled"]);
  await expect(async () => read(failed)).rejects.toThrow(/COMPILATION/);
});

test("a call can be blocked for where the bindings have their own copy of the addon, as under tsx", async () => {
  const source = `
    const { Device } = await import("@cuda-node/core");
    const { loadBindings, startOnThread } = await import("@cuda-node/core/extend");
    const nvrtc = loadBindings("nvrtc");
    const program = nvrtc.createProgram("__global__ void f() {}", "late.cu", [], []);
    startOnThread(Device.get(), () => nvrtc.promises.compileProgram(program, [])).result();
    console.log(nvrtc.getPTXSize(program) > 0);`;
  const { stdout, stderr } = await runNode(source, { env: { NODE_OPTIONS: "--import tsx" } });
  expect(stdout + stderr).toBe("true\n");
});

describeWith(realGpu, "routines that wait", () => {
  const random = np.random.generator(1);
  test.each([
    ["eigh", () => np.linalg.eigvalsh(random.normal(0, 1, [3000, 3000]))],
    ["eig", () => np.linalg.eigvals(random.normal(0, 1, [500, 500]))],
    ["svd", () => np.linalg.svdvals(random.normal(0, 1, [1500, 1500]))],
    ["a plan", () => np.fft.fft(np.ones(30_011))],
  ])("leave the event loop running: %s", async (name, start) => {
    await np.evaluate(start(), np.fft.fft(np.ones(30_013)).abs());
    const result = name === "a plan" ? np.fft.fft(np.ones(30_029)) : start();
    const { queue } = result.engine.runner;
    expect(queue.isEmpty).toBe(false);
    let turns = 0;
    for (; !queue.isEmpty; turns++) await new Promise(setImmediate);
    expect(turns).toBeGreaterThan(20);
    await np.evaluate(result);
  });

  test("give the same values to a blocking read", async () => {
    // Its rank is so low that the polar method needs a second try.
    const a = random.normal(0, 1, [200, 3], { dtype: "f32" }).matmul(np.ones([3, 150], { dtype: "f32" }));
    const early = np.linalg.svdvals(a).readSync();
    const started = np.linalg.svdvals(a);
    await new Promise(setImmediate);
    expect(started.readSync()).toEqual(early);
    expect(await np.linalg.svdvals(a).read()).toEqual(early);
    expect(early[0] / (await np.linalg.norm(a).item())).toBeCloseTo(1, 4);
  });

  test("do not crash a process that exits, or a worker that is terminated, under them", async () => {
    const start = `const np = await import("@cuda-node/array");
      const a = np.random.generator(1).normal(0, 1, [4000, 4000]);
      await np.evaluate(np.linalg.eigvalsh(a));
      np.linalg.eigvalsh(a);`;
    const inWorker = `(async () => { ${start} require("node:worker_threads").parentPort.postMessage(0); })()`;
    const { code, stderr } = await runNode(`
      const { Worker } = await import("node:worker_threads");
      const worker = new Worker(${JSON.stringify(inWorker)}, { eval: true, execArgv: [] });
      await new Promise((resolve) => worker.once("message", resolve));
      await worker.terminate();
      ${start}
      process.exit(7);`);
    expect({ code, stderr }).toEqual({ code: 7, stderr: "" });
  });
});

describeWith(realGpu, "a worker", () => {
  test("spoils no capture of the main thread's, as it works or when it has ended", async () => {
    const inWorker = `(async () => {
      const np = await import("@cuda-node/array");
      const a = np.eye(300).mul(2);
      const sparse = await np.sparse.fromDense(a);
      await np.evaluate(np.linalg.solveTriangular(a, a), np.linalg.eigvalsh(a), a.matmul(a), np.fft.fft(a));
      await sparse.matmul(sparse);
      try { a.device.allocUnsafe("u8", a.device.properties.totalMemory); } catch {}
    })()`;
    const { stdout, stderr } = await runNode(`
      const { Worker } = await import("node:worker_threads");
      const { Device } = await import("@cuda-node/core");
      const gpu = Device.get();
      const x = gpu.zeros("i32", 1);
      let end = Infinity;
      new Worker(${JSON.stringify(inWorker)}, { eval: true, execArgv: [] }).on("exit", () => (end = Date.now() + 1000));
      while (Date.now() < end) {
        const graph = gpu.capture(() => {
          x.fill(1);
          Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
          x.fill(2);
        });
        graph.launch();
        await new Promise(setImmediate);
      }
      console.log((await x.read())[0]);`);
    expect(stdout + stderr).toBe("2\n");
  });

  test("takes its plans with it when it is terminated", async () => {
    const inWorker = `(async () => {
      const np = await import("@cuda-node/array");
      await np.evaluate((globalThis.kept = np.fft.fft(np.ones(1000))));
      require("node:worker_threads").parentPort.postMessage(0);
      setInterval(() => {}, 1000);
    })()`;
    // Plans are numbered across the process, and cuFFT knows which are alive.
    const { stdout, stderr } = await runNode(`
      const { Worker } = await import("node:worker_threads");
      const { once } = await import("node:events");
      const { Device } = await import("@cuda-node/core");
      const { loadBindings, withContext } = await import("@cuda-node/core/extend");
      const cufft = loadBindings("cufft");
      const isAlive = (plan) => { try { cufft.getSize(plan); return true; } catch { return false; } };
      const alive = () => withContext(Device.get(), () => [0, 1, 2, 3].filter(isAlive).length);
      const worker = new Worker(${JSON.stringify(inWorker)}, { eval: true, execArgv: [] });
      await once(worker, "message");
      console.log(alive());
      await worker.terminate();
      for (let i = 0; i < 200 && alive() > 0; i++) await new Promise((resolve) => setTimeout(resolve, 20));
      console.log(alive());`);
    expect(stdout + stderr).toBe("1\n0\n");
  });
});

test("a blocking read inside a library's step is refused, and the work behind it still runs", async () => {
  const x = np.asarray([1, 2, 3]);
  const refusals = [];
  const y = withLibrary(x.engine, "stepped", (call) => {
    const to = call.allocate(x.elementType, 3, true);
    call.inSteps(
      [to],
      (function* () {
        try {
          x.readSync();
        } catch (error) {
          refusals.push(error.message);
        }
        yield* awaited({ ended: Promise.resolve(), result() {} });
      })(),
    );
    return arrayAt(call, to, [3]);
  });
  expect(await flat(y.add(x))).toEqual([1, 2, 3]);
  expect(refusals).toEqual(["Arrays cannot be waited for inside a maths library's call."]);
});
