import { nearest } from "../nearest.ts";
import type { Kind } from "../types.ts";
import { BITCODE, STATIC_LIBRARIES } from "./device-code.ts";
import { HEADERS } from "./headers.ts";
import { DRIVER_LIBRARIES, SEPARATE_LIBRARIES } from "./other-libraries.ts";
import type { Piece } from "./piece.ts";
import { TOOLKIT_LIBRARIES } from "./toolkit-libraries.ts";
import { TOOLS } from "./tools.ts";

export const CATALOGUE: Readonly<Record<Kind, readonly Piece[]>> = {
  library: [...TOOLKIT_LIBRARIES, ...SEPARATE_LIBRARIES, ...DRIVER_LIBRARIES],
  headers: HEADERS,
  tool: TOOLS,
  static: STATIC_LIBRARIES,
  bitcode: BITCODE,
};

export const NOUNS: Readonly<Record<Kind, string>> = {
  library: "library",
  headers: "header set",
  tool: "tool",
  static: "static library",
  bitcode: "bitcode library",
};

/** Every name of one kind that can be searched for. */
export function listNames(kind: Kind): string[] {
  if (!Object.hasOwn(CATALOGUE, kind)) {
    throw new RangeError(
      `The kind must be one of ${Object.keys(CATALOGUE).join(", ")}, got ${String(kind)}.`,
    );
  }
  return CATALOGUE[kind].map((piece) => piece.name);
}

export function pieceNamed(kind: Kind, name: string): Piece {
  const names = listNames(kind);
  if (typeof name !== "string") {
    throw new TypeError(`The name of a ${NOUNS[kind]} must be a string, got ${typeof name}.`);
  }
  const wanted = name.toLowerCase();
  const piece = CATALOGUE[kind].find((each) => each.name.toLowerCase() === wanted);
  if (piece) return piece;
  // People often give a file's name.
  const suggestion = nearest(wanted.replace(/^lib|(64_.*|\..*)$/g, ""), names);
  throw new RangeError(`Unknown ${NOUNS[kind]} ${JSON.stringify(name)}. Did you mean "${suggestion}"?`);
}
