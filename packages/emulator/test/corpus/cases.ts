import type { Case } from "./case.ts";
import { INSTRUCTION_CASES } from "./instruction-cases.ts";
import { KERNEL_CASES } from "./kernel-cases.ts";
import { MATHS_CASES } from "./maths-cases.ts";
import { MATRIX_CASES } from "./matrix-cases.ts";
import { PROGRAM_CASES } from "./program-cases.ts";

/** By the name of the file that holds their recordings. */
export const CORPUS: Readonly<Record<string, readonly Case[]>> = {
  kernels: KERNEL_CASES,
  matrices: MATRIX_CASES,
  maths: MATHS_CASES,
  programs: PROGRAM_CASES,
  instructions: INSTRUCTION_CASES,
};
