import type { Handle } from "@cuda-node/native";
import { checkInteger, checkOptions } from "../checks/options.ts";
import { contextOf } from "../memory/allocation/location.ts";
import { type Device, deviceOf } from "../queue/device-of.ts";
import type { ArgumentsOf } from "../signature/declared.ts";
import type { ParameterType } from "../signature/implicit.ts";
import type { Parameter, Slot } from "../signature/slots.ts";
import { attributesOf, type KernelAttributes } from "./attributes.ts";
import type { LaunchConfig } from "./config.ts";
import { type ForeignKernelOptions, foreignFunction } from "./foreign.ts";
import type { KernelFunction } from "./function.ts";
import { Launch } from "./launch.ts";
import { Occupancy } from "./occupancy.ts";
import { checkSignature, slotsOf } from "./parameters.ts";

/** One of `kernel.parameters`. */
export interface KernelParameter {
  /** As C++ or the declared signature spells it, or `null` for foreign code with no signature. */
  readonly type: string | null;
  /** Where it lies among the arguments, in bytes. */
  readonly offset: number;
  /** Its size in bytes. */
  readonly size: number;
  /** Present for a parameter that core fills in. */
  readonly implicit?: "length" | "strides" | "status";
}

/**
 * A kernel on one device. It lasts until its module is closed.
 *
 * ```ts
 * module.kernels.saxpy.launch({ threads: n }, 2, x, y, n);
 * ```
 */
export class Kernel<Args extends readonly unknown[] = readonly unknown[]> {
  /**
   * Takes in a kernel that another library has loaded in the device's primary context. The caller vouches for the
   * handle, and keeps its code loaded for as long as launches and graphs use it.
   */
  static fromHandle<const Signature extends readonly ParameterType[]>(
    device: Device,
    handle: bigint,
    options: ForeignKernelOptions<Signature> & { readonly signature: Signature },
  ): Kernel<ArgumentsOf<Signature>>;
  /** The same, with the signature that a C++ kernel's symbol tells. */
  static fromHandle(device: Device, handle: bigint, options?: ForeignKernelOptions): Kernel;
  static fromHandle(device: Device, handle: bigint, options?: ForeignKernelOptions): Kernel {
    checkOptions("fromHandle", options, ["kind", "signature", "owner"]);
    const found = foreignFunction(contextOf("fromHandle", device), handle, options);
    const signature = options?.signature;
    return new Kernel(found, signature === undefined ? undefined : checkSignature(found.name, signature));
  }

  /** The C++ name, with its namespaces and template arguments. */
  readonly name: string;
  /** The name in the compiled code. */
  readonly symbol: string;
  readonly #function: KernelFunction;
  #slots: readonly Slot[] | undefined;
  /** Used again and again. A launch that a getter or a hook makes meanwhile takes the next. */
  #first: Launch | undefined = undefined;

  /** @internal */
  constructor(kernel: KernelFunction, declared?: readonly Parameter[]) {
    this.name = kernel.name;
    this.symbol = kernel.info.symbol;
    this.#function = kernel;
    this.#slots = declared && slotsOf(kernel, declared);
  }

  /**
   * Queues the kernel and returns. Each argument is checked against its parameter and converted to its
   * type, and the launch comes after earlier work on the buffers among them.
   */
  launch(config: LaunchConfig, ...args: Args): void {
    const launch = this.#first === undefined || this.#first.isInUse ? this.#spareLaunch() : this.#first;
    launch.isInUse = true;
    try {
      // `args` is only ever spread, so that the engine need not make it.
      const timeline = launch.begin(config);
      if (timeline === undefined || !launch.packUsual(timeline, ...args) || !launch.finishUsual(timeline))
        launch.finishUnusual(...args);
    } finally {
      launch.shape.stream = undefined;
      launch.shape.rare = undefined;
      launch.isInUse = false;
    }
  }

  /**
   * Checks and packs a launch for a graph's node.
   * @internal
   */
  prepare(config: LaunchConfig, args: readonly unknown[]): Launch {
    const launch = this.#newLaunch();
    launch.fill(config, args);
    launch.takeCell();
    return launch;
  }

  /** The device that it belongs to. */
  get device(): Device {
    return deviceOf(this.#function.context);
  }

  /** The driver's `CUfunction`. */
  get handle(): Handle<"CUfunc_st"> {
    this.#function.checkOpen();
    return this.#function.handle;
  }

  /** Its parameters, in order. */
  get parameters(): KernelParameter[] {
    const slots = this.#findSlots();
    if (slots)
      return slots.map(({ spelling, offset, layout, implicit }) => ({
        type: spelling,
        offset,
        size: layout.size,
        ...(implicit && { implicit: implicit.kind }),
      }));
    return (this.#function.driverParameters() ?? []).map((parameter) => ({ type: null, ...parameter }));
  }

  /** Its use of registers and memory, and its limits. */
  get attributes(): KernelAttributes {
    return attributesOf(this.#function);
  }

  /** Works out how many of its blocks the device runs at once. */
  get occupancy(): Occupancy {
    return new Occupancy(this.#function);
  }

  /** Asks for a percentage of L1 to be shared memory while this kernel runs. `null` lets the driver choose. */
  setSharedMemoryCarveout(percent: number | null): void {
    const value = percent === null ? -1 : checkInteger("setSharedMemoryCarveout", percent, 0, 100);
    this.#function.setAttribute("PREFERRED_SHARED_MEMORY_CARVEOUT", value);
  }

  #findSlots(): readonly Slot[] | undefined {
    this.#slots ??= slotsOf(this.#function, undefined);
    return this.#slots;
  }

  #spareLaunch(): Launch {
    this.#first ??= this.#newLaunch();
    let launch = this.#first;
    while (launch.isInUse) {
      launch.next ??= this.#newLaunch();
      launch = launch.next;
    }
    return launch;
  }

  #newLaunch(): Launch {
    const slots = this.#findSlots();
    if (slots) return new Launch(this.#function, slots);
    const sizes = this.parameters.map(({ size }) => size).join(", ");
    throw new TypeError(
      `${this.name}: the code does not tell its parameters' types${sizes && ` (their sizes are ${sizes})`}. ` +
        (this.#function.module.image === undefined
          ? 'Declare them, as in { signature: [pointer("f32"), "i32"] }.'
          : `Declare them, as in module.kernel(${JSON.stringify(this.name)}, [pointer("f32"), "i32"]).`),
    );
  }
}
