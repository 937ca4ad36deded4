// Written by scripts/write-methods.ts. Run `npm run generate:methods` after changing a function that takes an array first.
import type { Device, EnqueueOptions, HostArray, WaitOptions } from "@cuda-node/core";
import { NDArray } from "../array/ndarray.ts";
import type { ClipOptions } from "../functions.ts";
import * as functions from "../functions.ts";
import * as members from "../members.ts";
import type { ArgOptions, AsTypeOptions, Assignable, Axes, AxesOptions, AxisOptions, BincountOptions, CloseOptions, Common, ConvolveOptions, Counted, CreationOptions, CumulativeOptions, DType, DiagonalOptions, DiffOptions, Divided, ElementOf, Floating, FoldOptions, Folded, Fractions, Groups, Histogram, HistogramOptions, Index, IndexList, IsInOptions, Item, Lists, MapOptions, MapTypes, Mapped, Mask, Operand, Operator, PadOptions, PadWidth, ProductOptions, Promoted, QuantileMethod, QuantileOf, QuantileOptions, ReadArray, RealOf, ReduceOptions, RepeatOptions, RoundOptions, Scalar, ScanOptions, SearchOptions, ShapeLike, SortOptions, SumOptions, Summed, TensordotOptions, ToArrayOptions, TopK, TopKOptions, Unique, VarianceOptions } from "../types.ts";

declare module "../array/ndarray.ts" {
  interface ArrayMethods {
    /** The absolute value. */
    abs<T extends DType>(this: NDArray<T>): NDArray<RealOf<T>>;
    /** The inverse cosine. */
    acos<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** The inverse hyperbolic cosine. */
    acosh<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** `a + b`. */
    add<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Common<A, B>>;
    /** Whether every element is non-zero. */
    all(this: NDArray, options?: ReduceOptions): NDArray<"bool">;
    /** Whether `isclose` is true everywhere. */
    allclose(this: Operand, b: Operand, options?: CloseOptions): Promise<boolean>;
    /** Whether some element is non-zero. */
    any(this: NDArray, options?: ReduceOptions): NDArray<"bool">;
    /** The index of the first greatest element, or of the first NaN. */
    argmax(this: NDArray, options?: ArgOptions): NDArray<"i64">;
    /** The index of the first least element, or of the first NaN. */
    argmin(this: NDArray, options?: ArgOptions): NDArray<"i64">;
    /** The indices that sort the array along an axis, by default the last. Those of equal elements ascend. */
    argsort(this: NDArray, options?: SortOptions): NDArray<"i64">;
    /** Whether the two have the same shape and equal elements. */
    arrayEqual(this: NDArray, b: NDArray, options?: Pick<CloseOptions, "equalNan">): Promise<boolean>;
    /** The array itself if its elements lie in C's order with no gaps, and otherwise a copy in which they do. */
    ascontiguousarray<T extends DType>(this: NDArray<T>): NDArray<T>;
    /** The inverse sine. */
    asin<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** The inverse hyperbolic sine. */
    asinh<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** The elements in another type. Floats become integers by dropping their fractions, and integers wrap. */
    astype<T extends DType>(this: NDArray, dtype: T, options?: AsTypeOptions): NDArray<T>;
    /** The inverse tangent. */
    atan<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** The angle of the point `(b, a)`. */
    atan2<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Floating<Common<A, B>>>;
    /** The inverse hyperbolic tangent. */
    atanh<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** How many elements are 0, how many are 1, and so on for `length` numbers. */
    bincount<O extends BincountOptions & { readonly length: number }>(this: NDArray, options: O): NDArray<Counted<O>>;
    /** How many elements are 0, how many are 1, and so on up to the greatest. The size depends on data, so the result is a promise. */
    bincount<O extends BincountOptions & { readonly length?: undefined } = { minlength: 0 }>(this: NDArray, options?: O): Promise<NDArray<Counted<O>>>;
    /** `a & b`. */
    bitwiseAnd<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Common<A, B>>;
    /** `~x`. */
    bitwiseInvert<T extends DType>(this: NDArray<T>): NDArray<T>;
    /** `a << b`. A shift by the type's width or more gives 0. */
    bitwiseLeftShift<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Common<A, B>>;
    /** `a | b`. */
    bitwiseOr<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Common<A, B>>;
    /** `a >> b`, which keeps the sign of a signed type. */
    bitwiseRightShift<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Common<A, B>>;
    /** `a ^ b`. */
    bitwiseXor<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Common<A, B>>;
    /** A view that repeats the elements to fill a shape. It cannot be written. */
    broadcastTo<T extends DType>(this: NDArray<T>, shape: ShapeLike): NDArray<T>;
    /** Rounded up. */
    ceil<T extends DType>(this: NDArray<T>): NDArray<T>;
    /** The elements, kept within bounds: `clip(x, 0, 1)` or `clip(x, { min: 0 })`. The result has the type of `x`. */
    clip<T extends DType>(this: NDArray<T>, min?: Operand | ClipOptions | null, max?: Operand | null): NDArray<T>;
    /** The complex conjugate. */
    conj<T extends DType>(this: NDArray<T>): NDArray<T>;
    /** The convolution of two arrays of one axis, worked out directly. */
    convolve<A extends DType, B extends DType>(this: NDArray<A>, v: NDArray<B>, options?: ConvolveOptions): NDArray<Promoted<A, B>>;
    /** A new array with the same elements. */
    copy<T extends DType>(this: NDArray<T>): NDArray<T>;
    /** `a` with the sign of `b`. */
    copysign<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Floating<Common<A, B>>>;
    /** The cosine. */
    cos<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** The hyperbolic cosine. */
    cosh<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** How many elements are non-zero. */
    countNonzero(this: NDArray, options?: ReduceOptions): NDArray<"i64">;
    /** The product of each element and those before it along an axis. Narrow integers give 64-bit ones. */
    cumulativeProd<S extends DType, T extends DType = Summed<S>>(this: NDArray<S>, options?: CumulativeOptions<T>): NDArray<T>;
    /** The sum of each element and those before it along an axis. Narrow integers give 64-bit ones. */
    cumulativeSum<S extends DType, T extends DType = Summed<S>>(this: NDArray<S>, options?: CumulativeOptions<T>): NDArray<T>;
    /** A view of a diagonal of the last two axes. A positive `offset` is above the main one. */
    diagonal<T extends DType>(this: NDArray<T>, options?: { readonly offset?: number }): NDArray<T>;
    /** Each element less the one before it along an axis, which is the last by default. */
    diff<T extends DType>(this: NDArray<T>, options?: DiffOptions): NDArray<T>;
    /** `a / b`. Integers give `f64`. */
    div<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Divided<Common<A, B>>>;
    /** `a / b`. Integers give `f64`. */
    divide<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Divided<Common<A, B>>>;
    /** Like `empty`, with the shape and type of `x`. */
    emptyLike<S extends DType, T extends DType = S>(this: NDArray<S>, options?: CreationOptions<T>): NDArray<T>;
    /** Short for `equal`. */
    eq(this: Operand, b: Operand): NDArray<"bool">;
    /** `a == b`. */
    equal(this: Operand, b: Operand): NDArray<"bool">;
    /** The error function. */
    erf<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** `1 - erf(x)`, accurate for large `x`. */
    erfc<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** `e ** x`. */
    exp<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** A view with new axes of size 1 at these places in the result. */
    expandDims<T extends DType>(this: NDArray<T>, axis: Axes): NDArray<T>;
    /** `exp(x) - 1`, accurate near zero. */
    expm1<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** The elements that a mask marks: NumPy's `x[mask]`. The mask covers the axes from `axis` on, which become one. By default those are the first. */
    filter<T extends DType>(this: NDArray<T>, mask: Mask, options?: AxisOptions): Promise<NDArray<T>>;
    /** A view with the order along these axes reversed. */
    flip<T extends DType>(this: NDArray<T>, options?: AxesOptions): NDArray<T>;
    /** Rounded down. */
    floor<T extends DType>(this: NDArray<T>): NDArray<T>;
    /** `a / b`, rounded down. An integer over zero is 0. */
    floorDivide<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Common<A, B>>;
    /** One value, with the shape and type of `x`. */
    fullLike<S extends DType, T extends DType = S>(this: NDArray<S>, value: Scalar, options?: CreationOptions<T>): NDArray<T>;
    /** Short for `greaterEqual`. */
    ge(this: Operand, b: Operand): NDArray<"bool">;
    /** `a > b`. */
    greater(this: Operand, b: Operand): NDArray<"bool">;
    /** `a >= b`. */
    greaterEqual(this: Operand, b: Operand): NDArray<"bool">;
    /** Groups the elements by value, to count them or to combine other values by key. Each NaN is a key of its own. */
    groupBy<K extends DType>(this: NDArray<K>): Promise<Groups<K>>;
    /** Short for `greater`. */
    gt(this: Operand, b: Operand): NDArray<"bool">;
    /** How many elements are in each bin, and the bins' edges. A bin includes its lower edge, and the last its upper one too. */
    histogram<T extends DType, O extends HistogramOptions = { bins: 10 }>(this: NDArray<T>, options?: O): Histogram<T, O>;
    /** The length of the vector `(a, b)`. */
    hypot<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Floating<Common<A, B>>>;
    /** The imaginary part. */
    imag<T extends DType>(this: NDArray<T>): NDArray<RealOf<T>>;
    /** Whether `|a - b| <= atol + rtol * |b|`, for each element. */
    isclose(this: Operand, b: Operand, options?: CloseOptions): NDArray<"bool">;
    /** Whether it is neither infinite nor NaN. */
    isfinite(this: NDArray): NDArray<"bool">;
    /** Whether each element equals any of `among`. NaN equals nothing. */
    isin(this: Operand, among: Operand, options?: IsInOptions): NDArray<"bool">;
    /** Whether it is infinite. */
    isinf(this: NDArray): NDArray<"bool">;
    /** Whether it is NaN. */
    isnan(this: NDArray): NDArray<"bool">;
    /** Short for `lessEqual`. */
    le(this: Operand, b: Operand): NDArray<"bool">;
    /** `a < b`. */
    less(this: Operand, b: Operand): NDArray<"bool">;
    /** `a <= b`. */
    lessEqual(this: Operand, b: Operand): NDArray<"bool">;
    /** The logarithm of the size of the gamma function. */
    lgamma<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** The natural logarithm. */
    log<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** The logarithm to base 10. */
    log10<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** `log(1 + x)`, accurate near zero. */
    log1p<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** The logarithm to base 2. */
    log2<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** `log(exp(a) + exp(b))`, with no overflow. */
    logaddexp<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Floating<Common<A, B>>>;
    /** Whether both are non-zero. */
    logicalAnd(this: Operand, b: Operand): NDArray<"bool">;
    /** Whether it is zero. */
    logicalNot(this: NDArray): NDArray<"bool">;
    /** Whether either is non-zero. */
    logicalOr(this: Operand, b: Operand): NDArray<"bool">;
    /** Whether just one is non-zero. */
    logicalXor(this: Operand, b: Operand): NDArray<"bool">;
    /** `log(sum(exp(x)))`, with no overflow. */
    logsumexp<T extends DType>(this: NDArray<T>, options?: ReduceOptions): NDArray<Floating<T>>;
    /** Short for `less`. */
    lt(this: Operand, b: Operand): NDArray<"bool">;
    /** A function of each element, which is translated as a kernel is and fuses like any elementwise call. */
    map<A extends Operand, const R, const D extends MapTypes = undefined>(this: A, fn: (x: ElementOf<A>) => R, options?: MapOptions<D>): Mapped<R, A, D>;
    /** A function of the elements of operands that broadcast. A number among them is an argument, so changing it compiles nothing. */
    map<A extends Operand, B extends Operand, const R, const D extends MapTypes = undefined>(this: A, y: B, fn: (x: ElementOf<A>, y: ElementOf<B>) => R, options?: MapOptions<D>): Mapped<R, A | B, D>;
    /** A function of the elements of three operands. */
    map<A extends Operand, B extends Operand, C extends Operand, const R, const D extends MapTypes = undefined>(this: A, y: B, z: C, fn: (x: ElementOf<A>, y: ElementOf<B>, z: ElementOf<C>) => R, options?: MapOptions<D>): Mapped<R, A | B | C, D>;
    /** The matrix product, NumPy's `a @ b`. The axes before the last two are broadcast, and a vector counts as a row on the left and a column on the right. */
    matmul<A extends DType, B extends DType>(this: NDArray<A>, b: NDArray<B>, options?: ProductOptions): NDArray<Promoted<A, B>>;
    /** A view with the last two axes swapped. */
    matrixTranspose<T extends DType>(this: NDArray<T>): NDArray<T>;
    /** The greatest element, or NaN if there is one. */
    max<T extends DType>(this: NDArray<T>, options?: ReduceOptions): NDArray<T>;
    /** The greater of the two. NaN wins. */
    maximum<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Common<A, B>>;
    /** The mean. Integers give `f64`. */
    mean<T extends DType>(this: NDArray<T>, options?: ReduceOptions): NDArray<Divided<T>>;
    /** The middle element, or the mean of the two, or NaN if there is one. Integers give `f64`. */
    median<T extends DType>(this: NDArray<T>, options?: ReduceOptions): NDArray<Divided<T>>;
    /** The least element, or NaN if there is one. */
    min<T extends DType>(this: NDArray<T>, options?: ReduceOptions): NDArray<T>;
    /** The lesser of the two. NaN wins. */
    minimum<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Common<A, B>>;
    /** A view with some axes in new places, and the others in their old order. */
    moveaxis<T extends DType>(this: NDArray<T>, source: Axes, destination: Axes): NDArray<T>;
    /** Short for `multiply`. */
    mul<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Common<A, B>>;
    /** `a * b`. */
    multiply<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Common<A, B>>;
    /** The index of the first greatest element, with NaN as the least. A slice of only NaN is an error. */
    nanargmax(this: NDArray, options?: ArgOptions): NDArray<"i64">;
    /** The index of the first least element, with NaN as the greatest. A slice of only NaN is an error. */
    nanargmin(this: NDArray, options?: ArgOptions): NDArray<"i64">;
    /** The greatest element that is not NaN, or NaN if there is none. */
    nanmax<T extends DType>(this: NDArray<T>, options?: ReduceOptions): NDArray<T>;
    /** The mean of the elements that are not NaN. */
    nanmean<T extends DType>(this: NDArray<T>, options?: ReduceOptions): NDArray<Divided<T>>;
    /** The median of the elements that are not NaN. */
    nanmedian<T extends DType>(this: NDArray<T>, options?: ReduceOptions): NDArray<Divided<T>>;
    /** The least element that is not NaN, or NaN if there is none. */
    nanmin<T extends DType>(this: NDArray<T>, options?: ReduceOptions): NDArray<T>;
    /** The product, with NaN as 1. */
    nanprod<S extends DType, T extends DType = Summed<S>>(this: NDArray<S>, options?: SumOptions<T>): NDArray<T>;
    /** The quantiles of the elements that are not NaN. */
    nanquantile<T extends DType, M extends QuantileMethod = "linear">(this: NDArray<T>, q: Fractions, options?: QuantileOptions<M>): NDArray<QuantileOf<T, M>>;
    /** The standard deviation of the elements that are not NaN. */
    nanstd<T extends DType>(this: NDArray<T>, options?: VarianceOptions): NDArray<RealOf<Divided<T>>>;
    /** The sum, with NaN as 0. */
    nansum<S extends DType, T extends DType = Summed<S>>(this: NDArray<S>, options?: SumOptions<T>): NDArray<T>;
    /** The variance of the elements that are not NaN. */
    nanvar<T extends DType>(this: NDArray<T>, options?: VarianceOptions): NDArray<RealOf<Divided<T>>>;
    /** `-x`. */
    negative<T extends DType>(this: NDArray<T>): NDArray<T>;
    /** The float next to `a` in the direction of `b`. */
    nextafter<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Floating<Common<A, B>>>;
    /** The indices of the elements that are not zero, in C's order: one array for each axis. */
    nonzero(this: NDArray): Promise<NDArray<"i64">[]>;
    /** `a != b`. */
    notEqual(this: Operand, b: Operand): NDArray<"bool">;
    /** Ones with the shape and type of `x`. */
    onesLike<S extends DType, T extends DType = S>(this: NDArray<S>, options?: CreationOptions<T>): NDArray<T>;
    /** The array with more elements at the ends of its axes. */
    pad<T extends DType>(this: NDArray<T>, width: PadWidth, options?: PadOptions): NDArray<T>;
    /** A view with the axes in this order. */
    permuteDims<T extends DType>(this: NDArray<T>, axes: readonly number[]): NDArray<T>;
    /** `+x`. */
    positive<T extends DType>(this: NDArray<T>): NDArray<T>;
    /** `a ** b`. */
    pow<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Common<A, B>>;
    /** The product. Narrow integers give 64-bit ones. */
    prod<S extends DType, T extends DType = Summed<S>>(this: NDArray<S>, options?: SumOptions<T>): NDArray<T>;
    /** The value below which the fraction `q` of the elements lie, or NaN if there is one. The axes of `q` come first in the result. */
    quantile<T extends DType, M extends QuantileMethod = "linear">(this: NDArray<T>, q: Fractions, options?: QuantileOptions<M>): NDArray<QuantileOf<T, M>>;
    /** The elements along one axis, in C's order. It is a view where it can be. */
    ravel<T extends DType>(this: NDArray<T>): NDArray<T>;
    /** The real part. */
    real<T extends DType>(this: NDArray<T>): NDArray<RealOf<T>>;
    /** `1 / x`. Integers give `f64`. */
    reciprocal<T extends DType>(this: NDArray<T>): NDArray<Divided<T>>;
    /** The elements combined by an operator, along the axes or else all of them. */
    reduce<S extends DType, T extends DType | undefined = undefined>(this: NDArray<S>, operator: Operator<S, T>, options?: FoldOptions<T>): NDArray<Folded<S, T>>;
    /** What `floorDivide` leaves. It has the sign of `b`, unlike JavaScript's `%`. */
    remainder<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Common<A, B>>;
    /** Each element so many times in a row, along an axis. With no axis, it is as if the array were flat. */
    repeat<T extends DType>(this: NDArray<T>, repeats: number, options?: RepeatOptions): NDArray<T>;
    /** Each element its own number of times. The size then depends on data, so the result is a promise. */
    repeat<T extends DType>(this: NDArray<T>, repeats: NDArray | IndexList, options?: RepeatOptions): Promise<NDArray<T>>;
    /** The elements, in C's order, in another shape. One size may be -1. It is a view where it can be, unless `copy` is given. */
    reshape<T extends DType>(this: NDArray<T>, shape: ShapeLike, options?: { readonly copy?: boolean | null }): NDArray<T>;
    /** The elements moved along axes, with those that fall off the end coming back at the start. With no axis, it is as if flat. */
    roll<T extends DType>(this: NDArray<T>, shift: Axes, options?: AxesOptions): NDArray<T>;
    /** Rounded to the nearest whole number, or to `decimals` places. A half goes to the even one, unlike with `Math.round`. */
    round<T extends DType>(this: NDArray<T>, options?: RoundOptions): NDArray<T>;
    /** `1 / sqrt(x)`. */
    rsqrt<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** Each element combined with those before it along an axis, by an operator. */
    scan<S extends DType, T extends DType | undefined = undefined>(this: NDArray<S>, operator: Operator<S, T>, options?: ScanOptions<T>): NDArray<Folded<S, T>>;
    /** A new array: `x` with `values` added at these indices along an axis, which is the first by default. An index that is given several times gets them all. Floats are added in no fixed order, so the last bits may vary. */
    scatterAdd<T extends DType>(this: NDArray<T>, indices: NDArray | IndexList, values: Assignable, options?: AxisOptions): NDArray<T>;
    /** For each value, the index before which it would go in a sorted array of one axis. */
    searchsorted(this: NDArray, values: Operand, options?: SearchOptions): NDArray<"i64">;
    /** `1 / (1 + exp(-x))`. */
    sigmoid<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** -1, 0 or 1, or the direction of a complex number. */
    sign<T extends DType>(this: NDArray<T>): NDArray<T>;
    /** Whether its sign is negative, as that of -0 is. */
    signbit(this: NDArray): NDArray<"bool">;
    /** The sine. */
    sin<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** The hyperbolic sine. */
    sinh<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** A view of every window of this shape along these axes, with the window's axes last. It cannot be written. */
    slidingWindowView<T extends DType>(this: NDArray<T>, window: ShapeLike, options?: AxesOptions): NDArray<T>;
    /** `exp(x)` over its sum, with no overflow. The default is the last axis. */
    softmax<T extends DType>(this: NDArray<T>, options?: AxesOptions): NDArray<Floating<T>>;
    /** The square root. */
    sqrt<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** `x * x`. */
    square<T extends DType>(this: NDArray<T>): NDArray<T>;
    /** A view without these axes of size 1, or without any. */
    squeeze<T extends DType>(this: NDArray<T>, axis?: Axes): NDArray<T>;
    /** The standard deviation. */
    std<T extends DType>(this: NDArray<T>, options?: VarianceOptions): NDArray<RealOf<Divided<T>>>;
    /** Short for `subtract`. */
    sub<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Common<A, B>>;
    /** `a - b`. */
    subtract<A extends Operand, B extends Operand>(this: A, b: B): NDArray<Common<A, B>>;
    /** The sum. Narrow integers give 64-bit ones. */
    sum<S extends DType, T extends DType = Summed<S>>(this: NDArray<S>, options?: SumOptions<T>): NDArray<T>;
    /** A view with two axes swapped. */
    swapaxes<T extends DType>(this: NDArray<T>, a: number, b: number): NDArray<T>;
    /** The elements at these indices along an axis. With no axis, it is as if the array were flat. */
    take<T extends DType>(this: NDArray<T>, indices: NDArray | IndexList | number, options?: AxisOptions): NDArray<T>;
    /** For each index in `indices`, the element with that index along the axis and the same ones along the others. The default is the last axis. */
    takeAlongAxis<T extends DType>(this: NDArray<T>, indices: NDArray, options?: AxisOptions): NDArray<T>;
    /** The tangent. */
    tan<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** The hyperbolic tangent. */
    tanh<T extends DType>(this: NDArray<T>): NDArray<Floating<T>>;
    /** The sums of products over some axes of each array. The result has the other axes of `a`, and then those of `b`. */
    tensordot<A extends DType, B extends DType>(this: NDArray<A>, b: NDArray<B>, options?: TensordotOptions): NDArray<Promoted<A, B>>;
    /** The whole array, repeated so many times along each axis. */
    tile<T extends DType>(this: NDArray<T>, repetitions: Axes): NDArray<T>;
    /** The `k` greatest elements along an axis, by default the last, in order. NaN is the greatest, and ties go to the lower index. */
    topk<T extends DType>(this: NDArray<T>, k: number, options?: TopKOptions): TopK<T>;
    /** A view with the axes in this order, or else reversed. */
    transpose<T extends DType>(this: NDArray<T>, axes?: readonly number[]): NDArray<T>;
    /** The matrices in the last two axes, with zeros above a diagonal. */
    tril<T extends DType>(this: NDArray<T>, options?: DiagonalOptions): NDArray<T>;
    /** The matrices in the last two axes, with zeros below a diagonal. */
    triu<T extends DType>(this: NDArray<T>, options?: DiagonalOptions): NDArray<T>;
    /** Rounded towards zero. */
    trunc<T extends DType>(this: NDArray<T>): NDArray<T>;
    /** The distinct elements, where each is first, the indices into them that make up the array, and how often each occurs. */
    uniqueAll<T extends DType>(this: NDArray<T>): Promise<Unique<T>>;
    /** The distinct elements, and how often each occurs. */
    uniqueCounts<T extends DType>(this: NDArray<T>): Promise<Pick<Unique<T>, "values" | "counts">>;
    /** The distinct elements, and the indices into them that make up the array. */
    uniqueInverse<T extends DType>(this: NDArray<T>): Promise<Pick<Unique<T>, "values" | "inverseIndices">>;
    /** The distinct elements, in order. Each NaN is distinct. */
    uniqueValues<T extends DType>(this: NDArray<T>): Promise<NDArray<T>>;
    /** A view for each index along an axis. The default is the first axis. */
    unstack<T extends DType>(this: NDArray<T>, options?: AxisOptions): NDArray<T>[];
    /** The variance. It is also exported as `var`, the standard's name. */
    var<T extends DType>(this: NDArray<T>, options?: VarianceOptions): NDArray<RealOf<Divided<T>>>;
    /** The variance. It is also exported as `var`, the standard's name. */
    variance<T extends DType>(this: NDArray<T>, options?: VarianceOptions): NDArray<RealOf<Divided<T>>>;
    /** The dot products along an axis, with the first array conjugated. The default is the last axis, and the others are broadcast. */
    vecdot<A extends DType, B extends DType>(this: NDArray<A>, b: NDArray<B>, options?: AxisOptions): NDArray<Promoted<A, B>>;
    /** Zeros with the shape and type of `x`. */
    zerosLike<S extends DType, T extends DType = S>(this: NDArray<S>, options?: CreationOptions<T>): NDArray<T>;
    /** NumPy's `x[...]`. Slices give a view. One element, or those that integer arrays choose, are a copy. */
    get<T extends DType>(this: NDArray<T>, ...indices: readonly Index[]): NDArray<T>;
    /** The only element. */
    item<T extends DType>(this: NDArray<T>, options?: WaitOptions): Promise<Item<T>>;
    /** Like `item`, but it blocks. */
    itemSync<T extends DType>(this: NDArray<T>): Item<T>;
    /** The elements in a typed array, in C's order. */
    read<T extends DType>(this: NDArray<T>, options?: WaitOptions): Promise<ReadArray<T>>;
    /** The elements as they lie in memory, in C's order: for the floats of 8 and 16 bits, their bits. */
    readBits<T extends DType>(this: NDArray<T>, options?: WaitOptions): Promise<HostArray<T>>;
    /** Like `readBits`, but it blocks. */
    readBitsSync<T extends DType>(this: NDArray<T>): HostArray<T>;
    /** Like `read`, but it blocks. */
    readSync<T extends DType>(this: NDArray<T>): ReadArray<T>;
    /** NumPy's `x[...] = value`: the last argument is the value. One of the indices may be a mask, and then the value may have an axis with an entry for each marked element. */
    set(this: NDArray, ...args: readonly [...indices: (Index | Mask)[], value: Assignable]): void;
    /** The elements in nested lists. With `{ ndim: 1 }` the result is typed as a plain list, and so on. */
    toArray<T extends DType, N extends number = number>(this: NDArray<T>, options?: ToArrayOptions<N> & WaitOptions): Promise<Lists<Item<T>, N>>;
    /** Like `toArray`, but it blocks. */
    toArraySync<T extends DType, N extends number = number>(this: NDArray<T>, options?: ToArrayOptions<N>): Lists<Item<T>, N>;
    /** A copy on another device, or the array itself if it is there. */
    toDevice<T extends DType>(this: NDArray<T>, device: Device): NDArray<T>;
    /** The address of a `DLManagedTensorVersioned` over the array's memory, for another library, which must call its deleter. */
    toDLPack(this: NDArray, options?: EnqueueOptions): bigint;
    /** A copy that is sorted along an axis, by default the last. It is `sort(x)`. */
    toSorted<T extends DType>(this: NDArray<T>, options?: SortOptions): NDArray<T>;
    /** The type, the shape and the elements, or those at the corners of a large array. It blocks until they are known. */
    toString(this: NDArray): string;
  }
}

type Method = (...args: unknown[]) => unknown;

const methods = {
  abs(a: unknown) { return (functions.abs as Method)(this, a); },
  acos(a: unknown) { return (functions.acos as Method)(this, a); },
  acosh(a: unknown) { return (functions.acosh as Method)(this, a); },
  add(a: unknown, b: unknown) { return (functions.add as Method)(this, a, b); },
  all(a: unknown) { return (functions.all as Method)(this, a); },
  allclose(a: unknown, b: unknown) { return (functions.allclose as Method)(this, a, b); },
  any(a: unknown) { return (functions.any as Method)(this, a); },
  argmax(a: unknown) { return (functions.argmax as Method)(this, a); },
  argmin(a: unknown) { return (functions.argmin as Method)(this, a); },
  argsort(a: unknown) { return (functions.argsort as Method)(this, a); },
  arrayEqual(a: unknown, b: unknown) { return (functions.arrayEqual as Method)(this, a, b); },
  ascontiguousarray(a: unknown) { return (functions.ascontiguousarray as Method)(this, a); },
  asin(a: unknown) { return (functions.asin as Method)(this, a); },
  asinh(a: unknown) { return (functions.asinh as Method)(this, a); },
  astype(a: unknown, b: unknown) { return (functions.astype as Method)(this, a, b); },
  atan(a: unknown) { return (functions.atan as Method)(this, a); },
  atan2(a: unknown, b: unknown) { return (functions.atan2 as Method)(this, a, b); },
  atanh(a: unknown) { return (functions.atanh as Method)(this, a); },
  bincount(a: unknown) { return (functions.bincount as Method)(this, a); },
  bitwiseAnd(a: unknown, b: unknown) { return (functions.bitwiseAnd as Method)(this, a, b); },
  bitwiseInvert(a: unknown) { return (functions.bitwiseInvert as Method)(this, a); },
  bitwiseLeftShift(a: unknown, b: unknown) { return (functions.bitwiseLeftShift as Method)(this, a, b); },
  bitwiseOr(a: unknown, b: unknown) { return (functions.bitwiseOr as Method)(this, a, b); },
  bitwiseRightShift(a: unknown, b: unknown) { return (functions.bitwiseRightShift as Method)(this, a, b); },
  bitwiseXor(a: unknown, b: unknown) { return (functions.bitwiseXor as Method)(this, a, b); },
  broadcastTo(a: unknown, b: unknown) { return (functions.broadcastTo as Method)(this, a, b); },
  ceil(a: unknown) { return (functions.ceil as Method)(this, a); },
  clip(a: unknown, b: unknown, c: unknown) { return (functions.clip as Method)(this, a, b, c); },
  conj(a: unknown) { return (functions.conj as Method)(this, a); },
  convolve(a: unknown, b: unknown) { return (functions.convolve as Method)(this, a, b); },
  copy(a: unknown) { return (functions.copy as Method)(this, a); },
  copysign(a: unknown, b: unknown) { return (functions.copysign as Method)(this, a, b); },
  cos(a: unknown) { return (functions.cos as Method)(this, a); },
  cosh(a: unknown) { return (functions.cosh as Method)(this, a); },
  countNonzero(a: unknown) { return (functions.countNonzero as Method)(this, a); },
  cumulativeProd(a: unknown) { return (functions.cumulativeProd as Method)(this, a); },
  cumulativeSum(a: unknown) { return (functions.cumulativeSum as Method)(this, a); },
  diagonal(a: unknown) { return (functions.diagonal as Method)(this, a); },
  diff(a: unknown) { return (functions.diff as Method)(this, a); },
  div(a: unknown, b: unknown) { return (functions.div as Method)(this, a, b); },
  divide(a: unknown, b: unknown) { return (functions.divide as Method)(this, a, b); },
  emptyLike(a: unknown) { return (functions.emptyLike as Method)(this, a); },
  eq(a: unknown, b: unknown) { return (functions.eq as Method)(this, a, b); },
  equal(a: unknown, b: unknown) { return (functions.equal as Method)(this, a, b); },
  erf(a: unknown) { return (functions.erf as Method)(this, a); },
  erfc(a: unknown) { return (functions.erfc as Method)(this, a); },
  exp(a: unknown) { return (functions.exp as Method)(this, a); },
  expandDims(a: unknown, b: unknown) { return (functions.expandDims as Method)(this, a, b); },
  expm1(a: unknown) { return (functions.expm1 as Method)(this, a); },
  filter(a: unknown, b: unknown) { return (functions.filter as Method)(this, a, b); },
  flip(a: unknown) { return (functions.flip as Method)(this, a); },
  floor(a: unknown) { return (functions.floor as Method)(this, a); },
  floorDivide(a: unknown, b: unknown) { return (functions.floorDivide as Method)(this, a, b); },
  fullLike(a: unknown, b: unknown) { return (functions.fullLike as Method)(this, a, b); },
  ge(a: unknown, b: unknown) { return (functions.ge as Method)(this, a, b); },
  greater(a: unknown, b: unknown) { return (functions.greater as Method)(this, a, b); },
  greaterEqual(a: unknown, b: unknown) { return (functions.greaterEqual as Method)(this, a, b); },
  groupBy(a: unknown) { return (functions.groupBy as Method)(this, a); },
  gt(a: unknown, b: unknown) { return (functions.gt as Method)(this, a, b); },
  histogram(a: unknown) { return (functions.histogram as Method)(this, a); },
  hypot(a: unknown, b: unknown) { return (functions.hypot as Method)(this, a, b); },
  imag(a: unknown) { return (functions.imag as Method)(this, a); },
  isclose(a: unknown, b: unknown) { return (functions.isclose as Method)(this, a, b); },
  isfinite(a: unknown) { return (functions.isfinite as Method)(this, a); },
  isin(a: unknown, b: unknown) { return (functions.isin as Method)(this, a, b); },
  isinf(a: unknown) { return (functions.isinf as Method)(this, a); },
  isnan(a: unknown) { return (functions.isnan as Method)(this, a); },
  le(a: unknown, b: unknown) { return (functions.le as Method)(this, a, b); },
  less(a: unknown, b: unknown) { return (functions.less as Method)(this, a, b); },
  lessEqual(a: unknown, b: unknown) { return (functions.lessEqual as Method)(this, a, b); },
  lgamma(a: unknown) { return (functions.lgamma as Method)(this, a); },
  log(a: unknown) { return (functions.log as Method)(this, a); },
  log10(a: unknown) { return (functions.log10 as Method)(this, a); },
  log1p(a: unknown) { return (functions.log1p as Method)(this, a); },
  log2(a: unknown) { return (functions.log2 as Method)(this, a); },
  logaddexp(a: unknown, b: unknown) { return (functions.logaddexp as Method)(this, a, b); },
  logicalAnd(a: unknown, b: unknown) { return (functions.logicalAnd as Method)(this, a, b); },
  logicalNot(a: unknown) { return (functions.logicalNot as Method)(this, a); },
  logicalOr(a: unknown, b: unknown) { return (functions.logicalOr as Method)(this, a, b); },
  logicalXor(a: unknown, b: unknown) { return (functions.logicalXor as Method)(this, a, b); },
  logsumexp(a: unknown) { return (functions.logsumexp as Method)(this, a); },
  lt(a: unknown, b: unknown) { return (functions.lt as Method)(this, a, b); },
  map(...args: unknown[]) { return (functions.map as Method)(this, ...args); },
  matmul(a: unknown, b: unknown) { return (functions.matmul as Method)(this, a, b); },
  matrixTranspose(a: unknown) { return (functions.matrixTranspose as Method)(this, a); },
  max(a: unknown) { return (functions.max as Method)(this, a); },
  maximum(a: unknown, b: unknown) { return (functions.maximum as Method)(this, a, b); },
  mean(a: unknown) { return (functions.mean as Method)(this, a); },
  median(a: unknown) { return (functions.median as Method)(this, a); },
  min(a: unknown) { return (functions.min as Method)(this, a); },
  minimum(a: unknown, b: unknown) { return (functions.minimum as Method)(this, a, b); },
  moveaxis(a: unknown, b: unknown, c: unknown) { return (functions.moveaxis as Method)(this, a, b, c); },
  mul(a: unknown, b: unknown) { return (functions.mul as Method)(this, a, b); },
  multiply(a: unknown, b: unknown) { return (functions.multiply as Method)(this, a, b); },
  nanargmax(a: unknown) { return (functions.nanargmax as Method)(this, a); },
  nanargmin(a: unknown) { return (functions.nanargmin as Method)(this, a); },
  nanmax(a: unknown) { return (functions.nanmax as Method)(this, a); },
  nanmean(a: unknown) { return (functions.nanmean as Method)(this, a); },
  nanmedian(a: unknown) { return (functions.nanmedian as Method)(this, a); },
  nanmin(a: unknown) { return (functions.nanmin as Method)(this, a); },
  nanprod(a: unknown) { return (functions.nanprod as Method)(this, a); },
  nanquantile(a: unknown, b: unknown) { return (functions.nanquantile as Method)(this, a, b); },
  nanstd(a: unknown) { return (functions.nanstd as Method)(this, a); },
  nansum(a: unknown) { return (functions.nansum as Method)(this, a); },
  nanvar(a: unknown) { return (functions.nanvar as Method)(this, a); },
  negative(a: unknown) { return (functions.negative as Method)(this, a); },
  nextafter(a: unknown, b: unknown) { return (functions.nextafter as Method)(this, a, b); },
  nonzero(a: unknown) { return (functions.nonzero as Method)(this, a); },
  notEqual(a: unknown, b: unknown) { return (functions.notEqual as Method)(this, a, b); },
  onesLike(a: unknown) { return (functions.onesLike as Method)(this, a); },
  pad(a: unknown, b: unknown) { return (functions.pad as Method)(this, a, b); },
  permuteDims(a: unknown, b: unknown) { return (functions.permuteDims as Method)(this, a, b); },
  positive(a: unknown) { return (functions.positive as Method)(this, a); },
  pow(a: unknown, b: unknown) { return (functions.pow as Method)(this, a, b); },
  prod(a: unknown) { return (functions.prod as Method)(this, a); },
  quantile(a: unknown, b: unknown) { return (functions.quantile as Method)(this, a, b); },
  ravel(a: unknown) { return (functions.ravel as Method)(this, a); },
  real(a: unknown) { return (functions.real as Method)(this, a); },
  reciprocal(a: unknown) { return (functions.reciprocal as Method)(this, a); },
  reduce(a: unknown, b: unknown) { return (functions.reduce as Method)(this, a, b); },
  remainder(a: unknown, b: unknown) { return (functions.remainder as Method)(this, a, b); },
  repeat(a: unknown, b: unknown) { return (functions.repeat as Method)(this, a, b); },
  reshape(a: unknown, b: unknown) { return (functions.reshape as Method)(this, a, b); },
  roll(a: unknown, b: unknown) { return (functions.roll as Method)(this, a, b); },
  round(a: unknown) { return (functions.round as Method)(this, a); },
  rsqrt(a: unknown) { return (functions.rsqrt as Method)(this, a); },
  scan(a: unknown, b: unknown) { return (functions.scan as Method)(this, a, b); },
  scatterAdd(a: unknown, b: unknown, c: unknown) { return (functions.scatterAdd as Method)(this, a, b, c); },
  searchsorted(a: unknown, b: unknown) { return (functions.searchsorted as Method)(this, a, b); },
  sigmoid(a: unknown) { return (functions.sigmoid as Method)(this, a); },
  sign(a: unknown) { return (functions.sign as Method)(this, a); },
  signbit(a: unknown) { return (functions.signbit as Method)(this, a); },
  sin(a: unknown) { return (functions.sin as Method)(this, a); },
  sinh(a: unknown) { return (functions.sinh as Method)(this, a); },
  slidingWindowView(a: unknown, b: unknown) { return (functions.slidingWindowView as Method)(this, a, b); },
  softmax(a: unknown) { return (functions.softmax as Method)(this, a); },
  sqrt(a: unknown) { return (functions.sqrt as Method)(this, a); },
  square(a: unknown) { return (functions.square as Method)(this, a); },
  squeeze(a: unknown, b: unknown) { return (functions.squeeze as Method)(this, a, b); },
  std(a: unknown) { return (functions.std as Method)(this, a); },
  sub(a: unknown, b: unknown) { return (functions.sub as Method)(this, a, b); },
  subtract(a: unknown, b: unknown) { return (functions.subtract as Method)(this, a, b); },
  sum(a: unknown) { return (functions.sum as Method)(this, a); },
  swapaxes(a: unknown, b: unknown, c: unknown) { return (functions.swapaxes as Method)(this, a, b, c); },
  take(a: unknown, b: unknown) { return (functions.take as Method)(this, a, b); },
  takeAlongAxis(a: unknown, b: unknown) { return (functions.takeAlongAxis as Method)(this, a, b); },
  tan(a: unknown) { return (functions.tan as Method)(this, a); },
  tanh(a: unknown) { return (functions.tanh as Method)(this, a); },
  tensordot(a: unknown, b: unknown) { return (functions.tensordot as Method)(this, a, b); },
  tile(a: unknown, b: unknown) { return (functions.tile as Method)(this, a, b); },
  topk(a: unknown, b: unknown) { return (functions.topk as Method)(this, a, b); },
  transpose(a: unknown, b: unknown) { return (functions.transpose as Method)(this, a, b); },
  tril(a: unknown) { return (functions.tril as Method)(this, a); },
  triu(a: unknown) { return (functions.triu as Method)(this, a); },
  trunc(a: unknown) { return (functions.trunc as Method)(this, a); },
  uniqueAll(a: unknown) { return (functions.uniqueAll as Method)(this, a); },
  uniqueCounts(a: unknown) { return (functions.uniqueCounts as Method)(this, a); },
  uniqueInverse(a: unknown) { return (functions.uniqueInverse as Method)(this, a); },
  uniqueValues(a: unknown) { return (functions.uniqueValues as Method)(this, a); },
  unstack(a: unknown) { return (functions.unstack as Method)(this, a); },
  var(a: unknown) { return (functions.var as Method)(this, a); },
  variance(a: unknown) { return (functions.variance as Method)(this, a); },
  vecdot(a: unknown, b: unknown) { return (functions.vecdot as Method)(this, a, b); },
  zerosLike(a: unknown) { return (functions.zerosLike as Method)(this, a); },
  get(...args: unknown[]) { return (members.get as Method)(this, ...args); },
  item(a: unknown) { return (members.item as Method)(this, a); },
  itemSync(a: unknown) { return (members.itemSync as Method)(this, a); },
  read(a: unknown) { return (members.read as Method)(this, a); },
  readBits(a: unknown) { return (members.readBits as Method)(this, a); },
  readBitsSync(a: unknown) { return (members.readBitsSync as Method)(this, a); },
  readSync(a: unknown) { return (members.readSync as Method)(this, a); },
  set(...args: unknown[]) { return (members.set as Method)(this, ...args); },
  toArray(a: unknown) { return (members.toArray as Method)(this, a); },
  toArraySync(a: unknown) { return (members.toArraySync as Method)(this, a); },
  toDevice(a: unknown, b: unknown) { return (members.toDevice as Method)(this, a, b); },
  toDLPack(a: unknown) { return (members.toDLPack as Method)(this, a); },
  toSorted(a: unknown) { return (members.toSorted as Method)(this, a); },
  toString(a: unknown) { return (members.toString as Method)(this, a); },
};

for (const [name, value] of Object.entries(methods))
  Object.defineProperty(NDArray.prototype, name, { value, writable: true, configurable: true });
