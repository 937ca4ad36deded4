import { digits, geometricMean, type Tables, table } from "../harness/markdown.ts";

export interface Measured {
  readonly seconds: number;
  /** The sum of the result's magnitudes after one launch. */
  readonly total: number;
  /** Seconds from the function to its first result, with nothing cached. */
  readonly cold?: number;
}

/** C++, TypeScript with checks, TypeScript without, and Numba if it ran. */
type Contenders<T> = readonly T[];

export interface KernelRun {
  readonly versions: Record<string, string | undefined>;
  /** The kernels that have targets, and those that nobody tuned for. */
  readonly targets: Record<string, Contenders<Measured>>;
  readonly others: Record<string, Contenders<Measured>>;
  readonly launches: Contenders<number>;
}

const [CHECKED, NUMBA] = [1, 3];
const RIVALS = [CHECKED, 2, NUMBA];
const HEADINGS = ["C++", "With checks", "`checks: false`", "Numba"];

/** A contender's time over C++'s, in geometric mean. */
export function overTwins(kernels: readonly Contenders<Measured>[], contender: number): number {
  return geometricMean(kernels.map((each) => each[contender]?.seconds / each[0].seconds));
}

function runTimes(kernels: KernelRun["targets"]): string[] {
  const ratios = (some: readonly Contenders<Measured>[]): string[] =>
    RIVALS.map((contender) => overTwins(some, contender).toFixed(2).replace("NaN", ""));
  return table(
    ["Kernel", ...HEADINGS],
    [
      ...Object.entries(kernels).map(([name, each]) => [
        name,
        `${digits(each[0].seconds * 1e6)} µs`,
        ...ratios([each]),
      ]),
      ["**Geometric mean**", "", ...ratios(Object.values(kernels))],
    ],
  );
}

export function kernelTables({ targets, others, launches }: KernelRun): Tables {
  const cold = (contender: number): number =>
    geometricMean(Object.values(targets).map((each) => each[contender]?.cold ?? Number.NaN));
  const row = (label: string, figure: (contender: number) => number): string[] => [
    label,
    ...HEADINGS.map((_, contender) => digits(figure(contender))),
  ];
  return {
    kernels: runTimes(targets),
    "other-kernels": runTimes(others),
    "kernel-starts": table(
      ["", ...HEADINGS],
      [
        row("A launch of saxpy, µs", (contender) => launches[contender] * 1e6),
        row("From the function to its first result, ms", (contender) => cold(contender) * 1e3),
      ],
    ),
  };
}
