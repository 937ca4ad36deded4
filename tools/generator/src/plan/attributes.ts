// Values behind a `void*`, whose type an enum selects.
import type { NoteOf } from "../annotations/notes.ts";
import { type CType, isRecord } from "../model.ts";
import type { Crossing, Group, Member } from "./members.ts";
import { lookUp, matchesWords, typeKey } from "./names.ts";
import { ADDRESS, type PlannedEnum, same, type Types, type Value } from "./values.ts";

const SPECIAL: Readonly<Record<string, Value>> = {
  bool32: same("$.bool32", "boolean"),
  deviceSet: same("$.deviceSet", "number[]"),
  "void*": ADDRESS,
  "char[1024]": same("$.fixedText(1024)", "string"),
};

/** Defines the codecs and types of an enum's attributes, and returns the name that they go by. */
function tableOf(types: Types, type: CType, direction: "in" | "out" | "inPlace"): string {
  const { name, members } = types.enumOf(type);
  const known = lookUp(types.annotations.attributes, typeKey(name));
  const entries = Object.entries(members).flatMap(([member, value]): [number, Value][] => {
    const cType = lookUp(known, member);
    if (cType === undefined) throw new Error(`No annotation gives the type of ${name}.${member}.`);
    if (cType === null) return [];
    const planned = SPECIAL[cType] ?? types.value(cType);
    const byPointer = direction === "inPlace" && isRecord(types.resolve(cType));
    return [[value, byPointer ? { ...planned, codec: `$.pointer(${planned.codec})` } : planned]];
  });
  const table = `${name}_${{ in: "Inputs", out: "Outputs", inPlace: "Handles" }[direction]}`;
  types.tables.set(table, {
    codecs: `{ ${entries.map(([value, { codec }]) => `${value}: ${codec}`).join(", ")} }`,
    values: `{ ${entries.map(([value, planned]) => `${value}: ${direction === "out" ? planned.output : planned.input}`).join("; ")} }`,
  });
  return table;
}

/** Makes a function generic in the neighbour that names its attribute. */
function claimTag(group: Group, pattern: string | undefined): Member {
  const tag = group.find(pattern as string);
  const { codec, input } = group.types.value(tag.type);
  group.claimed.set(tag, { codec, input: "Attribute", generic: `Attribute extends ${input}` });
  return tag;
}

export function attributeOrList(group: Group, member: Member, note: NoteOf<"attributeOrList">): Crossing {
  const tag = claimTag(group, note.tag);
  const table = tableOf(group.types, tag.type, "out");
  const lists = Object.entries(group.types.enumOf(tag.type).members)
    .filter(([name]) => matchesWords(note.lists, name))
    .map(([, value]) => value);
  for (const { name } of group.members.filter(({ offset }) => offset > member.offset)) group.claim(name);
  return {
    codec: `$.attributeOrList(_${table}(), [${lists.join(", ")}])`,
    output: `Attribute extends ${lists.join(" | ")} ? number[] : AttributeValue<${table}, Attribute, bigint>`,
  };
}

export function attribute(group: Group, note: NoteOf<"attribute">): Crossing {
  const tag = claimTag(group, note.tag);
  const table = tableOf(group.types, tag.type, note.direction);
  if (note.size) {
    const size = group.find(note.size);
    const codec = group.types.isValue(size.type)
      ? `$.attributeSize(_${table}())`
      : `$.output($.attributeSize(_${table}()))`;
    group.claimed.set(size, { codec: `$.tagged(${group.sibling(size, tag)}, ${codec})`, rank: 2 });
  }
  const codec = `$.attribute(_${table}())`;
  if (note.direction === "out")
    return { codec: `$.output(${codec})`, output: `AttributeValue<${table}, Attribute, bigint>` };
  const input = `AttributeValue<${table}, Attribute, number | bigint>`;
  return { codec: note.direction === "in" ? `$.pointer(${codec})` : codec, input };
}

export function attributes(group: Group, member: Member, note: NoteOf<"attributes">): Crossing {
  const tags = group.find(note.tags);
  const table = tableOf(group.types, group.targetOf(tags), "out");
  const tagType = group.types.value(group.targetOf(tags));
  const count = group.claim(note.count);
  const terms = (from: Member): string =>
    `_${table}(), ${tags.offset - from.offset}, ${group.sibling(from, count)}`;
  group.claimed.set(tags, {
    codec: `$.list(${tagType.codec}, ${group.sibling(tags, count)})`,
    input: "Attributes",
    generic: `const Attributes extends readonly ${tagType.input}[]`,
    rank: 1,
  });
  if (note.sizes) {
    const sizes = group.find(note.sizes);
    group.claimed.set(sizes, { codec: `$.attributeSizes(${terms(sizes)})`, rank: 2 });
  }
  const output = `{ -readonly [Index in keyof Attributes]: AttributeValue<${table}, Attributes[Index], bigint> }`;
  return { codec: `$.attributeValues(${terms(member)})`, output, rank: 2 };
}

function memberValue({ members }: PlannedEnum, pattern: string): number | undefined {
  return Object.entries(members).find(([name]) => matchesWords(pattern, name))?.[1];
}

export function options(group: Group, member: Member, note: NoteOf<"options">): Crossing {
  const keys = group.types.enumOf(group.targetOf(member));
  const buffers = ["INFO", "ERROR"]
    .map((log) => [memberValue(keys, `${log}_LOG_BUFFER`), memberValue(keys, `${log}_LOG_BUFFER_SIZE_BYTES`)])
    .filter(([buffer]) => buffer !== undefined);
  const rules = {
    buffers: Object.fromEntries(buffers),
    preserves: memberValue(keys, "BINARY_IS_PRESERVED"),
    kept: note.until ? true : undefined,
  };
  const count = group.sibling(member, group.claim(note.count));
  const values = `number | bigint | boolean${buffers.length > 0 && !note.until ? " | Uint8Array" : ""}`;
  return {
    codec: `$.options(${group.absorb(member, note.values)}, ${count}, ${JSON.stringify(rules)})`,
    input: `{ readonly [option: number]: ${values} | undefined } | null`,
    rank: 1,
    until: note.until,
  };
}

/** cuDLA numbers the attribute for a list of descriptors two above the one for its length. */
export function tensorAttribute(group: Group, member: Member, note: NoteOf<"tensorAttribute">): Crossing {
  const { types } = group;
  claimTag(group, note.tag);
  const [module] = group.members;
  const descriptor = types.value("cudlaModuleTensorDescriptor");
  const handle = `$.address.read(at + ${module.offset - member.offset}) as ${types.value(module.type).output}`;
  const countOf = `(at, tag): number => moduleGetAttributes(${handle}, tag as 0 | 1)`;
  const values = `{ 0: number; 1: number; 2: ${descriptor.output}[]; 3: ${descriptor.output}[] }`;
  return {
    codec: `$.tensorAttribute(${descriptor.codec}, ${countOf})`,
    output: `AttributeValue<${values}, Attribute, number>`,
  };
}
