// Gives each factoring to this package's kernels or to NVIDIA's libraries. The arrays have been checked, are of a
// type that can be factored, and are not empty. The libraries' matrices lie column by column, hence each `mT`.
import { type NumberType, TYPES } from "@cuda-node/kernels/internal";
import { promote } from "../../array/dtypes.ts";
import type { NDArray } from "../../array/ndarray.ts";
import { cast } from "../../array/operands.ts";
import { arrayAt, copiedPlace, densePlace } from "../../array/places.ts";
import { LibraryCall, type Place, withLibrary } from "../../libraries/call.ts";
import { solveWithTriangles } from "../../libraries/cublas.ts";
import { Solver } from "../../libraries/cusolver.ts";
import {
  factorCholesky,
  factorLu,
  rowOrder,
  type Scaling,
  substitute,
  type Triangle,
} from "../../primitives/matrices/elimination.ts";
import { factorQr } from "../../primitives/matrices/reflections.ts";
import { rotateEigh, rotateSvd } from "../../primitives/matrices/rotations.ts";
import { solveTiny } from "../../primitives/matrices/tiny-systems.ts";
import type { Steps } from "../../run/task.ts";
import { tril, triu } from "../creation.ts";
import { abs, add, equal, isfinite, isnan, logicalOr, negative, where } from "../elementwise.ts";
import { set } from "../indexing/set.ts";
import { pad } from "../padding.ts";
import { launch } from "../reading.ts";
import { any, sum } from "../reductions.ts";
import { ascontiguousarray, diagonal, expandDims, sliceAlong } from "../views.ts";
import { aside, launched } from "./aside.ts";
import { adjoint, identitiesFor, stackOf, zerosFor } from "./matrices.ts";
import { balanced, dithered, rootShifts, shifted, solveScaled } from "./scaling.ts";

/** One block beats cuSOLVER on a matrix of up to this many elements. */
const SMALL = 64 * 64;
const MOST_FOR_A_BLOCK = 512 * 512;

/** cuSOLVER takes a stack one matrix at a time, so the more there are, the larger a block's may be. */
function isForBlocks(a: NDArray, elements = a.size / stackOf(a).count): boolean {
  return a.device.emulated || elements <= Math.min(SMALL * stackOf(a).count, MOST_FOR_A_BLOCK);
}

function byColumns(call: LibraryCall, place: Place, outer: readonly number[], m: number, n: number): NDArray {
  using stored = arrayAt(call, place, [...outer, n, m]);
  return stored.mT;
}

/** L below the diagonal and U from it up, the row swaps, and whether a pivot was zero. */
export interface Lu {
  readonly lu: NDArray;
  readonly pivots: NDArray;
  readonly info: NDArray;
}

export function hasZeroOnDiagonal(a: NDArray): NDArray {
  return any(equal(diagonal(a), 0), { axis: -1 });
}

function ownLu(call: LibraryCall, a: NDArray, scaling?: Scaling<Place>): Lu {
  const { outer, count, m, n } = stackOf(a);
  const { lu, pivots, info } = factorLu(call, densePlace(call, a), [count, m, n], scaling);
  return {
    lu: arrayAt(call, lu, a.shape),
    pivots: arrayAt(call, pivots, [...outer, Math.min(m, n)]),
    info: arrayAt(call, info, outer),
  };
}

export function luOf(subject: string, a: NDArray): Lu {
  if (isForBlocks(a)) return withLibrary(a.engine, subject, (call) => ownLu(call, a));
  const { outer, count, m, n } = stackOf(a);
  const steps = [...outer, Math.min(m, n)];
  const [pivots, lu] = withLibrary(a.engine, subject, (call) => {
    const solver = new Solver(call, a.elementType, count, m, n);
    const factors = copiedPlace(call, a.mT);
    return [arrayAt(call, solver.lu(factors), steps), byColumns(call, factors, outer, m, n)];
  });
  // cuSOLVER can leave zeros where a pivot is NaN, which would pass for a singular matrix.
  const [given, made] = [a, lu.mT].map((x) => {
    using marks = isnan(x);
    return any(marks, { axis: [-2, -1] });
  });
  const hasNaN = logicalOr(given, made);
  launch(hasNaN);
  using values = diagonal(lu);
  set(values, "...", where(expandDims(hasNaN, -1), Number.NaN, values));
  return { lu, pivots, info: hasZeroOnDiagonal(lu) };
}

/** The factors of square matrices' scaled forms. */
export function balancedLuOf(subject: string, a: NDArray): Lu & Scaling<NDArray> {
  if (!isForBlocks(a)) {
    const { scaled, ...scaling } = balanced(a);
    using own = scaled;
    return { ...luOf(subject, own), ...scaling };
  }
  const { outer, count, n } = stackOf(a);
  return withLibrary(a.engine, subject, (call) => {
    const [rows, columns, tops, level] = [n, n, n, 1].map((each) => call.allocate(TYPES.i32, count * each));
    return {
      ...ownLu(call, a, { rows, columns, tops, level }),
      rows: arrayAt(call, rows, [...outer, n, 1]),
      columns: arrayAt(call, columns, [...outer, 1, n]),
      tops: arrayAt(call, tops, [...outer, n, 1]),
      level: arrayAt(call, level, [...outer, 1, 1]),
    };
  });
}

/** The row of the matrix that each row of its factors stands for. */
export function rowOrderOf(subject: string, { lu, pivots }: Lu): NDArray {
  const { outer, count, m, n } = stackOf(lu);
  return withLibrary(lu.engine, subject, (call) =>
    arrayAt(call, rowOrder(call, densePlace(call, pivots), count, m, Math.min(m, n)), [...outer, m]),
  );
}

/** `b` is a stack of the same length. */
export function solutionByLu(subject: string, factors: Lu & Scaling<NDArray>, b: NDArray): NDArray {
  const { outer, count, m, n: columns } = stackOf(b);
  const { lu, pivots } = factors;
  return withLibrary(b.engine, subject, (call) => {
    const placeOf = (x: NDArray): Place => densePlace(call, x);
    if (isForBlocks(lu)) {
      const form = {
        pivots: placeOf(pivots),
        rows: placeOf(factors.rows),
        columns: placeOf(factors.columns),
        tops: placeOf(factors.tops),
        level: placeOf(factors.level),
      };
      return arrayAt(call, substitute(call, placeOf(lu), form, placeOf(b), [count, m, columns]), b.shape);
    }
    const solver = new Solver(call, lu.elementType, count, m, columns);
    return solveScaled(b, factors, (right) =>
      byColumns(
        call,
        solver.solve(placeOf(lu.mT), placeOf(pivots), copiedPlace(call, right.mT)),
        outer,
        m,
        columns,
      ),
    );
  });
}

/** Likewise. Only cuBLAS takes the reciprocals of a diagonal, and so needs it scaled. */
export function solutionByTriangle(subject: string, a: NDArray, form: Triangle, b: NDArray): NDArray {
  const { count, m, n: columns } = stackOf(b);
  const sizes = [count, m, columns];
  return withLibrary(a.engine, subject, (call) => {
    if (isForBlocks(a))
      return arrayAt(call, substitute(call, densePlace(call, a), form, densePlace(call, b), sizes), b.shape);
    const solve = (left: NDArray, right: NDArray): NDArray => {
      const x = copiedPlace(call, right);
      solveWithTriangles(call, densePlace(call, left), form, x, sizes);
      return arrayAt(call, x, b.shape);
    };
    if (form.unit) return solve(a, b);
    const { scaled, ...scaling } = balanced(form.upper ? triu(a) : tril(a));
    using own = scaled;
    return solveScaled(b, scaling, (right) => solve(own, right));
  });
}

/** For matrices of at most `MOST_EQUATIONS` rows, at any scale. */
export function tinySolutionOf(subject: string, a: NDArray, b: NDArray): { x: NDArray; info: NDArray } {
  const { outer, count, m, n: columns } = stackOf(b);
  return withLibrary(a.engine, subject, (call) => {
    const { x, info } = solveTiny(call, densePlace(call, a), densePlace(call, b), [count, m, columns]);
    return { x: arrayAt(call, x, b.shape), info: arrayAt(call, info, outer) };
  });
}

/** It reads the lower triangles. */
export function choleskyOf(subject: string, a: NDArray): { lower: NDArray; info: NDArray } {
  const { outer, count, n } = stackOf(a);
  return withLibrary(a.engine, subject, (call) => {
    if (isForBlocks(a)) {
      const { lower, info } = factorCholesky(call, densePlace(call, a), count, n);
      return { lower: arrayAt(call, lower, a.shape), info: arrayAt(call, info, outer) };
    }
    const solver = new Solver(call, a.elementType, count, n, n);
    const roots = rootShifts(a);
    using scaled = shifted(a.mT, negative(add(roots, roots.mT)));
    const { lower, info } = solver.cholesky(copiedPlace(call, scaled));
    using made = byColumns(call, lower, outer, n, n);
    return { lower: shifted(tril(made), roots), info: arrayAt(call, info, outer) };
  });
}

/** Q has `width` columns. */
export function qrOf(subject: string, a: NDArray, width: number): { Q: NDArray; R: NDArray } {
  const { outer, count, m, n } = stackOf(a);
  return withLibrary(a.engine, subject, (call) => {
    if (isForBlocks(a, m * Math.max(n, width))) {
      const { q, r } = factorQr(call, densePlace(call, a), [count, m, n, width]);
      return { Q: arrayAt(call, q, [...outer, m, width]), R: arrayAt(call, r, [...outer, width, n]) };
    }
    const solver = new Solver(call, a.elementType, count, m, Math.max(n, width));
    const factors = copiedPlace(call, a.mT);
    const strengths = solver.reflect(factors, n);
    using both = byColumns(call, factors, outer, m, n);
    const mirrors = sliceAlong(subject, both.mT, outer.length, 0, Math.min(m, n));
    const widths = mirrors.shape.map((size, axis) => [0, axis === outer.length ? width - size : 0]);
    const q = solver.basis(copiedPlace(call, pad(mirrors, widths)), strengths, width, Math.min(m, n));
    return {
      Q: ascontiguousarray(byColumns(call, q, outer, m, width)),
      R: triu(sliceAlong(subject, both, outer.length, 0, width)),
    };
  });
}

/** `vectors` means nothing unless they were wanted. */
export interface Spectrum {
  readonly values: NDArray;
  readonly vectors: NDArray;
  readonly info: NDArray;
}

/** It reads the lower triangles, which are finite and scaled. */
export function eighOf(subject: string, a: NDArray, withVectors: boolean): Spectrum {
  const { outer, count, n } = stackOf(a);
  return withLibrary(a.engine, subject, (call) => {
    const isOwn = isForBlocks(a);
    const { values, vectors, info } = isOwn
      ? rotateEigh(call, densePlace(call, a), count, n, withVectors)
      : new Solver(call, a.elementType, count, n, n).eigh(copiedPlace(call, dithered(a.mT, 1)), withVectors);
    return {
      values: arrayAt(call, values, [...outer, n]),
      vectors: isOwn
        ? arrayAt(call, vectors, [...outer, withVectors ? n : 0, n])
        : byColumns(call, vectors, outer, n, n),
      info: arrayAt(call, info, outer),
    };
  });
}

/** The matrices are finite and scaled. A real one's vectors come in LAPACK's pairs of real and imaginary parts. */
export function eigOf(subject: string, a: NDArray, withVectors: boolean): Spectrum {
  const { outer, count, n } = stackOf(a);
  return withLibrary(a.engine, subject, (call) => {
    const solver = new Solver(call, a.elementType, count, n, n);
    const { values, vectors, info } = solver.eig(copiedPlace(call, a.mT), withVectors);
    return {
      values: arrayAt(call, values, [...outer, n]),
      vectors: byColumns(call, vectors, outer, n, withVectors ? n : 0),
      info: arrayAt(call, info, outer),
    };
  });
}

type Singular = Record<"U" | "S" | "Vh" | "info", NDArray>;

/** There is no result if the method gave up, or in the type `wide` had to change a matrix by more than `allowed`. */
function* polarSvd(
  subject: string,
  a: NDArray,
  width: number,
  wide: NumberType,
  allowed: number,
): Steps<Singular | undefined> {
  const { outer, count, m, n } = stackOf(a);
  const type = a.elementType;
  const call = new LibraryCall(a.engine, subject);
  try {
    const solver = new Solver(call, wide, count, m, Math.max(n, width));
    const copy = copiedPlace(call, cast(subject, a.mT, wide));
    const { u, values, v, info, changes } = solver.polarSvd(copy, n, width);
    yield* launched(a);
    const hasGivenUp = (info.block.error as { code?: string })?.code === "CUSOLVER_STATUS_EXECUTION_FAILED";
    if (hasGivenUp || !changes.every((change) => change <= allowed)) return undefined;
    const vectors = (place: Place, rows: number, columns: number): NDArray =>
      width === 0
        ? zerosFor(subject, a, [...outer, rows, 0])
        : cast(subject, byColumns(call, place, outer, rows, columns), type);
    return {
      U: vectors(u, m, width),
      // It can give -0.
      S: cast(subject, abs(arrayAt(call, values, [...outer, n])), TYPES[type.real]),
      Vh: adjoint(vectors(v, n, n)),
      info: arrayAt(call, info, outer),
    };
  } finally {
    call.end();
  }
}

const MATRIX = { axis: [-2, -1] };

/** CUDA 12's polar method gives NaN for a matrix of zeros, and reports no failure. The identity has the same vectors. */
function* checkedSvd(subject: string, a: NDArray, width: number): Steps<Singular> {
  const { m, n } = stackOf(a);
  const hasValues = any(a, MATRIX);
  const given = where(expandDims(hasValues, [-2, -1]), a, identitiesFor(subject, a, m, n));
  const { U, S, Vh, info } = yield* svdInLibrary(subject, given, width);
  const total = add(add(sum(U, MATRIX), sum(Vh, MATRIX)), sum(S, { axis: -1 }));
  return { U, S: where(expandDims(hasValues, -1), S, 0), Vh, info: where(isfinite(total), info, 1) };
}

function* svdInLibrary(subject: string, a: NDArray, width: number): Steps<Singular> {
  const { outer, count, m, n } = stackOf(a);
  const [type, wide] = [a.elementType, promote(a.elementType, TYPES.f64)];
  // In 64 bits, the change is usually less than the rounding of a result in 32.
  const polar =
    (yield* polarSvd(subject, a, width, type, 0)) ??
    (wide === type ? undefined : yield* polarSvd(subject, a, width, wide, 2 ** -24 * Math.sqrt(n)));
  return (
    polar ??
    withLibrary(a.engine, subject, (call) => {
      const solver = new Solver(call, type, count, m, Math.max(n, width));
      const { u, values, vh, info } = solver.svd(copiedPlace(call, a.mT), n, width);
      return {
        U: byColumns(call, u, outer, m, width),
        S: arrayAt(call, values, [...outer, n]),
        Vh: byColumns(call, vh, outer, Math.min(width, n), n),
        info: arrayAt(call, info, outer),
      };
    })
  );
}

/** The matrices are finite and scaled, and none is wider than it is tall. U has `width` columns, which may be none. */
export function svdOf(subject: string, a: NDArray, width: number): Singular {
  const { outer, count, m, n } = stackOf(a);
  const type = a.elementType;
  const forms = {
    U: [type, [...outer, m, width]],
    S: [TYPES[type.real], [...outer, n]],
    Vh: [type, [...outer, Math.min(width, n), n]],
    info: [TYPES.i32, outer],
  } as const;
  return withLibrary(a.engine, subject, (call) => {
    if (!isForBlocks(a, m * Math.max(n, width))) {
      new Solver(call, type, count, m, Math.max(n, width)).refuseInCapture();
      return aside(call, dithered(a, 0), forms, (copy) => checkedSvd(subject, copy, width));
    }
    const { u, values, vh, info } = rotateSvd(call, densePlace(call, a), [count, m, n, width]);
    return {
      U: arrayAt(call, u, forms.U[1]),
      S: arrayAt(call, values, forms.S[1]),
      Vh: arrayAt(call, vh, forms.Vh[1]),
      info: arrayAt(call, info, outer),
    };
  });
}
