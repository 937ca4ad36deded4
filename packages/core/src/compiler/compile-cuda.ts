import { CompileError } from "../base/errors.ts";
import { demangle, spellAll } from "../signature/demangle.ts";
import type { KernelInfo } from "../signature/kernel-info.ts";
import { PROBE_FILE, probeExpression, probeSource, readProbe } from "../signature/probe.ts";
import { guessFieldNames, guessKernels } from "../signature/source-scan.ts";
import { virtualOf } from "./architecture.ts";
import { ptxImage } from "./image.ts";
import type { Unit } from "./includes.ts";
import { baseFlags, type NvrtcRequest, type NvrtcResult, precompiledHeaderFlags, runNvrtc } from "./nvrtc.ts";
import type { Settings } from "./options.ts";
import type { Made, Output } from "./outputs.ts";

/** Without one of these, every kernel's mangled name is likely to spell its whole signature. */
const NEEDS_PROBE = /\b(extern\s*"C"|struct|class|union|enum|CUtensorMap)/;

/**
 * Compiles CUDA C++ for one architecture, with the signatures of its kernels.
 *
 * Parsing is most of a compile's time, so the kernels that the source seems to have are probed in the
 * same run. Only those that were missed, such as an `extern "C"` one made by a macro, cost a second.
 */
export async function compileCuda(unit: Unit, settings: Settings, { kind, arch }: Output): Promise<Made> {
  const flags = [
    // Folders that were searched already matter only to what could not be followed.
    ...(await baseFlags(unit.hasComputedInclude ? unit.folders : [])),
    ...unit.preInclude.map((header) => `--pre-include=${header}`),
    ...(settings.precompiledHeaders ? await precompiledHeaderFlags() : []),
    ...settings.flags,
  ];
  const plain = { unit, appendix: "", expressions: settings.instantiate };
  const toPtx = [...flags, `--gpu-architecture=${virtualOf(arch)}`];
  const relocatable = kind === "ltoir" || flags.includes("--relocatable-device-code=true");
  const prober = new Prober({ ...plain, kind: "nothing", flags: [...toPtx, "--fdevice-syntax-only"] });

  // LTO-IR does not show its kernels, so they are read from PTX made beside it.
  const [main, lto] = await Promise.all([
    kind === "ltoir"
      ? prober.compile({
          ...plain,
          kind: "ptx",
          flags: [...new Set([...toPtx, "--relocatable-device-code=true"])],
        })
      : prober.compile({ ...plain, kind, flags: [...flags, `--gpu-architecture=${arch}`] }),
    kind === "ltoir" ? runNvrtc({ ...plain, kind, flags: [...toPtx, "--dlink-time-opt"] }) : undefined,
  ]);
  const symbols = Object.fromEntries(
    settings.instantiate.map((name) => [name, main.lowered.get(name) as string]),
  );
  const ptx = ptxImage(main.ptx);
  const kernels = await prober.complete(ptx.kernels ?? []);
  const { bytes } = kind === "ptx" ? ptx : (lto ?? main);
  return { image: { ...ptx, kind, archs: [arch], bytes, kernels, symbols, relocatable }, log: main.log };
}

/** Learns the parameters of the kernels whose symbols do not tell them. */
class Prober {
  readonly #request: NvrtcRequest;
  readonly #guesses: string[][];
  readonly #fieldNames: string[];
  readonly #parameters = new Map<string, KernelInfo["parameters"] | undefined>();
  /** An expression for the address of each symbol that has one. */
  readonly #addresses = new Map<string, string>();

  /** `request` parses the source and makes no code. */
  constructor(request: NvrtcRequest) {
    this.#request = request;
    this.#guesses = guessKernels(request.unit.codes);
    this.#fieldNames = guessFieldNames(request.unit.codes);
  }

  /** Compiles, probing on the way if that is likely to be of use. */
  async compile(request: NvrtcRequest): Promise<NvrtcResult> {
    const { unit, expressions } = request;
    const guessed = this.#guesses.map((path) => `&::${path.join("::")}`);
    const probed = unit.codes.some((code) => NEEDS_PROBE.test(code)) ? [...expressions, ...guessed] : [];
    const result =
      (probed.length > 0 && (await this.#compileProbing(request, probed))) || (await runNvrtc(request));
    for (const expression of expressions) {
      this.#addresses.set(result.lowered.get(expression) as string, addressOf(expression));
    }
    return result;
  }

  /** `undefined` when the probe, and not the source, may be what failed. */
  async #compileProbing(request: NvrtcRequest, probed: string[]): Promise<NvrtcResult | undefined> {
    const mayBeAbsent = request.unit.codes.some((code) => /^\s*#\s*if/m.test(code)) ? this.#guesses : [];
    const probes = probed.map((expression) => probeExpression(addressOf(expression)));
    const appendix = probeSource(this.#fieldNames, mayBeAbsent);
    const isOurs = (log: string): boolean => log.includes(PROBE_FILE) || log.includes("__nv_name_map");
    try {
      const expressions = [...new Set([...request.expressions, ...probed, ...probes])];
      const result = await runNvrtc({ ...request, appendix, expressions });
      for (const [index, expression] of probed.entries()) {
        this.#learn(result.lowered.get(expression) as string, result.lowered.get(probes[index]));
      }
      return {
        ...result,
        log: result.log
          .split("\n\n")
          .filter((message) => !isOurs(message))
          .join("\n\n"),
      };
    } catch (error) {
      if (error instanceof CompileError && isOurs(error.log)) return undefined;
      throw error;
    }
  }

  /** The kernels with their parameters, where the compiler can be made to tell them. */
  async complete(kernels: readonly KernelInfo[]): Promise<KernelInfo[]> {
    const unknown = kernels.filter(({ symbol, parameters }) => !parameters && !this.#parameters.get(symbol));
    if (unknown.length > 0) await this.#probe(unknown);
    return kernels.map((kernel) => ({
      ...kernel,
      parameters: kernel.parameters ?? this.#parameters.get(kernel.symbol) ?? null,
    }));
  }

  async #probe(kernels: readonly KernelInfo[]): Promise<void> {
    const expressions = kernels.map((kernel) => probeExpression(this.#pointerLike(kernel)));
    try {
      const appendix = probeSource(this.#fieldNames, []);
      const { lowered } = await runNvrtc({
        ...this.#request,
        appendix,
        expressions: [...new Set(expressions)],
      });
      for (const [index, { symbol }] of kernels.entries())
        this.#learn(symbol, lowered.get(expressions[index]));
    } catch (error) {
      if (!(error instanceof CompileError)) throw error;
      // One kernel that cannot be named must not cost the others their signatures.
      const half = kernels.length >> 1;
      if (half > 0)
        await Promise.all([this.#probe(kernels.slice(0, half)), this.#probe(kernels.slice(half))]);
    }
  }

  /** An expression with the type of a pointer to the kernel. */
  #pointerLike({ symbol, name }: KernelInfo): string {
    const parameters = demangle(symbol)?.parameters;
    const path = this.#guesses.find((guess) => guess.at(-1) === symbol)?.join("::") ?? name;
    return (
      this.#addresses.get(symbol) ?? (parameters ? `(void (*)(${spellAll(parameters)}))0` : `&::${path}`)
    );
  }

  #learn(symbol: string, lowered: string | undefined): void {
    this.#parameters.set(symbol, readProbe(lowered as string, this.#fieldNames));
  }
}

function addressOf(expression: string): string {
  return /^\s*[&(]/.test(expression) ? expression : `&${expression}`;
}
