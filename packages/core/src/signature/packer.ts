import { alignUp, type BufferSink, type Layout } from "../base/layout.ts";
import { Mismatch } from "../base/misuse.ts";
import { PointerLayout } from "../base/pointer-layout.ts";
import { REGION, type Region } from "../base/region.ts";

/** A kernel's parameter, and its place in the block of arguments. */
export interface Slot {
  /** What errors call the type: `"const float*"`. */
  readonly spelling: string;
  readonly layout: Layout;
  readonly offset: number;
}

/** Where C++ puts parameters: as the fields of a struct. */
export function placeParameters(parameters: readonly Omit<Slot, "offset">[]): Slot[] {
  let end = 0;
  return parameters.map(({ spelling, layout }) => {
    const offset = alignUp(end, layout.alignment);
    end = offset + layout.size;
    return { spelling, layout, offset };
  });
}

// The kinds of parameter that `pack` stores without a call. Any surprise goes to the layout's `write`.
const OTHER = 0;
const POINTER = 1;
const INTEGER_32 = 2;
const FLOAT = 3;
const DOUBLE = 4;
const INTEGER_64 = 5;
const BYTE = 6;
const BOOLEAN = 7;

const KINDS = new Map([
  ["i32", INTEGER_32],
  ["u32", INTEGER_32],
  ["f32", FLOAT],
  ["f64", DOUBLE],
  ["i64", INTEGER_64],
  ["u64", INTEGER_64],
  ["i8", BYTE],
  ["u8", BYTE],
  ["char", BYTE],
  ["bool", BOOLEAN],
]);

/** Checks one kernel's arguments and lays them out. Packing again reuses all of its memory. */
export class Packer implements BufferSink {
  readonly context: object;
  readonly slots: readonly Slot[];
  readonly bytes: Uint8Array;
  /** The same memory, in the form that the bindings copy fastest. */
  readonly block: Uint8Array | Int32Array;
  readonly offsets: Int32Array;
  /** The resources that the arguments lead to. Only the first `readCount` and `writeCount` are in use. */
  readonly reads: (object | undefined)[] = [];
  readonly writes: (object | undefined)[] = [];
  readCount = 0;
  writeCount = 0;
  readonly #kernel: string;
  readonly #kinds: Uint8Array;
  readonly #layouts: readonly Layout[];
  /** The least value that each integer parameter takes without a second look. */
  readonly #minimums: Int32Array;
  readonly #view: DataView;
  readonly #words: Int32Array;
  readonly #floats: Float32Array;
  readonly #doubles: Float64Array;

  constructor(kernel: string, slots: readonly Slot[], context: object) {
    const last = slots.at(-1);
    const size = last ? last.offset + last.layout.size : 0;
    const memory = new ArrayBuffer(alignUp(size, 8));
    this.context = context;
    this.slots = slots;
    this.bytes = new Uint8Array(memory, 0, size);
    this.block = size % 4 === 0 && size <= 128 ? new Int32Array(memory, 0, size / 4) : this.bytes;
    this.offsets = Int32Array.from(slots, ({ offset }) => offset);
    this.#kernel = kernel;
    this.#layouts = slots.map(({ layout }) => layout);
    this.#kinds = Uint8Array.from(this.#layouts, kindOf);
    this.#minimums = Int32Array.from(this.#layouts, ({ name }) => (name[0] === "i" ? -(2 ** 31) : 0));
    this.#view = new DataView(memory);
    this.#words = new Int32Array(memory);
    this.#floats = new Float32Array(memory);
    this.#doubles = new Float64Array(memory);
  }

  use(resource: object, writes: boolean): void {
    if (writes) {
      if (this.writeCount === 0 || this.writes[this.writeCount - 1] !== resource) {
        this.writes[this.writeCount++] = resource;
      }
    } else if (this.readCount === 0 || this.reads[this.readCount - 1] !== resource) {
      this.reads[this.readCount++] = resource;
    }
  }

  /** Forgets the resources, so that a kernel keeps nothing from its last launch alive. */
  clear(): void {
    const { reads, writes } = this;
    while (this.readCount > 0) reads[--this.readCount] = undefined;
    while (this.writeCount > 0) writes[--this.writeCount] = undefined;
  }

  pack(values: readonly unknown[]): void {
    const kinds = this.#kinds;
    const { offsets } = this;
    const words = this.#words;
    if (values.length !== kinds.length) throw this.#wrongCount(values.length);
    for (let index = 0; index < kinds.length; index++) {
      const value = values[index];
      const kind = kinds[index];
      const offset = offsets[index];
      if (typeof value === "number") {
        if (kind === FLOAT) this.#floats[offset >> 2] = value;
        else if (kind === DOUBLE) this.#doubles[offset >> 3] = value;
        else if ((value | 0) !== value || value < this.#minimums[index]) this.#write(index, value);
        else if (kind === INTEGER_32) words[offset >> 2] = value;
        else if (kind === INTEGER_64) {
          words[offset >> 2] = value;
          words[(offset >> 2) + 1] = value >> 31;
        } else if (kind === BYTE && (value & 127) === value) this.bytes[offset] = value;
        else this.#write(index, value);
      } else if (kind === POINTER && typeof value === "object" && value !== null) {
        const region = (value as { [REGION]?: Region })[REGION];
        const pointer = this.#layouts[index] as PointerLayout;
        if (region !== undefined && pointer.takesAsBefore(region, this.context)) {
          words[offset >> 2] = region.addressLow;
          words[(offset >> 2) + 1] = region.addressHigh;
          this.use(region.resource, pointer.writesAccepted);
        } else this.#write(index, value);
      } else if (kind === BOOLEAN && typeof value === "boolean") this.bytes[offset] = value ? 1 : 0;
      else this.#write(index, value);
    }
  }

  #write(index: number, value: unknown): void {
    try {
      this.#layouts[index].write(this.#view, this.offsets[index], value, this);
    } catch (error) {
      if (!(error instanceof Mismatch)) throw error;
      throw error.about(`${this.#kernel}: parameter ${index + 1} (${this.slots[index].spelling})`);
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

function kindOf(layout: Layout): number {
  if (layout instanceof PointerLayout) return POINTER;
  return (layout.kind === "scalar" && KINDS.get(layout.name)) || OTHER;
}
