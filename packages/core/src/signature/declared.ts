// Signatures that the user gives with the source, in place of those that the compiler would be asked for.
import { describe, suggest } from "../checks/misuse.ts";
import { difference } from "../elements/compatibility.ts";
import { layoutOf } from "../elements/element-types.ts";
import type { Layout } from "../elements/layout.ts";
import type { ArgumentOf, FieldType } from "../elements/types.ts";
import { type CParameter, type CType, layoutOfCType } from "./c-type.ts";
import { type Implicit, type ParameterType, readSignature } from "./implicit.ts";
import { type KernelInfo, kernelsByName } from "./kernel-info.ts";
import { type PtxParameter, ptxParameters } from "./ptx-parameters.ts";
import { parameterLabel } from "./slots.ts";

/** The arguments of a kernel with a declared signature. Implicit parameters take none. */
export type ArgumentsOf<Signature extends readonly ParameterType[]> = Signature extends readonly FieldType[]
  ? { [K in keyof Signature]: ArgumentOf<Signature[K]> }
  : Explicit<Signature>;

type Explicit<Signature, Done extends unknown[] = []> = Signature extends readonly [
  infer First,
  ...infer Rest,
]
  ? Explicit<Rest, [First] extends [Implicit] ? Done : [...Done, ArgumentOf<First>]>
  : Signature extends readonly []
    ? Done
    : [...Done, ...unknown[]];

/** A parameter as compiled code holds it, once a signature may have been declared for it. */
export interface DeclaredParameter extends CParameter {
  readonly implicit?: Implicit;
}

/** The parameters of each kernel, by the name that the user gave it. */
export type Declarations = readonly (readonly [name: string, parameters: readonly DeclaredParameter[]])[];

/** Checks a signature, and gives it in the form that saved code holds. */
export function declaredParameters(subject: string, signature: unknown): DeclaredParameter[] {
  return readSignature(subject, signature).map(({ type, implicit }, index) => ({
    spelling: layoutOf(type, `${subject}[${index}]`).name,
    type: cTypeOf(type),
    implicit,
  }));
}

function cTypeOf(type: FieldType): CType {
  if (typeof type === "string") {
    const [lane, length] = type.split(/x(?=\d$)/);
    return length ? { kind: "vector", type: lane, length: Number(length) } : { kind: "scalar", type };
  }
  switch (type.kind) {
    case "pointer":
      return {
        kind: "pointer",
        target: type.target === "void" ? null : cTypeOf(type.target),
        const: type.const,
      };
    case "array":
      return { kind: "array", element: cTypeOf(type.element), length: type.length };
    case "struct": {
      const { name, size, alignment, offsets } = type;
      const fields = Object.entries(type.fields).map(([name, field]) => ({
        name,
        offset: offsets[name],
        type: cTypeOf(field),
      }));
      return { kind: "struct", name, size, alignment, fields, complete: true };
    }
  }
}

/** The kernels with their declared parameters, once those agree with all that the symbols and the PTX tell. */
export function withDeclared(
  declarations: Declarations,
  kernels: readonly KernelInfo[],
  symbols: Readonly<Record<string, string>>,
  ptx: string,
): KernelInfo[] {
  const byName = kernelsByName(kernels, symbols);
  const bySymbol = new Map(kernels.map((kernel) => [kernel.symbol, kernel]));
  const inPtx = ptxParameters(ptx);
  for (const [name, parameters] of declarations) {
    const candidates = byName.get(name) ?? kernels.filter(({ symbol }) => symbol === name);
    const declared = parameters.map(({ type }) => layoutOfCType(type));
    const problems = candidates.map(
      (kernel) =>
        (kernel.parameters && signatureDifference(kernel.parameters, declared)) ||
        ptxDifference(inPtx.get(kernel.symbol) ?? [], declared),
    );
    const fitting = candidates.filter((_, index) => problems[index] === undefined);
    if (fitting.length !== 1) throw refusal(name, problems, [...byName.keys()]);
    const [kernel] = fitting;
    // A symbol that tells the parameters leaves only what a `void*` holds to be said.
    const merged = parameters.map((parameter, index) => {
      const told = kernel.parameters?.[index];
      const isTold = told && !told.isOutline && (told.type.kind !== "pointer" || told.type.target);
      return isTold ? { ...told, implicit: parameter.implicit } : parameter;
    });
    bySymbol.set(kernel.symbol, { ...kernel, parameters: merged });
  }
  return [...bySymbol.values()];
}

function refusal(name: string, problems: readonly (string | undefined)[], names: string[]): TypeError {
  const reason =
    problems.length === 0
      ? `the code has no kernel ${describe(name)}.${suggest(name, names)}`
      : problems.length === 1
        ? `${name}: ${problems[0]}.`
        : `${describe(name)} names ${problems.length} kernels. Give a full name, a symbol, or a signature that fits one.`;
  return new TypeError(`compile: signatures: ${reason}`);
}

/** How a declared signature departs from the compiler's, if it does. */
export function signatureDifference(
  compiled: readonly CParameter[],
  declared: readonly Layout[],
): string | undefined {
  if (compiled.length !== declared.length) return countDifference(declared.length, compiled.length);
  for (const [index, parameter] of compiled.entries()) {
    if (parameter.isOutline) continue;
    const problem = difference(layoutOfCType(parameter.type), declared[index]);
    if (problem !== undefined)
      return `${parameterLabel(index, parameter)} is declared differently: ${problem}`;
  }
  return undefined;
}

export function countDifference(declared: number, actual: number): string {
  return `the signature has ${declared} parameter${declared === 1 ? "" : "s"}, and the kernel has ${actual}`;
}

function ptxDifference(actual: readonly PtxParameter[], declared: readonly Layout[]): string | undefined {
  if (actual.length !== declared.length) return countDifference(declared.length, actual.length);
  for (const [index, { name, kind, size }] of declared.entries()) {
    const parameter = actual[index];
    if (parameter.size !== size)
      return `parameter ${index + 1} has ${parameter.size} bytes in the kernel, and ${name} has ${size}`;
    const holds = /^f(32|64)$/.test(name)
      ? "a float"
      : kind === "pointer" || /^[iu]\d+$/.test(name)
        ? "an integer or a pointer"
        : undefined;
    if (holds && parameter.holds && holds !== parameter.holds)
      return `parameter ${index + 1} is ${parameter.holds} in the kernel, and not ${name}`;
  }
  return undefined;
}
