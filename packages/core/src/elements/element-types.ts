import { misuse, suggest } from "../checks/misuse.ts";
import { checkBoolean, checkChoice, checkInteger, checkOptions, checkString } from "../checks/options.ts";
import { type Field, SequenceLayout, StructLayout } from "./aggregates.ts";
import type { ArrayType, FieldType, PointerType, StructFields, StructType } from "./field-types.ts";
import { alignUp, type Layout } from "./layout.ts";
import { PointerLayout } from "./pointer-layout.ts";
import { SCALARS } from "./scalars.ts";

/** Options of {@link struct}. */
export interface StructOptions {
  /** What errors call the type. */
  readonly name?: string;
  /** As `alignas` on the struct. */
  readonly alignment?: number;
  /** No padding between fields, as `#pragma pack(1)`. */
  readonly packed?: boolean;
}

/**
 * A C struct, laid out as the compiler lays it out. Its values are plain objects.
 *
 * ```ts
 * const Particle = struct({ position: "f32x3", mass: "f32", next: pointer("void") });
 * ```
 */
export function struct<const F extends StructFields>(fields: F, options?: StructOptions): StructType<F> {
  checkOptions("struct", options, ["name", "alignment", "packed"]);
  const packed = checkBoolean("struct: packed", options?.packed);
  const entries = typeof fields === "object" && fields !== null ? Object.entries(fields) : [];
  if (entries.length === 0) throw misuse("struct", "an object with at least one field", fields);

  let alignment: number = checkChoice("struct: alignment", options?.alignment ?? 1, ALIGNMENTS);
  let end = 0;
  const placed = entries.map(([name, type]): Field => {
    // JavaScript lists integer keys first, whatever order they were written in.
    if (/^\d|^__proto__$/.test(name)) throw misuse("struct: a field's name", "to be a C identifier", name);
    const layout = layoutOf(type, `struct: field ${name}`);
    const offset = packed ? end : alignUp(end, layout.alignment);
    if (!packed) alignment = Math.max(alignment, layout.alignment);
    end = offset + layout.size;
    return { name, offset, layout };
  });
  const size = alignUp(end, alignment);
  const name = checkString("struct: name", options?.name ?? `struct { ${Object.keys(fields).join(", ")} }`);
  const offsets = Object.freeze(Object.fromEntries(placed.map((field) => [field.name, field.offset])));
  return register(
    { kind: "struct", name, fields: Object.freeze({ ...fields }), offsets, size, alignment } as StructType<F>,
    new StructLayout(name, size, alignment, placed),
  );
}

/** A field that is a C array: `array("f32", 4)` is `float[4]`. */
export function array<const T extends FieldType>(element: T, length: number): ArrayType<T> {
  const layout = layoutOf(element, "array: element");
  checkInteger("array: length", length, 1, Math.floor(2 ** 32 / layout.size));
  return register({ kind: "array", element, length }, new SequenceLayout("array", layout, length));
}

/** A field or parameter that takes a buffer. With `{ const: true }`, a launch only reads the buffer. */
export function pointer<const T extends FieldType | "void", const C extends boolean = false>(
  target: T,
  options?: { readonly const?: C },
): PointerType<T, NoInfer<C>> {
  checkOptions("pointer", options, ["const"]);
  const isConst = checkBoolean("pointer: const", options?.const);
  const layout = target === "void" ? undefined : layoutOf(target, "pointer: target");
  return register({ kind: "pointer", target, const: isConst as C }, new PointerLayout(layout, isConst));
}

const ALIGNMENTS = [1, 2, 4, 8, 16, 32, 64, 128, 256];

const named = new Map<string, Layout>();
for (const scalar of SCALARS) {
  named.set(scalar.name, scalar);
  if (scalar.name === "bool" || scalar.size === 16) continue;
  for (const length of scalar.name.endsWith("f16")
    ? [2]
    : scalar.name.startsWith("f8")
      ? [2, 4]
      : [2, 3, 4]) {
    named.set(`${scalar.name}x${length}`, new SequenceLayout("vector", scalar, length));
  }
}
for (const [name, part] of Object.entries({ c64: "f32", c128: "f64" })) {
  named.set(name, new SequenceLayout("vector", named.get(part) as Layout, 2, { name }));
}

const made = new WeakMap<object, Layout>();

function register<const T extends object>(type: T, layout: Layout): T {
  made.set(type, layout);
  return Object.freeze(type);
}

/** The layout of any type. `subject` names the argument if it is no type. */
export function layoutOf(type: unknown, subject = "type"): Layout {
  const layout = typeof type === "string" ? named.get(type) : made.get(type as object);
  if (layout !== undefined) return layout;
  const error = misuse(subject, 'a type such as "f32", "f32x4" or a struct()', type);
  if (typeof type === "string") error.message += adviceFor(type);
  throw error;
}

const C_NAMES: Record<string, string> = {
  int: "i32",
  unsigned: "u32",
  half: "f16",
  float: "f32",
  double: "f64",
  float8_e4m3fn: "f8e4m3",
  float8_e5m2: "f8e5m2",
};

/** C's and NumPy's names are the likely mistakes, and by spelling "int" is nearest to "i8". */
function adviceFor(type: string): string {
  const meant = Object.hasOwn(C_NAMES, type)
    ? C_NAMES[type]
    : type.replace(/^(bf|f|i|u|c)(?:loat|i?nt|omplex)(?=\d)/, "$1");
  return suggest(
    meant,
    [...named.keys()].filter((name) => !name.includes("x")),
  );
}

/** The layout of a type that a buffer can hold: its `name`, `size` and `alignment`. */
export function elementLayout(type: unknown, subject = "type"): Layout {
  const layout = layoutOf(type, subject);
  if (
    layout.kind === "array" ||
    layout.kind === "pointer" ||
    (layout.kind === "scalar" && layout.size === 16)
  ) {
    throw new TypeError(`${subject} needs an element type, got ${layout.name}. Wrap it in a struct().`);
  }
  return layout;
}
