import { SequenceLayout, StructLayout } from "./aggregates.ts";
import { layoutOf } from "./element-types.ts";
import type { FieldType, ScalarType } from "./field-types.ts";
import { isPointer, type Layout } from "./layout.ts";

/** What {@link typeInfo} tells of a type. */
export interface TypeInfo {
  /** What errors call it. */
  readonly name: string;
  /** `sizeof`, in bytes. */
  readonly size: number;
  /** `alignof`, in bytes. */
  readonly alignment: number;
  /** The family that it belongs to. */
  readonly kind:
    | "bool"
    | "signed"
    | "unsigned"
    | "float"
    | "complex"
    | "vector"
    | "struct"
    | "array"
    | "pointer";
  /** The type in CUDA C++, as it can follow `using T =`. A struct is written out with its fields. */
  readonly cpp: string;
  /** The scalar that a vector or a complex number is made of. For a scalar it is the type itself. */
  readonly lane: ScalarType | undefined;
}

/** Each scalar in C++, and the name of its vectors, with # for their length. */
const SPELLINGS: Readonly<Record<ScalarType | "i128" | "u128", readonly [scalar: string, vector?: string]>> =
  {
    bool: ["bool"],
    i8: ["signed char", "char#"],
    u8: ["unsigned char", "uchar#"],
    i16: ["short", "short#"],
    u16: ["unsigned short", "ushort#"],
    i32: ["int", "int#"],
    u32: ["unsigned int", "uint#"],
    i64: ["long long", "longlong#"],
    u64: ["unsigned long long", "ulonglong#"],
    i128: ["__int128"],
    u128: ["unsigned __int128"],
    f8e4m3: ["__nv_fp8_e4m3", "__nv_fp8x#_e4m3"],
    f8e5m2: ["__nv_fp8_e5m2", "__nv_fp8x#_e5m2"],
    f16: ["__half", "__half#"],
    bf16: ["__nv_bfloat16", "__nv_bfloat16#"],
    f32: ["float", "float#"],
    f64: ["double", "double#"],
  };

const known = new WeakMap<Layout, TypeInfo>();

/**
 * The size, alignment, kind and C++ spelling of a type.
 *
 * ```ts
 * typeInfo("c64"); // { name: "c64", size: 8, alignment: 8, kind: "complex", cpp: "float2", lane: "f32" }
 * ```
 */
export function typeInfo(type: FieldType): TypeInfo {
  const layout = layoutOf(type, "typeInfo");
  let info = known.get(layout);
  if (info === undefined) {
    const { name, size, alignment } = layout;
    const lane = layout.kind === "vector" ? (layout as SequenceLayout).element : layout;
    info = Object.freeze({
      name,
      size,
      alignment,
      kind: kindOf(layout),
      cpp: spellLayout(layout),
      lane: lane.kind === "scalar" && lane.size < 16 ? (lane.name as ScalarType) : undefined,
    });
    known.set(layout, info);
  }
  return info;
}

function kindOf({ kind, name }: Layout): TypeInfo["kind"] {
  if (kind !== "scalar") return kind === "vector" && name[0] === "c" ? "complex" : kind;
  return name === "bool" ? "bool" : name[0] === "i" ? "signed" : name[0] === "u" ? "unsigned" : "float";
}

/** A declared type in C++, around `declarator`: what has been built so far from a name outwards. */
function spellLayout(layout: Layout | undefined, declarator = "", isConst = false): string {
  if (layout !== undefined && isPointer(layout))
    return spellLayout(layout.target, `*${isConst ? " const" : ""}${declarator}`, layout.isConst);
  if (layout instanceof SequenceLayout && layout.kind === "array") {
    const inner = declarator[0] === "*" ? ` (${declarator})` : declarator;
    return spellLayout(layout.element, `${inner}[${layout.length}]`, isConst);
  }
  return (isConst ? "const " : "") + baseOf(layout) + declarator;
}

function baseOf(layout: Layout | undefined): string {
  if (layout === undefined) return "void";
  if (layout instanceof SequenceLayout)
    return (SPELLINGS[layout.element.name as ScalarType][1] as string).replace("#", `${layout.length}`);
  if (!(layout instanceof StructLayout)) return SPELLINGS[layout.name as ScalarType][0];
  const { fields, alignment } = layout;
  const isPacked = fields.some(
    (field) => field.offset % field.layout.alignment !== 0 || field.layout.alignment > alignment,
  );
  const members = fields.map(
    (field, index) =>
      `${spellLayout(field.layout, ` ${/^\w+$/.test(field.name) ? field.name : `_${index}`}`)};`,
  );
  return `struct ${isPacked ? "__attribute__((packed)) " : ""}alignas(${alignment}) { ${members.join(" ")} }`;
}
