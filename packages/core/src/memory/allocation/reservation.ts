import type { DeviceAddress } from "../../backend/port.ts";
import { UnsupportedError } from "../../checks/errors.ts";
import { alignUp } from "../../elements/layout.ts";
import type { Context } from "../../queue/context.ts";
import { offsetBy } from "./extent.ts";
import { locationOf } from "./location.ts";
import { allocateFromDriver } from "./out-of-memory.ts";

export type PhysicalMemory = ReturnType<Context["driver"]["memCreate"]>;
export type PhysicalProperties = Parameters<Context["driver"]["memCreate"]>[1];

/** One mapping. */
export interface Piece {
  readonly address: DeviceAddress;
  readonly size: number;
  readonly ticket: number;
}

export function requireVirtualMemory(context: Context): void {
  if (context.attribute("VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED")) return;
  throw new UnsupportedError(
    `Growable buffers need virtual memory management, which device ${context.index} lacks.`,
  );
}

/** A range of addresses, with memory mapped under its start. */
export class Reservation {
  readonly address: DeviceAddress;
  readonly byteLength: number;
  readonly pieces: Piece[] = [];
  /** The devices that can reach it. */
  readonly users: Set<Context>;
  mapped = 0;
  readonly #context: Context;
  readonly #ticket: number;

  constructor(context: Context, bytes: number, granularity: number) {
    const size = alignUp(bytes, granularity);
    this.address = allocateFromDriver(context, size, () => context.driver.memAddressReserve(size, 0, 0n, 0));
    this.byteLength = size;
    this.users = new Set([context]);
    this.#context = context;
    this.#ticket = context.own("memAddressFree", this.address, size);
  }

  /** Maps `memory` behind the rest, and keeps it if `prepare` succeeds. The caller still releases its handle. */
  append(memory: PhysicalMemory, size: number, prepare?: (address: DeviceAddress) => void): void {
    const context = this.#context;
    const address = offsetBy(this.address, this.mapped);
    context.driver.memMap(address, size, 0, memory, 0);
    try {
      this.#open(address, size, this.users);
      prepare?.(address);
    } catch (error) {
      context.driver.memUnmap(address, size);
      throw error;
    }
    this.pieces.push({ address, size, ticket: context.own("memUnmap", address, size) });
    this.mapped += size;
  }

  admit(user: Context): void {
    for (const { address, size } of this.pieces) this.#open(address, size, [user]);
    this.users.add(user);
  }

  release(): void {
    const context = this.#context;
    for (const { address, size, ticket } of this.pieces)
      if (context.disown(ticket)) context.driver.memUnmap(address, size);
    if (context.disown(this.#ticket)) context.driver.memAddressFree(this.address, this.byteLength);
  }

  #open(address: DeviceAddress, size: number, users: Iterable<Context>): void {
    const { driver } = this.#context;
    const flags = driver.CUmemAccess_flags.READWRITE;
    driver.memSetAccess(
      address,
      size,
      Array.from(users, (user) => ({ location: locationOf(user), flags })),
    );
  }
}
