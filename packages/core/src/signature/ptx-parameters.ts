/** What PTX tells of a kernel's parameter. */
export interface PtxParameter {
  readonly size: number;
  /** Only for an array of bytes, which is how a class is passed. */
  readonly alignment: number | undefined;
  /** Absent where the PTX has only bits, as it does for a struct. */
  readonly holds: "a float" | "an integer or a pointer" | undefined;
}

const ENTRY = /(\.extern\s+)?\.entry\s+([\w$%]+)\s*(?:\(([^)]*)\))?/g;
const HOLDS = {
  f: "a float",
  s: "an integer or a pointer",
  u: "an integer or a pointer",
  b: undefined,
} as const;

function entriesIn(ptx: string): RegExpExecArray[] {
  return [...ptx.replace(/\/\/.*|\/\*[\s\S]*?\*\/|"[^"\n]*"/g, "").matchAll(ENTRY)];
}

/** The kernels that PTX defines. */
export function kernelSymbolsIn(ptx: string): string[] {
  return [...new Set(entriesIn(ptx).flatMap(([, isExtern, symbol]) => (isExtern ? [] : symbol)))];
}

/** The parameters of each kernel, by its symbol. */
export function ptxParameters(ptx: string): Map<string, PtxParameter[]> {
  return new Map(
    entriesIn(ptx).map(([, , symbol, list = ""]) => [symbol, list.split(".param").slice(1).map(parameterOf)]),
  );
}

function parameterOf(declaration: string): PtxParameter {
  // The opaque types, such as `.texref`, are handles of 64 bits.
  const [, letter = "b", bits = 64] = /\.([bsuf])(\d+)\b/.exec(declaration) ?? [];
  const length = /\[\s*(\w+)\s*\]/.exec(declaration)?.[1];
  return {
    size: (Number(bits) / 8) * Number(length ?? 1),
    alignment: length === undefined ? undefined : Number(/\.align\s+(\d+)/.exec(declaration)?.[1] ?? 1),
    holds: length === undefined ? HOLDS[letter as keyof typeof HOLDS] : undefined,
  };
}
