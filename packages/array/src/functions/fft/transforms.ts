import { checkChoice, checkInteger, checkOptions, misuse } from "@cuda-node/core/extend";
import { defineFunction, TYPES } from "@cuda-node/kernels/internal";
import { type ComplexOf, type DType, divided, promote, type RealOf } from "../../array/dtypes.ts";
import { checkArray, type NDArray } from "../../array/ndarray.ts";
import { apply, cast } from "../../array/operands.ts";
import { checkAxes, checkAxis, checkIntegers, checkSize } from "../../array/shapes.ts";
import { product } from "../../graph/view.ts";
import { filled } from "../creation.ts";
import { conj } from "../elementwise.ts";
import { pad } from "../padding.ts";
import { sliceAlong } from "../views.ts";
import { transformed } from "./passes.ts";

/** Which direction divides by the number of points. With `"ortho"`, both divide by its square root. */
export type FftNorm = "backward" | "ortho" | "forward";

/** Options of a transform along one axis. */
export interface FftOptions {
  /** The number of points. The input is cut short or padded with zeros to fit. */
  readonly n?: number | null;
  /** The axis. The default is the last. */
  readonly axis?: number;
  /** The default is `"backward"`. */
  readonly norm?: FftNorm;
}

/** Options of a transform along several axes. */
export interface FftnOptions {
  /** The number of points along each axis, or -1 for the default. The input is cut short or padded with zeros to fit. */
  readonly s?: readonly number[] | null;
  /** The axes. The default is all of them, or as many of the last as `s` has sizes. */
  readonly axes?: readonly number[] | null;
  /** The default is `"backward"`. */
  readonly norm?: FftNorm;
}

/** A transform with a complex result. */
export type ToComplex<Options> = <T extends DType>(x: NDArray<T>, options?: Options) => NDArray<ComplexOf<T>>;
/** A transform with a real result. */
export type ToReal<Options> = <T extends DType>(
  x: NDArray<T>,
  options?: Options,
) => NDArray<RealOf<ComplexOf<T>>>;

interface Kind {
  readonly subject: string;
  readonly isInverse: boolean;
  /** Which side is real. */
  readonly real?: "input" | "output";
}

const NORMS: readonly FftNorm[] = ["backward", "ortho", "forward"];
const ONE_AXIS = ["n", "axis", "norm"];
const SEVERAL_AXES = ["s", "axes", "norm"];

function resized(subject: string, x: NDArray, axis: number, size: number): NDArray {
  if (size <= x.shape[axis]) return size === x.shape[axis] ? x : sliceAlong(subject, x, axis, 0, size);
  return pad(
    x,
    x.shape.map((own, each) => [0, each === axis ? size - own : 0]),
  );
}

/** A size of -1 stands for the default. */
function transform(
  { subject, isInverse, real }: Kind,
  x: NDArray,
  axes: readonly number[],
  given: readonly number[],
  norm: unknown,
): NDArray {
  const scaling = norm === undefined ? "backward" : checkChoice(`${subject}: norm`, norm, NORMS);
  if (real === "input" && x.elementType.kind === "complex")
    throw new TypeError(`${subject} needs a real array, got ${x.dtype}. Take real() first.`);
  const last = axes.length - 1;
  const isHalved = (at: number): boolean => real === "output" && at === last;
  const sizes = axes.map((axis, at) =>
    given[at] >= 0 ? given[at] : isHalved(at) ? 2 * (x.shape[axis] - 1) : x.shape[axis],
  );
  const shape = x.shape.slice();
  const complex = promote(divided(x.elementType), TYPES.c64);
  let input = cast(subject, x, real === "input" ? TYPES[complex.real] : complex);
  axes.forEach((axis, at) => {
    const size = sizes[at];
    if (size < 1) throw new RangeError(`${subject} needs at least 1 point along axis ${axis}, got ${size}.`);
    const half = Math.floor(size / 2) + 1;
    shape[axis] = real === "input" && at === last ? half : size;
    input = resized(subject, input, axis, isHalved(at) ? half : size);
  });
  if (checkSize(subject, shape) === 0 || x.size === 0)
    return filled(subject, x.engine, shape, 0, real === "output" ? TYPES[complex.real] : complex);
  // cuFFT's real transforms have one direction each, and the other is that of the conjugates.
  const isBackwards = real === undefined ? isInverse : real === "output";
  const isOpposed = isBackwards !== isInverse;
  const signal = isOpposed && isBackwards ? conj(input) : input;
  const isScaled = scaling !== (isInverse ? "forward" : "backward");
  const factor = product(sizes) ** (scaling === "ortho" ? -0.5 : -1);
  // The input for a real result is copied anyway, and the scaling fuses into that.
  if (real === "output")
    return transformed(subject, isScaled ? scaledBy(signal, factor) : signal, axes, true, sizes[last]);
  const raw = transformed(subject, signal, axes, isBackwards, real && sizes[last]);
  const result = isOpposed ? conj(raw) : raw;
  if (!isScaled) return result;
  const scaled = scaledBy(result, factor);
  raw.close();
  return scaled;
}

/** A product of complex numbers would make NaN of an infinity's other part. */
function scaledBy(x: NDArray, factor: number): NDArray {
  const type = x.elementType;
  const scale = defineFunction("scale", type, `${type.value}{$0.re * $1, $0.im * $1}`, { cost: 2 });
  return apply("fft", scale, [type, TYPES[type.real]], [x, factor]);
}

function alongOne(name: string, isInverse: boolean, real?: Kind["real"]) {
  const subject = `fft.${name}`;
  const kind = { subject, isInverse, real };
  return (x: NDArray, options?: FftOptions): never => {
    checkOptions(subject, options, ONE_AXIS);
    const axis = checkAxis(subject, options?.axis ?? -1, checkArray(subject, x).ndim);
    const n = options?.n ?? undefined;
    return transform(
      kind,
      x,
      [axis],
      [n === undefined ? -1 : checkInteger(`${subject}: n`, n, 1)],
      options?.norm,
    ) as never;
  };
}

function alongSeveral(name: string, isInverse: boolean, real?: Kind["real"], usual?: number[]) {
  const subject = `fft.${name}`;
  const kind = { subject, isInverse, real };
  return (x: NDArray, options?: FftnOptions): never => {
    checkOptions(subject, options, SEVERAL_AXES);
    const s = options?.s ?? undefined;
    const sizes = s === undefined ? undefined : checkIntegers(`${subject}: s`, s, -1);
    const named = options?.axes ?? usual ?? sizes?.map((_, at) => at - sizes.length);
    const axes = checkAxes(subject, named, checkArray(subject, x).ndim);
    if (sizes !== undefined && sizes.length !== axes.length)
      throw misuse(`${subject}: s`, `a size for each of ${axes.length} axes`, s, RangeError);
    if (real !== undefined && axes.length === 0) throw new RangeError(`${subject} needs at least one axis.`);
    return transform(kind, x, axes, sizes ?? axes.map(() => -1), options?.norm) as never;
  };
}

/** The discrete Fourier transform. */
export const fft: ToComplex<FftOptions> = alongOne("fft", false);
/** The inverse of `fft`. */
export const ifft: ToComplex<FftOptions> = alongOne("ifft", true);
/** The first `floor(n / 2) + 1` frequencies of real signals. The others are their conjugates. */
export const rfft: ToComplex<FftOptions> = alongOne("rfft", false, "input");
/** The inverse of `rfft`. `n` is the result's length, and must be given if that is odd. */
export const irfft: ToReal<FftOptions> = alongOne("irfft", true, "output");
/** The real transform of a Hermitian signal, from its first half. `n` is the result's length. */
export const hfft: ToReal<FftOptions> = alongOne("hfft", false, "output");
/** The inverse of `hfft`. */
export const ihfft: ToComplex<FftOptions> = alongOne("ihfft", true, "input");

/** `fft` along several axes. */
export const fftn: ToComplex<FftnOptions> = alongSeveral("fftn", false);
/** The inverse of `fftn`. */
export const ifftn: ToComplex<FftnOptions> = alongSeveral("ifftn", true);
/** `rfft` along the last of the axes, and `fft` along the others. */
export const rfftn: ToComplex<FftnOptions> = alongSeveral("rfftn", false, "input");
/** The inverse of `rfftn`. `s` is the result's shape. */
export const irfftn: ToReal<FftnOptions> = alongSeveral("irfftn", true, "output");

/** `fftn`, by default along the last two axes. */
export const fft2: ToComplex<FftnOptions> = alongSeveral("fft2", false, undefined, [-2, -1]);
/** The inverse of `fft2`. */
export const ifft2: ToComplex<FftnOptions> = alongSeveral("ifft2", true, undefined, [-2, -1]);
/** `rfftn`, by default along the last two axes. */
export const rfft2: ToComplex<FftnOptions> = alongSeveral("rfft2", false, "input", [-2, -1]);
/** The inverse of `rfft2`. */
export const irfft2: ToReal<FftnOptions> = alongSeveral("irfft2", true, "output", [-2, -1]);
