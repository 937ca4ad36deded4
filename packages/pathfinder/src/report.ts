import { CudaError, keepNames } from "@cuda-node/native/internal";
import { NOUNS } from "./catalogue/index.ts";
import type { Hit } from "./probe.ts";
import { remedy } from "./remedy.ts";
import type { Search } from "./search.ts";
import type { Found, PassedOver, SearchedPlace, SearchReport } from "./types.ts";

/** No copy of a library could be loaded. The message says where it was sought, and how to get it. */
export class LibraryNotFoundError extends CudaError {
  override name = "LibraryNotFoundError";
  /** The catalogue's name for the library. */
  readonly library: string;
  readonly searched: readonly SearchedPlace[];
  readonly passedOver: readonly PassedOver[];

  constructor(library: string, report: Omit<SearchReport, "found">) {
    super("ERR_LIBRARY_NOT_FOUND", report.message);
    this.library = library;
    this.searched = report.searched;
    this.passedOver = report.passedOver;
  }
}

export function toFound({ name, path, source, major }: Hit): Found {
  return { name, path, source, major };
}

export function report(search: Search, hit: Hit | undefined, fix?: string): SearchReport {
  const passedOver = [...search.context.disk.passedOver].map(([path, reason]) => ({ path, reason }));
  const lines = [
    hit ? `Found ${subject(search)} at ${hit.path} (${hit.source}).` : `Could not find ${subject(search)}.`,
    ...section(
      "Searched:",
      search.searched.map(({ path, source }) => `${path} (${source})`),
    ),
    ...section(
      "Passed over:",
      passedOver.map(({ path, reason }) => `${path}: ${reason}`),
    ),
    ...(hit ? [] : [fix ?? remedy(search)]),
  ];
  return { found: hit && toFound(hit), searched: search.searched, passedOver, message: lines.join("\n") };
}

function subject({ context, piece, major }: Search): string {
  const files = context.layout(piece)?.files;
  const names = files && new Set(major === 12 || major === 13 ? files[major] : [...files[13], ...files[12]]);
  const spelt = names ? ` (${[...names].join(", ")})` : "";
  if (piece.origin === "driver") return `the NVIDIA driver's library ${piece.name}${spelt}`;
  return `the ${NOUNS[piece.kind]} ${piece.name}${major ? ` for CUDA ${major}` : ""}${spelt}`;
}

function section(title: string, items: readonly string[]): string[] {
  return items.length > 0 ? [title, ...items.map((item) => `  ${item}`)] : [];
}

keepNames({ LibraryNotFoundError });
