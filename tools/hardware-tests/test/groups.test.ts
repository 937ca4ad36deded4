import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { declaredFunctions } from "../src/models.ts";

const read = (path: string): string => readFileSync(new URL(path, import.meta.url), "utf8");

test("each group of the headers has a hardware test, or a reason in docs/hardware-coverage.md", () => {
  const functions = [12, 13].flatMap((major) => [
    ...declaredFunctions(major, "driver").values(),
    ...declaredFunctions(major, "runtime").values(),
  ]);
  const groups = new Set(functions.flatMap(({ group }) => group ?? []));

  const files = readdirSync(new URL(".", import.meta.url), { recursive: true, encoding: "utf8" });
  const sources = files
    .filter((file) => file.endsWith(".ts"))
    .map(read)
    .join();
  const tested = new Set(Array.from(sources.matchAll(/\bcovers\(\s*"(\w+)"/g), ([, group]) => group));

  const rows = read("../../../docs/hardware-coverage.md").matchAll(/^\| (`CUDA.*?) \| \S.* \|$/gm);
  const excused = [...rows].flatMap(([, names]) => names.match(/CUDA\w+/g) ?? []);

  expect([...tested, ...excused].sort()).toEqual([...groups].sort());
});
