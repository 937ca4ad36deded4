import { MachineError, Status } from "./errors.ts";

export type MemoryKind = "device" | "pinned" | "managed";

export interface AllocateOptions {
  readonly kind: MemoryKind;
  /** The ordinal of the device that owns it. */
  readonly device?: number;
  /** The variable that it holds, for messages. */
  readonly name?: string;
}

// Every allocation starts a page of its own and is followed by an empty one. That makes finding it one
// look-up, and leaves room for 2^26 allocations below 2^53, where addresses are exact as numbers.
const PAGE = 2 ** 26;
const FIRST_PAGE = 2 ** 14;
const LAST_PAGE = 2 ** 27 - 1;
const FREED_REMEMBERED = 4096;

/** One allocation, zeroed at first. */
export class MemoryBlock {
  readonly address: bigint;
  readonly size: number;
  readonly kind: MemoryKind;
  readonly device: number | undefined;
  readonly name: string | undefined;
  /** @internal The address as a number. */
  readonly base: number;
  /** @internal */
  view: DataView<ArrayBuffer>;

  /** @internal */
  constructor(base: number, size: number, { kind, device, name }: AllocateOptions) {
    this.address = BigInt(base);
    this.size = size;
    this.kind = kind;
    this.device = device;
    this.name = name;
    this.base = base;
    this.view = new DataView(new ArrayBuffer(size));
  }

  /** The memory itself. To detach it, call `revokeViews`. */
  get buffer(): ArrayBuffer {
    return this.view.buffer;
  }

  /** Detaches the `buffer` that was handed out, keeping the contents, uncopied, in a new one. */
  revokeViews(): void {
    this.view = new DataView(structuredClone(this.buffer, { transfer: [this.buffer] }));
  }
}

type Extent = Pick<MemoryBlock, "size" | "name"> & { readonly base: number };

/** The memory of all devices. An address is never used twice, so a stale pointer always faults. */
export class AddressSpace {
  readonly #live = new Map<number, MemoryBlock>();
  readonly #freed = new Map<number, Extent>();
  #nextPage = FIRST_PAGE;

  /** Throws a `MachineError` if the host has no room. Limits on each device are the caller's. */
  allocate(size: number, options: AllocateOptions): MemoryBlock {
    if (!Number.isInteger(size) || size < 0) {
      throw new MachineError(Status.INVALID_VALUE, `${size} is not a number of bytes.`);
    }
    let block: MemoryBlock;
    try {
      if (this.#nextPage + size / PAGE > LAST_PAGE) throw new RangeError("no addresses are left");
      block = new MemoryBlock(this.#nextPage * PAGE, size, options);
    } catch (error) {
      if ((error as Error).name !== "RangeError") throw error;
      throw new MachineError(
        Status.OUT_OF_MEMORY,
        `Cannot allocate ${size} bytes: ${(error as Error).message}.`,
      );
    }
    for (const page of pagesOf(block)) this.#live.set(page, block);
    this.#nextPage += pagesOf(block).length + 1;
    return block;
  }

  /** Freeing twice is harmless. */
  free(block: MemoryBlock): void {
    const { base, size, name } = block;
    for (const page of pagesOf(block)) {
      if (this.#live.delete(page)) this.#freed.set(page, { base, size, name });
    }
    for (const oldest of this.#freed.keys()) {
      if (this.#freed.size <= FREED_REMEMBERED) break;
      this.#freed.delete(oldest);
    }
  }

  /** The live block that starts at or contains `address`. */
  find(address: bigint | number): MemoryBlock | undefined {
    const at = Number(address);
    const block = this.#live.get(Math.floor(at / PAGE));
    return block && (at === block.base || at < block.base + block.size) ? block : undefined;
  }

  /** A view of a range inside one live block. Any other range throws a `MachineError` that says why. */
  bytes(address: bigint, size: number): Uint8Array<ArrayBuffer> {
    const block = this.find(address);
    const offset = block ? Number(address - block.address) : 0;
    if (!block || offset + size > block.size) {
      const where = this.explain(Number(address));
      throw new MachineError(Status.INVALID_VALUE, `A range of ${size} bytes is ${where}.`);
    }
    return new Uint8Array(block.buffer, offset, size);
  }

  /** @internal Says why an access at `address` failed, as a phrase that follows "is". */
  explain(address: number): string {
    const page = Math.floor(address / PAGE);
    const nearest = Math.round(address / PAGE);
    const at = `0x${address.toString(16)}`;
    const freed = this.#freed.get(page);
    if (freed && address < freed.base + freed.size) {
      return `in freed memory: offset ${address - freed.base} of ${describeExtent(freed)}`;
    }
    const block = this.#live.get(page) ?? this.#live.get(nearest);
    if (block) return `out of bounds: offset ${address - block.base} of ${describeExtent(block)}`;
    if (address < PAGE) return `through a null pointer (address ${at})`;
    const wasUsed = page >= FIRST_PAGE && page < this.#nextPage && this.#freed.size >= FREED_REMEMBERED;
    return `at ${at}, which is ${wasUsed ? "freed or out of bounds" : "in no allocation"}`;
  }
}

function pagesOf({ base, size }: Extent): number[] {
  const pages = [base / PAGE];
  while (pages.length * PAGE < size) pages.push(base / PAGE + pages.length);
  return pages;
}

export function describeExtent({ base, size, name }: Extent): string {
  return name ? `${name}, which has ${size} bytes` : `the ${size} bytes allocated at 0x${base.toString(16)}`;
}
