import { describeWith, gpu as realGpu } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { Device, Kernel, pointer } from "../../src/index.ts";
import { collectGarbage, holdStream } from "../support/device.ts";

const gpu = Device.get();
const ONE = { threads: 1 };
const module = await gpu.compile(`
  __global__ void mangled(int* x, int by) { *x += by; }
  extern "C" __global__ void plain(int* x, float by) { *x *= by; }`);
const { mangled, plain } = module.kernels;

test("a foreign kernel has the signature of its symbol, or a declared one that fits the driver's", async () => {
  using x = gpu.from(Int32Array.of(1));
  const add = Kernel.fromHandle(gpu, mangled.handle);
  add.launch(ONE, x, 2);
  Kernel.fromHandle(gpu, plain.handle, { signature: [pointer("i32"), "f32"] }).launch(ONE, x, 3);
  expect([add.name, await x.read()]).toEqual(["mangled", Int32Array.of(9)]);
  expect(() => add.launch(ONE, x, 0.5)).toThrow("parameter 2");
  expect(() => Kernel.fromHandle(gpu, plain.handle).launch(ONE, x, 3)).toThrow("{ signature:");
  expect(() => Kernel.fromHandle(gpu, plain.handle, { signature: [pointer("i32"), "f64"] })).toThrow(
    "has 4 bytes",
  );
});

test.each([[0n], [5], [undefined]])("%s is no kernel's handle", (handle) => {
  expect(() => Kernel.fromHandle(gpu, handle)).toThrow("fromHandle needs a CUfunction");
});

test("the owner lasts until the kernel's launches have run, and no longer", async () => {
  using x = gpu.zeros("i32", 1);
  const release = await holdStream(gpu.stream);
  const owner = new WeakRef({});
  (() => Kernel.fromHandle(gpu, mangled.handle, { owner: owner.deref() }).launch(ONE, x, 1))();
  await collectGarbage();
  expect(owner.deref()).toBeDefined();
  release();
  await x.ready();
  await expect.poll(() => collectGarbage().then(() => owner.deref() === undefined)).toBe(true);
});

describeWith(realGpu, "a library's kernel", () => {
  test("is taken in by its CUkernel", async () => {
    const { bindings } = gpu.context.port;
    const library = bindings.libraryLoadData(module.code.bytes(), null, null);
    using x = gpu.zeros("i32", 1);
    Kernel.fromHandle(gpu, bindings.libraryGetKernel(library, mangled.symbol), { kind: "kernel" }).launch(
      ONE,
      x,
      4,
    );
    expect(await x.read()).toEqual(Int32Array.of(4));
    bindings.libraryUnload(library);
  });
});
