import { checkOptions } from "@cuda-node/core/extend";
import {
  defineFunction,
  type NumberType,
  type OperationName,
  type ScalarFunction,
  TYPES,
} from "@cuda-node/kernels/internal";
import { checkCount, checkNoMore } from "../array/arguments.ts";
import {
  type Divided,
  type DType,
  divided,
  type Floating,
  floating,
  isExact,
  type RealOf,
} from "../array/dtypes.ts";
import { arrayOf, checkArray, NDArray } from "../array/ndarray.ts";
import {
  apply,
  type Common,
  cast,
  commonType,
  type Operand,
  operate,
  operationOn,
} from "../array/operands.ts";
import { fits, isScalar, rangeOf } from "../array/scalars.ts";

/** A function of each element, which keeps the type. */
export type UnaryFunction = <T extends DType>(x: NDArray<T>) => NDArray<T>;
/** A function of each element, which makes floats of integers. */
export type FloatFunction = <T extends DType>(x: NDArray<T>) => NDArray<Floating<T>>;
/** A function of each element, whose result is real. */
export type RealFunction = <T extends DType>(x: NDArray<T>) => NDArray<RealOf<T>>;
/** A question about each element. */
export type Predicate = (x: NDArray) => NDArray<"bool">;
/** A function of two operands, which are broadcast together. */
export type BinaryFunction = <A extends Operand, B extends Operand>(a: A, b: B) => NDArray<Common<A, B>>;
/** A function of two operands, which makes floats of integers. */
export type BinaryFloatFunction = <A extends Operand, B extends Operand>(
  a: A,
  b: B,
) => NDArray<Floating<Common<A, B>>>;
/** A question about two operands. */
export type Comparison = (a: Operand, b: Operand) => NDArray<"bool">;

type Widening = (type: NumberType) => NumberType;

const same: Widening = (type) => type;
/** NumPy works these out for `bool` in its smallest integer. */
const counting: Widening = (type) => (type.kind === "bool" ? TYPES.i8 : type);

// Most programs end before V8 has optimised them, so a call whose operands need no conversion takes a short way.
// `known` has an operation's function for each type that it has taken as it is.

function unary(name: OperationName, widen = same): (x: NDArray) => never {
  const known: ScalarFunction[] = [];
  return (x, extra?: unknown, next?: unknown) => {
    if (extra !== undefined) checkNoMore(name, extra, next);
    const { elementType } = checkArray(name, x);
    if (known[elementType.id] !== undefined) return x.mapped(name, known[elementType.id]) as never;
    const type = widen(elementType);
    const fn = operationOn(name, name, type);
    if (type === elementType) known[type.id] = fn;
    return apply(name, fn, type, [x]) as never;
  };
}

function binary(name: OperationName, widen = same): (a: Operand, b: Operand) => never {
  const known: ScalarFunction[] = [];
  return (a, b, extra?: unknown, next?: unknown) => {
    if (extra !== undefined) checkNoMore(name, extra, next);
    const result = a instanceof NDArray ? a.combined(name, known[a.elementType.id], b) : undefined;
    if (result !== undefined) return result as never;
    const operands = [a, b];
    const type = widen(commonType(name, operands));
    known[type.id] = operationOn(name, name, type);
    return apply(name, known[type.id], type, operands) as never;
  };
}

function logical(subject: string, name: OperationName): Comparison {
  return (a, b, extra?: unknown, next?: unknown) => {
    checkNoMore(subject, extra, next);
    commonType(subject, [a, b]);
    return operate(name, TYPES.bool, [a, b], subject);
  };
}

/** A stand-in for a scalar that the integer type lacks, which compares with each of its values as the scalar does. */
function beyond(operand: Operand, type: NumberType): Operand {
  if (operand instanceof NDArray || typeof operand === "boolean" || typeof operand === "object")
    return operand;
  const [least, greatest] = rangeOf(type);
  return operand < least ? Number.NEGATIVE_INFINITY : operand > greatest ? Number.POSITIVE_INFINITY : operand;
}

function isMisfit(operand: Operand, type: NumberType): boolean {
  return (typeof operand === "number" || typeof operand === "bigint") && !fits(operand, type);
}

/** -1, 0 or 1 as a signed array's elements are below, at or above a `u64` one's. No type holds both exactly. */
function orderOf(subject: string, signed: NDArray, unsigned: NDArray): NDArray {
  const code = "$0 < 0 || (unsigned long long)$0 < $1 ? -1 : (unsigned long long)$0 > $1";
  const order = defineFunction("compare", TYPES.i8, code, { cost: 4 });
  return apply(subject, order, [TYPES.i64, TYPES.u64], [signed, unsigned]);
}

function comparison(name: OperationName): Comparison {
  return (a, b, extra?: unknown, next?: unknown) => {
    checkNoMore(name, extra, next);
    const type = commonType(name, [a, b]);
    if (type.isInteger && (isMisfit(a, type) || isMisfit(b, type)))
      return operate(name, TYPES.f64, [beyond(a, type), beyond(b, type)]);
    if (
      type === TYPES.f64 &&
      a instanceof NDArray &&
      b instanceof NDArray &&
      a.elementType.isInteger &&
      b.elementType.isInteger
    )
      return operate(name, TYPES.i8, a.dtype === "u64" ? [0, orderOf(name, b, a)] : [orderOf(name, a, b), 0]);
    return operate(name, type, [a, b]);
  };
}

/** `a + b`. */
export const add: BinaryFunction = binary("add");
/** `a - b`. */
export const subtract: BinaryFunction = binary("subtract");
/** `a * b`. */
export const multiply: BinaryFunction = binary("multiply");
/** `a / b`. Integers give `f64`. */
export const divide: <A extends Operand, B extends Operand>(a: A, b: B) => NDArray<Divided<Common<A, B>>> =
  binary("divide", divided);
/** `a / b`, rounded down. An integer over zero is 0. */
export const floorDivide: BinaryFunction = binary("floorDivide", counting);
/** What `floorDivide` leaves. It has the sign of `b`, unlike JavaScript's `%`. */
export const remainder: BinaryFunction = binary("remainder", counting);
/** The greater of the two. NaN wins. */
export const maximum: BinaryFunction = binary("maximum");
/** The lesser of the two. NaN wins. */
export const minimum: BinaryFunction = binary("minimum");
/** The angle of the point `(b, a)`. */
export const atan2: BinaryFloatFunction = binary("atan2", floating);
/** The length of the vector `(a, b)`. */
export const hypot: BinaryFloatFunction = binary("hypot", floating);
/** `a` with the sign of `b`. */
export const copysign: BinaryFloatFunction = binary("copysign", floating);
/** The float next to `a` in the direction of `b`. */
export const nextafter: BinaryFloatFunction = binary("nextafter", floating);
/** `log(exp(a) + exp(b))`, with no overflow. */
export const logaddexp: BinaryFloatFunction = binary("logaddexp", floating);

/** `a ** b`. */
export function pow<A extends Operand, B extends Operand>(a: A, b: B): NDArray<Common<A, B>> {
  checkCount("pow", arguments, 2);
  const type = counting(commonType("pow", [a, b]));
  if (typeof b === "number" && a instanceof NDArray) {
    if (b < 0 && type.isInteger && Number.isInteger(b))
      throw new RangeError(
        `pow: integers cannot be raised to a negative power, got ${b}. Use astype("f64") first.`,
      );
    // As in NumPy, the commonest exponents are operations of their own, which are quicker and exact.
    const name =
      b === 2
        ? "square"
        : b === 1
          ? "positive"
          : type.isInteger
            ? undefined
            : b === 0.5
              ? "sqrt"
              : b === -1
                ? "reciprocal"
                : undefined;
    if (name !== undefined) return operate(name, type, [a], "pow");
  }
  return operate("pow", type, [a, b]);
}

/** `a & b`. */
export const bitwiseAnd: BinaryFunction = binary("bitwiseAnd");
/** `a | b`. */
export const bitwiseOr: BinaryFunction = binary("bitwiseOr");
/** `a ^ b`. */
export const bitwiseXor: BinaryFunction = binary("bitwiseXor");
/** `a << b`. A shift by the type's width or more gives 0. */
export const bitwiseLeftShift: BinaryFunction = binary("bitwiseLeftShift", counting);
/** `a >> b`, which keeps the sign of a signed type. */
export const bitwiseRightShift: BinaryFunction = binary("bitwiseRightShift", counting);
/** `~x`. */
export const bitwiseInvert: UnaryFunction = unary("bitwiseInvert");

/** `a == b`. */
export const equal: Comparison = comparison("equal");
/** `a != b`. */
export const notEqual: Comparison = comparison("notEqual");
/** `a < b`. */
export const less: Comparison = comparison("less");
/** `a <= b`. */
export const lessEqual: Comparison = comparison("lessEqual");
/** `a > b`. */
export const greater: Comparison = comparison("greater");
/** `a >= b`. */
export const greaterEqual: Comparison = comparison("greaterEqual");
/** Whether both are non-zero. */
export const logicalAnd: Comparison = logical("logicalAnd", "bitwiseAnd");
/** Whether either is non-zero. */
export const logicalOr: Comparison = logical("logicalOr", "bitwiseOr");
/** Whether just one is non-zero. */
export const logicalXor: Comparison = logical("logicalXor", "bitwiseXor");
/** Whether it is zero. */
export function logicalNot(x: NDArray): NDArray<"bool"> {
  checkCount("logicalNot", arguments, 1);
  return operate("bitwiseInvert", TYPES.bool, [checkArray("logicalNot", x)], "logicalNot");
}

/** Short for `subtract`. */
export const sub: BinaryFunction = subtract;
/** Short for `multiply`. */
export const mul: BinaryFunction = multiply;
/** Short for `divide`. */
export const div: typeof divide = divide;
/** Short for `less`. */
export const lt: Comparison = less;
/** Short for `lessEqual`. */
export const le: Comparison = lessEqual;
/** Short for `greater`. */
export const gt: Comparison = greater;
/** Short for `greaterEqual`. */
export const ge: Comparison = greaterEqual;
/** Short for `equal`. */
export const eq: Comparison = equal;

/** Whether it is neither infinite nor NaN. */
export const isfinite: Predicate = unary("isfinite");
/** Whether it is infinite. */
export const isinf: Predicate = unary("isinf");
/** Whether it is NaN. */
export const isnan: Predicate = unary("isnan");
/** Whether its sign is negative, as that of -0 is. */
export const signbit: Predicate = unary("signbit", floating);

/** The absolute value. */
export const abs: RealFunction = unary("abs");
/** The real part. */
export const real: RealFunction = unary("real");
/** The imaginary part. */
export const imag: RealFunction = unary("imag");
/** The complex conjugate. */
export const conj: UnaryFunction = unary("conj");
/** `-x`. */
export const negative: UnaryFunction = unary("negative");
/** `+x`. */
export const positive: UnaryFunction = unary("positive");
/** -1, 0 or 1, or the direction of a complex number. */
export const sign: UnaryFunction = unary("sign");
/** `x * x`. */
export const square: UnaryFunction = unary("square", counting);
/** `1 / x`. Integers give `f64`. */
export const reciprocal: <T extends DType>(x: NDArray<T>) => NDArray<Divided<T>> = unary(
  "reciprocal",
  divided,
);
/** Rounded up. */
export const ceil: UnaryFunction = unary("ceil");
/** Rounded down. */
export const floor: UnaryFunction = unary("floor");
/** Rounded towards zero. */
export const trunc: UnaryFunction = unary("trunc");

/** The square root. */
export const sqrt: FloatFunction = unary("sqrt", floating);
/** `1 / sqrt(x)`. */
export const rsqrt: FloatFunction = unary("rsqrt", floating);
/** `e ** x`. */
export const exp: FloatFunction = unary("exp", floating);
/** `exp(x) - 1`, accurate near zero. */
export const expm1: FloatFunction = unary("expm1", floating);
/** The natural logarithm. */
export const log: FloatFunction = unary("log", floating);
/** `log(1 + x)`, accurate near zero. */
export const log1p: FloatFunction = unary("log1p", floating);
/** The logarithm to base 2. */
export const log2: FloatFunction = unary("log2", floating);
/** The logarithm to base 10. */
export const log10: FloatFunction = unary("log10", floating);
/** The sine. */
export const sin: FloatFunction = unary("sin", floating);
/** The cosine. */
export const cos: FloatFunction = unary("cos", floating);
/** The tangent. */
export const tan: FloatFunction = unary("tan", floating);
/** The inverse sine. */
export const asin: FloatFunction = unary("asin", floating);
/** The inverse cosine. */
export const acos: FloatFunction = unary("acos", floating);
/** The inverse tangent. */
export const atan: FloatFunction = unary("atan", floating);
/** The hyperbolic sine. */
export const sinh: FloatFunction = unary("sinh", floating);
/** The hyperbolic cosine. */
export const cosh: FloatFunction = unary("cosh", floating);
/** The hyperbolic tangent. */
export const tanh: FloatFunction = unary("tanh", floating);
/** The inverse hyperbolic sine. */
export const asinh: FloatFunction = unary("asinh", floating);
/** The inverse hyperbolic cosine. */
export const acosh: FloatFunction = unary("acosh", floating);
/** The inverse hyperbolic tangent. */
export const atanh: FloatFunction = unary("atanh", floating);
/** The error function. */
export const erf: FloatFunction = unary("erf", floating);
/** `1 - erf(x)`, accurate for large `x`. */
export const erfc: FloatFunction = unary("erfc", floating);
/** The logarithm of the size of the gamma function. */
export const lgamma: FloatFunction = unary("lgamma", floating);
/** `1 / (1 + exp(-x))`. */
export const sigmoid: FloatFunction = unary("sigmoid", floating);

/** `a` where the condition is non-zero, and `b` elsewhere. */
export function where<A extends Operand, B extends Operand>(
  condition: NDArray,
  a: A,
  b: B,
): NDArray<Common<A, B>> {
  checkCount("where", arguments, 3);
  const type = commonType("where", [a, b]);
  return apply(
    "where",
    operationOn("where", "where", type),
    [TYPES.bool, type, type],
    [checkArray("where", condition), a, b],
  );
}

/** The bounds of {@link clip}. */
export interface ClipOptions {
  /** The least value of the result. */
  readonly min?: Operand | null;
  /** The greatest value of the result. It wins over `min`. */
  readonly max?: Operand | null;
}

/** The elements, kept within bounds: `clip(x, 0, 1)` or `clip(x, { min: 0 })`. The result has the type of `x`. */
export function clip<T extends DType>(
  x: NDArray<T>,
  min?: Operand | ClipOptions | null,
  max?: Operand | null,
): NDArray<T> {
  checkCount("clip", arguments, 3);
  const type = checkArray("clip", x).elementType;
  const isOptions = min !== undefined && min !== null && !(min instanceof NDArray) && !isScalar(min);
  if (isOptions) checkOptions("clip", min, ["min", "max"]);
  const bounds = isOptions ? { max, ...min } : { min, max };
  let result: NDArray = x;
  for (const [name, given] of [
    ["maximum", bounds.min],
    ["minimum", bounds.max],
  ] as const) {
    if (given === undefined || given === null) continue;
    const common = commonType("clip", [result, given]);
    if (isExact(type) && !isExact(common) && !(given instanceof NDArray && isExact(given.elementType)))
      throw new TypeError(
        `clip: ${x.dtype} cannot be clipped by ${common.name}. Give the array another type with astype().`,
      );
    const isOpenEnded = type.isInteger && beyond(given, type) === (name === "maximum" ? -Infinity : Infinity);
    if (!isOpenEnded) result = operate(name, common, [result, given], "clip");
  }
  return result === x ? arrayOf(x.engine, x.nodeFor("clip"), x.shape) : cast("clip", result, type);
}
