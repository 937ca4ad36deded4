import { describeWith, gpu as realGpu } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { tool } from "../../src/compiler/tools.ts";
import { compile, Device, link, ObjectCode } from "../../src/index.ts";
import { runAwaited } from "../../src/platform/work.ts";

const SOURCES = [
  `struct Step { int by; }; __device__ int outer(int);
   extern "C" __global__ void run(int* x, Step step) { *x = outer(*x) + step.by; }`,
  "__device__ int inner(int); __device__ int outer(int x) { return 3 * inner(x); }",
  "__device__ int inner(int x) { return x + 1; }",
];
const objectsFor = (options) => Promise.all(SOURCES.map((source) => compile(source, options)));
const { major, minor } = (await runAwaited(tool("nvjitlink"))).version();
const isAble = major >= 13;
const hasLto = major * 100 + minor >= 1302;
const KINDS = [{ relocatable: true }, ...(hasLto ? [{ output: "ltoir" }] : [])];

async function resultOf(code) {
  using module = await Device.get().load(code);
  using x = Device.get().from(Int32Array.of(5));
  module.kernels.run.launch({ threads: 1 }, x, { by: 2 });
  return (await x.read())[0];
}

test.runIf(!hasLto)("an incremental link names the linker that it needs", async () => {
  const objects = await objectsFor({
    arch: "sm_80",
    ...(isAble ? { output: "ltoir" } : { relocatable: true }),
  });
  await expect(link(objects, { relocatable: true })).rejects.toThrow("needs a recent nvJitLink of CUDA 13");
});

test.runIf(isAble).each(KINDS)(
  "an incremental link of %j leaves functions for a later one, and keeps the signatures",
  async (options) => {
    const [first, second, third] = await objectsFor({ arch: "sm_80", ...options });
    await expect(link([first, second])).rejects.toThrow("inner");
    const partial = ObjectCode.from((await link([first, second], { relocatable: true })).serialize());
    expect(partial.images).toMatchObject([{ kind: "cubin", archs: ["sm_80"] }]);
    await expect(link([partial])).rejects.toThrow("inner");
    expect((await link([partial, third])).kernels).toMatchObject([
      { name: "run", parameters: ["int*", "Step"] },
    ]);
  },
);

test.runIf(hasLto)("one to LTO-IR runs once it is complete, and one to PTX is refused", async () => {
  const [first, second, third] = await objectsFor({ output: "ltoir" });
  const partial = await link([first, second], { relocatable: true, output: "ltoir" });
  expect(await resultOf(await link([partial, third]))).toBe(20);
  await expect(link([first], { relocatable: true, output: "ptx" })).rejects.toThrow('{ output: "ltoir" }');
});

describeWith(realGpu, "on a GPU", () => {
  test.runIf(isAble).each(KINDS)("%j that was linked in steps runs", async (options) => {
    const [first, ...rest] = await objectsFor(options);
    let partial = first;
    for (const object of rest) partial = await link([partial, object], { relocatable: true });
    expect(await resultOf(partial)).toBe(20);
  });
});
