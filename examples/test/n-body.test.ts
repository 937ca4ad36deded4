import { expect, test } from "vitest";
import { run } from "./run-example.ts";

test("n-body moves its bodies, and agrees with the CPU", async () => {
  const output = await run("n-body.ts");
  const [, travel, error] = output.match(/128 bodies, 50 steps .* up to (\S+), .* within (\S+)\.\n/);
  expect(Number(travel)).toBeGreaterThan(0.01);
  expect(Number(error)).toBeLessThan(1e-4);
});
