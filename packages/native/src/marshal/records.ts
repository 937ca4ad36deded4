// Structs, unions and the arrays inside them.
import { checkList, checkObject, checkText, namesOfItems, wrongLength, wrongType } from "./checks.ts";
import { bytes, bytesOf, copyOut, textOf, uint32s } from "./frame.ts";
import type { Codec, Quantity, Scope, Sibling } from "./scope.ts";

/** A field without a name is hidden from the caller. Fields are written in the order given. */
export type Field = readonly [name: string | null, offset: number, codec: Codec];

export interface Layout {
  readonly fields: readonly Field[];
  /** The fields that overlap, each with the tags that select it; `null` is any tag. */
  readonly union?: Readonly<Record<string, readonly number[] | null>>;
  /** The offset of the union's tag, where the record holds it. */
  readonly tag?: number;
  /** The bytes, in hex, that omitted fields keep instead of zero. */
  readonly defaults?: string;
}

type Fields = Record<string, unknown>;

/** A union's member that carries what a newer driver puts behind the selected one, which overrides it. */
const SPARE_BYTES = "_oversize";

class RecordCodec implements Codec<Fields> {
  readonly size: number;
  readonly align: number;
  readonly #name: string;
  readonly #layout: Layout;
  readonly #keys: ReadonlySet<string | null>;
  #lastName: string | undefined;
  #lastFieldNames: readonly string[] = [];

  constructor(name: string, size: number, align: number, layout: Layout) {
    this.size = size;
    this.align = align;
    this.#name = name;
    this.#layout = layout;
    this.#keys = new Set(layout.fields.map(([key]) => key));
  }

  blank(at: number, name: string, scope: Scope): void {
    this.#fill(at, undefined, name, scope);
  }

  write(at: number, value: unknown, name: string, scope: Scope): void {
    checkObject(value, name, `an object (${this.#name})`);
    for (const key in value) {
      if (this.#keys.has(key)) continue;
      const known = [...this.#keys].filter(Boolean).join(", ") || "none";
      throw new TypeError(
        `${name} has an unknown field "${key}". The fields of ${this.#name} are: ${known}.`,
      );
    }
    this.#fill(at, value, name, scope);
  }

  read(at: number, scope: Scope): Fields {
    const { fields, union } = this.#layout;
    const tag = this.#tagAt(at, scope);
    const value: Fields = {};
    for (const field of fields) {
      const key = field[0];
      if (key !== null && selects(tag, union?.[key])) value[key] = field[2].read(at + field[1], scope);
    }
    return value;
  }

  #fill(at: number, value: Fields | undefined, name: string, scope: Scope): void {
    const { fields, union, defaults } = this.#layout;
    if (defaults) bytes.write(defaults, at, "hex");
    let members: [Field, unknown][] | undefined;
    const names = this.#fieldNames(name);
    for (let index = 0; index < fields.length; index++) {
      const field = fields[index];
      const key = field[0];
      const given = key === null ? undefined : value?.[key];
      const overlaps = union !== undefined && key !== null && key in union;
      if (given !== undefined || (value !== undefined && field[2].required)) {
        field[2].write(at + field[1], given, names[index], scope);
        if (overlaps) members = [...(members ?? []), [field, given]];
      } else if (!overlaps) field[2].blank?.(at + field[1], names[index], scope);
    }
    if (members) this.#checkUnion(at, members, name, scope);
  }

  /** A struct is mostly written under one name again and again, so its fields' names are kept. */
  #fieldNames(name: string): readonly string[] {
    if (name !== this.#lastName) {
      this.#lastName = name;
      this.#lastFieldNames = this.#layout.fields.map(([key]) => `${name}.${key}`);
    }
    return this.#lastFieldNames;
  }

  #tagAt(at: number, scope: Scope): number | undefined {
    const { tag } = this.#layout;
    return tag === undefined ? scope.tag : uint32s[(at + tag) >> 2];
  }

  #checkUnion(at: number, members: [Field, unknown][], name: string, scope: Scope): void {
    const union = this.#layout.union ?? {};
    const tag = this.#tagAt(at, scope);
    const selected = Object.keys(union).find((key) => union[key] !== null && selects(tag, union[key]));
    const chosen = members.find(([[key]]) => key === selected);
    if (chosen && members.length === 2 && members.some(([[key]]) => key === SPARE_BYTES)) {
      const [[key, offset, codec], given] = chosen;
      bytes.fill(0, at + offset, at + offset + codec.size);
      codec.write(at + offset, given, `${name}.${key}`, scope);
      return;
    }
    // A decoded union may have several members, which agree. Writing them again then changes nothing.
    const written = members.length > 1 ? copyOut(at, this.size) : undefined;
    for (const [[key, offset, codec], given] of members) {
      if (selected !== undefined && !selects(tag, union[key as string])) {
        throw new TypeError(`${name} needs the member "${selected}" for its tag, ${tag}, got "${key}".`);
      }
      if (!written) return;
      codec.write(at + offset, given, `${name}.${key}`, scope);
      if (!bytes.subarray(at, at + this.size).equals(written)) {
        throw new TypeError(
          `${name} needs only one of ${members.map(([[member]]) => member).join(" and ")}.`,
        );
      }
    }
  }
}

function selects(tag: number | undefined, tags: readonly number[] | null | undefined): boolean {
  return tag === undefined || !tags || tags.includes(tag);
}

/** A struct or union, as a plain object. */
export function record(name: string, size: number, align: number, layout: Layout): Codec<Fields> {
  return new RecordCodec(name, size, align, layout);
}

/** Builds a codec when it is first needed, so that an import builds none. */
export function lazy<Value>(build: () => Value): () => Value {
  let built: Value | undefined;
  return () => {
    built ??= build();
    return built;
  };
}

/** A value that the bindings supply, such as a struct's version. */
export function constant(codec: Codec, value: number): Codec {
  return { ...delegate(codec), blank: (at, name, scope) => codec.write(at, value, name, scope) };
}

/** A value that only C sets. It is ignored in an input, so that a result can be passed back. */
export function readOnly(codec: Codec): Codec {
  return { ...delegate(codec), write: (at, _value, name, scope) => codec.blank?.(at, name, scope) };
}

function delegate(codec: Codec): Codec {
  return {
    size: codec.size,
    align: codec.align,
    write: (at, value, name, scope) => codec.write(at, value, name, scope),
    read: (at, scope) => codec.read(at, scope),
    blank: (at, name, scope) => codec.blank?.(at, name, scope),
  };
}

/** Has a neighbouring value select the member of every union or attribute inside `codec`. */
export function tagged(tag: Quantity, codec: Codec): Codec {
  function within<Result>(at: number, scope: Scope, action: () => Result): Result {
    const outer = scope.tag;
    scope.tag = tag.get(at, scope);
    const result = action();
    scope.tag = outer;
    return result;
  }
  return {
    size: codec.size,
    align: codec.align,
    write: (at, value, name, scope) => within(at, scope, () => codec.write(at, value, name, scope)),
    read: (at, scope) => within(at, scope, () => codec.read(at, scope)),
    blank: (at, name, scope) => within(at, scope, () => codec.blank?.(at, name, scope)),
  };
}

/** `length` is the one that was checked: a getter may change the array meanwhile. */
export function writeItems(
  at: number,
  item: Codec,
  values: ArrayLike<unknown>,
  length: number,
  name: string,
  scope: Scope,
): void {
  // Only a scalar's name is never extended, so only theirs are few enough to keep.
  const names = item.size <= 8 ? namesOfItems(name) : [];
  for (let index = 0; index < length; index++) {
    item.write(at + index * item.size, values[index], names[index] ?? `${name}[${index}]`, scope);
  }
}

export function blankItems(at: number, item: Codec, length: number, name: string, scope: Scope): void {
  if (!item.blank) return;
  for (let index = 0; index < length; index++) item.blank(at + index * item.size, name, scope);
}

export function readItems(at: number, item: Codec, length: number, scope: Scope): unknown[] {
  const values = [];
  for (let index = 0; index < length; index++) values.push(item.read(at + index * item.size, scope));
  return values;
}

/** Checks a length against a fixed array's, or stores it in the field that counts the items in use. */
function fit(
  at: number,
  length: number,
  most: number,
  count: Sibling | undefined,
  name: string,
  scope: Scope,
) {
  if (count ? length > most : length !== most)
    throw wrongLength(name, count ? `at most ${most}` : most, "items", length);
  count?.set(at, length, name, scope);
}

export function fixedArray(item: Codec, most: number, count?: Sibling): Codec<unknown[]> {
  return {
    size: item.size * most,
    align: item.align,
    write(at, value, name, scope) {
      checkList(value, name);
      const { length } = value;
      fit(at, length, most, count, name, scope);
      writeItems(at, item, value, length, name, scope);
    },
    read: (at, scope) => readItems(at, item, Math.min(most, count?.get(at, scope) ?? most), scope),
    blank: (at, name, scope) => blankItems(at, item, most, name, scope),
  };
}

export function fixedBytes(most: number, count?: Sibling): Codec<Uint8Array> {
  return {
    size: most,
    align: 1,
    write(at, value, name, scope) {
      if (!ArrayBuffer.isView(value)) throw wrongType(name, "a Uint8Array", value);
      const content = bytesOf(value);
      fit(at, content.length, most, count, name, scope);
      bytes.set(content, at);
    },
    read: (at, scope) => copyOut(at, Math.min(most, count?.get(at, scope) ?? most)),
  };
}

export function fixedText(size: number): Codec<string> {
  return {
    size,
    align: 1,
    write(at, value, name) {
      checkText(value, name);
      const length = Buffer.byteLength(value);
      if (length >= size) throw wrongLength(name, `at most ${size - 1}`, "bytes", length);
      bytes.write(value, at);
    },
    read: (at) => textOf(bytes.subarray(at, at + size)),
  };
}
