// Applies scalar functions to arrays and scalars, with NumPy's broadcasting and promotion.
import {
  type NumberType,
  type OperationName,
  operation,
  type ScalarFunction,
  supports,
  TYPES,
} from "@cuda-node/kernels/internal";
import type { Node } from "../graph/node.ts";
import { product } from "../graph/view.ts";
import type { Engine } from "../record/engine.ts";
import { applyNode, castNode, constantNode } from "../record/nodes.ts";
import { type DType, type Promoted, promote } from "./dtypes.ts";
import { engineOf } from "./engines.ts";
import { arrayOf, checkArray, checkSameDevice, NDArray } from "./ndarray.ts";
import { type Complex, isScalar, type Scalar, typeWith, valueIn } from "./scalars.ts";
import { broadcastTwo } from "./shapes.ts";

/** What an elementwise function takes. */
export type Operand<T extends DType = DType> = NDArray<T> | Scalar;

type With<T extends DType, S> = S extends Complex
  ? Promoted<T extends `${"f" | "bf" | "c"}${string}` ? T : "f64", "c64">
  : T extends "bool"
    ? S extends boolean
      ? T
      : S extends bigint
        ? "i64"
        : "f64"
    : T;

/** The type of a result from these operands. */
export type Common<A, B = A> = A extends { readonly dtype: infer S extends DType }
  ? B extends { readonly dtype: infer T extends DType }
    ? Promoted<S, T>
    : With<S, B>
  : B extends { readonly dtype: infer T extends DType }
    ? With<T, A>
    : With<With<"bool", A>, B>;

const NO_AXES: readonly number[] = [];

export function commonType(subject: string, operands: readonly Operand[]): NumberType {
  let type = TYPES.bool;
  for (let i = 0; i < operands.length; i++) {
    const operand = operands[i];
    if (operand instanceof NDArray) type = i === 0 ? operand.elementType : promote(type, operand.elementType);
    else if (!isScalar(operand)) checkArray(subject, operand);
  }
  for (let i = 0; i < operands.length; i++) {
    const operand = operands[i];
    if (!(operand instanceof NDArray)) type = typeWith(type, operand);
  }
  return type;
}

/** An operand in a type, broadcast to a shape. */
export function operandNode(
  subject: string,
  operand: Operand,
  type: NumberType,
  shape: readonly number[],
  size: number,
): Node {
  return operand instanceof NDArray
    ? castNode(operand.nodeFor(subject, shape, size), type)
    : constantNode(type, size, valueIn(subject, operand, type));
}

/** Applies a function to operands that are first given one type, or a type each. */
export function apply<T extends DType = DType>(
  subject: string,
  fn: ScalarFunction,
  types: NumberType | readonly NumberType[],
  operands: readonly Operand[],
): NDArray<T> {
  let engine: Engine | undefined;
  let shape = NO_AXES;
  let size = 1;
  for (let i = 0; i < operands.length; i++) {
    const operand = operands[i];
    if (!(operand instanceof NDArray)) continue;
    if (engine === undefined) ({ engine, extents: shape, size } = operand);
    else if (operand.extents !== shape || operand.engine !== engine) {
      checkSameDevice(subject, engine, operand);
      shape = broadcastTwo(subject, shape, operand.extents);
      size = product(shape);
    }
  }
  const inputs = new Array<Node>(operands.length);
  for (let i = 0; i < operands.length; i++)
    inputs[i] = operandNode(subject, operands[i], Array.isArray(types) ? types[i] : types, shape, size);
  return arrayOf(engine ?? engineOf(subject), applyNode(fn, inputs), shape);
}

/** An operation of the table, or an error that names the type which it does not take. */
export function operationOn(subject: string, name: OperationName, type: NumberType): ScalarFunction {
  if (supports(name, type)) return operation(name, type);
  const advice = type.size === 1 && type.isSmallFloat ? "The 8-bit floats are only stored and cast. " : "";
  throw new TypeError(
    `${subject} does not take ${type.name}. ${advice}Give the array another type with astype().`,
  );
}

/** An operation of the table on operands in a type. */
export function operate<T extends DType = DType>(
  name: OperationName,
  type: NumberType,
  operands: readonly Operand[],
  subject: string = name,
): NDArray<T> {
  return apply(subject, operationOn(subject, name, type), type, operands);
}

export function checkCast(subject: string, x: NDArray, type: NumberType): void {
  if (x.elementType.kind === "complex" && type.kind !== "complex" && type.kind !== "bool")
    throw new TypeError(
      `${subject}: ${x.dtype} would lose its imaginary part as ${type.name}. Take real() or abs() first.`,
    );
}

/** The array in a type. It is the array itself if it has that type. */
export function cast<T extends DType = DType>(subject: string, x: NDArray, type: NumberType): NDArray<T> {
  if (x.elementType === type) return x as NDArray<T>;
  checkCast(subject, x, type);
  return arrayOf(x.engine, castNode(x.nodeFor(subject), type), x.extents);
}
