import { together, type Work } from "../platform/work.ts";
import { withDeclared } from "../signature/declared.ts";
import { guessDefinitions } from "../signature/definition-scan.ts";
import { withParameterNames } from "../signature/parameter-names.ts";
import { scan } from "../signature/source-scan.ts";
import { virtualOf } from "./architecture.ts";
import { refuseUndefined } from "./definitions.ts";
import type { Reads } from "./dependencies.ts";
import { refuseDeepExpansion } from "./expansion.ts";
import { ptxImage } from "./image.ts";
import type { Unit } from "./includes.ts";
import { ownTurn } from "./jobs.ts";
import { refuseDeepNesting } from "./nesting.ts";
import { flagsFor, knownFlags, type NvrtcRequest, runNvrtc } from "./nvrtc.ts";
import type { Made, Output } from "./outputs.ts";
import { Prober } from "./prober.ts";
import type { Settings } from "./settings.ts";

/** In each of NVRTC's spellings, since `flags` may hold any of them. */
const RELOCATABLE = /^-+((relocatable-device-code|rdc)=true|device-c|dc)$/;
const EXTENSIBLE = /^-+(extensible-whole-program|ewp)$/;

export function isRelocatable(flags: readonly string[], { kind }: Pick<Output, "kind">): boolean {
  return kind === "ltoir" || flags.some((flag) => RELOCATABLE.test(flag));
}

/** Compiles CUDA C++ for one architecture, with the types of its kernels and variables. */
export function* compileCuda(
  unit: Unit,
  settings: Settings,
  { kind, arch }: Output,
  reads: Reads | undefined,
): Work<Made & { readonly ptx: string }> {
  yield* ownTurn();
  for (const [index, file] of [unit.name, ...unit.files].entries())
    refuseDeepNesting(file, unit.codes[index]);
  const flags = yield* flagsFor(unit, settings.flags);
  const plain = {
    unit,
    appendix: "",
    expressions: settings.instantiate,
    precompiledHeaders: settings.precompiledHeaders,
    reads,
  };
  const toPtx = [...flags, `--gpu-architecture=${virtualOf(arch)}`];
  const relocatable = isRelocatable(flags, { kind });
  const scanned = scan(unit.codes, flags);
  const definitions = guessDefinitions(scanned);
  const parseOnly: NvrtcRequest = {
    ...plain,
    kind: "nothing",
    flags: yield* knownFlags([...toPtx, "--fdevice-syntax-only"]),
  };
  yield* refuseDeepExpansion(parseOnly, scanned);
  const prober = new Prober(parseOnly, scanned, definitions);

  // LTO-IR does not show its kernels, so they are read from PTX made beside it.
  const request: NvrtcRequest =
    kind === "ltoir"
      ? { ...plain, kind: "ptx", flags: [...new Set([...toPtx, "--relocatable-device-code=true"])] }
      : { ...plain, kind, flags: [...flags, `--gpu-architecture=${arch}`] };
  const [main, lto] = yield* together([
    settings.signatures ? runNvrtc(request) : prober.compile(request),
    ...(kind === "ltoir" ? [runNvrtc({ ...plain, kind, flags: [...toPtx, "--dlink-time-opt"] })] : []),
  ]);
  const symbols = Object.fromEntries(
    settings.instantiate.map((name) => [name, main.lowered.get(name) as string]),
  );
  const ptx = ptxImage(main.ptx);
  if (kind === "ptx" && !relocatable && !flags.some((flag) => EXTENSIBLE.test(flag))) {
    refuseUndefined(`${unit.name} did not compile`, ptx, " Code for `link` needs { relocatable: true }.");
  }
  const found = ptx.kernels ?? [];
  const known = settings.signatures ? withDeclared(settings.signatures, found, symbols, main.ptx) : found;
  const learnt = yield* prober.complete(known, ptx.globals ?? [], symbols);
  const kernels = withParameterNames(learnt.kernels, scanned, definitions);
  const { bytes } = kind === "ptx" ? ptx : (lto ?? main);
  const arithmetic = kind === "ltoir" ? settings.arithmetic : undefined;
  return {
    image: { ...ptx, kind, archs: [arch], bytes, ...learnt, kernels, relocatable, arithmetic },
    log: main.log,
    ptx: main.ptx,
  };
}
