// compute-sanitizer's racecheck covers races on shared memory. It must agree with the emulator on each kernel.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { describeWith, gpu, program } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { KERNELS } from "./kernels.ts";

/** The kernels that racecheck finds a hazard in, of those whose names match. */
function hazardsAmong(pattern: string): string[] {
  const script = fileURLToPath(new URL("run-on-gpu.ts", import.meta.url));
  const options = ["--tool", "racecheck", "--print-limit", "0"];
  const command = [...options, process.execPath, "--import", "tsx", script, pattern];
  const { stdout } = spawnSync("compute-sanitizer", command, { encoding: "utf8" });
  expect(stdout).toContain("All have run.");
  return KERNELS.map(({ name }) => name).filter((name) => new RegExp(`\\b${name}\\b`).test(stdout));
}

describeWith([gpu, program("compute-sanitizer")], "compute-sanitizer", () => {
  test("finds each race on shared memory that the emulator finds", () => {
    expect(hazardsAmong("^shared_")).toEqual(
      KERNELS.map(({ name }) => name).filter((name) => name.startsWith("shared_")),
    );
  });

  test("finds none in the right kernels", () => {
    expect(hazardsAmong("^right_")).toEqual([]);
  });
});
