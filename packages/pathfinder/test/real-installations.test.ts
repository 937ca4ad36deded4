import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describeWith, fetchedConda, program, runNode, scratchFolder } from "@cuda-node/testing";
import { beforeAll, expect, test } from "vitest";
import { findLibrary, findTool, findToolchain, listInstallations, type SearchOptions } from "../src/index.ts";

const home = process.env.CUDA_NODE_HOME ?? "";
const installed = [13, 12].every(
  (major) => findLibrary("nvJitLink", { major, env: { CUDA_NODE_HOME: home } })?.source === "CUDA_NODE_HOME",
);

/** Compiles with the NVRTC and headers that each set of options finds, all in one new process. */
async function compileWith(...searches: SearchOptions[]): Promise<string[]> {
  const { stdout, stderr } = await runNode(
    `import { findToolchain, loadLibrary } from "@cuda-node/pathfinder";
    for (const options of JSON.parse(process.env.SEARCHES)) {
      for (const name of ["nvrtc", "nvJitLink", "nvvm", "cudart"]) loadLibrary(name, options);
      const nvrtc = await import("@cuda-node/bindings-" + options.major + "/nvrtc");
      const source = "#include <cuda_fp16.h>\\n#include <cuda/std/cstdint>\\n__global__ void k(__half* x) { *x = 1; }";
      const program = nvrtc.createProgram(source, "k.cu", [], []);
      nvrtc.compileProgram(program, findToolchain(options).includePaths.map((folder) => "-I" + folder));
      console.log(/release ([\\d.]+)/.exec(nvrtc.getPTX(program))[1]);
    }`,
    { env: { SEARCHES: JSON.stringify(searches) } },
  );
  expect(stderr).toBe("");
  return stdout.trim().split("\n");
}

describeWith(
  { name: "both majors' wheels", present: installed, required: Boolean(process.env.CI) },
  "NVIDIA's wheels",
  () => {
    /** One site-packages with both majors, as pip leaves it. */
    function sideBySide(): string {
      const site = scratchFolder("sité packages ");
      mkdirSync(join(site, "nvidia"));
      for (const folder of ["cuda-12/nvidia", "cuda-13/nvidia"].map((each) => join(home, each))) {
        for (const name of readdirSync(folder)) symlinkSync(join(folder, name), join(site, "nvidia", name));
      }
      return site;
    }

    test("side by side, each major's pieces stay together", () => {
      const options = { roots: [sideBySide()], env: {} };
      for (const major of [12, 13]) {
        const found = findToolchain({ ...options, major });
        const paths = [
          found?.nvrtc,
          found?.libdevice,
          found?.cudadevrt,
          found?.nvJitLink,
          ...(found?.includePaths ?? []),
        ];
        expect(paths.map((path) => path?.includes("/nvidia/cu13/"))).toEqual(
          Array(major === 13 ? 6 : 7).fill(major === 13),
        );
      }
      expect(findLibrary("NVRTC", options)).toMatchObject({ name: "nvrtc", major: 13 });
      expect(listInstallations(options).filter(({ source }) => source === "roots")).toMatchObject([
        { version: "13.5", holds: { library: { nvvm: expect.stringMatching(/libnvvm.so.4$/) } } },
        { version: "12.9", holds: { tool: { ptxas: expect.stringMatching(/cuda_nvcc\/bin\/ptxas$/) } } },
      ]);
    });

    test("both majors compile in one process", async () => {
      const options = { roots: [sideBySide()], env: {} };
      expect(await compileWith({ ...options, major: 12 }, { ...options, major: 13 })).toEqual([
        "12.9",
        "13.5",
      ]);
    });
  },
);

describeWith(program("micromamba"), "a conda environment", () => {
  const packages = [
    "cuda-version=13.0",
    "cuda-nvrtc",
    "cuda-cudart-dev",
    "cuda-cudart-static",
    "cuda-crt-dev_linux-64",
    "cuda-nvvm-tools",
    "cuda-nvvm-impl",
    "cuda-cuobjdump",
    "libnvjitlink",
  ];
  let prefix: string;
  beforeAll(() => {
    prefix = fetchedConda("conda-cuda-13.0", packages);
  }, 600_000);

  test("holds a whole toolchain", () => {
    const env = { CONDA_PREFIX: prefix };
    const inside = expect.stringContaining(prefix);
    expect(findToolchain({ env })).toMatchObject({
      version: "13.0",
      source: "conda",
      root: prefix,
      libdevice: inside,
      cudadevrt: inside,
      nvJitLink: inside,
    });
    expect(findTool("cuobjdump", { env })).toMatchObject({ path: join(prefix, "bin/cuobjdump"), major: 13 });
  });

  test("compiles with its NVRTC and headers", async () => {
    expect(await compileWith({ major: 13, env: { CONDA_PREFIX: prefix } })).toEqual(["13.0"]);
  });
});
