// Fetches from textures and surfaces. They need a driver, and so run apart from the other cases.
import { readFileSync } from "node:fs";
import type * as Bindings from "@cuda-node/bindings-13/driver";
import type { Result, Source, Tolerance } from "./case.ts";
import { Random } from "./random.ts";

type Driver = typeof Bindings;

export interface TextureCase {
  readonly name: string;
  readonly kernel: string;
  readonly format: keyof typeof FORMATS;
  readonly channels: number;
  readonly sizes: readonly number[];
  /** Words for what kind of array it is, and for how it is sampled. */
  readonly words: readonly string[];
  readonly tolerance?: Tolerance;
}

export const TEXTURE_SOURCE: Source = {
  name: "textures.cu",
  language: "cuda",
  text: readFileSync(new URL("kernels/textures.cu", import.meta.url), "utf8"),
};

const FORMATS = {
  u8: "UNSIGNED_INT8",
  u16: "UNSIGNED_INT16",
  u32: "UNSIGNED_INT32",
  s8: "SIGNED_INT8",
  s16: "SIGNED_INT16",
  s32: "SIGNED_INT32",
  f16: "HALF",
  f32: "FLOAT",
} as const;

/** Results with a tolerance are stored whole, so there are fewer of them. */
const POINTS = { exact: 512, approximate: 48 };

/** A kernel, its texel, the sizes and the words. A result may be off by the number after `~`. */
const CASES = `
  by_index f32x1 100 buffer
  by_index u8x4 100 buffer
  plane f32x2 7,5 pitched linear ~0.00000012
  line f32x1 7
  line f32x2 7 border
  line f32x4 7 linear border ~0.00000012
  line f32x4 1000 normalized linear wrap ~0.00000012
  plane f32x4 7,5 normalized mirror
  plane f32x4 7,5 normalized linear mirror ~0.00000012
  plane f32x4 7,5 normalized linear border ~0.00000012
  plane f32x4 7,5 normalized linear ~0.00000012
  plane f32x4 7,5 linear wrap ~0.00000012
  plane f16x4 7,5 linear
  plane u8x1 7,5
  plane u8x4 7,5 linear
  plane u8x4 7,5 linear border
  plane u16x2 7,5 linear
  plane s8x4 7,5
  plane s8x4 7,5 linear ~0.00004
  plane s16x4 7,5
  plane s16x4 7,5 linear
  plane u8x4 7,5 srgb ~0.004
  plane u8x4 7,5 srgb linear ~0.005
  integers u8x2 7,5 integers border
  integers s8x4 7,5 integers
  integers s16x1 7,5 integers
  integers u32x4 7,5 integers normalized wrap
  volume u16x4 5,4,3 normalized linear wrap
  volume f32x1 5,4,3 linear ~0.00000012
  lines f32x1 7,0,3 layered linear ~0.00000012
  planes f32x1 7,5,3 layered linear ~0.00000012
  cube f32x1 4,4,6 cubemap normalized
  cube f32x1 4,4,6 cubemap normalized linear
  cube f32x1 4,4,6 cubemap normalized linear wrap
  cube f32x1 4,4,6 cubemap normalized linear seamless ~0.01
  cubes f32x1 4,4,18 cubemap layered normalized
  gather f32x2 7,5 gather
  gather u8x4 7,5 gather normalized wrap
  plane f32x1 16,8 mipmapped normalized biased
  at_level f32x1 16,8 mipmapped normalized
  at_level f32x1 16,8 mipmapped normalized biased linear
  at_level f32x1 16,8 mipmapped normalized blended
  at_level f32x1 16,8 mipmapped normalized blended linear ~0.00000012
  at_level f32x1 16,8 mipmapped normalized blended optimized
  volume_at_level f32x1 8,8,4 mipmapped normalized
  by_slope f32x1 16,16 mipmapped normalized
  by_slope f32x1 16,16 mipmapped normalized blended ~0.01
  by_slope f32x1 16,16 mipmapped normalized blended optimized biased ~0.01
  read_zero u32x4 7,5 surface
  read_clamp f32x4 5,4,3 surface
  read_layers u32x4 5,4,3 surface layered
  read_parts u32x2 7,5 surface
  write_then_read u32x4 300 surface`;

export const TEXTURE_CASES: readonly TextureCase[] = CASES.trim()
  .split(/\n\s*/)
  .map((line) => {
    const [name, absolute] = line.split(" ~");
    const [kernel, texel, sizes, ...words] = name.split(" ");
    const [format, channels] = texel.split("x");
    const tolerance = absolute ? { absolute: Number(absolute) } : undefined;
    return {
      name,
      kernel,
      words,
      tolerance,
      format: format as never,
      channels: Number(channels),
      sizes: sizes.split(",").map(Number),
    };
  });

function texelsOf({ format }: TextureCase, bytes: number, random: Random): ArrayBufferView {
  if (format === "f32") return random.floats(bytes / 4);
  const all = random.bytes(bytes);
  return format === "f16" ? new Uint16Array(all.buffer).map((bits) => (bits & 0x8fff) | 0x3000) : all;
}

function upload(driver: Driver, values: ArrayBufferView): Bindings.CUdeviceptr {
  const address = driver.memAlloc(values.byteLength);
  driver.memcpyHtoD(address, values, values.byteLength);
  return address;
}

function resourceOf(driver: Driver, subject: TextureCase, random: Random): Bindings.CUDA_RESOURCE_DESC {
  const { sizes, words, channels: numChannels } = subject;
  const [Width, Height = 0, Depth = 0] = sizes;
  const format = driver.CUarray_format[FORMATS[subject.format]];
  const bytes = (numChannels * Number(subject.format.slice(1))) / 8;
  const { ARRAY, MIPMAPPED_ARRAY, LINEAR, PITCH2D } = driver.CUresourcetype;
  if (words.includes("buffer") || words.includes("pitched")) {
    const memory = { devPtr: upload(driver, texelsOf(subject, 4096, random)), format, numChannels };
    if (Height === 0) return { resType: LINEAR, res: { linear: { ...memory, sizeInBytes: Width * bytes } } };
    return {
      resType: PITCH2D,
      res: { pitch2D: { ...memory, width: Width, height: Height, pitchInBytes: 256 } },
    };
  }
  const Flags = flagsOf(words, {
    layered: driver.CUDA_ARRAY3D_LAYERED,
    cubemap: driver.CUDA_ARRAY3D_CUBEMAP,
    surface: driver.CUDA_ARRAY3D_SURFACE_LDST,
    gather: driver.CUDA_ARRAY3D_TEXTURE_GATHER,
  });
  const descriptor = { Width, Height, Depth, Format: format, NumChannels: numChannels, Flags };
  const fill = (dstArray: Bindings.CUarray) => {
    const own = driver.array3DGetDescriptor(dstArray);
    const extent = { WidthInBytes: own.Width * bytes, Height: own.Height || 1, Depth: own.Depth || 1 };
    const srcDevice = upload(
      driver,
      texelsOf(subject, extent.WidthInBytes * extent.Height * extent.Depth, random),
    );
    const { ARRAY: dstMemoryType, DEVICE: srcMemoryType } = driver.CUmemorytype;
    driver.memcpy3D({
      ...extent,
      dstMemoryType,
      dstArray,
      srcMemoryType,
      srcDevice,
      srcPitch: extent.WidthInBytes,
      srcHeight: extent.Height,
    });
    return dstArray;
  };
  if (!words.includes("mipmapped"))
    return { resType: ARRAY, res: { array: { hArray: fill(driver.array3DCreate(descriptor)) } } };
  const hMipmappedArray = driver.mipmappedArrayCreate(descriptor, 4);
  for (let level = 0; level < 4; level++) fill(driver.mipmappedArrayGetLevel(hMipmappedArray, level));
  return { resType: MIPMAPPED_ARRAY, res: { mipmap: { hMipmappedArray } } };
}

function flagsOf(words: readonly string[], flags: Record<string, number>): number {
  return words.reduce((all, word) => all | (flags[word] ?? 0), 0);
}

function samplingOf(driver: Driver, { words }: TextureCase): Bindings.CUDA_TEXTURE_DESC {
  const { WRAP, MIRROR, BORDER, CLAMP } = driver.CUaddress_mode;
  const mode = words
    .map((word) => ({ wrap: WRAP, mirror: MIRROR, border: BORDER })[word])
    .find((each) => each !== undefined);
  const filterBy = (word: string) => driver.CUfilter_mode[words.includes(word) ? "LINEAR" : "POINT"];
  const flags = flagsOf(words, {
    integers: driver.CU_TRSF_READ_AS_INTEGER,
    normalized: driver.CU_TRSF_NORMALIZED_COORDINATES,
    srgb: driver.CU_TRSF_SRGB,
    seamless: driver.CU_TRSF_SEAMLESS_CUBEMAP,
  });
  return {
    addressMode: Array(3).fill(mode ?? CLAMP),
    filterMode: filterBy("linear"),
    mipmapFilterMode: filterBy("blended"),
    flags: words.includes("optimized") ? flags : flags | driver.CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION,
    borderColor: words.includes("integers")
      ? [7, 8, 9, 10].map((word) => word * 2 ** -149)
      : [0.2, 0.4, 0.6, 0.8],
    mipmapLevelBias: words.includes("biased") ? 0.75 : 0,
    maxMipmapLevelClamp: words.includes("mipmapped") ? 3 : 0,
  };
}

/** The points reach past the texture on each side. */
export function runTextureCase(driver: Driver, module: Bindings.CUmodule, subject: TextureCase): Result {
  const { name, kernel, sizes, words, tolerance } = subject;
  const random = new Random(name);
  const count = tolerance ? POINTS.approximate : POINTS.exact;
  const resource = resourceOf(driver, subject, random);
  const object = words.includes("surface")
    ? driver.surfObjectCreate(resource)
    : driver.texObjectCreate(resource, samplingOf(driver, subject), null);
  const points = random.floats(4 * count).map((each, at) => {
    if (at % 4 === 3) return 2 * each + 1.75;
    return (each + 0.5) * (words.includes("normalized") ? 1 : sizes[at % 4] || 1);
  });
  const [results, out] = [new Float32Array(4 * count), driver.memAlloc(16 * count)];
  const values = [object, upload(driver, points), out];
  driver.launchKernel(driver.moduleGetFunction(module, kernel), count, 1, 1, 1, 1, 1, 0, null, values);
  driver.memcpyDtoH(results, out, results.byteLength);
  return { status: 0, printed: "", outputs: [results] };
}
