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
  readonly declaration: string;
  readonly type: ParameterType;
  /** The name of a length, which a kernel with no checks takes only if it uses it. */
  readonly length?: string;
}

function argumentFor(pass: Pass, type: KernelParameterType, hint: string, parameters: Parameter[]): Value {
  const name = pass.name(hint);
  const kind = typeof type === "object" ? type.kind : undefined;
  if (kind !== "pointer" && kind !== "ndarray") {
    parameters.push({
      declaration: `${elementCpp(pass, type as FieldType)} ${name}`,
      type: type as FieldType,
    });
    const value = readElement(pass, type as FieldType, name, (path, shape, entries) =>
      create(pass, pass.memo.child(name + path), shape, entries),
    );
    return value.is === "scalar" && value.code === name ? named(value.type, name) : value;
  }
  const { target, const: isConst, ndim } = type as PointerType & { ndim?: number };
  if (target === "void") throw new Refusal('A pointer needs an element type. Write pointer("u8") for bytes.');
  const address = addressOf(pass, target, isConst, name);
  const declaration = `${isConst ? "const " : ""}${elementCpp(pass, target)}* ${name}`;
  parameters.push({ declaration, type: pointer(target, { const: isConst }) });
  if (ndim === undefined) {
    parameters.push({ declaration: `long long ${name}length`, type: lengthOf(0), length: `${name}length` });
    return flatMemory(address, named(whole(LENGTHS), `${name}length`));
  }
  parameters.push({ declaration: `cn_axes<${ndim}> ${name}axes`, type: stridesOf(0, ndim) });
  const [shape, strides] = (["shape", "strides"] as const).map((field) =>
    Array.from({ length: ndim }, (_, axis) =>
      named(whole(field === "shape" ? LENGTHS : around(LENGTHS.hi)), `${name}axes.${field}[${axis}]`),
    ),
  );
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
    const args = signature.map((type, index) => {
      const pattern = node.params[index + 1];
      return argumentFor(pass, type, pattern?.type === "Identifier" ? pattern.name : "argument", parameters);
    });
    invoke(pass, { owner, node }, [threadOf(pass), ...args], "exits");
    return parameters;
  };
  const general = translate(subject, fn, parts.declaration, parts, write);
  const { owner, result } = general;
  let { pass, body } = general;
  const names = result.map(({ declaration }) => declaration.replace(/.* /, ""));
  // Each copy would have shared memory of its own.
  const assumptions =
    pass.allocated.shared.size > 0
      ? undefined
      : assumptionsFor(textOfLines(body, false), pass.divisors, names);
  if (assumptions !== undefined) {
    const usual = translate(subject, fn, parts.declaration, parts, (own) => {
      own.facts = assuming(own.facts, assumptions.bounds);
      for (const message of general.pass.messages) own.messages.push(message);
      return write(own, own.site.owner);
    });
    [pass, body] = [usual.pass, eitherBody(assumptions, usual.body, body)];
  }
  const words = new Set(textOfLines(body, false).match(/\w+/g));
  const parameters = result.filter(({ length }) => checks || length === undefined || words.has(length));
  const lines = [...body];
  if (pass.messages.length > 0) {
    parameters.push({ declaration: "unsigned long long* status", type: status(pass.messages) });
    lines.unshift({ text: "cn_checks checks = {{status, 1}};", depth: 1 });
  }
  const name = subject(owner);
  const head = `extern "C" __global__ void ${name}(${parameters.map(({ declaration }) => declaration).join(", ")})`;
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
  return withDefinitions(code, [...kernels.map(({ library }) => library), JAVASCRIPT, THREADS]);
}
