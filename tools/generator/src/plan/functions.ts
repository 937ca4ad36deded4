import { type Library, stemOf } from "../libraries.ts";
import {
  baseName,
  type CFunction,
  type CRecord,
  isArray,
  isEnum,
  isPointer,
  isRecord,
  spell,
} from "../model.ts";
import { cross, single } from "./crossings.ts";
import { type Crossing, Group, type Member } from "./members.ts";
import { functionName, matches, outputName } from "./names.ts";
import { complexPart, DEVICE, isDeviceMemory } from "./numbers.ts";
import type { Types } from "./values.ts";

export interface PlannedArgument extends Crossing {
  readonly slot: number;
  readonly name: string;
  readonly outputName: string;
  readonly explains?: "only" | "also";
}

export interface PlannedFunction {
  readonly name: string;
  readonly cName: string;
  readonly declared: CFunction;
  readonly shape: string;
  /** In the order in which they are encoded. */
  readonly arguments: readonly PlannedArgument[];
  readonly status?: "pair" | "count" | "none";
  readonly notReady?: number;
  readonly borrows: boolean;
  readonly blocking: boolean;
  readonly recursive: boolean;
  readonly oneThread: boolean;
  readonly hot: boolean;
}

/** A name that suggests that some pointer beside it is an array. */
const COUNT = /^(count|len|length|n[A-Z]\w*|nb\w+|num\w*|\w*Count|\w*cnt)$/;
/** The letters of a mixed-precision routine, such as `DSgesv`, are one word. */
const PRECISIONS = /^[A-Z]{2,3}(?=ge[a-z]{2})/;
const GETTER = /Get(?![a-z])|Query/;

function byRule(group: Group, member: Member): Crossing {
  const { types } = group;
  const { type } = member;
  if (types.isValue(type)) {
    const crossing = single(group, member, "in");
    const byValue = isRecord(types.resolve(type));
    return byValue ? { ...crossing, codec: `$.pointer(${crossing.codec})` } : crossing;
  }
  const refuse = (reason = ""): Error =>
    new Error(`No rule or annotation covers this ${spell(type)}${reason}.`);
  if (types.annotations.deviceMemory && isPointer(type) && type.pointer !== "char") {
    const isGetter = GETTER.test(group.names[0]);
    if (isDeviceMemory(types, member) && !isGetter) return DEVICE;
    const target = types.resolve(type.pointer);
    if (type.const && isRecord(target)) return single(group, member, "in");
    const isNew = isEnum(target) || (isPointer(target) && types.isValue(type.pointer));
    if (type.const || target === "void" || !(isGetter || isNew))
      throw refuse(", which may be on either side");
    return single(group, member, "out");
  }
  if (!isPointer(type) || type.pointer === "void") throw refuse();
  if (type.pointer === "char") {
    if (!type.const) throw refuse();
    return single(group, member, "in");
  }
  const count = group.members.find(
    (other) => COUNT.test(other.name) && types.isValue(other.type) && !group.claimed.has(other),
  );
  const isStruct = isRecord(types.resolve(type.pointer));
  if (count && group.claimed.size === 0) throw refuse(`, which ${count.name} may count`);
  if (type.const && !isStruct) throw refuse();
  if (type.const) return single(group, member, "in");
  if (isStruct && !GETTER.test(group.names[0])) throw refuse(", which may be an input");
  return single(group, member, "out");
}

function shapeOf(types: Types, type: Member["type"]): string {
  const real = types.resolve(type);
  const part = complexPart(types, type);
  if (part) return part === "float" ? "c" : "z";
  if (isRecord(real)) return `s${real.size}`;
  return real === "float" ? "f" : real === "double" ? "d" : "i";
}

/** How a function's result crosses: its letter in the shape, and the slot that it needs, if any. */
function planResult(types: Types, stem: string, { returns }: CFunction) {
  const { statuses, returnStatus = "", returnCount = "" } = types.annotations;
  const real = types.resolve(returns);
  if (real === "void") return { letter: "v" };
  if (statuses && real === types.resolve(statuses) && !matches(returnStatus, stem)) return { letter: "i" };
  const { codec, output } = types.value(returns);
  const letter = `s${isRecord(real) ? real.size : /^\$\.[iu]32$/.test(codec) ? 4 : 8}`;
  const isPair = isRecord(real) && (real as CRecord).fields.some(({ name }) => name === "cu_err");
  if (isPair) return { letter, status: "pair", crossing: { codec: "$.output($.u64)" } } as const;
  const status = matches(returnCount, stem) ? "count" : "none";
  return { letter, status, crossing: { codec: `$.output(${codec})`, output } } as const;
}

export function planFunction(
  types: Types,
  library: Library,
  cName: string,
  declared: CFunction,
): PlannedFunction {
  const {
    queries,
    blocking = [],
    borrowing = "",
    recursive = "",
    oneThread = "",
    hot = ".*",
  } = types.annotations;
  const stem = stemOf(library, cName);
  const names = [stem, baseName(stem).replace(/_64$/, "")];
  const is = (pattern: string): boolean => names.some((name) => matches(pattern, name));
  if (declared.variadic) throw new Error("A variadic function cannot be bound.");
  if (library.typedefHeaders && !declared.since) throw new Error("No PFN typedef has its signature.");

  const members = declared.parameters.map(({ name, type }, slot) => ({ name, type, offset: 8 * slot }));
  const group = new Group(types, names, members, false);
  const crossings = group.plan(
    (member, note) => cross(group, member, note),
    (member) => byRule(group, member),
  );
  const planned = [...crossings].map(([member, crossing]): PlannedArgument => {
    const { rename, explains } = group.noteOf(member) ?? {};
    return {
      ...crossing,
      slot: member.offset / 8,
      name: member.name,
      outputName: rename ?? outputName(member.name),
      explains,
    };
  });

  const result = planResult(types, stem, declared);
  if (result.crossing)
    planned.push({ ...result.crossing, slot: members.length, name: "result", outputName: "result" });
  const letters = declared.parameters.map(({ type }) => (isArray(type) ? "i" : shapeOf(types, type)));
  const { prefix, members: codes } = types.statuses;
  const lends = planned.some(({ codec }) => /\$\.(hostMemory|image)\b/.test(codec));
  return {
    name: functionName(
      stem.replace(PRECISIONS, (letters) => letters.toLowerCase()),
      "",
    ),
    cName,
    declared,
    shape: `${result.letter}(${letters.join(",")})`,
    arguments: planned,
    status: result.status,
    notReady: queries && is(queries.functions) ? codes[queries.notReady.slice(prefix.length)] : undefined,
    borrows: lends || is(borrowing),
    blocking: blocking.some(is),
    recursive: is(recursive),
    oneThread: is(oneThread),
    hot: is(hot),
  };
}
