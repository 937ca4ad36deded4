import { nearest } from "../nearest.ts";
import type { SearchKind } from "../types.ts";
import { bitcode, staticLibraries } from "./device-code.ts";
import { headerSets } from "./headers.ts";
import { driverLibraries, separateLibraries } from "./other-libraries.ts";
import type { Piece } from "./piece.ts";
import { toolkitLibraries } from "./toolkit-libraries.ts";
import { tools } from "./tools.ts";

// Building every entry takes longer than a search, so each group waits until it is asked for.
const GROUPS: Readonly<Record<SearchKind, readonly (() => Piece[])[]>> = {
  library: [toolkitLibraries, driverLibraries, separateLibraries].map(once),
  headers: [once(headerSets)],
  tool: [once(tools)],
  static: [once(staticLibraries)],
  bitcode: [once(bitcode)],
};

export const KINDS = Object.keys(GROUPS) as SearchKind[];

export const NOUNS: Readonly<Record<SearchKind, string>> = {
  library: "library",
  headers: "header set",
  tool: "tool",
  static: "static library",
  bitcode: "bitcode library",
};

/** Every name of one kind that can be searched for. */
export function listNames(kind: SearchKind): string[] {
  return piecesOf(kind).map((piece) => piece.name);
}

export function piecesOf(kind: SearchKind): Piece[] {
  return groupsOf(kind).flatMap((group) => group());
}

export function pieceNamed(kind: SearchKind, name: string): Piece {
  const piece = lookUp(kind, name);
  if (piece) return piece;
  throw new RangeError(
    `Unknown ${NOUNS[kind]} ${JSON.stringify(name)}. Did you mean ${suggest(kind, name.toLowerCase())}?`,
  );
}

export function lookUp(kind: SearchKind, name: string): Piece | undefined {
  const groups = groupsOf(kind);
  if (typeof name !== "string") {
    throw new TypeError(`The name of a ${NOUNS[kind]} must be a string, got ${typeof name}.`);
  }
  const wanted = name.toLowerCase();
  for (const group of groups) {
    const piece = group().find((each) => each.name.toLowerCase() === wanted || each.alias === wanted);
    if (piece) return piece;
  }
  return undefined;
}

/** The nearest name of any kind, with ties going to the kind that was asked for. */
function suggest(kind: SearchKind, name: string): string {
  // People often give a file's name.
  const bare = name.replace(/^lib|(64_.*|\..*)$/g, "");
  const pieces = [kind, ...KINDS].flatMap(piecesOf);
  const names = pieces.map((piece) => piece.name);
  const best = pieces[names.indexOf(nearest(bare, names))];
  return `${best.kind === kind ? "" : `the ${NOUNS[best.kind]} `}"${best.name}"`;
}

function groupsOf(kind: SearchKind): readonly (() => Piece[])[] {
  if (!KINDS.includes(kind))
    throw new RangeError(`The kind must be one of ${KINDS.join(", ")}, got ${String(kind)}.`);
  return GROUPS[kind];
}

function once(build: () => Piece[]): () => Piece[] {
  let pieces: Piece[] | undefined;
  return () => (pieces ??= build());
}
