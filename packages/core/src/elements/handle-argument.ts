import { Mismatch } from "../checks/misuse.ts";
import type { BufferSink, Layout } from "./layout.ts";

/** The key of the method by which a {@link HandleArgument} writes itself. */
export const WRITE_ARGUMENT: unique symbol = Symbol("cuda-node.writeArgument");
/** The key of the method by which one is named in a launch's `reads` or `writes`. */
export const NOTE_USE: unique symbol = Symbol("cuda-node.noteUse");

/** A resource that a kernel takes by value: a `Texture`, a `Surface`, a `TensorMap`, a `GraphCondition` or a `Graph`. */
export interface HandleArgument {
  /** Which of them it is. */
  readonly [Symbol.toStringTag]: "Texture" | "Surface" | "TensorMap" | "GraphCondition" | "Graph";
  /** @internal Stores the handle and tells `sink` of all that it leads to. Throws a `Mismatch` if `layout` does not suit. */
  [WRITE_ARGUMENT](view: DataView, offset: number, layout: Layout, sink: BufferSink | undefined): void;
  /** @internal Only tells `sink`, for a handle that the kernel finds in memory. Throws a `Mismatch` if it cannot be used. */
  [NOTE_USE]?(sink: BufferSink, writes: boolean): void;
}

/** Refuses a 64-bit handle where a struct is wanted, which is the only other place that is offered one. */
export function checkTakesHandle(layout: Layout, noun: string): void {
  if (layout.kind !== "scalar") throw new Mismatch(`a value of ${layout.name}`, `a ${noun}`);
}

export function isHandleArgument(value: unknown): value is HandleArgument {
  return typeof value === "object" && value !== null && WRITE_ARGUMENT in value;
}

export function checkHandleKind(wanted: "Texture" | "Surface", value: unknown): void {
  if (isHandleArgument(value) && value[Symbol.toStringTag] !== wanted)
    throw new Mismatch(`a ${wanted}`, `a ${value[Symbol.toStringTag]}`);
}
