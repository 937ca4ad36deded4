import { addon } from "@cuda-node/native/internal";
import { describeWith, gpu as realGpu, runNode } from "@cuda-node/testing";
import { expect, test, vi } from "vitest";
import { Device } from "../src/index.ts";
import { holdStream, staysPending } from "./support/device.ts";

const gpu = Device.get();

test("a stream calls functions in order, after its work and before a wait for it ends", async () => {
  using stream = gpu.createStream();
  const calls = [];
  const release = await holdStream(stream);
  for (const name of ["first", "second"]) stream.host(() => calls.push(name));
  expect([await staysPending(stream.synchronize()), calls]).toEqual([true, []]);
  release();
  stream.synchronizeSync();
  expect(calls).toEqual(["first", "second"]);
});

test("a function that waits finishes before the next one begins", async () => {
  using x = gpu.zeros("i32", 1);
  const calls = [];
  for (const n of [1, 2, 3]) gpu.stream.host(() => calls.push(n + x.readSync()[0]));
  await gpu.synchronize();
  expect(calls).toEqual([1, 2, 3]);
});

test("a captured function is called at each launch, and not before", async () => {
  const callback = vi.fn();
  using graph = gpu.capture(() => gpu.stream.host(callback));
  await gpu.synchronize();
  expect(callback).not.toHaveBeenCalled();
  for (let i = 0; i < 3; i++) graph.launch();
  await gpu.synchronize();
  expect(callback).toHaveBeenCalledTimes(3);
});

test("a process lasts until its stream's function has been called", async () => {
  const program = `import { Device } from "@cuda-node/core"; Device.get().stream.host(() => console.log("called"));`;
  expect(await runNode(program)).toMatchObject({ code: 0, stdout: "called\n" });
});

test.each([
  [undefined, /a function, or a C function's/],
  [5n, /a function, or a C function's/],
  [{ address: 0n }, /address needs an address/],
  [{ address: 8n, userData: 1 }, /userData needs a bigint/],
  [{ address: 8n, write: [] }, /unknown option/],
])("%o is no host function", (given, message) => {
  expect(() => gpu.stream.host(given)).toThrow(message);
});

describeWith(realGpu, "a C function", () => {
  test.each(["stream", "capture", "definition"])(
    "in a %s is ordered by the memory that it names",
    async (place) => {
      using seconds = gpu.allocPinned("i64", 1);
      using copy = gpu.zeros("i64", 1);
      using stream = gpu.createStream();
      const address = addon().symbol(addon().findLoaded("libc.so.6"), "time");
      const time = { address, userData: seconds.address, writes: [seconds] };
      using definition = gpu.createGraphDefinition();
      definition.host(time);
      using graph = place === "capture" ? gpu.capture(() => stream.host(time)) : definition.instantiate();
      graph.upload();
      await gpu.synchronize();
      const release = await holdStream(stream);
      if (place === "stream") stream.host(time);
      else graph.launch({ stream });
      copy.copyFrom(seconds);
      release();
      expect(Number((await copy.read())[0])).toBeCloseTo(Date.now() / 1000, -2);
    },
  );
});
