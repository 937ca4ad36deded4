// NVRTC takes only device code, and nvcc gives that code much that NVRTC does not. A source that NVRTC refuses gets a
// second try, as nvcc would see it. One that it accepts pays nothing for this.
import { CompileError } from "../checks/errors.ts";
import type { Work } from "../platform/work.ts";
import { compileCuda } from "./compile-cuda.ts";
import type { Reads } from "./dependencies.ts";
import { compileAsNvccWould } from "./device-code/compile.ts";
import type { Unit } from "./includes.ts";
import type { Made, Output } from "./outputs.ts";
import type { Settings } from "./settings.ts";

/** Compiles CUDA C++ for one architecture, with or without the host's code in it. */
export function* compileFile(
  unit: Unit,
  settings: Settings,
  output: Output,
  reads: Reads | undefined,
): Work<Made> {
  try {
    return yield* compileCuda(unit, settings, output, reads);
  } catch (error) {
    const isFrontEnds =
      error instanceof CompileError &&
      error.call !== undefined &&
      /\(\d+\): .*error|At end of source/.test(error.log);
    if (!isFrontEnds) throw error;
    return yield* compileAsNvccWould(unit, settings, output, reads, error);
  }
}
