import { describeWith, gpu as realGpu, runNode } from "@cuda-node/testing";
import fc from "fast-check";
import { afterEach, describe, expect, test } from "vitest";
import { CudaError, KernelError, pointer, StridedView, status } from "../../src/index.ts";
import { add, drain, gpu, ints, lookUp, ONE, outcomeOf, pick, race, set, table } from "../support/checked.ts";
import { holdStream } from "../support/device.ts";

afterEach(drain);

const PAST = "Index 7 is past 3.";

function failed(buffer = ints(0, 0)) {
  lookUp(buffer, 7);
  return buffer;
}

test("a status that is set rejects the read with its message, and the device stays usable", async () => {
  using bad = ints(0);
  using good = ints(0);
  lookUp(bad, -5);
  lookUp(good, 1);
  const error = await bad.read().catch((caught) => caught);
  expect(error).toBeInstanceOf(KernelError);
  expect(error).toBeInstanceOf(CudaError);
  expect(error).toMatchObject({
    code: "ERR_KERNEL_STATUS",
    message: "Index -5 is negative.",
    kernel: "pick",
    number: 2,
    values: [-5n, 3n, 0n],
  });
  expect([await outcomeOf(good), await outcomeOf(table)]).toEqual([20, 10]);
});

test("one failure among many launches in a row spoils what depends on it, and nothing else", async () => {
  const [good, bad] = [ints(1), ints(7)];
  const [early, spoiled, late, derived] = [ints(0), ints(0), ints(0), ints(0)];
  for (let turn = 0; turn < 300; turn++) {
    pick.launch(ONE, early, table, good);
    pick.launch(ONE, spoiled, table, turn === 150 ? bad : good);
    pick.launch(ONE, late, table.subarray(1), good);
  }
  pick.launch(ONE, derived, spoiled, ints(0));
  expect(await Promise.all([early, spoiled, late, derived].map(outcomeOf))).toEqual([6000, PAST, 9000, PAST]);
});

test("a kernel with no status passes a failure on, however often it has run without one", async () => {
  const [sound, spoiled, apart] = [ints(0), ints(0), ints(0)];
  for (let turn = 0; turn < 3; turn++) add.launch(ONE, sound, table);
  const bad = failed();
  for (let turn = 0; turn < 3; turn++) {
    add.launch(ONE, spoiled, turn === 1 ? bad : table);
    add.launch(ONE, apart, table);
  }
  expect(await Promise.all([sound, spoiled, apart].map(outcomeOf))).toEqual([30, PAST, 30]);
});

test.each([9n, 2n ** 32n, 2n ** 64n - 1n])(
  "a status of %s, which has no message, is still a failure",
  async (number) => {
    using x = ints(0);
    set.launch(ONE, x, number);
    await expect(x.read()).rejects.toThrow(`set set its status to ${BigInt.asIntN(64, number)}`);
  },
);

test("a failure shows through a wrap, and overwriting the wrap alone does not clear it", async () => {
  using x = ints(0, 0);
  using tail = gpu.wrap(x.address + 4n, "i32", 1);
  failed(tail);
  await expect(x.read()).rejects.toThrow(PAST);
  tail.fill(1);
  await expect(tail.read()).rejects.toThrow(PAST);
  x.fill(2);
  expect(await tail.read()).toEqual(Int32Array.of(2));
});

test("exactly one of many threads wins the status", async () => {
  for (let round = 0; round < 8; round++) {
    using winners = gpu.zeros("u64", 2);
    race.launch({ grid: 132, block: 64 }, winners);
    const { values } = await winners.ready().catch((error) => error);
    winners.clearFailure();
    expect(await winners.read()).toEqual(BigUint64Array.of(1n, values[0]));
  }
});

test("every wait on the results rejects, through any view and however often", async () => {
  using x = failed();
  using large = failed(gpu.zeros("i32", 1 << 20));
  using pinned = gpu.allocPinned("i32", 2);
  pinned.copyFrom(x);
  const view = new StridedView(x, [1], { offset: 1 });
  const waits = [
    x.read(),
    x.ready(),
    x.share(),
    x.subarray(1).read(),
    view.read(),
    large.read(),
    pinned.ready(),
  ];
  await Promise.all(waits.map((wait) => expect(wait).rejects.toThrow(PAST)));
  for (const use of [() => x.readSync(), () => x.readySync(), () => pinned.array, () => view.toDLPack()])
    expect(use).toThrow(PAST);
});

test("a read reports what came before it, and nothing later", async () => {
  using x = ints(0);
  const release = await holdStream(gpu.stream);
  lookUp(x, 0);
  const before = outcomeOf(x);
  lookUp(x, 7);
  const between = outcomeOf(x);
  x.fill(4);
  release();
  expect([await before, await between, await outcomeOf(x)]).toEqual([10, PAST, 4]);
});

test("the first failure of a chain is reported, until there is news", async () => {
  using x = failed();
  lookUp(x, 8);
  expect(await outcomeOf(x)).toBe(PAST);
  await gpu.synchronize();
  lookUp(x, 9);
  expect(await outcomeOf(x)).toBe("Index 9 is past 3.");
});

describe("overwriting", () => {
  const WAYS = {
    write: (x) => x.write(new Int32Array(x.length).fill(5)),
    upload: (x) => x.upload(new Int32Array(x.length).fill(5)),
    fill: (x) => x.as("u32").fill(5),
    copyFrom: (x) => x.copyFrom(ints(5, 5).subarray(0, x.length)),
    copyBatch: (x) =>
      gpu.copyBatch([
        { to: x, from: ints(5, 5).subarray(0, x.length) },
        { to: ints(0, 0), from: failed() },
      ]),
    "a view's write": (x) => new StridedView(x, [x.length]).write(new Int32Array(x.length).fill(5)),
  };

  test.each(Object.keys(WAYS))("by %s clears a failure, but only for the whole buffer", async (way) => {
    using x = failed();
    await WAYS[way](x.subarray(0, 1));
    expect(await outcomeOf(x)).toBe(PAST);
    await WAYS[way](x);
    expect(await outcomeOf(x)).toBe(5);
  });

  test("a buffer from itself clears nothing", async () => {
    using x = failed();
    x.copyFrom(x);
    expect(await outcomeOf(x)).toBe(PAST);
  });

  describeWith(realGpu, "on a GPU", () => {
    test("what was a whole growable buffer clears nothing once it has grown", async () => {
      using x = gpu.allocGrowable("i32", 1, { maxLength: 2 });
      const first = x.subarray();
      x.grow(2);
      failed(x.subarray(1));
      first.fill(0);
      expect(await outcomeOf(x)).toBe(PAST);
    });
  });

  test("is not needed for memory that is used again", async () => {
    failed().close();
    using x = gpu.allocUnsafe("i32", 2);
    await x.ready();
  });
});

describe("synchronize", () => {
  test("rejects once for a failure that no wait has reported, even if its results are gone", async () => {
    failed().close();
    await expect(gpu.synchronize()).rejects.toThrow(PAST);
    await gpu.synchronize();
    failed().close();
    expect(() => gpu.synchronizeSync()).toThrow(PAST);
  });

  test("passes over one that was reported, but not over another beside it", async () => {
    using x = failed();
    using y = ints(0);
    lookUp(y, 8);
    expect(await outcomeOf(x)).toBe(PAST);
    await expect(gpu.synchronize()).rejects.toThrow("Index 8");
    expect(await outcomeOf(y)).toBe("Index 8 is past 3.");
  });

  test("of a stream reports only that stream's", async () => {
    using stream = gpu.createStream();
    using x = ints(0);
    lookUp(x, 7, stream);
    await gpu.stream.synchronize();
    expect(() => stream.synchronizeSync()).toThrow(PAST);
    x.fill(0);
    lookUp(x, 8, stream);
    await expect(stream.synchronize()).rejects.toThrow("Index 8");
  });
});

test("a failure passes through another library's work, but does not stay with its handle", async () => {
  using handle = gpu.adopt({}, () => {});
  const [bad, good] = [failed(), ints(0)].map((from) => {
    const to = ints(1);
    gpu.stream.enqueue({ name: "work", reads: [from], writes: [to, handle] }, () => {});
    return to;
  });
  expect([await outcomeOf(bad), await outcomeOf(good)]).toEqual([PAST, 1]);
});

test("a failure passes through a module's variables until it is cleared", async () => {
  using module = await gpu.compile(
    `__device__ int total;
     __global__ void put(unsigned long long* status) { total = 3; *status = 1; }
     __global__ void get(int* to) { *to = total; }`,
    { signatures: { put: [status(["No."])], get: [pointer("i32")] } },
  );
  const got = () => {
    const to = ints(0);
    module.kernels.get.launch(ONE, to);
    return outcomeOf(to);
  };
  module.kernels.put.launch(ONE);
  expect(await got()).toBe("No.");
  module.global("total", "i32").clearFailure();
  expect(await got()).toBe(3);
});

test("a late failure on a manual stream is not hidden by another's success", async () => {
  using slow = gpu.createStream({ ordering: "manual" });
  using quick = gpu.createStream({ ordering: "manual" });
  using x = ints(0, 0);
  using indices = ints(7, 0);
  await gpu.synchronize();
  const release = await holdStream(slow);
  pick.launch({ ...ONE, stream: slow }, x, table, indices);
  pick.launch({ ...ONE, stream: quick }, x.subarray(1), table, indices.subarray(1));
  await quick.synchronize();
  release();
  await expect(x.ready()).rejects.toThrow(PAST);
});

test("a failure outlasts the reuse of its status, and is blamed on no later launch", async () => {
  using early = failed();
  using index = ints(0);
  using sound = ints(0);
  using derived = ints(0);
  add.launch(ONE, derived, early);
  for (let i = 0; i < 10_000; i++) pick.launch(ONE, i % 2 ? sound : derived, table, index);
  expect([await outcomeOf(sound), await outcomeOf(derived), await outcomeOf(early)]).toEqual([
    50_000,
    PAST,
    PAST,
  ]);
});

test("a long chain of launches with no await keeps no more than its end", { timeout: 120_000 }, async () => {
  const outcome = await runNode(
    `import { Device, pointer, status } from "@cuda-node/core";
     const gpu = Device.get();
     const { step } = (await gpu.compile(
       "__global__ void step(int* to, const int* from, unsigned long long* status) { *to = *from + 1; }",
       { signatures: { step: [pointer("i32"), pointer("i32", { const: true }), status(["No."])] } },
     )).kernels;
     const streams = [gpu.stream, gpu.createStream()];
     let [x, y] = [gpu.zeros("i32", 1), gpu.zeros("i32", 1)];
     function heapAfter(count) {
       for (let i = 0; i < count; i++, [x, y] = [y, x]) {
         step.launch({ threads: 1, stream: streams[(i >> 6) & 1] }, y, x);
         // As a real driver's full queue does. It settles no status.
         if (i % 500 === 0) streams[(i >> 6) & 1].record().synchronizeSync();
       }
       gc();
       return process.memoryUsage().heapUsed;
     }
     const [first, second] = [heapAfter(20_000), heapAfter(80_000)];
     console.log(JSON.stringify([x.readSync()[0], second - first]));`,
    { flags: ["--expose-gc"], timeout: 110_000 },
  );
  expect(outcome.stderr).toBe("");
  const [value, growth] = JSON.parse(outcome.stdout);
  expect(value).toBe(100_000);
  // Keeping each launch's record would take over 10 MB.
  expect(growth).toBeLessThan(2e6);
});

test("random programs fail exactly where their data flows, on streams and in graphs", async () => {
  const streams = [gpu.stream, gpu.createStream(), gpu.createStream()];
  const [good, bad] = [ints(0), ints(7)];
  const place = fc.nat(3);
  const step = fc.tuple(
    fc.constantFrom("pass", "pass", "fail", "add", "add", "copy", "fill", "clear"),
    place,
    place,
    fc.nat(2),
  );
  const part = fc.tuple(
    fc.array(step, { maxLength: 8 }),
    fc.constantFrom("streams", "capture", "child"),
    fc.boolean(),
  );
  const property = fc.asyncProperty(fc.array(part, { maxLength: 5 }), async (parts) => {
    const buffers = Array.from({ length: 4 }, () => ints(0));
    const spoiled = buffers.map(() => false);
    const reads = [];
    const run = (steps) => {
      for (const [kind, a, b, lane] of steps) {
        const [to, from, stream] = [buffers[a], buffers[b], streams[lane]];
        if (kind === "add") add.launch({ ...ONE, stream }, to, from);
        else if (kind === "copy") to.copyFrom(from, { stream });
        else if (kind === "fill") to.fill(0, { stream });
        else if (kind === "clear") to.clearFailure();
        else pick.launch({ ...ONE, stream }, to, from, kind === "fail" ? bad : good);
      }
    };
    const model = (steps) => {
      for (const [kind, a, b] of steps) {
        if (kind === "fill" || kind === "clear") spoiled[a] = false;
        else spoiled[a] = kind === "fail" || spoiled[b] || (kind !== "copy" && spoiled[a]);
      }
      for (const [index, buffer] of buffers.entries())
        reads.push([outcomeOf(buffer).then((outcome) => typeof outcome === "string"), spoiled[index]]);
    };
    for (const [steps, form, waits] of parts) {
      if (form === "streams") run(steps);
      else {
        using definition = gpu.createGraphDefinition();
        if (form === "child") definition.capture(() => run(steps));
        using graph = form === "child" ? definition.instantiate() : gpu.capture(() => run(steps));
        graph.launch({ stream: streams[1] });
        model(steps);
        graph.launch();
      }
      model(steps);
      if (waits) await drain();
    }
    expect(await Promise.all(reads.map(([read]) => read))).toEqual(reads.map(([, expected]) => expected));
    for (const buffer of buffers) buffer.close();
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test("zeros inside a capture is sound again at each launch", async () => {
  using source = ints(1, 2);
  const made = [];
  using graph = gpu.capture(() => {
    made.push(gpu.zeros("i32", 3));
    made[0].subarray(0, 2).copyFrom(source);
  });
  using zeros = made[0];
  failed(source);
  graph.launch();
  expect(await outcomeOf(zeros)).toBe(PAST);
  source.fill(5);
  graph.launch();
  expect(await outcomeOf(zeros)).toBe(5);
});

test("overwriting a wrap makes the memory sound only if it covers all of it", async () => {
  using x = failed();
  using part = gpu.wrap(x.address, "i32", 1);
  using whole = gpu.wrap(x.address, "i32", 2);
  part.fill(4);
  expect(await outcomeOf(x)).toBe(PAST);
  whole.fill(5);
  expect([await outcomeOf(x), await outcomeOf(whole)]).toEqual([5, 5]);
});
