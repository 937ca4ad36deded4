import { addon } from "@cuda-node/native/internal";
import { pieceNamed } from "./catalogue/index.ts";
import type { Piece } from "./catalogue/piece.ts";
import type { Context } from "./context.ts";
import { loadedHere } from "./loaded.ts";
import { companionsOf, type Hit, isUsable } from "./probe.ts";
import { LibraryNotFoundError, report, toFound } from "./report.ts";
import { Search } from "./search.ts";
import type { LoadedLibrary } from "./types.ts";

/** Loads the best copy of a library that the system accepts. */
export function load(context: Context, piece: Piece): LoadedLibrary {
  if (!context.native) {
    throw new RangeError(
      `A library for ${context.platform}-${context.arch} cannot be loaded on ${process.platform}-${process.arch}.`,
    );
  }
  const search = new Search(context, piece);
  const loaded = loadFirst(search);
  if (!loaded) throw new LibraryNotFoundError(piece.name, report(search, undefined));
  return loaded;
}

function loadFirst(search: Search): LoadedLibrary | undefined {
  for (const hit of search.hits()) {
    const loaded = loadCopy(search.context, search.piece, hit);
    if (loaded) return loaded;
  }
  return undefined;
}

function loadCopy(context: Context, piece: Piece, hit: Hit): LoadedLibrary | undefined {
  const real = context.disk.real(hit.path) ?? hit.path;
  const known = loadedHere.get(real);
  if (known) return { ...toFound(known), handle: known.handle };

  const missing = loadDependencies(context, piece, hit);
  const { open } = addon();
  try {
    // The system's loader goes by names, and would take that file.
    const impostor = missing.map((name) => context.mislabelled.get(name)).find(Boolean);
    if (impostor) throw new Error(`${impostor} is the wrong version`);
    openCompanions(context, piece, hit);
    // Some separate products leave symbols for their dependencies to supply. The compilers need none,
    // and the two majors' copies export the same names.
    const global = piece.origin !== "driver" && piece.name !== "nvrtc" && !piece.matchesNvrtc;
    const handle = open(hit.path, { global, deepBind: piece.deepBind ?? false });
    loadedHere.set(real, { ...hit, handle });
    return { ...toFound(hit), handle };
  } catch (error) {
    const hint = missing.length > 0 ? ` (it needs ${missing.join(" and ")}, which could not be loaded)` : "";
    context.disk.passedOver.set(hit.path, `it did not load: ${(error as Error).message.trim()}${hint}`);
    return undefined;
  }
}

/** Returns the needed libraries that are missing. The system has the last word: some builds do without. */
function loadDependencies(context: Context, piece: Piece, dependent: Hit): string[] {
  const loads = (name: string) => loadFirst(new Search(context, pieceNamed("library", name), { dependent }));
  const missing = (piece.needs ?? []).filter((name) => !loads(name));
  for (const name of piece.wants ?? []) loads(name);
  return missing;
}

// NVRTC opens its builtins by bare name later, and cuDNN its parts, so they must already be in the process.
function openCompanions(context: Context, piece: Piece, hit: Hit): void {
  for (const file of companionsOf(context, piece, hit)) {
    if (!isUsable(context, piece, file)) throw new Error(`${file} is damaged`);
    addon().open(file, {});
  }
}
