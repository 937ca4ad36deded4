import { literal, type NumberType, operation, TYPES } from "@cuda-node/kernels/internal";

/** How values are combined. The order and grouping are the kernel's to choose. */
export interface Reducer {
  readonly id: number;
  readonly name: ReducerName;
  readonly result: NumberType;
  /** The C++ type of a partial result, and at least its size in bytes. */
  readonly state: string;
  readonly stateSize: number;
  readonly identity: string;
  /** The state for the value `$0` at the position `$1`. */
  readonly start: string;
  readonly usesPosition: boolean;
  /** The state for the states `$0` and `$1`. */
  readonly combine: string;
  /** The result for the state `$0`. */
  readonly finish: string;
  /** Whether a long run of combinations must keep what rounding loses. */
  readonly compensated: boolean;
}

export type ReducerName = "sum" | "prod" | "max" | "min" | "argmax" | "argmin";

/** The value that every other is at least, or at most. */
function extreme(type: NumberType, lowest: boolean): string {
  if (type.kind === "complex") {
    const part = extreme(TYPES[type.real], lowest);
    return `${type.value}{${part}, ${part}}`;
  }
  if (type.kind === "float") return `(${type.value})__uint_as_float(${lowest ? "0xff800000" : "0x7f800000"})`;
  const bits = type.kind === "signed" ? `1ull << ${8 * type.size - 1}` : "0";
  return `(${type.value})(${lowest ? bits : `~(${bits})`})`;
}

let count = 0;

function create(name: ReducerName, type: NumberType): Reducer {
  const size = type.isSmallFloat ? 4 : type.size;
  const lowest = name.endsWith("max");
  const plain = { id: count++, name, start: "$0", usesPosition: false, finish: "$0", compensated: false };
  if (name === "argmax" || name === "argmin") {
    const state = `cn_found<${type.value}, I>`;
    return {
      ...plain,
      result: TYPES.i64,
      state,
      stateSize: 2 * Math.max(size, 8),
      identity: `${state}{${extreme(type, lowest)}, ~I(0)}`,
      start: `${state}{$0, $1}`,
      usesPosition: true,
      combine: `cn_winner<${lowest}>($0, $1)`,
      finish: "$0.at",
    };
  }
  const combine = { sum: "add", prod: "multiply", max: "maximum", min: "minimum" } as const;
  return {
    ...plain,
    result: type,
    state: type.value,
    stateSize: Math.max(size, 4),
    identity:
      name === "sum" || name === "prod" ? literal(type, name === "sum" ? 0 : 1) : extreme(type, lowest),
    combine: operation(combine[name], type).code,
    compensated: name === "sum" && (type.kind === "float" || type.kind === "complex"),
  };
}

const reducers: Record<ReducerName, Reducer[]> = {
  sum: [],
  prod: [],
  max: [],
  min: [],
  argmax: [],
  argmin: [],
};

export function reducer(name: ReducerName, type: NumberType): Reducer {
  const byType = reducers[name];
  byType[type.id] ??= create(name, type);
  return byType[type.id];
}
