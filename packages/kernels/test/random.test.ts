// For a run at scale, give a range of seeds: CUDA_NODE_TEST_SEEDS=0-5000.
import { Device } from "@cuda-node/core";
import { expect, test } from "vitest";
import { compare } from "./random/compare.ts";
import { minified } from "./support.ts";

const [first, end] = (process.env.CUDA_NODE_TEST_SEEDS ?? "0-60").split("-").map(Number);
const IN_A_MODULE = 20;
const LAUNCHES = 16;

const starts = Array.from(
  { length: Math.ceil((end - first) / IN_A_MODULE) },
  (_, at) => first + at * IN_A_MODULE,
);

test.for(starts)("random functions from seed %i do what JavaScript does", async (start) => {
  const seeds = Array.from({ length: IN_A_MODULE }, (_, at) => start + at);
  const tally = { functions: 0, refused: 0, passing: 0, failing: 0 };
  const reports = await compare(
    Device.get(),
    seeds,
    LAUNCHES,
    tally,
    (start / IN_A_MODULE) % 3 === 2 ? minified : undefined,
  );
  expect.soft(reports.join("\n\n")).toBe("");
  expect(tally.functions).toBeGreaterThan(2 * tally.refused);
  expect(Math.min(tally.passing, tally.failing)).toBeGreaterThan(0);
});
