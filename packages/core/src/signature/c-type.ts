import { type Field, SequenceLayout, StructLayout } from "../elements/aggregates.ts";
import { CHAR } from "../elements/compatibility.ts";
import { layoutOf } from "../elements/element-types.ts";
import type { Layout } from "../elements/layout.ts";
import { PointerLayout } from "../elements/pointer-layout.ts";
import { ScalarLayout } from "../elements/scalars.ts";
import { isAddress, spell, type Term } from "./term.ts";

/** A C++ type as plain data. Saved code holds these, so a change here is a change of its format. */
export type CType =
  | { readonly kind: "scalar"; readonly type: string; readonly char?: true }
  | {
      readonly kind: "vector";
      readonly type: string;
      readonly length: number;
      readonly alignment?: number;
      readonly complex?: true;
    }
  | { readonly kind: "pointer"; readonly target: CType | null; readonly const: boolean }
  | { readonly kind: "array"; readonly element: CType; readonly length: number }
  | CStruct;

export interface CStruct {
  readonly kind: "struct";
  readonly name: string;
  readonly size: number;
  readonly alignment: number;
  readonly fields: readonly { readonly name: string; readonly offset: number; readonly type: CType }[];
  /** Whether `fields` is all of it. Unions, bit-fields and the toolkit's own classes are not shown. */
  readonly complete: boolean;
  /**
   * Its fields are left out here. They are given where the same parameter or variable first has a struct of
   * this name, unless it lies behind more than {@link MOST_POINTERS}.
   */
  readonly omitted?: true;
}

/** How many pointers are followed to a struct of a new type. A template can make such a chain endless. */
export const MOST_POINTERS = 16;

export interface CParameter {
  /** Absent where the source does not tell it beyond doubt. */
  readonly name?: string;
  /** Which handle the source declares it as. To the compiler both are an `unsigned long long`. */
  readonly handle?: "Texture" | "Surface";
  /** Whether `type` is only what foreign code shows of it, so that a declared type takes its place. */
  readonly isOutline?: true;
  /** As C++ spells it, with typedefs resolved: `"const float*"`. */
  readonly spelling: string;
  readonly type: CType;
}

export function layoutOfCType(type: CType): Layout {
  return layoutAmong(type, new Map());
}

function layoutAmong(type: CType, structs: Map<string, Layout>): Layout {
  switch (type.kind) {
    case "scalar": {
      const layout = layoutOf(type.type) as ScalarLayout;
      return type.char ? new ScalarLayout(CHAR, 1, layout.write, layout.read) : layout;
    }
    case "vector":
      if (type.complex) return layoutOf(type.type === "f32" ? "c64" : "c128");
      return type.alignment === undefined
        ? layoutOf(`${type.type}x${type.length}`)
        : new SequenceLayout("vector", layoutOf(type.type), type.length, { alignment: type.alignment });
    case "pointer":
      return new PointerLayout(type.target ? layoutAmong(type.target, structs) : undefined, type.const);
    case "array":
      return new SequenceLayout("array", layoutAmong(type.element, structs), type.length);
    case "struct":
      return type.omitted ? (structs.get(type.name) ?? unseenLayout(type)) : structLayout(type, structs);
  }
}

function structLayout(type: CStruct, structs: Map<string, Layout>): Layout {
  const fields: Field[] = [];
  const layout = (): Layout => new StructLayout(type.name, type.size, type.alignment, fields, type.complete);
  // Its own fields may point to it. They only compare with it, by when the list is full.
  structs.set(type.name, layout());
  for (const { name, offset, type: inner } of type.fields)
    fields.push({ name, offset, layout: layoutAmong(inner, structs) });
  const whole = layout();
  structs.set(type.name, whole);
  return whole;
}

/** Agrees with no other layout, so that nothing passes for it unchecked. */
function unseenLayout({ name: bare, size, alignment }: CStruct): Layout {
  const name = `${bare} (which the compiler did not describe, as happens behind more than ${MOST_POINTERS} pointers)`;
  const refuse = (): never => {
    throw new TypeError(`No value can be checked against ${name}.`);
  };
  return { kind: "struct", name, size, alignment, hasPointers: true, write: refuse, read: refuse };
}

// Device code follows the data model of the host that compiled it.
const WINDOWS = process.platform === "win32";
const LONG = WINDOWS ? 32 : 64;
const CHAR_IS_UNSIGNED = process.platform === "linux" && process.arch === "arm64";

const SCALARS = new Map(
  Object.entries({
    bool: "bool",
    "signed char": "i8",
    "unsigned char": "u8",
    short: "i16",
    "unsigned short": "u16",
    int: "i32",
    "unsigned int": "u32",
    long: `i${LONG}`,
    "unsigned long": `u${LONG}`,
    "long long": "i64",
    "unsigned long long": "u64",
    __int128: "i128",
    "unsigned __int128": "u128",
    float: "f32",
    double: "f64",
    wchar_t: WINDOWS ? "u16" : CHAR_IS_UNSIGNED ? "u32" : "i32",
    char8_t: "u8",
    char16_t: "u16",
    char32_t: "u32",
    __half: "f16",
    __nv_bfloat16: "bf16",
    "c10::Half": "f16",
    "c10::BFloat16": "bf16",
    __nv_fp8_e4m3: "f8e4m3",
    __nv_fp8_e5m2: "f8e5m2",
  }),
);

const LANES: Readonly<Record<string, string>> = {
  char: "8",
  short: "16",
  int: "32",
  long: `${LONG}`,
  longlong: "64",
};

const VECTORS = new Map<string, [type: string, length: number]>([
  ["__half2", ["f16", 2]],
  ["__nv_bfloat162", ["bf16", 2]],
  ["__nv_fp8x2_e4m3", ["f8e4m3", 2]],
  ["__nv_fp8x4_e4m3", ["f8e4m3", 4]],
  ["__nv_fp8x2_e5m2", ["f8e5m2", 2]],
  ["__nv_fp8x4_e5m2", ["f8e5m2", 4]],
  ["dim3", ["u32", 3]],
]);

/** The language's and the toolkit's types whose name says all. */
function wellKnownType(name: string): CType | undefined {
  if (name === "char") return { kind: "scalar", type: CHAR_IS_UNSIGNED ? "u8" : "i8", char: true };
  const scalar = SCALARS.get(name);
  if (scalar !== undefined) return { kind: "scalar", type: scalar };
  const vector = VECTORS.get(name);
  if (vector !== undefined) return { kind: "vector", type: vector[0], length: vector[1] };
  const complex = /^(?:cuda::std|thrust)::(?:\w+::)*complex<(float|double)>$/.exec(name);
  if (complex) return { kind: "vector", type: SCALARS.get(complex[1]) as string, length: 2, complex: true };
  const parts = /^(u?)(char|short|int|long|longlong|float|double)([1-4])(?:_(16|32)a)?$/.exec(name);
  if (parts === null) return undefined;
  const [, unsigned, lane, length, alignment] = parts;
  const type = lane in LANES ? `${unsigned || "i"}${LANES[lane]}` : SCALARS.get(unsigned + lane);
  if (type === undefined) return undefined;
  if (length === "1") return { kind: "scalar", type };
  return { kind: "vector", type, length: Number(length), ...(alignment && { alignment: Number(alignment) }) };
}

/** The type that a term spells, unless it involves a struct or enum that only the compiler can describe. */
export function typeOfTerm(term: Term): CType | undefined {
  switch (term.kind) {
    case "qualified":
      return typeOfTerm(term.of);
    case "pointer":
    case "indirect": {
      if (!isAddress(term)) return undefined;
      const target = isUntyped(term.of) ? null : typeOfTerm(term.of);
      return target === undefined ? undefined : { kind: "pointer", target, const: isConst(term.of) };
    }
    case "array": {
      const element = typeOfTerm(term.of);
      return element && term.length !== undefined
        ? { kind: "array", element, length: term.length }
        : undefined;
    }
    default:
      return wellKnownType(spell(term));
  }
}

function isUntyped(term: Term): boolean {
  if (term.kind === "qualified") return isUntyped(term.of);
  return term.kind === "function" || (term.kind === "word" && term.text === "void");
}

export function isConst(term: Term): boolean {
  if (term.kind === "array") return isConst(term.of);
  return term.kind === "qualified" && (term.qualifiers.includes("const") || isConst(term.of));
}
