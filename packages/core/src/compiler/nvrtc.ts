import type { nvrtcProgram } from "@cuda-node/bindings-13/nvrtc";
import { pathfinder } from "../backend/packages.ts";
import { CompileError, type CudaError } from "../checks/errors.ts";
import { call, type Work } from "../platform/work.ts";
import { adviceFor, strayCharacterIn } from "./advice.ts";
import type { Compiler } from "./architecture.ts";
import type { Reads } from "./dependencies.ts";
import { compileError } from "./diagnostics.ts";
import type { Unit } from "./includes.ts";
import { inTurn } from "./jobs.ts";
import { listingFlag, mayRead, pathsInListing } from "./listing.ts";
import type { Output } from "./outputs.ts";
import { forgetPrecompiled, withPrecompiled } from "./precompiled.ts";
import { ScratchFile } from "./scratch.ts";
import { tool } from "./tools.ts";

export interface NvrtcRequest {
  readonly unit: Unit;
  /** Code to add after the source. */
  readonly appendix: string;
  readonly flags: readonly string[];
  readonly expressions: readonly string[];
  /** What to take from the result, besides PTX. */
  readonly kind: Output["kind"] | "nothing";
  readonly precompiledHeaders: boolean;
  /** Hears of what the compiler reads besides the unit. */
  readonly reads: Reads | undefined;
}

export interface NvrtcResult {
  readonly log: string;
  readonly ptx: string;
  /** The cubin or LTO-IR. */
  readonly bytes: Uint8Array;
  /** The symbol of each expression. */
  readonly lowered: ReadonlyMap<string, string>;
}

/** One run of the compiler, on a thread of its own. */
export function runNvrtc(request: NvrtcRequest): Work<NvrtcResult> {
  return inTurn(runAndRecord(request));
}

function* runAndRecord(request: NvrtcRequest): Work<NvrtcResult> {
  const { unit, flags, expressions, kind, reads } = request;
  // The result is the same without them.
  const precompiles =
    request.precompiledHeaders && kind !== "nothing" && !unit.hasComputedInclude && (yield* isAtLeast(12, 8));
  const given = [...flags.filter((flag) => !flag.startsWith("--include-path=")), ...expressions];
  if (!precompiles && !(reads && mayRead([unit.text, ...given]))) return yield* run(request, []);
  const listed = (more: readonly string[]): Work<Listed> => runListing(request, more);
  const result = yield* precompiles ? withPrecompiled<NvrtcResult>(unit, flags, listed) : listed([]);
  reads?.add(result.paths);
  return result;
}

interface Listed extends NvrtcResult {
  readonly paths: Iterable<string> | undefined;
}

/** A full disk, or a compiler that will not list, costs only the cache. */
const OUR_FILES_FAILED = /error.*(raw listing|precompiled header|Xcudafe|cuda-node-scratch)/i;

function* runListing(request: NvrtcRequest, more: readonly string[]): Work<Listed> {
  const listing = ScratchFile.create();
  try {
    if (listing) {
      const result = yield* run(request, [...more, listingFlag(listing.path)]);
      return { ...result, paths: yield* pathsInListing(listing.path, request.unit) };
    }
  } catch (error) {
    if (!(error instanceof CompileError && OUR_FILES_FAILED.test(error.log))) throw error;
  } finally {
    listing?.remove();
  }
  return { ...(yield* run(request, [])), paths: undefined };
}

function* run(
  { unit, appendix, flags, expressions, kind }: NvrtcRequest,
  more: readonly string[],
): Work<NvrtcResult> {
  const nvrtc = yield* tool("nvrtc");
  const { name, text, headers } = unit;
  const program = nvrtc.createProgram(
    Buffer.from(text + appendix, "latin1"),
    name,
    Array.from(headers.values(), (header) => Buffer.from(header, "latin1")),
    [...headers.keys()],
  );
  try {
    for (const expression of expressions) nvrtc.addNameExpression(program, expression);
    try {
      yield* call(nvrtc, "compileProgram", program, [...flags, ...more]);
    } catch (cause) {
      const log = nvrtc.getProgramLog(program);
      const stray = strayCharacterIn(log, unit);
      throw compileError(
        `${name} did not compile${stray ? `, as ${stray}` : ""}`,
        log,
        cause,
        adviceFor(log, unit),
      );
    }
    if (more[0]?.startsWith("--create-pch")) yield* makeRoomForHeaders(program);
    const none = new Uint8Array();
    return {
      log: nvrtc.getProgramLog(program).trim(),
      ptx: kind === "cubin" || kind === "ptx" ? nvrtc.getPTX(program) : "",
      bytes: kind === "cubin" ? nvrtc.getCUBIN(program) : kind === "ltoir" ? nvrtc.getLTOIR(program) : none,
      lowered: new Map(
        expressions.map((expression) => [expression, nvrtc.getLoweredName(program, expression)]),
      ),
    };
  } finally {
    nvrtc.destroyProgram(program);
  }
}

/** All the flags for a unit, but its architecture. `own` are those of the options. */
export function* flagsFor(unit: Unit, own: readonly string[]): Work<string[]> {
  return [
    ...(yield* baseFlags(unit)),
    ...unit.preInclude.map((header) => `--pre-include=${header}`),
    ...(yield* knownFlags(own)),
  ];
}

function* baseFlags(unit: Unit): Work<string[]> {
  // The user's folders were searched already, and matter only to what could not be followed.
  const folders = [
    ...(unit.hasComputedInclude ? unit.folders.map(pathfinder().shortPath) : []),
    ...unit.toolkit,
  ];
  const flags = folders.map((folder) => `--include-path=${folder}`);
  // It would raise the whole process's limit, which its own thread does not go by.
  flags.push("--modify-stack-limit=false");
  // NVRTC's own cache starts the driver, and stores what ours already does.
  return (yield* isAtLeast(12, 9)) ? [...flags, "--no-cache"] : flags;
}

/** The flags, less those that only save time, where this NVRTC lacks them. */
export function* knownFlags(flags: readonly string[]): Work<readonly string[]> {
  return (yield* isAtLeast(12, 4))
    ? flags
    : flags.filter((flag) => flag !== "--minimal" && flag !== "--fdevice-syntax-only");
}

export function* nvrtcAbilities(): Work<Compiler> {
  const nvrtc = yield* tool("nvrtc");
  const { major, minor } = nvrtc.version();
  return { name: `NVRTC ${major}.${minor}`, supported: nvrtc.getSupportedArchs() };
}

function* isAtLeast(major: number, minor: number): Work<boolean> {
  return isVersionAtLeast((yield* tool("nvrtc")).version(), major, minor);
}

export function isVersionAtLeast(
  version: { major: number; minor: number },
  major: number,
  minor: number,
): boolean {
  return version.major === major ? version.minor >= minor : version.major > major;
}

/** When the headers did not fit NVRTC's heap for them, they will at the next compile. */
function* makeRoomForHeaders(program: nvrtcProgram): Work<void> {
  const nvrtc = yield* tool("nvrtc");
  try {
    nvrtc.getPCHCreateStatus(program);
  } catch (error) {
    if ((error as CudaError).code !== "NVRTC_ERROR_PCH_CREATE_HEAP_EXHAUSTED") return;
    // It waits for the compiles that use the heap.
    yield* call(nvrtc, "setPCHHeapSize", nvrtc.getPCHHeapSizeRequired(program));
    forgetPrecompiled();
  }
}
