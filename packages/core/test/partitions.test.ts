import { describeWith, gpu as realGpu } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { supports } from "../src/backend/features.ts";
import { Device } from "../src/index.ts";

const gpu = Device.get();
const total = gpu.properties.multiprocessors;
const hasOptions = supports(gpu.context.port, "Partition options");
const newerDriver = { name: "bindings-13 and a driver for CUDA 13.1", required: false, present: hasOptions };
const olderDriver = {
  name: "bindings-12 or a driver before CUDA 13.1",
  required: false,
  present: !hasOptions,
};

/** Closes the parts, and checks that kernels ran on as many multiprocessors as each has, and none in two. */
async function expectDisjoint(parts) {
  using module = await gpu.compile(`__global__ void where(unsigned* seen) {
    unsigned id; asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
    for (long long start = clock64(); clock64() - start < 20000;) {}
    seen[id] = 1;
  }`);
  const sets = [];
  for (const part of parts) {
    using stream = part.createStream();
    part.close();
    using seen = gpu.zeros("u32", 1024);
    module.kernels.where.launch({ grid: 8192, block: 256, stream }, seen);
    sets.push([...(await seen.read())].flatMap((flag, id) => (flag ? [id] : [])));
  }
  expect(sets.map((set) => set.length)).toEqual(parts.map((part) => part.multiprocessors));
  expect(new Set(sets.flat()).size).toBe(sets.flat().length);
  return sets.map((set) => set.length);
}

test.each([
  [["rest", 1], /only the last part can be "rest"/],
  [[0], /createPartitions\[0\] needs an integer from 1/],
  [[null], /createPartitions\[0\] needs an object of options/],
  [[{}], /createPartitions\[0\]: multiprocessors needs an integer/],
  [[{ multiprocessors: 1, coschedule: 2 }], /unknown option "coschedule"/],
  [[{ multiprocessors: 1, coscheduled: 3 }], /coscheduled needs an even number, got 3/],
  [[{ multiprocessors: 1, workQueues: 0 }], /workQueues needs an integer from 1/],
])("the parts %j are misuse", (parts, message) => {
  expect(() => gpu.createPartitions(parts)).toThrow(message);
});

describeWith(realGpu, "partitions", () => {
  test("run their kernels on multiprocessors that do not overlap", async () => {
    const [first, rest] = await expectDisjoint(gpu.createPartitions([10, { multiprocessors: "rest" }]));
    const leavesRemainder = !hasOptions && gpu.context.port.driverVersion >= 13010;
    expect([first >= 10, first + rest === total]).toEqual([true, !leavesRemainder]);
    expect(() => gpu.createPartitions([total, 1])).toThrow(/does not fit/);
  });
});

describeWith([realGpu, olderDriver], "partition options that are too new", () => {
  test.each([{ coscheduled: 2 }, { workQueues: 2 }])("%j says what it needs", (options) => {
    expect(() => gpu.createPartitions([{ multiprocessors: 8, ...options }])).toThrow(
      /need bindings-13 .* CUDA 13.1/,
    );
  });
});

describeWith([realGpu, newerDriver], "partition options", () => {
  test.each([
    [{ multiprocessors: 5, coscheduled: 2 }, 6],
    [{ multiprocessors: 10, backfill: true }, 10],
    [{ multiprocessors: 4, coscheduled: 2, preferredCoscheduled: 4 }, 4],
  ])("%j gives %i multiprocessors", async (options, size) => {
    expect(await expectDisjoint(gpu.createPartitions([options, "rest"]))).toEqual([size, total - size]);
  });

  test("a shape that does not fit is named", () => {
    const parts = [
      { multiprocessors: total, coscheduled: 2 },
      { multiprocessors: 2, coscheduled: 2 },
    ];
    expect(() => gpu.createPartitions(parts)).toThrow(/does not fit .* in groups of \[2, 2\]/);
  });

  test("the driver holds the work queues that a part asked for", async () => {
    const { greenCtxGetDevResource, CUdevResourceType, CUdevWorkqueueConfigScope } = gpu.context.driver;
    const parts = gpu.createPartitions([
      { multiprocessors: 16, workQueues: 2 },
      { multiprocessors: "rest", workQueues: 3 },
    ]);
    const sharingScope = CUdevWorkqueueConfigScope.GREEN_CTX_BALANCED;
    expect(
      parts.map(({ handle }) => greenCtxGetDevResource(handle, CUdevResourceType.WORKQUEUE_CONFIG).wqConfig),
    ).toMatchObject([2, 3].map((wqConcurrencyLimit) => ({ wqConcurrencyLimit, sharingScope })));
    await expectDisjoint(parts);
  });
});
