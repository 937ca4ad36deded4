import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, vi } from "vitest";

const FILES = { nvml: "libnvidia-ml.so.1", checkpoint: "libcuda.so.1" };

/** Builds a library of stand-ins/, which this test file and its child processes then load in place of NVIDIA's. */
export function useStandIn(name: keyof typeof FILES): void {
  let folder: string;
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), "cuda-node-"));
    const source = fileURLToPath(new URL(`../stand-ins/${name}.cc`, import.meta.url));
    execFileSync("c++", [
      "-std=c++17",
      "-Wall",
      "-Werror",
      "-shared",
      "-fPIC",
      `-Wl,-soname,${FILES[name]}`,
      source,
      "-o",
      join(folder, FILES[name]),
    ]);
    vi.stubEnv("LD_LIBRARY_PATH", folder);
  });
  afterAll(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
}
