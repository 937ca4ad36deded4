import { getEventListeners } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { describeWith, runNode } from "@cuda-node/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { Device, KERNEL_ARGUMENT, struct } from "../../src/index.ts";
import { Communicator } from "../../src/nccl/index.ts";
import { loadNccl } from "../../src/nccl/library.ts";
import { collectGarbage, emulator, holdStream, staysPending } from "../support/device.ts";
import { results, standInNccl } from "./stand-in.ts";

vi.mock("../../src/nccl/library.ts");

function start() {
  const gpu = Device.get();
  const nccl = standInNccl(gpu.context.driver);
  vi.mocked(loadNccl).mockReturnValue(nccl);
  return { gpu, nccl, place: { id: Communicator.createId(), rank: 1, size: 2 } };
}

async function join(options = {}) {
  const { gpu, nccl, place } = start();
  const comm = await Communicator.create(gpu, { ...place, ...options });
  onTestFinished(() => comm.close());
  vi.clearAllMocks();
  return { gpu, nccl, comm, x: gpu.zeros("f32", 4) };
}

test("the emulator is refused by name", async () => {
  const script = `import { Communicator } from "@cuda-node/core/nccl"; Communicator.createId();`;
  const { stderr } = await runNode(script, { env: { CUDA_NODE_EMULATE: "1" } });
  expect(stderr).toContain("UnsupportedError: nccl needs a real GPU, not the emulator.");
});

describeWith(emulator, "a communicator on a stand-in NCCL", () => {
  test("an id survives a file's BOM and line end, and a damaged one never reaches NCCL", async () => {
    const { gpu, nccl, place } = start();
    const { id } = place;
    for (const bad of [
      id.slice(0, -1),
      id.replace("AA", "AB"),
      id.replace("nccl1", "nccl2"),
      "",
      undefined,
    ]) {
      await expect(Communicator.create(gpu, { ...place, id: bad })).rejects.toThrow(
        "create: id needs a whole",
      );
    }
    await expect(Communicator.create(gpu, { ...place, rank: 2 })).rejects.toThrow(
      "rank needs an integer from 0 to 1",
    );
    expect(nccl.promises.commInitRankConfig).not.toHaveBeenCalled();
    using comm = await Communicator.create(gpu, { ...place, id: `\uFEFF${id}\r\n` });
    expect([comm.rank, comm.size]).toEqual([1, 2]);
    expect([...nccl.promises.commInitRankConfig.mock.calls[0][1].internal]).toEqual([
      ...nccl.getUniqueId().internal,
    ]);
  });

  test.each([
    [() => ({ timeout: 20 }), "gave up after 20 ms"],
    [() => ({ signal: AbortSignal.timeout(20) }), "aborted"],
  ])("joining that never ends is given up (%#)", async (options, message) => {
    const { gpu, nccl, place } = start();
    nccl.status = results.InProgress;
    await expect(Communicator.create(gpu, { ...place, ...options() })).rejects.toThrow(message);
    expect(nccl.promises.commAbort).toHaveBeenCalledOnce();
  });

  test("misuse throws before NCCL hears of it, and spoils nothing", async () => {
    const { gpu, nccl, comm, x } = await join();
    const closed = gpu.zeros("f32", 4);
    closed.close();
    const cases = [
      [() => comm.allReduce(new Float32Array(4)), "needs a buffer or an array, got a Float32Array"],
      [() => comm.allReduce(closed), "the buffer is closed"],
      [() => comm.allReduce(Device.get(1).zeros("f32", 4)), "of device 0, got one of device 1"],
      [() => comm.allReduce(x, { into: gpu.zeros("i32", 4) }), "of one type, got f32 and i32"],
      [() => comm.allReduce(x, { into: gpu.zeros("f32", 5) }), "into needs 4 elements, got 5"],
      [() => comm.allReduce(x.subarray(0, 3), { into: x.subarray(1) }), "overlap must be the same"],
      [() => comm.allReduce(x, { op: "mean" }), 'op needs one of "sum"'],
      [() => comm.allReduce(x, { root: 0 }), 'unknown option "root"'],
      [() => comm.allReduce(x.as("i16")), "got an i16 buffer"],
      [() => comm.reduce(x.as(struct({ a: "f32" }, { name: "f32" }))), "or their vectors"],
      [() => comm.allReduce(x.as("c64"), { op: "product" }), 'op needs one of "sum", "avg", got'],
      [() => comm.broadcast(x, { root: 2 }), "root needs an integer from 0 to 1"],
      [() => comm.allGather(x, gpu.zeros("f32", 4)), "needs 8 elements (4 for each of 2 ranks), got 4"],
      [() => comm.reduceScatter(x, x.subarray(0, 2)), "at this rank's place"],
      [() => comm.send(x, -1), "to needs an integer"],
      [() => comm.receive(x), "from needs an integer"],
      [() => Communicator.group(async () => {}), "needs a synchronous function"],
      [() => Communicator.group(() => [comm.send(x, 0), comm.send(x, 9)]), "to needs an integer"],
      [
        () => Communicator.group(() => [comm.send(x, 0), comm.send(x, 0, { stream: gpu.createStream() })]),
        "one stream on each device",
      ],
    ];
    for (const [call, message] of cases) expect(call).toThrow(message);
    expect(nccl.groupStart).not.toHaveBeenCalled();
    await comm.reduceScatter(x.as("f32x2"), x.subarray(2).as("f32x2"), { op: "max" });
    expect(nccl.reduceScatter.mock.calls[0].slice(2, 5)).toEqual([
      2,
      nccl.ncclDataType_t.Float32,
      nccl.ncclRedOp_t.Max,
    ]);
  });

  test("an object may stand for a buffer, and hears whether it is written", async () => {
    const { gpu, comm, x } = await join();
    const into = gpu.zeros("f32", 4);
    const [from, to] = [x, into].map((buffer) => ({ [KERNEL_ARGUMENT]: vi.fn(() => buffer) }));
    const writes = (given) => given[KERNEL_ARGUMENT].mock.calls.splice(0).map(([use]) => use.writes);
    x.fill(3);
    await comm.allReduce(from, { into: to });
    expect([...(await into.read())]).toEqual([3, 3, 3, 3]);
    await Communicator.group(() => [
      comm.send(from, 0),
      comm.receive(to, 0),
      comm.broadcast(to),
      comm.allReduce(to),
    ]);
    expect([writes(from), writes(to)]).toEqual([
      [false, false],
      [true, true, true, true],
    ]);
  });

  test("a group is ordered where it ends, between work on other streams", async () => {
    const { gpu, nccl, comm, x } = await join();
    const [into, copy] = [gpu.zeros("f32", 4), gpu.zeros("f32", 4)];
    const [first, second, third] = [1, 2, 3].map(() => gpu.createStream());
    const release = await holdStream(first);
    const done = Communicator.group(() => {
      comm.allReduce(x, { into, stream: second });
      x.fill(7, { stream: first });
      x.close();
      expect(nccl.groupStart).not.toHaveBeenCalled();
    });
    copy.copyFrom(into, { stream: third });
    expect(await staysPending(done)).toBe(true);
    release();
    expect([...(await copy.read())]).toEqual([7, 7, 7, 7]);
    await done;
  });

  test.each([
    [
      "a dead peer",
      ({ nccl }) => Object.assign(nccl, { status: results.RemoteError }),
      { code: "ncclRemoteError" },
    ],
    ["abort()", ({ comm }) => comm.abort(), { code: "ERR_ABORTED" }],
    ["a signal", ({ controller }) => controller.abort(), { name: "AbortError" }],
    ["the timeout", () => {}, { code: "ERR_TIMEOUT" }],
  ])("%s rejects every pending call", async (_, cause, error) => {
    const { gpu, nccl, comm, x } = await join({ timeout: 1000 });
    const controller = new AbortController();
    await holdStream(gpu.stream);
    const calls = Promise.allSettled([comm.allReduce(x), comm.receive(x, 0, { signal: controller.signal })]);
    cause({ nccl, comm, controller });
    expect(await calls).toMatchObject([{ reason: error }, { reason: error }]);
    expect(() => comm.send(x, 0)).toThrow("send: the communicator has been aborted");
    comm.close();
    expect(nccl.promises.commAbort).toHaveBeenCalledOnce();
    expect(nccl.commFinalize).not.toHaveBeenCalled();
  });

  test("each call that times out has its own caller's stack", async () => {
    const { gpu, comm, x } = await join({ timeout: 1000 });
    await holdStream(gpu.stream);
    const sumGradients = () => comm.allReduce(x);
    const fetchWeights = () => comm.receive(x, 0);
    const [first, second] = await Promise.allSettled([sumGradients(), fetchWeights()]);
    expect(first.reason.stack).toMatch(/gave up after 1000 ms.*at sumGradients/s);
    expect(second.reason.stack).toMatch(/gave up after 1000 ms.*at fetchWeights/s);
  });

  test("a join that times out has its caller's stack", async () => {
    const { gpu, nccl, place } = start();
    nccl.status = results.InProgress;
    const joinTheRing = () => Communicator.create(gpu, { ...place, timeout: 20 });
    expect((await joinTheRing().catch((error) => error)).stack).toContain("at joinTheRing");
  });

  test("many pending calls share one listener on a signal, and leave none", async () => {
    const { gpu, comm, x } = await join();
    const { signal } = new AbortController();
    const release = await holdStream(gpu.stream);
    const calls = Array.from({ length: 12 }, () => comm.send(x, 0, { signal }));
    expect(getEventListeners(signal, "abort")).toHaveLength(1);
    release();
    await Promise.all(calls);
    expect(getEventListeners(signal, "abort")).toHaveLength(0);
  });

  test("a group whose function returns a promise throws, and leaves no rejection unhandled", async () => {
    const { comm, x } = await join();
    const unhandled = vi.fn();
    process.on("unhandledRejection", unhandled);
    onTestFinished(() => void process.off("unhandledRejection", unhandled));
    expect(() => Communicator.group(() => Promise.all([comm.send(x, 0)]))).toThrow("synchronous");
    await comm.send(x, 0);
    await nextTurn();
    expect(unhandled).not.toHaveBeenCalled();
  });

  test("ranks in one thread share a group, which waits for all of them and fails as one", async () => {
    const { nccl, place } = start();
    const gpus = Device.list();
    const comms = await Promise.all(gpus.map((gpu, rank) => Communicator.create(gpu, { ...place, rank })));
    const inputs = gpus.map((gpu) => gpu.from(Float32Array.of(gpu.index + 1)));
    const outputs = gpus.map((gpu) => gpu.zeros("f32", 1));
    const reduce = () =>
      Communicator.group(() => {
        for (const [rank, comm] of comms.entries()) comm.allReduce(inputs[rank], { into: outputs[rank] });
      });
    const release = await holdStream(gpus[1].stream, gpus[1]);
    const done = reduce();
    expect(await staysPending(done)).toBe(true);
    release();
    await done;
    expect(outputs.map((output) => output.readSync()[0])).toEqual([1, 2]);

    await holdStream(gpus[0].stream, gpus[0]);
    const failing = reduce();
    comms[1].abort();
    await expect(failing).rejects.toMatchObject({ code: "ERR_ABORTED" });
    expect(() => comms[0].send(inputs[0], 1)).toThrow("has been aborted");
    expect(nccl.promises.commAbort).toHaveBeenCalledTimes(2);
  });

  test("an inner group joins the outer one, unless it throws", async () => {
    const { nccl, comm, x } = await join();
    await Communicator.group(() => {
      Communicator.group(() => comm.receive(x, 0));
      expect(() => Communicator.group(() => [comm.send(x, 0), comm.send(x, 9)])).toThrow(RangeError);
    });
    expect([nccl.groupEnd, nccl.recv, nccl.send].map(({ mock }) => mock.calls.length)).toEqual([1, 1, 0]);
  });

  test("a buffer's hook hears of a call as a read or a write, before NCCL does", async () => {
    const { gpu, comm, x } = await join();
    const into = gpu.zeros("f32", 4);
    const heard = [];
    x.beforeAccess((access) => {
      heard.push(access);
      x.fill(3, { stream: gpu.createStream() });
    });
    into.beforeAccess((access) => heard.push(access));
    await comm.allReduce(x, { into });
    expect(heard).toEqual(["read", "write"]);
    expect([...(await into.read())]).toEqual([3, 3, 3, 3]);
  });

  test("a capture refuses a call", async () => {
    const { gpu, comm, x } = await join();
    expect(() => gpu.capture(() => comm.allReduce(x))).toThrow("allReduce cannot be captured");
  });

  test("closing lets pending calls finish first", async () => {
    const { gpu, nccl, comm, x } = await join();
    const release = await holdStream(gpu.stream);
    const sent = comm.send(x, 0);
    comm.close();
    expect(() => comm.send(x, 0)).toThrow("the communicator is closed");
    expect(await staysPending(sent)).toBe(true);
    expect(nccl.commFinalize).not.toHaveBeenCalled();
    release();
    await sent;
    await vi.waitFor(() => expect(nccl.promises.commDestroy).toHaveBeenCalledOnce());
  });

  test("a forgotten communicator is closed", async () => {
    const { gpu, nccl, place } = start();
    await Communicator.create(gpu, place).then(() => {});
    await collectGarbage();
    await vi.waitFor(() => expect(nccl.promises.commDestroy).toHaveBeenCalledOnce());
  });
});
