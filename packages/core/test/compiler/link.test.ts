import { findLibrary } from "@cuda-node/pathfinder";
import { describeWith, gpu as realGpu, runNode } from "@cuda-node/testing";
import { afterEach, expect, test, vi } from "vitest";
import { linkSources } from "../../src/compiler/link.ts";
import { architectureForGpu } from "../../src/compiler/link-architecture.ts";
import * as tools from "../../src/compiler/tools.ts";
import { CompileError, compile, compileSync, Device, link, pointer } from "../../src/index.ts";
import { explainMajor } from "../../src/internal.ts";
import { runAwaited } from "../../src/platform/work.ts";
import { emulator } from "../support/device.ts";

afterEach(() => vi.restoreAllMocks());

const CALLER = `struct Step { int by; };
  __device__ int triple(int);
  extern "C" __global__ void run(int* x, Step step) { *x = triple(*x) + step.by; }`;
const CALLEE = "__device__ int triple(int x) { return 3 * x; }";
const both = (options) => Promise.all([CALLER, CALLEE].map((source) => compile(source, options)));

const NESTED = `struct Step { int by; };
  __global__ void child(int* x, int by) { *x += by; }
  __global__ void run(int* x, Step step) { child<<<1, 1>>>(x, step.by); }`;

const IR = `target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
declare float @__nv_fabsf(float)
define void @absolute(float* %x) {
  %old = load float, float* %x
  %new = call float @__nv_fabsf(float %old)
  store float %new, float* %x
  ret void
}
!nvvm.annotations = !{!0}
!0 = !{void (float*)* @absolute, !"kernel", i32 1}
!nvvmir.version = !{!1}
!1 = !{i32 2, i32 0}`;

async function resultOf(code) {
  using module = await Device.get().load(code);
  using x = Device.get().from(Int32Array.of(5));
  module.kernels.run.launch({ threads: 1 }, x, { by: 2 });
  return (await x.read())[0];
}

function hideNvjitlink() {
  const { libraryPath } = tools;
  vi.spyOn(tools, "libraryPath").mockImplementation((name) =>
    name === "nvJitLink" ? undefined : libraryPath(name),
  );
}

test("relocatable objects link for their own architectures, and keep their signatures", async () => {
  const linked = await link(await both({ arch: ["sm_80", "sm_90"], relocatable: true }));
  expect(linked.images.map(({ kind, archs }) => `${kind} ${archs}`)).toEqual(["cubin sm_80", "cubin sm_90"]);
  expect(linked.kernels).toEqual([{ name: "run", symbol: "run", parameters: ["int*", "Step"] }]);
});

test.each([{ relocatable: true }, { output: "ltoir" }])(
  "objects compiled with %o link and run",
  async (options) => {
    expect(await resultOf(await link(await both(options)))).toBe(17);
  },
);

test("LTO inlines across objects", async () => {
  const linked = await link(await both({ arch: "sm_80", output: "ltoir" }), { output: "ptx" });
  expect(Buffer.from(linked.bytes()).toString()).not.toContain("call");
});

const FUSABLE = "__global__ void NAME(float* x) { x[0] = x[1] * x[2] + x[3]; x[4] /= x[5]; }";
const fusable = (NAME, options) =>
  compile(FUSABLE, { arch: "sm_80", output: "ltoir", defines: { NAME }, ...options });

async function instructionsOf(objects, options) {
  const ptx = Buffer.from((await link(objects, { output: "ptx", ...options })).bytes()).toString();
  return [...new Set(ptx.match(/\b(fma|mul|div)\.[\w.]*f32/g))].sort().join(" ");
}

test.each([
  [{}, "div.rn.f32 fma.rn.f32"],
  [{ fma: false }, "div.rn.f32 mul.rn.f32"],
  [{ flushToZero: true }, "div.rn.ftz.f32 fma.rn.ftz.f32"],
  [{ preciseDivision: false }, "div.full.f32 fma.rn.f32"],
  [{ flags: ["--fmad=false", "-ftz=true"] }, "div.rn.ftz.f32 mul.rn.ftz.f32"],
  [{ flags: ["--use_fast_math"] }, "div.approx.ftz.f32 fma.rn.ftz.f32"],
  [{ fastMath: true }, "div.approx.ftz.f32 fma.rn.ftz.f32"],
])("LTO keeps the arithmetic of %o, even once saved", async (options, instructions) => {
  const object = await fusable("a", options);
  expect(await instructionsOf([object.serialize()])).toBe(instructions);
});

// A GPU host has its own nvJitLink, which may be of any minor version.
describeWith(emulator, "with the pinned toolkits", () => {
  test("a partial link keeps the arithmetic in CUDA 13, and is refused by name in 12", async () => {
    const partial = link([await fusable("a", { fma: false })], { output: "ltoir" });
    if (explainMajor().major === 12)
      await expect(partial).rejects.toThrow("needs a recent nvJitLink of CUDA 13");
    else expect(await instructionsOf([await partial])).toBe("div.rn.f32 mul.rn.f32");
  });
});

test("where objects differ in arithmetic the more exact stands, and link's own options come first", async () => {
  const objects = [await fusable("a", { fma: false, preciseDivision: false }), await fusable("b")];
  expect(await instructionsOf(objects)).toBe("div.rn.f32 mul.rn.f32");
  expect(await instructionsOf(objects, { fma: true })).toBe("div.rn.f32 fma.rn.f32");
});

const WGMMA = `struct Step { int by; };
  __global__ void run(int* x, Step step) { asm volatile("wgmma.fence.sync.aligned;"); *x = step.by; }`;
const TCGEN = WGMMA.replace("wgmma.fence.sync.aligned", "tcgen05.fence::before_thread_sync");
const archsOf = ({ images }) => images.map(({ kind, archs }) => `${kind} ${archs}`).join();

/** Links as if for a GPU, whose driver's linker only tells what it was asked for. */
function linkFor(capability, objects) {
  const target = {
    gpu: () => ({ capability, takesCubin: true }),
    link(_, arch) {
      throw new Error(`the driver for ${arch}`);
    },
  };
  return runAwaited(linkSources(objects, { cache: false }, target)).then(archsOf, ({ message }) => message);
}

test.each([
  [{ relocatable: true }, "sm"],
  [{ relocatable: true }, "compute"],
  [{ output: "ltoir" }, "sm"],
])(
  "with %o, one object for %s_90a makes the program one, even from another tool",
  async (options, prefix) => {
    const plain = await compile(CALLEE, { ...options, arch: `${prefix}_90` });
    const specific = await compile(WGMMA, { ...options, arch: `${prefix}_90a` });
    expect(await linkFor(90, [plain])).toBe("cubin sm_90");
    expect(await linkFor(90, [plain, specific])).toBe("cubin sm_90a");
    expect(await linkFor(90, [specific.bytes()])).toBe("cubin sm_90a");
  },
);

test("of an object's images, the link takes one that its target can hold", async () => {
  const either = await compile(CALLEE, { arch: ["compute_80", "compute_90a"], relocatable: true });
  expect(archsOf(await link([either], { arch: "sm_90" }))).toBe("cubin sm_90");
});

test("load links for all of the GPU where the code needs it", async () => {
  const { code } = await compile(WGMMA, { arch: "sm_90a", output: "ltoir" });
  expect(await runAwaited(architectureForGpu(code.images, { capability: 90, takesCubin: true }))).toBe(
    "sm_90a",
  );
});

describeWith(emulator, "with the pinned toolkits", () => {
  test("code for a family links for that family, or for a later GPU in it", async () => {
    const object = (options) => compile(TCGEN, { arch: "sm_100f", relocatable: true, ...options });
    expect(await linkFor(103, [await object()])).toBe("cubin sm_100f");
    expect(await linkFor(103, [await object({ output: "ltoir" })])).toBe("cubin sm_100f");
    expect(await linkFor(103, [await object({ arch: "compute_100f" })])).toBe("cubin sm_103a");
  });

  test("for a GPU newer than the tools, the driver links PTX, and LTO-IR becomes PTX", async () => {
    expect(await linkFor(190, await both({ arch: "compute_90", relocatable: true }))).toBe(
      "the driver for sm_190",
    );
    const objects = await both({ arch: "sm_90", output: "ltoir" });
    expect(
      await linkFor(
        190,
        objects.map((object) => object.bytes()),
      ),
    ).toBe("ptx compute_121");
    await expect(link(objects, { arch: "sm_190" })).rejects.toThrow("needs an nvJitLink that knows sm_190");
    expect(archsOf(await link(objects, { cache: false }))).toBe("cubin sm_90");
  });

  test("relocatable code compiles and runs on a device newer than the tools", async () => {
    const { stdout, stderr } = await runNode(
      `import { configure, Device } from "@cuda-node/core";
       configure({ emulate: { devices: [{ computeCapability: { major: 19, minor: 0 } }] } });
       const { kernels } = await Device.get().compile(${JSON.stringify(CALLER + CALLEE)}, { relocatable: true });
       const x = Device.get().from(Int32Array.of(5));
       kernels.run.launch({ threads: 1 }, x, { by: 2 });
       console.log(String((await x.read())[0]));`,
    );
    expect(stdout + stderr).toBe("17\n");
  });
});

test("many links at once, and a blocking one among them, each give their own result", async () => {
  const objects = await Promise.all([1, 2, 3, 4].map((n) => fusable(`k${n}`)));
  const links = objects.map((object) => link([object], { cache: false }));
  const ptx = Buffer.from((await compile(CALLEE + CALLER, { arch: "compute_80" })).bytes()).toString();
  expect(compileSync(ptx, { language: "ptx", arch: "sm_80", cache: false }).kernels[0].name).toBe("run");
  expect((await Promise.all(links)).map(({ kernels }) => kernels[0].name)).toEqual(["k1", "k2", "k3", "k4"]);
});

const LINK_FOR_EVER = `const { compile, link } = await import("@cuda-node/core");
  const object = await compile(${JSON.stringify(CALLER + CALLEE)}, { arch: "sm_80", output: "ltoir" });
  const again = () => link([object], { cache: false }).then(again);
  await link([object], { cache: false });
  again();`;

test("a worker can be terminated, and a process can exit, in the middle of a link", async () => {
  const inWorker = `(async () => { ${LINK_FOR_EVER} require("node:worker_threads").parentPort.postMessage(0); })()`;
  const outcome = await runNode(
    `import { once } from "node:events";
     import { setTimeout as sleep } from "node:timers/promises";
     import { Worker } from "node:worker_threads";
     ${LINK_FOR_EVER}
     for (const delay of [1, 5, 11]) {
       const worker = new Worker(${JSON.stringify(inWorker)}, { eval: true, execArgv: [] });
       await once(worker, "message");
       await sleep(delay);
       await worker.terminate();
     }
     process.exit(7);`,
  );
  expect(outcome).toMatchObject({ code: 7, signal: null, stderr: "" });
});

test("load links what needs it", async () => {
  expect(await resultOf(await compile(CALLER + CALLEE, { output: "ltoir" }))).toBe(17);
  expect(await resultOf(await compile(CALLER + CALLEE, { relocatable: true }))).toBe(17);
});

test("nvJitLink accepts every flag that we spell", async () => {
  const options = {
    lineInfo: true,
    maxRegisters: 32,
    flushToZero: true,
    preciseDivision: false,
    preciseSqrt: false,
    fma: false,
    splitCompile: 2,
    optimizationLevel: 3,
    kernelsUsed: ["run"],
    variablesUsed: ["none"],
    removeUnusedVariables: true,
    verbose: true,
    ptxasOptions: ["-v"],
    deviceRuntime: true,
  };
  const linked = await link(await both({ arch: "sm_80", output: "ltoir" }), options);
  expect(linked.log).toMatch(/\d+ registers/);
});

test("an extensible whole program is a finished cubin, with its signatures and its assembler's options", async () => {
  const code = await compile(NESTED, { arch: "sm_80", extensibleWholeProgram: true, ptxasOptions: ["-v"] });
  expect(code.images).toMatchObject([{ kind: "cubin", archs: ["sm_80"] }]);
  expect(code.kernels.find(({ name }) => name === "run").parameters).toEqual(["int*", "Step"]);
  expect(code.log).toMatch(/\d+ registers/);
});

test("a failed link names what is wrong", async () => {
  const [caller, callee] = await both({ arch: "sm_80", relocatable: true });
  const error = await link([caller]).catch((caught) => caught);
  expect(error).toBeInstanceOf(CompileError);
  expect(error.diagnostics[0].message).toContain("triple");
  await expect(link([caller, callee], { arch: "sm_90" })).rejects.toThrow(
    "has code for sm_80, and none for sm_90",
  );
  await expect(link([caller, callee], { output: "ptx" })).rejects.toThrow("needs every object to be LTO-IR");
  await expect(link([caller, callee], { flags: ["-nonsense"] })).rejects.toThrow(
    /UNRECOGNIZED_OPTION|nonsense/,
  );
  await expect(link([])).rejects.toThrow("at least one object");
});

test.each([
  [{ relocatable: true }, "cubin"],
  [{ output: "ltoir" }, "cubin"],
  [{ output: "ltoir" }, "ptx"],
])("linking %o to %s names an undefined function as C++ does", async (options, output) => {
  const caller = await compile(CALLER, { arch: "sm_80", ...options });
  const error = await link([caller], { output }).catch((caught) => caught);
  expect(error).toBeInstanceOf(CompileError);
  expect(error.message).toContain("triple(int)");
  expect(error.diagnostics[0].message).toContain("triple(int)");
  expect(error.log).toContain("_Z6triplei");
});

test("a whole program is refused, where the linker would drop its kernels", async () => {
  const whole = (options) => compile("__global__ void lost() {}", { arch: "sm_80", ...options });
  const objects = await both({ arch: "sm_80", relocatable: true });
  const programs = [
    await whole(),
    (await whole()).bytes(),
    await whole({ output: "fatbin" }),
    await link(objects),
  ];
  for (const program of programs) {
    await expect(link([...objects, program])).rejects.toThrow(/object 3 .* is a whole program/);
  }
  for (const options of [
    { flags: ["-rdc=true"] },
    { output: "fatbin", relocatable: true },
    { arch: "compute_80" },
  ]) {
    const { kernels } = await link([...objects, await whole(options)]);
    expect(kernels.map(({ name }) => name).sort()).toEqual(["lost", "run"]);
  }
});

test("an extensible whole program links with the device runtime", async () => {
  const source = "__global__ void child() {} __global__ void run() { child<<<1, 1>>>(); }";
  const ptx = await compile(source, { arch: "compute_80", flags: ["-ewp"] });
  const { kernels } = await link([ptx], { arch: "sm_80" });
  expect(kernels.map(({ name }) => name)).toContain("run");
});

test("linking to PTX refuses undefined C functions and variables too", async () => {
  const source = `extern "C" __device__ int next(); namespace a { extern __device__ int step; }
    __global__ void run(int* x) { *x = next() + a::step; }`;
  const object = await compile(source, { arch: "sm_80", output: "ltoir" });
  await expect(link([object], { output: "ptx" })).rejects.toThrow("nothing defines next, a::step.");
});

test.each(["sm_80", "compute_80"])(
  "a whole program for %s may not call an undefined function",
  async (arch) => {
    await expect(compile(CALLER, { arch })).rejects.toThrow(/did not compile.*triple\(int\)/s);
  },
);

test("what the driver defines is not missed in PTX", async () => {
  const source = `extern "C" __device__ void cudaGraphSetConditional(cudaGraphConditionalHandle, unsigned);
    __device__ int unused(int);
    struct Shape { __device__ virtual int area() = 0; __device__ virtual ~Shape() {} };
    struct Dot : Shape { __device__ int area() { return 0; } };
    __global__ void run(Shape** shapes, void** p, cudaGraphConditionalHandle condition) {
      extern __shared__ int shared[];
      printf("%d", shared[0]);
      assert(shapes[0]->area());
      delete shapes[0];
      shapes[1] = new Dot;
      free(p[0]);
      p[1] = malloc(4);
      cudaGraphSetConditional(condition, 1);
    }`;
  const object = await compile(source, { arch: "sm_80", output: "ltoir" });
  const codes = [
    await link([object], { output: "ptx" }),
    await compile(source, { arch: "compute_80" }),
    await compile(source, { arch: "compute_80", debug: true }),
  ];
  expect(codes.map(({ kernels }) => kernels[0].name)).toEqual(["run", "run", "run"]);
});

test.each([
  { arch: "sm_80", relocatable: true },
  { arch: "compute_80", relocatable: true },
  { arch: "sm_80", output: "ltoir" },
])("with %o, a function may be defined twice only if it is inline", async (options) => {
  const [caller, callee] = await both(options);
  await expect(link([caller, callee, callee], { arch: "sm_80" })).rejects.toThrow(/multipl[ey] defin/i);
  const shared =
    "inline __device__ __noinline__ int one() { return clock(); } static __device__ int own; __global__ void NAME() { own = one(); }";
  const objects = await Promise.all(
    ["a", "b"].map((NAME) => compile(shared, { ...options, defines: { NAME } })),
  );
  expect((await link(objects, { arch: "sm_80" })).kernels).toHaveLength(2);
});

test("PTX is assembled, and its errors have lines", async () => {
  const ptx = Buffer.from((await compile(CALLER + CALLEE, { arch: "compute_80" })).bytes()).toString();
  const code = await compile(ptx, { language: "ptx", arch: "sm_90" });
  expect(code.images).toMatchObject([{ kind: "cubin", archs: ["sm_90"] }]);
  const error = await compile(ptx.replace("ret;", "nonsense;"), { language: "ptx", arch: "sm_90" }).catch(
    (e) => e,
  );
  expect(error.diagnostics[0]).toMatchObject({ line: ptx.split("ret;")[0].split("\n").length });
});

// The archives that carry CUDA 12 to a GPU host have no room for libNVVM.
const nvvm = {
  name: "libNVVM",
  required: Boolean(process.env.CI),
  present: findLibrary("nvvm", { major: explainMajor().major }) !== undefined,
};

describeWith(nvvm, "with libNVVM", () => {
  test("NVVM IR becomes each kind of code, and runs", async () => {
    for (const output of ["cubin", "ptx", "ltoir", "fatbin"]) {
      expect(
        (await compile(IR, { language: "nvvm", arch: "sm_80", output, fma: false })).images[0].kind,
      ).toBe(output);
    }
    using module = await Device.get().compile(IR, { language: "nvvm" });
    using x = Device.get().from(Float32Array.of(-4));
    module.kernel("absolute", [pointer("f32")]).launch({ threads: 1 }, x);
    expect((await x.read())[0]).toBe(4);
  });

  test("several modules of NVVM IR are one program, and each is in the cache's key", async () => {
    const [head] = IR.split("declare");
    const main = IR.replaceAll("__nv_fabsf", "step");
    for (const by of [1, 2]) {
      const step = `${head}define float @step(float %x) {\n  %y = fadd float %x, ${by}.0\n  ret float %y\n}\n!nvvmir.version = !{!1}\n!1 = !{i32 2, i32 0}`;
      using module = await Device.get().compile(main, { language: "nvvm", modules: [step] });
      using x = Device.get().from(Float32Array.of(4));
      module.kernel("absolute", [pointer("f32")]).launch({ threads: 1 }, x);
      expect((await x.read())[0]).toBe(4 + by);
    }
  });

  test("bad NVVM IR is a CompileError with a line", async () => {
    const error = await compile(IR.replace("store", "stow"), { language: "nvvm", arch: "sm_80" }).catch(
      (e) => e,
    );
    expect(error.diagnostics).toMatchObject([{ file: "source.ll", line: 7 }]);
  });
});

test("without nvJitLink, what the driver cannot link is explained", async () => {
  const objects = await both({ arch: "sm_80", output: "ltoir" });
  hideNvjitlink();
  await expect(link(objects)).rejects.toThrow("This needs nvJitLink, since the driver's linker has no LTO.");
});

describeWith(realGpu, "on hardware", () => {
  test("the driver links where nvJitLink is missing", async () => {
    const objects = await both({ relocatable: true });
    hideNvjitlink();
    expect(await resultOf(await link(objects, { maxRegisters: 32 }))).toBe(17);
    await expect(link(objects.slice(0, 1))).rejects.toThrow(CompileError);
  });

  test.for([
    [{ arch: "sm_90a", output: "ltoir" }, true],
    [{ arch: "sm_90a", relocatable: true }, true],
    [{ arch: "compute_90a", relocatable: true }, true],
    [{ arch: "sm_90a", relocatable: true }, false],
    [{ arch: "compute_90a", relocatable: true }, false],
  ])(
    "code compiled with %o loads on its GPU (with nvJitLink: %s)",
    async ([options, hasLinker], { skip }) => {
      const gpu = Device.get();
      if (gpu.properties.computeCapability.major !== 9) skip();
      const code = await compile(WGMMA, options);
      if (!hasLinker) hideNvjitlink();
      using module = await gpu.load(code);
      using x = gpu.from(Int32Array.of(5));
      module.kernels.run.launch({ grid: 1, block: 128 }, x, { by: 7 });
      expect((await x.read())[0]).toBe(7);
    },
  );

  test("the driver links PTX, and says which symbol it lacks", async () => {
    const options = { arch: "compute_75", relocatable: true };
    const [whole, part] = [await compile(CALLER + CALLEE, options), await compile(CALLER, options)];
    hideNvjitlink();
    using module = await Device.get().load(whole);
    expect(module.kernels.run.name).toBe("run");
    await expect(Device.get().load(part)).rejects.toThrow(/undefined reference|unresolved extern/i);
  });

  test("the driver links for a caller that blocks", async () => {
    const code = await compile(CALLER + CALLEE, { relocatable: true });
    hideNvjitlink();
    using module = Device.get().loadSync(code);
    expect(module.kernels.run.name).toBe("run");
  });

  test.each(["cubin", "ptx", "fatbin"])("%s runs", async (output) => {
    expect(await resultOf(await compile(CALLER + CALLEE, { output }))).toBe(17);
  });

  test.each([{ relocatable: true }, { extensibleWholeProgram: true }])(
    "a kernel launches a kernel, with %o",
    async (options) => {
      expect(await resultOf(await compile(NESTED, options))).toBe(7);
    },
  );
});
