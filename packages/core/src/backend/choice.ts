import type { Major } from "./port.ts";

/** What the choice of major depends on. */
export interface Facts {
  readonly pinned: Major | undefined;
  /** Absent when there is no working driver, which does not stop a compile. */
  readonly hardware: { readonly driverVersion: number; readonly oldestGpu: number } | undefined;
  bindingsProblem(major: Major): string | undefined;
  hasCompiler(major: Major): boolean;
}

export interface Choice {
  /** Absent when neither major can be used. */
  readonly major: Major | undefined;
  /** Why each major was taken or passed over, a line each. */
  readonly reasons: readonly string[];
}

/** The compute capability, times ten, from which each major compiles for a GPU. */
const OLDEST_GPU = { 12: 50, 13: 75 };

/** The newest major that is installed and that the driver and GPUs support, preferring one with a compiler. */
export function chooseMajor(facts: Facts): Choice {
  const reasons: string[] = [];
  const usable = (facts.pinned ? [facts.pinned] : ([13, 12] as const)).filter((major) => {
    const problem = facts.bindingsProblem(major) ?? hardwareProblem(major, facts);
    if (problem !== undefined) reasons.push(`CUDA ${major}: ${problem}`);
    return problem === undefined;
  });
  if (usable.length === 0) return { major: undefined, reasons };

  const major = (usable.length > 1 && usable.find(facts.hasCompiler)) || usable[0];
  if (major !== usable[0]) reasons.push(`CUDA ${usable[0]}: its compiler is not installed.`);
  const why = facts.pinned ? "pinned by CUDA_NODE_MAJOR or configure()" : "the newest that suits";
  return { major, reasons: [...reasons, `CUDA ${major}: chosen, as ${why}.`] };
}

function hardwareProblem(major: Major, { hardware, pinned }: Facts): string | undefined {
  if (hardware === undefined) return undefined;
  if (hardware.driverVersion < major * 1000) {
    return `the driver supports only CUDA ${formatVersion(hardware.driverVersion)}. Update the NVIDIA driver.`;
  }
  // A pin stands, since precompiled code still runs, and so does the machine's newer GPU.
  if (pinned || hardware.oldestGpu >= OLDEST_GPU[major]) return undefined;
  return `it needs compute capability ${OLDEST_GPU[major] / 10}, and a GPU here has ${hardware.oldestGpu / 10}.`;
}

/** 12090 is "12.9". */
export function formatVersion(version: number): string {
  return `${Math.floor(version / 1000)}.${Math.floor((version % 1000) / 10)}`;
}
