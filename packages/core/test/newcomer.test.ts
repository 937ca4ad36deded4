// The mistakes of a first hour, and what core says to each.
import { getEventListeners } from "node:events";
import { inspect } from "node:util";
import { runNode } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { compile, Device, StridedView } from "../src/index.ts";
import { commonKernels, emulated } from "./support/device.ts";

test("a device says whether it is emulated", async () => {
  expect(Device.get().emulated).toBe(emulated);
  const script = `import { configure, Device } from "@cuda-node/core";
    configure({ emulate: 1 });
    console.log(String(Device.get().emulated));`;
  expect((await runNode(script, { env: { CUDA_NODE_EMULATE: "0" } })).stdout.trim()).toBe("true");
});

test("every resource knows its device, even once it is closed", async () => {
  const gpu = Device.list().at(-1);
  const module = await gpu.compile("__global__ void nothing() {}");
  const x = gpu.zeros("f32", 4);
  const made = [
    module,
    x,
    x.subarray(1),
    gpu.allocPinned("f32", 1),
    gpu.allocPitched("f32", [2, 2]),
    gpu.createPool(),
    gpu.createStream(),
    gpu.createEvent(),
    gpu.createGraphDefinition(),
    gpu.capture(() => x.fill(1)),
  ];
  for (const resource of made) resource.close();
  expect(made.filter(({ closed }) => !closed)).toEqual([]);
  for (const resource of [...made, gpu.stream, module.kernels.nothing]) expect(resource.device).toBe(gpu);
});

test("a strided view has a blocking read too", () => {
  using x = Device.get().from(Uint8Array.of(1, 2, 3, 4, 5, 6));
  expect(new StridedView(x, [2, 3]).slice([0, 2], [1, 3]).readSync()).toEqual(Uint8Array.of(2, 3, 5, 6));
});

test("many compiles share one listener on a signal, and leave none", async () => {
  const { signal } = new AbortController();
  const compiles = Array.from({ length: 12 }, () => compile("", { arch: "sm_80", signal }));
  expect(getEventListeners(signal, "abort")).toHaveLength(1);
  await Promise.all(compiles);
  expect(getEventListeners(signal, "abort")).toHaveLength(0);
});

test("a Device is not made with new", () => {
  expect(() => new Device(0)).toThrow("Use Device.get(index).");
});

test.each([
  ["int", "i32"],
  ["float", "f32"],
  ["double", "f64"],
  ["float32", "f32"],
  ["uint8", "u8"],
  ["int64", "i64"],
  ["bfloat16", "bf16"],
])("the type %s is answered with %s", (given, meant) => {
  expect(() => Device.get().zeros(given, 1)).toThrow(`Did you mean "${meant}"?`);
});

test("an attribute's full C name is answered with ours", () => {
  expect(() => Device.get().attribute("CU_DEVICE_ATTRIBUTE_WARP_SIZE")).toThrow('Did you mean "WARP_SIZE"?');
});

test("a path given to load as text is answered with { file }", async () => {
  await expect(Device.get().load("out/blur.ptx")).rejects.toThrow('pass { file: "out/blur.ptx" }');
});

test("a launch with no configuration asks for one", async () => {
  const { add } = await commonKernels();
  using x = Device.get().zeros("u32", 1);
  expect(() => add.launch(x, 1, 1)).toThrow(
    "add needs { threads } or { grid, block } first, got a u32 buffer.",
  );
});

test("the built package calls a class by its own name", async () => {
  const script = `import { Device, StridedView } from "@cuda-node/core";
    const x = Device.get().zeros("f32", 1);
    x.copyFrom(new StridedView(x, [1]));`;
  expect((await runNode(script)).stderr).toContain("got a StridedView.");
});

test("printing a stream, code or a definition gives one line", async () => {
  const gpu = Device.get();
  expect(inspect(gpu.stream)).toBe("Stream(device 0, automatic)");
  expect(inspect(await compile("", { arch: "sm_80", name: "k.cu" }))).toBe("ObjectCode(k.cu: cubin sm_80)");
  using x = gpu.zeros("f32", 1);
  using definition = gpu.createGraphDefinition();
  expect(inspect([definition.fill(x, 1), definition.join(), definition])).toBe(
    "[ GraphNode(0) fill, GraphNode(1) empty, GraphDefinition(2 nodes) ]",
  );
});
