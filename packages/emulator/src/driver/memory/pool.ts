import type { MemoryKind } from "../../machine/index.ts";
import type { Device } from "../device.ts";
import { refuse } from "../refusal.ts";

/** The accounts of a memory pool. Addresses are never used again, so it holds no memory itself. */
export class Pool {
  readonly kind: MemoryKind;
  /** Where it is, unless that is the host. */
  readonly device: Device | undefined;
  readonly maxSize: number;
  readonly isDefault: boolean;
  used = 0;
  usedHigh = 0;
  reserved = 0;
  reservedHigh = 0;
  releaseThreshold = 0n;
  /** The attributes that it only remembers. */
  readonly switches = new Map<number, number>();
  /** The devices that were given access. */
  readonly guests = new Set<Device>();
  #destroyed = false;

  /** A `maxSize` of 0 is no limit. */
  constructor(kind: MemoryKind, device: Device | undefined, maxSize = 0, isDefault = false) {
    this.kind = kind;
    this.device = device;
    this.maxSize = maxSize;
    this.isDefault = isDefault;
  }

  /** The device whose memory it takes. */
  get #lender(): Device | undefined {
    return this.kind === "device" ? this.device : undefined;
  }

  isReachableFrom(device: Device): boolean {
    return this.kind === "managed" || device === this.device || this.guests.has(device);
  }

  take(bytes: number): void {
    const used = this.used + bytes;
    if (this.maxSize > 0 && used > this.maxSize) {
      refuse(
        "OUT_OF_MEMORY",
        `${bytes} bytes do not fit in a pool of ${this.maxSize}, with ${this.used} in use.`,
      );
    }
    if (used > this.reserved) {
      this.#lender?.take(used - this.reserved);
      this.reserved = used;
    }
    this.used = used;
    this.usedHigh = Math.max(this.usedHigh, used);
    this.reservedHigh = Math.max(this.reservedHigh, this.reserved);
  }

  give(bytes: number): void {
    this.used -= bytes;
    if (this.#destroyed) this.trimTo(0);
  }

  trimTo(bytes: number): void {
    const kept = Math.max(this.used, Math.min(this.reserved, bytes));
    this.#lender?.give(this.reserved - kept);
    this.reserved = kept;
  }

  /** Its allocations outlive it. */
  destroy(): void {
    this.#destroyed = true;
    this.trimTo(0);
  }
}
