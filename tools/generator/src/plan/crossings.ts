// How a member with a note crosses.
import type { Note, NoteOf, Room } from "../annotations/notes.ts";
import { type CPointer, isArray, isPointer } from "../model.ts";
import { attribute, attributeOrList, attributes, options, tensorAttribute } from "./attributes.ts";
import { callback, nativeCallback } from "./callbacks.ts";
import type { Crossing, Group, Member } from "./members.ts";
import { DEVICE, numbers, perGpu } from "./numbers.ts";
import { ADDRESS, listOf, SOURCE, STRING, same, type Value } from "./values.ts";

const ownerOf = (group: Group, member: Member): string => `${group.names[0]}.${member.name}`;

function itemOf(group: Group, member: Member): Value {
  const item = group.types.value(group.targetOf(member), ownerOf(group, member));
  return item === ADDRESS ? same(item.codec, "bigint") : item;
}

/** A field goes both ways. A parameter is an input, and comes back only when `returned`. */
function given(group: Group, value: Value, returned = false): Crossing {
  return {
    codec: value.codec,
    input: value.input,
    output: group.isRecord || returned ? value.output : undefined,
  };
}

export function single(group: Group, member: Member, as: "in" | "out" | "inout", lasting = false): Crossing {
  const { types } = group;
  const real = types.resolve(member.type);
  if (types.isValue(member.type) && (group.isRecord || !isArray(real))) {
    return given(group, types.value(member.type, ownerOf(group, member)));
  }
  if (!isArray(real) && group.targetOf(member) === "char" && as === "in") {
    return given(group, lasting ? { ...STRING, codec: "$.lastingString" } : STRING);
  }
  const target = isArray(real) ? types.value(real) : types.value(group.targetOf(member));
  if (as === "in")
    return given(group, { ...target, codec: `$.${lasting ? "lastingPointer" : "pointer"}(${target.codec})` });
  const codec = `$.${lasting ? "lastingPointer" : "output"}(${target.codec})`;
  return { codec, input: as === "inout" ? target.input : undefined, output: target.output };
}

function arrayOf(item: Value, codec: string): Value {
  return { codec, input: `readonly ${listOf(item.input)}`, output: listOf(item.output) };
}

function list(group: Group, member: Member, note: NoteOf<"list">): Crossing {
  const item = note.source ? SOURCE : itemOf(group, member);
  const follows = group.claimed.has(group.find(note.count));
  const count = group.sibling(member, group.claim(note.count));
  const real = group.types.resolve(member.type);
  if (isArray(real) && group.isRecord) {
    const value =
      item.codec === "$.u8"
        ? same(`$.fixedBytes(${real.length}, ${count})`, "Uint8Array")
        : arrayOf(item, `$.fixedArray(${item.codec}, ${real.length}, ${count})`);
    return { ...value, rank: 1 };
  }
  const value = arrayOf(item, `$.${follows ? "sizedList" : "list"}(${item.codec}, ${count})`);
  return {
    ...given(group, value, note.returned),
    rank: 1,
    items: { codec: item.codec, length: group.find(note.count).name },
  };
}

function sized(group: Group, member: Member, { length }: NoteOf<"sized">): Crossing {
  const item = itemOf(group, member);
  const value = arrayOf(item, `$.sizedList(${item.codec}, ${group.amount(member, length)})`);
  return {
    ...given(group, value),
    rank: 2,
    items: { codec: item.codec, length: `${length}`.replace(/[{}]/g, "") },
  };
}

/** Arranges for C to be told how much room it has, and returns the expression for that amount. */
function capacityOf(group: Group, member: Member, { capacity, count }: Room): string {
  if (typeof capacity !== "object") {
    if (count === undefined) return group.amount(member, capacity);
    group.claim(count, (plain) => `$.constant(${plain}, ${capacity})`);
    return group.amount(member, capacity);
  }
  if ("first" in capacity) {
    return group.sibling(
      member,
      group.claim(count as string, (plain) => `$.negotiated(${plain}, ${capacity.first})`),
    );
  }
  // C takes no size, so it is kept in a slot after C's own.
  if (count === undefined)
    group.members.push({ name: "capacity", type: "size_t", offset: 8 * group.members.length });
  return group.sibling(member, group.claim(count ?? "capacity", undefined, capacity.from));
}

function room(group: Group, member: Member, note: Room): Crossing {
  const amounts = [capacityOf(group, member, note)];
  if (note.length) amounts.push(group.sibling(member, group.claim(note.length)));
  const target = group.targetOf(member);
  const fill = (helper: string, output: string, ...first: string[]): Crossing => {
    const codec = `$.${helper}(${[...first, ...amounts].join(", ")})`;
    return { codec: group.isRecord ? `$.readOnly(${codec})` : codec, output, rank: 2 };
  };
  if (note.binary || target === "void" || target === "unsigned char") return fill("byteRoom", "Uint8Array");
  if (target === "char") return fill("textRoom", "string");
  const item = itemOf(group, member);
  return fill("listRoom", listOf(item.output), item.codec);
}

function lent(group: Group, member: Member, note: NoteOf<"lent">): Crossing {
  if (group.isRecord) {
    const item = itemOf(group, member);
    const count = group.amount(member, note.count);
    return { codec: `$.ownList(${item.codec}, ${count})`, output: listOf(item.output) };
  }
  const count = group.sibling(member, group.claim(note.count));
  const { pointer } = group.types.resolve(group.targetOf(member)) as CPointer;
  if (pointer === "void") return { codec: `$.lentBytes(${count})`, output: "Uint8Array" };
  const item = group.types.value(pointer);
  return { codec: `$.lentList(${item.codec}, ${count})`, output: listOf(item.output) };
}

function image(group: Group, member: Member, { count, countsZero = false }: NoteOf<"image">): Crossing {
  if (count === undefined) return { codec: "$.image", input: "string | ArrayBufferView | bigint", rank: 2 };
  const codec = `$.sizedImage(${group.sibling(member, group.claim(count))}, ${countsZero})`;
  return { codec, input: "string | ArrayBufferView", rank: 1 };
}

function kernelArguments(group: Group, member: Member): Crossing {
  const hasExtra = group.members.some(({ name, offset }) => name === "extra" && offset === member.offset + 8);
  if (hasExtra) group.absorb(member, "extra");
  const input = hasExtra ? "KernelArguments" : "KernelArgumentList";
  return given(group, {
    codec: `$.kernelArguments(${hasExtra})`,
    input,
    output: "NativeKernelArguments | null",
  });
}

function fixedBytes(group: Group, member: Member): Crossing {
  const real = group.types.resolve(member.type);
  if (!isArray(real)) throw new Error("Only a fixed array can be bytes.");
  const width = group.types.value(real.array).codec === "$.u64" ? 8 : 1;
  return same(`$.fixedBytes(${real.length * width})`, "Uint8Array");
}

function untaggedCrossing(group: Group, member: Member, note: Note): Crossing {
  switch (note.as) {
    case "in":
    case "out":
    case "inout":
      return note.source ? given(group, SOURCE) : single(group, member, note.as, note.lasting);
    case "shown":
      return single(group, member, "in");
    case "address":
      return given(group, ADDRESS);
    case "device":
      return DEVICE;
    case "numbers":
      return numbers(group, member, note);
    case "sidedHandle":
      return { ...single(group, member, "out"), codec: `$.output($.sidedHandle(${note.onHost}))` };
    case "letter":
      return { codec: "$.letter", input: "string" };
    case "perGpu":
      return perGpu(group, member, note.most);
    case "hidden": {
      const codec = group.numberCodec(member);
      return { codec: note.value === undefined ? codec : `$.constant(${codec}, ${note.value})` };
    }
    case "searchFlags":
      return { codec: "$.searchFlags(library)", input: "number | bigint" };
    case "bytes":
      return fixedBytes(group, member);
    case "list":
      return list(group, member, note);
    case "sized":
      return sized(group, member, note);
    case "room":
      return room(group, member, note);
    case "lent":
      return lent(group, member, note);
    case "host": {
      const writable = isPointer(member.type) && !member.type.const;
      const codec = `$.hostMemory(${group.amount(member, note.extent)}, ${writable})`;
      return { ...given(group, { codec, input: "ArrayBufferView | bigint", output: "bigint" }), rank: 2 };
    }
    case "image":
      return image(group, member, note);
    case "keptImage": {
      const codec = `$.keptImage(${group.sibling(member, group.claim(note.count))})`;
      return { codec, input: "ArrayBufferView", rank: 1, until: note.until };
    }
    case "kernelArguments":
      return kernelArguments(group, member);
    case "callback":
      return { ...given(group, callback(group, member, note.life)), rank: 2, until: untilOf(note) };
    case "nativeCallback":
      return given(group, nativeCallback(group, member));
    case "sizeCallback":
      return { codec: "$.sizeCallback", input: "((blockSize: number) => number) | bigint | null" };
    case "options":
      return options(group, member, note);
    case "attribute":
      return attribute(group, note);
    case "attributeOrList":
      return attributeOrList(group, member, note);
    case "attributes":
      return attributes(group, member, note);
    case "tensorAttribute":
      return tensorAttribute(group, member, note);
  }
}

function untilOf({ life }: NoteOf<"callback">): string | undefined {
  return typeof life === "object" && "until" in life ? life.until : undefined;
}

export function cross(group: Group, member: Member, note: Note): Crossing {
  let crossing = untaggedCrossing(group, member, note);
  if (note.nullable) {
    const { codec, input, output } = crossing;
    crossing = {
      ...crossing,
      codec: `$.nullable(${codec})`,
      input: input?.endsWith("| null") ? input : `${input} | null`,
      output: output && `${output} | null`,
    };
  }
  if (!note.tag) return crossing;
  return { ...crossing, codec: `$.tagged(${group.amount(member, note.tag)}, ${crossing.codec})`, rank: 2 };
}
