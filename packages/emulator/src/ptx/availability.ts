import { FORMS } from "./forms.ts";

/** One place in a form, with the first architecture of each word that may fill it. */
export interface Slot {
  readonly choices: ReadonlyMap<string, number>;
  readonly optional: boolean;
}

export interface Form {
  readonly since: number;
  readonly modifiers: readonly Slot[];
  readonly types: readonly Slot[];
}

const TYPE = /^(pred|([bsuf]|bf|tf|e\dm)\d+(x2)?)(@|\||$)/;

const forms = new Map<string, Form[]>();
const known = new Map<string, number>();

export function formsOf(name: string): readonly Form[] {
  let found = forms.get(name);
  if (found) return found;
  found = FORMS.split("\n")
    .filter((line) => line.includes(name))
    .map((line) => line.trim().split(" "))
    .filter(([names]) => names.split("|").includes(name))
    .map(([, ...words]) => ({
      since: Math.max(0, ...words.filter((word) => word[0] === "@").map((word) => Number(word.slice(1)))),
      modifiers: words.filter((word) => word[0] !== "@" && !TYPE.test(word)).map(slotOf),
      types: words.filter((word) => TYPE.test(word)).map(slotOf),
    }));
  forms.set(name, found);
  return found;
}

function slotOf(word: string): Slot {
  const choices = word
    .replace("?", "")
    .split("|")
    .map((choice) => choice.split("@"));
  return {
    choices: new Map(choices.map(([name, since = 0]) => [name, Number(since)])),
    optional: word.endsWith("?"),
  };
}

/** The first architecture that has an opcode, such as 80 or 0 for all. Infinity if it fits no form. */
export function firstArchitectureOf(opcode: string): number {
  let since = known.get(opcode);
  if (since !== undefined) return since;
  const [name, ...words] = opcode.split(".");
  const types = words.filter((word) => TYPE.test(word));
  const modifiers = words.filter((word) => !TYPE.test(word));
  since = Math.min(...formsOf(name).map((form) => fit(form, types, [...modifiers])));
  known.set(opcode, since);
  return since;
}

function fit(form: Form, types: readonly string[], left: string[]): number {
  if (types.length !== form.types.length) return Number.POSITIVE_INFINITY;
  const needs = form.types.map(({ choices }, at) => choices.get(types[at]));
  for (const { choices, optional } of form.modifiers) {
    const at = left.findIndex((word) => choices.has(word));
    if (at >= 0 || !optional) needs.push(at < 0 ? undefined : choices.get(left.splice(at, 1)[0]));
  }
  if (left.length > 0) return Number.POSITIVE_INFINITY;
  return Math.max(form.since, ...needs.map((since) => since ?? Number.POSITIVE_INFINITY));
}
