import {
  type CodeOptions,
  compile,
  Device,
  type Kernel,
  type Module,
  type ObjectCode,
  type ParameterType,
  typeInfo,
} from "@cuda-node/core";
import {
  checkBoolean,
  checkFunction,
  checkList,
  checkOptions,
  checkString,
  misuse,
} from "@cuda-node/core/extend";
import { allowedName, type KernelParts, moduleText, translateKernel } from "./kernel-text.ts";
import type { KernelParameterType, LaunchArguments, ParametersOf } from "./parameters.ts";
import type { AnyFunction } from "./text/parse.ts";
import { DECLARATION, declare, type Uses } from "./text/uses.ts";
import type { Thread } from "./thread.ts";

/** Options of {@link kernel}. */
export interface KernelOptions {
  /** The constants and helpers that the function names, as in `() => ({ SCALE, helper })`. It is called at each load. */
  readonly uses?: Uses;
  /** What errors and profiles call it. The default is the name of the constant that holds it. */
  readonly name?: string;
  /** `false` leaves out the check on each access. One out of range may then corrupt memory or lose the device. */
  readonly checks?: boolean;
  /** Lets the compiler fuse products with sums, which is faster and rounds differently from JavaScript. */
  readonly fma?: boolean;
}

/** Options of {@link KernelDefinition.load} and {@link compileKernels}. */
export type KernelCompileOptions = Pick<
  CodeOptions,
  "arch" | "output" | "cache" | "debug" | "lineInfo" | "maxRegisters" | "signal"
>;

/** One of core's kernels, which also closes the module that it is in. */
export type LoadedKernel<Args extends readonly unknown[]> = Kernel<Args> &
  Pick<Module, "close" | "closed" | "code" | typeof Symbol.dispose>;

const COMPILE_OPTIONS = ["arch", "output", "cache", "debug", "lineInfo", "maxRegisters", "signal"];
/** In the global registry, so that the command knows a kernel from another copy of this package. */
const PARTS: unique symbol = Symbol.for("cuda-node.kernelDefinition");

/** What core needs to compile the kernels as one module. */
function jobFor(subject: string, kernels: readonly KernelParts[], options: KernelCompileOptions | undefined) {
  checkOptions(subject, options, COMPILE_OPTIONS);
  const fma = kernels.some((each) => each.fma);
  const texts = kernels.map((each) => translateKernel({ ...each, isolatesProducts: fma && !each.fma }));
  const source = moduleText(texts, true);
  const signatures: Record<string, readonly ParameterType[]> = Object.fromEntries(
    texts.map(({ name, signature }) => [name, signature]),
  );
  const [{ name }] = texts;
  return {
    name,
    source,
    options: { ...options, name: `${name}.cu`, signatures, fma, minimal: true, warnings: false },
  };
}

function checkDevice(subject: string, gpu: unknown): Device {
  if (typeof (gpu as Device | undefined)?.compileSync !== "function") throw misuse(subject, "a Device", gpu);
  return gpu as Device;
}

function loaded<Args extends readonly unknown[]>(module: Module, name: string): LoadedKernel<Args> {
  const close = (): void => module.close();
  return Object.defineProperties(module.kernel(name), {
    close: { value: close },
    [Symbol.dispose]: { value: close },
    closed: { get: () => module.closed },
    code: { value: module.code },
  }) as LoadedKernel<Args>;
}

/** A kernel in TypeScript, as {@link kernel} makes it. It belongs to no device and holds nothing to close. */
export class KernelDefinition<Args extends readonly unknown[] = readonly unknown[]> {
  /** @internal */
  readonly [PARTS]: KernelParts;

  /** @internal */
  constructor(parts: KernelParts) {
    this[PARTS] = parts;
  }

  /** The kernel in CUDA C++. It throws a `CompileError` if the function is outside the subset. */
  get source(): string {
    return moduleText([translateKernel(this[PARTS])], false);
  }

  /** Compiles it off the event loop, or finds it in the cache, and loads it on a device. */
  async load(gpu: Device = Device.get(), options?: KernelCompileOptions): Promise<LoadedKernel<Args>> {
    const job = jobFor("load", [this[PARTS]], options);
    return loaded(await checkDevice("load", gpu).compile(job.source, job.options), job.name);
  }

  /** Like `load`, but blocks. */
  loadSync(gpu: Device = Device.get(), options?: Omit<KernelCompileOptions, "signal">): LoadedKernel<Args> {
    const job = jobFor("loadSync", [this[PARTS]], options);
    return loaded(checkDevice("loadSync", gpu).compileSync(job.source, job.options), job.name);
  }
}

/**
 * A kernel from a function's text. The function itself is never called.
 *
 * ```ts
 * const saxpy = kernel(["f32", pointer("f32", { const: true }), pointer("f32")], (t, a, x, y) => {
 *   const i = t.index.x;
 *   if (i < y.length) y[i] = a * x[i] + y[i];
 * });
 * using ready = await saxpy.load(Device.get());
 * ready.launch({ threads: y.length }, 2, x, y);
 * ```
 */
export function kernel<const S extends readonly KernelParameterType[]>(
  signature: S,
  fn: (t: Thread, ...args: ParametersOf<S>) => unknown,
  options?: KernelOptions,
): KernelDefinition<LaunchArguments<S>> {
  const types = checkList("kernel: signature", signature, (subject, given) => {
    const type = given as KernelParameterType;
    try {
      if (typeof type !== "object" || type?.kind !== "ndarray") typeInfo(type);
    } catch (error) {
      throw new TypeError((error as Error).message.replace("typeInfo", subject));
    }
    return type;
  });
  checkFunction("kernel", fn);
  checkOptions("kernel", options, ["uses", "name", "checks", "fma"]);
  return new KernelDefinition({
    name: options?.name === undefined ? undefined : checkString("kernel: name", options.name),
    signature: types,
    fn: fn as AnyFunction,
    declaration: declare("kernel", options?.uses, kernel),
    checks: checkBoolean("kernel: checks", options?.checks ?? true),
    fma: checkBoolean("kernel: fma", options?.fma),
  });
}

/**
 * A helper that has constants and helpers of its own. The result is the same function, which JavaScript can still call.
 *
 * ```ts
 * const scaled = deviceFunction((x: number) => x * SCALE, { uses: () => ({ SCALE }) });
 * ```
 */
export function deviceFunction<F extends (...args: never[]) => unknown>(
  fn: F,
  options?: Pick<KernelOptions, "uses">,
): F {
  checkFunction("deviceFunction", fn);
  checkOptions("deviceFunction", options, ["uses"]);
  return Object.defineProperty(fn, DECLARATION, {
    value: declare("deviceFunction", options?.uses, deviceFunction),
    configurable: true,
  });
}

/** Whether a value is what {@link kernel} makes. */
export function isKernelDefinition(value: unknown): value is KernelDefinition {
  return typeof value === "object" && value !== null && PARTS in value;
}

/**
 * Compiles kernels to one piece of code, which can be saved and then loaded where there is no compiler. The keys are their names.
 *
 * ```ts
 * const code = await compileKernels({ saxpy }, { arch: ["sm_90", "compute_80"] });
 * ```
 */
export async function compileKernels<K extends Record<string, KernelDefinition<never>>>(
  kernels: K,
  options?: KernelCompileOptions,
): Promise<ObjectCode<{ [Name in keyof K]: K[Name] extends KernelDefinition<infer Args> ? Args : never }>> {
  const parts = Object.entries(kernels ?? {}).map(([name, each]) => {
    if (!isKernelDefinition(each)) throw misuse(`compileKernels: ${name}`, "a kernel()", each);
    if (allowedName(name) !== name) {
      throw new RangeError(
        `compileKernels: a kernel cannot be called ${JSON.stringify(name)} in CUDA. Give it another name, such as ${allowedName(name)}.`,
      );
    }
    return { ...each[PARTS], name };
  });
  if (parts.length === 0) throw misuse("compileKernels", "an object with at least one kernel", kernels);
  const job = jobFor("compileKernels", parts, options);
  return (await compile(job.source, job.options)) as never;
}
