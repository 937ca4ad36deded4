import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";

test("n-body moves its bodies, and agrees with the CPU", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ["--import", "tsx", "n-body.ts"], {
    cwd: new URL("..", import.meta.url),
  });
  const [, travel, error] = stdout.match(/128 bodies, 50 steps .* up to (\S+), .* within (\S+)\.\n/);
  expect(Number(travel)).toBeGreaterThan(0.01);
  expect(Number(error)).toBeLessThan(1e-4);
});
