import type { Device } from "./device.ts";
import type { Refusal } from "./refusal.ts";
import type { Operation, Owner } from "./work/scheduler.ts";
import { Stream } from "./work/stream.ts";

export class Context implements Owner {
  readonly device: Device;
  /** Once set, it is the answer to nearly every call. */
  fault: Refusal | undefined;
  readonly pending = new Set<Operation>();
  /** The null stream, which waits for the blocking streams as they wait for it. */
  readonly legacyStream: Stream;
  readonly perThreadStream: Stream;
  readonly blockingStreams = new Set<Stream>();
  /** The end of the work of blocking streams that have been destroyed. */
  orphaned: Operation | undefined;
  /** The devices whose memory its kernels may touch, beside its own. */
  readonly peers = new Set<Device>();
  readonly limits = new Map<number, number>();

  constructor(device: Device) {
    this.device = device;
    this.legacyStream = new Stream(this, 0, 0);
    this.perThreadStream = new Stream(this, 0, 0);
    this.blockingStreams.add(this.perThreadStream);
  }

  check(): this {
    if (this.fault) throw this.fault;
    return this;
  }
}
