import type { DeviceAddress } from "../../backend/port.ts";
import type { WeakTable } from "../../backend/weak-slots.ts";
import { Channel } from "../../platform/channel.ts";
import type { Context } from "../../queue/context.ts";
import { type Device, deviceOf } from "../../queue/device-of.ts";
import { Resource } from "../../queue/resource.ts";
import { type Collector, collectorOf, weakTable } from "./collector.ts";
import type { MemoryKind } from "./extent.ts";
import type { Generation, Watched } from "./generation.ts";
import { callDueReleases, callLater } from "./user-releases.ts";

/** A message of the diagnostics channel `cuda-node:memory`. */
export interface MemoryChange {
  /** `"free"` is published when the memory is closed or collected, which may be before its work has ended. */
  readonly kind: "allocate" | "free";
  /** Where the memory lives. */
  readonly memory: MemoryKind;
  /** Its address, or the handle of a texture array. It pairs a free with its allocation. */
  readonly address: bigint;
  /** The bytes that were taken or given up. A growable buffer takes more each time that it maps some. */
  readonly byteLength: number;
  /** The device that it was made on. */
  readonly device: Device;
  /** Whether it is freed because the garbage collector found it, and not by `close()`. */
  readonly collected: boolean;
}

const changes = new Channel<MemoryChange>("cuda-node:memory");

/** Pinning is slow, and the host has less to spare. */
const HOST_WEIGHT = 4;

/**
 * Memory that core allocated. It counts as unclosed, and comes back soon after its owner has been forgotten.
 *
 * It and `PoolAllocation` have no `#` members. V8 defines those ten times as slowly once a constructor has seen more
 * than four layouts, and it makes a new layout whenever full collections have found no instance.
 */
export abstract class OwnedMemory extends Resource implements Watched {
  abstract readonly kind: MemoryKind;
  abstract readonly address: DeviceAddress;
  weight = 0;
  owner: object | undefined = undefined;
  slot = 0;
  generation: Generation | undefined = undefined;
  index = 0;
  sweptIn = 0;
  private readonly collector: Collector;
  private bytes: number;
  /** Core's scratch memory has none. */
  private hasOwner = false;
  private hooksSlot = -1;

  constructor(context: Context, byteLength: number, release: () => void) {
    super(context, release);
    this.collector = collectorOf(context);
    this.collector.tally.unclosed += byteLength;
    this.bytes = byteLength;
  }

  override closeWith(owner: object): this {
    if (this.kind === "pinned" && !this.hasOwner) this.collector.tally.pinned += this.bytes;
    this.hasOwner = true;
    this.weight = this.weightOf(this.bytes);
    this.collector.watch(owner, this);
    if (changes.isHeard) this.publish("allocate", this.bytes);
    return this;
  }

  /** Its address has left core's sight. */
  expose(): void {
    this.collector.leaveToEventLoop(this);
  }

  /** A WeakRef would keep the hooks, and any owner that they refer to, for the whole of a synchronous loop. */
  referWeakly<T extends object>(target: T): { deref(): T | undefined } {
    const table = weakTable();
    if (table === undefined) return new WeakRef(target);
    if (this.hooksSlot >= 0) table.delete(this.hooksSlot);
    this.hooksSlot = table.add(target, undefined);
    return { deref: this.hooksIn.bind(this, table) as () => T | undefined };
  }

  private hooksIn(table: WeakTable<Watched>): object | undefined {
    return this.hooksSlot < 0 ? undefined : table.targetOf(this.hooksSlot);
  }

  override close(): void {
    if (this.end() && this.hasOwner && changes.isHeard) this.publish("free", this.bytes);
  }

  override collect(): void {
    const isOld = !this.collector.isYoung(this);
    if (!this.closed) this.span?.outlastWraps();
    if (!this.end()) return;
    if (isOld) this.collector.tally.collected(this.bytes);
    if (!changes.isHeard || this.bytes === 0) return;
    const message = this.describe("free", this.bytes, true);
    callLater(this.context, () => changes.publish(message));
  }

  override bytesFreed(): number {
    return this.bytes;
  }

  protected grewBy(byteLength: number): void {
    const weight = this.weightOf(byteLength);
    this.bytes += byteLength;
    this.collector.tally.unclosed += byteLength;
    this.weight += weight;
    if (this.generation !== undefined) this.generation.weight += weight;
    if (changes.isHeard) this.publish("allocate", byteLength);
  }

  /** Whether it was still open. */
  private end(): boolean {
    if (this.closed) return false;
    this.collector.tally.unclosed -= this.bytes;
    if (this.hasOwner && this.kind === "pinned") this.collector.tally.pinned -= this.bytes;
    this.collector.unwatch(this);
    if (this.hooksSlot >= 0) weakTable()?.delete(this.hooksSlot);
    this.hooksSlot = -1;
    super.close();
    return true;
  }

  private weightOf(byteLength: number): number {
    return this.kind === "device" ? byteLength : HOST_WEIGHT * byteLength;
  }

  private publish(kind: MemoryChange["kind"], byteLength: number): void {
    // A collected buffer's address may already be in use again.
    callDueReleases();
    if (byteLength > 0) changes.publish(this.describe(kind, byteLength, false));
  }

  private describe(kind: MemoryChange["kind"], byteLength: number, collected: boolean): MemoryChange {
    return {
      kind,
      memory: this.kind,
      address: this.address,
      byteLength,
      device: deviceOf(this.context),
      collected,
    };
  }
}
