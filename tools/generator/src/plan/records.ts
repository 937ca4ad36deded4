import type { UnionNote } from "../annotations/notes.ts";
import { type CField, type CRecord, isArray, isPointer, isRecord, isSignature, spell } from "../model.ts";
import { cross, single } from "./crossings.ts";
import { type Crossing, Group, type Member } from "./members.ts";
import { lookUp, matchesWords, typeKey } from "./names.ts";
import { ADDRESS, type Types, type Value } from "./values.ts";

/** A record's `input` and `output` are object types, and its `codec` builds it. */
export type PlannedRecord = Value;

const PADDING = /^(reserved|pad|padding|unused|asBytes)\d*$/;

/** The fields, with those of anonymous structs and unions among them. */
function flatten(record: CRecord, base = 0): (Member & { overlaps: boolean })[] {
  return record.fields.flatMap(({ name, type, offset, bits }: CField) => {
    if (bits) throw new Error(`${name}: bit fields cannot cross.`);
    if (name === "" && isRecord(type)) return flatten(type, base + offset);
    return [{ name, type, offset: base + offset, overlaps: record.union === true }];
  });
}

/** Where each field starts, in bytes. A field of a nested struct or union is named with a dot. */
export type Offsets = Readonly<Record<string, number>>;

export function offsetsOf(record: CRecord, base = 0, path = ""): Offsets {
  const entries = record.fields.flatMap(({ name, type, offset, bits }): [string, number][] => {
    if (bits || PADDING.test(name)) return [];
    if (!isRecord(type)) return [[path + name, base + offset]];
    return Object.entries(offsetsOf(type, base + offset, name ? `${path}${name}.` : path));
  });
  return Object.fromEntries(entries);
}

/** NVML's structs start with their size and revision, which the name of their typedef gives. */
function nvmlVersion(names: readonly string[], { size }: CRecord): number {
  const revision = names.map((name) => /^nvml.*_v(\d+)_t$/.exec(name)?.[1]).find(Boolean);
  if (!revision) throw new Error("No rule or annotation gives its value.");
  return size + Number(revision) * 2 ** 24;
}

function byRule(group: Group, member: Member, names: readonly string[], record: CRecord): Crossing {
  const { types } = group;
  const real = types.resolve(member.type);
  const onlyField =
    group.members.length === 1 && isArray(real) && record.size <= 64 && !/Args/.test(names[0]);
  if (PADDING.test(member.name) && !onlyField) return { codec: "" };
  if (member.name === "version" && member.offset === 0)
    return { codec: `$.constant($.u32, ${nvmlVersion(names, record)})` };
  if (types.isValue(member.type) || !isPointer(real)) return single(group, member, "in");
  if (real.pointer === "char" && real.const) return cross(group, member, { as: "in" });
  if (real.pointer === "void" || isSignature(types.resolve(real.pointer))) return ADDRESS;
  throw new Error(`No rule or annotation covers this ${spell(member.type)}.`);
}

function tagsOf(types: Types, note: UnionNote | undefined, member: string): number[] | null {
  const pattern = note?.members && member in note.members ? note.members[member] : member;
  if (!note || pattern === null) return null;
  const tags = Object.entries(types.findEnum(note.tags).members).filter(([name]) =>
    matchesWords(pattern, name),
  );
  if (tags.length === 0) throw new Error(`${member}: no annotation says which tag selects it.`);
  return tags.map(([, value]) => value);
}

/** `names` starts with the one that messages use. */
export function planRecord(types: Types, names: readonly string[], record: CRecord): PlannedRecord {
  try {
    const members = flatten(record);
    const group = new Group(types, names.map(typeKey), members, true);
    const planned = group.plan(
      (member, note) => cross(group, member, note),
      (member) => byRule(group, member, names, record),
    );
    const crossingOf = (member: Member): Crossing => planned.get(member) as Crossing;
    const isShown = ({ input, output }: Crossing): boolean => input !== undefined || output !== undefined;
    const shown = members.filter((member) => isShown(crossingOf(member)));

    const note = group.names.map((name) => lookUp(types.annotations.unions, name)).find(Boolean);
    const union = shown
      .filter(({ overlaps }) => overlaps)
      .map(({ name }) => [name, tagsOf(types, note, name)]);
    const fields = [...planned]
      .filter(([, crossing]) => isShown(crossing) || /^\$\.(constant|negotiated)/.test(crossing.codec))
      .map(
        ([{ name, offset }, crossing]) =>
          `[${isShown(crossing) ? `"${name}"` : null}, ${offset}, ${crossing.codec}]`,
      );
    const defaults = names.map((name) => types.model.initializers[name]).find(Boolean);
    const layout = [
      `fields: [${fields.join(", ")}]`,
      ...(union.length > 0 ? [`union: ${JSON.stringify(Object.fromEntries(union))}`] : []),
      ...(union.length > 0 && note?.field ? [`tag: ${group.find(note.field).offset}`] : []),
      ...(defaults ? [`defaults: "${defaults}"`] : []),
    ];

    const inputs = shown.filter((member) => crossingOf(member).input !== undefined);
    const optional = ({ overlaps }: (typeof members)[number]): string => (overlaps && note ? "?" : "");
    return {
      codec: `$.record("${names[0]}", ${record.size}, ${record.align}, { ${layout.join(", ")} })`,
      input: `{ ${inputs.map((member) => `${member.name}?: ${crossingOf(member).input}`).join("; ")} }`,
      output: `{ ${shown.map((member) => `${member.name}${optional(member)}: ${crossingOf(member).output}`).join("; ")} }`,
    };
  } catch (error) {
    throw new Error(`${names[0]}: ${(error as Error).message}`);
  }
}
