import { alignUp, type Layout, type Pointer } from "../elements/layout.ts";
import { StridedLayout } from "../elements/strided-layout.ts";
import type { Implicit } from "./implicit.ts";

/** A kernel's parameter, and its place in the block of arguments. */
export interface Slot {
  /** What the source calls it, if that is known. */
  readonly name?: string | undefined;
  /** The only kind of handle that it takes, if that is known. */
  readonly handle?: "Texture" | "Surface" | undefined;
  /** What errors call the type: `"const float*"`. */
  readonly spelling: string;
  readonly layout: Layout;
  readonly offset: number;
  readonly implicit?: Implicit;
}

export type Parameter = Omit<Slot, "offset">;

/** What errors call a parameter: "parameter 2, `x` (const float*)". */
export function parameterLabel(index: number, { name, spelling }: Pick<Slot, "name" | "spelling">): string {
  return `parameter ${index + 1}${name === undefined ? "" : `, \`${name}\``} (${spelling})`;
}

/** A parameter that the caller passes. */
export interface ArgumentSlot extends Slot {
  /** The offsets of the implicit parameters that hold this buffer's length. */
  readonly lengthsAt: readonly number[];
}

export function argumentSlots(slots: readonly Slot[]): ArgumentSlot[] {
  const all = slots.map((slot) => ({ ...slot, lengthsAt: [] as number[] }));
  for (const { implicit, offset } of slots) {
    if (implicit?.kind === "length") all[implicit.index].lengthsAt.push(offset);
    if (implicit?.kind === "strides")
      all[implicit.index].layout = new StridedLayout(
        slots[implicit.index].layout as Pointer,
        implicit.rank,
        offset,
      );
  }
  return all.filter(({ implicit }) => implicit === undefined);
}

/** Where C++ puts parameters: as the fields of a struct. */
export function placeParameters(parameters: readonly Parameter[]): Slot[] {
  let end = 0;
  return parameters.map(({ name, handle, spelling, layout, implicit }) => {
    const offset = alignUp(end, layout.alignment);
    end = offset + layout.size;
    return { name, handle, spelling, layout, offset, implicit };
  });
}
