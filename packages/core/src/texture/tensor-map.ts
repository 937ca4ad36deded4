import { UnsupportedError } from "../checks/errors.ts";
import { Mismatch, misuse } from "../checks/misuse.ts";
import { checkBoolean, checkChoice, checkInteger, checkList, checkOptions } from "../checks/options.ts";
import { NOTE_USE, WRITE_ARGUMENT } from "../elements/handle-argument.ts";
import type { BufferSink, Layout } from "../elements/layout.ts";
import { REGION } from "../elements/region.ts";
import type { ElementType } from "../elements/types.ts";
import { checkStrided, type Strided, type StridedView } from "../memory/buffers/strided-view.ts";
import type { Context } from "../queue/context.ts";
import type { Resource } from "../queue/resource.ts";
import { Accessor } from "./accessor.ts";
import { spellShape } from "./geometry.ts";
import { alignedPitches, alignedStart, usableExtent } from "./linear-memory.ts";

/** Options of `gpu.createTensorMap`. */
export interface TensorMapOptions {
  /** The shape of the tile that one copy moves, in the order of the view's axes. Each size is from 1 to 256. */
  readonly box: readonly number[];
  /** Takes every nth element of the box along each axis, from 1 to 8. The last must be 1. */
  readonly elementStrides?: readonly number[];
  /** The bytes in the last axis of a view of `[images, groups, ..., width, channels]`, such as NC/8HWC8. */
  readonly interleave?: 0 | 16 | 32;
  /** The bytes across which a tile's rows are shuffled in shared memory, to avoid bank conflicts. */
  readonly swizzle?: 0 | 32 | 64 | 128;
  /** The bytes that L2 fetches at a time. */
  readonly l2Promotion?: 0 | 64 | 128 | 256;
  /** What a load gives outside the view. The default is `"zero"`. */
  readonly outOfBounds?: "zero" | "nan";
  /** Treats `f32` elements as TensorFloat-32, or flushes their subnormals to zero, or both. */
  readonly format?: "tf32" | "f32-ftz" | "tf32-ftz";
  /** A promise that kernels only load through the map, so that their launches need not wait for each other. */
  readonly readOnly?: boolean;
}

/** The hardware only moves bits, so unsigned integers stand in for the types that it lacks. */
export const DATA_TYPES = {
  bool: "UINT8",
  u8: "UINT8",
  i8: "UINT8",
  f8e4m3: "UINT8",
  f8e5m2: "UINT8",
  u16: "UINT16",
  i16: "UINT16",
  u32: "UINT32",
  i32: "INT32",
  u64: "UINT64",
  i64: "INT64",
  c64: "UINT64",
  f16: "FLOAT16",
  bf16: "BFLOAT16",
  f32: "FLOAT32",
  f64: "FLOAT64",
} as const;
export const FORMATS = { tf32: "TFLOAT32", "f32-ftz": "FLOAT32_FTZ", "tf32-ftz": "TFLOAT32_FTZ" } as const;
export const INTERLEAVES = { 0: "NONE", 16: "16B", 32: "32B" } as const;
export const SWIZZLES = { 0: "NONE", 32: "32B", 64: "64B", 128: "128B" } as const;
export const PROMOTIONS = { 0: "NONE", 64: "L2_64B", 128: "L2_128B", 256: "L2_256B" } as const;
export const FILLS = { zero: "NONE", nan: "NAN_REQUEST_ZERO_FMA" } as const;

const SUBJECT = "createTensorMap";
const KNOWN = [
  "box",
  "elementStrides",
  "interleave",
  "swizzle",
  "l2Promotion",
  "outOfBounds",
  "format",
  "readOnly",
];
const MAP_ALIGNMENT = 64;

/**
 * What a kernel takes as a `const __grid_constant__ CUtensorMap`, to move tiles of a view to and from shared
 * memory. The view's memory lasts as long as the map does.
 *
 * ```ts
 * using tiles = gpu.createTensorMap(matrix, { box: [64, 32], swizzle: 128, readOnly: true });
 * ```
 */
export class TensorMap extends Accessor {
  readonly #settings: Settings;
  /** The element type and shape, which kernels take for granted. */
  readonly #form: string;
  #bytes: Uint8Array;

  /** @internal */
  constructor(context: Context, view: StridedView, settings: Settings) {
    const { memory, bytes } = encode(SUBJECT, context, view, settings);
    super({ noun: "tensor map", context, memory, writes: !settings.readOnly });
    this.#settings = settings;
    this.#form = formOf(view);
    this.#bytes = bytes;
  }

  /** Points it at another view of the same type and shape. Queued launches, and graphs, keep the old one. */
  replaceAddress<T extends ElementType>(strided: Strided<T>): void {
    const view = checkStrided("replaceAddress", strided);
    if (this.closed) throw new TypeError("The tensor map is closed.");
    if (formOf(view) !== this.#form)
      throw new TypeError(`replaceAddress needs a view of ${this.#form}, got one of ${formOf(view)}.`);
    const { memory, bytes } = encode("replaceAddress", this.device.context, view, this.#settings);
    this.leadTo(memory);
    this.#bytes = bytes;
  }

  /** A copy of the driver's `CUtensorMap`. Core does not know of work that is given only this. */
  get handle(): Uint8Array {
    this.beforeExport();
    return this.#bytes.slice();
  }

  /** The name of its class. */
  get [Symbol.toStringTag](): "TensorMap" {
    return "TensorMap";
  }

  /** @internal */
  [WRITE_ARGUMENT](view: DataView, offset: number, layout: Layout, sink: BufferSink | undefined): void {
    const bytes = this.#bytes;
    if (layout.size !== bytes.length || layout.alignment < MAP_ALIGNMENT) {
      const map = `a tensor map, which has ${bytes.length} bytes and an alignment of ${MAP_ALIGNMENT}`;
      throw new Mismatch(`a value of ${layout.name}`, map);
    }
    this[NOTE_USE](sink);
    new Uint8Array(view.buffer, view.byteOffset + offset).set(bytes);
  }
}

export function createTensorMap(context: Context, strided: unknown, options: TensorMapOptions): TensorMap {
  const view = checkStrided(SUBJECT, strided);
  return new TensorMap(context, view, checkSettings(view.shape, options));
}

function formOf({ buffer, shape }: StridedView): string {
  return `${buffer[REGION].layout.name} with the shape ${spellShape(shape)}`;
}

function encode(
  subject: string,
  context: Context,
  view: StridedView,
  settings: Settings,
): { memory: Resource; bytes: Uint8Array } {
  const { resource, layout } = usableExtent(subject, context, view.buffer);
  const type = dataTypeOf(layout.name, settings);
  if (settings.interleave !== 0) checkInterleaved(view, settings, layout.size);
  checkBox(settings, layout.size);
  const alignment = Math.max(settings.interleave, 16);
  const address = alignedStart(subject, view, alignment);
  const pitches = alignedPitches(subject, view, alignment);
  if (!context.attribute("TENSOR_MAP_ACCESS_SUPPORTED")) {
    throw new UnsupportedError(
      `Tensor maps need a GPU of compute capability 9.0 or later, which device ${context.index} is not.`,
    );
  }
  const { driver } = context;
  // The driver lists the axes from the innermost, and counts an interleaved group of channels as one element.
  const axes = (list: readonly number[]): number[] =>
    list.toReversed().slice(settings.interleave === 0 ? 0 : 1);
  const { opaque } = context.run(() =>
    driver.tensorMapEncodeTiled(
      driver.CUtensorMapDataType[type],
      address,
      axes(view.shape),
      axes(pitches),
      axes(settings.box),
      axes(settings.elementStrides),
      driver.CUtensorMapInterleave[INTERLEAVES[settings.interleave]],
      driver.CUtensorMapSwizzle[SWIZZLES[settings.swizzle]],
      driver.CUtensorMapL2promotion[PROMOTIONS[settings.l2Promotion]],
      driver.CUtensorMapFloatOOBfill[FILLS[settings.outOfBounds]],
    ),
  );
  return { memory: resource, bytes: opaque };
}

type Settings = Required<Omit<TensorMapOptions, "format">> & Pick<TensorMapOptions, "format">;

function checkSettings(shape: readonly number[], options: TensorMapOptions | undefined): Settings {
  checkOptions(SUBJECT, options, KNOWN);
  const [least, most] = options?.interleave ? [4, 6] : [1, 5];
  if (shape.length < least || shape.length > most || shape.some((size) => size < 1 || size > 2 ** 31))
    throw new RangeError(
      `${SUBJECT} needs ${least} to ${most} sizes from 1 to 2^31, got ${spellShape(shape)}.`,
    );
  const perAxis = (name: string, given: unknown, max: number): number[] => {
    const sizes = checkList(`${SUBJECT}: ${name}`, given, (item, size) => checkInteger(item, size, 1, max));
    if (sizes.length === shape.length) return sizes;
    throw misuse(`${SUBJECT}: ${name}`, `a number for each axis of ${spellShape(shape)}`, given, RangeError);
  };
  const { box, elementStrides, interleave, swizzle, l2Promotion, outOfBounds, format, readOnly } =
    options ?? {};
  return {
    box: perAxis("box", box, 256),
    elementStrides: perAxis("elementStrides", elementStrides ?? shape.map(() => 1), 8),
    interleave: checkChoice(`${SUBJECT}: interleave`, interleave ?? 0, [0, 16, 32]),
    swizzle: checkChoice(`${SUBJECT}: swizzle`, swizzle ?? 0, [0, 32, 64, 128]),
    l2Promotion: checkChoice(`${SUBJECT}: l2Promotion`, l2Promotion ?? 0, [0, 64, 128, 256]),
    outOfBounds: checkChoice(`${SUBJECT}: outOfBounds`, outOfBounds ?? "zero", ["zero", "nan"]),
    format: checkChoice(`${SUBJECT}: format`, format, [undefined, "tf32", "f32-ftz", "tf32-ftz"]),
    readOnly: checkBoolean(`${SUBJECT}: readOnly`, readOnly),
  };
}

function dataTypeOf(name: string, { format, outOfBounds }: Settings) {
  if (!Object.hasOwn(DATA_TYPES, name))
    throw new TypeError(`${SUBJECT} needs a view of scalars, got one of ${name}. Use buffer.as().`);
  const type = DATA_TYPES[name as keyof typeof DATA_TYPES];
  if (outOfBounds === "nan" && !type.includes("FLOAT"))
    throw new TypeError(
      `${SUBJECT}: outOfBounds "nan" needs a view of f16, bf16, f32 or f64, got one of ${name}.`,
    );
  if (format !== undefined && name !== "f32")
    throw new TypeError(`${SUBJECT}: format needs a view of f32, got one of ${name}.`);
  return format === undefined ? type : FORMATS[format];
}

function refuse(problem: string): never {
  throw new RangeError(`${SUBJECT}: ${problem}.`);
}

function checkBox({ box, elementStrides, swizzle }: Settings, elementSize: number): void {
  const row = box[box.length - 1] * elementSize;
  if (row % 16 !== 0) refuse(`a row of the box needs a multiple of 16 bytes, got ${row}`);
  if (swizzle !== 0 && row > swizzle)
    refuse(`a row of the box has ${row} bytes, which is more than the swizzle, ${swizzle}`);
  if (elementStrides.at(-1) !== 1) refuse("the last of elementStrides must be 1");
}

/** The hardware takes all of this for granted, and would otherwise reach outside the view. */
function checkInterleaved(
  { shape, strides }: StridedView,
  { box, interleave, swizzle }: Settings,
  elementSize: number,
): void {
  const channels = interleave / elementSize;
  if (shape.at(-1) !== channels || strides.at(-2) !== channels || box.at(-1) !== channels)
    refuse(
      `an interleave of ${interleave} needs a view and a box that end in ${channels} channels, with no gaps`,
    );
  if (box[1] !== 1) refuse(`an interleaved box holds one group of channels, got ${box[1]}`);
  const [width, step] = [box[box.length - 2], 16 / elementSize];
  if (width % step !== 0)
    refuse(`an interleaved box needs a width that is a multiple of ${step}, got ${width}`);
  if (interleave === 32 && swizzle !== 32) refuse("an interleave of 32 needs a swizzle of 32");
}
