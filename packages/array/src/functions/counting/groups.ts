import { type NumberType, TYPES } from "@cuda-node/kernels/internal";
import { checkCount } from "../../array/arguments.ts";
import { type Divided, type DType, divided, isExact, type Summed, summed } from "../../array/dtypes.ts";
import { checkArray, checkSameDevice, type NDArray } from "../../array/ndarray.ts";
import { cast, operationOn } from "../../array/operands.ts";
import { formatShape, sameShape } from "../../array/shapes.ts";
import { product } from "../../graph/view.ts";
import { counting } from "../creation.ts";
import { copy } from "../data-types.ts";
import { add, divide, multiply, subtract } from "../elementwise.ts";
import { placesOf, refuseInCapture } from "../filtering.ts";
import { slicesAt } from "../indexing/get.ts";
import { stack } from "../joining.ts";
import { launch, read } from "../reading.ts";
import { max, min } from "../reductions.ts";
import { checkOrdered } from "../sorting/rows.ts";
import { uniqueAll } from "../sorting/unique.ts";
import { reshape } from "../views.ts";
import { addedIn, binned, type Contents } from "./bins.ts";

/** Integer keys are their own bins, with no sort, if that makes no more than so many bins for each element. */
const MOST_BINS_EACH = 2;

/** Which bin each element is in. */
interface Grouping {
  /** Called for each use, so that each kernel works the bins out itself and none stores them. */
  readonly bins: () => NDArray;
  readonly shape: readonly number[];
  readonly length: number;
  /** The bins that are not empty, unless that is all of them. */
  readonly filled?: NDArray<"i64">;
  readonly counts: NDArray<"i64">;
}

/**
 * The elements of an array, grouped by value. The methods take values whose first axes have that array's shape,
 * and give a result for each key. Floats are added as `f64` in no fixed order, so the last bits may vary.
 *
 * ```ts
 * const groups = await np.groupBy(np.asarray([7, 3, 7]));
 * await groups.keys.toArray(); // [3, 7]
 * await groups.sum(np.asarray([1, 2, 4])).toArray(); // [2, 5]
 * ```
 */
export class Groups<K extends DType = DType> {
  /** The distinct keys, in order. */
  readonly keys: NDArray<K>;
  readonly #grouping: Grouping;

  /** @internal */
  constructor(keys: NDArray<K>, grouping: Grouping) {
    this.keys = keys;
    this.#grouping = grouping;
  }

  /** How many elements have each key. */
  count(): NDArray<"i64"> {
    return copy(this.#grouping.counts);
  }

  /** The sum for each key. Narrow integers give 64-bit ones. */
  sum<T extends DType>(values: NDArray<T>): NDArray<Summed<T>> {
    const type = this.#typeOf("sum", values);
    return cast("sum", this.#combine("sum", { name: "sum", values, type: addedIn(type) }), summed(type));
  }

  /** The mean for each key. Integers give `f64`. */
  mean<T extends DType>(values: NDArray<T>): NDArray<Divided<T>> {
    const type = divided(this.#typeOf("mean", values));
    const sums = this.#combine("mean", { name: "sum", values, type: addedIn(type) });
    return cast("mean", divide(sums, reshape(this.#grouping.counts, sums.shape.slice().fill(1, 1))), type);
  }

  /** The least value for each key, or NaN if there is one. */
  min<T extends DType>(values: NDArray<T>): NDArray<T> {
    return this.#extreme("min", values);
  }

  /** The greatest value for each key, or NaN if there is one. */
  max<T extends DType>(values: NDArray<T>): NDArray<T> {
    return this.#extreme("max", values);
  }

  #extreme<T extends DType>(name: "min" | "max", values: NDArray<T>): NDArray<T> {
    const own = this.#typeOf(name, values);
    if (own.kind === "complex") throw new TypeError(`${name} of groups does not take ${own.name}.`);
    const type = own.size >= 4 ? own : isExact(own) ? TYPES.i32 : TYPES.f32;
    return cast(name, this.#combine(name, { name, values, type }), own);
  }

  #typeOf(subject: string, values: NDArray): NumberType {
    const { shape, counts } = this.#grouping;
    checkSameDevice(subject, counts.engine, checkArray(subject, values));
    operationOn(subject, "add", values.elementType);
    if (sameShape(values.shape.slice(0, shape.length), shape)) return values.elementType;
    throw new RangeError(
      `${subject}: values of shape ${formatShape(values.shape)} do not fit keys of shape ${formatShape(shape)}.`,
    );
  }

  #combine(subject: string, contents: Contents): NDArray {
    const { bins, shape, length, filled } = this.#grouping;
    const rest = contents.values.shape.slice(shape.length);
    const width = product(rest);
    let keys = bins();
    if (width !== 1) {
      const type = length * width < 2 ** 31 ? TYPES.i32 : TYPES.i64;
      const starts = multiply(reshape(cast(subject, keys, type), [keys.size, 1]), width);
      keys = add(starts, cast(subject, counting(keys.engine, [width]), type));
    }
    const all = reshape(binned(subject, keys, { length: length * width }, contents), [length, ...rest]);
    keys.close();
    return filled === undefined ? all : slicesAt(subject, all, 0, filled);
  }
}

async function byValue<K extends DType>(
  keys: NDArray<K>,
  least: number | bigint,
  length: number,
): Promise<Groups<K>> {
  const subject = "groupBy";
  const type = keys.elementType.size >= 4 ? keys.elementType : TYPES.i32;
  const bins = (): NDArray => subtract(cast(subject, keys, type), least);
  const all = binned(subject, bins(), { length }) as NDArray<"i64">;
  const places = await placesOf(subject, cast(subject, all, TYPES.bool));
  const distinct = cast<K>(subject, add(cast(subject, places, type), least), keys.elementType);
  const filled = places.size < length ? places : undefined;
  const counts = filled ? slicesAt(subject, all, 0, filled) : all;
  if (filled) {
    launch(counts);
    all.close();
  }
  return new Groups(distinct, { bins, shape: keys.shape, length, filled, counts });
}

/** Groups the elements by value, to count them or to combine other values by key. Each NaN is a key of its own. */
export async function groupBy<K extends DType>(x: NDArray<K>): Promise<Groups<K>> {
  checkCount("groupBy", arguments, 1);
  refuseInCapture("groupBy", checkOrdered("groupBy", x));
  x.cellFor("groupBy");
  const keys = copy(x);
  if (isExact(x.elementType) && x.size > 0) {
    const [least, greatest] = await read(stack([min(x), max(x)]));
    const length = Number(BigInt(greatest) - BigInt(least)) + 1;
    if (length <= Math.min(MOST_BINS_EACH * x.size, 2 ** 31)) return byValue(keys, least, length);
  }
  const { values, indices, inverseIndices, counts } = await uniqueAll(keys);
  keys.close();
  indices.close();
  return new Groups(values, {
    bins: () => copy(inverseIndices),
    shape: x.shape,
    length: values.size,
    counts,
  });
}
