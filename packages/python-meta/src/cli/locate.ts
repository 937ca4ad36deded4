import { explainSearch, listNames, type SearchKind } from "@cuda-node/pathfinder";

export interface LocateOptions {
  readonly major?: string;
  readonly kind?: SearchKind;
  readonly json?: boolean;
}

const KINDS: readonly SearchKind[] = ["library", "tool", "headers", "static", "bitcode"];

/** Prints a path and nothing else, so that a script can capture it. */
export function locate(name: string, options: LocateOptions): void {
  const major = options.major === undefined ? undefined : Number(options.major);
  const { found, message } = explainSearch(options.kind ?? kindOf(name), name, { major });
  if (options.json) console.log(JSON.stringify(found ? { ...found, major: found.major ?? null } : null));
  else if (found) console.log(found.path);
  if (!found) throw new Error(message);
}

function kindOf(name: string): SearchKind {
  const has = (kind: SearchKind) =>
    listNames(kind).some((known) => known.toLowerCase() === name.toLowerCase());
  return KINDS.find(has) ?? "library";
}
