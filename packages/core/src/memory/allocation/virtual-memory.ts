import type { DeviceAddress } from "../../backend/port.ts";
import { alignUp } from "../../elements/layout.ts";
import type { Context } from "../../queue/context.ts";
import {
  closePieces,
  driverTypeOf,
  type ExportedPiece,
  explainRefusal,
  exportPiece,
  type VirtualHandleType,
} from "../ipc/pieces.ts";
import { clearAndWait } from "./clear.ts";
import { locationOf } from "./location.ts";
import { allocateFromDriver } from "./out-of-memory.ts";
import { OwnedMemory } from "./owned-memory.ts";
import { type PhysicalProperties, Reservation } from "./reservation.ts";

export interface VirtualSettings {
  readonly clears: boolean;
  readonly handleType: VirtualHandleType | undefined;
  readonly rdma: boolean;
}

/** The memory of a growable buffer. If it can be exported, it starts a granule after its seal. */
export class VirtualMemory extends OwnedMemory {
  readonly kind = "device";
  readonly address: DeviceAddress;
  /** All that it can grow to, since a wrap may be made at an address that was read before it grew. */
  readonly block: { readonly address: bigint; readonly byteLength: number };
  readonly reservation: Reservation;
  readonly settings: VirtualSettings;
  readonly exported: ExportedPiece[];
  /** The bytes before `address`. */
  readonly lead: number;
  readonly #properties: PhysicalProperties;
  readonly #granularity: number;

  constructor(context: Context, maxBytes: number, settings: VirtualSettings) {
    const { driver } = context;
    const { handleType, rdma } = settings;
    const properties = {
      type: driver.CUmemAllocationType.PINNED,
      location: locationOf(context),
      requestedHandleTypes: handleType && driverTypeOf(context, handleType),
      allocFlags: { gpuDirectRDMACapable: Number(rdma) },
    } as PhysicalProperties;
    const granularity = driver.memGetAllocationGranularity(
      properties,
      driver.CUmemAllocationGranularity_flags.RECOMMENDED,
    );
    const lead = handleType === undefined ? 0 : granularity;
    const reservation = new Reservation(context, lead + maxBytes, granularity);
    const exported: ExportedPiece[] = [];
    super(context, 0, () => {
      if (handleType !== undefined) closePieces(handleType, exported);
      reservation.release();
    });
    this.address = (reservation.address + BigInt(lead)) as DeviceAddress;
    this.block = { address: this.address, byteLength: reservation.byteLength - lead };
    this.reservation = reservation;
    this.settings = settings;
    this.exported = exported;
    this.lead = lead;
    this.#properties = properties;
    this.#granularity = granularity;
  }

  override isOpenTo(other: Context): boolean {
    return this.reservation.users.has(other);
  }

  mapUpTo(byteLength: number): void {
    const { context, reservation, settings } = this;
    const { driver } = context;
    const { mapped } = reservation;
    const size = alignUp(this.lead + byteLength, this.#granularity) - mapped;
    if (size <= 0) return;
    const memory = allocateFromDriver(context, size, () => {
      try {
        return driver.memCreate(size, this.#properties, 0);
      } catch (error) {
        throw explainRefusal(settings.handleType, error);
      }
    });
    context.run(() => {
      try {
        if (this.closed || reservation.mapped !== mapped)
          throw new TypeError("grow: a hook for memory pressure has closed or grown the buffer.");
        reservation.append(memory, size, (address) => {
          if (settings.clears) clearAndWait({ resource: this, address }, size);
          if (settings.handleType)
            this.exported.push({ size, name: exportPiece(context, settings.handleType, memory) });
        });
      } finally {
        // The mapping holds the memory from here on.
        driver.memRelease(memory);
      }
    });
    this.grewBy(size);
  }
}
