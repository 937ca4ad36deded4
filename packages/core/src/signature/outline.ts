// A symbol only names a class or an enum, and foreign code has no source to ask. PTX tells enough to pass one.
import { type CParameter, type CType, isConst, typeOfTerm } from "./c-type.ts";
import { demangle } from "./demangle.ts";
import type { KernelInfo } from "./kernel-info.ts";
import { type PtxParameter, ptxParameters } from "./ptx-parameters.ts";
import { isAddress, spell, type Term, unpack } from "./term.ts";

/** The kernels, with an outline for each parameter whose type the symbol does not describe. */
export function withOutlines(kernels: readonly KernelInfo[], ptx: string): readonly KernelInfo[] {
  if (kernels.every(({ parameters }) => parameters)) return kernels;
  const inPtx = ptxParameters(ptx);
  return kernels.map((kernel) => {
    const { name, parameters: terms } = (!kernel.parameters && demangle(kernel.symbol)) || {};
    const slots = inPtx.get(kernel.symbol);
    if (terms === undefined || terms.length !== slots?.length) return kernel;
    const args = name?.kind === "template" ? unpack(name.args) : [];
    const parameters = terms.map((term, index) => {
      const told = typeOfTerm(term);
      const type = told ?? outlineOf(term, slots[index], args);
      return type && { spelling: spell(term), type, ...(!told && { isOutline: true }) };
    });
    return parameters.every(Boolean) ? { ...kernel, parameters: parameters as CParameter[] } : kernel;
  });
}

/** `args` are the kernel's template arguments. */
function outlineOf(term: Term, slot: PtxParameter, args: readonly Term[]): CType | undefined {
  const { size, alignment, holds } = slot;
  if (term.kind === "qualified") return outlineOf(term.of, slot, args);
  if (isAddress(term)) return { kind: "pointer", target: null, const: isConst(term.of) };
  if (term.kind !== "name" && term.kind !== "template") return undefined;
  if (alignment !== undefined)
    return { kind: "struct", name: spell(term), size, alignment, fields: [], complete: false };
  if (holds === "a float") return { kind: "scalar", type: `f${size * 8}` };
  // `typename T::type` may be any integer, or a pointer. Any other name is an enum's.
  const { scope } = term.kind === "name" ? term : { scope: term };
  const mayBeAlias = !args.includes(term) && scope !== undefined && dependsOn(scope, args);
  return mayBeAlias ? undefined : { kind: "scalar", type: size === 1 ? "u8" : `i${size * 8}` };
}

function dependsOn(scope: Term, args: readonly Term[]): boolean {
  if (scope.kind !== "name" || args.includes(scope)) return true;
  return scope.scope !== undefined && dependsOn(scope.scope, args);
}
