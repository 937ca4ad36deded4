// Cuts a transform into passes of up to three axes. None scales, and the arrays have their final sizes and are not empty.
import { TYPES } from "@cuda-node/kernels/internal";
import { promote } from "../../array/dtypes.ts";
import type { NDArray } from "../../array/ndarray.ts";
import { cast } from "../../array/operands.ts";
import { arrayAt, copiedPlace, densePlace } from "../../array/places.ts";
import { countTo } from "../../array/shapes.ts";
import { product } from "../../graph/view.ts";
import { type LibraryCall, type Place, withLibrary } from "../../libraries/call.ts";
import { transformWithCufft } from "../../libraries/cufft.ts";
import { isShort, transformShort } from "../../primitives/fourier.ts";
import { counting } from "../creation.ts";
import { copy } from "../data-types.ts";
import {
  add,
  conj,
  equal,
  greater,
  minimum,
  multiply,
  real,
  remainder,
  subtract,
  where,
} from "../elementwise.ts";
import { get, slicesAt } from "../indexing/get.ts";
import { set } from "../indexing/set.ts";
import { roll } from "../joining.ts";
import { launch } from "../reading.ts";
import { flip, moveaxis, reshape, sliceAlong } from "../views.ts";
import { directly } from "./direct.ts";

const MOST_AXES = 3;

/** `real` says that the input or the output is real, with so many points along the last of the axes. */
interface Pass {
  readonly subject: string;
  readonly axes: readonly number[];
  readonly isInverse: boolean;
  readonly real?: number;
}

/**
 * At frequency 0 and at the highest of an even length, real signals have a symmetry that cuFFT relies on. NumPy
 * ignores the part of the input that lacks it, so that is taken out, of a copy that cuFFT may overwrite.
 */
function symmetricCopy(call: LibraryCall, x: NDArray, rank: number, n: number): Place {
  using own = copy(x);
  launch(own);
  const axis = countTo(rank - 1).map((each) => -2 - each);
  using ends = get(own, "...", { step: n % 2 === 0 ? n / 2 : n });
  const evened =
    rank === 1 ? real(ends) : multiply(add(ends, conj(roll(flip(ends, { axis }), 1, { axis }))), 0.5);
  set(ends, "...", evened);
  evened.close();
  return densePlace(call, own);
}

/** cuFFT reads real numbers in pairs. */
function alignedPlace(call: LibraryCall, x: NDArray): Place {
  const place = densePlace(call, x);
  return x.elementType.kind === "complex" || (place.block.aligned && place.offset % 2 === 0)
    ? place
    : copiedPlace(call, x);
}

function isShortPass({ shape, size }: NDArray, { axes, real }: Pass): boolean {
  return axes.length === 1 && isShort(real ?? shape[axes[0]], size / shape[axes[0]]);
}

function inKernels(x: NDArray, pass: Pass): NDArray {
  const { subject, axes, isInverse, real: n } = pass;
  const { shape, ndim, elementType } = x;
  const rank = axes.length;
  const isOwn = isShortPass(x, pass);
  const isInterleaved = !isOwn && n === undefined && axes[rank - 1] === rank - 1 && rank < ndim;
  if (!isInterleaved && axes.some((axis, at) => axis !== ndim - rank + at)) {
    const ends = countTo(rank).map((at) => ndim - rank + at);
    return moveaxis(inKernels(moveaxis(x, axes, ends), { ...pass, axes: ends }), ends, axes);
  }
  const sizes = axes.map((axis) => shape[axis]);
  const count = x.size / product(sizes);
  const isToReal = n !== undefined && isInverse;
  if (isToReal) sizes[rank - 1] = n;
  const result = n === undefined ? shape : shape.with(-1, isToReal ? n : Math.floor(n / 2) + 1);
  return withLibrary(x.engine, subject, (call) => {
    const output = call.allocate(
      isToReal ? TYPES[elementType.real] : promote(elementType, TYPES.c64),
      product(result),
    );
    if (isOwn) transformShort(call, sizes[0], count, densePlace(call, x), output, isInverse);
    else {
      const input = isToReal ? symmetricCopy(call, x, rank, n) : alignedPlace(call, x);
      transformWithCufft(call, { sizes, count, isInterleaved }, input, output, isInverse);
    }
    return arrayAt(call, output, result);
  });
}

/** All `n` frequencies of real signals, from the first half of them. One that is its own mirror image is real. */
function mirrored(subject: string, half: NDArray, axis: number, n: number): NDArray {
  const index = counting(half.engine, [n]);
  const values = slicesAt(subject, half, axis, minimum(index, subtract(n, index)));
  const twice = reshape(multiply(index, 2), [n, ...half.shape.slice(axis + 1).fill(1)]);
  return where(equal(remainder(twice, n), 0), real(values), where(greater(twice, n), conj(values), values));
}

/** A real transform of `n` points as complex ones. */
function throughComplex(x: NDArray, { subject, axes, isInverse }: Pass, n: number): NDArray {
  const [last, others] = [axes[axes.length - 1], axes.slice(0, -1)];
  const alongOthers = (y: NDArray): NDArray =>
    others.length === 0 ? copy(y) : run(y, { subject, axes: others, isInverse });
  using input = isInverse ? alongOthers(x) : cast(subject, x, promote(x.elementType, TYPES.c64));
  using whole = isInverse ? mirrored(subject, input, last, n) : input;
  using all = run(whole, { subject, axes: [last], isInverse });
  if (isInverse) return real(all);
  using half = sliceAlong(subject, all, last, 0, Math.floor(n / 2) + 1);
  return alongOthers(half);
}

function run(x: NDArray, pass: Pass): NDArray {
  const { subject, axes, isInverse, real: n } = pass;
  const isDirect = x.device.emulated && !isShortPass(x, pass);
  // cuFFT works on real signals of odd length in pairs, so each would get the other's NaN and rounding errors.
  const mixes = n !== undefined && n % 2 === 1 && x.size > product(axes.map((axis) => x.shape[axis]));
  if (n !== undefined && (isDirect || mixes)) return throughComplex(x, pass, n);
  if (!isDirect) return inKernels(x, pass);
  const all = axes.reduce((y, axis) => directly(subject, y, axis, isInverse), x);
  return cast(subject, copy(all), x.elementType);
}

/** `x` is real only if `n` is given for a forward transform. With `n`, the last of the axes is that of the real points. */
export function transformed(
  subject: string,
  x: NDArray,
  axes: readonly number[],
  isInverse: boolean,
  n?: number,
): NDArray {
  const complexAxes = n === undefined ? axes : axes.slice(0, -1);
  const long = complexAxes.filter((axis) => x.shape[axis] > 1).sort((a, b) => a - b);
  const hasRealPass = n !== undefined && n > 1;
  const realPass = hasRealPass
    ? { subject, axes: [...long.splice(1 - MOST_AXES), axes[axes.length - 1]], isInverse, real: n }
    : undefined;
  let y = realPass && !isInverse ? run(x, realPass) : cast(subject, x, promote(x.elementType, TYPES.c64));
  while (long.length > 0) y = run(y, { subject, axes: long.splice(-MOST_AXES), isInverse });
  if (n !== undefined && isInverse) return realPass ? run(y, realPass) : real(y);
  return y === x ? copy(x) : y;
}
