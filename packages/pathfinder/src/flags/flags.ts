import { lookUp, pieceNamed } from "../catalogue/index.ts";
import type { Piece } from "../catalogue/piece.ts";
import { type Context, checkChoice, show } from "../context.ts";
import type { BuildFlags } from "../types.ts";
import { Selection } from "./selection.ts";

/** What the static runtime takes from glibc before 2.34. */
const FOR_STATIC_RUNTIME = ["-ldl", "-lrt", "-lpthread"];

export function flagsFor(context: Context, names: readonly string[], isStatic: boolean): BuildFlags {
  const pieces = piecesNamed(names, isStatic);
  const { major, includePaths, runPaths, libraries: files } = new Selection(context, pieces);
  const libraries = [...files];
  const cflags = includePaths.map((folder) => `-I${folder}`);
  const system = pieces.some((piece) => piece.name === "cudart_static") ? FOR_STATIC_RUNTIME : [];
  const ldflags = context.windows ? libraries : [...linked(libraries), ...system, ...runPathFlags(runPaths)];
  return { major, includePaths, libraries, runPaths, cflags, ldflags };
}

function piecesNamed(names: readonly string[], isStatic: boolean): Piece[] {
  if (!Array.isArray(names) || names.length === 0) {
    throw new TypeError(`The names must be an array such as ["cudart", "cublas"], got ${show(names)}.`);
  }
  checkChoice("static", isStatic, [true, false]);
  const pieces = names.map(
    (name) =>
      lookUp("library", name) ??
      lookUp("static", name) ??
      lookUp("headers", name) ??
      pieceNamed("library", name),
  );
  const isRuntime = (piece: Piece) => piece.name.startsWith("cudart");
  if (isStatic && !pieces.some(isRuntime)) {
    throw new RangeError(`Only the runtime can be linked statically, and "cudart" is not among the names.`);
  }
  // A program with both forms would have two runtimes.
  const archive = pieceNamed("static", "cudart_static");
  return isStatic || pieces.includes(archive)
    ? pieces.map((piece) => (isRuntime(piece) ? archive : piece))
    : pieces;
}

/** Files go by their paths, since wheels have no `libcudart.so` for `-l` to find. Some linkers drop those that look unused. */
function linked(libraries: readonly string[]): string[] {
  return libraries.length > 0 ? ["-Wl,--push-state,--no-as-needed", ...libraries, "-Wl,--pop-state"] : [];
}

function runPathFlags(folders: readonly string[]): string[] {
  const unfit = folders.find((folder) => folder.includes(":"));
  if (unfit)
    throw new RangeError(`A run path cannot hold ${unfit}, which has a colon. Move or link that folder.`);
  // `-Wl` would split a path at its commas.
  return folders.length > 0 ? ["-Xlinker", `-rpath=${folders.join(":")}`] : [];
}
