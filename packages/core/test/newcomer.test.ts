// The mistakes of a first hour, and what core says to each.
import { inspect } from "node:util";
import { runNode } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { compile, Device } from "../src/index.ts";
import { commonKernels, emulated } from "./support/device.ts";

test("a device says whether it is emulated", async () => {
  expect(Device.get().emulated).toBe(emulated);
  const script = `import { configure, Device } from "@cuda-node/core";
    configure({ emulate: 1 });
    console.log(String(Device.get().emulated));`;
  expect((await runNode(script, { env: { CUDA_NODE_EMULATE: "0" } })).stdout.trim()).toBe("true");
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

test("printing code or a definition gives one line", async () => {
  const gpu = Device.get();
  expect(inspect(await compile("", { arch: "sm_80", name: "k.cu" }))).toBe("ObjectCode(k.cu: cubin sm_80)");
  using x = gpu.zeros("f32", 1);
  using definition = gpu.createGraphDefinition();
  expect(inspect([definition.fill(x, 1), definition.join(), definition])).toBe(
    "[ GraphNode(0) fill, GraphNode(1) empty, GraphDefinition(2 nodes) ]",
  );
});
