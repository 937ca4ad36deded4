// LTO-IR becomes instructions only when it is linked, and the linker then goes by its own flags. So an image
// keeps the arithmetic that it was compiled for, as those flags.
import type { Image } from "./image.ts";
import type { CompileOptions } from "./options.ts";

const NO_FUSING = "-fma=0";

/** The linker's flags for what departs from the defaults. */
export function arithmeticOf(options: CompileOptions): string[] {
  const { flags = [] } = options;
  // NVRTC and NVVM spell them a little differently.
  const flagged = (name: string): boolean | undefined => {
    const flag = flags.findLast((each) => new RegExp(`^--?${name}=`).test(each));
    return flag === undefined ? undefined : /=(true|1)$/.test(flag);
  };
  const fastMath = options.fastMath || flags.some((flag) => /^--?use_fast_math$/.test(flag));
  const fma = flagged("fmad?") ?? options.fma ?? true;
  const flushToZero = flagged("ftz") ?? options.flushToZero ?? fastMath;
  const preciseDivision = flagged("prec-div") ?? options.preciseDivision ?? !fastMath;
  const preciseSqrt = flagged("prec-sqrt") ?? options.preciseSqrt ?? !fastMath;
  return [
    ...(fma ? [] : [NO_FUSING]),
    ...(flushToZero ? ["-ftz=1"] : []),
    ...(preciseDivision ? [] : ["-prec-div=0"]),
    ...(preciseSqrt ? [] : ["-prec-sqrt=0"]),
  ];
}

/** The images' flags for the settings that the link has none for. Where images differ, the more exact stands. */
export function arithmeticFor(images: readonly Image[], linkFlags: readonly string[]): string[] {
  const each = images.filter(({ kind }) => kind === "ltoir").map(({ arithmetic = [] }) => arithmetic);
  const settingOf = (flag: string): string => flag.split("=")[0];
  return [...new Set(each.flat())].filter(
    (flag) =>
      (flag === NO_FUSING || each.every((flags) => flags.includes(flag))) &&
      !linkFlags.some((given) => settingOf(given) === settingOf(flag)),
  );
}

export function isArithmetic(flag: string): boolean {
  return /^-(fma=0|ftz=1|prec-div=0|prec-sqrt=0)$/.test(flag);
}
