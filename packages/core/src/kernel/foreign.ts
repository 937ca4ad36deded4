import type { CUfunction, CUkernel } from "@cuda-node/bindings-13/driver";
import { requireFeature } from "../backend/features.ts";
import { misuse } from "../checks/misuse.ts";
import { checkChoice } from "../checks/options.ts";
import type { Context } from "../queue/context.ts";
import { Resource } from "../queue/resource.ts";
import type { ParameterType } from "../signature/implicit.ts";
import { kernelFromSymbol } from "../signature/kernel-info.ts";
import { KernelFunction, type LoadedModule } from "./function.ts";

/** Options of `Kernel.fromHandle`. */
export interface ForeignKernelOptions<Signature extends readonly ParameterType[] = readonly ParameterType[]> {
  /** Whether the handle is a `CUfunction`, which is the default, or a `CUkernel`, as the runtime's `cudaKernel_t` is. */
  readonly kind?: "function" | "kernel";
  /** The parameters' types, where the kernel's symbol does not tell them. */
  readonly signature?: Signature;
  /** Kept from the garbage collector for as long as the kernel, its queued launches or a graph need the code. */
  readonly owner?: unknown;
}

class ForeignCode extends Resource {
  readonly owner: unknown;

  constructor(context: Context, owner: unknown) {
    super(context, () => {});
    this.owner = owner;
    this.carrier = undefined;
  }
}

export function foreignFunction(
  context: Context,
  handle: bigint,
  options: ForeignKernelOptions | undefined,
): KernelFunction {
  const kind = checkChoice("fromHandle: kind", options?.kind ?? "function", ["function", "kernel"]);
  if (typeof handle !== "bigint" || handle <= 0n)
    throw misuse("fromHandle", `a CU${kind}, as a bigint`, handle);
  requireFeature(context.port, "Kernels from handles");
  const { driver } = context;
  // Nothing tells whether the code has variables, which its launches on several streams would race for.
  const loaded: LoadedModule = { resource: new ForeignCode(context, options?.owner), hasVariables: true };
  loaded.resource.closeWith(loaded);
  return context.run(() => {
    const own = kind === "kernel" ? driver.kernelGetFunction(handle as CUkernel) : (handle as CUfunction);
    driver.funcLoad(own);
    return new KernelFunction(loaded, own, kernelFromSymbol(driver.funcGetName(own)));
  });
}
