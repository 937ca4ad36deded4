import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describeWith, gpu, nccl } from "@cuda-node/testing";
import { expect, test } from "vitest";

async function linesOfRanks(example, count) {
  const args = ["--import", "tsx", example, `${count}`];
  const { stdout } = await promisify(execFile)(process.execPath, args, {
    cwd: new URL("..", import.meta.url),
  });
  return stdout.match(/^Rank .*/gm).sort();
}

describeWith([gpu, nccl], "the examples with several ranks", () => {
  test("three processes each get the sum", async () => {
    expect(await linesOfRanks("all-reduce.ts", 3)).toEqual(
      [0, 1, 2].map((rank) => `Rank ${rank} of 3: every element is 6.`),
    );
  });

  test("two processes with different rows find the same weights", async () => {
    const [first, second] = await linesOfRanks("least-squares.ts", 2);
    expect(first).toMatch(/^Rank 0 of 2: from 500000 rows, no weight is off by more than 0\.000/);
    expect(second).toBe(first.replace("Rank 0", "Rank 1"));
  });
});
