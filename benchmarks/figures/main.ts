// npm run bench:figures -- [folder of runs] [root of the pages]
// Rewrites the README's figures, the tables of the pages on speed and the chart, from whole runs of the benchmarks.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { type ModelRun, modelTables } from "../arrays/model-report.ts";
import { type ArrayRun, arrayTables } from "../arrays/report.ts";
import type { Report } from "../harness/report.ts";
import { describeRun, type Saved } from "../harness/saved.ts";
import { type KernelRun, kernelTables } from "../kernels/report.ts";
import { drawChart } from "./chart.ts";
import { headlines, panels } from "./headlines.ts";
import { rewriteTables } from "./markers.ts";
import { medianOfRuns, Run } from "./run.ts";
import { coreTables } from "./tables.ts";

const PAGES = ["README.md", "docs/performance.md", "docs/array-performance.md", "docs/kernel-performance.md"];
const [folder = "build", root = "."] = process.argv.slice(2);

function load<T>(name: string): Saved<T> {
  const saved = JSON.parse(readFileSync(join(folder, `${name}.json`), "utf8"));
  if (saved.format !== 1) throw new Error(`Expected ${name}.json in format 1, got format ${saved.format}.`);
  return saved;
}

const core = medianOfRuns(
  readdirSync(folder)
    .filter((file) => /^bench(-\d+)?\.json$/.test(file))
    .map((file) => load<Report>(basename(file, ".json"))),
);
const arrays = load<ArrayRun>("bench-arrays");
const models = load<ModelRun>("bench-models");
const kernels = load<KernelRun>("bench-kernels");
const runs = { core: new Run(core), arrays, models, kernels };
const tables = {
  ...coreTables(runs.core),
  ...arrayTables(arrays),
  ...modelTables(models),
  ...kernelTables(kernels),
  headlines: headlines(runs),
  "core-run": [
    describeRun({ ...core, versions: { ...core.versions, core: undefined, bindings: undefined } }),
  ],
  "array-run": [describeRun({ ...arrays, versions: { ...arrays.versions, ...models.versions } })],
  "kernel-run": [describeRun(kernels)],
};

// All are made before any is written, so a run that is refused changes nothing.
const files = [
  ...PAGES.map((page) => [page, rewriteTables(readFileSync(join(root, page), "utf8"), tables)]),
  ["docs/performance.svg", drawChart(panels(runs))],
];
for (const [path, text] of files) writeFileSync(join(root, path), text);
console.log(`Wrote ${files.map(([path]) => path).join(", ")}. Check the prose beside the tables.`);
