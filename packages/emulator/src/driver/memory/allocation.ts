import { type AddressSpace, type MemoryBlock, type MemoryKind, POISON } from "../../machine/index.ts";
import type { Context } from "../context.ts";
import { hex, invalid, refuse } from "../refusal.ts";
import type { Pool } from "./pool.ts";

/** Poisoning takes the host's memory, which a huge and sparsely used buffer must not. */
const MOST_POISONED = 2 ** 28;

export interface Origin {
  readonly kind: MemoryKind;
  readonly context: Context;
  readonly pool?: Pool;
  readonly flags?: number;
  /** Whether a graph allocates it anew, at the same address, on each launch. */
  readonly inGraph?: boolean;
}

/** What the driver knows of a block, beside the bytes that the machine keeps. */
export class Allocation {
  readonly block: MemoryBlock;
  readonly origin: Origin;
  /** Whether it is allocated in the order of the host's calls. */
  promised = false;
  /** Whether it is allocated in the order in which the work runs. */
  present = false;
  /** The graphs that can allocate it again, and launches that are about to. */
  holds = 0;
  readonly #memory: Memory;

  constructor(memory: Memory, block: MemoryBlock, origin: Origin) {
    this.#memory = memory;
    this.block = block;
    this.origin = origin;
  }

  /** Takes room for it, and returns the effect that makes it usable. */
  promiseArrival(): () => void {
    const { block, origin } = this;
    if (origin.pool) origin.pool.take(block.size);
    else if (origin.kind === "device") origin.context.device.take(block.size);
    if (origin.inGraph) this.#memory.countInGraphs(origin.context.device.ordinal, block.size);
    this.promised = true;
    this.holds++;
    return () => {
      this.present = true;
      new Uint8Array(block.buffer, 0, Math.min(block.size, MOST_POISONED)).fill(POISON);
    };
  }

  /** Gives its room back, for later work to use, and returns the effect that frees it. */
  promiseDeparture(): () => void {
    const { block, origin } = this;
    const memory = this.#memory;
    if (origin.pool) origin.pool.give(block.size);
    else if (origin.kind === "device") origin.context.device.give(block.size);
    if (origin.inGraph) memory.inGraphs(origin.context.device.ordinal).used -= block.size;
    this.promised = false;
    memory.departing += block.size;
    return () => {
      this.present = false;
      memory.departing -= block.size;
      this.drop();
    };
  }

  drop(): void {
    if (--this.holds === 0) this.#memory.space.free(this.block);
  }
}

/** The allocations in an address space. A block that has none is a module's variable. */
export class Memory {
  readonly space: AddressSpace;
  /** The bytes that wait in streams to be freed. */
  departing = 0;
  readonly #allocations = new WeakMap<MemoryBlock, Allocation>();
  readonly #inGraphs: { used: number; high: number }[] = [];

  constructor(space: AddressSpace) {
    this.space = space;
  }

  /** The bytes that graphs have allocated on a device. */
  inGraphs(device: number): { used: number; high: number } {
    this.#inGraphs[device] ??= { used: 0, high: 0 };
    return this.#inGraphs[device];
  }

  countInGraphs(device: number, size: number): void {
    const bytes = this.inGraphs(device);
    bytes.used += size;
    bytes.high = Math.max(bytes.high, bytes.used);
  }

  /** Gives an address to an allocation that has not arrived. */
  create(size: number, origin: Origin): Allocation {
    if (size === 0) invalid("an allocation needs at least one byte.");
    const { kind, context, pool } = origin;
    const device = pool?.device ?? context.device;
    if (kind === "device" && size > device.totalMemory) device.take(size);
    const allocation = new Allocation(
      this,
      this.space.allocate(size, { kind, device: device.ordinal }),
      origin,
    );
    this.#allocations.set(allocation.block, allocation);
    return allocation;
  }

  /** Creates an allocation and takes room for it. Calling `arrive` makes it usable. */
  reserve(size: number, origin: Origin): { address: bigint; arrive: () => void } {
    const allocation = this.create(size, origin);
    try {
      return { address: allocation.block.address, arrive: allocation.promiseArrival() };
    } catch (error) {
      this.space.free(allocation.block);
      throw error;
    }
  }

  allocate(size: number, origin: Origin): bigint {
    const { address, arrive } = this.reserve(size, origin);
    arrive();
    return address;
  }

  of(block: MemoryBlock): Allocation | undefined {
    return this.#allocations.get(block);
  }

  /** The block that holds a whole range. */
  containing(address: bigint, size: number): MemoryBlock {
    const block = this.space.find(address);
    if (block && Number(address - block.address) + size <= block.size) return block;
    invalid(`a range of ${size} bytes is ${this.space.explain(Number(address))}.`);
  }

  /** The allocation that starts at an address. */
  startingAt(address: bigint): Allocation {
    const block = this.containing(address, 0);
    if (block.address !== address) invalid(`${hex(address)} is not the start of its allocation.`);
    return this.of(block) ?? invalid(`${hex(address)} is a module's variable.`);
  }

  /** The same, for one that is about to be freed by a function that takes these kinds. */
  toFree(address: bigint, kinds: (allocation: Allocation) => boolean): Allocation {
    const allocation = this.startingAt(address);
    if (!kinds(allocation))
      invalid(`${hex(address)} is ${allocation.origin.kind} memory, which another function frees.`);
    if (!allocation.promised) invalid(`${hex(address)} has already been freed.`);
    return allocation;
  }

  /** The same, for one that a graph is to free. */
  ofGraph(address: bigint): Allocation {
    const allocation = this.startingAt(address);
    return allocation.origin.inGraph ? allocation : invalid("a graph frees only what a graph has allocated.");
  }

  /** The bytes of a range, for work that is running now. */
  touch(address: bigint, size: number, who: string): Uint8Array {
    const block = this.space.find(address);
    if (block && this.of(block)?.present !== false) return this.space.bytes(address, size);
    const where = block ? "in memory whose stream has not allocated it" : this.space.explain(Number(address));
    refuse("ILLEGAL_ADDRESS", `${who} ran on a range that is ${where}.`);
  }

  /** Whether a kernel that runs in a context may touch a block. */
  isReachable(block: MemoryBlock, { device, peers }: Context): boolean {
    const allocation = this.of(block);
    if (allocation?.origin.pool) return allocation.origin.pool.isReachableFrom(device);
    if (block.kind !== "device" || block.device === device.ordinal) return true;
    return [...peers].some(({ ordinal }) => ordinal === block.device);
  }
}
