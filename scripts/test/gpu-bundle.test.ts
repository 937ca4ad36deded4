import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { inGroups } from "../gpu-bundle/groups.ts";

test("dependencies that outgrow one archive are spread over several, each within the limit", () => {
  const folder = scratchFolder();
  const limit = 200_000;
  const sizes = [150_000, 49_000, ...Array(200).fill(1), 100_000];
  const files = sizes.map((size, index) => {
    const file = join(folder, `${"long-name".repeat(12)}${index}`);
    writeFileSync(file, Buffer.alloc(size));
    return file;
  });
  const groups = inGroups(files, limit);
  expect(groups.flat()).toEqual(files);
  expect(groups.length).toBeLessThan(8);
  for (const group of groups) {
    const archive = execFileSync("tar", ["--create", "--absolute-names", "--file", "-", ...group]);
    expect(archive.length).toBeLessThanOrEqual(limit);
  }
});
