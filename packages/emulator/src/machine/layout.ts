import type { Variable } from "../ptx/syntax.ts";
import type { Dim3 } from "./errors.ts";

export interface Layout {
  readonly offsets: ReadonlyMap<Variable, number>;
  /** The end of the last variable that has a size. */
  readonly size: number;
  /** Where every `extern` array starts. */
  readonly dynamicOffset: number;
}

/** The zeroed shared memory that the driver keeps for cooperative groups. It is not counted as the kernel's. */
export const RESERVED_SHARED: Variable = {
  ...{ kind: "variable", name: "reserved", line: 0, space: "shared", type: "b8", size: 1024, alignment: 16 },
  ...{ external: false, managed: false, initial: [] },
};

/** Memory that a kernel has not written reads as NaN or -1, so that relying on it shows. */
export const POISON = 0xff;

/** The most local memory that a GPU gives one thread. */
export const MAX_LOCAL_BYTES = 512 * 1024;

export const WARP_SIZE = 32;

/** The place of a block in its grid, or of a thread in its block. */
export function coordinatesOf(serial: number, [width, height]: Dim3): Dim3 {
  return [serial % width, Math.floor(serial / width) % height, Math.floor(serial / (width * height))];
}

export function alignUp(offset: number, alignment: number): number {
  return Math.ceil(offset / alignment) * alignment;
}

/** Places variables one after another, as C places the members of a struct. */
export function layOut(variables: readonly Variable[]): Layout {
  const offsets = new Map<Variable, number>();
  let size = 0;
  for (const variable of variables.filter((each) => !each.external)) {
    const offset = alignUp(size, variable.alignment);
    offsets.set(variable, offset);
    size = offset + variable.size;
  }
  const dynamic = variables.filter((each) => each.external);
  const dynamicOffset = dynamic.reduce((offset, each) => alignUp(offset, Math.max(16, each.alignment)), size);
  for (const variable of dynamic) offsets.set(variable, dynamicOffset);
  return { offsets, size, dynamicOffset };
}
