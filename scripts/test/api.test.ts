import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { entryPoints } from "../api/entry-points.ts";
import { staleFiles, writeFiles } from "../api/files.ts";
import { reference } from "../api/reference.ts";
import { reports } from "../api/reports.ts";
import { packageFolders } from "../lib/workspace.ts";

function packageOf(declarations: string) {
  const folder = scratchFolder();
  const types = join(folder, "index.d.ts");
  writeFileSync(join(folder, "package.json"), '{ "name": "sample", "type": "module" }');
  writeFileSync(types, `${declarations}\nexport {};`);
  return [{ specifier: "sample", name: "sample", folder, types }];
}

const SAMPLE = `
declare class Base {
  /** Frees it. */
  close(): void;
}
/** A mark in a stream. */
export declare class Event extends Base {
  #private;
}`;

test("a report shows what is used but not exported", () => {
  const [exported, others] = reports(packageOf(SAMPLE)).get("sample.md").split("not exported");
  expect(exported).toContain("export class Event extends Base {");
  expect(others).toContain("class Base {\n    close(): void;");
});

test("declarations that name something stripped from them are refused", () => {
  expect(() => reports(packageOf("export declare function open(): Stripped;"))).toThrow(/name 'Stripped'/);
});

test("the reference gives a class the members of a base that has no entry", () => {
  expect(reference(packageOf(SAMPLE)).get("sample.md")).toContain(
    "class Event extends Base\n```\n\nA mark in a stream.\n\n- `close(): void`<br>\n  Frees it.\n",
  );
});

test("a changed, a missing and a left-over file are all stale, until they are written", () => {
  const folder = scratchFolder();
  writeFiles(folder, new Map(Object.entries({ same: "a", changed: "b", old: "c" })));
  const files = new Map(Object.entries({ same: "a", changed: "B", added: "d" }));
  expect(staleFiles(folder, files)).toEqual(["changed", "added", "old"]);
  writeFiles(folder, files);
  expect(staleFiles(folder, files)).toEqual([]);
});

test("public modules are reported, and internal and generated ones are not", () => {
  const specifiers = entryPoints().map(({ specifier }) => specifier);
  expect(specifiers).toContain("@cuda-node/core/system");
  expect(specifiers.filter((each) => /internal|driver/.test(each))).toEqual([]);
});

test("nothing marked @internal is in the built declarations", () => {
  const files = packageFolders().flatMap((folder) =>
    readdirSync(join(folder, "dist"), { recursive: true })
      .filter((name) => name.endsWith(".d.ts"))
      .map((name) => join(folder, "dist", name)),
  );
  expect(files.length).toBeGreaterThan(100);
  expect(files.filter((file) => readFileSync(file, "utf8").includes("@internal"))).toEqual([]);
});
