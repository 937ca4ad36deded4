import { type Headers, readHeader } from "./headers.ts";

/** What `cuGetProcAddress` gives for a name, from one version on. */
export interface EntryPoint {
  readonly name: string;
  readonly version: number;
  readonly perThread: boolean;
  readonly symbol: string;
  readonly typedef: string;
}

/**
 * The driver's entry points, from the names of the `PFN_` typedefs alone: a function's nth version is its
 * symbol `_vn`. The generator gets there another way, by comparing signatures.
 */
export function entryPoints(headers: Headers): EntryPoint[] {
  const text = (headers.library.typedefHeaders ?? []).map((name) => readHeader(headers, name)).join("");
  // CUDA 12.9 leaves the version off two typedefs, and has it only in the macros that name them.
  const matches = [...text.matchAll(/\b(PFN_(\w+?)_v(\d{4,})(_ptsz|_ptds)?)\b/g)];
  const typedefs = [...new Map(matches.map((match) => [match[1], match])).values()].map(
    ([, typedef, name, version, suffix = ""]) => ({ typedef, name, version: Number(version), suffix }),
  );
  return typedefs.map(({ typedef, name, version, suffix }) => {
    const revision = typedefs.filter((t) => t.name === name && !t.suffix && t.version <= version).length;
    const symbol = `${name}${revision > 1 ? `_v${revision}` : ""}${suffix}`;
    return { name, version, perThread: suffix !== "", symbol, typedef };
  });
}
