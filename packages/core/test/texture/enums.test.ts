import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { CHANNELS } from "../../src/texture/formats.ts";
import { ACCESSES } from "../../src/texture/opengl.ts";
import { ADDRESS_MODES, FILTER_MODES } from "../../src/texture/sampling.ts";
import {
  DATA_TYPES,
  FILLS,
  FORMATS,
  INTERLEAVES,
  PROMOTIONS,
  SWIZZLES,
} from "../../src/texture/tensor-map.ts";

const major = process.env.CUDA_NODE_MAJOR;
const driver = createRequire(import.meta.url)(`@cuda-node/bindings-${major}/driver`);
const { values } = Object;

const MAPPED = {
  CUarray_format: values(CHANNELS).map(({ format }) => format),
  CUaddress_mode: values(ADDRESS_MODES),
  CUfilter_mode: values(FILTER_MODES),
  CUresourcetype: ["ARRAY", "MIPMAPPED_ARRAY", "LINEAR", "PITCH2D"],
  CUgraphicsRegisterFlags: [...values(ACCESSES), "SURFACE_LDST", "TEXTURE_GATHER"],
  CUtensorMapDataType: [...values(DATA_TYPES), ...values(FORMATS)],
  CUtensorMapInterleave: values(INTERLEAVES),
  CUtensorMapSwizzle: values(SWIZZLES),
  CUtensorMapL2promotion: values(PROMOTIONS),
  CUtensorMapFloatOOBfill: values(FILLS),
};

const LEFT_OUT = {
  CUarray_format: {
    "not a format": "MAX",
    "the same texels as an integer format with normalizedValues": `
      UNORM_INT8X1 UNORM_INT8X2 UNORM_INT8X4 UNORM_INT16X1 UNORM_INT16X2 UNORM_INT16X4
      SNORM_INT8X1 SNORM_INT8X2 SNORM_INT8X4 SNORM_INT16X1 SNORM_INT16X2 SNORM_INT16X4`,
    "packed or compressed, so with no element type": `
      UNORM_INT_101010_2 BC1_UNORM BC1_UNORM_SRGB BC2_UNORM BC2_UNORM_SRGB BC3_UNORM BC3_UNORM_SRGB
      BC4_UNORM BC4_SNORM BC5_UNORM BC5_SNORM BC6H_UF16 BC6H_SF16 BC7_UNORM BC7_UNORM_SRGB`,
    "frames of video": `
      NV12 NV16 P010 P016 P210 P216 YUY2 Y210 Y216 AYUV Y410 Y416 Y444_PLANAR8 Y444_PLANAR10
      YUV444_8bit_SemiPlanar YUV444_16bit_SemiPlanar UINT8_PACKED_422 UINT8_PACKED_444
      UINT8_SEMIPLANAR_420 UINT8_SEMIPLANAR_422 UINT8_SEMIPLANAR_444
      UINT16_SEMIPLANAR_420 UINT16_SEMIPLANAR_422 UINT16_SEMIPLANAR_444
      UINT8_PLANAR_420 UINT8_PLANAR_422 UINT8_PLANAR_444 UINT16_PLANAR_420 UINT16_PLANAR_422 UINT16_PLANAR_444`,
  },
  CUtensorMapDataType: { "smaller than a byte": "16U4_ALIGN8B 16U4_ALIGN16B 16U6_ALIGN16B" },
  CUtensorMapSwizzle: { "for GPUs after Hopper": "128B_ATOM_32B 128B_ATOM_32B_FLIP_8B 128B_ATOM_64B" },
};

test.each(Object.entries(MAPPED))("each member of %s is mapped or listed as left out", (name, mapped) => {
  const members = Object.keys(driver[name]);
  const leftOut = values(LEFT_OUT[name] ?? {}).flatMap((names) => names.trim().split(/\s+/));
  expect(members.filter((member) => !mapped.includes(member) && !leftOut.includes(member))).toEqual([]);
  // The older major lacks some of those that are left out.
  expect(members).toEqual(expect.arrayContaining(major === "13" ? [...mapped, ...leftOut] : mapped));
});
