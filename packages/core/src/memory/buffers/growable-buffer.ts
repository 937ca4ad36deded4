import { UnsupportedError } from "../../checks/errors.ts";
import { checkBoolean, checkChoice, checkInteger, checkOptions } from "../../checks/options.ts";
import { elementLayout } from "../../elements/element-types.ts";
import { REGION } from "../../elements/region.ts";
import type { ElementType } from "../../elements/types.ts";
import type { Context } from "../../queue/context.ts";
import type { Device } from "../../queue/device-of.ts";
import { type UnsafeOptions, wantsClearing } from "../allocation/clear.ts";
import { Extent } from "../allocation/extent.ts";
import { contextOf, requirePeerAccess } from "../allocation/location.ts";
import { requireVirtualMemory } from "../allocation/reservation.ts";
import { VirtualMemory } from "../allocation/virtual-memory.ts";
import type { VirtualHandleType } from "../ipc/pieces.ts";
import { checkLength } from "./create.ts";
import { DeviceBuffer } from "./device-buffer.ts";

/** Options of `gpu.allocGrowable`. */
export interface GrowableOptions extends UnsafeOptions {
  /** The length that it can grow to. Only addresses are set aside for it, so it may exceed the device's memory. */
  readonly maxLength: number;
  /** Lets `export()` give it to another process: by descriptors on Linux, by fabric handles, or by Windows' handles. */
  readonly ipc?: VirtualHandleType;
  /** Lets network cards and the like reach it, through GPUDirect RDMA. */
  readonly rdma?: boolean;
}

/** Device memory that grows in place: its address, its contents and its views stay as they are. */
export class GrowableBuffer<T extends ElementType = ElementType> extends DeviceBuffer<T> {
  /** The length that it can grow to. */
  readonly maxLength: number;

  /** @internal */
  constructor(type: T, extent: Extent, maxLength: number) {
    super(type, extent);
    this.maxLength = maxLength;
  }

  /** Sets a greater length. The new elements are zero, unless the buffer was made with `unsafe`. */
  grow(length: number): void {
    const extent = this.open("grow");
    const byteLength = checkInteger("grow: length", length, this.length, this.maxLength) * extent.layout.size;
    (extent.resource as VirtualMemory).mapUpTo(byteLength);
    this[REGION] = extent.slice(0, byteLength);
  }

  /** Lets another device's kernels use it, however far it grows. */
  grantAccess(device: Device): void {
    const other = contextOf("grantAccess", device);
    const { context, reservation } = this.open("grantAccess").resource as VirtualMemory;
    requirePeerAccess(other, context);
    context.run(() => reservation.admit(other));
  }

  /** With `{ ipc: "fd" }`, the descriptors for a child to inherit, in order. Growing may add one. The buffer closes them. */
  get fds(): number[] {
    const { settings, exported } = this.open("fds").resource as VirtualMemory;
    if (settings.handleType !== "fd")
      throw new TypeError('fds needs a buffer that was made with { ipc: "fd" }.');
    return exported.map(({ name }) => Number(name));
  }

  /** @internal */
  override get viewClass(): unknown {
    return DeviceBuffer;
  }
}

export function allocGrowable<T extends ElementType>(
  context: Context,
  type: T,
  length: number,
  options: GrowableOptions,
): GrowableBuffer<T> {
  checkOptions("allocGrowable", options, ["maxLength", "unsafe", "ipc", "rdma"]);
  const layout = elementLayout(type, "allocGrowable: type");
  const least = Math.max(checkLength("allocGrowable", length, layout), 1);
  const maxLength = checkInteger(
    "allocGrowable: maxLength",
    options?.maxLength,
    least,
    Math.floor(2 ** 48 / layout.size),
  );
  const clears = wantsClearing("allocGrowable", options);
  const handleType = checkChoice("allocGrowable: ipc", options.ipc, [undefined, "fd", "fabric", "win32"]);
  const rdma = checkBoolean("allocGrowable: rdma", options.rdma);
  requireVirtualMemory(context);
  if (rdma && !context.attribute("GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED"))
    throw new UnsupportedError(`Device ${context.index} has no GPUDirect RDMA for growable buffers.`);
  const resource = new VirtualMemory(context, maxLength * layout.size, { clears, handleType, rdma });
  const buffer = new GrowableBuffer(
    type,
    new Extent({ resource, kind: "device", address: resource.address }, layout, 0),
    maxLength,
  );
  try {
    buffer.grow(length);
    return buffer;
  } catch (error) {
    buffer.close();
    throw error;
  }
}
