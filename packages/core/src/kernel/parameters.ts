import { parameterSizes } from "../compiler/image.ts";
import { layoutOf } from "../elements/element-types.ts";
import { PointerLayout } from "../elements/pointer-layout.ts";
import { layoutOfCType } from "../signature/c-type.ts";
import { countDifference, type DeclaredParameter, signatureDifference } from "../signature/declared.ts";
import { readSignature } from "../signature/implicit.ts";
import { type Parameter, placeParameters, type Slot } from "../signature/slots.ts";
import type { KernelFunction } from "./function.ts";

export function checkSignature(subject: string, signature: unknown): Parameter[] {
  return readSignature(`${subject}: signature`, signature).map(({ type, implicit }, index) => {
    const layout = layoutOf(type, `${subject}: signature[${index}]`);
    return { spelling: layout.name, layout, implicit };
  });
}

/** The kernel's parameters, agreed between the compiler, the user and the driver. `undefined` if unknown. */
export function slotsOf(
  kernel: KernelFunction,
  declared: readonly Parameter[] | undefined,
): Slot[] | undefined {
  const { name, info } = kernel;
  const reported = kernel.driverParameters();
  const problem =
    info.parameters &&
    declared &&
    signatureDifference(
      info.parameters,
      declared.map(({ layout }) => layout),
    );
  if (problem) throw new TypeError(`${name}: ${problem}.`);

  const compiled = info.parameters?.map(({ type, ...rest }: DeclaredParameter) => ({
    ...rest,
    layout: layoutOfCType(type),
  }));
  const slots = compiled
    ? placeParameters(compiled).map((slot, index) =>
        refine(slot, declared?.[index], info.parameters?.[index].isOutline),
      )
    : declared && placeParameters(declared);
  if (slots === undefined) return reported?.length === 0 ? [] : undefined;
  // An older driver does not tell, and a declared signature must not go unchecked for that.
  const sizes =
    reported?.map(({ size }) => size) ??
    (compiled ? undefined : kernel.module.image && parameterSizes(kernel.module.image, info.symbol));
  if (sizes === undefined) return slots;

  if (slots.length !== sizes.length)
    throw new TypeError(`${name}: ${countDifference(slots.length, sizes.length)}.`);
  return slots.map((slot, index) => {
    const { spelling, layout } = slot;
    const size = sizes[index];
    const { offset } = reported?.[index] ?? slot;
    if (size !== layout.size) {
      throw new TypeError(
        `${name}: parameter ${index + 1} has ${size} bytes in the kernel, and ${spelling} has ${layout.size}.`,
      );
    }
    if (layout.kind !== "struct" && offset % Math.min(layout.alignment, 8) !== 0) {
      throw new TypeError(
        `${name}: parameter ${index + 1} is at offset ${offset}, where ${spelling} cannot be.`,
      );
    }
    // The driver's offsets stand: those of over-aligned structs depend on the GPU.
    return { ...slot, offset };
  });
}

/** A declared type is used where it says more than the compiler's: a struct's fields, or what `void*` holds. */
function refine(slot: Slot, declared: Parameter | undefined, isOutline = false): Slot {
  if (declared === undefined) return slot;
  const { layout } = slot;
  const saysMore =
    isOutline || layout.kind === "struct" || (layout instanceof PointerLayout && layout.target === undefined);
  return { ...slot, layout: saysMore ? declared.layout : layout, implicit: declared.implicit };
}
