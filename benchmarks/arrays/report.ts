// Turns the contenders' figures into tables, and judges the targets.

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

export interface Names {
  readonly programs: readonly string[];
  readonly others: readonly string[];
  readonly singleCalls: readonly string[];
  /** The calls of maths libraries. */
  readonly large: readonly string[];
  readonly small: readonly string[];
}

const EAGER = ["ours", "torch", "cupy"] as const;

const geometricMean = (values: readonly number[]): number =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

function format(value: number): string {
  return Number.isNaN(value)
    ? ""
    : Number(value.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 3 });
}

/** The workloads whose sampled results differ from CuPy's, or else PyTorch's, by more than a thousandth of their largest. */
export function disagreements({ ours = {}, cupy = {}, torch = {} }: Results): string[] {
  return Object.keys(ours).filter((name) => {
    const [got, wanted] = [ours[name].sample, cupy[name]?.sample ?? torch[name]?.sample];
    if (!got || !wanted) return false;
    const tolerance = 1e-3 * Math.max(...wanted.map(Math.abs));
    return got.length !== wanted.length || !got.every((value, i) => Math.abs(value - wanted[i]) <= tolerance);
  });
}

/** The figures and the targets, in Markdown. */
export function tables(results: Results, { programs, others, singleCalls, large, small }: Names): string {
  const of = (
    contender: Contender,
    name: string,
    figure: "median" | "early" | "first" | "recorded" | "launched" = "median",
  ): number => results[contender]?.[name]?.[figure] ?? Number.NaN;
  const eager = (name: string): number =>
    Math.min(of("cupy", name) || Infinity, of("torch", name) || Infinity);
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  const table = (headings: readonly string[], rows: readonly (readonly [string, ...number[]])[]): string =>
    [
      line(headings),
      `|---${"|--:".repeat(headings.length - 1)}|`,
      ...rows.map(([label, ...values]) => line([label, ...values.map(format)])),
    ].join("\n");
  const times = (name: string, contenders: readonly Contender[]): number[] =>
    contenders.map((each) => of(each, name) * 1e6);
  const whole = (names: readonly string[], title: string): string =>
    table(
      [
        `${title}, µs`,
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
        ...(["ours", "ours, cached", "torch.compile"] as const).map((each) => of(each, name, "first") * 1e3),
      ]),
    );
  const over = (names: readonly string[], figure: (name: string) => number): number[] => names.map(figure);
  const targets: [string, number, number][] = [
    [
      "Programs over torch.compile in their calls 2 to 16, geometric mean",
      1,
      geometricMean(over(programs, (name) => of("ours", name, "early") / of("torch.compile", name, "early"))),
    ],
    [
      "Programs over torch.compile, geometric mean",
      1,
      geometricMean(over(programs, (name) => of("ours", name) / of("torch.compile", name))),
    ],
    [
      "The other programs, likewise",
      1,
      geometricMean(over(others, (name) => of("ours", name) / of("torch.compile", name))),
    ],
    [
      "The worst program over the faster of CuPy and PyTorch",
      1 / 1.5,
      Math.max(...over([...programs, ...others], (name) => of("ours", name) / eager(name))),
    ],
    [
      "First calls over torch.compile's, geometric mean",
      0.2,
      geometricMean(over(programs, (name) => of("ours", name, "first") / of("torch.compile", name, "first"))),
    ],
    [
      "First calls with a warm disk cache, geometric mean, ms",
      20,
      geometricMean(over(programs, (name) => of("ours, cached", name, "first") * 1e3)),
    ],
    [
      "The worst single call over the faster of CuPy and PyTorch",
      1.15,
      Math.max(...over(singleCalls, (name) => of("ours", name) / eager(name))),
    ],
    [
      "Single calls likewise, geometric mean",
      1 / 1.3,
      geometricMean(over(singleCalls, (name) => of("ours", name) / eager(name))),
    ],
    ["Recording a call, µs", 1, of("ours", "add_small", "recorded") * 1e6],
    [
      "Launching a small call, over CuPy",
      0.5,
      of("ours", "add_small", "launched") / of("cupy", "add_small", "launched"),
    ],
  ];
  return [
    whole(programs, "Program"),
    whole(others, "Other program"),
    table(
      ["Single call, µs", "cuda-node", "PyTorch", "CuPy"],
      singleCalls.map((name) => [name, ...times(name, EAGER)]),
    ),
    table(
      ["Large library call, µs", "cuda-node", "PyTorch", "CuPy", "Over the faster"],
      large.map((name) => [name, ...times(name, EAGER), of("ours", name) / eager(name)]),
    ),
    table(
      ["Small library call, µs", "cuda-node", "PyTorch", "CuPy", "Not waited for", "PyTorch's", "CuPy's"],
      small.map((name) => [
        name,
        ...times(name, EAGER),
        ...EAGER.map((each) => of(each, name, "launched") * 1e6),
      ]),
    ),
    table(
      ["Target", "At most", "Measured"],
      targets.filter(([, , measured]) => Number.isFinite(measured)),
    ),
  ]
    .filter((text) => !text.endsWith("--:|"))
    .join("\n\n");
}
