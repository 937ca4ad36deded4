// Shuffles, and samples from a population.
import type { Device } from "@cuda-node/core";
import { checkBoolean, checkInteger } from "@cuda-node/core/extend";
import { TYPES } from "@cuda-node/kernels/internal";
import { engineOf } from "../../array/engines.ts";
import { NDArray } from "../../array/ndarray.ts";
import { checkAxis, formatShape, type ShapeLike } from "../../array/shapes.ts";
import { product } from "../../graph/view.ts";
import type { Engine } from "../../record/engine.ts";
import { asarray, type TypedArray } from "../asarray.ts";
import { cumulativeSum } from "../cumulative.ts";
import { add, divide, multiply, subtract } from "../elementwise.ts";
import { get, take } from "../indexing/get.ts";
import { countNonzero, sum } from "../reductions.ts";
import { searchsorted } from "../sorting/search.ts";
import { argsort } from "../sorting/sort.ts";
import { topk } from "../sorting/topk.ts";
import { type AxisOptions, reshape } from "../views.ts";
import { below, checkParameter, type RandomStream, type Rule } from "./stream.ts";

/** Options of a generator's `choice`. */
export interface ChoiceOptions extends AxisOptions {
  /** The shape of the picks. The default is a single one. */
  readonly size?: ShapeLike;
  /** With `false`, nothing is picked twice. */
  readonly replace?: boolean;
  /** The chance of each item. They must add up to 1. */
  readonly p?: NDArray | TypedArray | readonly number[];
  /** Where the result is, when it is picked from integers. */
  readonly device?: Device;
}

export interface Population {
  readonly engine: Engine;
  readonly count: number;
  /** The items with these indices. */
  pick(indices: NDArray): NDArray;
}

export function populationOf(
  subject: string,
  from: unknown,
  options: { axis?: unknown; device?: unknown } | undefined,
): Population {
  if (!(from instanceof NDArray))
    return {
      engine: engineOf(subject, options?.device),
      count: checkInteger(subject, from),
      pick: (indices) => indices,
    };
  const axis = checkAxis(subject, options?.axis ?? 0, from.ndim);
  return { engine: from.engine, count: from.shape[axis], pick: (indices) => take(from, indices, { axis }) };
}

const KEYS = { code: "cn_random_64($0, $1, $2)", result: TYPES.u64, cost: 40 };
const UNIT = { code: "cn_uniform<53>($0, $1, $2)", result: TYPES.f64, cost: 40 };
const WAIT = { code: "-log(cn_positive<double>($0, $1, $2))", result: TYPES.f64, cost: 80 };

export function permutation(stream: RandomStream, { engine, count, pick }: Population): NDArray {
  return pick(argsort(stream.draw("permutation", engine, [count], KEYS)));
}

/** The chances as `f64`. What is wrong with them spoils whatever is computed from them. */
function chancesOf(given: unknown, { engine, count }: Population, needed: number): NDArray {
  const array = asarray(given as NDArray, { device: engine.gpu });
  if (array.ndim !== 1 || array.size !== count)
    throw new RangeError(`choice: p needs the shape [${count}], got ${formatShape(array.shape)}.`);
  const check = (value: NDArray, wanted: string, code: string): NDArray =>
    checkParameter("choice: p", value, [wanted, () => true, code] satisfies Rule) as NDArray;
  const chances = check(array, "numbers of at least 0", "$0 >= 0");
  // The slack is that of the coarsest floats.
  const total = check(
    sum(chances),
    "numbers that add up to 1",
    `fabs($0 - 1) < ${array.elementType.size < 4 ? 0.03 : 1e-4}`,
  );
  const spare = check(
    subtract(countNonzero(chances), needed),
    "as many chances above 0 as there are picks",
    "$0 >= 0",
  );
  return divide(chances, add(total, multiply(spare, 0)));
}

export function choice(
  stream: RandomStream,
  population: Population,
  shape: readonly number[],
  options: ChoiceOptions,
): NDArray {
  const { engine, count, pick } = population;
  const size = product(shape);
  const replaces = checkBoolean("choice: replace", options.replace, true);
  if (replaces ? count === 0 && size > 0 : size > count)
    throw new RangeError(
      `choice: ${size} ${replaces ? "" : "different "}items cannot be picked from ${count}.`,
    );
  const chances =
    options.p === undefined || size === 0 ? undefined : chancesOf(options.p, population, replaces ? 1 : size);
  if (!replaces) {
    // Each item waits for a random time that its chance shortens, and the first to arrive are picked.
    const waits = stream.draw("choice", engine, [count], chances ? WAIT : KEYS);
    return pick(
      reshape(topk(chances ? divide(waits, chances) : waits, size, { largest: false }).indices, shape),
    );
  }
  if (chances === undefined)
    return pick(stream.draw("choice", engine, shape, below(count), [count, TYPES.u64]));
  const edges = cumulativeSum(chances);
  return pick(
    searchsorted(divide(edges, get(edges, -1)), stream.draw("choice", engine, shape, UNIT), {
      side: "right",
    }),
  );
}
