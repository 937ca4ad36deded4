import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { sourceFiles } from "../lib/run.ts";
import { root } from "../lib/workspace.ts";

const proseOf = (path: string) => readFileSync(path, "utf8").replace(/^ *```.*?^ *```/gms, "");

const anchorsOf = (path: string) =>
  [...proseOf(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("each link in the manual leads to a file, and to one of its headings", () => {
  const links = sourceFiles("*README.md", "docs/*.md", ":!*generated*").flatMap((page) =>
    [
      ...proseOf(join(root, page))
        .replace(/`.*?`/g, "")
        .matchAll(/\]\((?!https?:)(.*?)\)/g),
    ].map(([, link]) => ({ page, link })),
  );
  const broken = links.filter(({ page, link }) => {
    const [file, anchor] = link.split("#");
    const path = join(root, file ? join(dirname(page), file) : page);
    return !existsSync(path) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
  });
  expect(links.length).toBeGreaterThan(100);
  expect(broken).toEqual([]);
});
