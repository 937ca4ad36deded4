import type { Life } from "../annotations/notes.ts";
import { type CPointer, type CSignature, type CType, isPointer } from "../model.ts";
import type { Group, Member } from "./members.ts";
import { same, type Types, type Value } from "./values.ts";

const USER_DATA = "userData|payload|ptr";

function lifeOf(group: Group, member: Member, life: Life): string {
  if (life === "once") return "() => $.ONCE";
  if (life === "untilExit" || "until" in life) return "() => $.UNTIL_RELEASED";
  const stream = group.find(life.stream);
  const handle = `$.address.read(at + ${stream.offset - member.offset}) as ${group.types.value(stream.type).output}`;
  return `(at) => (streamIsCapturing(${handle}) === 0 ? $.ONCE_AWAITED : $.UNTIL_RELEASED)`;
}

/** How the addon copies one argument, and the type that the function gets. */
function argumentOf(types: Types, type: CType): { readonly rule: string; readonly type?: string } {
  if (isPointer(type) && type.pointer === "void") return { rule: "null" };
  const byValue = !isPointer(type) || type.pointer === "char";
  const { codec, output } = types.value(byValue ? type : type.pointer);
  return { rule: `{ ${byValue ? "value" : "target"}: ${codec} }`, type: output };
}

export function callback(group: Group, member: Member, life: Life): Value {
  const { types } = group;
  const { parameters } = types.resolve((types.resolve(member.type) as CPointer).pointer) as CSignature;
  const planned = parameters.map(({ type }) => argumentOf(types, type));
  const seen = planned
    .flatMap(({ type }) => type ?? [])
    .map((type, index) => `argument${index + 1}: ${type}`);
  const rules = planned.map(({ rule }) => rule).join(", ");
  return {
    codec: `$.notification(${group.absorb(member, USER_DATA)}, [${rules}], ${lifeOf(group, member, life)})`,
    input: `((${seen.join(", ")}) => void) | NativeCallback`,
    output: "NativeCallback",
  };
}

export function nativeCallback(group: Group, member: Member): Value {
  return same(`$.nativeCallback(${group.absorb(member, USER_DATA)})`, "NativeCallback");
}
