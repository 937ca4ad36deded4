import { runNode } from "@cuda-node/testing";
import { expect, test } from "vitest";

test("what a kernel prints is written before a wait for it ends, and so before the process does", async () => {
  const { stdout, stderr } = await runNode(String.raw`
    import { writeSync } from "node:fs";
    import { Device } from "@cuda-node/core";
    const gpu = Device.get();
    const { say } = (await gpu.compile('__global__ void say(int n, int* x) { printf("gpu %d\\n", *x = n); }')).kernels;
    const x = gpu.zeros("i32", 1);
    const waits = [() => gpu.synchronize(), () => x.read(), () => gpu.stream.synchronizeSync(), () => gpu.stream.record().synchronize()];
    for (const [n, wait] of waits.entries()) {
      say.launch({ grid: 1, block: 1 }, n, x);
      await wait();
      writeSync(1, "host " + n + "\n");
    }
  `);
  expect(stderr).toBe("");
  expect(stdout).toBe([0, 1, 2, 3].map((n) => `gpu ${n}\nhost ${n}\n`).join(""));
});
