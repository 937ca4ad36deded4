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
