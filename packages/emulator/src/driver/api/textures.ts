import type * as Driver from "@cuda-node/bindings-13/driver";
import type { AddressMode, Channel, Sampling, Texels, TextureObjects } from "../../machine/index.ts";
import { type ArrayShape, checkShape, levelOf, rankOf, TexelArray, texelBytes } from "../memory/array.ts";
import { hex, invalid, leftOut } from "../refusal.ts";
import type { System } from "../system.ts";
import { TEXTURE_LIMITS } from "../texture-limits.ts";
import { type Api, address, checkFlags, nameOf, size, Wait } from "./shapes.ts";

const CHANNELS: Readonly<Record<string, Channel | undefined>> = {
  UNSIGNED_INT8: "u8",
  UNSIGNED_INT16: "u16",
  UNSIGNED_INT32: "u32",
  SIGNED_INT8: "s8",
  SIGNED_INT16: "s16",
  SIGNED_INT32: "s32",
  HALF: "f16",
  FLOAT: "f32",
};

// No number is given twice, so a kernel that uses a destroyed object always faults.
let lastObject = 0;

export function textureFunctions(system: System) {
  const { memory, bindings, arrays, mipmaps } = system;

  function formatOf(format: number | undefined, channels = 0): Pick<Texels, "channel" | "channels"> {
    const name = nameOf(bindings.CUarray_format, format) ?? invalid(`${format} is not a format.`);
    const channel = CHANNELS[name] ?? leftOut(`the format ${name}`);
    return [1, 2, 4].includes(channels)
      ? { channel, channels }
      : invalid(`a texel has 1, 2 or 4 channels, not ${channels}.`);
  }

  /** Without a `count` of levels, it is a plain array. */
  function create(given: Driver.CUDA_ARRAY3D_DESCRIPTOR, count?: number): TexelArray[] {
    const context = system.current();
    const { Format = 0, Flags = 0 } = given;
    const {
      CUDA_ARRAY3D_LAYERED,
      CUDA_ARRAY3D_CUBEMAP,
      CUDA_ARRAY3D_SURFACE_LDST,
      CUDA_ARRAY3D_TEXTURE_GATHER,
    } = bindings;
    const known = [
      CUDA_ARRAY3D_LAYERED,
      CUDA_ARRAY3D_CUBEMAP,
      CUDA_ARRAY3D_SURFACE_LDST,
      CUDA_ARRAY3D_TEXTURE_GATHER,
    ];
    checkFlags(
      Flags,
      known.reduce((all: number, flag) => all | flag, 0),
    );
    const [layered, cubemap, surface, gather] = known.map((flag) => (Flags & flag) !== 0);
    const sizes = [size(given.Width), size(given.Height), size(given.Depth)] as const;
    const shape: ArrayShape = {
      sizes,
      layered,
      cubemap,
      surface,
      gather,
      ...formatOf(Format, given.NumChannels),
    };
    checkShape(shape, context, count !== undefined);
    system.forbidDuringCapture();
    const most = 32 - Math.clz32(Math.max(...sizes.slice(0, rankOf(shape))));
    const levels: TexelArray[] = [];
    try {
      while (levels.length < Math.min(count || 1, most))
        levels.push(
          new TexelArray(
            memory,
            context,
            levelOf(shape, levels.length),
            { Format, Flags },
            count !== undefined,
          ),
        );
    } catch (error) {
      for (const level of levels) level.free(memory);
      throw error;
    }
    return levels;
  }

  /** The driver waits for the device first. */
  function destroy(levels: readonly TexelArray[]): Wait {
    const { context } = levels[0];
    system.forbidDuringCapture();
    for (const level of levels) arrays.delete(level);
    return new Wait(system.barrier(context), () => {
      context.check();
      for (const level of levels) level.free(memory);
    });
  }

  function describe(handle: Driver.CUarray): Driver.CUDA_ARRAY3D_DESCRIPTOR.Out {
    const { shape, given } = arrays.get(handle);
    const [Width, Height, Depth] = shape.sizes;
    return {
      Width,
      Height,
      Depth,
      NumChannels: shape.channels,
      Format: given.Format as Driver.CUarray_format,
      Flags: given.Flags,
    };
  }

  function inMemory({ resType, res = {} }: Driver.CUDA_RESOURCE_DESC): Texels {
    const isLinear = resType === bindings.CUresourcetype.LINEAR;
    const { devPtr, format, numChannels } = (isLinear ? res.linear : res.pitch2D) ?? {};
    const texel = formatOf(format, numChannels);
    const bytes = texelBytes(texel);
    const width = isLinear ? Math.floor(size(res.linear?.sizeInBytes) / bytes) : size(res.pitch2D?.width);
    const [height, pitch] = isLinear ? [1, 0] : [size(res.pitch2D?.height), size(res.pitch2D?.pitchInBytes)];
    const { TEXTURE_ALIGNMENT, TEXTURE_PITCH_ALIGNMENT } = system.current().device.attributes;
    const start = Number(address(devPtr));
    if (start % TEXTURE_ALIGNMENT !== 0 || pitch % TEXTURE_PITCH_ALIGNMENT !== 0)
      invalid(
        `a texture's address is a multiple of ${TEXTURE_ALIGNMENT}, and its pitch of ${TEXTURE_PITCH_ALIGNMENT}.`,
      );
    for (const [axis, value] of Object.entries({ WIDTH: width, HEIGHT: height, PITCH: pitch })) {
      const name = `MAXIMUM_TEXTURE${isLinear ? 1 : 2}D_LINEAR_${axis}` as const;
      if (value > TEXTURE_LIMITS[name]) invalid(`${value} is past ${name}, ${TEXTURE_LIMITS[name]}.`);
    }
    if (width * height === 0 || (!isLinear && pitch < width * bytes))
      invalid("a texture is empty, or its rows overlap.");
    memory.containing(address(devPtr), (height - 1) * pitch + width * bytes);
    return { ...texel, address: start, bytes, width, height, depth: 1, pitch };
  }

  function levelsOf(resource: Driver.CUDA_RESOURCE_DESC): readonly Texels[] {
    const type =
      nameOf(bindings.CUresourcetype, resource.resType) ??
      invalid(`${resource.resType} is not a type of resource.`);
    if (type === "ARRAY") return [arrays.get(resource.res?.array?.hArray).texels];
    if (type !== "MIPMAPPED_ARRAY") return [inMemory(resource)];
    return mipmaps.get(resource.res?.mipmap?.hMipmappedArray).map(({ texels }) => texels);
  }

  function samplingOf(given: Driver.CUDA_TEXTURE_DESC, { channel }: Texels): Sampling {
    const has = (flag: number) => ((given.flags ?? 0) & flag) !== 0;
    const normalizedCoordinates = has(bindings.CU_TRSF_NORMALIZED_COORDINATES);
    const asIntegers =
      channel[0] !== "f" && (has(bindings.CU_TRSF_READ_AS_INTEGER) || channel.endsWith("32"));
    const blends = (mode: number | undefined) => mode === bindings.CUfilter_mode.LINEAR && !asIntegers;
    const border = new Float32Array(4);
    border.set(given.borderColor ?? []);
    return {
      addressModes: [0, 1, 2].map((axis) => {
        const mode =
          nameOf(bindings.CUaddress_mode, given.addressMode?.[axis]) ??
          invalid("an address mode is unknown.");
        return normalizedCoordinates || mode === "BORDER" ? (mode.toLowerCase() as AddressMode) : "clamp";
      }),
      filters: blends(given.filterMode),
      normalizedCoordinates,
      asIntegers,
      srgb: has(bindings.CU_TRSF_SRGB) && !asIntegers,
      seamless: has(bindings.CU_TRSF_SEAMLESS_CUBEMAP),
      border: new Int32Array(border.buffer),
      anisotropy: Math.min(given.maxAnisotropy || 1, 16),
      blendsLevels: blends(given.mipmapFilterMode),
      bias: given.mipmapLevelBias ?? 0,
      levelRange: [given.minMipmapLevelClamp ?? 0, given.maxMipmapLevelClamp ?? 0],
    };
  }

  function forget(kind: keyof TextureObjects, handle: bigint): void {
    if (!system.current().objects[kind].delete(Number(handle)))
      invalid(`${hex(handle)} is not one of the context's ${kind}.`);
  }

  return {
    array3DCreate: (given) => arrays.of(create(given)[0]),
    arrayCreate: (given) => arrays.of(create(given)[0]),
    array3DGetDescriptor: describe,
    arrayGetDescriptor(handle) {
      const { Width, Height, Format, NumChannels } = describe(handle);
      return { Width, Height, Format, NumChannels };
    },
    arrayDestroy(handle) {
      const array = arrays.get(handle);
      return array.isLevel ? invalid("a level is destroyed with its mipmapped array.") : destroy([array]);
    },
    mipmappedArrayCreate: (given, count) => mipmaps.of(create(given, count)),
    mipmappedArrayGetLevel: (handle, level) =>
      arrays.of(mipmaps.get(handle)[level] ?? invalid(`there is no level ${level}.`)),
    mipmappedArrayDestroy(handle) {
      const levels = mipmaps.get(handle);
      const wait = destroy(levels);
      mipmaps.delete(levels);
      return wait;
    },
    deviceGetTexture1DLinearMaxWidth(format, channels, device) {
      system.device(device);
      formatOf(format, channels);
      return TEXTURE_LIMITS.MAXIMUM_TEXTURE1D_LINEAR_WIDTH;
    },
    texObjectCreate(resource, sampling, view) {
      if (view) leftOut("views of a texture's resource");
      const levels = levelsOf(resource);
      system
        .current()
        .objects.textures.set(++lastObject, { levels, sampling: samplingOf(sampling, levels[0]) });
      return BigInt(lastObject) as Driver.CUtexObject;
    },
    surfObjectCreate({ resType, res }) {
      if (resType && resType !== bindings.CUresourcetype.ARRAY) invalid("a surface needs an array.");
      system.current().objects.surfaces.set(++lastObject, arrays.get(res?.array?.hArray).texels);
      return BigInt(lastObject) as Driver.CUsurfObject;
    },
    texObjectDestroy: (handle) => forget("textures", handle),
    surfObjectDestroy: (handle) => forget("surfaces", handle),
  } satisfies Api;
}
