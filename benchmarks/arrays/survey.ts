// Everyday calls on matrices of awkward shapes, to find what the other workloads miss. survey.py has their twins.
import * as np from "cuda-node/array";
import { uniform, type Workload } from "./inputs.ts";

type Array = np.NDArray;
type Call = (rows: number, columns: number) => ReturnType<Workload>;

export const SHAPES: Record<string, readonly [rows: number, columns: number]> = {
  small: [37, 53],
  tall: [1_000_003, 7],
  square: [2003, 3001],
  wide: [5, 1_200_007],
};

/** A call of one matrix, whose values are below `high`. */
const on =
  (step: (a: Array) => Array | Promise<Array>, dtype: np.DType = "f32", high = 1): Call =>
  (rows, columns) => [step, [uniform(0, high, [rows, columns], dtype)]];

/** A call of a matrix and of as many places on one of its axes as that has. */
const withPlaces =
  (axis: 0 | 1, step: (a: Array, places: Array) => Array): Call =>
  (...shape) => [step, [uniform(0, 1, shape), uniform(0, shape[axis] - 1, shape[axis], "i64")]];

/** A call of values and of keys below `count`. */
const withKeys =
  (count: number, step: (values: Array, keys: Array) => Array | Promise<Array>): Call =>
  (rows, columns) => [step, [uniform(0, 1, rows * columns, "f64"), uniform(0, count, rows * columns, "i64")]];

const drawing = (draw: (random: np.Generator, shape: number[]) => Array): Call => {
  const random = np.random.generator(1);
  return (...shape) => [() => draw(random, shape), []];
};

const alongBoth = (name: string, step: (a: Array, axis: number) => Array): Record<string, Call> => ({
  [`${name}_columns`]: on((a) => step(a, 0)),
  [`${name}_rows`]: on((a) => step(a, 1)),
});

export const CALLS: Record<string, Call> = {
  ...alongBoth("sum", (a, axis) => a.sum({ axis })),
  ...alongBoth("var", (a, axis) => a.var({ axis })),
  ...alongBoth("argmax", (a, axis) => a.argmax({ axis })),
  ...alongBoth("softmax", (a, axis) => a.softmax({ axis })),
  ...alongBoth("cumulative_sum", (a, axis) => a.cumulativeSum({ axis })),
  ...alongBoth("sort", (a, axis) => np.sort(a, { axis })),
  ...alongBoth("median", (a, axis) => a.median({ axis })),
  ...alongBoth("top_3", (a, axis) => a.topk(3, { axis }).values),
  ...alongBoth("concat", (a, axis) => np.concat([a, a, a], { axis })),
  ...alongBoth("repeat", (a, axis) => a.repeat(3, { axis })),
  take_rows: withPlaces(0, (a, places) => a.take(places, { axis: 0 })),
  take_columns: withPlaces(1, (a, places) => a.take(places, { axis: 1 })),
  scatter_add_rows: withPlaces(0, (a, places) => a.scatterAdd(places, a, { axis: 0 })),
  set_rows: withPlaces(0, (a, places) => {
    const copy = a.copy();
    copy.set(places, 2);
    return copy;
  }),
  filter_rows: on((a) => a.filter(a.get(":", 0).gt(0.3), { axis: 0 })),
  nonzero: on(async (a) => (await a.gt(0.9).nonzero())[1]),
  transpose: on((a) => a.T.ascontiguousarray()),
  transpose_bytes: on((a) => a.T.ascontiguousarray(), "u8", 256),
  every_other: on((a) => a.get("::2", "1::2").ascontiguousarray()),
  pad: on((a) => a.pad(2)),
  roll: on((a) => a.roll([1, 2], { axis: [0, 1] })),
  tril: on((a) => a.tril()),
  to_half: on((a) => a.astype("f16")),
  pow_f64: on((a) => a.pow(1.7), "f64"),
  remainder_i64: on((a) => a.remainder(1009), "i64", 1e9),
  argsort_i64: on((a) => a.ravel().argsort(), "i64", 1e9),
  quantile: on((a) => a.quantile(0.9)),
  unique: on((a) => a.uniqueValues(), "i32", 1e5),
  isin: on((a) => a.isin(a.ravel().get(":1000")), "i32", 1e5),
  histogram: on((a) => a.histogram({ bins: 100, range: [0, 1] })[0]),
  searchsorted: (rows, columns) => [
    (edges, a) => edges.searchsorted(a),
    [np.sort(uniform(0, 1, columns)), uniform(0, 1, [rows, columns])],
  ],
  convolve: (rows, columns) => [
    (a, taps) => a.convolve(taps, { mode: "valid" }),
    [uniform(0, 1, rows * columns), uniform(0, 1, 101)],
  ],
  group_sum_10: withKeys(10, async (values, keys) => (await np.groupBy(keys)).sum(values)),
  group_sum_1e6: withKeys(1e6, async (values, keys) => (await np.groupBy(keys)).sum(values)),
  gram: on((a) => (a.shape[0] > a.shape[1] ? a.T.matmul(a) : a.matmul(a.T))),
  random_normal: drawing((random, shape) => random.normal(0, 1, shape, { dtype: "f32" })),
  random_integers: drawing((random, shape) => random.integers(0, 1000, shape)),
  random_permutation: drawing((random, [rows, columns]) => random.permutation(rows * columns)),
};

export const SURVEY: Record<string, Workload> = Object.fromEntries(
  Object.entries(CALLS).flatMap(([name, call]) =>
    Object.entries(SHAPES).map(([size, shape]) => [`survey/${name}/${size}`, () => call(...shape)]),
  ),
);
