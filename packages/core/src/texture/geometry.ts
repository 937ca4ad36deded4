import { CudaError } from "../checks/errors.ts";
import { checkBoolean, checkInteger, checkList } from "../checks/options.ts";
import { countOf } from "../elements/strides.ts";
import type { Context } from "../queue/context.ts";
import { type Texel, texelOf } from "./formats.ts";

/** The options of `gpu.allocArray` that say what kind of array it is. */
export interface TextureArrayOptions {
  /** The first axis counts layers, which are never blended: `[layers, width]` or `[layers, height, width]`. */
  readonly layered?: boolean;
  /** The shape ends in `[6, size, size]`: the faces +x, -x, +y, -y, +z and -z. */
  readonly cubemap?: boolean;
  /** Lets a surface be made over it. */
  readonly surface?: boolean;
  /** Lets kernels use `tex2Dgather`. Only for plain arrays of two dimensions. */
  readonly gather?: boolean;
}

export const ARRAY_OPTIONS = ["layered", "cubemap", "surface", "gather"];

/** Everything that describes an array but its memory. */
export interface Geometry extends Required<TextureArrayOptions> {
  readonly texel: Texel;
  readonly shape: readonly number[];
}

type Attribute = Parameters<Context["attribute"]>[0];

const LARGEST_SIZE = 2 ** 31 - 1;

export function checkGeometry(
  subject: string,
  type: unknown,
  shape: unknown,
  options: TextureArrayOptions | undefined,
): Geometry {
  const geometry = {
    texel: texelOf(`${subject}: type`, type),
    shape: Object.freeze(
      checkList(`${subject}: shape`, shape, (name, size) => checkInteger(name, size, 1, LARGEST_SIZE)),
    ),
    layered: checkBoolean(`${subject}: layered`, options?.layered),
    cubemap: checkBoolean(`${subject}: cubemap`, options?.cubemap),
    surface: checkBoolean(`${subject}: surface`, options?.surface),
    gather: checkBoolean(`${subject}: gather`, options?.gather),
  };
  const wanted = betterShape(geometry);
  if (wanted !== undefined) throw new RangeError(`${subject}: ${wanted}, got ${spellShape(geometry.shape)}.`);
  return geometry;
}

function betterShape(geometry: Geometry): string | undefined {
  const { shape, layered, cubemap, gather } = geometry;
  const sizes = sizesOf(geometry);
  if (gather && (layered || cubemap || sizes.length !== 2))
    return "gather needs the shape [height, width], with no layers or faces";
  if (cubemap) {
    const isCube = sizes.length === 2 && shape.at(-3) === 6 && sizes[0] === sizes[1];
    return isCube ? undefined : `a cubemap needs the shape [${layered ? "layers, " : ""}6, size, size]`;
  }
  if (sizes.length >= 1 && sizes.length <= (layered ? 2 : 3)) return undefined;
  return layered
    ? "a layered array needs the shape [layers, width] or [layers, height, width]"
    : "an array needs the shape [width], [height, width] or [depth, height, width]";
}

export function spellShape(shape: readonly number[]): string {
  return `[${shape.join(", ")}]`;
}

/** The axes that coordinates run along: all but layers and faces. */
export function sizesOf({ shape, layered, cubemap }: Geometry): number[] {
  return shape.slice(Number(layered) + Number(cubemap));
}

export function byteLengthOf({ texel, shape }: Geometry): number {
  return countOf(shape) * texel.size;
}

export function mipmapLevel(geometry: Geometry, level: number): Geometry {
  const sizes = sizesOf(geometry).map((size) => Math.max(size >> level, 1));
  return { ...geometry, shape: Object.freeze([...geometry.shape.slice(0, -sizes.length), ...sizes]) };
}

/** The sizes as the driver has them: an absent axis is 0, and layers and faces are the depth. */
export function extentOf(geometry: Geometry): { Width: number; Height: number; Depth: number } {
  const sizes = sizesOf(geometry);
  const slices = geometry.shape.slice(0, -sizes.length);
  const [Width, Height = 0, Depth = slices.length > 0 ? countOf(slices) : 0] = sizes.reverse();
  return { Width, Height, Depth };
}

export function descriptorOf(
  { driver }: Context,
  geometry: Geometry,
): Parameters<Context["driver"]["array3DCreate"]>[0] {
  return {
    ...extentOf(geometry),
    Format: driver.CUarray_format[geometry.texel.format],
    NumChannels: geometry.texel.channels,
    Flags:
      (geometry.layered ? driver.CUDA_ARRAY3D_LAYERED : 0) |
      (geometry.cubemap ? driver.CUDA_ARRAY3D_CUBEMAP : 0) |
      (geometry.surface ? driver.CUDA_ARRAY3D_SURFACE_LDST : 0) |
      (geometry.gather ? driver.CUDA_ARRAY3D_TEXTURE_GATHER : 0),
  };
}

/** The device attributes that bound an array's axes, in the order of its shape and less the faces. */
export function limitsOf(geometry: Geometry, mipmapped: boolean): Attribute[] {
  const { layered, cubemap, surface, gather } = geometry;
  const rank = sizesOf(geometry).length;
  const axes = cubemap ? ["WIDTH", "WIDTH"] : ["DEPTH", "HEIGHT", "WIDTH"].slice(-rank);
  const kind = cubemap ? "CUBEMAP" : `${rank}D`;
  let family = `${surface ? "SURFACE" : "TEXTURE"}${kind}`;
  if (layered) family += "_LAYERED";
  else if (gather) family = "TEXTURE2D_GATHER";
  else if (mipmapped && !surface && !cubemap && rank < 3) family += "_MIPMAPPED";
  return (layered ? ["LAYERS", ...axes] : axes).map((axis) => `MAXIMUM_${family}_${axis}` as Attribute);
}

/** The driver says only "invalid value" of something too large. This names the limit that it passes. */
export function explainSize(
  error: unknown,
  subject: string,
  context: Context,
  sizes: readonly number[],
  limits: readonly Attribute[],
): unknown {
  if (!(error instanceof CudaError) || error.code !== "CUDA_ERROR_INVALID_VALUE") return error;
  const axis = limits.findIndex((limit, index) => sizes[index] > context.attribute(limit));
  if (axis < 0) return error;
  return new RangeError(
    `${subject}: a size of ${sizes[axis]} is past the device's ${limits[axis]}, ${context.attribute(limits[axis])}.`,
    { cause: error },
  );
}
