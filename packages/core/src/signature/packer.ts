import { describe, Mismatch } from "../checks/misuse.ts";
import { checkHandleKind } from "../elements/handle-argument.ts";
import { resolveBuffer, resolveValue } from "../elements/kernel-argument.ts";
import { alignUp, type BufferSink, isPointer, type Pointer } from "../elements/layout.ts";
import { regionOf } from "../elements/region.ts";
import { StridedLayout } from "../elements/strided-layout.ts";
import { type Pack, type Packing, packsFor } from "./fast-pack.ts";
import { type ArgumentSlot, argumentSlots, parameterLabel, type Slot } from "./slots.ts";

/** Checks one kernel's arguments and lays them out. Packing again reuses all of its memory. */
export class Packer implements BufferSink, Packing {
  readonly context: object;
  /** The parameters that the caller passes. */
  readonly slots: readonly ArgumentSlot[];
  readonly bytes: Uint8Array;
  /** The resources that the arguments lead to. Only the first `readCount` and `writeCount` are in use. */
  readonly reads: (object | undefined)[] = [];
  readonly writes: (object | undefined)[] = [];
  readCount = 0;
  writeCount = 0;
  readonly #kept: unknown[] = [];
  #keptCount = 0;
  readonly #kernel: string;
  readonly #all: readonly Slot[];
  readonly #view: DataView;
  readonly #packs: readonly Pack[];

  constructor(kernel: string, slots: readonly Slot[], context: object) {
    const last = slots.at(-1);
    const size = last ? last.offset + last.layout.size : 0;
    const memory = new ArrayBuffer(alignUp(size, 8));
    this.context = context;
    this.slots = argumentSlots(slots);
    this.#all = slots;
    this.bytes = new Uint8Array(memory, 0, size);
    this.#kernel = kernel;
    this.#view = new DataView(memory);
    this.#packs = packsFor(this);
  }

  use(resource: object, writes: boolean): void {
    if (writes) this.writes[this.writeCount++] = resource;
    else this.reads[this.readCount++] = resource;
  }

  keep(buffer: unknown): void {
    this.#kept[this.#keptCount++] = buffer;
  }

  /** Forgets the resources, so that a kernel keeps nothing from its last launch alive. */
  clear(): void {
    const { reads, writes, readCount, writeCount } = this;
    for (let i = 0; i < readCount; i++) reads[i] = undefined;
    for (let i = 0; i < writeCount; i++) writes[i] = undefined;
    while (this.#keptCount > 0) this.#kept[--this.#keptCount] = undefined;
    this.readCount = 0;
    this.writeCount = 0;
  }

  pack(values: readonly unknown[]): void {
    const packs = this.#packs;
    if (values.length !== this.slots.length) throw this.#wrongCount(values.length);
    for (let i = 0; i < packs.length; i++) packs[i](values);
  }

  /** Stores the address of a status. Addresses are below 2^53, and a `bigint` would allocate. */
  writeAddress(offset: number, address: number): void {
    this.#view.setUint32(offset, address, true);
    this.#view.setUint32(offset + 4, address / 2 ** 32, true);
  }

  /** The arguments one by one. The driver takes a cooperative kernel into a graph only in this form. */
  list(): Uint8Array[] {
    return this.#all.map(({ offset, layout }) => this.bytes.subarray(offset, offset + layout.size));
  }

  /** Checks and stores one argument of any kind. */
  write(index: number, value: unknown): void {
    const { layout, offset, lengthsAt, handle } = this.slots[index];
    try {
      if (layout instanceof StridedLayout) {
        layout.write(this.#view, offset, value, this);
        return;
      }
      const resolved = isPointer(layout) ? resolveBuffer(value, !layout.isConst) : resolveValue(value);
      if (handle !== undefined) checkHandleKind(handle, resolved);
      layout.write(this.#view, offset, resolved, this);
      for (const at of lengthsAt) this.#view.setBigInt64(at, lengthIn(layout as Pointer, resolved), true);
    } catch (error) {
      if (!(error instanceof Mismatch)) throw error;
      throw error.about(`${this.#kernel}: ${parameterLabel(index, this.slots[index])}`);
    }
  }

  #wrongCount(count: number): TypeError {
    const { length } = this.slots;
    const list = length === 0 ? "" : ` (${this.slots.map(({ spelling }) => spelling).join(", ")})`;
    return new TypeError(
      `${this.#kernel} needs ${length} argument${length === 1 ? "" : "s"}${list}, got ${count}.`,
    );
  }
}

/** Counts what the pointer points to, which a kernel indexes by: four `f32` elements are one `float4`. */
function lengthIn({ target }: Pointer, value: unknown): bigint {
  if (value === null) return 0n;
  const region = regionOf(value);
  if (region === undefined)
    throw new Mismatch("a buffer, since the kernel takes its length", `the address ${describe(value)}`);
  return BigInt(Math.floor(region.byteLength / (target ?? region.layout).size));
}
