// Random programs over several streams, compared with doing each step at once on plain arrays.
import { reset } from "@cuda-node/emulator";
import { describeWith } from "@cuda-node/testing";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { Device } from "../src/index.ts";
import { Resource } from "../src/queue/resource.ts";
import { Timeline } from "../src/queue/timeline.ts";
import { commonKernels, emulator, pattern, sameBytes } from "./support/device.ts";

const SLOTS = 4;
const KERNEL_ELEMENTS = 64;
// One length that is staged and reused, and one that is sliced and freed.
const LENGTHS = [KERNEL_ELEMENTS, (1 << 18) + 1];
const ACTIONS = [
  "allocate",
  "write",
  "fill",
  "add",
  "mix",
  "copy",
  "read",
  "close",
  "forget",
  "collect",
  "ready",
  "renew",
  "pause",
];

const step = fc.record({
  action: fc.constantFrom(...ACTIONS, "add", "mix", "mix", "copy", "read"),
  a: fc.nat(SLOTS - 1),
  b: fc.nat(SLOTS - 1),
  stream: fc.nat(2),
  value: fc.nat(1000),
});
const programs = fc.sample(
  fc.tuple(fc.constantFrom(...LENGTHS), fc.array(step, { minLength: 30, maxLength: 60 })),
  {
    seed: 20260101,
    numRuns: 30,
  },
);

/** Whether every read gave what the plain arrays held at that step. */
async function agrees(gpu, length, steps) {
  const { add, mix } = await commonKernels(gpu);
  const streams = [gpu.stream, gpu.createStream(), gpu.createStream()];
  const slots = [];
  const checks = [];
  const check = ({ buffer, model }, stream) => {
    const expected = model.slice();
    checks.push(
      buffer.read({ stream }).then(
        (got) => sameBytes(got, expected),
        (error) => error,
      ),
    );
  };
  const allocate = (index, value, stream) => {
    const method = ["alloc", "alloc", "alloc", "allocPinned"][value % 4];
    const buffer = gpu[method]("u32", length, { stream });
    buffer.fill(value, { stream });
    slots[index] = { buffer, model: new Uint32Array(length).fill(value) };
  };

  for (const { action, a, b, stream: which, value } of steps) {
    const stream = streams[which];
    for (const index of [a, b]) if (!slots[index]) allocate(index, value + index, stream);
    const [x, y] = [slots[a], slots[b]];
    const config = { threads: KERNEL_ELEMENTS, stream };
    const actions = {
      allocate() {
        x.buffer.close();
        allocate(a, value, stream);
      },
      write() {
        x.model = pattern(length, value);
        x.buffer.write(x.model, { stream });
      },
      fill() {
        x.buffer.fill(value, { stream });
        x.model.fill(value);
      },
      add() {
        add.launch(config, x.buffer, value, KERNEL_ELEMENTS);
        for (let i = 0; i < KERNEL_ELEMENTS; i++) x.model[i] += value;
      },
      mix() {
        mix.launch(config, x.buffer, y.buffer, KERNEL_ELEMENTS);
        for (let i = 0; i < KERNEL_ELEMENTS; i++) x.model[i] = x.model[i] * 3 + y.model[i];
      },
      copy() {
        x.buffer.copyFrom(y.buffer, { stream });
        x.model.set(y.model);
      },
      read: () => check(x, stream),
      close() {
        x.buffer.close();
        slots[a] = undefined;
      },
      forget() {
        slots[a] = undefined;
      },
      async collect() {
        if (value % 4 === 0) globalThis.gc();
        await new Promise(setImmediate);
      },
      ready: () => x.buffer.ready(),
      renew() {
        stream.close();
        streams[which] = gpu.createStream();
      },
      pause: () => new Promise(setImmediate),
    };
    const waiting = actions[action]();
    if (waiting) await waiting;
  }
  for (const slot of slots.filter(Boolean)) {
    check(slot, gpu.stream);
    slot.buffer.close();
  }
  for (const stream of streams) stream.close();
  const outcomes = await Promise.all(checks);
  const failure = outcomes.find((outcome) => outcome instanceof Error);
  if (failure) throw failure;
  return outcomes.every(Boolean);
}

test("random work on several streams gives the results of doing it one step at a time", async () => {
  for (const [index, [length, steps]] of programs.entries()) {
    expect(await agrees(Device.get(), length, steps), `program ${index}`).toBe(true);
  }
});

describeWith(emulator, "the model notices", () => {
  afterEach(() => {
    vi.restoreAllMocks();
    reset();
  });

  async function someProgramFails() {
    for (const [length, steps] of programs) {
      const agreed = await agrees(Device.get(), length, steps).catch((error) => {
        expect(error.code).toBe("CUDA_ERROR_ILLEGAL_ADDRESS");
        return false;
      });
      if (!agreed) return true;
    }
    return false;
  }

  test("when streams do not wait for each other", async () => {
    vi.spyOn(Timeline.prototype, "follow").mockImplementation(() => {});
    expect(await someProgramFails()).toBe(true);
  });

  test("when release does not wait for queued work", async () => {
    vi.spyOn(Resource.prototype, "pendingUse").mockReturnValue(undefined);
    expect(await someProgramFails()).toBe(true);
  });
});
