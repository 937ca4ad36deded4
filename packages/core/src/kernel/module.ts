import type { Handle } from "@cuda-node/native";
import type { DeviceAddress } from "../backend/port.ts";
import { CudaError } from "../checks/errors.ts";
import { describe, suggest } from "../checks/misuse.ts";
import { checkString } from "../checks/options.ts";
import type { Image } from "../compiler/image.ts";
import type { ObjectCode } from "../compiler/object-code.ts";
import { pointeeDifference } from "../elements/compatibility.ts";
import { elementLayout } from "../elements/element-types.ts";
import type { Layout } from "../elements/layout.ts";
import type { ElementType } from "../elements/types.ts";
import { Extent } from "../memory/allocation/extent.ts";
import { DeviceBuffer } from "../memory/buffers/device-buffer.ts";
import { closeAfterHooks } from "../queue/access.ts";
import { type Device, deviceOf } from "../queue/device-of.ts";
import { type CType, layoutOfCType } from "../signature/c-type.ts";
import { type ArgumentsOf, signatureDifference } from "../signature/declared.ts";
import type { ParameterType } from "../signature/implicit.ts";
import { type KernelInfo, kernelsByName, namesOf } from "../signature/kernel-info.ts";
import type { Signatures } from "../signature/literal.ts";
import { NameTable } from "../signature/names.ts";
import type { KernelFunction, LoadedModule } from "./function.ts";
import { Globals } from "./globals.ts";
import { Kernel } from "./kernel.ts";
import { kernelTable } from "./kernel-table.ts";
import { checkSignature } from "./parameters.ts";

/** @internal */
export interface ModuleParts {
  readonly loaded: LoadedModule;
  readonly handle: Handle<"CUmod_st">;
  readonly functions: readonly KernelFunction[];
  readonly image: Image;
  /** Finds a kernel of code whose kernels could not be listed. */
  readonly find: (symbol: string) => KernelFunction | undefined;
}

/**
 * Code loaded on one device.
 *
 * ```ts
 * using module = await gpu.compile(`__global__ void twice(float* x) { x[threadIdx.x] *= 2; }`);
 * module.kernels.twice.launch({ grid: 1, block: x.length }, x);
 * ```
 */
export class Module<S extends Signatures = Signatures> {
  /**
   * The kernels by C++ name (`"image::blur"`, `"fill<double>"`), and by the bare name where only one has it.
   * Getting a name that is not there throws. To ask, use `name in module.kernels`.
   */
  readonly kernels: { readonly [Name in keyof S]: Kernel<S[Name]> };
  /** What was loaded, with the compiler's log. */
  readonly code: ObjectCode<S>;
  readonly #parts: ModuleParts;
  /** Other ways to write a name are added as they are met. */
  readonly #names: Map<string, KernelInfo[]>;
  #nameTable: NameTable | undefined;
  #globals: Globals | undefined;
  readonly #bySymbol = new Map<string, { function: KernelFunction; kernel: Kernel }>();

  /** @internal */
  constructor(code: ObjectCode<S>, parts: ModuleParts) {
    this.code = code;
    this.#parts = parts;
    for (const each of parts.functions) this.#add(each);
    this.#names = kernelsByName(
      parts.functions.map(({ info }) => info),
      parts.image.symbols,
    );
    const named = Array.from(this.#names, ([name, [first, ...overloads]]) => {
      const kernel = overloads.length === 0 ? this.#bySymbol.get(first.symbol)?.kernel : undefined;
      return [name, kernel] as const;
    });
    this.kernels = kernelTable(
      named,
      (name) => this.kernel(name),
      (name) => this.#candidates(name).length > 0,
    ) as typeof this.kernels;
  }

  /**
   * A kernel by its C++ name or its symbol. A `signature` gives the types that foreign code lacks, or
   * chooses among overloads. It is checked against all that the compiler and the driver know.
   *
   * ```ts
   * module.kernel("scale", [pointer("f32"), "f32", "i32"]).launch({ threads: n }, x, 0.5, n);
   * ```
   */
  kernel<const Signature extends readonly ParameterType[]>(
    name: string,
    signature: Signature,
  ): Kernel<ArgumentsOf<Signature>>;
  /** A kernel by its C++ name or its symbol, with the signature that the compiler gave it. */
  kernel<Name extends string>(name: Name): Kernel<Name extends keyof S ? S[Name] : readonly unknown[]>;
  kernel(name: string, signature?: readonly ParameterType[]): Kernel {
    this.#checkOpen();
    checkString("kernel: name", name);
    const declared = signature === undefined ? undefined : checkSignature(name, signature);
    const symbol = this.#choose(
      name,
      declared?.map(({ layout }) => layout),
    );
    const found = this.#bySymbol.get(symbol) ?? this.#add(this.#parts.find(symbol));
    if (found) return declared ? new Kernel(found.function, declared) : found.kernel;
    const instance = JSON.stringify(name.includes("<") ? name : `${name}<...>`);
    const advice = ` If it is a template, \`instantiate\` makes its kernels: compile with { instantiate: [${instance}] }.`;
    throw new TypeError(
      `The module has no kernel ${describe(name)}.${suggest(name, Object.keys(this.kernels))}${advice}`,
    );
  }

  /** A `__device__`, `__constant__` or `__managed__` variable, as a buffer that lasts until the module is closed. */
  global<T extends ElementType>(name: string, type: T): DeviceBuffer<T> {
    this.#checkOpen();
    const { loaded } = this.#parts;
    const layout = elementLayout(type, "global: type");
    const { dptr, bytes, known } = this.#findGlobal(checkString("global: name", name));
    const problem = known && pointeeDifference(layoutOfCType(known), layout);
    if (problem) throw new TypeError(`global: ${name} is declared differently: ${problem}.`);
    if (bytes % layout.size !== 0 || dptr % BigInt(layout.alignment) !== 0n) {
      throw new TypeError(
        `global: ${name} has ${bytes} bytes, which cannot be elements of ${layout.name} (${layout.size} each).`,
      );
    }
    loaded.resource.carrier = loaded.resource;
    return new DeviceBuffer(
      type,
      new Extent({ resource: loaded.resource, kind: "device", address: dptr }, layout, bytes),
      loaded,
    );
  }

  /** The device that it belongs to. */
  get device(): Device {
    return deviceOf(this.#parts.loaded.resource.context);
  }

  /** The driver's `CUmodule`. */
  get handle(): Handle<"CUmod_st"> {
    this.#checkOpen();
    return this.#parts.handle;
  }

  /** Whether it has been closed. */
  get closed(): boolean {
    return this.#parts.loaded.resource.closed;
  }

  /** Unloads the code, which ends its kernels and globals. Launches that are already queued still run. */
  close(): void {
    closeAfterHooks(this.#parts.loaded.resource);
  }

  /** Closes it at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.close();
  }

  #checkOpen(): void {
    if (this.closed) throw new TypeError("The module is closed.");
  }

  #add(found: KernelFunction | undefined): { function: KernelFunction; kernel: Kernel } | undefined {
    if (found) this.#bySymbol.set(found.info.symbol, { function: found, kernel: new Kernel(found) });
    return found && this.#bySymbol.get(found.info.symbol);
  }

  #candidates(name: string): KernelInfo[] {
    const known = this.#names.get(name);
    if (known) return known;
    const { functions, image } = this.#parts;
    this.#nameTable ??= new NameTable(
      functions.flatMap(({ info }) => namesOf(info)),
      image,
      true,
    );
    const found = this.#nameTable
      .find(name)
      .flatMap((symbol) => this.#bySymbol.get(symbol)?.function.info ?? []);
    if (found.length > 0) this.#names.set(name, found);
    return found;
  }

  /** The symbol that a name means. */
  #choose(name: string, declared: readonly Layout[] | undefined): string {
    const candidates = this.#candidates(name);
    if (candidates.length <= 1) return candidates[0]?.symbol ?? name;
    const matches = candidates.filter(
      ({ parameters }) => declared && parameters && !signatureDifference(parameters, declared),
    );
    if (matches.length === 1) return matches[0].symbol;
    const list = candidates.map(
      ({ name, symbol, parameters }) =>
        `\n  ${name}(${parameters?.map(({ spelling }) => spelling).join(", ") ?? "?"}), or ${symbol}`,
    );
    throw new TypeError(
      `${describe(name)} names ${candidates.length} kernels. Give module.kernel a full name, a symbol, or a signature that fits one:${list.join("")}`,
    );
  }

  #findGlobal(name: string): { dptr: DeviceAddress; bytes: number; known: CType | undefined } {
    const { loaded, handle, image } = this.#parts;
    const { context } = loaded.resource;
    this.#globals ??= new Globals(image);
    const symbol = this.#globals.symbolOf(name);
    try {
      const place = context.run(() => context.driver.moduleGetGlobal(handle, symbol));
      return { ...place, known: this.#globals.typeOf(symbol) };
    } catch (cause) {
      const isMissing = cause instanceof CudaError && cause.code === "CUDA_ERROR_NOT_FOUND";
      throw isMissing ? this.#globals.missing(name, cause) : cause;
    }
  }
}
