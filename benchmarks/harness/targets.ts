import type { Contender } from "./case.ts";

/** The median seconds of a contender in this case, or in an earlier one of its group. NaN if it has none. */
export type Times = (contender: Contender, otherCase?: string) => number;

/** A figure that is meant to stay at or under a limit. */
export interface Target {
  readonly text: string;
  readonly limit: number;
  readonly figure: (times: Times) => number;
}

/** `ours` takes at most `limit` times as long as `theirs`. */
export function ratio(ours: Contender, theirs: Contender, limit: number, otherCase?: string): Target {
  return {
    text: `${ours} / ${theirs}${otherCase ? ` in ${otherCase}` : ""}`,
    limit,
    figure: (times) => times(ours) / times(theirs, otherCase),
  };
}

/** The bindings add over C++ at most `limit` of what cuda.bindings adds. */
export function overhead(limit: number): Target {
  return {
    text: "time added to C++, bindings / cuda.bindings",
    limit,
    figure: (times) => {
      const theirs = times("cuda.bindings") - times("C++");
      // Where noise hides even their overhead, the quotient says nothing.
      return theirs > 0 ? (times("bindings") - times("C++")) / theirs : Number.NaN;
    },
  };
}

/** `ours` takes at most `limit` milliseconds. */
export function milliseconds(ours: Contender, limit: number): Target {
  return { text: `${ours}, ms`, limit, figure: (times) => times(ours) * 1e3 };
}

export interface Verdict {
  readonly text: string;
  readonly limit: number;
  readonly figure: number;
  readonly outcome: "met" | "missed" | "not measured";
}

export function judge({ text, limit, figure: measure }: Target, times: Times): Verdict {
  const figure = measure(times);
  const outcome = Number.isNaN(figure) ? "not measured" : figure <= limit ? "met" : "missed";
  return { text, limit, figure, outcome };
}
