import type { BufferSink, Layout } from "./layout.ts";

/** The key of the method by which a {@link HandleArgument} writes itself. */
export const WRITE_ARGUMENT: unique symbol = Symbol("cuda-node.writeArgument");
/** The key of the method by which one is named in a launch's `reads` or `writes`. */
export const NOTE_USE: unique symbol = Symbol("cuda-node.noteUse");

/**
 * A resource other than a buffer that a kernel takes by value: a texture, a surface or a graph condition
 * for a 64-bit handle, and a tensor map for a struct.
 */
export interface HandleArgument {
  /** Stores the handle and tells `sink` of all that it leads to. Throws a `Mismatch` if `layout` does not suit. */
  [WRITE_ARGUMENT](view: DataView, offset: number, layout: Layout, sink: BufferSink | undefined): void;
  /** Only tells `sink`, for a handle that the kernel finds in memory. Throws a `Mismatch` if it cannot be used. */
  [NOTE_USE]?(sink: BufferSink, writes: boolean): void;
}

export function isHandleArgument(value: unknown): value is HandleArgument {
  return typeof value === "object" && value !== null && WRITE_ARGUMENT in value;
}
