// Values as they lie in memory: their C++ types, and reading and writing them.
import { type FieldType, type StructType, typeInfo } from "@cuda-node/core";
import { asBig } from "../operations/bigints.ts";
import { wrap32 } from "../operations/bits.ts";
import { truthOf } from "../operations/comparisons.ts";
import { loaded, rounded, stored, wrapped } from "../scalar/conversions.ts";
import { type NumberType, TYPES } from "../scalar/types.ts";
import { Refusal } from "../text/refusal.ts";
import { fits, type Range, signed, unsigned } from "../values/range.ts";
import { asNumber, asScalar, bare, cast, codeAs, integerOf, lowBits, scalar } from "../values/scalars.ts";
import { BOOL, big, cppOf, float, precisionOf, type ScalarType, whole } from "../values/types.ts";
import { misfit, type Scalar, type Value } from "../values/value.ts";
import { asAggregate } from "./aggregates.ts";
import type { Pass } from "./pass.ts";

/** A struct's field, or an item of an array or a vector. */
export interface Member {
  readonly type: FieldType;
  /** What follows the whole in C++. */
  readonly suffix: string;
}

/** The scalar type that it is, if it is one. A pointer in a struct is its address. */
export function numberTypeOf(type: FieldType): NumberType | undefined {
  const { kind, lane, name } = typeInfo(type);
  if (name.endsWith("128") && kind !== "complex" && typeof type === "string")
    throw new Refusal("A kernel in TypeScript has no 128-bit fields. Use two of 64 bits.");
  return kind === "pointer" ? TYPES.u64 : lane === type ? TYPES[lane] : undefined;
}

/** The items of an array, a vector or a complex number. */
export function itemsOfType(type: FieldType): { type: FieldType; count: number } | undefined {
  if (typeof type === "object")
    return type.kind === "array" ? { type: type.element, count: type.length } : undefined;
  const { lane, size } = typeInfo(type);
  return lane === undefined || lane === type ? undefined : { type: lane, count: size / TYPES[lane].size };
}

export function membersOf(type: FieldType): Map<string, Member> {
  const items = itemsOfType(type);
  if (items !== undefined)
    return new Map(
      Array.from({ length: items.count }, (_, at) => [`${at}`, { type: items.type, suffix: `.at[${at}]` }]),
    );
  const fields = Object.entries((type as StructType).fields);
  return new Map(
    fields.map(([name, field], at) => [
      name,
      { type: field, suffix: `.${name.replace(/[^A-Za-z]/g, "") || "field"}_${at}` },
    ]),
  );
}

/** The type in C++. It needs no header, and a struct's definition goes into the pass's library. */
export function elementCpp(pass: Pass, type: FieldType): string {
  const number = numberTypeOf(type);
  if (number !== undefined) return number.element;
  const { alignment } = typeInfo(type);
  const items = itemsOfType(type);
  if (items !== undefined) return `cn_items<${elementCpp(pass, items.type)}, ${items.count}, ${alignment}>`;
  const members = [...membersOf(type).values()];
  const offsets = Object.values((type as StructType).offsets);
  const isPacked = members.some(
    (member, at) => (offsets[at] | alignment) % typeInfo(member.type).alignment !== 0,
  );
  const fields = members
    .map((member) => `${elementCpp(pass, member.type)} ${member.suffix.slice(1)};`)
    .join(" ");
  const digest = process.getBuiltinModule("node:crypto").hash("sha1", `${fields} ${alignment} ${offsets}`);
  const name = `cn_struct_${digest.slice(0, 10)}`;
  const definition = `struct alignas(${alignment}) ${name} { ${fields} };`;
  pass.library[name] = isPacked ? `#pragma pack(push, 1)\n${definition}\n#pragma pack(pop)` : definition;
  return name;
}

function rangeOf({ kind, size }: NumberType): Range {
  return (kind === "signed" ? signed : unsigned)(8 * size);
}

export function typeOfElement(type: NumberType): ScalarType {
  if (type.kind === "bool") return BOOL;
  if (type.isInteger) return (type.size === 8 ? big : whole)(rangeOf(type));
  return float(type.size === 8 ? "f64" : "f32");
}

/** A scalar from code of the type that arrays hold in registers. */
export function fromRegister(type: NumberType, code: string): Scalar {
  const own = typeOfElement(type);
  return scalar(own, cast(code, type.value, cppOf(own)));
}

/** Code of the type that arrays hold in registers, with the value that a typed array would store. */
export function toRegister(type: NumberType, value: Value): string {
  if (type.kind === "bool") return truthOf(asScalar(value)).code;
  if (type.isInteger && type.size === 8) return cast(lowBits(asBig(value)), "unsigned long long", type.value);
  if (type.isInteger) {
    const integer = wrap32(value);
    const code = cast(integerOf(integer, "int"), "int", type.value);
    return fits(integer.type, rangeOf(type)) ? code : wrapped(type, code);
  }
  return type.isSmallFloat
    ? rounded(type, beforeRounding(value))
    : codeAs(asNumber(value), typeOfElement(type));
}

/** A `float` that rounds to a small float as the value itself would. */
function beforeRounding(value: Value): string {
  const number = asNumber(value);
  const isSingle = precisionOf(number.type) === "f32" && number.choice === undefined;
  return isSingle ? number.code : `cn_round_to_odd(${codeAs(number, float("plain"))})`;
}

/** The value of the element that `code` names. `build` makes each tuple or object of it. */
export function readElement(
  pass: Pass,
  type: FieldType,
  code: string,
  build: (path: string, shape: "tuple" | "object", entries: [string, Value][]) => Value,
  path = "",
): Value {
  pass.step();
  const number = numberTypeOf(type);
  if (number !== undefined) return fromRegister(number, loaded(number, code));
  pass.step(itemsOfType(type)?.count);
  const entries = Array.from(membersOf(type), ([key, member]): [string, Value] => [
    key,
    readElement(pass, member.type, code + member.suffix, build, path + member.suffix),
  ]);
  return build(path, itemsOfType(type) ? "tuple" : "object", entries);
}

/** The code for an element with the value, which for a struct or a vector is in braces. */
export function writeElement(pass: Pass, type: FieldType, value: Value): string {
  pass.step();
  const number = numberTypeOf(type);
  if (number?.isSmallFloat) {
    const bits = stored(number, beforeRounding(value));
    // The assemblers of CUDA 12.9 and 13.0 store a half's low byte, as a packed struct needs, by converting its value.
    return number.size === 2 ? `(${number.element})cn_wrap_16(${bits})` : bits;
  }
  if (number !== undefined) return cast(toRegister(number, value), number.value, number.element);
  const [given, members] = [asAggregate(pass, value), membersOf(type)];
  const isList = itemsOfType(type) !== undefined;
  const wanted = isList
    ? `a tuple of ${members.size}`
    : `an object with the fields ${[...members.keys()].join(", ")}`;
  if (given?.shape !== (isList ? "tuple" : "object")) throw misfit(wanted, value);
  if (given.fields.size !== members.size || ![...members.keys()].every((key) => given.fields.has(key)))
    throw new Refusal(
      `This needs ${wanted}, and gets ${isList ? given.fields.size : [...given.fields.keys()].join(", ")}.`,
    );
  const parts = Array.from(members, ([key, member]) =>
    bare(writeElement(pass, member.type, given.fields.get(key)?.read() as Value)),
  );
  return isList ? `{{${parts.join(", ")}}}` : `{${parts.join(", ")}}`;
}
