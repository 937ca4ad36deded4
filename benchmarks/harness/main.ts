// npm run bench -- [filter...] [--rounds N] [--slice MS] [--only core,CuPy] [--json FILE]
// A filter is a regular expression, matched against "group/case".
import { parseArgs } from "node:util";
import { CONTENDERS, type Contender } from "./case.ts";
import { commandFor } from "./contenders.ts";
import { findGroups, type Group } from "./groups.ts";
import { type Measurements, measure } from "./measure.ts";
import {
  describeMachine,
  formatHeading,
  formatRow,
  formatSkip,
  formatTargets,
  type Report,
  type Result,
} from "./report.ts";
import { save } from "./saved.ts";
import { judge } from "./targets.ts";
import { Worker } from "./worker.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: "string", default: "11" },
    slice: { type: "string", default: "8" },
    only: { type: "string", default: CONTENDERS.join() },
    json: { type: "string", default: "build/bench.json" },
  },
});
const only = values.only.split(",");
const unknown = only.find((name) => !CONTENDERS.some((contender) => contender === name));
if (unknown !== undefined) throw new RangeError(`--only takes ${CONTENDERS.join(", ")}; got "${unknown}".`);
const schedule = { rounds: Number(values.rounds), slice: Number(values.slice) / 1e3 };
if (!(schedule.rounds >= 1 && schedule.slice > 0))
  throw new RangeError("--rounds and --slice must be positive.");

const machine = describeMachine();
const versions: Partial<Record<Contender, string>> = {};
const results: Result[] = [];
const failures: string[] = [];

function fail(message: string): void {
  failures.push(message);
  console.error(`FAILED ${message}`);
  process.exitCode = 1;
}

async function startWorkers(groups: readonly Group[]): Promise<Map<Contender, Worker>> {
  const chosen = CONTENDERS.filter((contender) => only.includes(contender));
  const started = chosen.map(async (contender): Promise<[Contender, Worker][]> => {
    try {
      const worker = new Worker(await commandFor(contender, groups, fail));
      versions[contender] = await worker.ask("version");
      if (versions[contender] !== "absent") return [[contender, worker]];
      worker.close();
    } catch (error) {
      fail(`${contender}: ${error}`);
    }
    return [];
  });
  return new Map((await Promise.all(started)).flat());
}

async function runGroup(group: Group, workers: ReadonlyMap<Contender, Worker>): Promise<void> {
  const earlier = new Map<string, Measurements>();
  for (const [key, settings] of group.cases) {
    const name = `${group.name}/${key}`;
    if (settings.gpu !== false) {
      if (!machine.gpu) continue;
      if (settings.capability && machine.capability < settings.capability) {
        console.log(formatSkip(name, settings.capability));
        continue;
      }
    }
    const measurements = await measure(
      workers,
      [group.folder, key, settings],
      schedule,
      (contender, message) => fail(`${name}, ${contender}: ${message}`),
    );
    earlier.set(key, measurements);
    const times = (contender: Contender, other = key) =>
      earlier.get(other)?.[contender]?.median ?? Number.NaN;
    const targets = (settings.targets ?? []).map((target) => judge(target, times));
    const result = { name, bytes: settings.bytes, measurements, targets };
    results.push(result);
    console.log(formatRow(result, [...workers.keys()]));
  }
}

const command = ["npm run bench --", ...process.argv.slice(2)].join(" ");
const groups = await findGroups(new RegExp(positionals.join("|")), fail);
if (groups.length === 0) throw new Error(`No case matches ${positionals.join(" or ")}.`);
const workers = await startWorkers(groups);
console.log(machine.gpu ? `${machine.gpu}, driver ${machine.driver}` : "No GPU: only the host's cases run.");
console.log(`${machine.cpu}, Node ${machine.node}`);
for (const contender of CONTENDERS)
  if (versions[contender]) console.log(`${contender}: ${versions[contender]}`);
console.log(`\n${formatHeading([...workers.keys()])}`);
for (const group of groups) {
  await runGroup(group, workers);
  save<Report>(values.json, { command, versions, schedule, results, failures });
}
for (const worker of workers.values()) worker.close();
console.log(["", ...formatTargets(results), "", `Wrote ${values.json}.`].join("\n"));
