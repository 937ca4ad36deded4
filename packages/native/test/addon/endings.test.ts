// Ends processes and workers at many moments, while real compiles, waits, callbacks and copies run.
import { join } from "node:path";
import { describeWith, runNode } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { harnessEnvironment, linux } from "./builds.ts";

const TRIES = process.env.CI ? 40 : 4;

const BUSY = `
  const { parentPort } = await import("node:worker_threads");
  const nvrtc = await import("@cuda-node/bindings-13/nvrtc");
  (await import(${JSON.stringify(join(import.meta.dirname, "harness.cjs"))})).default.keepBusy();
  const source = "__global__ void k(double* x) { *x = pow(sin(*x), x[1]); }";
  const compile = () => nvrtc.promises.compileProgram(nvrtc.createProgram(source, "k.cu", [], []), []).then(compile);
  compile();
  parentPort?.postMessage(0);`;

const inWorker = (body) => `
  const { Worker } = await import("node:worker_threads");
  const worker = new Worker(${JSON.stringify(`(async () => { ${BUSY}; ${body} })()`)}, { eval: true, execArgv: [] });
  await new Promise((resolve) => worker.once("message", resolve));`;

describeWith(linux, "ending in the middle of background work", () => {
  const later = (action, delay) => `setTimeout(() => { ${action} }, ${delay});`;

  test.each([
    ["process.exit()", 7, (delay) => BUSY + later("process.exit(7)", delay)],
    ["an uncaught error", 1, (delay) => BUSY + later("throw new Error('planned')", delay)],
    ["terminating a worker", 0, (delay) => inWorker("") + later("worker.terminate()", delay)],
    ["process.exit() beside a worker", 7, (delay) => inWorker("") + later("process.exit(7)", delay)],
    [
      "an error in a worker",
      0,
      (delay) => `${inWorker(later("throw new Error('planned')", delay))} worker.on("error", () => {});`,
    ],
  ])("by %s neither crashes nor hangs", { timeout: 600_000 }, async (_, code, program) => {
    const env = harnessEnvironment("endings");
    for (let attempt = 0; attempt < TRIES; attempt++) {
      const { stderr, ...outcome } = await runNode(program((attempt * 37) % 100), { env });
      expect(outcome, stderr).toEqual({ code, signal: null, stdout: "" });
      expect(stderr).toMatch(code === 1 ? /Error: planned/ : /^$/);
    }
  });
});
