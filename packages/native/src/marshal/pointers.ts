// Pointers to values, strings and arrays that the bindings hold for the call.
import { addon } from "@cuda-node/native/internal";
import { checkList, checkText, wrongLength } from "./checks.ts";
import {
  bytes,
  copyOut,
  fitsEasily,
  putPointer,
  reserve,
  takeCell,
  targetOf,
  textOf,
  uint64s,
} from "./frame.ts";
import { blankItems, readItems, writeItems } from "./records.ts";
import { size } from "./scalars.ts";
import { type Attachment, type Codec, type Quantity, type Scope, type Sibling, unused } from "./scope.ts";

export const POINTER = { size: 8, align: 8 } as const;

/** A pointer to one value. */
export function pointer(target: Codec): Codec {
  return {
    ...POINTER,
    write(at, value, name, scope) {
      target.write(scope.pointAt(at, target.size, target.align, name), value, name, scope);
    },
    read(at, scope) {
      const place = scope.follow(at, target.size);
      return place < 0 ? null : target.read(place, scope);
    },
  };
}

/** A pointer to one value that C sets. What the caller gives, if anything, is its request. */
export function output(target: Codec): Codec {
  return {
    ...pointer(target),
    blank(at, name, scope) {
      const place = scope.pointAt(at, target.size, target.align, name);
      target.blank?.(place, name, scope);
    },
  };
}

/** A pointer to one value that C may use after the call has returned, so its memory is never reused. */
export function lastingPointer(target: Codec): Codec {
  return {
    ...pointer(target),
    blank: (at, name) => putPointer(at, takeCell(target.size, name)),
    write(at, value, name, scope) {
      putPointer(at, takeCell(target.size, name));
      target.write(targetOf(at), value, name, scope);
    },
  };
}

/** A pointer that `null` or `undefined` leaves null. */
export function nullable(codec: Codec): Codec {
  return {
    ...codec,
    write(at, value, name, scope) {
      if (value !== null && value !== undefined) codec.write(at, value, name, scope);
    },
    read: (at, scope) => (uint64s[at >> 3] === 0n ? null : codec.read(at, scope)),
  };
}

export const string: Codec<string> = {
  ...POINTER,
  write(at, value, name, scope) {
    checkText(value, name);
    scope.pointAtText(at, value, name);
  },
  read(at, scope) {
    const attached = scope.attachments.find((attachment) => attachment.at === at);
    if (attached) return textOf(attached.view as Uint8Array);
    return uint64s[at >> 3] === 0n ? "" : addon().readString(uint64s[at >> 3]);
  },
};

/** Source code: a string, or bytes that C gets as they are. */
export const source: Codec = {
  ...string,
  write(at, value, name, scope) {
    if (!(value instanceof Uint8Array)) return string.write(at, value, name, scope);
    if (value.includes(0)) throw new RangeError(`${name} holds a zero byte, which would end it early in C.`);
    scope.pointAtBytes(at, Buffer.concat([value], value.length + 1), name);
  },
};

const interned = new Map<string, number>();

/** A string that C goes on using. Each different text is stored once, for good. */
export const lastingString: Codec<string> = {
  ...string,
  write(at, value, name) {
    checkText(value, name);
    const cell = interned.get(value) ?? takeCell(Buffer.byteLength(value) + 1, name);
    if (!interned.has(value)) bytes.write(value, cell);
    interned.set(value, cell);
    putPointer(at, cell);
  },
};

function readList(at: number, item: Codec, count: number, scope: Scope): unknown[] {
  const length = Math.max(0, scope.clamp(at, count));
  const place = scope.follow(at, length * item.size);
  return place < 0 ? [] : readItems(place, item, length, scope);
}

/** `length` is the one that was checked: a getter may change the array meanwhile. */
function writeList(
  at: number,
  item: Codec,
  values: ArrayLike<unknown>,
  length: number,
  name: string,
  scope: Scope,
): void {
  const place = scope.pointAtItems(at, length, item, name);
  if (item === string && length > 2 && writeTexts(place, values, length, name, scope)) return;
  writeItems(place, item, values, length, name, scope);
}

/** Copies a list of ASCII texts as one, which is much faster than one by one. Any other list gives false. */
function writeTexts(
  at: number,
  values: ArrayLike<unknown>,
  length: number,
  name: string,
  scope: Scope,
): boolean {
  const texts = new Array<string>(length);
  let size = length;
  for (let index = 0; index < length; index++) {
    const text = values[index];
    if (typeof text !== "string") return false;
    texts[index] = text;
    size += text.length;
  }
  if (!fitsEasily(size)) return false;
  const joined = texts.join(" ");
  if (joined.includes("\0") || Buffer.byteLength(joined) !== joined.length) return false;
  let place = reserve(size, 16, name);
  bytes.write(joined, place, "latin1");
  for (let index = 0; index < length; index++) {
    putPointer(at + 8 * index, place);
    scope.notePointer(at + 8 * index);
    place += texts[index].length;
    bytes[place++] = 0;
  }
  return true;
}

/** An array whose length goes to `count`. */
export function list(item: Codec, count: Sibling): Codec<unknown[]> {
  return {
    ...POINTER,
    write(at, value, name, scope) {
      const values = value === null ? [] : value;
      checkList(values, name);
      const { length } = values;
      count.set(at, length, name, scope);
      if (length > 0) writeList(at, item, values, length, name, scope);
    },
    read: (at, scope) => readList(at, item, count.get(at, scope), scope),
  };
}

/** An array whose length is settled by something else. */
export function sizedList(item: Codec, wanted: Quantity): Codec<unknown[]> {
  function write(at: number, value: unknown, name: string, scope: Scope): void {
    const values = value === null ? [] : value;
    checkList(values, name);
    const length = Math.max(0, wanted.get(at, scope));
    if (values.length !== length) throw wrongLength(name, length, "items", values.length);
    writeList(at, item, values, length, name, scope);
  }
  return {
    ...POINTER,
    write,
    read: (at, scope) => readList(at, item, wanted.get(at, scope), scope),
    blank(at, name, scope) {
      if (wanted.get(at, scope) > 0) write(at, [], name, scope);
    },
  };
}

/** An array of which C reads as many items as it has been told elsewhere, `most` at most. The rest are zero. */
export function paddedList(item: Codec, most: number): Codec {
  return {
    ...POINTER,
    read: unused,
    write(at, value, name, scope) {
      checkList(value, name);
      const { length } = value;
      if (length > most) throw wrongLength(name, `at most ${most}`, "items", length);
      writeItems(scope.pointAtItems(at, most, item, name), item, value, length, name, scope);
    },
  };
}

/** Room for `most` sizes, of which C sets one for each GPU. The largest is enough for any of them. */
export function largestSize(most: number): Codec<number> {
  return {
    ...POINTER,
    write: unused,
    blank: (at, name, scope) => void scope.pointAtItems(at, most, size, name),
    read: (at, scope) => Math.max(...(readList(at, size, most, scope) as number[])),
  };
}

/** An array for C to fill. With no capacity it is null, which asks C for the count. */
export function listRoom(item: Codec, capacity: Quantity, length = capacity): Codec<unknown[]> {
  return {
    ...POINTER,
    write: unused,
    read: (at, scope) => readList(at, item, length.get(at, scope), scope),
    blank(at, name, scope) {
      const count = capacity.get(at, scope);
      if (count !== 0) blankItems(scope.pointAtItems(at, count, item, name), item, count, name, scope);
    },
  };
}

/** Bytes for C to fill. They are a new array from the start, so no limit applies and nothing is copied. */
export function byteRoom(capacity: Quantity, length = capacity): Codec<Uint8Array> {
  return {
    ...POINTER,
    write: unused,
    read(at, scope) {
      const { view } = scope.attachments.find((attachment) => attachment.at === at) as Attachment;
      return (view as Uint8Array).subarray(0, length.get(at, scope));
    },
    blank(at, _name, scope) {
      // An empty array has no address, and some functions refuse a null one even for an empty result.
      const size = Math.max(1, capacity.get(at, scope));
      scope.attachments.push({ at, view: new Uint8Array(size), size, writable: true });
    },
  };
}

export function textRoom(capacity: Quantity, length = capacity): Codec<string> {
  const room = byteRoom(capacity, length);
  return { ...room, read: (at, scope) => textOf(room.read(at, scope)) };
}

/** A count that tells C how much room it has, and in which C says how much it needs. */
export function negotiated(count: Codec, first: number): Codec {
  return {
    ...count,
    blank(at, name, scope) {
      const offered = scope.capacity ?? first;
      count.write(at, offered, name, scope);
      scope.demand = () => ({ offered, wanted: Number(count.read(at, scope)) });
    },
  };
}

/** An output in which C leaves the address of an array of its own. The array is copied. */
export function lentList(item: Codec, count: Quantity): Codec<unknown[]> {
  return {
    ...POINTER,
    write: unused,
    read: (at, scope) => readList(targetOf(at), item, count.get(at, scope), scope),
    blank: (at, name, scope) => void scope.pointAt(at, 8, 8, name),
  };
}

export function lentBytes(count: Quantity): Codec<Uint8Array> {
  return {
    ...POINTER,
    write: unused,
    read(at, scope) {
      const source = uint64s[targetOf(at) >> 3];
      if (source === 0n) return copyOut(0, 0);
      const content = new Uint8Array(count.get(at, scope));
      addon().readMemory(source, content);
      return content;
    },
    blank: (at, name, scope) => void scope.pointAt(at, 8, 8, name),
  };
}

/** A field in which C leaves the address of an array of its own. It is ignored in an input. */
export function ownList(item: Codec, count: Quantity): Codec<unknown[]> {
  return { ...POINTER, write() {}, read: (at, scope) => readList(at, item, count.get(at, scope), scope) };
}
