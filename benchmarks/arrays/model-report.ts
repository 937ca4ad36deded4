import { digits, type Tables, table } from "../harness/markdown.ts";

/** Times are in seconds, and `apart` is the greatest difference between the two results. */
export interface ModelFigures {
  readonly name: string;
  readonly ours: number;
  readonly theirs: number;
  readonly apart: number;
}

export interface ModelRun {
  readonly versions: Record<string, string>;
  readonly results: readonly ModelFigures[];
}

export function modelTables({ results }: ModelRun): Tables {
  const rows = results.map(({ name, ours, theirs, apart }) => [
    name,
    ...[ours * 1e3, theirs * 1e3, theirs / ours].map(digits),
    apart.toExponential(1),
  ]);
  return {
    models: table(["Model, ms", "cuda-node", "transformers", "Times as fast", "Greatest difference"], rows),
  };
}
