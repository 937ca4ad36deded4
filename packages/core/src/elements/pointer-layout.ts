import { article, describe, Mismatch } from "../checks/misuse.ts";
import { pointeeDifference } from "./compatibility.ts";
import { isHandleArgument, WRITE_ARGUMENT } from "./handle-argument.ts";
import { resolveBuffer } from "./kernel-argument.ts";
import type { BufferSink, Layout, Pointer } from "./layout.ts";
import { type Region, regionOf } from "./region.ts";

export class PointerLayout implements Pointer {
  readonly kind = "pointer";
  readonly size = 8;
  readonly alignment = 8;
  readonly hasPointers = true;
  readonly name: string;
  readonly target: Layout | undefined;
  readonly isConst: boolean;
  /** The bits of an address that must be zero. */
  readonly alignmentMask: number;
  /** The element type that passed last. Comparing structs is too slow to repeat at each launch. */
  accepted: Layout | undefined = undefined;
  /** Only a pointer to const data that leads nowhere else is a read. */
  writesAccepted = true;

  constructor(target: Layout | undefined, isConst: boolean) {
    this.name = `${isConst ? "const " : ""}${target?.name ?? "void"}*`;
    this.target = target;
    this.isConst = isConst;
    this.alignmentMask = (target?.alignment ?? 1) - 1;
  }

  write(view: DataView, offset: number, given: unknown, sink: BufferSink | undefined): void {
    // An address that is stored with no sink could outlive the temporary that an object stood for.
    const value = sink === undefined ? given : resolveBuffer(given, !this.isConst);
    const region = regionOf(value);
    if (region === undefined) {
      // A `cudaGraphExec_t` points to a struct that is never defined.
      if (this.target === undefined && isHandleArgument(value) && value[Symbol.toStringTag] === "Graph")
        value[WRITE_ARGUMENT](view, offset, this, sink);
      else view.setBigUint64(offset, this.#rawAddress(value), true);
      return;
    }
    if (sink === undefined) region.beforeExport();
    this.#check(region, sink?.context);
    view.setUint32(offset, region.addressLow, true);
    view.setUint32(offset + 4, region.addressHigh, true);
    sink?.keep(value);
    sink?.use(region.resource, this.writesAccepted);
  }

  read(view: DataView, offset: number): bigint {
    return view.getBigUint64(offset, true);
  }

  accept(layout: Layout): void {
    this.accepted = layout;
    this.writesAccepted = !this.isConst || layout.hasPointers || this.target?.hasPointers === true;
  }

  #check(region: Region, context: object | undefined): void {
    const obstacle = region.obstacle(context);
    if (obstacle !== undefined) throw new Mismatch("a buffer that it can use", obstacle);
    if (region.layout !== this.accepted) {
      const problem = this.target && pointeeDifference(this.target, region.layout);
      if (problem !== undefined) {
        const detail =
          region.layout.kind === "struct" && this.target?.kind === "struct" ? `: ${problem}` : "";
        throw new Mismatch(this.#wanted(), region.layout.name + detail);
      }
      this.accept(region.layout);
    }
    this.#checkAlignment(region.addressLow);
  }

  #checkAlignment(addressLow: number): void {
    const excess = addressLow & this.alignmentMask;
    if (excess === 0) return;
    const wanted = `an address that is a multiple of ${this.alignmentMask + 1}`;
    throw new Mismatch(wanted, `one that is ${excess} past a multiple`, RangeError);
  }

  #rawAddress(value: unknown): bigint {
    if (value === null) return 0n;
    if (typeof value !== "bigint") {
      const hint = ArrayBuffer.isView(value) ? " (copy it to the device with `gpu.from`)" : "";
      throw new Mismatch(this.#wanted(), describe(value) + hint);
    }
    if (BigInt.asUintN(64, value) !== value)
      throw new Mismatch("a 64-bit address", describe(value), RangeError);
    this.#checkAlignment(Number(BigInt.asUintN(32, value)));
    return value;
  }

  #wanted(): string {
    return this.target === undefined ? "a buffer" : `${article(this.target.name)} buffer`;
  }
}
