/** The largest arrays and textures of each kind, as on an H100. */
const LIMITS = {
  TEXTURE1D: { WIDTH: 131072 },
  TEXTURE2D: { WIDTH: 131072, HEIGHT: 65536 },
  TEXTURE3D: { WIDTH: 16384, HEIGHT: 16384, DEPTH: 16384 },
  TEXTURE1D_LINEAR: { WIDTH: 2 ** 28 },
  TEXTURE2D_LINEAR: { WIDTH: 131072, HEIGHT: 65000, PITCH: 2097120 },
  TEXTURE1D_MIPMAPPED: { WIDTH: 32768 },
  TEXTURE2D_MIPMAPPED: { WIDTH: 32768, HEIGHT: 32768 },
  TEXTURE2D_GATHER: { WIDTH: 32768, HEIGHT: 32768 },
  SURFACE1D: { WIDTH: 32768 },
  SURFACE2D: { WIDTH: 131072, HEIGHT: 65536 },
  SURFACE3D: { WIDTH: 16384, HEIGHT: 16384, DEPTH: 16384 },
  ...Object.fromEntries(
    ["TEXTURE", "SURFACE"].flatMap((kind) => [
      [`${kind}1D_LAYERED`, { WIDTH: 32768, LAYERS: 2048 }],
      [`${kind}2D_LAYERED`, { WIDTH: 32768, HEIGHT: 32768, LAYERS: 2048 }],
      [`${kind}CUBEMAP`, { WIDTH: 32768 }],
      [`${kind}CUBEMAP_LAYERED`, { WIDTH: 32768, LAYERS: 2046 }],
    ]),
  ),
};

export const TEXTURE_LIMITS: Readonly<Record<`MAXIMUM_${string}`, number>> = Object.fromEntries(
  Object.entries(LIMITS).flatMap(([family, axes]) =>
    Object.entries(axes).map(([axis, limit]) => [`MAXIMUM_${family}_${axis}`, limit]),
  ),
);
