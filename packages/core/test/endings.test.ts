// Ends processes and workers at many moments, while core waits, copies and compiles.
import { describeWith, runNode, unsanitized } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { Device } from "../src/index.ts";

// The emulator has no threads to race with. Without a GPU, the addon's own test makes the many tries.
const TRIES = Device.get().emulated ? 1 : 50;

const BUSY = `
  const { Device } = await import("@cuda-node/core");
  const gpu = Device.get();
  const { kernels } = await gpu.compile(
    "__global__ void count(volatile int* n) { for (int i = 0; i < 20000; i++) *n = i; }");
  const [stream, n] = [gpu.createStream(), gpu.zeros("i32", 1)];
  const [small, large] = [gpu.zeros("u8", 1 << 20), gpu.zeros("u8", 32 << 20)];
  const repeat = (step) => step().then(() => repeat(step));
  let compiled = 0;
  repeat(() => (kernels.count.launch({ threads: 1, stream }, n), stream.synchronize()));
  repeat(() => small.read());
  repeat(async () => large.upload(await large.read()));
  repeat(() => gpu.compile("__global__ void k" + compiled++ + "() {}", { cache: false }));
  (await import("node:worker_threads")).parentPort?.postMessage(0);`;

const IN_WORKER = `
  const { Worker } = await import("node:worker_threads");
  const worker = new Worker(${JSON.stringify(`(async () => { ${BUSY} })()`)}, { eval: true, execArgv: [] });
  await new Promise((resolve) => worker.once("message", resolve));`;

describeWith(unsanitized, "ending in the middle of work", () => {
  test.concurrent.each([
    ["process.exit()", 7, BUSY, "process.exit(7)"],
    ["an uncaught error", 1, BUSY, "throw new Error('planned')"],
    ["terminating a worker", 0, IN_WORKER, "worker.terminate()"],
    ["process.exit() beside a worker", 7, IN_WORKER, "process.exit(7)"],
  ])("by %s neither crashes nor hangs", { timeout: 600_000 }, async (_, code, program, ending) => {
    for (let attempt = 0; attempt < TRIES; attempt++) {
      const delay = (20 + attempt * 37) % 100;
      const { stderr, ...outcome } = await runNode(`${program} setTimeout(() => { ${ending} }, ${delay});`);
      expect(outcome, stderr).toEqual({ code, signal: null, stdout: "" });
      expect(stderr).toMatch(code === 1 ? /Error: planned/ : /^$/);
    }
  });
});
