import { describe, Mismatch } from "../checks/misuse.ts";
import { resolveBuffer } from "./kernel-argument.ts";
import type { BufferSink, Layout, Pointer } from "./layout.ts";
import { regionOf } from "./region.ts";
import { isDistinct, reachOf } from "./strides.ts";

interface View {
  readonly buffer: unknown;
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  readonly offset: number;
}

/** A pointer that takes a strided view, whose shape and strides go into another parameter. */
export class StridedLayout implements Layout {
  readonly kind = "pointer";
  readonly size = 8;
  readonly alignment = 8;
  readonly hasPointers = true;
  readonly name: string;
  readonly #pointer: Pointer;
  readonly #rank: number;
  readonly #axesAt: number;

  constructor(pointer: Pointer, rank: number, axesAt: number) {
    this.name = pointer.name;
    this.#pointer = pointer;
    this.#rank = rank;
    this.#axesAt = axesAt;
  }

  write(view: DataView, at: number, given: unknown, sink: BufferSink | undefined): void {
    const pointer = this.#pointer;
    const { buffer, shape, strides, offset } = this.#viewOf(given);
    const region = regionOf(buffer);
    const wanted = `an array of ${this.#rank} ${this.#rank === 1 ? "axis" : "axes"}`;
    if (region === undefined || ![...shape, ...strides, offset].every(Number.isSafeInteger))
      throw new Mismatch(wanted, describe(given));
    if (shape.length !== this.#rank || strides.length !== this.#rank)
      throw new Mismatch(wanted, `the shape [${shape.join(", ")}]`);
    pointer.write(view, at, buffer, sink);
    const { size, name } = region.layout;
    if (size !== (pointer.target?.size ?? size))
      throw new Mismatch(`elements of ${pointer.target?.name}`, name);
    const { start, end } = reachOf(shape, strides);
    if (
      shape.some((side) => side < 0) ||
      (end > start && (offset + start < 0 || (offset + end) * size > region.byteLength))
    )
      throw new Mismatch("an array that lies inside its buffer", "one that does not", RangeError);
    // A broadcast could have any size, and generated code takes this bound for granted.
    if (shape.reduce((all, side) => all * (side || 1), 1) >= 2 ** 44)
      throw new Mismatch(
        "an array of fewer than 2^44 elements",
        `the shape [${shape.join(", ")}]`,
        RangeError,
      );
    if (!pointer.isConst && end > start && !isDistinct(shape, strides))
      throw new Mismatch(
        "an array that can be written",
        "one whose elements overlap. Copy it, or declare the parameter const",
      );
    view.setBigUint64(at, view.getBigUint64(at, true) + BigInt(offset * size), true);
    for (const [index, value] of [...shape, ...strides].entries())
      view.setBigInt64(this.#axesAt + 8 * index, BigInt(value), true);
  }

  read(view: DataView, at: number): unknown {
    return this.#pointer.read(view, at);
  }

  /** A copy, so that what is checked is what is used. A plain buffer has one axis. */
  #viewOf(given: unknown): View {
    if (typeof given === "object" && given !== null && "shape" in given) {
      const { buffer, shape, strides, offset } = given as View;
      return { buffer, shape: Array.from(shape ?? []), strides: Array.from(strides ?? []), offset };
    }
    const buffer = resolveBuffer(given, !this.#pointer.isConst);
    const region = regionOf(buffer);
    return { buffer, shape: [region ? region.byteLength / region.layout.size : 0], strides: [1], offset: 0 };
  }
}
