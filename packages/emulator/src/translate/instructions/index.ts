import type { Translator } from "../op.ts";
import { isFloat } from "../types.ts";
import { ASYNCHRONOUS } from "./asynchronous.ts";
import { ATOMICS } from "./atomics.ts";
import { BITWISE } from "./bitwise.ts";
import { COMPARISONS } from "./compare.ts";
import { CONTROL } from "./control.ts";
import { convert } from "./convert.ts";
import { FLOAT_ARITHMETIC } from "./float.ts";
import { INTEGER_ARITHMETIC } from "./integer.ts";
import { MATRICES } from "./matrices.ts";
import { MEMORY } from "./memory.ts";
import { SYNCHRONISATION } from "./synchronise.ts";
import { TEXTURES } from "./textures.ts";

/** The translator for each instruction that is supported. */
export const INSTRUCTIONS = new Map<string, Translator>(
  [
    ASYNCHRONOUS,
    ATOMICS,
    BITWISE,
    COMPARISONS,
    CONTROL,
    INTEGER_ARITHMETIC,
    MATRICES,
    MEMORY,
    SYNCHRONISATION,
    TEXTURES,
    { cvt: convert },
  ].flatMap(Object.entries),
);

for (const [name, float] of Object.entries(FLOAT_ARITHMETIC)) {
  const integer = INSTRUCTIONS.get(name) ?? float;
  INSTRUCTIONS.set(name, (op) => (op.modifiers.some(isFloat) ? float : integer)(op));
}
