import { checkChoice } from "../checks/options.ts";
import { Channel } from "../platform/channel.ts";
import { originOf } from "../platform/deferral.ts";
import type { Work } from "../platform/work.ts";
import { withDeclared } from "../signature/declared.ts";
import { Probe } from "../signature/probe.ts";
import {
  type Compiler,
  checkSupported,
  chooseArchitecture,
  ownArchitecture,
  virtualOf,
} from "./architecture.ts";
import { cached, fingerprint } from "./cache.ts";
import { compileFile } from "./compile-file.ts";
import { compileNvvm, libdevicePath } from "./compile-nvvm.ts";
import type { Reads } from "./dependencies.ts";
import { asBuffer, foreignImage, type Image } from "./image.ts";
import { gatherUnit, includableName } from "./includes.ts";
import { inTurn, ownTurn } from "./jobs.ts";
import { linkCodes, linkImages } from "./link.ts";
import { maySpellClock } from "./listing.ts";
import { nvrtcAbilities } from "./nvrtc.ts";
import type { CompileOptions } from "./options.ts";
import { type Made, makeCode, type Output } from "./outputs.ts";
import type { Code } from "./saved-code.ts";
import { type Settings, settingsFor } from "./settings.ts";
import { type ReadSource, readSource } from "./source.ts";
import type { Target } from "./target.ts";
import { sourceText } from "./text.ts";
import { libraryPath, toolchain } from "./tools.ts";

const EXTENSIONS = { cuda: "cu", ptx: "ptx", nvvm: "ll" };

/** A message of the diagnostics channel `cuda-node:compile`, for each compile that succeeds. */
export interface Compilation {
  /** What messages call the source. */
  readonly name: string;
  /** Whether the code came from the cache. */
  readonly cached: boolean;
  /** In milliseconds, with any wait for other compiles. */
  readonly duration: number;
  /** What a subscriber of `cuda-node:defer` set when the compile began. */
  readonly origin: unknown;
}

const compiles = new Channel<Compilation>("cuda-node:compile");

export function* compileCode(
  source: unknown,
  options: CompileOptions | undefined,
  target: Target,
): Work<Code> {
  const start = compiles.isHeard ? performance.now() : undefined;
  const origin = start === undefined ? undefined : originOf("compile");
  const language = checkChoice("compile: language", options?.language ?? languageOf(source), [
    "cuda",
    "ptx",
    "nvvm",
  ]);
  const settings = settingsFor(language, options);
  const read = yield* readSource("compile: source", source);
  yield* ownTurn();
  const name = includableName(settings.name ?? read.path ?? `source.${EXTENSIONS[language]}`);
  const job =
    language === "cuda"
      ? yield* cudaJob(name, read, settings, target)
      : { ptx: ptxJob, nvvm: nvvmJob }[language](name, read, settings, target);
  yield* ownTurn();
  const gpu = settings.archs ? undefined : target.gpu();

  let isMade = false;
  function* make(reads?: Reads): Work<Code> {
    isMade = true;
    const archs = gpu
      ? [job.abilities ? chooseArchitecture(gpu, yield* job.abilities()) : ownArchitecture(gpu)]
      : (settings.archs ?? []);
    // Only LTO links to PTX, which is all that some devices take.
    const needsLto = gpu?.takesCubin === false && settings.flags.includes("--relocatable-device-code=true");
    return yield* makeCode(name, archs, settings.output ?? (needsLto ? "ltoir" : undefined), (output) =>
      job.make(output, reads),
    );
  }
  const { output, flags, signatures } = settings;
  const code = yield* settings.cache && job.inputs
    ? cached(
        [language, name, gpu ?? settings.archs, output, flags, signatures, ...job.inputs],
        make,
        settings.cache,
      )
    : make();
  if (start !== undefined)
    compiles.publish({ name, cached: !isMade, duration: performance.now() - start, origin });
  return code;
}

function languageOf(source: unknown): string {
  const file = source instanceof URL ? source : (source as { file?: unknown } | undefined)?.file;
  const path = file instanceof URL ? file.pathname : String(file);
  return /\.ptx$/i.test(path) ? "ptx" : /\.(ll|bc)$/i.test(path) ? "nvvm" : "cuda";
}

/** The part of a compile that depends on the language. */
interface Job {
  /** What the result depends on besides the settings. Absent when that is not known. */
  readonly inputs: readonly unknown[] | undefined;
  /** What the compiler can make code for, where that is not every GPU. */
  abilities?(): Work<Compiler>;
  make(output: Output, reads: Reads | undefined): Work<Made>;
}

function* cudaJob(
  name: string,
  { path, content }: ReadSource,
  settings: Settings,
  target: Target,
): Work<Job> {
  const { nvrtc, includePaths = [] } = toolchain() ?? {};
  // The toolkit's thousands of headers are not worth reading here, and are searched anyway.
  const own = settings.includePaths.filter((folder) => !includePaths.includes(folder));
  const unit = yield* gatherUnit(name, sourceText(name, content), path, {
    ...settings,
    includePaths: own,
    toolkit: includePaths,
  });
  const inputs = [
    fingerprint(nvrtc),
    unit.toolkit,
    settings.precompiledHeaders,
    new Probe([]).appendix,
    unit.text,
    [...unit.headers],
    unit.preInclude,
    settings.instantiate,
    ...(settings.assemblerFlags ? [fingerprint(libraryPath("nvJitLink"))] : []),
  ];
  const { flags, instantiate } = settings;
  const mayNameClock = instantiate.length > 0 && maySpellClock([...unit.codes, ...flags, ...instantiate]);
  return {
    inputs: unit.hasComputedInclude || mayNameClock || nvrtc === undefined ? undefined : inputs,
    abilities: nvrtcAbilities,
    *make(output, reads) {
      checkSupported(output.arch, yield* nvrtcAbilities());
      const { assemblerFlags } = settings;
      if (assemblerFlags === undefined || output.kind !== "cubin")
        return yield* compileFile(unit, settings, output, reads);
      // NVRTC's own assembler refuses the calls into the device runtime.
      const { image, log } = yield* compileFile(
        unit,
        settings,
        { kind: "ptx", arch: virtualOf(output.arch) },
        reads,
      );
      const forLink = { ...settingsFor("link", { arch: output.arch, cache: false }), flags: assemblerFlags };
      const linked = yield* linkCodes([{ name, log, images: [image] }], forLink, target);
      return { image: linked.images[0], log: `${log}\n${linked.log}`.trim() };
    },
  };
}

function ptxJob(name: string, { content }: ReadSource, settings: Settings, target: Target): Job {
  const given = foreignImage(content);
  if (given.kind !== "ptx" || settings.output === "ltoir") {
    throw new TypeError(`compile (ptx) cannot make ${settings.output ?? "cubin"} from ${given.kind}.`);
  }
  const { signatures } = settings;
  const image = signatures
    ? { ...given, kernels: withDeclared(signatures, given.kernels ?? [], {}, `${asBuffer(given.bytes)}`) }
    : given;
  const linker = libraryPath("nvJitLink");
  return {
    inputs: linker === undefined ? undefined : [fingerprint(linker), image.bytes],
    make: (output) => assemble(name, image, output, settings.flags, target),
  };
}

function irOf(name: string, content: string | Uint8Array): Uint8Array {
  const isBitcode =
    typeof content !== "string" &&
    /^(4243c0de|dec0170b)/.test(Buffer.from(content.subarray(0, 4)).toString("hex"));
  return isBitcode ? content : Buffer.from(sourceText(name, content), "latin1");
}

function nvvmJob(name: string, { content }: ReadSource, settings: Settings, target: Target): Job {
  const names = [name, ...settings.modules.map((_, index) => `modules[${index}]`)];
  const modules = [content, ...settings.modules].map((each, index) => ({
    name: names[index],
    ir: irOf(names[index], each),
  }));
  const tools = [
    libraryPath("nvvm"),
    libraryPath("nvJitLink"),
    settings.libdevice ? libdevicePath() : undefined,
  ];
  return {
    inputs: [tools.map(fingerprint), ...modules.map(({ ir }) => ir)],
    *make(output) {
      const compiled = yield* inTurn(compileNvvm(modules, settings, output));
      const flags = settings.flags.filter((flag) => flag === "-g");
      const { image, log } = yield* assemble(name, compiled.image, output, flags, target);
      return { image, log: `${compiled.log}\n${log}`.trim() };
    },
  };
}

function* assemble(
  name: string,
  image: Image,
  output: Output,
  flags: readonly string[],
  target: Target,
): Work<Made> {
  return output.kind === "cubin"
    ? yield* linkImages([{ name, image }], output, flags, target)
    : { image, log: "" };
}
