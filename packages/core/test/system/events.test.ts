import { describeWith, program, runNode, useStandIn } from "@cuda-node/testing";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { driverEvents, events, Gpu } from "../../src/system/index.ts";

const OPEN_SETS = 9000;

async function take(count, iterator) {
  const taken = [];
  for await (const event of iterator) if (taken.push(event) === count) break;
  return taken;
}

describeWith(program("c++"), "events from a stand-in NVML", () => {
  useStandIn("nvml");
  afterEach(() => expect(Gpu.get().fields([OPEN_SETS])).toEqual([0]));

  test("every GPU that has events reports them, while timers run", async () => {
    const tick = vi.fn();
    setTimeout(tick);
    const [clock, xid] = await take(2, events());
    expect(clock).toMatchObject({ type: "clock", gpu: { index: 0 }, xid: null, gpuInstanceId: null });
    expect(xid).toEqual({ type: "xid", gpu: Gpu.get(3), xid: 79, gpuInstanceId: 5, computeInstanceId: 0 });
    expect(tick).toHaveBeenCalled();
  });

  test("only the chosen GPUs and types are heard", async () => {
    expect(await take(1, events({ gpus: [Gpu.get(3)] }))).toMatchObject([{ type: "xid" }]);
    expect(await take(1, events({ gpus: [Gpu.get(0), Gpu.get(3)], types: ["xid"] }))).toMatchObject([
      { xid: 79 },
    ]);
  });

  test("an abort throws its reason, and frees the set only after the wait", async () => {
    const controller = new AbortController();
    const next = events({ signal: controller.signal }).next();
    expect(Gpu.get().fields([OPEN_SETS])).toEqual([1]);
    setTimeout(() => controller.abort("enough"), 10);
    await expect(next).rejects.toBe("enough");
  });

  test("a lost GPU ends the iteration with its error", async () => {
    const iterator = events();
    process.env.STAND_IN_LOST = "1";
    onTestFinished(() => void delete process.env.STAND_IN_LOST);
    await expect(iterator.next()).rejects.toMatchObject({ code: "NVML_ERROR_GPU_IS_LOST" });
  });

  test("what could never be heard is refused at the call", () => {
    expect(() => events({ types: ["xid"] })).toThrow('GPU 1 does not report "xid". It reports: none.');
    expect(() => events({ gpus: [Gpu.get(1)] })).toThrow("no GPU here reports events");
    expect(() => events({ types: ["Xid"] })).toThrow("events: types[0] needs one of");
    expect(() => events({ types: [] })).toThrow("needs at least one item");
    expect(() => events({ gpus: [0] })).toThrow("events: gpus[0] needs a Gpu");
    expect(() => events({ signal: new AbortController() })).toThrow("needs an AbortSignal");
  });

  test("the driver's events arrive one by one", async () => {
    expect(await take(2, driverEvents())).toEqual([
      { type: "unbind", gpuId: 0x3b00 },
      { type: "bind", gpuId: 0x3b00 },
    ]);
    await expect(take(9, driverEvents({ signal: AbortSignal.timeout(10) }))).rejects.toMatchObject({
      name: "TimeoutError",
    });
  });

  test("a process can exit in the middle of a wait", async () => {
    const script = `import { events } from "@cuda-node/core/system";
      setTimeout(() => process.exit(7), 350);
      for await (const _ of events());`;
    expect(await runNode(script)).toMatchObject({ code: 7, stderr: "" });
  });
});
