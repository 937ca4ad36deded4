import type { Translator } from "../op.ts";
import { isFloat } from "../types.ts";
import { ATOMICS } from "./atomics.ts";
import { BITWISE } from "./bitwise.ts";
import { COMPARISONS } from "./compare.ts";
import { CONTROL } from "./control.ts";
import { convert } from "./convert.ts";
import { FLOAT_ARITHMETIC } from "./float.ts";
import { INTEGER_ARITHMETIC } from "./integer.ts";
import { MEMORY } from "./memory.ts";
import { SYNCHRONISATION } from "./synchronise.ts";

/** The translator for each instruction that is supported. */
export const INSTRUCTIONS = new Map<string, Translator>(
  [
    ATOMICS,
    BITWISE,
    COMPARISONS,
    CONTROL,
    INTEGER_ARITHMETIC,
    MEMORY,
    SYNCHRONISATION,
    { cvt: convert },
  ].flatMap(Object.entries),
);

for (const [name, float] of Object.entries(FLOAT_ARITHMETIC)) {
  const integer = INSTRUCTIONS.get(name) ?? float;
  INSTRUCTIONS.set(name, (op) => (op.modifiers.some(isFloat) ? float : integer)(op));
}
