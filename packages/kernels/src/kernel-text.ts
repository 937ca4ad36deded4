// A kernel's function as a `__global__` one.
import {
  type FieldType,
  lengthOf,
  type ParameterType,
  type PointerType,
  pointer,
  status,
  stridesOf,
} from "@cuda-node/core";
import { BIGINTS } from "./library/bigints.ts";
import { JAVASCRIPT } from "./library/javascript.ts";
import { isReserved } from "./library/reserved.ts";
import { THREADS } from "./library/threads.ts";
import type { KernelParameterType } from "./parameters.ts";
import { type Library, withDefinitions } from "./scalar/definitions.ts";
import type { AnyFunction } from "./text/parse.ts";
import { Refusal } from "./text/refusal.ts";
import type { UserFunction } from "./text/user-function.ts";
import type { Declaration } from "./text/uses.ts";
import { assumptionsFor, eitherBody } from "./translate/assumptions.ts";
import { invoke } from "./translate/calls.ts";
import { elementCpp, readElement } from "./translate/elements.ts";
import { assuming } from "./translate/facts.ts";
import { textOfLines } from "./translate/lines.ts";
import { addressOf, flatMemory, shapedMemory } from "./translate/memory.ts";
import type { Pass, Settings } from "./translate/pass.ts";
import { threadOf } from "./translate/thread.ts";
import { translate } from "./translate/translate.ts";
import { create } from "./translate/variables.ts";
import { around, LENGTHS } from "./values/range.ts";
import { named } from "./values/scalars.ts";
import { whole } from "./values/types.ts";
import type { Value } from "./values/value.ts";

/** All that `kernel` was given. */
export interface KernelParts extends Settings {
  readonly name: string | undefined;
  readonly signature: readonly KernelParameterType[];
  readonly fn: AnyFunction;
  readonly declaration: Declaration;
  readonly fma: boolean;
}

export interface KernelText {
  readonly name: string;
  readonly signature: readonly ParameterType[];
  readonly library: Library;
  /** `located` gives each line the place in the user's file that it came from. */
  code(located: boolean): string;
}

interface Parameter {
  readonly cpp: string;
  readonly name: string;
  readonly type: ParameterType;
  /** Whether the function takes it apart, or does not name it. */
  readonly isNameless?: boolean;
}

/** The names that generated code has without asking a pass. */
const TAKEN = /^(checks|(index|grid_size)_[xyz])$/;

/** Core's errors show the parameters' C++ names, so those are the user's wherever C++ allows. */
function parameterNames(pass: Pass, wanted: readonly (string | undefined)[]): string[] {
  const kept = wanted.map((name) =>
    name && allowedName(name) === name && !TAKEN.test(name) ? name : undefined,
  );
  for (const name of kept) if (name !== undefined) pass.names.set(name, pass.names.size);
  return kept.map((name, at) => name ?? pass.name(wanted[at] ?? "argument"));
}

function argumentFor(
  pass: Pass,
  type: KernelParameterType,
  own: Pick<Parameter, "name" | "isNameless">,
  parameters: Parameter[],
): Value {
  const { name } = own;
  const kind = typeof type === "object" ? type.kind : undefined;
  if (kind !== "pointer" && kind !== "ndarray") {
    parameters.push({ ...own, cpp: elementCpp(pass, type as FieldType), type: type as FieldType });
    const value = readElement(pass, type as FieldType, name, (path, shape, entries) =>
      create(pass, pass.memo.child(name + path), shape, entries),
    );
    return value.is === "scalar" && value.code === name ? named(value.type, name) : value;
  }
  const { target, const: isConst, ndim } = type as PointerType & { ndim?: number };
  if (target === "void") throw new Refusal('A pointer needs an element type. Write pointer("u8") for bytes.');
  const address = addressOf(pass, target, isConst, name);
  const cpp = `${isConst ? "const " : ""}${elementCpp(pass, target)}*`;
  parameters.push({ ...own, cpp, type: pointer(target, { const: isConst }) });
  if (ndim === undefined) {
    const length = pass.name(`${name}Length`);
    parameters.push({ cpp: "long long", name: length, type: lengthOf(0) });
    pass.lastingLengths.add(length);
    return flatMemory(address, named(whole(LENGTHS), length));
  }
  const axes = pass.name(`${name}Axes`);
  parameters.push({ cpp: `cn_axes<${ndim}>`, name: axes, type: stridesOf(0, ndim) });
  const [shape, strides] = (["shape", "strides"] as const).map((field) =>
    Array.from({ length: ndim }, (_, axis) =>
      named(whole(field === "shape" ? LENGTHS : around(LENGTHS.hi)), `${axes}.${field}[${axis}]`),
    ),
  );
  for (const { code } of shape) pass.lastingLengths.add(code);
  const size = named(whole(LENGTHS), `(${shape.map(({ code }) => code).join(" * ")})`);
  return shapedMemory(address, shape, strides, size);
}

/** The nearest name that a kernel can have. */
export function allowedName(wanted: string): string {
  const name = wanted.slice(0, 200).replace(/\W/g, "_");
  if (!/^(?!cn_)[A-Za-z]/.test(name)) return `kernel_${name}`;
  return isReserved(name) ? `${name}_` : name;
}

export function translateKernel(parts: KernelParts): KernelText {
  const { fn, signature, checks } = parts;
  const subject = (owner: UserFunction | undefined): string =>
    allowedName(parts.name ?? (owner?.origin.variable || fn.name || "kernel"));
  const write = (pass: Pass, owner: UserFunction): Parameter[] => {
    const { node } = owner.parsed;
    const wanted =
      node.params.filter(({ type }) => type !== "RestElement" && type !== "AssignmentPattern").length - 1;
    if (wanted > signature.length)
      throw new Refusal(
        `The function has ${wanted} parameters after t, and the signature has ${signature.length}. Give each a type.`,
      );
    const parameters: Parameter[] = [];
    const given = signature.map((_, index) => {
      const pattern = node.params[index + 1];
      const target = pattern?.type === "AssignmentPattern" ? pattern.left : pattern;
      return target?.type === "Identifier" ? target.name : undefined;
    });
    const args = parameterNames(pass, given).map((name, at) =>
      argumentFor(pass, signature[at], { name, isNameless: given[at] === undefined }, parameters),
    );
    invoke(pass, { owner, node }, [threadOf(pass), ...args], "exits");
    return parameters;
  };
  const general = translate(subject, fn, parts.declaration, parts, write);
  const { owner, result } = general;
  let { pass, body } = general;
  const names = result.map(({ name }) => name);
  const assumptions = assumptionsFor(textOfLines(body, false), pass.divisors, names);
  if (assumptions !== undefined) {
    const usual = translate(subject, fn, parts.declaration, parts, (own) => {
      own.facts = assuming(own.facts, assumptions.bounds);
      for (const message of general.pass.messages) own.messages.push(message);
      own.lengths.push(...general.pass.lengths);
      return write(own, own.site.owner);
    });
    const both = eitherBody(assumptions, usual.body, body);
    if (both !== undefined) [pass, body] = [usual.pass, both];
  }
  const words = new Set(textOfLines(body, false).match(/\w+/g));
  // A kernel with no checks takes a length only if it uses it.
  const parameters = result.filter(
    ({ name, type }) => checks || typeof type !== "object" || type.kind !== "length" || words.has(name),
  );
  // Core shows no name that starts as the compiler's own do.
  const declared = ({ name, isNameless }: Parameter): string => (isNameless ? `__${name}` : name);
  const lines = [
    ...parameters
      .filter(({ isNameless }) => isNameless)
      .map((each) => ({ text: `const auto& ${each.name} = ${declared(each)};`, depth: 1 })),
    ...body,
  ];
  if (pass.messages.length > 0) {
    parameters.push({ cpp: "unsigned long long*", name: "cn_status", type: status(pass.messages) });
    const { lengths } = pass;
    const text = `cn_checks<${lengths.length || 1}> checks = {{cn_status, 1}, {${lengths.join(", ")}}};`;
    lines.unshift({ text, depth: 1 });
  }
  const name = subject(owner);
  const head = `extern "C" __global__ void ${name}(${parameters.map((each) => `${each.cpp} ${declared(each)}`).join(", ")})`;
  return {
    name,
    // A length or a shape is that of the pointer before it.
    signature: parameters.map(({ type }, at) =>
      typeof type === "object" && "index" in type ? { ...type, index: at - 1 } : type,
    ),
    library: { ...general.pass.library, ...pass.library },
    code: (located) => `${head} {\n${textOfLines(lines, located)}}`,
  };
}

/** The kernels after the definitions that they use. */
export function moduleText(kernels: readonly KernelText[], located: boolean): string {
  const code = kernels.map((each) => each.code(located)).join("\n");
  return withDefinitions(code, [...kernels.map(({ library }) => library), BIGINTS, JAVASCRIPT, THREADS]);
}
