import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scratchFolder } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { arrayTables, disagreements } from "../arrays/report.ts";
import { drawChart } from "../figures/chart.ts";
import { TABLES } from "../figures/layout.ts";
import { rewriteTables } from "../figures/markers.ts";
import { medianOfRuns, Run } from "../figures/run.ts";
import { coreTables } from "../figures/tables.ts";
import { findGroups } from "../harness/groups.ts";
import { kernelTables } from "../kernels/report.ts";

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
  return { failures: [], results, versions: {} };
}

const timesOf = (a, b) => ({ a: { median: a, first: 1e3 * a }, b: { median: b, first: 1e3 * b } });
const ARRAYS = {
  versions: { CuPy: "14" },
  names: { programs: ["a", "b"], others: [], singleCalls: [], large: [], small: [], survey: [] },
  results: {
    ours: timesOf(1e-4, 4e-4),
    "torch.compile": timesOf(2e-4, 8e-4),
    torch: timesOf(8e-4, 8e-4),
    cupy: timesOf(4e-4, 1e-2),
  },
};
const MODELS = { versions: {}, results: [{ name: "A model", ours: 1, theirs: 4, apart: 1e-7 }] };
const kernelOf = (...times) => times.map((seconds) => ({ seconds, cold: 1e3 * seconds }));
const KERNELS = {
  versions: {},
  targets: { a: kernelOf(1e-4, 2e-4, 1e-4, 3e-4), b: kernelOf(1e-4, 8e-4, 1e-4, 3e-4) },
  others: { c: kernelOf(1e-4, 1.5e-4, 1e-4) },
  launches: [1e-6, 2e-6, 1e-6, 3e-5],
};

const rewritten = (page, saved = report()) => rewriteTables(page, coreTables(new Run(saved)));

const marked = (name, body = "old\n") => `<!-- table: ${name} -->\n${body}<!-- end -->`;

test.each(["\n", "\r\n"])(
  "only what is between the markers changes, with lines that end in %j",
  (newline) => {
    const page = (body) =>
      `Before $&.\n\n${marked("vector-search", body)}\n\n| After |\n`.replaceAll("\n", newline);
    expect(rewritten(page("old\n"))).toBe(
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
  const table = rewritten(marked("copies"));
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
  const table = rewritten(marked("missed"), {
    ...report(),
    results: [...report().results, { name: "a/b", targets }],
  });
  expect(table.split("\n").slice(3, -1)).toEqual(["| `a/b` | missed | 1.15 | 1.97 |"]);
});

test("of several runs, each case is taken whole from the one with its median figure", () => {
  const run = (figure, median) => ({
    failures: [],
    results: [
      { name: "aimed", targets: [{ figure }], measurements: { core: { median } } },
      { name: "plain", targets: [], measurements: { core: { median } } },
    ],
  });
  const { results } = medianOfRuns([run(1.3, 5), run(1.0, 7), run(1.1, 9)]);
  expect(results.map(({ measurements }) => measurements.core.median)).toEqual([9, 7]);
});

test("a bar's length is in proportion to its figure", () => {
  const chart = drawChart([{ title: "", ours: 2, peers: { "C++": 1, "cuda.core": 10, CuPy: 8 } }]);
  const bars = Array.from(chart.matchAll(/>([^<]+)<\/text><rect [^>]*width="(\d+)".*>([^<]+)<\/text>/g));
  expect(bars.map((bar) => bar.slice(1))).toEqual([
    ["cuda-node", "86", "2.00"],
    ["C++", "43", "1.00"],
    ["cuda.core", "430", "10.0"],
    ["CuPy", "344", "8.00"],
  ]);
});

test.each([
  ["lacks saxpy/launch", marked("launches"), { ...report(), results: [] }],
  ["lacks C++", marked("launches"), report({ core: 1 })],
  ["a/b, core: wrong", "", { ...report(), failures: ["a/b, core: wrong"] }],
  ["no table named other", marked("other"), report()],
  ["copies has no <!-- end -->", `<!-- table: copies -->\nProse.\n${marked("launches")}`, report()],
])("a refusal says: %s", (message, page, saved) => {
  expect(() => rewritten(page, saved)).toThrow(message);
});

test("an array target is judged by the geometric mean, or by the worst case", () => {
  const lines = arrayTables(ARRAYS)["array-targets"];
  expect(lines).toContain("| Programs over torch.compile, geometric mean | 1.00 | 0.500 |");
  expect(lines).toContain("| The worst program over the faster of CuPy and PyTorch | 0.667 | 0.500 |");
});

test("a result that differs from the peer's is named", () => {
  const sampled = (a, b) => ({ a: { sample: a }, b: { sample: b } });
  expect(disagreements({ ours: sampled([1, 2], [1, 2]), cupy: sampled([1, 2.001], [1, 2.01]) })).toEqual([
    "b",
  ]);
});

test("kernels are shown as multiples of C++'s time, and a peer that did not run as an empty cell", () => {
  const tables = kernelTables(KERNELS);
  expect(tables.kernels.at(-1)).toBe("| **Geometric mean** |  | 4.00 | 1.00 | 3.00 |");
  expect(tables["other-kernels"][2]).toBe("| c | 100 µs | 1.50 | 1.00 |  |");
});

test("the command fills the README and the manual's pages, and a partial run changes nothing", () => {
  const folder = scratchFolder();
  const files = ["README.md", "docs/performance.svg"];
  files.push(...["", "array-", "kernel-"].map((name) => `docs/${name}performance.md`));
  for (const file of files) cpSync(new URL(`../../${file}`, import.meta.url), join(folder, file));
  const command = fileURLToPath(new URL("../figures/main.ts", import.meta.url));
  const publish = (changed) => {
    const runs = {
      bench: report(),
      "bench-arrays": ARRAYS,
      "bench-models": MODELS,
      "bench-kernels": KERNELS,
    };
    for (const [name, run] of Object.entries({ ...runs, ...changed })) {
      const machine = { gpu: "A GPU", driver: "1", node: "v20" };
      writeFileSync(join(folder, `${name}.json`), JSON.stringify({ format: 1, machine, ...run }));
    }
    const { status, stderr } = spawnSync(process.execPath, ["--import", "tsx", command, folder, folder]);
    return {
      status,
      stderr: `${stderr}`,
      texts: files.map((file) => readFileSync(join(folder, file), "utf8")),
    };
  };

  const { status, texts } = publish({});
  expect(status).toBe(0);
  const [readme, chart, core, arrays, kernels] = texts;
  for (const [label] of Object.values(TABLES).flatMap(({ rows }) => rows)) expect(core).toContain(label);
  expect(chart).toContain(">0.500<");
  expect(readme).toContain("| The same | CuPy | 0.100 |");
  expect(arrays).toContain("| A model | 1,000 | 4,000 | 4.00 | 1.0e-7 |");
  expect(kernels).toContain("| c | 100 µs | 1.50 | 1.00 |  |");

  for (const [message, changed] of [
    ["lack a figure", { "bench-arrays": { ...ARRAYS, results: { ours: ARRAYS.results.ours } } }],
    ["got format 2", { "bench-models": { ...MODELS, format: 2 } }],
  ])
    expect(publish(changed)).toEqual({ status: 1, stderr: expect.stringContaining(message), texts });
});
