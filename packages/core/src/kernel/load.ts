import type { CUfunction, CUmodule } from "@cuda-node/bindings-13/driver";
import { declaredPtxVersion, firstCudaForPtx } from "@cuda-node/native/internal";
import { formatVersion } from "../backend/choice.ts";
import { supports } from "../backend/features.ts";
import { CudaError, UnsupportedError } from "../checks/errors.ts";
import { checkOptions, isPlain } from "../checks/options.ts";
import { ownArchitecture } from "../compiler/architecture.ts";
import { compileCode } from "../compiler/compile.ts";
import { compileError } from "../compiler/diagnostics.ts";
import { asBuffer, type Image, imagesFor, listArchs, terminated } from "../compiler/image.ts";
import { blockingCaller, onBehalfOfCaller } from "../compiler/jobs.ts";
import { linkCodes } from "../compiler/link.ts";
import { architectureForGpu } from "../compiler/link-architecture.ts";
import { type CodeSource, ObjectCode, readCode } from "../compiler/object-code.ts";
import type { CompileOptions } from "../compiler/options.ts";
import type { Code } from "../compiler/saved-code.ts";
import { settingsFor } from "../compiler/settings.ts";
import type { Source } from "../compiler/source.ts";
import { libraryPath } from "../compiler/tools.ts";
import { runBlocking, step, stopIfAborted, type Work } from "../platform/work.ts";
import type { Context } from "../queue/context.ts";
import { reaperOf } from "../queue/reaper.ts";
import { Resource } from "../queue/resource.ts";
import type { WaitOptions } from "../queue/wait.ts";
import { kernelFromSymbol } from "../signature/kernel-info.ts";
import type { Signatures, SignaturesOf } from "../signature/literal.ts";
import { KernelFunction, type LoadedModule } from "./function.ts";
import { Module } from "./module.ts";
import { DriverLog, gpuOf, targetOf } from "./target.ts";

export function compileModule<const S extends Source, const O extends CompileOptions | undefined = undefined>(
  context: Context,
  source: S,
  options?: O,
): Promise<Module<SignaturesOf<S, O>>> {
  return onBehalfOfCaller(
    "compile",
    options?.signal,
    compileAndLoad(context, source, options, trace(context, source)),
  );
}

export function loadModule<S extends Signatures>(
  context: Context,
  source: CodeSource<S>,
  options?: WaitOptions,
): Promise<Module<S>> {
  return onBehalfOfCaller("load", options?.signal, readAndLoad(context, source, options));
}

export function compileModuleSync<
  const S extends Source,
  const O extends CompileOptions | undefined = undefined,
>(context: Context, source: S, options?: O): Module<SignaturesOf<S, O>> {
  return blockingCaller(
    "compile",
    options?.signal,
    compileAndLoad(context, source, options, trace(context, source)),
  );
}

export function loadModuleSync<S extends Signatures>(context: Context, source: CodeSource<S>): Module<S> {
  return runBlocking(readAndLoad(context, source));
}

type Traced = (module: CUmodule, name: string) => void;

/** It looks at the stack, so it comes before any wait. */
function trace(context: Context, source: unknown): Traced | undefined {
  return typeof source === "string" ? context.port.services.traceSource?.(source) : undefined;
}

function suitedTo(context: Context, options: CompileOptions = {}): CompileOptions {
  // The compiler refuses these.
  if (options === null || !isPlain(options)) return options;
  // A program that names its real GPUs still runs on a device that takes only PTX.
  const needsPtx = options.arch && !options.output && !options.relocatable && !gpuOf(context).takesCubin;
  const needsLines = context.port.services.traceSource && options.lineInfo === undefined && !options.debug;
  if (!needsPtx && !needsLines) return options;
  return { ...options, ...(needsPtx && { output: "ptx" }), ...(needsLines && { lineInfo: true }) };
}

function* compileAndLoad<const S extends Source, const O extends CompileOptions | undefined = undefined>(
  context: Context,
  source: S,
  options: O | undefined,
  traced: Traced | undefined,
): Work<Module<SignaturesOf<S, O>>> {
  const code = yield* compileCode(
    source,
    suitedTo(context, options),
    targetOf(() => context),
  );
  return yield* load<SignaturesOf<S, O>>(context, code, traced);
}

function* readAndLoad<S extends Signatures>(
  context: Context,
  source: CodeSource<S>,
  options?: WaitOptions,
): Work<Module<S>> {
  checkOptions("load", options, ["signal"]);
  return yield* load<S>(context, yield* readCode("load", source));
}

function* load<S extends Signatures>(context: Context, code: Code, traced?: Traced): Work<Module<S>> {
  yield* stopIfAborted();
  const { image, handle } = yield* loadBest(context, code);
  const loaded: LoadedModule = {
    resource: moduleResource(context, handle),
    hasVariables: image.hasVariables,
    image,
  };
  // Code whose kernels are unknown is only assumed to have variables, until `global` finds one.
  if (image.kernels === null) loaded.resource.carrier = undefined;
  loaded.resource.closeWith(loaded);
  try {
    traced?.(handle, code.name);
    const functions = yield* loadFunctions(loaded, handle, image);
    yield* stopIfAborted();
    const find = (symbol: string): KernelFunction | undefined => findFunction(loaded, handle, symbol);
    return new Module(new ObjectCode<S>(code), { loaded, handle, functions, image, find });
  } catch (error) {
    loaded.resource.close();
    throw context.explain(error);
  }
}

function moduleResource(context: Context, handle: CUmodule): Resource {
  const ticket = context.own("moduleUnload", handle);
  return new Resource(context, () => {
    if (context.disown(ticket)) reaperOf(context).releaseOffLoop("moduleUnload", handle);
  });
}

/** Tries the images that suit the device, best first. A driver may refuse a cubin of a later toolkit. */
function* loadBest(context: Context, code: Code): Work<{ image: Image; handle: CUmodule }> {
  const { capability } = gpuOf(context);
  const kinds: readonly string[] = context.port.services.codeKinds;
  const usable = code.images.filter(
    ({ kind }) => kinds.includes(kind) || kind === "ltoir" || (kinds.includes("cubin") && kind !== "fatbin"),
  );
  let failure: unknown;
  for (const candidate of imagesFor(usable, capability)) {
    try {
      const image = yield* makeLoadable(context, code.name, candidate);
      return { image, handle: yield* loadImage(context, code.name, image) };
    } catch (error) {
      if (context.fault !== undefined) throw error;
      failure ??= error;
    }
  }
  const has = `${code.name} has ${[...new Set(code.images.map(({ kind }) => kind))].join(" and ")}`;
  const problem =
    usable.length === 0
      ? `${has}, and this device takes only ${kinds.join(" or ")}`
      : `${has} for ${listArchs(code.images)}, and this device is sm_${capability}`;
  throw (
    failure ??
    new UnsupportedError(`${problem}. Compile it with ${ownArchitecture(gpuOf(context))} in \`arch\`.`)
  );
}

/** Links what needs it, and assembles PTX that is too new for the driver to read. */
function* makeLoadable(context: Context, name: string, image: Image): Work<Image> {
  const gpu = gpuOf(context);
  const version = image.kind === "ptx" && declaredPtxVersion(asBuffer(image.bytes).toString("latin1"));
  const needed = version ? firstCudaForPtx(...version) : 0;
  const isTooNew = needed > context.port.driverVersion;
  if (isTooNew && !(gpu.takesCubin && libraryPath("nvJitLink"))) {
    throw new UnsupportedError(
      `${name} is PTX that needs a driver for CUDA ${formatVersion(needed)}, and this one is for ` +
        `${formatVersion(context.port.driverVersion)}. Update the driver, or compile for sm_${gpu.capability} or with an older toolkit.`,
    );
  }
  if (!isTooNew && !(image.relocatable && (gpu.takesCubin || image.kind === "ltoir"))) return image;
  const settings = settingsFor("link", { arch: yield* architectureForGpu([image], gpu) });
  return (yield* linkCodes(
    [{ name, log: "", images: [image] }],
    settings,
    targetOf(() => context),
  )).images[0];
}

function* loadImage(context: Context, name: string, image: Image): Work<CUmodule> {
  const { driver } = context;
  const log = new DriverLog();
  // A fatbin may be compressed.
  context.prints ||= image.kind === "fatbin" || asBuffer(image.bytes).includes("vprintf");
  try {
    const options = { [driver.CUjit_option.ERROR_LOG_BUFFER]: log.bytes };
    return yield* step(
      () => context.run(() => driver.moduleLoadDataEx(terminated(image), options)),
      () => context.run(() => driver.promises.moduleLoadDataEx(terminated(image), options)),
    );
  } catch (error) {
    const cause = context.explain(error);
    if (!(cause instanceof CudaError) || context.fault !== undefined) throw cause;
    if (cause.code === "CUDA_ERROR_NO_BINARY_FOR_GPU") {
      throw new UnsupportedError(
        `${name} has no code for this device, which is sm_${gpuOf(context).capability}.`,
        { cause },
      );
    }
    throw cause.code === "CUDA_ERROR_INVALID_PTX"
      ? compileError(`${name} did not load`, `${log}`, cause)
      : cause;
  }
}

/** The driver would load each kernel at its first launch, which may wait for the whole device. */
function* loadFunctions(loaded: LoadedModule, module: CUmodule, image: Image): Work<KernelFunction[]> {
  const { context } = loaded.resource;
  const { driver } = context;
  const known = new Map(image.kernels?.map((info) => [info.symbol, info]));
  const handles = new Map<string, CUfunction>();
  if (supports(context.port, "Kernel listings")) {
    for (const handle of context.run(() => driver.moduleEnumerateFunctions(module))) {
      yield* step(
        () => context.run(() => driver.funcLoad(handle)),
        () => context.run(() => driver.promises.funcLoad(handle)),
      );
      handles.set(
        context.run(() => driver.funcGetName(handle)),
        handle,
      );
    }
  } else {
    for (const symbol of known.keys())
      handles.set(
        symbol,
        context.run(() => driver.moduleGetFunction(module, symbol)),
      );
  }
  return [...handles].map(
    ([symbol, handle]) => new KernelFunction(loaded, handle, known.get(symbol) ?? kernelFromSymbol(symbol)),
  );
}

function findFunction(loaded: LoadedModule, module: CUmodule, symbol: string): KernelFunction | undefined {
  const { context } = loaded.resource;
  if (supports(context.port, "Kernel listings")) return undefined;
  try {
    const handle = context.run(() => context.driver.moduleGetFunction(module, symbol));
    return new KernelFunction(loaded, handle, kernelFromSymbol(symbol));
  } catch (error) {
    if (error instanceof CudaError && error.code === "CUDA_ERROR_NOT_FOUND") return undefined;
    throw error;
  }
}
