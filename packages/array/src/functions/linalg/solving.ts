import { checkBoolean, checkOptions } from "@cuda-node/core/extend";
import { checkCount } from "../../array/arguments.ts";
import { type Divided, type DType, type Promoted, promote } from "../../array/dtypes.ts";
import { checkArray, checkSameDevice, type NDArray } from "../../array/ndarray.ts";
import { cast } from "../../array/operands.ts";
import { broadcastTwo, formatShape, sameShape } from "../../array/shapes.ts";
import { MOST_EQUATIONS } from "../../primitives/matrices/tiny-systems.ts";
import { ascontiguousarray, broadcastTo, expandDims, moveaxis, reshape } from "../views.ts";
import {
  balancedLuOf,
  hasZeroOnDiagonal,
  solutionByLu,
  solutionByTriangle,
  tinySolutionOf,
} from "./factors.ts";
import { checkSquare, factorable, factoring, guarded, identitiesFor, stackOf, zerosFor } from "./matrices.ts";

/** The type of a solution from arrays of the types `A` and `B`. */
export type Solved<A extends DType, B extends DType> = Promoted<Divided<A>, Divided<B>>;

/** The matrices and the right-hand sides, in one type. A vector has become a column. */
export function checkSystem(subject: string, a: NDArray, b: NDArray): [a: NDArray, b: NDArray] {
  checkSameDevice(subject, a.engine, checkArray(subject, b));
  if (b.shape.at(b.ndim === 1 ? -1 : -2) !== a.shape.at(-2))
    throw new RangeError(
      `${subject}: matrices of shape ${formatShape(a.shape)} do not go with a right-hand side of shape ${formatShape(b.shape)}. ` +
        "That is one vector, or matrices with as many rows.",
    );
  const type = promote(factoring(subject, a.elementType), factoring(subject, b.elementType));
  return [cast(subject, a, type), cast(subject, b.ndim === 1 ? expandDims(b, 1) : b, type)];
}

/** Broadcasts the stacks for `solver`, which takes two of one shape that are not empty. */
function solveSystem(
  subject: string,
  x1: NDArray,
  x2: NDArray,
  solver: (a: NDArray, b: NDArray) => NDArray,
): NDArray {
  const [a, b] = checkSystem(subject, checkSquare(subject, x1), x2);
  const [left, right] = [stackOf(a), stackOf(b)];
  const { m, n: columns } = right;
  const outer = broadcastTwo(subject, left.outer, right.outer);
  const shape = x2.ndim === 1 ? [...outer, m] : [...outer, m, columns];
  if (shape.includes(0)) return zerosFor(subject, a, shape);
  let x: NDArray;
  if (sameShape(left.outer, right.outer)) x = solver(a, b);
  else if (left.count === 1) {
    // One matrix is factored once, for all the right-hand sides side by side.
    const all = solver(reshape(a, [m, m]), reshape(moveaxis(b, -2, 0), [m, -1]));
    x = moveaxis(reshape(all, [m, ...outer, columns]), 0, -2);
  } else x = solver(broadcastTo(a, [...outer, m, m]), broadcastTo(b, [...outer, m, columns]));
  return ascontiguousarray(sameShape(x.shape, shape) ? x : reshape(x, shape));
}

function solveByLu(subject: string, a: NDArray, b: NDArray): NDArray {
  if (stackOf(a).n <= MOST_EQUATIONS) {
    const tiny = tinySolutionOf(subject, a, b);
    using x = tiny.x;
    return guarded(subject, "is singular", tiny.info, x);
  }
  const factors = balancedLuOf(subject, a);
  using x = solutionByLu(subject, factors, b);
  factors.lu.close();
  return guarded(subject, "is singular", factors.info, x);
}

/**
 * The `x` for which `matmul(a, x)` is `b`. A `b` of one axis is a vector, and any other is a stack of matrices. A
 * singular matrix rejects the reads of the result.
 */
export function solve<A extends DType, B extends DType>(a: NDArray<A>, b: NDArray<B>): NDArray<Solved<A, B>> {
  const subject = "linalg.solve";
  checkCount(subject, arguments, 2);
  return solveSystem(subject, a, b, (left, right) => solveByLu(subject, left, right)) as NDArray<
    Solved<A, B>
  >;
}

/** Options of {@link solveTriangular}. */
export interface SolveTriangularOptions {
  /** Whether the lower triangle counts. By default the upper one does. */
  readonly lower?: boolean;
  /** Whether the diagonal is taken for ones. */
  readonly unitDiagonal?: boolean;
}

/** Like `solve`, for one triangle of `a`. The other is not read. */
export function solveTriangular<A extends DType, B extends DType>(
  a: NDArray<A>,
  b: NDArray<B>,
  options?: SolveTriangularOptions,
): NDArray<Solved<A, B>> {
  const subject = "linalg.solveTriangular";
  checkOptions(subject, options, ["lower", "unitDiagonal"]);
  const upper = !checkBoolean(`${subject}: lower`, options?.lower);
  const unit = checkBoolean(`${subject}: unitDiagonal`, options?.unitDiagonal);
  return solveSystem(subject, a, b, (left, right) => {
    const x = solutionByTriangle(subject, left, { upper, unit }, right);
    return unit ? x : guarded(subject, "is singular", hasZeroOnDiagonal(left), x);
  }) as NDArray<Solved<A, B>>;
}

export function inverseOf(subject: string, x: NDArray): NDArray {
  const a = factorable(subject, checkSquare(subject, x));
  const { n } = stackOf(a);
  return a.size === 0
    ? zerosFor(subject, a, a.shape)
    : solveByLu(subject, a, identitiesFor(subject, a, n, n));
}

/** The inverse. A singular matrix rejects the reads of the result. */
export function inv<T extends DType>(x: NDArray<T>): NDArray<Divided<T>> {
  checkCount("linalg.inv", arguments, 1);
  return inverseOf("linalg.inv", x) as NDArray<Divided<T>>;
}
