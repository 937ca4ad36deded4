import type { DeviceAddress } from "../../backend/port.ts";
import type { Layout } from "../../elements/layout.ts";
import type { Region } from "../../elements/region.ts";
import { beforeAccess } from "../../queue/access.ts";
import type { Context } from "../../queue/context.ts";
import type { Resource } from "../../queue/resource.ts";
import { trackExport } from "../interop/overlaps.ts";

/** Where memory lives: on the device, locked in the host, or wherever the driver moves it. */
export type MemoryKind = "device" | "pinned" | "managed";

/** Where a copy starts or lands. */
export interface Place {
  readonly resource: Resource;
  readonly kind: MemoryKind;
  readonly address: DeviceAddress;
}

export function offsetBy(address: bigint, bytes: number): DeviceAddress {
  return (bytes === 0 ? address : address + BigInt(bytes)) as DeviceAddress;
}

/** The part of a resource that one buffer covers. */
export class Extent implements Region, Place {
  readonly resource: Resource;
  readonly kind: MemoryKind;
  readonly address: DeviceAddress;
  readonly addressLow: number;
  readonly addressHigh: number;
  readonly layout: Layout;
  readonly byteLength: number;
  /** Whether this one view has been closed. Closing the resource closes them all. */
  viewClosed = false;

  constructor({ resource, kind, address }: Place, layout: Layout, byteLength: number) {
    this.resource = resource;
    this.kind = kind;
    this.address = address;
    const exact = Number(address);
    this.addressLow = exact | 0;
    this.addressHigh = (exact / 2 ** 32) | 0;
    this.layout = layout;
    this.byteLength = byteLength;
  }

  /** Whether it has been closed. */
  get closed(): boolean {
    return this.viewClosed || this.resource.closed;
  }

  slice(offset: number, byteLength: number, layout = this.layout): Extent {
    const { resource, kind } = this;
    return new Extent({ resource, kind, address: offsetBy(this.address, offset) }, layout, byteLength);
  }

  obstacle(context: object | undefined): string | undefined {
    const { resource } = this;
    if (this.viewClosed || resource.closed) return "a closed buffer";
    if (resource.busy !== undefined) return `a buffer that is ${resource.busy}`;
    return context === resource.context || context === undefined
      ? undefined
      : this.#foreign(context as Context);
  }

  beforeExport(): void {
    beforeAccess(this.resource, "export");
    trackExport(this.resource, this);
  }

  #foreign(context: Context): string | undefined {
    const home = this.resource.context;
    if (home.fault !== undefined) return "a buffer of a lost device";
    if (this.resource.isOpenTo(context)) return undefined;
    return `a buffer on device ${home.index}, not ${context.index}`;
  }
}
