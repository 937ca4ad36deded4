// How a value of each C type crosses, where no pointer needs a note.
import type { Annotations } from "../annotations/notes.ts";
import {
  type CEnum,
  type CRecord,
  type CType,
  isArray,
  isEnum,
  isOpaque,
  isPointer,
  isRecord,
  isSignature,
  type Model,
  resolve,
  spell,
} from "../model.ts";
import { lookUp, matches, matchesWords, sharedPrefix, typeKey } from "./names.ts";
import { type PlannedRecord, planRecord } from "./records.ts";

/** The expression for a value's codec, and its TypeScript types going in and coming out. */
export interface Value {
  readonly codec: string;
  readonly input: string;
  readonly output: string;
}

export interface PlannedEnum {
  readonly name: string;
  readonly prefix: string;
  readonly members: Readonly<Record<string, number>>;
}

export const same = (codec: string, type: string): Value => ({ codec, input: type, output: type });
const wide = (codec: string, output: string): Value => ({ codec, input: "number | bigint", output });
export const ADDRESS: Value = { codec: "$.address", input: "bigint | null", output: "bigint" };
export const STRING = same("$.string", "string");
export const SOURCE = same("$.source", "string | Uint8Array");

const BUILTINS: readonly [RegExp, Value][] = [
  [/^(int|int32_t)$/, same("$.i32", "number")],
  [/^(unsigned int|uint32_t)$/, same("$.u32", "number")],
  [/^(short int|int16_t)$/, same("$.i16", "number")],
  [/^(short unsigned int|uint16_t)$/, same("$.u16", "number")],
  [/^(char|signed char|int8_t)$/, same("$.i8", "number")],
  [/^(unsigned char|uint8_t)$/, same("$.u8", "number")],
  [/^(long long int|int64_t|l?off_t)$/, wide("$.i64", "bigint")],
  [/^(long long unsigned int|uint64_t|uintptr_t)$/, wide("$.u64", "bigint")],
  [/^long int$/, wide("$.signedLong", "bigint")],
  [/^long unsigned int$/, wide("$.unsignedLong", "bigint")],
  [/^size_t$/, wide("$.size", "number")],
  [/^ssize_t$/, wide("$.signedSize", "number")],
  [/^float$/, same("$.f32", "number")],
  [/^double$/, same("$.f64", "number")],
  [/^(_Bool|bool)$/, same("$.bool", "boolean")],
];

/** Handles for which null has a meaning. */
const NULLABLE =
  /^Handle<"(CUstream_st|CUctx_st|nvtxDomainRegistration_st|cudaExecutionContext_st|ncclComm|cusolverDnParams|cublasLtMatrixLayoutOpaque_t)">$/;

export const listOf = (type: string): string => (/^[\w.]+$/.test(type) ? `${type}[]` : `(${type})[]`);
export const untagged = (name: string): string => name.replace(/^(struct|union|enum) /, "");

/** The types of one library, planned as they are asked for. */
export class Types {
  readonly model: Model;
  readonly annotations: Annotations;
  readonly enums = new Map<string, PlannedEnum>();
  readonly records = new Map<string, PlannedRecord>();
  /** Each typedef's TypeScript type, and what kind of thing that is. */
  readonly aliases = new Map<string, { readonly type: string; readonly kind: "enum" | "record" | "plain" }>();
  /** Definitions that codecs refer to, by name. */
  readonly tables = new Map<string, { readonly codecs: string; readonly values: string }>();
  readonly #prefixes: Record<string, string>;

  /** `prefixes` gains an entry for each enum that it lacks. */
  constructor(model: Model, annotations: Annotations, prefixes: Record<string, string>) {
    this.model = model;
    this.annotations = annotations;
    this.#prefixes = prefixes;
  }

  resolve(type: CType): CType {
    const isHidden = typeof type === "string" && matches(this.annotations.opaque ?? "", type);
    return isHidden ? { opaque: true } : resolve(this.model, type);
  }

  /** Whether a type crosses by itself, unlike a pointer to something that C can see inside. */
  isValue(type: CType): boolean {
    const real = this.resolve(type);
    if (!isPointer(real)) return true;
    const target = this.resolve(real.pointer);
    return isOpaque(target) || (typeof type === "string" && target === "void");
  }

  /** `owner` names an anonymous struct or union. */
  value(type: CType, owner = ""): Value {
    if (typeof type === "string") return this.#named(type);
    if (isRecord(type)) return planRecord(this, [owner], type);
    if (isArray(type)) return this.#array(type.array, type.length, owner);
    if (isEnum(type)) return same(enumCodec(type), "number");
    if (!isPointer(type)) throw new Error(`A ${spell(type)} cannot cross by value.`);
    if (type.pointer === "char") return STRING;
    const target = this.resolve(type.pointer);
    if (isOpaque(target)) return same("$.address", `Handle<"${untagged(this.#tagOf(type.pointer))}">`);
    if (target === "void" || isSignature(target)) return ADDRESS;
    throw new Error(`No rule or annotation covers a ${spell(type)}.`);
  }

  enumOf(type: CType): PlannedEnum {
    this.value(type);
    const planned = this.enums.get(this.#canonical(this.#tagOf(type)));
    if (!planned) throw new Error(`${spell(type)} is not an enum.`);
    return planned;
  }

  get statuses(): PlannedEnum {
    const { statuses } = this.annotations;
    return statuses ? this.enumOf(statuses) : { name: "{}", prefix: "", members: {} };
  }

  findEnum(pattern: string): PlannedEnum {
    const name = Object.keys(this.model.types).find(
      (candidate) => isEnum(this.resolve(candidate)) && matchesWords(pattern, typeKey(candidate)),
    );
    if (!name) throw new Error(`No enum is named like ${pattern}.`);
    return this.enumOf(name);
  }

  /** The last name on the way from a typedef to its definition. */
  #tagOf(type: CType): string {
    const next = this.model.types[type as string];
    return typeof next === "string" ? this.#tagOf(next) : (type as string);
  }

  /** A struct or enum goes by the first typedef of its tag. */
  #canonical(tag: string): string {
    const { types } = this.model;
    return tag.includes(" ")
      ? (Object.keys(types).find((name) => types[name] === tag) ?? untagged(tag))
      : tag;
  }

  #named(name: string): Value {
    const definition = this.model.types[name];
    if (definition === undefined) {
      const builtin = BUILTINS.find(([pattern]) => pattern.test(name));
      if (!builtin) throw new Error(`A ${name} cannot cross by value.`);
      return builtin[1];
    }
    const real = this.resolve(name);
    if (isRecord(real)) return this.#record(name, real);
    if (isEnum(real)) return this.#enum(name, real);
    const brand = name.startsWith("CUdeviceptr") ? "DevicePointer" : this.#brand(name, real);
    if (brand) {
      this.aliases.set(name, { type: brand, kind: "plain" });
      return { codec: "$.address", input: NULLABLE.test(brand) ? `${name} | null` : name, output: name };
    }
    const inner = this.value(definition);
    if (this.model.foreign.includes(name) || name.startsWith("cuuint")) return inner;
    const plain = this.value(real);
    this.aliases.set(name, { type: plain.output, kind: "plain" });
    return { codec: plain.codec, input: plain.input === plain.output ? name : plain.input, output: name };
  }

  #brand(name: string, real: CType): string | undefined {
    if (!isPointer(real)) {
      const brand = lookUp(this.annotations.handles, typeKey(name));
      return brand && `Handle<"${brand}">`;
    }
    if (isOpaque(this.resolve(real.pointer))) return this.value(real).output;
    return real.pointer === "void" && !this.model.foreign.includes(name) ? `Handle<"${name}">` : undefined;
  }

  /** The name to use for `written`, which becomes an alias if it is not the canonical one. */
  #alias(written: string, canonical: string, kind: "enum" | "record"): string {
    if (written.includes(" ") || written === canonical) return canonical;
    this.aliases.set(written, { type: canonical, kind });
    return written;
  }

  #enum(written: string, real: CEnum): Value {
    const name = this.#canonical(this.#tagOf(written));
    if (!this.enums.has(name)) {
      this.#prefixes[name] ??=
        this.annotations.enumPrefixes?.[name] ?? sharedPrefix(name, Object.keys(real.members));
      const prefix = this.#prefixes[name];
      const short = (member: string): string =>
        member.startsWith(prefix) ? member.slice(prefix.length) : member;
      const members = Object.entries(real.members).map(([member, value]) => [short(member), value]);
      this.enums.set(name, { name, prefix, members: Object.fromEntries(members) });
    }
    return same(enumCodec(real), this.#alias(written, name, "enum"));
  }

  #record(written: string, real: CRecord): Value {
    const tag = this.#tagOf(written);
    const name = this.#canonical(tag);
    if (!this.records.has(name)) {
      const names = Object.keys(this.model.types).filter((other) => this.#tagOf(other) === tag);
      this.records.set(name, planRecord(this, [name, ...names], real));
    }
    const type = this.#alias(written, name, "record");
    return { codec: `_${name}()`, input: type, output: `${type}.Out` };
  }

  #array(element: CType, length: number, owner: string): Value {
    if (element === "char") return same(`$.fixedText(${length})`, "string");
    const item = this.value(element, owner);
    if (item.codec === "$.u8") return same(`$.fixedBytes(${length})`, "Uint8Array");
    return {
      codec: `$.fixedArray(${item.codec}, ${length})`,
      input: `readonly ${listOf(item.input)}`,
      output: listOf(item.output),
    };
  }
}

function enumCodec({ members }: CEnum): string {
  return Object.values(members).some((value) => value < 0) ? "$.i32" : "$.u32";
}
