import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../lib/workspace.ts";

test("the lockfile holds no URL, so it installs from any registry", () => {
  const lines = readFileSync(join(root, "pnpm-lock.yaml"), "utf8").split("\n");
  expect(lines.filter((line) => line.includes("://") && !line.includes("deprecated:"))).toEqual([]);
});
