// What a function takes and gives, as its caller sees it.
import type { PlannedArgument, PlannedFunction } from "../plan/functions.ts";
import type { LibraryPlan } from "../plan/index.ts";
import { functionName, identifier } from "../plan/names.ts";

export const bySlot = (fn: PlannedFunction): PlannedArgument[] =>
  fn.arguments.toSorted((a, b) => a.slot - b.slot);
export const inputsOf = (fn: PlannedFunction): PlannedArgument[] =>
  bySlot(fn).filter(({ input }) => input !== undefined);
export const outputsOf = (fn: PlannedFunction): PlannedArgument[] =>
  bySlot(fn).filter(({ output, explains }) => output !== undefined && explains !== "only");
export const parameterName = ({ name, codec }: PlannedArgument): string =>
  codec.startsWith("$.kernelArguments") ? "args" : identifier(name);

/** The name that a function has here, from its C name without the prefix. */
export const exportedName = (stem: string): string => functionName(stem, "");

export function resultType(fn: PlannedFunction): string {
  const outputs = outputsOf(fn);
  if (outputs.length === 0) return fn.notReady === undefined ? "void" : "boolean";
  if (outputs.length === 1) return outputs[0].output as string;
  return `{ ${outputs.map(({ outputName, output }) => `${outputName}: ${output}`).join("; ")} }`;
}

export function head(fn: PlannedFunction): string {
  const generics = fn.arguments.flatMap(({ generic }) => generic ?? []);
  const parameters = inputsOf(fn).map((argument) => `${parameterName(argument)}: ${argument.input}`);
  return `${fn.name}${generics.length > 0 ? `<${generics.join(", ")}>` : ""}(${parameters.join(", ")})`;
}

export const signatureOf = (fn: PlannedFunction): string => `${head(fn)}: ${resultType(fn)}`;

export function releasedSlot(plan: LibraryPlan, fn: PlannedFunction): number | undefined {
  return plan.releasing.has(fn.name) ? fn.declared.parameters.length - 1 : undefined;
}

export function inputList(fn: PlannedFunction): string {
  const all = inputsOf(fn).map(parameterName).join(", ");
  const given = fn.arguments.filter(({ input, from }) => input !== undefined || from);
  return `[${given.map((argument) => (argument.from ? `${exportedName(argument.from)}(${all})` : parameterName(argument))).join(", ")}]`;
}
