import { binaryFault } from "./binary.ts";
import { fs, path } from "./builtins.ts";
import { type Layout, MAJORS, type Piece } from "./catalogue/piece.ts";
import type { Context } from "./context.ts";
import { libraryNames, withoutVersion } from "./library-names.ts";
import { majorOf } from "./major.ts";
import type { Place } from "./places/place.ts";
import type { Found, SearchSource } from "./types.ts";

/** A find, with the installation that it is in. */
export interface Hit extends Found {
  readonly root: string;
  /** What led to the installation. Unlike `source`, it does not change when the file is loaded. */
  readonly rootSource: SearchSource;
}

/** The usable copies of a piece in one place, newest major first. */
export function probe(context: Context, piece: Piece, place: Place): Hit[] {
  const layout = context.layout(piece);
  if (!layout) return [];
  const first = piece.kind === "library" && place.libraries ? [place.libraries] : [];
  const folders = new Set([...first, ...context.expand(place.root, [...layout.wheels, ...layout.folders])]);
  const hits = [...folders].flatMap((folder) =>
    filesIn(context, piece, layout, folder)
      .filter((file) => isUsable(context, piece, file))
      .flatMap((file) => identify(context, piece, place, file, folder) ?? []),
  );
  return hits.sort((a, b) => (b.major ?? 0) - (a.major ?? 0));
}

function filesIn(context: Context, piece: Piece, layout: Layout, folder: string): string[] {
  const patterns = [...new Set(MAJORS.flatMap((major) => layout.files[major]))];
  if (piece.kind !== "library") return context.expand(folder, patterns);
  const stem = withoutVersion(patterns[0]);
  const relatives = context.disk
    .list(folder)
    .filter((name) => name.toLowerCase().startsWith(stem.slice(0, 4)));
  const names = libraryNames(context, relatives, patterns);
  for (const name of names.length === 0 ? relatives : []) {
    if (withoutVersion(name) === stem && /\d/.test(name)) {
      context.disk.passedOver.set(path.join(folder, name), `it is not from CUDA ${MAJORS.join(" or ")}`);
    }
  }
  return names.map((name) => path.join(folder, name));
}

const STUB = /[\\/]stubs[\\/][^\\/]+$/;
const COMPAT = /[\\/]compat([\\/]lib(\.real)?)?[\\/][^\\/]+$/;

/** Whether a file is fit to use. If not, the reason is kept. */
export function isUsable(context: Context, piece: Piece, file: string): boolean {
  const { disk } = context;
  const real = disk.real(file);
  const stats = real === undefined ? undefined : disk.attempt(file, () => fs.statSync(real));
  if (real === undefined || !stats) return false;
  const fault = (): string | undefined => {
    if (!stats.isFile()) return "it is not a file";
    if (STUB.test(real)) return "it is a stub, made only to link against";
    if (piece.origin === "driver" && COMPAT.test(real)) {
      return "it is a forward-compatibility driver, which fails on most GPUs and kernel modules";
    }
    if (piece.kind === "tool" && !context.windows && process.platform !== "win32" && !(stats.mode & 0o111)) {
      return "it is not executable";
    }
    // Windows on arm64 runs x64 programs too.
    const isCode = piece.kind === "library" || (piece.kind === "tool" && !context.windows);
    return isCode ? binaryFault(context, file, stats.size) : undefined;
  };
  const reason = fault();
  if (reason) disk.passedOver.set(file, reason);
  return !reason && !disk.refused.has(file);
}

/** Works out a file's major. Undefined when that is not one that the catalogue covers, or its name misleads. */
export function identify(
  context: Context,
  piece: Piece,
  place: Place,
  file: string,
  folder: string,
): Hit | undefined {
  const { major, really } = majorOf(context, piece, place.root, file, folder);
  if (really) {
    const fix = "Remove that file or link: one version of a library cannot stand in for another.";
    context.noteMistake(file, `it is really ${really}`, fix);
    context.mislabelled.set(piece.name, file);
    return undefined;
  }
  const found = piece.kind === "headers" ? folder : file;
  if (major !== undefined && !MAJORS.some((known) => known === major)) {
    context.disk.passedOver.set(found, `it is from CUDA ${major}`);
    return undefined;
  }
  return {
    name: piece.name,
    path: found,
    source: place.source,
    major,
    root: place.root,
    rootSource: place.source,
  };
}

/** The siblings that a library opens later by bare name. */
export function companionsOf(context: Context, piece: Piece, hit: Hit): string[] {
  const patterns = context.layout(piece)?.companions ?? [];
  const folder = path.dirname(context.disk.real(hit.path) ?? hit.path);
  return context.expand(
    folder,
    patterns.map((each) => each.replace("#", String(hit.major))),
  );
}
