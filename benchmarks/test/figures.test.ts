import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scratchFolder } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { drawChart } from "../figures/chart.ts";
import { PANELS, TABLES } from "../figures/layout.ts";
import { Run } from "../figures/run.ts";
import { rewriteTables } from "../figures/tables.ts";
import { findGroups } from "../harness/groups.ts";

const MEDIANS = {
  "C++": 1e-6,
  bindings: 2e-8,
  core: 2e-6,
  "cuda.bindings": 3,
  "cuda.core": 4e-3,
  CuPy: 8e-6,
};
const groups = await findGroups(/./, expect.fail);

/** A run of the real cases, so a row whose case was renamed fails here. */
function report(medians = MEDIANS) {
  const measurements = Object.fromEntries(Object.entries(medians).map(([key, median]) => [key, { median }]));
  const results = groups.flatMap(({ name, cases }) =>
    cases.map(([key, { bytes }]) => ({ name: `${name}/${key}`, bytes, measurements, targets: [] })),
  );
  return { format: 1, failures: [], results };
}

const marked = (name, body = "old\n") => `<!-- table: ${name} -->\n${body}<!-- end -->`;

test.each(["\n", "\r\n"])(
  "only what is between the markers changes, with lines that end in %j",
  (newline) => {
    const page = (body) =>
      `Before $&.\n\n${marked("vector-search", body)}\n\n| After |\n`.replaceAll("\n", newline);
    expect(rewriteTables(page("old\n"), new Run(report()))).toBe(
      page(`| Case | core | CuPy |
|---|--:|--:|
| One search | 2.00 µs | 8.00 µs |
| 32 searches in flight | 500,000/s | 125,000/s |
| One search over HTTP | 2.00 µs | 8.00 µs |
| 32 connections over HTTP | 500,000/s | 125,000/s |
`),
    );
  },
);

test("a large copy is a rate, and a small one a time", () => {
  const table = rewriteTables(marked("copies"), new Run(report()));
  expect(table).toContain("| `write`, 64 KiB | 1.00 µs | 2.00 µs | 8.00 µs |");
  expect(table).toContain("| `write`, 1 MiB | 1,049 GB/s | 524 GB/s | 131 GB/s |");
});

test("the missed targets are listed, and no others", () => {
  const targets = ["met", "missed", "not measured"].map((outcome) => ({
    text: outcome,
    limit: 1.15,
    figure: 1.974,
    outcome,
  }));
  const table = rewriteTables(
    marked("missed"),
    new Run({ ...report(), results: [{ name: "a/b", targets }] }),
  );
  expect(table.split("\n").slice(3, -1)).toEqual(["| `a/b` | missed | 1.15 | 1.97 |"]);
});

test("a bar's length is in proportion to its figure", () => {
  const chart = drawChart(new Run(report({ ...MEDIANS, "cuda.core": 10e-6 })));
  const bars = Array.from(chart.matchAll(/>([^<]+)<\/text><rect [^>]*width="(\d+)".*>([^<]+)<\/text>/g));
  expect(bars.slice(0, 4).map((bar) => bar.slice(1))).toEqual([
    ["C++", "43", "1.00"],
    ["cuda-node", "86", "2.00"],
    ["cuda.core", "430", "10.0"],
    ["CuPy", "344", "8.00"],
  ]);
});

test.each([
  ["lacks saxpy/launch", marked("launches"), { ...report(), results: [] }],
  ["lacks CuPy", marked("vector-search"), report({ core: 1 })],
  ["a/b, core: wrong", "", { ...report(), failures: ["a/b, core: wrong"] }],
  ["got format 2", "", { ...report(), format: 2 }],
  ["no table named other", marked("other"), report()],
  ["copies has no <!-- end -->", `<!-- table: copies -->\nProse.\n${marked("launches")}`, report()],
])("a refusal says: %s", (message, page, saved) => {
  expect(() => rewriteTables(page, new Run(saved))).toThrow(message);
});

test("the command fills every table of the manual's page, and a partial run changes nothing", () => {
  const folder = scratchFolder();
  const [json, page, chart] = ["run.json", "page.md", "performance.svg"].map((name) => join(folder, name));
  const command = fileURLToPath(new URL("../figures/main.ts", import.meta.url));
  const publish = (saved) => {
    writeFileSync(json, JSON.stringify(saved));
    const { status } = spawnSync(process.execPath, ["--import", "tsx", command, json, page]);
    return [status, readFileSync(page, "utf8"), readFileSync(chart, "utf8")];
  };
  writeFileSync(page, readFileSync(new URL("../../docs/performance.md", import.meta.url)));

  const [status, text, svg] = publish(report());
  expect(status).toBe(0);
  for (const [label] of Object.values(TABLES).flatMap(({ rows }) => rows)) expect(text).toContain(label);
  for (const { title } of PANELS) expect(svg).toContain(title);

  const partial = report({ ...MEDIANS, core: 1 });
  partial.results.find(({ name }) => name === "saxpy/launch").measurements = {};
  expect(publish(partial)).toEqual([1, text, svg]);
});
