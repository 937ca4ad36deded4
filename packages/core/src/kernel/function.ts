/** @ts-ignore The public types reach this file, and the package is an optional peer. */
import type { CUfunction } from "@cuda-node/bindings-13/driver";
import { supports } from "../backend/features.ts";
import type { Driver } from "../backend/port.ts";
import { CudaError, LaunchError } from "../checks/errors.ts";
import type { Image } from "../compiler/image.ts";
import type { Context } from "../queue/context.ts";
import type { Resource } from "../queue/resource.ts";
import type { KernelInfo } from "../signature/kernel-info.ts";

/** A loaded module. It is closed when the `Module` and all of its kernels and globals have been collected. */
export interface LoadedModule {
  readonly resource: Resource;
  /** Whether a launch may write the module's variables. */
  readonly hasVariables: boolean;
  /** Absent for code that another library loaded. */
  readonly image?: Image;
}

export type AttributeName = keyof Driver["CUfunction_attribute"];

/** One kernel in a loaded module, which any number of `Kernel`s may give a signature. */
export class KernelFunction {
  readonly context: Context;
  readonly module: LoadedModule;
  readonly handle: CUfunction;
  readonly info: KernelInfo;
  readonly name: string;
  readonly mostThreads: number;
  /** The dynamic shared memory that it has been opted in to. */
  sharedMemoryLimit: number;

  constructor(module: LoadedModule, handle: CUfunction, info: KernelInfo) {
    this.context = module.resource.context;
    this.module = module;
    this.handle = handle;
    this.info = info;
    this.name = info.name;
    this.mostThreads = this.attribute("MAX_THREADS_PER_BLOCK");
    this.sharedMemoryLimit = this.attribute("MAX_DYNAMIC_SHARED_SIZE_BYTES");
  }

  checkOpen(): void {
    if (this.module.resource.closed) throw new TypeError(`${this.name}: its module is closed.`);
  }

  /** Asks the driver something about the kernel. */
  ask<T>(question: (driver: Driver, handle: CUfunction) => T): T {
    this.checkOpen();
    return this.context.run(() => question(this.context.driver, this.handle));
  }

  attribute(name: AttributeName): number {
    return this.ask((driver, handle) => driver.funcGetAttribute(driver.CUfunction_attribute[name], handle));
  }

  setAttribute(name: AttributeName, value: number): void {
    this.ask((driver, handle) => driver.funcSetAttribute(handle, driver.CUfunction_attribute[name], value));
  }

  /** The most dynamic shared memory that a block can have. */
  get mostSharedMemory(): number {
    return this.#deviceSharedMemory - this.attribute("SHARED_SIZE_BYTES");
  }

  get #deviceSharedMemory(): number {
    const { context } = this;
    return (
      context.attribute("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN") ||
      context.attribute("MAX_SHARED_MEMORY_PER_BLOCK")
    );
  }

  /** Opts in to `bytes` of dynamic shared memory, if it has not yet. */
  allowSharedMemory(bytes: number): void {
    if (bytes <= this.sharedMemoryLimit) return;
    if (bytes > this.mostSharedMemory) {
      const fixed = this.attribute("SHARED_SIZE_BYTES");
      const parts = fixed > 0 ? ` (${bytes} dynamic and ${fixed} static)` : "";
      throw new LaunchError(
        this.name,
        `a block needs ${bytes + fixed} bytes of shared memory${parts}; this device allows ${this.#deviceSharedMemory}.`,
      );
    }
    this.setAttribute("MAX_DYNAMIC_SHARED_SIZE_BYTES", bytes);
    this.sharedMemoryLimit = bytes;
  }

  /** Where the driver expects each argument, or `undefined` if it is too old to say. */
  driverParameters(): { offset: number; size: number }[] | undefined {
    if (!supports(this.context.port, "Kernel parameter queries")) return undefined;
    return this.ask((driver, handle) => {
      const found: { offset: number; size: number }[] = [];
      try {
        // On most drivers the only way to count them is to ask for one too many.
        for (;;) {
          const { paramOffset, paramSize } = driver.funcGetParamInfo(handle, found.length);
          found.push({ offset: paramOffset, size: paramSize });
        }
      } catch (error) {
        if (error instanceof CudaError && error.code === "CUDA_ERROR_INVALID_VALUE") return found;
        throw error;
      }
    });
  }
}
