// What extraction learns from one library's headers. Stored as JSON in models/.

export const MODEL_FORMAT = 1;

/** A string names a builtin, a typedef, or a tag such as `struct CUstream_st`. */
export type CType = string | CPointer | CArray | CSignature | CRecord | CEnum | COpaque;

export interface CPointer {
  readonly pointer: CType;
  /** Whether what it points to is const. */
  readonly const?: true;
}

export interface CArray {
  readonly array: CType;
  readonly length: number;
}

export interface CParameter {
  readonly name: string;
  readonly type: CType;
}

export interface CSignature {
  readonly returns: CType;
  readonly parameters: readonly CParameter[];
}

export interface CField {
  /** Empty for an anonymous struct or union. */
  readonly name: string;
  readonly type: CType;
  readonly offset: number;
  /** For a bit field: its first bit, counted from `offset`, and its width. */
  readonly bits?: readonly [number, number];
}

export interface CRecord {
  readonly union?: true;
  readonly size: number;
  readonly align: number;
  readonly fields: readonly CField[];
}

export interface CEnum {
  readonly members: Readonly<Record<string, number>>;
}

export interface COpaque {
  readonly opaque: true;
}

export interface CFunction extends CSignature {
  /** The exported symbol, when a macro maps the programmer's name to another. */
  readonly symbol?: string;
  readonly perThreadSymbol?: string;
  /** The driver versions at which `cuGetProcAddress` gives this signature. */
  readonly since?: number;
  readonly perThreadSince?: number;
  /** The documentation group. */
  readonly group?: string;
  readonly deprecated?: true;
  readonly variadic?: true;
}

export interface CConstant {
  readonly kind: "integer" | "wide" | "float" | "string" | "pointer";
  readonly value: string;
  /** The type that the macro casts to. */
  readonly cast?: string;
}

export interface Model {
  readonly format: typeof MODEL_FORMAT;
  /** The release of the package that the headers came from. */
  readonly release: string;
  readonly functions: Readonly<Record<string, CFunction>>;
  readonly types: Readonly<Record<string, CType>>;
  /** The keys of `types` that other libraries' or the system's headers declare. */
  readonly foreign: readonly string[];
  readonly constants: Readonly<Record<string, CConstant>>;
  /** The bytes, in hex, that an initializer macro gives a struct. */
  readonly initializers: Readonly<Record<string, string>>;
}

const has = (type: CType, key: string): boolean => typeof type === "object" && key in type;
export const isPointer = (type: CType): type is CPointer => has(type, "pointer");
export const isArray = (type: CType): type is CArray => has(type, "array");
export const isSignature = (type: CType): type is CSignature => has(type, "returns");
export const isRecord = (type: CType): type is CRecord => has(type, "fields");
export const isEnum = (type: CType): type is CEnum => has(type, "members");
export const isOpaque = (type: CType): type is COpaque => has(type, "opaque");

/** Follows typedefs and tags down to a builtin or a structure. */
export function resolve(model: Pick<Model, "types">, type: CType): CType {
  const next = typeof type === "string" ? model.types[type] : undefined;
  return next === undefined ? type : resolve(model, next);
}

/** A type as C would write it, for documentation and messages. */
export function spell(type: CType): string {
  if (typeof type === "string") return type;
  if (isPointer(type)) {
    if (type.const && isPointer(type.pointer)) return `${spell(type.pointer)} const*`;
    return `${type.const ? "const " : ""}${spell(type.pointer)}*`;
  }
  if (isArray(type)) return `${spell(type.array)}[${type.length}]`;
  if (isSignature(type))
    return `${spell(type.returns)}(${type.parameters.map((p) => spell(p.type)).join(", ")})`;
  if (!isRecord(type)) return isEnum(type) ? "enum" : "struct";
  const fields = type.fields.map((field) => `${spell(field.type)} ${field.name}`);
  return `${type.union ? "union" : "struct"} { ${fields.join("; ")} }`;
}

/** A header may declare `__nvJitLinkCreate_12_9`, behind an inline function with the public name. */
export const publicName = (declared: string): string => declared.replace(/^__(\w+)_\d+_\d+$/, "$1");

/** A function's name without its revision, which cuBLAS puts before `_64`. */
export const baseName = (name: string): string => name.replace(/_v\d+(?=(_64)?$)/, "");
