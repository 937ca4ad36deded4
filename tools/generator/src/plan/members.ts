// A function's parameters and a struct's fields are planned alike: each is a member with neighbours.
import type { Amount, Note, Notes, Pattern } from "../annotations/notes.ts";
import { type CPointer, type CType, isArray, isPointer, isRecord, spell } from "../model.ts";
import { matches } from "./names.ts";
import type { Types } from "./values.ts";

export interface Member {
  readonly name: string;
  readonly type: CType;
  /** The offset of a field, or eight times the slot of a parameter. */
  readonly offset: number;
}

export interface Crossing {
  readonly codec: string;
  /** Its TypeScript types, in the directions in which the caller sees it. */
  readonly input?: string;
  readonly output?: string;
  /** Members are encoded from the lowest rank, so that one can use what another has stored. */
  readonly rank?: 0 | 1 | 2;
  /** For a count that another function supplies: that function, without its prefix. */
  readonly from?: string;
  /** The function that ends C's use of what this passes, without its prefix. */
  readonly until?: string;
  /** For an array: its items' codec, and its length as arithmetic on the parameters. */
  readonly items?: { readonly codec: string; readonly length: string };
  /** The type parameter that its types mention. */
  readonly generic?: string;
}

function applies(types: Types, note: Note, type: CType): boolean {
  const real = types.resolve(type);
  if (note.only === "void*") return isPointer(type) && type.pointer === "void";
  if (note.only === "char*") return isPointer(type) && type.pointer === "char" && !type.const;
  if (note.only === "record*") return isPointer(type) && isRecord(types.resolve(type.pointer));
  // A pattern may also fit a plain value, in a function that has no such pointer.
  const aboutValues =
    ["hidden", "shown", "searchFlags", "letter"].includes(note.as) ||
    (note.as === "in" && note.tag !== undefined);
  return aboutValues || isArray(real) || !types.isValue(type);
}

/** The members of one function or record. */
export class Group {
  readonly types: Types;
  readonly names: readonly string[];
  readonly members: Member[];
  readonly isRecord: boolean;
  /** Members that another one looks after, and how they cross then. */
  readonly claimed = new Map<Member, Crossing>();
  readonly #notes: Readonly<Record<Pattern, Note>>[];

  /** `names` are those that annotations may use for it. */
  constructor(types: Types, names: readonly string[], members: Member[], isRecord: boolean) {
    this.types = types;
    this.names = names;
    this.members = members;
    this.isRecord = isRecord;
    const table: Notes = (isRecord ? types.annotations.records : types.annotations.functions) ?? {};
    this.#notes = Object.keys(table)
      .filter((pattern) => names.some((name) => matches(pattern, name)))
      .map((pattern) => table[pattern]);
  }

  noteOf({ name, type }: Member): Note | undefined {
    return this.#notes
      .flatMap((notes) => Object.entries(notes))
      .findLast(([pattern, note]) => matches(pattern, name) && applies(this.types, note, type))?.[1];
  }

  find(pattern: Pattern): Member {
    const found = this.members.filter((member) => matches(pattern, member.name));
    if (found.length !== 1) throw new Error(`The pattern ${pattern} fits ${found.length} of its neighbours.`);
    return found[0];
  }

  /** What a pointer or array leads to, or the type that its note puts in place of that. */
  targetOf(member: Member): CType {
    const target = this.noteOf(member)?.target;
    if (target) return target === "void*" ? { pointer: "void" } : target;
    const real = this.types.resolve(member.type);
    if (!isArray(real) && !isPointer(real)) throw new Error(`A ${spell(member.type)} is not a pointer.`);
    return isArray(real) ? real.array : (real as CPointer).pointer;
  }

  /** The codec of a number that may be passed through a pointer. */
  numberCodec(member: Member): string {
    const { types } = this;
    if (types.isValue(member.type)) return types.value(member.type).codec;
    return `$.output(${types.value(this.targetOf(member)).codec})`;
  }

  /** Hides a neighbour from the caller. */
  claim(pattern: Pattern, codecOf: (plain: string) => string = (plain) => plain, from?: string): Member {
    const member = this.find(pattern);
    this.claimed.set(member, { codec: codecOf(this.numberCodec(member)), from });
    return member;
  }

  /** Hides a neighbour that another member's codec writes, and returns the distance to it. */
  absorb(from: Member, pattern: Pattern): number {
    const member = this.find(pattern);
    this.claimed.set(member, { codec: "$.address" });
    return member.offset - from.offset;
  }

  sibling(from: Member, to: Member): string {
    return `$.sibling(${to.offset - from.offset}, ${this.numberCodec(to)})`;
  }

  amount(from: Member, amount: Amount): string {
    if (typeof amount === "number") return `$.formula([], () => ${amount})`;
    if (!amount.includes("{")) return this.sibling(from, this.find(amount));
    const terms = [...new Set([...amount.matchAll(/\{(\w+)\}/g)].map(([, name]) => name))];
    const siblings = terms.map((term) => this.sibling(from, this.find(term)));
    return `$.formula([${siblings.join(", ")}], (${terms.join(", ")}) => ${amount.replace(/\{(\w+)\}/g, "$1")})`;
  }

  /** Plans every member: first those with notes, which may claim others. */
  plan(
    cross: (member: Member, note: Note) => Crossing,
    byRule: (member: Member) => Crossing,
  ): Map<Member, Crossing> {
    const planned = new Map<Member, Crossing>();
    const attempt = (member: Member, decide: () => Crossing): void => {
      try {
        planned.set(member, decide());
      } catch (error) {
        throw new Error(`${member.name}: ${(error as Error).message}`);
      }
    };
    for (const member of [...this.members]) {
      const note = this.noteOf(member);
      if (note && !this.claimed.has(member)) attempt(member, () => cross(member, note));
    }
    for (const member of this.members) {
      const claimed = this.claimed.get(member);
      if (claimed || !planned.has(member)) attempt(member, () => claimed ?? byRule(member));
    }
    const rank = (member: Member): number => planned.get(member)?.rank ?? 0;
    const ordered = this.members.toSorted((a, b) => rank(a) - rank(b));
    return new Map(ordered.map((member) => [member, planned.get(member) as Crossing]));
  }
}
