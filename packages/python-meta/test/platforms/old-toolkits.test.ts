import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describeWith, fetchedWheels, program, runNode, scratchFolder } from "@cuda-node/testing";
import { beforeAll, describe, expect, test } from "vitest";
import { cudaNode } from "../cli/command.ts";

const PROGRAM = `
  import { compile, Device, link, struct } from "cuda-node";
  const gpu = Device.get();
  const caller = \`struct Step { int by; float unused; };
    __device__ int triple(int);
    template<int N> __device__ int offset = N;
    #define MAKE(name) extern "C" __global__ void name(int* x, Step step, Step*) { *x = triple(*x) + step.by + offset<1>++; }
    MAKE(run)\`;
  const callee = "__device__ int triple(int x) { return 3 * x; }";
  const both = (options) => Promise.all([caller, callee].map((source) => compile(source, options)));
  const messageOf = async (work) => { try { await work(); } catch (error) { return error.message; } };

  const results = [];
  for (const code of [await compile(caller + callee), await link(await both({ output: "ltoir" }))]) {
    const module = await gpu.load(code);
    const x = gpu.from(Int32Array.of(5));
    module.kernels.run.launch({ threads: 1 }, x, { by: 2, unused: 0 }, null);
    results.push((await x.read())[0], (await module.global("offset<1>", "i32").read())[0]);
  }
  const { run } = (await gpu.compile(caller + callee)).kernels;
  const swapped = gpu.zeros(struct({ unused: "f32", by: "i32" }), 1);
  const linked = [];
  for (const options of [{ relocatable: true }, { output: "ltoir" }])
    linked.push(...(await link(await both({ arch: "sm_90a", ...options }))).images[0].archs);
  console.log(JSON.stringify({
    results,
    linked,
    swapped: await messageOf(() => run.launch({ threads: 1 }, null, { by: 0, unused: 0 }, swapped)),
    log: (await compile("struct P { int a; }; __global__ void k(P) {}")).log,
    tooNew: await messageOf(async () => link(await both({ arch: "sm_90", output: "ltoir" }), { arch: "sm_120" })),
  }));`;

// The first release of CUDA 12, and the two that PyTorch has installed most.
describeWith(program("pip"), "the wheels of", () => {
  describe.each(["12.0.76", "12.1.105", "12.4.127"])("CUDA %s", (version) => {
    let wheels: string;
    beforeAll(() => {
      const names = ["nvidia-cuda-nvrtc-cu12", "nvidia-nvjitlink-cu12"];
      wheels = fetchedWheels(
        `wheels-${version}`,
        names.map((name) => `${name}==${version}`),
      );
    }, 900_000);

    function environment() {
      const home = join(scratchFolder(), "home");
      mkdirSync(home);
      symlinkSync(wheels, join(home, "cuda-12"));
      return { CUDA_NODE_HOME: home, CUDA_NODE_MAJOR: "12", CUDA_NODE_EMULATE: "1", CUDA_NODE_CACHE: "off" };
    }

    test("compile, probe and link", async () => {
      const { stdout, stderr } = await runNode(PROGRAM, { env: environment() });
      expect(stderr).toBe("");
      expect(JSON.parse(stdout)).toEqual({
        results: [18, 2, 18, 2],
        linked: ["sm_90a", "sm_90a"],
        swapped: expect.stringContaining(".by is at offset 4, not 0"),
        log: "",
        tooNew: expect.stringContaining("needs an nvJitLink that knows sm_120"),
      });
    });

    test("satisfy the doctor", async () => {
      const { stdout } = await cudaNode(["doctor", "--json"], environment());
      expect(JSON.parse(stdout), stdout).toMatchObject({
        ok: true,
        compile: { toolchain: { version: version.slice(0, 4) } },
        link: { path: expect.stringContaining("nvjitlink/lib") },
      });
    });
  });
});
