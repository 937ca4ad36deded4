import type { Device } from "@cuda-node/core";
import { checkBoolean, checkInteger, checkOptions, misuse } from "@cuda-node/core/extend";
import { type NumberType, TYPES } from "@cuda-node/kernels/internal";
import { accumulating, checkType, type DType, type IntegerDType } from "../../array/dtypes.ts";
import { engineOf } from "../../array/engines.ts";
import { NDArray } from "../../array/ndarray.ts";
import { cast, type Operand, operate } from "../../array/operands.ts";
import { rangeOf } from "../../array/scalars.ts";
import { broadcastTwo, checkShape, formatShape, type ShapeLike, spreadsTo } from "../../array/shapes.ts";
import type { Engine } from "../../record/engine.ts";
import { finfo } from "../data-types.ts";
import type { AxisOptions } from "../views.ts";
import { type ChoiceOptions, choice, permutation, populationOf } from "./picking.ts";
import { below, checkParameter, RandomStream, type Rule, type Sampler } from "./stream.ts";

/** The types of real floats that can be computed with. */
export type FloatDType = "f16" | "bf16" | "f32" | "f64";

/** A distribution's parameter. An array gives each element its own. */
export type Parameter = number | NDArray;

/** Options of every distribution. Its parameters may be named here too. */
export interface DrawOptions<T extends DType> {
  /** The shape. The default is that of the parameters. */
  readonly size?: ShapeLike;
  /** The type of the elements. */
  readonly dtype?: T;
  /** Where the array is. */
  readonly device?: Device;
}

/** Any of the first of these arguments, and then options, as in NumPy. */
export type DrawArguments<P extends unknown[], O> = P extends [...infer First, unknown]
  ? [...P, options?: O] | DrawArguments<First, O>
  : [options?: O];

type Named<Name extends string, Value = Parameter> = { readonly [Each in Name]?: Value };

const FINITE: Rule = ["a finite number", Number.isFinite, "isfinite($0)"];
const NOT_NEGATIVE: Rule = ["a number of at least 0", (value) => value >= 0, "$0 >= 0"];
const MEAN: Rule = [
  "a number from 0 to 1e18",
  (value) => value >= 0 && value <= 1e18,
  "$0 >= 0 && $0 <= 1e18",
];
const CHANCE: Rule = ["a number from 0 to 1", (value) => value >= 0 && value <= 1, "$0 >= 0 && $0 <= 1"];
const COUNT: Rule = ["an integer of at least 0", (value) => Number.isInteger(value) && value >= 0, "$0 >= 0"];
const DRAWS = "cn_draws{(unsigned long long)$0, $1, $2}";

/** One call of a distribution, with its arguments by name. */
class Draw {
  readonly subject: string;
  readonly given: Record<string, unknown>;
  readonly engine: Engine;
  readonly shape: readonly number[];

  constructor(
    subject: string,
    args: readonly unknown[],
    positional: readonly string[],
    more: readonly string[] = [],
  ) {
    const last = args.at(-1);
    const hasOptions =
      typeof last === "object" && last !== null && !Array.isArray(last) && !(last instanceof NDArray);
    const [values, names] = [hasOptions ? args.slice(0, -1) : args, [...positional, "size"]];
    if (values.length > names.length)
      throw new TypeError(`${subject} takes ${names.join(", ")} and options, got ${args.length} arguments.`);
    checkOptions(subject, hasOptions ? last : undefined, [
      ...names.slice(values.length),
      "dtype",
      "device",
      ...more,
    ]);
    this.subject = subject;
    this.given = {
      ...Object.fromEntries(values.map((value, index) => [names[index], value])),
      ...(hasOptions ? last : {}),
    };
    const arrays = positional.map((name) => this.given[name]).filter((value) => value instanceof NDArray);
    const own = arrays.reduce<readonly number[]>((all, { shape }) => broadcastTwo(subject, all, shape), []);
    this.engine = engineOf(subject, this.given.device ?? arrays[0]?.device);
    this.shape = this.given.size === undefined ? own : checkShape(subject, this.given.size);
    if (!spreadsTo(own, this.shape))
      throw new RangeError(
        `${subject}: parameters of shape ${formatShape(own)} do not fit the size ${formatShape(this.shape)}.`,
      );
  }

  typeOf(family: "float" | "integer"): NumberType {
    const type = checkType(
      `${this.subject}: dtype`,
      this.given.dtype,
      family === "float" ? TYPES.f64 : TYPES.i64,
    );
    if (family === "float" ? type.kind === "float" && type.size > 1 : type.isInteger) return type;
    throw misuse(
      `${this.subject}: dtype`,
      family === "float" ? "f16, bf16, f32 or f64" : "an integer type",
      type.name,
    );
  }

  parameter(name: string, rule: Rule, fallback?: number, type?: NumberType): Operand {
    return checkParameter(`${this.subject}: ${name}`, this.given[name] ?? fallback, rule, type);
  }

  /** `values * scale + offset`, rounded to the call's type at the end. */
  stretch<T extends DType>(values: NDArray, scale: Operand, offset: Operand = 0): NDArray<T> {
    const { subject } = this;
    const scaled = scale === 1 ? values : operate("multiply", values.elementType, [values, scale], subject);
    return cast(
      subject,
      offset === 0 ? scaled : operate("add", values.elementType, [scaled, offset], subject),
      this.typeOf("float"),
    );
  }
}

/**
 * A source of random arrays. Each element depends only on the seed, the number of calls so far and its own index, so it
 * fuses into what reads it, and is the same on every device. It is not for secrets.
 */
export class Generator {
  readonly #stream: RandomStream;

  /** @internal */
  constructor(key: bigint) {
    this.#stream = new RandomStream(key);
  }

  /** Values from 0 up to 1. */
  random<T extends FloatDType = "f64">(
    ...args: DrawArguments<[size: ShapeLike], DrawOptions<T>>
  ): NDArray<T> {
    const draw = new Draw("random", args, []);
    return draw.stretch(this.#unit(draw), 1);
  }

  /** Values spread evenly from `low` to `high`, which are 0 and 1 by default. */
  uniform<T extends FloatDType = "f64">(
    ...args: DrawArguments<
      [low: Parameter, high: Parameter, size: ShapeLike],
      DrawOptions<T> & Named<"low" | "high">
    >
  ): NDArray<T> {
    const draw = new Draw("uniform", args, ["low", "high"]);
    const [low, high] = [draw.parameter("low", FINITE, 0), draw.parameter("high", FINITE, 1)];
    const span =
      typeof low === "number" && typeof high === "number"
        ? high - low
        : operate("subtract", TYPES.f64, [high, low], "uniform");
    const { max } = finfo(draw.typeOf("float") === TYPES.f64 ? "f64" : "f32");
    const rule: Rule = [
      `a number from 0 to ${max}`,
      (value) => value >= 0 && value <= max,
      `$0 >= 0 && $0 <= ${max}`,
    ];
    const width = checkParameter("uniform: high - low", span, rule);
    return draw.stretch(this.#unit(draw), width, low);
  }

  /** Values from a bell curve with the mean `loc` and the standard deviation `scale`, which are 0 and 1 by default. */
  normal<T extends FloatDType = "f64">(
    ...args: DrawArguments<
      [loc: Parameter, scale: Parameter, size: ShapeLike],
      DrawOptions<T> & Named<"loc" | "scale">
    >
  ): NDArray<T> {
    const draw = new Draw("normal", args, ["loc", "scale"]);
    const [loc, scale] = [draw.parameter("loc", FINITE, 0), draw.parameter("scale", NOT_NEGATIVE, 1)];
    return draw.stretch(this.#floats(draw, "cn_normal<$T>($0, $1, $2)", 50), scale, loc);
  }

  /** Waiting times with the mean `scale`, which is 1 by default. */
  exponential<T extends FloatDType = "f64">(
    ...args: DrawArguments<[scale: Parameter, size: ShapeLike], DrawOptions<T> & Named<"scale">>
  ): NDArray<T> {
    const draw = new Draw("exponential", args, ["scale"]);
    const scale = draw.parameter("scale", NOT_NEGATIVE, 1);
    return draw.stretch(this.#floats(draw, "0 - log(cn_positive<$T>($0, $1, $2))", 40), scale);
  }

  /** Values from a gamma distribution, whose mean is `shape * scale`. */
  gamma<T extends FloatDType = "f64">(
    ...args: DrawArguments<
      [shape: Parameter, scale: Parameter, size: ShapeLike],
      DrawOptions<T> & Named<"shape" | "scale">
    >
  ): NDArray<T> {
    const draw = new Draw("gamma", args, ["shape", "scale"]);
    const [shape, scale] = [draw.parameter("shape", NOT_NEGATIVE), draw.parameter("scale", NOT_NEGATIVE, 1)];
    return draw.stretch(
      this.#sample(draw, { code: `cn_gamma($3, ${DRAWS})`, result: TYPES.f64, cost: 800 }, [
        shape,
        TYPES.f64,
      ]),
      scale,
    );
  }

  /** Counts of events whose mean is `lam`, which is 1 by default. */
  poisson(
    ...args: DrawArguments<[lam: Parameter, size: ShapeLike], DrawOptions<"i64"> & Named<"lam">>
  ): NDArray<"i64"> {
    const draw = new Draw("poisson", args, ["lam"]);
    const sampler = { code: `cn_poisson($3, ${DRAWS})`, result: TYPES.i64, cost: 800 };
    return cast(
      "poisson",
      this.#sample(draw, sampler, [draw.parameter("lam", MEAN, 1), TYPES.f64]),
      draw.typeOf("integer"),
    );
  }

  /** Counts of successes in `n` trials that each have the chance `p`. */
  binomial(
    ...args: DrawArguments<
      [n: Parameter, p: Parameter, size: ShapeLike],
      DrawOptions<"i64"> & Named<"n" | "p">
    >
  ): NDArray<"i64"> {
    const draw = new Draw("binomial", args, ["n", "p"]);
    const sampler = { code: `cn_binomial($3, $4, ${DRAWS})`, result: TYPES.i64, cost: 800 };
    const counts = this.#sample(
      draw,
      sampler,
      [draw.parameter("n", COUNT, undefined, TYPES.i64), TYPES.i64],
      [draw.parameter("p", CHANCE), TYPES.f64],
    );
    return cast("binomial", counts, draw.typeOf("integer"));
  }

  /** Integers from `low` up to `high`, or from 0 up to `low` if there is no `high`. With `endpoint`, `high` is among them. */
  integers<T extends IntegerDType = "i64">(
    ...args: DrawArguments<
      [low: number | bigint, high: number | bigint, size: ShapeLike],
      DrawOptions<T> & Named<"low" | "high", number | bigint> & { readonly endpoint?: boolean }
    >
  ): NDArray<T> {
    const draw = new Draw("integers", args, ["low", "high"], ["endpoint"]);
    const { given } = draw;
    const type = draw.typeOf("integer");
    const [low, high] = (given.high === undefined ? [0, given.low] : [given.low ?? 0, given.high]).map(
      (bound) => {
        if (typeof bound === "bigint" || Number.isInteger(bound)) return BigInt(bound as number);
        throw misuse("integers: a bound", "an integer", bound);
      },
    );
    const last = checkBoolean("integers: endpoint", given.endpoint) ? high : high - 1n;
    const [least, greatest] = rangeOf(type);
    if (last < low) throw new RangeError(`integers: there are none from ${low} up to ${high}.`);
    if (low < least || last > greatest)
      throw new RangeError(`integers: those from ${low} to ${last} do not fit ${type.name}.`);
    const [range, start] = [last - low + 1n, low].map((each): [Operand, NumberType] => [
      BigInt.asUintN(64, each),
      TYPES.u64,
    ]);
    const sampler = below(last - low + 1n);
    return this.#sample(
      draw,
      { ...sampler, code: `$4 + ${sampler.code}`, result: type },
      range,
      start,
    ) as NDArray<T>;
  }

  /** The integers up to `n` in a random order. */
  permutation(n: number, options?: { readonly device?: Device }): NDArray<"i64">;
  /** A copy of an array, shuffled along an axis, which is the first by default. */
  permutation<T extends DType>(x: NDArray<T>, options?: AxisOptions): NDArray<T>;
  permutation(from: number | NDArray, options?: AxisOptions & { readonly device?: Device }): NDArray {
    checkOptions("permutation", options, [from instanceof NDArray ? "axis" : "device"]);
    return permutation(this.#stream, populationOf("permutation", from, options));
  }

  /** Picks from the integers up to `n`. */
  choice(n: number, ...args: DrawArguments<[size: ShapeLike], ChoiceOptions>): NDArray<"i64">;
  /** Picks from an array, along an axis. */
  choice<T extends DType>(
    x: NDArray<T>,
    ...args: DrawArguments<[size: ShapeLike], ChoiceOptions>
  ): NDArray<T>;
  choice(from: number | NDArray, ...args: unknown[]): NDArray {
    const { given, shape } = new Draw("choice", args, [], ["replace", "p", "axis"]);
    if (given.dtype !== undefined)
      throw new TypeError("choice takes no dtype: the result has the type of what it picks from.");
    return choice(this.#stream, populationOf("choice", from, given), shape, given);
  }

  #sample(
    { subject, engine, shape }: Draw,
    sampler: Sampler,
    ...parameters: [Operand, NumberType][]
  ): NDArray {
    return this.#stream.draw(subject, engine, shape, sampler, ...parameters);
  }

  #floats(draw: Draw, code: string, cost: number): NDArray {
    const result = accumulating(draw.typeOf("float"));
    return this.#sample(draw, {
      code: code.replace("$T", result.value),
      result,
      cost: (cost * result.size) / 4,
    });
  }

  /** From 0 up to 1, with no more bits than the type has, so that rounding cannot make 1. */
  #unit(draw: Draw): NDArray {
    return this.#floats(
      draw,
      `cn_uniform<${1 - Math.log2(finfo(draw.typeOf("float").name).eps)}>($0, $1, $2)`,
      20,
    );
  }
}

/** A generator. The same seed gives the same arrays; with none, the system picks one. */
export function generator(seed?: number | bigint): Generator {
  if (seed === undefined) return new Generator(crypto.getRandomValues(new BigUint64Array(1))[0]);
  if (typeof seed !== "bigint") return new Generator(BigInt(checkInteger("generator: seed", seed)));
  if (BigInt.asUintN(64, seed) === seed) return new Generator(seed);
  throw misuse("generator: seed", "a bigint from 0 up to 2^64", seed, RangeError);
}
