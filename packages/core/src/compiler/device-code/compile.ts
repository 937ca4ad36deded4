import { CompileError } from "../../checks/errors.ts";
import type { Work } from "../../platform/work.ts";
import { aboutMissing } from "../advice.ts";
import { virtualOf } from "../architecture.ts";
import { compileCuda, isRelocatable } from "../compile-cuda.ts";
import type { Reads } from "../dependencies.ts";
import { compileError, parseDiagnostics } from "../diagnostics.ts";
import type { Unit } from "../includes.ts";
import { ownTurn } from "../jobs.ts";
import { flagsFor } from "../nvrtc.ts";
import type { Made, Output } from "../outputs.ts";
import { preprocess } from "../preprocess.ts";
import type { Settings } from "../settings.ts";
import { compileDeviceCode } from "./attempts.ts";
import type { Failure } from "./recovery.ts";

/** Each error shows something to take out. By default a run stops at 100, and gives only 10 steps of what led to one. */
const ALL_ERRORS = ["-Xcudafe=--error_limit=20000", "-Xcudafe=--context_limit=0"];
/** nvcc takes `{ .x = 1 }` before C++20 too. */
const DESIGNATOR = /\{\s*\.\s*[A-Za-z_]\w*\s*=/;
const STANDARD_FLAG = /^--?std\b/;
const MACRO_FLAG = /^(?:-[DU]|--(?:un)?define-macro=)\s*(\w+)/;
const DEFAULT_DEVICE = /^-+(device-as-default-execution-space|default-device)$/;

/** `refusal` is what NVRTC said of the source as it is. */
export function* compileAsNvccWould(
  unit: Unit,
  settings: Settings,
  output: Output,
  reads: Reads | undefined,
  refusal: CompileError,
): Work<Made> {
  const { flags, instantiate } = settings;
  const outcome = yield* compileDeviceCode<Made>({
    unit,
    instantiate,
    settled: new Set(flags.flatMap((flag) => MACRO_FLAG.exec(flag)?.[1] ?? [])),
    relocatable: isRelocatable(flags, output),
    defaultDevice: flags.some((flag) => DEFAULT_DEVICE.test(flag)),
    depends: (paths) => reads?.add(paths),
    *preprocess(whole) {
      const all = [...(yield* flagsFor(whole, flags)), `--gpu-architecture=${virtualOf(output.arch)}`];
      const result = yield* preprocess({
        unit: whole,
        appendix: "",
        flags: all,
        expressions: [],
        kind: "nothing",
        precompiledHeaders: false,
        reads,
      });
      yield* ownTurn();
      return result;
    },
    *compile(part, expanded) {
      const needsNewer = DESIGNATOR.test(part.text) && !flags.some((flag) => STANDARD_FLAG.test(flag));
      try {
        // It reads nothing but what the preprocessor gave.
        const result = yield* compileCuda(
          part,
          {
            ...settings,
            flags: [...flags, ...ALL_ERRORS, ...(needsNewer ? ["--std=c++20"] : [])],
            instantiate: expanded,
            precompiledHeaders: false,
          },
          output,
          undefined,
        );
        return { result, ptx: result.ptx, log: result.log };
      } catch (error) {
        if (error instanceof CompileError) return { log: error.log };
        throw error;
      }
    },
  });
  if (outcome === undefined) throw refusal;
  if (!("result" in outcome)) throw errorFor(unit, outcome, refusal);
  const { image, log } = outcome.result;
  const asked = instantiate.map((name, index) => [name, image.symbols[outcome.instantiate[index]]]);
  return {
    image: { ...image, symbols: { ...image.symbols, ...Object.fromEntries(asked) } },
    log: `${outcome.warnings}${log}`.trim(),
  };
}

function errorFor(unit: Unit, { log, advice, missing }: Failure, refusal: CompileError): unknown {
  const [first, second] = [refusal.diagnostics, parseDiagnostics(log)].map((diagnostics) =>
    diagnostics.flatMap(({ severity, message }) => (severity === "error" ? message : [])).join("\n"),
  );
  // The first shows the lines as they were written.
  if (first === second && !advice) return refusal;
  const without = missing.length > 0 ? ` without ${missing.join(", ")}, which could not be found` : "";
  return compileError(
    `${unit.name} did not compile${without}`,
    log,
    refusal,
    (advice + aboutMissing(missing)).trim(),
  );
}
