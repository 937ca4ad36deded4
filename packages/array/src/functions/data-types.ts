import { Device } from "@cuda-node/core";
import { checkBoolean, checkOptions, misuse } from "@cuda-node/core/extend";
import { type NumberType, TYPES } from "@cuda-node/kernels/internal";
import { checkCount } from "../array/arguments.ts";
import { checkType, DTYPES, type DType, holds, promoteAll } from "../array/dtypes.ts";
import { engineOf } from "../array/engines.ts";
import { arrayOf, checkArray, NDArray } from "../array/ndarray.ts";
import { cast } from "../array/operands.ts";
import { isScalar, rangeOf, type Scalar, typeWith } from "../array/scalars.ts";
import { storedNode } from "../record/nodes.ts";
import { denseBlock } from "./reading.ts";

/** Options of {@link astype}. */
export interface AsTypeOptions {
  /** With `false`, an array that already has the type is returned itself. */
  readonly copy?: boolean;
  /** The device of the result. */
  readonly device?: Device;
}

/** A new array with the same elements. */
export function copy<T extends DType>(x: NDArray<T>): NDArray<T> {
  checkCount("copy", arguments, 1);
  return arrayOf(checkArray("copy", x).engine, x.nodeFor("copy"), x.shape);
}

/** The elements in another type. Floats become integers by dropping their fractions, and integers wrap. */
export function astype<T extends DType>(x: NDArray, dtype: T, options?: AsTypeOptions): NDArray<T> {
  checkOptions("astype", options, ["copy", "device"]);
  const converted = cast<T>("astype", checkArray("astype", x), checkType("astype: dtype", dtype));
  const result = options?.device === undefined ? converted : toDevice(converted, options.device);
  return checkBoolean("astype: copy", options?.copy, true) && result === x ? copy(result) : result;
}

/** A copy on another device, or the array itself if it is there. */
export function toDevice<T extends DType>(x: NDArray<T>, device: Device): NDArray<T> {
  const engine = engineOf("toDevice", device ?? null);
  if (engine === checkArray("toDevice", x).engine) return x;
  const { block, offset } = denseBlock("toDevice", x);
  x.engine.runner.queue.flush();
  if (block.error !== undefined) throw block.error;
  const target = engine.runner.allocate(x.elementType, x.size);
  target.buffer.subarray(0, x.size).copyFrom(block.buffer.subarray(offset, offset + x.size));
  return arrayOf(engine, storedNode(x.elementType, x.size, target), x.shape);
}

function typeOf(subject: string, given: unknown): NumberType {
  return given instanceof NDArray ? given.elementType : checkType(subject, given);
}

/** Whether `to` holds every value of `from`. */
export function canCast(from: DType | NDArray, to: DType): boolean {
  checkCount("canCast", arguments, 2);
  return holds(checkType("canCast: to", to), typeOf("canCast: from", from));
}

/** The type of a result from these arrays, types and scalars. */
export function resultType(...operands: readonly (DType | NDArray | Scalar)[]): DType {
  if (operands.length === 0) throw new TypeError("resultType needs at least one array or type.");
  const typed = operands.filter((each) => !isScalar(each)).map((each) => typeOf("resultType", each));
  return operands.filter(isScalar).reduce(typeWith, promoteAll(typed)).name;
}

/** A family of types. */
export type DTypeKind =
  | "bool"
  | "signed integer"
  | "unsigned integer"
  | "integral"
  | "real floating"
  | "complex floating"
  | "numeric";

const KINDS: Readonly<Record<DTypeKind, readonly NumberType["kind"][]>> = {
  bool: ["bool"],
  "signed integer": ["signed"],
  "unsigned integer": ["unsigned"],
  integral: ["signed", "unsigned"],
  "real floating": ["float"],
  "complex floating": ["complex"],
  numeric: ["signed", "unsigned", "float", "complex"],
};

/** Whether the type is one of these types, or belongs to one of these families. */
export function isdtype(dtype: DType, kind: DType | DTypeKind | readonly (DType | DTypeKind)[]): boolean {
  const type = checkType("isdtype: dtype", dtype);
  return [kind]
    .flat()
    .map((each) =>
      Object.hasOwn(KINDS, each)
        ? KINDS[each as DTypeKind].includes(type.kind)
        : checkType("isdtype: kind", each) === type,
    )
    .includes(true);
}

/** The limits of a type of float. */
export interface FloatInfo {
  /** Its width. */
  readonly bits: number;
  /** The step from 1 to the next value. */
  readonly eps: number;
  /** The greatest finite value. */
  readonly max: number;
  /** The least finite value. */
  readonly min: number;
  /** The least positive value with all of its precision. */
  readonly smallestNormal: number;
  /** The type, or that of a complex type's parts. */
  readonly dtype: DType;
}

const FRACTION_BITS: Readonly<Record<string, number>> = {
  f8e4m3: 3,
  f8e5m2: 2,
  f16: 10,
  bf16: 7,
  f32: 23,
  f64: 52,
};

/** The limits of a float or complex type. */
export function finfo(type: DType | NDArray): FloatInfo {
  checkCount("finfo", arguments, 1);
  const dtype = typeOf("finfo", type).real;
  if (!(dtype in FRACTION_BITS)) throw misuse("finfo", "a float or complex type", dtype);
  const bits = 8 * TYPES[dtype].size;
  const eps = 2 ** -FRACTION_BITS[dtype];
  const bias = 2 ** (bits - FRACTION_BITS[dtype] - 2) - 1;
  // With no infinity, f8e4m3 has numbers in its last exponent too.
  const max = dtype === "f8e4m3" ? (2 - 2 * eps) * 2 ** (bias + 1) : (2 - eps) * 2 ** bias;
  return { bits, eps, max, min: -max, smallestNormal: 2 ** (1 - bias), dtype };
}

/** The limits of a type of integer. They are bigints for 64 bits. */
export interface IntegerInfo {
  /** Its width. */
  readonly bits: number;
  /** The greatest value. */
  readonly max: number | bigint;
  /** The least value. */
  readonly min: number | bigint;
  /** The type. */
  readonly dtype: DType;
}

/** The limits of an integer type. */
export function iinfo(type: DType | NDArray): IntegerInfo {
  checkCount("iinfo", arguments, 1);
  const found = typeOf("iinfo", type);
  if (!found.isInteger) throw misuse("iinfo", "an integer type", found.name);
  const [min, max] = rangeOf(found).map((limit) => (found.size === 8 ? limit : Number(limit)));
  return { bits: 8 * found.size, max, min, dtype: found.name };
}

/** What {@link info} tells. */
export interface NamespaceInfo {
  /** The standard's optional abilities. */
  capabilities(): { "boolean indexing": boolean; "data-dependent shapes": boolean; "max dimensions": number };
  /** Where arrays are made when no device is given. */
  defaultDevice(): Device;
  /** The type that each family gets when none is given. */
  defaultDtypes(options?: {
    readonly device?: Device;
  }): Record<"real floating" | "complex floating" | "integral" | "indexing", DType>;
  /** The types, or those of some families. Every device has them all. */
  dtypes(options?: { readonly device?: Device; readonly kind?: DTypeKind | readonly DTypeKind[] }): DType[];
  /** The devices. */
  devices(): Device[];
}

/** The array API standard's inspection functions. */
export function info(): NamespaceInfo {
  return {
    capabilities: () => ({ "boolean indexing": true, "data-dependent shapes": true, "max dimensions": 64 }),
    defaultDevice: () => Device.get(),
    defaultDtypes: () => ({
      "real floating": "f64",
      "complex floating": "c128",
      integral: "i64",
      indexing: "i64",
    }),
    dtypes(options) {
      checkOptions("dtypes", options, ["kind", "device"]);
      return DTYPES.filter((dtype) => options?.kind === undefined || isdtype(dtype, options.kind));
    },
    devices: () => Device.list(),
  };
}
