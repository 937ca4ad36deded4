// Values behind a `void*`, whose type depends on which attribute or option is named.
import { checkObject, wrongType } from "./checks.ts";
import { bytes, getWide, putPointer, putWide, releaseCell, takeCell, targetOf, uint32s } from "./frame.ts";
import { POINTER } from "./pointers.ts";
import { readItems } from "./records.ts";
import { address, i32, type Scalar, u32, u64 } from "./scalars.ts";
import { type Codec, type Quantity, type Scope, type Sibling, unused } from "./scope.ts";

export type Attributes = Readonly<Record<number, Codec>>;

/** An attribute that is newer than the bindings moves as 64 bits, with room to spare behind them. */
const UNKNOWN: Codec = { ...u64, size: 1024 };
const codecOf = (table: Attributes, tag: number | undefined): Codec => table[tag as number] ?? UNKNOWN;

/** The value of the attribute that the scope's tag names. */
export function attribute(table: Attributes): Codec {
  return {
    size: UNKNOWN.size,
    align: 8,
    write: (at, value, name, scope) => codecOf(table, scope.tag).write(at, value, name, scope),
    read: (at, scope) => codecOf(table, scope.tag).read(at, scope),
  };
}

/** The codec of an attribute that a direct call can read, because its value is a scalar. */
export function scalarAttribute(table: Attributes, tag: number): Scalar<unknown> | undefined {
  const codec = table[tag];
  return codec !== undefined && codec.size <= 8 ? (codec as Scalar<unknown>) : undefined;
}

function sizeOf(table: Attributes, tag: number | undefined): number {
  return table[tag as number]?.size ?? 8;
}

/** The size of that value, for C. */
export function attributeSize(table: Attributes): Codec {
  return { ...u64, blank: (at, _name, scope) => putWide(at, sizeOf(table, scope.tag)) };
}

/**
 * The value of an attribute that may be a list of 32-bit numbers, whose tag is then in `lists`. The next two
 * arguments are its size and the place where C reports what it needs.
 */
export function attributeOrList(table: Attributes, lists: readonly number[]): Codec {
  const reported = (at: number): number => getWide(targetOf(at + 16));
  return {
    ...POINTER,
    write: unused,
    blank(at, name, scope) {
      const isList = lists.includes(scope.tag as number);
      const offered = isList ? (scope.capacity ?? 0) : sizeOf(table, scope.tag);
      if (offered > 0) scope.pointAt(at, offered, 8, name);
      putWide(at + 8, offered);
      if (isList) scope.demand = () => ({ offered, wanted: reported(at) });
    },
    read: (at, scope) =>
      lists.includes(scope.tag as number)
        ? readItems(targetOf(at), u32, reported(at) / 4, scope)
        : codecOf(table, scope.tag).read(targetOf(at), scope),
  };
}

/** The tags in the array that the argument `distance` bytes away points to. */
function tagsAt(at: number, distance: number, count: Quantity, scope: Scope): number[] {
  return readItems(targetOf(at + distance), u32, count.get(at, scope), scope) as number[];
}

/** An array of pointers to the values of several attributes. */
export function attributeValues(table: Attributes, distance: number, count: Quantity): Codec<unknown[]> {
  return {
    ...POINTER,
    write: unused,
    blank(at, name, scope) {
      const tags = tagsAt(at, distance, count, scope);
      const pointers = scope.pointAt(at, 8 * tags.length, 8, name);
      for (let index = 0; index < tags.length; index++) {
        scope.pointAt(pointers + 8 * index, codecOf(table, tags[index]).size, 8, name);
      }
    },
    read: (at, scope) =>
      tagsAt(at, distance, count, scope).map((tag, index) =>
        codecOf(table, tag).read(targetOf(targetOf(at) + 8 * index), scope),
      ),
  };
}

export function attributeSizes(table: Attributes, distance: number, count: Quantity): Codec {
  return {
    ...POINTER,
    write: unused,
    read: unused,
    blank(at, name, scope) {
      const tags = tagsAt(at, distance, count, scope);
      const sizes = scope.pointAt(at, 8 * tags.length, 8, name);
      for (const [index, tag] of tags.entries()) putWide(sizes + 8 * index, sizeOf(table, tag));
    },
  };
}

const INVALID_DEVICE = -2;
const MOST_DEVICES = 128;

/** Device ordinals, which the driver pads with its invalid one. */
export const deviceSet: Codec<number[]> = {
  size: 4 * MOST_DEVICES,
  align: 4,
  write: unused,
  read: (at, scope) =>
    (readItems(at, i32, MOST_DEVICES, scope) as number[]).filter((id) => id !== INVALID_DEVICE),
};

/** How the options of one enum cross. The rest are integers, or addresses given as bigints. */
export interface OptionRules {
  /** Each option that takes a log buffer, and the option that takes its size. */
  readonly buffers?: Readonly<Record<number, number>>;
  /** The option that makes C keep the code that it is given. */
  readonly preserves?: number;
  /** Whether C writes to the values after the call. */
  readonly kept?: boolean;
}

function optionEntries(value: unknown, rules: OptionRules, name: string): Map<number, unknown> {
  checkObject(value, name, "an object whose keys are options");
  const entries = new Map<number, unknown>();
  for (const [key, given] of Object.entries(value)) {
    if (!/^\d{1,9}$/.test(key))
      throw new TypeError(`${name} has the key "${key}", which is not an option's number.`);
    if (given !== undefined) entries.set(Number(key), given);
  }
  for (const [option, sizeOption] of Object.entries(rules.buffers ?? {})) {
    const buffer = entries.get(Number(option));
    if (!ArrayBuffer.isView(buffer)) continue;
    if (rules.kept)
      throw wrongType(`${name}[${option}]`, "an address, because C writes there after the call", buffer);
    entries.set(sizeOption, Math.min(buffer.byteLength, Number(entries.get(sizeOption) ?? Infinity)));
  }
  return entries;
}

function keptValues(at: number, size: number, name: string, scope: Scope): number {
  const cell = takeCell(size, name);
  scope.releases.push(() => releaseCell(cell, size));
  putPointer(at, cell);
  return cell;
}

/** One object for C's array of options, its array of values `distance` bytes away, and their count. */
export function options(distance: number, count: Sibling, rules: OptionRules): Codec {
  return {
    ...POINTER,
    read: unused,
    write(at, value, name, scope) {
      const entries = optionEntries(value ?? {}, rules, name);
      if (entries.size === 0) return;
      count.set(at, entries.size, name, scope);
      const keys = scope.pointAt(at, 4 * entries.size, 4, name);
      const size = 8 * entries.size;
      const values = rules.kept
        ? keptValues(at + distance, size, name, scope)
        : scope.pointAt(at + distance, size, 8, name);
      for (const [index, [option, given]] of [...entries].entries()) {
        const place = values + 8 * index;
        const label = `${name}[${option}]`;
        uint32s[(keys >> 2) + index] = option;
        if (option === rules.preserves) scope.borrows = false;
        if (rules.buffers?.[option] === undefined) {
          if (typeof given === "boolean") bytes[place] = Number(given);
          else u64.write(place, given, label);
        } else if (ArrayBuffer.isView(given)) {
          scope.attachments.push({ at: place, view: given, size: given.byteLength, writable: true });
        } else address.write(place, given, label);
      }
    },
  };
}

/** cuDLA's module attributes: two counts of tensors, then for each a pointer to that many descriptors. */
export function tensorAttribute(descriptor: Codec, countOf: (at: number, tag: number) => number): Codec {
  const isList = (tag: number | undefined): tag is 2 | 3 => tag === 2 || tag === 3;
  return {
    ...POINTER,
    write: unused,
    blank(at, name, scope) {
      const union = scope.pointAt(at, 8, 8, name);
      if (isList(scope.tag)) scope.pointAtItems(union, countOf(at, scope.tag - 2), descriptor, name);
    },
    read(at, scope) {
      const union = targetOf(at);
      if (!isList(scope.tag)) return u32.read(union);
      return readItems(targetOf(union), descriptor, scope.clamp(union, Infinity), scope);
    },
  };
}
