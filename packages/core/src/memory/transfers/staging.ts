import type { DeviceAddress } from "../../backend/port.ts";
import { refuseInCapture } from "../../queue/capturing.ts";
import { type Context, perContext } from "../../queue/context.ts";
import { reaperOf } from "../../queue/reaper.ts";
import { Resource } from "../../queue/resource.ts";
import { offsetBy, type Place } from "../allocation/extent.ts";

const SIZES = [128, 1 << 10, 16 << 10, 128 << 10, 512 << 10];
const SLAB_BYTES = 256 << 10;
const BYTE_LIMIT = 32 << 20;

/** Pinned memory for small copies, which can then sit in a stream like any other work. */
class Staging {
  readonly #context: Context;
  readonly #free: DeviceAddress[][] = SIZES.map(() => []);
  #pinned = 0;

  constructor(context: Context) {
    this.#context = context;
  }

  /** A place that the caller drops when done, or nothing if the copy is too large or too many are in flight. */
  take(byteLength: number): Place | undefined {
    refuseInCapture();
    const index = SIZES.findIndex((size) => byteLength <= size);
    if (index < 0) return undefined;
    const free = this.#free[index];
    if (free.length === 0) reaperOf(this.#context).reclaim();
    if (free.length === 0 && this.#pinned < BYTE_LIMIT) this.#grow(free, SIZES[index]);
    const address = free.pop();
    if (address === undefined) return undefined;
    return { resource: new Resource(this.#context, () => free.push(address)), kind: "pinned", address };
  }

  #grow(free: DeviceAddress[], size: number): void {
    const context = this.#context;
    const bytes = Math.max(size, SLAB_BYTES);
    const slab = context.run(() => context.driver.memHostAlloc(bytes, 0));
    context.own("memFreeHost", slab);
    this.#pinned += bytes;
    for (let offset = 0; offset < bytes; offset += size) free.push(offsetBy(slab, offset));
  }
}

export const stagingOf = perContext((context) => new Staging(context));
