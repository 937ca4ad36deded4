import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sampleErrors } from "../checks/samples.ts";
import { sourceFiles } from "../lib/run.ts";
import { root } from "../lib/workspace.ts";

test("the code in the README and the manual type-checks", { timeout: 180_000 }, () => {
  // The generated reference holds signatures and the fragments in doc comments, which are not programs.
  const pages = sourceFiles("*README.md", "docs/*.md", ":!*generated*");
  const texts = Object.fromEntries(pages.map((page) => [page, readFileSync(join(root, page), "utf8")]));
  expect(Object.values(texts).join()).toContain("```ts");
  expect(sampleErrors(texts)).toEqual([]);
});

test("a wrong sample is reported by page and line", () => {
  const page = ["# Title", "```sh", "ls -l", "```", "```ts", "const a = 1;", "a.push(2);", "```"].join("\n");
  expect(sampleErrors({ "page.md": page })).toEqual([expect.stringMatching(/^page\.md:7: .*push/)]);
});
