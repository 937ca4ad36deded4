import { checkOptions, misuse } from "@cuda-node/core/extend";
import type { NumberType } from "@cuda-node/kernels/internal";
import { accumulating, type DType, type Promoted, promoteAll } from "../../array/dtypes.ts";
import { NDArray } from "../../array/ndarray.ts";
import { cast } from "../../array/operands.ts";
import { product } from "../../graph/view.ts";
import { filled } from "../creation.ts";
import { copy } from "../data-types.ts";
import { alongOf, reduce } from "../reductions.ts";
import { contract, type Roles } from "./contract.ts";
import { allowsTf32, checkPair, PRECISION, type ProductOptions } from "./matmul.ts";
import { readSubscripts, type Subscripts } from "./subscripts.ts";

const SUBJECT = "einsum";
/** The search for an order takes time as the cube of this. NumPy has the same limit. */
const MOST_ARRAYS = 64;

/** The type of a result from all of these arrays. */
export type PromotedAll<Arrays> = Arrays extends readonly [NDArray<infer First>, ...infer Rest]
  ? Rest extends readonly []
    ? First
    : Promoted<First, PromotedAll<Rest>>
  : DType;

/** An array of einsum's own, with a different label for each axis. */
interface Term {
  readonly array: NDArray;
  readonly labels: readonly string[];
}

/** A view along the diagonals of repeated labels, and without the axes of size 1. */
function termOf(array: NDArray, given: readonly string[]): Term {
  const { extents: shape, strides } = array;
  const labels = given.filter((label, axis) => shape[axis] > 1 && given.indexOf(label) === axis);
  const sizes = labels.map((label) => shape[given.indexOf(label)]);
  const steps = labels.map((label) =>
    strides.reduce((sum, stride, axis) => sum + (given[axis] === label ? stride : 0), 0),
  );
  return { array: array.viewAs(SUBJECT, sizes, steps), labels };
}

/** The term in the type, summed over the labels that nothing else has. */
function summedAlone({ array, labels }: Term, isNeeded: (label: string) => boolean, type: NumberType): Term {
  const axis = labels.flatMap((label, index) => (isNeeded(label) ? [] : index));
  const result =
    axis.length === 0
      ? cast(SUBJECT, array, type)
      : reduce("sum", array, type, alongOf(SUBJECT, array, { axis }));
  if (result !== array) array.close();
  return { array: result, labels: labels.filter(isNeeded) };
}

function joined(a: Term, b: Term, isNeeded: (label: string) => boolean, tf32: boolean): Term {
  const common = a.labels.filter((label) => b.labels.includes(label));
  const [stack, summed] = [common.filter(isNeeded), common.filter((label) => !isNeeded(label))];
  const [first, second] = [a, b].map(({ array, labels }): Roles => {
    const { strides } = array;
    const axesOf = (some: readonly string[]): number[] => some.map((label) => labels.indexOf(label));
    // In the order in which they lie, they are the likeliest to need no copy.
    const kept = axesOf(labels.filter((label) => !common.includes(label))).sort(
      (x, y) => Math.abs(strides[y]) - Math.abs(strides[x]),
    );
    return { array, stack: axesOf(stack), kept, summed: axesOf(summed) };
  });
  const array = contract(SUBJECT, first, second, tf32);
  a.array.close();
  b.array.close();
  return {
    array,
    labels: [
      ...stack,
      ...first.kept.map((axis) => a.labels[axis]),
      ...second.kept.map((axis) => b.labels[axis]),
    ],
  };
}

/** The two terms to multiply next: those that shrink the most, and of equals those with the least work. */
function bestPair(terms: readonly Term[], { output, sizes }: Subscripts): [number, number] {
  if (terms.length === 2) return [0, 1];
  const uses = new Map<string, number>();
  for (const label of [...output, ...terms.flatMap(({ labels }) => labels)])
    uses.set(label, (uses.get(label) ?? 0) + 1);
  const sizeOf = (labels: readonly string[]): number =>
    product(labels.map((label) => sizes.get(label) as number));
  const pairs = terms.flatMap((b, second) =>
    terms.slice(0, second).map((a, first) => {
      const labels = [...new Set([...a.labels, ...b.labels])];
      const isSummed = (label: string): boolean =>
        uses.get(label) === 2 && a.labels.includes(label) && b.labels.includes(label);
      const growth = sizeOf(labels.filter((label) => !isSummed(label))) - a.array.size - b.array.size;
      return { first, second, growth, work: sizeOf(labels) };
    }),
  );
  const { first, second } = pairs.reduce((best, each) =>
    (each.growth - best.growth || each.work - best.work) < 0 ? each : best,
  );
  return [first, second];
}

function evaluated(arrays: readonly NDArray[], subscripts: Subscripts, wantsTf32: boolean): NDArray {
  const { inputs, output, sizes } = subscripts;
  const type = promoteAll(arrays.map(({ elementType }) => elementType));
  const shape = output.map((label) => sizes.get(label) as number);
  if (arrays.some(({ size }) => size === 0)) return filled(SUBJECT, arrays[0].engine, shape, false, type);
  const neededBy = (others: readonly Term[]) => (label: string) =>
    output.includes(label) || others.some(({ labels }) => labels.includes(label));
  const given = arrays.map((array, index) => termOf(array, inputs[index]));
  const needs = given.map((_, index) => neededBy(given.toSpliced(index, 1)));
  const hasSteps = given.length > 2 || given.some(({ labels }, index) => !labels.every(needs[index]));
  // Halves could overflow between the steps. TF32 has their precision, and the range of f32.
  const working = hasSteps ? accumulating(type) : type;
  const tf32 = wantsTf32 || working !== type;
  const terms = given.map((term, index) => summedAlone(term, needs[index], working));
  while (terms.length > 1) {
    const [first, second] = bestPair(terms, subscripts);
    const [[b], [a]] = [terms.splice(second, 1), terms.splice(first, 1)];
    // The side whose axes come first in the result gives the rows, so that the result is contiguous if it can be.
    const leads = output.find((label) => a.labels.includes(label) !== b.labels.includes(label));
    const swaps = leads !== undefined && b.labels.includes(leads);
    terms.push(swaps ? joined(b, a, neededBy(terms), tf32) : joined(a, b, neededBy(terms), tf32));
  }
  using last = terms[0].array;
  // A sum over axes of size 1 is a new array too.
  const isView = arrays.length === 1 && sizes.size === output.length;
  using own = arrays.length === 1 && !isView ? copy(last) : last;
  using array = cast(SUBJECT, own, type);
  const { strides } = array;
  return array.viewAs(
    SUBJECT,
    shape,
    output.map((label) => strides[terms[0].labels.indexOf(label)] ?? 0),
  );
}

/** Einstein's summation, as NumPy has it: `einsum("bij,bjk->bik", a, b)`. Several arrays are multiplied in pairs, in an order that keeps the results small. */
export function einsum<const Arrays extends readonly NDArray[]>(
  subscripts: string,
  ...arrays: Arrays
): NDArray<PromotedAll<Arrays>>;
/** Like `einsum`, with options after the arrays. */
export function einsum<const Arrays extends readonly NDArray[]>(
  subscripts: string,
  ...args: readonly [...Arrays, ProductOptions]
): NDArray<PromotedAll<Arrays>>;
export function einsum(subscripts: string, ...args: readonly (NDArray | ProductOptions)[]): NDArray {
  const last = args.at(-1);
  const hasOptions =
    args.length > 1 && !(last instanceof NDArray || Array.isArray(last) || ArrayBuffer.isView(last));
  const options = hasOptions ? (last as ProductOptions) : undefined;
  const arrays = (hasOptions ? args.slice(0, -1) : args) as NDArray[];
  checkOptions(SUBJECT, options, PRECISION);
  if (arrays.length === 0 || arrays.length > MOST_ARRAYS)
    throw misuse(SUBJECT, `from 1 to ${MOST_ARRAYS} arrays`, arrays.length, RangeError);
  for (const array of arrays) checkPair(SUBJECT, arrays[0], array);
  const shapes = arrays.map(({ extents }) => extents);
  return evaluated(arrays, readSubscripts(subscripts, shapes), allowsTf32(SUBJECT, options));
}
