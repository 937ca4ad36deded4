// npm run bench:arrays -- [filter] [--only ours,cupy] [--json FILE]
// Times the array workloads on each contender in turn, each in a new process with empty caches.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { printTables } from "../harness/markdown.ts";
import { describeRun, save } from "../harness/saved.ts";
import { LARGE, SMALL } from "./libraries.ts";
import { type ArrayRun, arrayTables, CONTENDERS, type Contender, disagreements } from "./report.ts";
import { SURVEY } from "./survey.ts";
import { OTHERS, PROGRAMS, SINGLE_CALLS } from "./workloads.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: { type: "string" }, json: { type: "string", default: "build/bench-arrays.json" } },
});
const filter = positionals.join("|");
const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));
const caches = mkdtempSync(join(tmpdir(), "bench-arrays-"));
process.on("exit", () => rmSync(caches, { recursive: true }));
const variables = [
  "CUDA_NODE_CACHE",
  "CUDA_CACHE_PATH",
  "CUPY_CACHE_DIR",
  "TORCHINDUCTOR_CACHE_DIR",
  "TRITON_CACHE_DIR",
];
const env = { ...process.env, ...Object.fromEntries(variables.map((name) => [name, join(caches, name)])) };

function commandFor(contender: Contender): string[] {
  if (!contender.startsWith("ours")) return ["python3", "-B", here("peer.py"), contender, filter];
  const node = [process.execPath, "--import", import.meta.resolve("tsx/esm"), here("ours.ts"), filter];
  return contender === "ours" ? node : [...node, "first"];
}

const matching = (group: object): string[] =>
  Object.keys(group).filter((name) => new RegExp(filter).test(name));
const run: ArrayRun = {
  versions: {},
  names: {
    programs: matching(PROGRAMS),
    others: matching(OTHERS),
    singleCalls: matching(SINGLE_CALLS),
    large: matching(LARGE),
    small: matching(SMALL),
    survey: matching(SURVEY),
  },
  results: {},
};
const { versions, results } = run;
for (const contender of CONTENDERS.filter(
  (each) => values.only?.split(",").includes(each.split(",")[0]) ?? true,
)) {
  const [program, ...args] = commandFor(contender);
  const { stdout, status } = spawnSync(program, args, {
    env,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  if (status !== 0) process.exitCode = 1;
  const lines = stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  Object.assign(versions, lines.find((line) => line.versions)?.versions);
  results[contender] = Object.fromEntries(lines.filter((line) => line.name).map((line) => [line.name, line]));
  // Each contender takes long, so a run that is stopped keeps those that have ended.
  save(values.json, run);
}

console.log(`${describeRun(save(values.json, run))}\n`);
printTables(arrayTables(run));
const wrong = disagreements(results);
if (wrong.length > 0) throw new Error(`These results differ from the peers': ${wrong.join(", ")}.`);
if (results.ours && results.cupy) console.log("Every result agrees with the peers'.");
