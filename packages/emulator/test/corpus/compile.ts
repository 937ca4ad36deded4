import * as nvrtc12 from "@cuda-node/bindings-12/nvrtc";
import * as nvrtc13 from "@cuda-node/bindings-13/nvrtc";
import { findToolchain } from "@cuda-node/pathfinder";
import type { Source } from "./case.ts";

export const MAJORS = [12, 13] as const;
export type Major = (typeof MAJORS)[number];
export const NVRTC = { 12: nvrtc12, 13: nvrtc13 };

/** The PTX that a real NVRTC makes of a source. */
export function toPtx(
  { name, language, text }: Source,
  major: Major,
  options: readonly string[] = [],
): string {
  if (language === "ptx") return text;
  const nvrtc = NVRTC[major];
  const includes = findToolchain({ major })?.includePaths.map((path) => `-I${path}`) ?? [];
  const architecture = options.some((option) => option.startsWith("-arch")) ? [] : ["-arch=compute_90"];
  const program = nvrtc.createProgram(text, name, [], []);
  try {
    nvrtc.compileProgram(program, [
      ...architecture,
      "-std=c++17",
      "--device-int128",
      ...includes,
      ...options,
    ]);
    return nvrtc.getPTX(program);
  } catch (cause) {
    throw new Error(nvrtc.getProgramLog(program), { cause });
  } finally {
    nvrtc.destroyProgram(program);
  }
}

/** Calls `make` once for each source. */
export function perSource<Made>(make: (source: Source) => Made): (source: Source) => Made {
  const made = new Map<Source, Made>();
  return (source) => {
    if (!made.has(source)) made.set(source, make(source));
    return made.get(source) as Made;
  };
}
