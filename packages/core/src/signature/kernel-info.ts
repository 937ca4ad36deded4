import { groupBy } from "../platform/groups.ts";
import { type CParameter, typeOfTerm } from "./c-type.ts";
import { demangle, nameOfSymbol } from "./demangle.ts";
import { bareName } from "./names.ts";
import { spell } from "./term.ts";

/** A kernel in compiled code. */
export interface KernelInfo {
  /** The name in the code, which is mangled unless the kernel is `extern "C"`. */
  readonly symbol: string;
  /** The C++ name, with its namespaces and template arguments. */
  readonly name: string;
  /** `null` when nothing tells their types. */
  readonly parameters: readonly CParameter[] | null;
}

/** What the symbol alone tells, which for most C++ kernels is everything. */
export function kernelFromSymbol(symbol: string): KernelInfo {
  const demangled = demangle(symbol);
  const parameters = demangled?.parameters?.map((term) => ({
    spelling: spell(term),
    type: typeOfTerm(term),
  }));
  return {
    symbol,
    name: demangled ? spell(demangled.name) : nameOfSymbol(symbol),
    parameters: parameters?.every(({ type }) => type !== undefined) ? (parameters as CParameter[]) : null,
  };
}

/** Its C++ name, also with the parameters that tell overloads apart, each beside its symbol. */
export function namesOf({ name, symbol, parameters }: KernelInfo): [name: string, symbol: string][] {
  const list = parameters?.map(({ spelling }) => spelling).join(", ");
  return (list === undefined ? [name] : [name, `${name}(${list})`]).map((each) => [each, symbol]);
}

/**
 * The kernels under each name that a user may call them by: the C++ name, the expression that
 * instantiated it, and, where that is not taken, the name without namespaces or template arguments.
 * A name with several kernels is overloaded.
 */
export function kernelsByName(
  kernels: readonly KernelInfo[],
  symbols: Readonly<Record<string, string>>,
): Map<string, KernelInfo[]> {
  const full = groupBy(kernels, (kernel) => kernel.name);
  const short = groupBy(kernels, (kernel) => bareName(kernel.name));
  const bySymbol = new Map(kernels.map((kernel) => [kernel.symbol, kernel]));
  for (const [expression, symbol] of Object.entries(symbols)) {
    const kernel = bySymbol.get(symbol);
    if (kernel) full.set(expression, [kernel]);
  }
  return new Map([...short, ...full]);
}
