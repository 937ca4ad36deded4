// compute-sanitizer's racecheck covers races on shared memory. It must agree with the emulator, but for the kernels named here.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { describeWith, gpu, program } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { load } from "../corpus/run-on-machine.ts";
import { compileKernels, faultOfTwin, KERNELS, TWINS } from "./kernels.ts";

const named = (prefix: string) => KERNELS.map(({ name }) => name).filter((name) => name.startsWith(prefix));

/** The kernels that racecheck finds a hazard in, of those that are named. */
function hazardsAmong(file: string, names: string[]): string[] {
  const script = fileURLToPath(new URL("run-on-gpu.ts", import.meta.url));
  const options = ["--tool", "racecheck", "--print-limit", "0"];
  const command = [...options, process.execPath, "--import", "tsx", script, file, ...names];
  const { stdout } = spawnSync("compute-sanitizer", command, { encoding: "utf8" });
  expect(stdout).toContain("All have run.");
  return names.filter((name) => new RegExp(`\\b${name}\\b`).test(stdout));
}

/** It reports neither a plain read beside atomics, nor warps that wait at different barriers. */
const MISSED = ["shared_counts_read_early", "shared_other_barrier"];
/** It does not follow one `__syncwarp` on to another, and excuses neither `volatile` nor a read between equal writes. */
const SUSPECTED = ["right_chain_of_syncwarps", "right_volatile_warp", "right_equal_values"];

/** It suspects three kernels whose loads the compiler runs ahead of their conditions, and misses three races. */
const DISPUTED = [
  ...[
    "right_count_of_one_thread_in_a_loop",
    "right_leader_reads_and_shares",
    "right_leader_reads_and_uses_later",
  ],
  ...["wrong_scan_in_place", "wrong_carry_from_the_last_thread", "wrong_total_of_the_last_thread"],
];

describeWith([gpu, program("compute-sanitizer")], "compute-sanitizer", () => {
  test("finds the races on shared memory that the emulator finds", () => {
    const racing = named("shared_");
    expect(hazardsAmong("kernels.cu", racing)).toEqual(
      expect.arrayContaining(racing.filter((name) => !MISSED.includes(name))),
    );
  });

  test("agrees on the everyday kernels and their twins", () => {
    const module = load(compileKernels("everyday.cu", 13));
    const names = TWINS.flatMap((name) => [`right_${name}`, `wrong_${name}`]);
    const racing = names.filter((name) => /data race.*shared memory/.test(faultOfTwin(module, name) ?? ""));
    const isCompared = (name: string) => !DISPUTED.includes(name);
    expect(hazardsAmong("everyday.cu", names).filter(isCompared)).toEqual(racing.filter(isCompared));
  });

  test("finds none in the right kernels", () => {
    expect(hazardsAmong("kernels.cu", named("right_")).filter((name) => !SUSPECTED.includes(name))).toEqual(
      [],
    );
  });
});
