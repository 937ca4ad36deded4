import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findHeaders } from "@cuda-node/pathfinder";
import { scratchFolder } from "@cuda-node/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { explainMajor } from "../../src/backend/backend.ts";
import { compile } from "../../src/index.ts";

const { major } = explainMajor();
const folderOf = (name: string) => `nvidia/${major === 13 ? "cu13" : name}/include`;
const compiled = (header: string) =>
  compile(`#include <${header}>\n__global__ void k() { static_assert(FROM_THE_WHEEL); }`, {
    arch: "compute_80",
    cache: false,
  });

const LIBRARIES = [
  ["curand_kernel.h", "curand", folderOf("curand"), "curand.h", "cuda-node install curand"],
  ["cufft_device.h", "cufft", folderOf("cufft"), "cufft.h", "cuda-node install cufft"],
  ["nccl_device.h", "nccl", "nvidia/nccl/include", "nccl.h", "cuda-node install nccl"],
  [
    "cute/layout.hpp",
    "cutlass",
    "cutlass_library/source/include",
    "cutlass/cutlass.h",
    "pip install nvidia-cutlass",
  ],
];

test.for(LIBRARIES)(
  "<%s> names the command that installs it, and then needs no includePaths",
  async ([header, set, folder, marker, command], { skip }) => {
    skip(findHeaders(set, { major }) !== undefined, "this machine has the real one");
    await expect(compiled(header)).rejects.toThrow(command);

    const site = scratchFolder();
    for (const file of [header, marker].map((name) => join(site, folder, name))) {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, "#define FROM_THE_WHEEL true\n");
    }
    vi.stubEnv("PYTHONPATH", site);
    onTestFinished(() => void vi.unstubAllEnvs());
    await expect(compiled(header)).resolves.toBeDefined();
  },
);
