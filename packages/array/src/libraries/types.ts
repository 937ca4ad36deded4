import type { NumberType } from "@cuda-node/kernels/internal";
import type { LibraryCall } from "./call.ts";

/** The values of `cudaDataType`, which all the libraries share. */
const DATA_TYPES = { f16: 2, bf16: 14, f32: 0, f64: 1, c64: 4, c128: 5 } as const;

export function dataTypeOf({ name }: NumberType): (typeof DATA_TYPES)[keyof typeof DATA_TYPES] {
  return DATA_TYPES[name as keyof typeof DATA_TYPES];
}

/** A real number as a library takes an `alpha` or a `beta` of this type. */
export function scalarOf({ kind }: NumberType, value: number): number | { x: number; y: number } {
  return kind === "complex" ? { x: value, y: 0 } : value;
}

/** Some routines count a matrix's elements in 32 bits, even where their parameters have 64. */
export function checkElements({ name }: LibraryCall, library: string, rows: number, columns: number): void {
  if (rows * columns >= 2 ** 31)
    throw new RangeError(
      `${name}: a matrix of ${rows}×${columns} is too large for ${library}, which takes fewer than 2^31 elements.`,
    );
}
