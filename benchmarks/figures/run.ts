import type { Contender } from "../harness/case.ts";
import type { Report, Result } from "../harness/report.ts";
import type { Verdict } from "../harness/targets.ts";

/** The figures of one saved run. Asking for one that it lacks throws, so a partial run is never published. */
export class Run {
  readonly verdicts: readonly (Verdict & { name: string })[];
  readonly #results: readonly Result[];

  constructor({ failures, results }: Report) {
    if (failures.length > 0) throw new Error(`The run had failures:\n${failures.join("\n")}`);
    this.#results = results;
    this.verdicts = results.flatMap(({ name, targets }) => targets.map((target) => ({ name, ...target })));
  }

  result(name: string): Result {
    const result = this.#results.find((result) => result.name === name);
    if (!result) throw new Error(`The run lacks ${name}. Run every benchmark, on a GPU.`);
    return result;
  }

  seconds(name: string, contender: Contender): number {
    const measurement = this.result(name).measurements[contender];
    if (!measurement) throw new Error(`The run lacks ${contender} in ${name}.`);
    return measurement.median;
  }
}

/** For each case, the run in which it has its median figure: that of its first target, or else our time. */
export function medianOfRuns<T extends Report>(runs: readonly T[]): T {
  if (runs.length === 0) throw new Error("There is no bench.json. Run every benchmark, on a GPU.");
  const all = runs.map((run) => new Run(run));
  const figureOf = ({ targets, measurements }: Result): number =>
    targets[0]?.figure ?? (measurements.core ?? measurements.bindings)?.median ?? 0;
  const results = runs[0].results.map(
    ({ name }) =>
      all.map((run) => run.result(name)).sort((a, b) => figureOf(a) - figureOf(b))[all.length >> 1],
  );
  return { ...runs[0], results };
}
