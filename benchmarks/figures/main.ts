// npm run bench:figures -- [bench.json] [page.md]
// Rewrites the tables of docs/performance.md, and the chart beside it, from one whole run of the benchmarks.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { drawChart } from "./chart.ts";
import { Run } from "./run.ts";
import { rewriteTables } from "./tables.ts";

const [json = "build/bench.json", page = "docs/performance.md"] = process.argv.slice(2);
const run = new Run(JSON.parse(readFileSync(json, "utf8")));

// Both are made before either is written, so a run that is refused changes nothing.
const [text, chart] = [rewriteTables(readFileSync(page, "utf8"), run), drawChart(run)];
writeFileSync(page, text);
writeFileSync(join(dirname(page), "performance.svg"), chart);

const met = run.verdicts.filter(({ outcome }) => outcome === "met");
console.log(`The run met ${met.length} of its ${run.verdicts.length} targets. Check the prose of ${page}.`);
