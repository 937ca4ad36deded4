import { type CParameter, typeOfTerm } from "./c-type.ts";
import { demangle, spell } from "./demangle.ts";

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
    name: demangled ? spell(demangled.name) : symbol,
    parameters: parameters?.every(({ type }) => type !== undefined) ? (parameters as CParameter[]) : null,
  };
}

/** The kernels that PTX defines. */
export function kernelSymbolsIn(ptx: string): string[] {
  const code = ptx.replace(/\/\/.*|\/\*[\s\S]*?\*\/|"[^"\n]*"/g, "");
  const entries = code.matchAll(/(\.extern\s+)?\.entry\s+([\w$%]+)/g);
  return [...new Set([...entries].filter((entry) => !entry[1]).map((entry) => entry[2]))];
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
  const short = groupBy(kernels, (kernel) => kernel.name.replace(/<.*/, "").replace(/.*::/, ""));
  for (const [expression, symbol] of Object.entries(symbols)) {
    const kernel = kernels.find((candidate) => candidate.symbol === symbol);
    if (kernel) full.set(expression, [kernel]);
  }
  return new Map([...short, ...full]);
}

function groupBy(
  kernels: readonly KernelInfo[],
  keyOf: (kernel: KernelInfo) => string,
): Map<string, KernelInfo[]> {
  const groups = new Map<string, KernelInfo[]>();
  for (const kernel of kernels) groups.set(keyOf(kernel), [...(groups.get(keyOf(kernel)) ?? []), kernel]);
  return groups;
}
