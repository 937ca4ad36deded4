import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { describeWith, gpu, unsanitized } from "@cuda-node/testing";
import { expect, onTestFinished, test } from "vitest";
import { CudaProcess } from "../../src/checkpoint/index.ts";

// Each line that it reads adds one to every element, and prints their sum.
const COUNTER = `
  import { createInterface } from "node:readline";
  import { Device } from "@cuda-node/core";
  const gpu = Device.get();
  const { kernels } = await gpu.compile("__global__ void bump(int* x) { x[blockIdx.x * 256 + threadIdx.x]++; }");
  const values = gpu.from(Int32Array.from({ length: 65536 }, (_, index) => index));
  for await (const _ of createInterface({ input: process.stdin })) {
    kernels.bump.launch({ grid: 256, block: 256 }, values);
    console.log(String((await values.read()).reduce((sum, value) => sum + value)));
  }`;
const sumAfter = (bumps) => (65536 * 65535) / 2 + 65536 * bumps;

describeWith([gpu, unsanitized], "checkpoint on a GPU", () => {
  test("a child is checkpointed and restored with its data and kernels intact", async () => {
    const child = spawn(process.execPath, ["--input-type=module", "--eval", COUNTER], {
      cwd: new URL("../..", import.meta.url),
      stdio: ["pipe", "pipe", "inherit"],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    const bump = async () => {
      child.stdin.write("\n");
      return Number((await lines.next()).value);
    };
    expect(await bump()).toBe(sumAfter(1));

    const job = new CudaProcess(child.pid);
    expect(await job.state()).toBe("running");
    expect(await job.restoreThreadId()).toBeGreaterThan(0);
    await expect(job.restore()).rejects.toThrow("is running, and must be checkpointed");
    await job.lock({ timeout: 10_000 });
    expect(await job.state()).toBe("locked");
    let answered = false;
    const blocked = bump().finally(() => {
      answered = true;
    });
    await job.checkpoint();
    expect(await job.state()).toBe("checkpointed");
    await job.restore();
    expect([await job.state(), answered]).toEqual(["locked", false]);
    await job.unlock();
    expect([await blocked, await bump(), await job.state()]).toEqual([sumAfter(2), sumAfter(3), "running"]);
  });
});
