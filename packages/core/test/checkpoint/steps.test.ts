import { createRequire } from "node:module";
import { describeWith, program, runNode, unsanitized, useStandIn } from "@cuda-node/testing";
import { beforeAll, expect, test, vi } from "vitest";
import { CudaProcess } from "../../src/checkpoint/index.ts";
import { STATES, stateName } from "../../src/checkpoint/states.ts";

const major = process.env.CUDA_NODE_MAJOR;

test("every state that the bindings know has a name, and a newer one is unknown", () => {
  const { CUprocessState } = createRequire(import.meta.url)(`@cuda-node/bindings-${major}/driver`);
  expect(Object.keys(STATES)).toEqual(expect.arrayContaining(Object.keys(CUprocessState)));
  expect(stateName(CUprocessState, 77)).toBe("unknown");
});

test.each([0, -1, 1.5, 2 ** 31, "7", undefined, process.pid])("the pid %j is refused", (pid) => {
  expect(() => new CudaProcess(pid)).toThrow(/^CudaProcess: pid needs/);
});

describeWith([program("c++"), unsanitized], "checkpoint on a stand-in driver", () => {
  useStandIn("checkpoint");
  beforeAll(() => void vi.stubEnv("CUDA_NODE_EMULATE", ""));

  test("the four steps go round, while timers run", async () => {
    const job = new CudaProcess(1);
    const states = [await job.state()];
    for (const step of ["lock", "checkpoint", "restore", "unlock"]) {
      const tick = vi.fn();
      setTimeout(tick);
      await job[step]();
      expect(tick).toHaveBeenCalled();
      states.push(await job.state());
    }
    expect(states).toEqual(["running", "locked", "checkpointed", "locked", "running"]);
  });

  test("a step out of order names both states", async () => {
    await expect(new CudaProcess(2).checkpoint()).rejects.toMatchObject({
      code: "CUDA_ERROR_ILLEGAL_STATE",
      message: expect.stringContaining("checkpoint: process 2 is running, and must be locked."),
    });
  });

  test("a lock that times out rejects, and says that the process goes on", async () => {
    await expect(new CudaProcess(99).lock({ timeout: 250 })).rejects.toThrow("was still busy at the timeout");
  });

  test("a process without CUDA is explained", async () => {
    await expect(new CudaProcess(100).lock()).rejects.toThrow("must be alive, have started CUDA");
  });

  test("GPUs are swapped by UUID with CUDA 13, and refused by name with 12", async () => {
    const job = new CudaProcess(3);
    await job.lock();
    await job.checkpoint();
    const gpus = { "GPU-ab000000-0000-0000-0000-000000000000": "GPU-00000000-0000-0000-0000-0000000000CD" };
    const outcome = await job.restore({ gpus }).then(
      () => job.restoreThreadId(),
      (error) => error.code,
    );
    expect(outcome).toBe(major === "13" ? 0xabcd : "ERR_UNSUPPORTED");
  });

  test("bad options reject before the process is touched", async () => {
    const job = new CudaProcess(4);
    await expect(job.lock({ timeOut: 5 })).rejects.toThrow('Did you mean "timeout"?');
    await expect(job.lock({ timeout: 0 })).rejects.toThrow(RangeError);
    await expect(job.restore({ gpus: new Map() })).rejects.toThrow(
      "needs an object from old UUIDs to new ones",
    );
    await expect(job.restore({ gpus: { 0: "1" } })).rejects.toThrow("needs UUIDs");
    expect(await job.state()).toBe("running");
  });

  test.each([
    [{ STAND_IN_OLD: "1", CUDA_NODE_MAJOR: "12" }, "a driver for CUDA 12.8"],
    [{ CUDA_NODE_EMULATE: "1" }, "not the emulator"],
  ])("with %j it says what it needs", async (env, needed) => {
    const script = `import { CudaProcess } from "@cuda-node/core/checkpoint";
      await new CudaProcess(1).lock().catch((error) => console.log(error.name, error.message));`;
    expect((await runNode(script, { env })).stdout).toMatch(new RegExp(`^UnsupportedError .*${needed}`));
  });
});
