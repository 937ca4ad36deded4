import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describeWith, gpu, nccl } from "@cuda-node/testing";
import { expect, test } from "vitest";

describeWith([gpu, nccl], "the all-reduce example", () => {
  test("three processes each get the sum", async () => {
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ["--import", "tsx", "all-reduce.ts", "3"],
      {
        cwd: new URL("..", import.meta.url),
      },
    );
    expect(stdout.match(/^Rank .*/gm).sort()).toEqual(
      [0, 1, 2].map((rank) => `Rank ${rank} of 3: every element is 6.`),
    );
  });
});
