// A kernel's first parameter, through which it reaches the GPU's own operations.
import { type FieldType, typeInfo } from "@cuda-node/core";
import { isBig, toNumber, wrapBig } from "../operations/bigints.ts";
import { wrap32 } from "../operations/bits.ts";
import { truthOf } from "../operations/comparisons.ts";
import { binary, floating, unary } from "../operations/operators.ts";
import { fromTable } from "../operations/standard-library.ts";
import { type AtomicName, atomic } from "../scalar/atomics.ts";
import { loaded, stored } from "../scalar/conversions.ts";
import { type NumberType, TYPES } from "../scalar/types.ts";
import { Refusal } from "../text/refusal.ts";
import { span, U32 } from "../values/range.ts";
import { asNumber, bare, codeAs, constant, named, scalar } from "../values/scalars.ts";
import { cppOf, float, whole } from "../values/types.ts";
import {
  aggregate,
  builtin,
  isUndefined,
  misfit,
  type Scalar,
  UNDEFINED,
  type Value,
} from "../values/value.ts";
import { itemsOf } from "./aggregates.ts";
import { acrossBlock, maskOf, shuffle, together, vote } from "./collectives.ts";
import { elementCpp, fromRegister, numberTypeOf, toRegister, typeOfElement } from "./elements.ts";
import type { Memo } from "./memo.ts";
import { addressOf, type Element, elementOf, flatMemory, isMemory, shapedMemory } from "./memory.ts";
import type { Pass } from "./pass.ts";
import { print } from "./print.ts";

/** CUDA's limits on a block and on a grid. */
const SIDES = { x: [1024n, 2n ** 31n - 1n], y: [1024n, 65535n], z: [64n, 65535n] };
const MOST_BYTES = { shared: 48 << 10, local: 256 << 10 };

function indicesOf(pass: Pass): Record<string, Value> {
  const all: Record<string, [string, Value][]> = {};
  for (const [side, [block, grid]] of Object.entries(SIDES)) {
    const register = (name: string, lo: bigint, count: bigint): Scalar =>
      named(whole(span(lo, lo + count - 1n)), `(int)${name}.${side}`);
    const derived = (name: string, { type, code }: Scalar): Scalar => {
      pass.optional.set(`${name}_${side}`, `const ${cppOf(type)} ${name}_${side} = ${bare(code)};`);
      return named(type, `${name}_${side}`);
    };
    const [threadIdx, blockDim] = [register("threadIdx", 0n, block), register("blockDim", 1n, block)];
    const [blockIdx, gridDim] = [register("blockIdx", 0n, grid), register("gridDim", 1n, grid)];
    const index = derived("index", binary(pass, "+", binary(pass, "*", blockIdx, blockDim), threadIdx));
    const gridSize = derived("grid_size", binary(pass, "*", gridDim, blockDim));
    for (const [name, value] of Object.entries({ threadIdx, blockDim, blockIdx, gridDim, index, gridSize }))
      all[name] = [...(all[name] ?? []), [side, value]];
  }
  return Object.fromEntries(Object.entries(all).map(([name, sides]) => [name, aggregate("object", sides)]));
}

function elementTypeOf(value: Value): FieldType {
  if (value.is !== "host") throw misfit('an element type, such as "f32"', value);
  try {
    typeInfo(value.value as FieldType);
  } catch (error) {
    throw new Refusal((error as Error).message.replace("typeInfo", "This"));
  }
  return value.value as FieldType;
}

function allocate(pass: Pass, kind: "shared" | "local", given: Value, size: Value): Value {
  const type = elementTypeOf(given);
  const shape = (size.is === "scalar" ? [size] : itemsOf(pass, size)).map(
    (each) => asNumber(each).constant as number,
  );
  const others = kind === "shared" ? "leave it out and give the launch `sharedMemory`" : "pass a buffer";
  if (shape.length === 0 || !shape.every((side) => Number.isInteger(side) && side >= 1))
    throw new Refusal(`The length must be a constant whole number from 1. If it varies, ${others}.`);
  const product = (sides: number[]): number => sides.reduce((a, b) => a * b, 1);
  const bytes = product(shape) * typeInfo(type).size;
  pass.allocated[kind].set(pass.here, Math.ceil(bytes / 16) * 16);
  const total = [...pass.allocated[kind].values()].reduce((a, b) => a + b);
  if (total > MOST_BYTES[kind]) {
    throw new Refusal(
      `This makes ${total} bytes of ${kind} memory, and the most is ${MOST_BYTES[kind]}. For more, ${others}.`,
    );
  }
  pass.allocations++;
  const name = pass.name(kind);
  const declaration = `${elementCpp(pass, type)} ${name}[${product(shape)}]`;
  const space = kind === "local" ? "" : `__shared__ __align__(${Math.max(typeInfo(type).alignment, 16)}) `;
  // At the start, since a helper may return it from inside a block.
  pass.opening.push({ text: `${space}${declaration};` });
  if (kind === "local") pass.emit(`memset(${name}, 0, sizeof ${name});`);
  const own = addressOf(pass, type, false, name, kind === "local");
  const address = { ...own, type: { ...own.type, loops: pass.loops.length } };
  if (size.is === "scalar") return flatMemory(address, size);
  const strides = shape.map((_, axis) => constant(product(shape.slice(axis + 1))));
  return shapedMemory(address, shape.map(constant), strides, constant(product(shape)));
}

function dynamicShared(pass: Pass, given: Value): Value {
  const type = elementTypeOf(given);
  const { size } = typeInfo(type);
  pass.allocations++;
  const address = addressOf(pass, type, false, `((${elementCpp(pass, type)}*)cn_dynamic_shared)`);
  const length = scalar(whole(span(0n, 1n << 24n)), `(int)(cn_dynamic_shared_bytes() / ${size})`);
  return flatMemory(address, pass.stable(length, "length"));
}

/** The element that an atomic operation is given: an index, or a tuple of them for an array with a shape. */
function atomicTarget(pass: Pass, memory: Value, index: Value): [Element, NumberType] {
  if (!isMemory(memory)) throw misfit("a buffer, an array or shared memory", memory);
  const element = elementOf(pass, memory, index.is === "scalar" ? [index] : itemsOf(pass, index));
  const type = numberTypeOf(element.type);
  if (type === undefined || type.kind === "bool" || (type.isSmallFloat && type.size === 1))
    throw new Refusal(
      `An atomic operation needs integers, or floats of at least 16 bits, and this is ${typeInfo(element.type).name}.`,
    );
  if (element.address.isLocal)
    throw new Refusal("No other thread sees local memory, and it has no atomics. Assign to it.");
  return [element, type];
}

function atomically(pass: Pass, name: AtomicName, memory: Value, index: Value, ...operands: Value[]): Value {
  const [element, type] = atomicTarget(pass, memory, index);
  element.checkWritable();
  pass.effects++;
  if (name.startsWith("bitwise") && !type.isInteger)
    throw new Refusal(`This needs memory of integers, and gets ${type.name}.`);
  const codes = [`&${element.code}`, ...operands.map((operand) => `(${toRegister(type, operand)})`)];
  const call = atomic(name, type).code.replace(/\$(\d)/g, (_, at) => codes[at]);
  return pass.stable(fromRegister(type, `(${element.guarded(call)})`), "old");
}

function convert(pass: Pass, type: NumberType, value: Value): Scalar {
  if (type.isInteger && type.size === 8) {
    if (isBig(value)) return wrapBig(type.kind === "signed", 64, value);
    const number = pass.stable(scalar(float("plain"), codeAs(asNumber(value), float("plain"))));
    return scalar(typeOfElement(type), `(${type.value})cn_wrap_64(${number.code})`);
  }
  const number = isBig(value) ? toNumber(type.isInteger ? wrapBig(true, 32, value) : value) : value;
  return type.size === 4 && type.isInteger
    ? wrap32(number, type.kind === "signed" ? undefined : U32)
    : fromRegister(type, toRegister(type, number));
}

export function threadOf(pass: Pass): Value {
  let dynamic: Memo | undefined;
  const statement = (text: string, isCollective = true): Value => {
    pass.collectives += Number(isCollective);
    pass.emit(text);
    return UNDEFINED;
  };
  const atomics = {
    Add: "add",
    Min: "minimum",
    Max: "maximum",
    And: "bitwiseAnd",
    Or: "bitwiseOr",
    Xor: "bitwiseXor",
    Exchange: "exchange",
  } as const;
  const shuffles = { "": "", Up: "_up", Down: "_down", Xor: "_xor" } as const;
  const functions: Record<string, (...args: Value[]) => Value> = {
    shared(type, size) {
      if (!isUndefined(size)) return allocate(pass, "shared", type, size);
      dynamic ??= pass.here;
      if (dynamic === pass.here) return dynamicShared(pass, type);
      throw new Refusal(
        "A block has one piece of dynamic shared memory, which this would overlap. Divide the first with subarray(start, end).",
      );
    },
    local: (type, size) => allocate(pass, "local", type, size),
    syncThreads: () => statement("__syncthreads();"),
    syncWarp: (mask) => statement(`__syncwarp(${maskOf(mask)});`),
    fence: () => statement("__threadfence();", false),
    count: (test) =>
      together(pass, whole(span(0n, 1024n)), `__syncthreads_count(${bare(truthOf(test).code)})`),
    activeMask: () => together(pass, whole(U32), "__activemask()"),
    reduce: (value, operator) => acrossBlock(pass, "reduce", value, operator),
    scan: (value, operator, initial) => acrossBlock(pass, "scan", value, operator, initial),
    atomicSub: (memory, index, value) => atomically(pass, "add", memory, index, unary(pass, "-", value)),
    atomicCompareExchange: (memory, index, expected, value) =>
      atomically(pass, "compareExchange", memory, index, expected, value),
    atomicLoad(memory, index) {
      const [element, type] = atomicTarget(pass, memory, index);
      return pass.stable(
        fromRegister(
          type,
          loaded(type, `(${element.guarded(`*(const volatile ${type.element}*)&${element.code}`)})`),
        ),
      );
    },
    atomicStore(memory, index, value) {
      const [element, type] = atomicTarget(pass, memory, index);
      element.put(`*(volatile ${type.element}*)&${element.code}`, stored(type, toRegister(type, value)));
      return UNDEFINED;
    },
    fma: (a, b, c) => floating([a, b, c], (codes) => `fma(${codes.join(", ")})`),
    popCount: (value) => scalar(whole(span(0n, 32n)), `__popc(${wrap32(value).code})`),
    print(...values) {
      pass.effects++;
      print(pass, values);
      return UNDEFINED;
    },
  };
  for (const [suffix, name] of Object.entries(atomics))
    functions[`atomic${suffix}`] = (memory, index, value) => atomically(pass, name, memory, index, value);
  for (const [suffix, kind] of Object.entries(shuffles))
    functions[`shuffle${suffix}`] = (value, lane, width, mask) =>
      shuffle(pass, kind, [value, lane, width, mask]);
  for (const name of ["ballot", "any", "all"] as const)
    functions[name] = (test, mask) => vote(pass, name, test, mask);
  for (const name of ["rsqrt", "erf", "erfc", "lgamma"] as const)
    functions[name] = (value) => fromTable(name, [value]);
  for (const type of Object.values(TYPES))
    if (type.kind !== "bool" && type.kind !== "complex")
      functions[type.name] = (value) => convert(pass, type, value);
  const [lane, warp] = ["%", "/"].map((sign) => named(whole(span(0n, 31n)), `(cn_rank() ${sign} 32)`));
  const thread = aggregate("object", [
    ...Object.entries(indicesOf(pass)),
    ...Object.entries({ lane, warp, warpSize: constant(32) }),
    ...Object.entries(functions).map(([name, fn]) => [name, builtin(fn)] as const),
  ]);
  return { ...thread, label: "the thread (a kernel's first parameter, before those of its signature)" };
}
