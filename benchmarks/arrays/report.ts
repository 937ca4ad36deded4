// Turns the contenders' figures into tables, and judges the targets.
import { digits, geometricMean, type Tables, table } from "../harness/markdown.ts";

/** One workload on one contender, in seconds. */
export interface Figures {
  readonly name: string;
  readonly first: number;
  /** The median of all the calls after the first, and that of the 15 before V8 has optimised much. */
  median?: number;
  early?: number;
  /** Some elements of the first call's results. */
  sample?: number[] | null;
  /** The host's time for each of many calls that are only recorded, or are launched and not waited for. */
  recorded?: number;
  launched?: number;
}

export const CONTENDERS = ["ours", "ours, cached", "cupy", "torch", "torch.compile"] as const;
export type Contender = (typeof CONTENDERS)[number];
export type Results = Partial<Record<Contender, Record<string, Figures>>>;

export interface ArrayRun {
  readonly versions: Record<string, string | undefined>;
  /** The workloads of each group. `large` and `small` call the maths libraries. */
  readonly names: Record<
    "programs" | "others" | "singleCalls" | "large" | "small" | "survey",
    readonly string[]
  >;
  readonly results: Results;
}

type Kind = "median" | "early" | "first" | "recorded" | "launched";
type Row = readonly [label: string, ...figures: number[]];

const EAGER = ["ours", "torch", "cupy"] as const;

/** The workloads whose sampled results differ from CuPy's, or else PyTorch's, by more than a thousandth of their largest. */
export function disagreements({ ours = {}, cupy = {}, torch = {} }: Results): string[] {
  return Object.keys(ours).filter((name) => {
    const [got, wanted] = [ours[name].sample, cupy[name]?.sample ?? torch[name]?.sample];
    if (!got || !wanted) return false;
    const tolerance = 1e-3 * Math.max(...wanted.map(Math.abs));
    return got.length !== wanted.length || !got.every((value, i) => Math.abs(value - wanted[i]) <= tolerance);
  });
}

/** Seconds, or NaN if the run lacks them. */
export function timeOf(
  { results }: ArrayRun,
  contender: Contender,
  name: string,
  kind: Kind = "median",
): number {
  return results[contender]?.[name]?.[kind] ?? Number.NaN;
}

/** A contender's time over `torch.compile`'s, in geometric mean. */
export function overCompiled(
  run: ArrayRun,
  contender: Contender,
  names: readonly string[],
  kind?: Kind,
): number {
  return geometricMean(
    names.map((name) => timeOf(run, contender, name, kind) / timeOf(run, "torch.compile", name, kind)),
  );
}

function overEager(run: ArrayRun, name: string): number {
  const peers = [timeOf(run, "cupy", name), timeOf(run, "torch", name)].filter(Number.isFinite);
  return peers.length > 0 ? timeOf(run, "ours", name) / Math.min(...peers) : Number.NaN;
}

function targets(run: ArrayRun): Row[] {
  const { programs, others, singleCalls } = run.names;
  const eager = (names: readonly string[]): number[] => names.map((name) => overEager(run, name));
  const launched = (contender: Contender): number => timeOf(run, contender, "add_small", "launched");
  const cached = programs.map((name) => timeOf(run, "ours, cached", name, "first") * 1e3);
  const rows: Row[] = [
    ["Programs over torch.compile, geometric mean", 1, overCompiled(run, "ours", programs)],
    ["The same in their calls 2 to 16", 1, overCompiled(run, "ours", programs, "early")],
    ["The other programs over torch.compile, geometric mean", 1, overCompiled(run, "ours", others)],
    [
      "The worst program over the faster of CuPy and PyTorch",
      1 / 1.5,
      Math.max(...eager([...programs, ...others])),
    ],
    ["First calls over torch.compile's, geometric mean", 0.2, overCompiled(run, "ours", programs, "first")],
    ["First calls with a warm disk cache, geometric mean, ms", 20, geometricMean(cached)],
    ["The worst single call over the faster of CuPy and PyTorch", 1.15, Math.max(...eager(singleCalls))],
    ["Single calls likewise, geometric mean", 1 / 1.3, geometricMean(eager(singleCalls))],
    ["Recording a call, µs", 1, timeOf(run, "ours", "add_small", "recorded") * 1e6],
    ["Launching a small call, over CuPy", 0.5, launched("ours") / launched("cupy")],
  ];
  return rows.filter(([, , measured]) => Number.isFinite(measured));
}

function figures(headings: readonly string[], rows: readonly Row[]): string[] {
  return table(
    headings,
    rows.map(([label, ...values]) => [label, ...values.map(digits)]),
  );
}

function survey(run: ArrayRun): string[] {
  const [calls, shapes] = [1, 2].map((part) => [
    ...new Set(run.names.survey.map((name) => name.split("/")[part])),
  ]);
  const rows = calls.map(
    (call): Row => [call, ...shapes.map((shape) => overEager(run, `survey/${call}/${shape}`))],
  );
  const means = shapes.map((_, at) => geometricMean(rows.map((row) => row[at + 1] as number)));
  return figures(
    ["Over PyTorch", ...shapes],
    rows.length > 0 ? [...rows, ["**Geometric mean**", ...means]] : [],
  );
}

export function arrayTables(run: ArrayRun): Tables {
  const { programs, others, singleCalls, large, small } = run.names;
  const times = (name: string, contenders: readonly Contender[], kind?: Kind, unit = 1e6): number[] =>
    contenders.map((each) => timeOf(run, each, name, kind) * unit);
  const whole = (title: string, names: readonly string[]): string[] =>
    figures(
      [
        title,
        "cuda-node",
        "torch.compile",
        "PyTorch",
        "CuPy",
        "First call, ms",
        "Cached, ms",
        "torch.compile's, ms",
      ],
      names.map((name) => [
        name,
        ...times(name, ["ours", "torch.compile", "torch", "cupy"]),
        ...times(name, ["ours", "ours, cached", "torch.compile"], "first", 1e3),
      ]),
    );
  const calls = (title: string, names: readonly string[]): string[] =>
    figures(
      [title, "cuda-node", "PyTorch", "CuPy", "Over the faster"],
      names.map((name) => [name, ...times(name, EAGER), overEager(run, name)]),
    );
  return {
    programs: whole("Program, µs", programs),
    "other-programs": whole("Other program, µs", others),
    "single-calls": calls("Single call, µs", singleCalls),
    "large-calls": calls("Large call, µs", large),
    "small-calls": figures(
      ["Small call, µs", "cuda-node", "PyTorch", "CuPy", "Not waited for", "PyTorch's", "CuPy's"],
      small.map((name) => [name, ...times(name, EAGER), ...times(name, EAGER, "launched")]),
    ),
    survey: survey(run),
    "array-targets": figures(["Target", "At most", "Measured"], targets(run)),
  };
}
