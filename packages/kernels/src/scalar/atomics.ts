import { loaded, stored } from "./conversions.ts";
import { defineFunction, type ScalarFunction } from "./function.ts";
import { type OperationName, operation } from "./operations.ts";
import { type NumberType, TYPES } from "./types.ts";

/** CUDA's name for each, which takes integers of 32 and 64 bits. */
const NATIVE = {
  add: "Add",
  maximum: "Max",
  minimum: "Min",
  bitwiseAnd: "And",
  bitwiseOr: "Or",
  bitwiseXor: "Xor",
  exchange: "Exch",
  compareExchange: "CAS",
} as const;

export type AtomicName = keyof typeof NATIVE;

function codeFor(name: AtomicName, type: NumberType): string {
  const { kind, size, element, value } = type;
  if (kind === "complex") return "atomicAdd(&$0->re, $1.re), atomicAdd(&$0->im, $1.im)";
  if (type === TYPES.f32 && name === "add") return "cn_atomic_add($0, $1)";
  const word = (size === 8 ? TYPES.u64 : TYPES.u32).value;
  const operands = name === "compareExchange" ? "$1, $2" : "$1";
  if (type.isInteger && size === 8 && name !== "maximum" && name !== "minimum")
    return `(${value})atomic${NATIVE[name]}((${word}*)$0, ${operands.replaceAll("$", `(${word})$`)})`;
  if (size >= 4 && (name === "add" || type.isInteger)) return `atomic${NATIVE[name]}($0, ${operands})`;
  const next =
    { exchange: "$1", compareExchange: "old == $1 ? $2 : old" }[name as string] ??
    operation(name as OperationName, type).code.replaceAll("$0", "old");
  const update = `[=](${element} bits) -> ${element} { const ${value} old = ${loaded(type, "bits")}; return ${stored(type, next)}; }`;
  return loaded(type, `cn_atomic_update<${word}>($0, ${update})`);
}

/**
 * Combines a value with the element at the address `$0`, which other threads change too, and gives the old one.
 * Complex numbers can only be added, and give nothing.
 */
export function atomic(name: AtomicName, type: NumberType): ScalarFunction {
  return defineFunction(name, type, codeFor(name, type));
}
