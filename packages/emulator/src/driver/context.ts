import { Heap, type TextureObjects } from "../machine/index.ts";
import type { Device } from "./device.ts";
import type { Limits } from "./options.ts";
import type { Refusal } from "./refusal.ts";
import type { Operation, Owner } from "./work/scheduler.ts";

export class Context implements Owner {
  readonly device: Device;
  /** Once set, it is the answer to nearly every call. */
  fault: Refusal | undefined;
  readonly pending = new Set<Operation>();
  /** The devices whose memory its kernels may touch, beside its own. */
  readonly peers = new Set<Device>();
  limits: Limits;
  heap: Heap;
  readonly objects: TextureObjects = { textures: new Map(), surfaces: new Map() };
  /** The driver's functions that the kernels launched so far may call. */
  readonly systemCalls = new Set<string>();

  constructor(device: Device) {
    this.device = device;
    this.limits = device.limits;
    this.heap = new Heap(device.limits.mallocHeapSize);
  }

  check(): this {
    if (this.fault) throw this.fault;
    return this;
  }
}
