import { misuse } from "@cuda-node/core/extend";
import { defineFunction, type NumberType, type ScalarFunction, TYPES } from "@cuda-node/kernels/internal";
import { NDArray } from "../../array/ndarray.ts";
import { apply, type Operand } from "../../array/operands.ts";
import type { Engine } from "../../record/engine.ts";
import { counting } from "../creation.ts";
import { RANDOM } from "./library.ts";

/** A distribution in C++, where `$0, $1, $2` are the index, the call and the key, and its parameters follow. */
export interface Sampler {
  readonly code: string;
  readonly result: NumberType;
  readonly cost: number;
}

/** Integers below this range, which is also the first parameter: a `u64`, where 0 stands for 2^64. */
export function below(range: number | bigint): Sampler {
  return range <= 2 ** 32
    ? { code: "cn_below_narrow($3, $0, $1, $2)", result: TYPES.i64, cost: 40 }
    : { code: "cn_below($3, $0, $1, $2)", result: TYPES.i64, cost: 80 };
}

/** What a parameter must be, in words, on the host, and in C++ with `$0` for it. */
export type Rule = readonly [wanted: string, test: (value: number) => boolean, code: string];

function randomFunction(
  name: string,
  result: NumberType,
  code: string,
  more: { cost?: number; fault?: string },
): ScalarFunction {
  return defineFunction(name, result, code, { ...more, library: RANDOM });
}

/** A parameter that keeps its rule. An array that does not is a fault, and counts as zero meanwhile. */
export function checkParameter(
  subject: string,
  given: unknown,
  [wanted, test, code]: Rule,
  type = TYPES.f64,
): Operand {
  if (
    given instanceof NDArray &&
    given.elementType.kind !== "complex" &&
    (type.kind === "float" || given.elementType.isInteger)
  ) {
    const check = randomFunction("check", type, `${code} ? $0 : ($fault.raise(0, 0), 0)`, {
      fault: `${subject} needs ${wanted}.`,
    });
    return apply(subject, check, type, [given]);
  }
  const isNumber = typeof given === "number" || typeof given === "bigint";
  if (isNumber && test(Number(given))) return given;
  throw misuse(subject, wanted, given, isNumber ? RangeError : TypeError);
}

/** A generator's state: each call takes the next of its independent runs of values. */
export class RandomStream {
  readonly #key: bigint;
  #calls = 0;

  constructor(key: bigint) {
    this.#key = key;
  }

  draw(
    subject: string,
    engine: Engine,
    shape: readonly number[],
    { code, result, cost }: Sampler,
    ...parameters: readonly [Operand, NumberType][]
  ): NDArray {
    if (engine.capture !== undefined)
      throw new TypeError(
        `${subject} cannot be captured, as each launch would repeat its values. Draw them outside, and set() an input.`,
      );
    const types = [TYPES.i64, TYPES.u64, TYPES.u64, ...parameters.map(([, type]) => type)];
    const operands = [
      counting(engine, shape),
      this.#calls++,
      this.#key,
      ...parameters.map(([value]) => value),
    ];
    return apply(subject, randomFunction(subject, result, code, { cost }), types, operands);
  }
}
